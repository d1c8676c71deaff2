/* Reads, writes and syncs, with their faults. Stands in for src/os/file.c. */
#include <errno.h>
#include <string.h>

#include "contents.h"
#include "kernel.h"
#include "monitor.h"
#include "os/file.h"
#include "scheduler.h"
#include "versions.h"

enum {
    /* The library may give a block up once O_DIRECT has made it start again this often. */
    HOPELESS_RESTARTS = 8,
    FAULTS_KEPT = 256
};

/* What has happened to a thread's system calls since its host's last call. */
typedef struct history {
    uint32_t fault_count;
    bool cut_for_ever; /* each moves one byte */
    uint32_t restarts;
    bool made_progress; /* in the last */
} history;

static history histories[SIM_DEVICE];
static sim_fault faults[SIM_DEVICE][FAULTS_KEPT];
static sim_scratch scratches[SIM_MAX_BACKENDS][SIM_SCRATCH_FILES];

void sim_storage_reset(void)
{
    memset(histories, 0, sizeof histories);
}

void sim_forget_faults(sim_actor actor)
{
    histories[actor] = (history){0};
}

void sim_note_fault(sim_fault fault)
{
    faults[sim.current][histories[sim.current].fault_count++ % FAULTS_KEPT] = fault;
}

bool sim_had_fault(const wr_error *error)
{
    for (uint32_t i = 0; i < histories[sim.current].fault_count && i < FAULTS_KEPT; i++) {
        const sim_fault *fault = &faults[sim.current][i];

        if (fault->status == error->status && fault->system_error == error->system_error &&
            (fault->status == WR_ERR_LOG ||
             (fault->file == error->file && fault->block == error->block))) {
            return true;
        }
    }
    return false;
}

sim_scratch *sim_scratch_of(sim_actor actor, int fd)
{
    return fd >= SIM_SCRATCH_FD ? &scratches[actor][fd - SIM_SCRATCH_FD] : NULL;
}

sim_request sim_request_of(const wr_io *io)
{
    sim_request request = {.op = io->op,
                           .piece_count = io->piece_count,
                           .offset = io->offset,
                           .fd = io->fd,
                           .issuer = sim_owner_of(sim.current),
                           .handle = UINT32_MAX};
    const wr_file file = sim_file_behind(request.issuer, io->fd);

    SIM_REQUIRE((io->piece_count > 0) == (io->op < WR_OP_SYNC) &&
                    io->piece_count <= sim.shape.combine,
                SIM_STRAY_WRITE, "an IO has %u pieces", io->piece_count);
    for (uint32_t i = 0; i < io->piece_count; i++) {
        request.pieces[i] = io->pieces[i];
    }
    for (wr_block block = 0; io->op == WR_OP_SYNC && block < sim.shape.file_blocks; block++) {
        if (sim_is_behind(request.issuer, io->fd, block)) {
            request.covered[block] = sim_cached_version(file, block);
        }
    }
    return request;
}

static void move_scratch(const sim_request *request, sim_scratch *scratch, uint64_t good)
{
    char *memory = request->pieces[0].iov_base;
    char *stored = scratch->bytes + request->offset;

    SIM_REQUIRE(request->offset + request->pieces[0].iov_len <= sizeof scratch->bytes,
                SIM_STRAY_WRITE, "a transfer goes beyond what was asked for");
    memcpy(request->op == WR_OP_READ ? memory : stored, request->op == WR_OP_READ ? stored : memory,
           good);
}

/* The stretch lies in one block. A read leaves junk after the `good` bytes. */
static void move_stretch(const sim_request *request, sim_io *io, char *memory, uint32_t bytes,
                         uint32_t good)
{
    const uint64_t offset = request->offset + io->wanted;
    const uint32_t into_block = offset % SIM_BLOCK_SIZE;
    const wr_block block = sim_block_at(offset);

    SIM_REQUIRE(sim_is_behind(request->issuer, request->fd, block), SIM_STRAY_WRITE,
                "an IO goes through a closed descriptor, or another segment's");
    if (request->op != WR_OP_READ) {
        sim_check_outgoing(memory - into_block, io->file, block);
    }
    sim_monitor_frame(io, memory - into_block, block, into_block + good == SIM_BLOCK_SIZE);
    if (request->op != WR_OP_READ) {
        sim_write_to_cache(io->file, block, into_block, good);
        return;
    }
    if (good > 0) {
        sim_copy_contents(memory, io->file, io->position + io->wanted, good);
    }
    memset(memory + good, SIM_JUNK, bytes - good);
}

/* Moves the first `good` bytes, and describes the IO. */
static sim_io move_bytes(const sim_request *request, uint64_t good)
{
    sim_scratch *scratch = sim_scratch_of(request->issuer, request->fd);
    sim_io io = {.op = request->op,
                 .issuer = request->issuer,
                 .handle = request->handle,
                 .file = sim_file_behind(request->issuer, request->fd),
                 .once = request->once};

    if (request->piece_count == 0) {
        return io;
    }
    if (scratch != NULL) {
        move_scratch(request, scratch, good);
        io.position = request->offset;
        io.wanted = request->pieces[0].iov_len;
        return io;
    }
    io.position = sim_block_at(request->offset) * SIM_BLOCK_SIZE + request->offset % SIM_BLOCK_SIZE;
    for (uint32_t i = 0; i < request->piece_count; i++) {
        char *memory = request->pieces[i].iov_base;

        for (uint64_t left = request->pieces[i].iov_len; left > 0;) {
            const uint32_t room = SIM_BLOCK_SIZE - (request->offset + io.wanted) % SIM_BLOCK_SIZE;
            const uint32_t bytes = left < room ? (uint32_t)left : room;
            const uint32_t moved = good < bytes ? (uint32_t)good : bytes;

            move_stretch(request, &io, memory, bytes, moved);
            memory += bytes;
            left -= bytes;
            good -= moved;
            io.wanted += bytes;
        }
    }
    SIM_REQUIRE(io.wanted > 0 && io.wanted <= (uint64_t)sim.shape.combine * SIM_BLOCK_SIZE,
                SIM_STRAY_WRITE, "an IO is empty, or longer than the pool's `combine`");
    return io;
}

void sim_storage_begin(const sim_request *request)
{
    (void)move_bytes(request, 0);
}

/* At least one byte, since none would mean the end of the file. */
static int64_t cut_short(uint64_t available)
{
    const uint32_t bytes = sim_between(&sim.faults, 1, (uint32_t)available);

    return bytes > SIM_BLOCK_SIZE && sim_one_in(&sim.faults, 2) ? bytes - bytes % SIM_BLOCK_SIZE
                                                                : bytes;
}

/* A system call that writes nothing is taken to mean a full disk. */
static int64_t as_understood(const sim_io *io, int64_t result)
{
    return result == 0 && io->wanted > 0 && io->op != WR_OP_READ && !io->once ? -ENOSPC : result;
}

static int64_t draw_result(const sim_io *io)
{
    static const int errors[] = {EIO, ENOSPC, EAGAIN, EINVAL};
    const bool aligned = io->position % SIM_BLOCK_SIZE == 0;
    const bool direct = sim_has(SIM_DIRECT) && io->file != WR_NO_FILE;

    if (direct && !aligned) {
        return -EINVAL;
    }
    if (direct && !io->once && histories[sim.current].cut_for_ever && io->available > 1) {
        return 1;
    }
    if (sim_injects(SIM_INTERRUPTS)) {
        return -EINTR;
    }
    if (io->op == WR_OP_SYNC) {
        return sim_injects(SIM_FAILED_SYNCS) ? -EIO : 0;
    }
    if (sim_injects(SIM_FAILED_IO)) {
        const bool stalls = io->op != WR_OP_READ && sim_one_in(&sim.faults, 8);

        return stalls ? 0 : -errors[sim_below(&sim.faults, aligned ? 4 : 3)];
    }
    if (io->available > 0 && sim_injects(SIM_SHORT_IO)) {
        if (direct && !io->once && sim.options.program == NULL && sim_one_in(&sim.faults, 16)) {
            histories[sim.current].cut_for_ever = true;
        }
        return cut_short(io->available);
    }
    return (int64_t)io->available;
}

static uint64_t available_for(const sim_io *io)
{
    if (io->op != WR_OP_READ || io->file == WR_NO_FILE) {
        return io->wanted;
    }
    const uint64_t size = sim_file_size(io->file, sim_file_version(io->file));
    const uint64_t left = size > io->position ? size - io->position : 0;

    return left < io->wanted ? left : io->wanted;
}

int64_t sim_storage_finish(const sim_request *request, sim_io *io)
{
    sim_scratch *scratch = sim_scratch_of(request->issuer, request->fd);

    *io = move_bytes(request, 0);
    SIM_REQUIRE(scratch != NULL || io->file != WR_NO_FILE, SIM_STRAY_WRITE,
                "an IO goes through a closed descriptor");
    io->available = available_for(io);
    int64_t result = draw_result(io);

    SIM_CONSULT(result, choose_result, io, result);
    SIM_REQUIRE(result <= (int64_t)io->available, SIM_MISDIRECTED, "the file has not that much");
    if (result > 0) {
        (void)move_bytes(request, (uint64_t)result);
    }
    if (scratch != NULL && as_understood(io, result) < 0 && result != -EINTR) {
        scratch->last_errno = (int)-as_understood(io, result);
    } else if (scratch == NULL && io->op == WR_OP_SYNC && result != -EINTR) {
        sim_sync_file(io->issuer, io->file, request->covered, result == 0);
    }
    sim_totals.io_errors += io->once && result < 0;
    sim_record_value((uint64_t)io->handle << 32 | (uint32_t)result);
    return result;
}

/* Notes what a system call entitles its caller to report. */
static void note_result(const sim_io *io, int64_t result)
{
    history *caller = &histories[sim.current];
    sim_fault fault = {WR_ERR_IO, (int)-result, io->file, io->position / SIM_BLOCK_SIZE};

    if (result == -EINVAL && io->position % SIM_BLOCK_SIZE != 0) {
        caller->restarts += caller->made_progress;
        if (caller->restarts >= HOPELESS_RESTARTS) {
            fault.system_error = EIO;
            sim_note_fault(fault);
            sim_totals.hopeless_restarts++;
        }
    } else if (result < 0 && result != -EINTR) {
        sim_note_fault(fault);
        sim_totals.io_errors++;
    } else if (result >= SIM_BLOCK_SIZE) {
        caller->restarts = 0;
    }
    caller->made_progress = result > 0;
}

/* Allocation and advice change nothing that is modelled, but must name blocks of one segment. */
static int64_t perform_on_extent(const wr_io *io)
{
    const wr_block first = sim_block_at(io->offset);
    const wr_block last = sim_block_at(io->offset + io->length - 1);

    SIM_REQUIRE(io->length > 0 && sim_is_behind(sim.current, io->fd, first) &&
                    (last - first + 1) * SIM_BLOCK_SIZE == io->length,
                SIM_STRAY_WRITE, "advice or an allocation is not for blocks of one segment");
    if (!sim_injects(SIM_FAILED_IO)) {
        return 0;
    }
    sim_note_fault((sim_fault){WR_ERR_IO, ENOSPC, sim_file_behind(sim.current, io->fd), first});
    return -ENOSPC;
}

int64_t wr_os_perform(const wr_io *io)
{
    sim_system_call(SIM_PERFORM, NULL);
    sim_monitor_inline_io(io->op);
    if (io->op > WR_OP_SYNC) {
        return perform_on_extent(io);
    }
    const sim_request request = sim_request_of(io);
    sim_io done;
    const int64_t result = sim_storage_finish(&request, &done);

    note_result(&done, as_understood(&done, result));
    SIM_NOTIFY(inline_io, &done, result);
    return result;
}

bool wr_os_file_ends_by(int fd, uint64_t offset)
{
    sim_system_call(SIM_FSTAT, NULL);
    const wr_file file = sim_file_behind(sim_owner_of(sim.current), fd);

    return file != WR_NO_FILE &&
           sim_file_size(file, sim_file_version(file)) <=
               sim_block_at(offset) * SIM_BLOCK_SIZE + offset % SIM_BLOCK_SIZE;
}

int wr_os_alignment(int fd, wr_alignment *alignment)
{
    (void)fd;
    alignment->memory = sim_has(SIM_DIRECT) ? SIM_BLOCK_SIZE : 1;
    alignment->offset = alignment->memory;
    return 0;
}
