/* Reads, writes and syncs, with their faults. Stands in for src/os/file.c. */
#include <errno.h>
#include <string.h>

#include "contents.h"
#include "kernel.h"
#include "log_file.h"
#include "monitor.h"
#include "os/file.h"
#include "scheduler.h"
#include "versions.h"

enum {
    /* The library may give a block up once O_DIRECT has made it start again this often. */
    HOPELESS_RESTARTS = 8,
    MEAN_DISK_STEPS = 8,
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
static sim_scratch scratches[SIM_MAX_BACKENDS][2];
static bool failed_flushes[SIM_INODES];
static uint64_t log_refusals; /* a bit for each errno, which the write's waiters share */

void sim_storage_reset(void)
{
    memset(histories, 0, sizeof histories);
    log_refusals = 0;
    memset(failed_flushes, 0, sizeof failed_flushes);
    for (sim_actor actor = 0; actor < SIM_MAX_BACKENDS; actor++) {
        scratches[actor][0].writes = scratches[actor][1].writes = 0;
    }
}

void sim_forget_faults(sim_actor actor)
{
    histories[actor] = (history){0};
}

void sim_note_fault(sim_fault fault)
{
    faults[sim.current][histories[sim.current].fault_count++ % FAULTS_KEPT] = fault;
}

bool sim_had_any_fault(void)
{
    return histories[sim.current].fault_count > 0;
}

bool sim_had_fault(const wr_error *error)
{
    if (error->status == WR_ERR_IO && error->file == sim_log_file()) {
        return error->system_error < 64 && (log_refusals >> error->system_error & 1) != 0;
    }
    if (sim_explains(error, sim_call_of(sim.current))) {
        return true;
    }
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
    return fd >= SIM_SCRATCH_FD && fd <= SIM_BORROWED_FD ? &scratches[actor][fd == SIM_HOOK_FD]
                                                         : NULL;
}

uint32_t sim_scratch_page(sim_actor actor, int fd)
{
    return SIM_MAX_BLOCKS + 2 * actor + (fd == SIM_HOOK_FD);
}

uint64_t sim_scratch_offset(sim_actor actor, int fd)
{
    return (uint64_t)sim_scratch_page(actor, fd) * SIM_SCRATCH_BYTES;
}

bool sim_flush_has_failed(sim_inode inode)
{
    return failed_flushes[inode];
}

sim_request sim_request_of(const wr_io *io)
{
    sim_request request = {.op = io->op,
                           .piece_count = io->piece_count,
                           .offset = io->offset,
                           .fd = io->fd,
                           .issuer = sim_owner_of(sim.current),
                           .handle = UINT32_MAX};

    SIM_REQUIRE((io->piece_count > 0) == (io->op < WR_OP_SYNC) &&
                    io->piece_count <= sim.shape.combine,
                SIM_STRAY_WRITE, "an IO has %u pieces", io->piece_count);
    for (uint32_t i = 0; i < io->piece_count; i++) {
        request.pieces[i] = io->pieces[i];
    }
    return request;
}

static void move_scratch(const sim_request *request, sim_scratch *scratch, uint64_t good)
{
    const uint64_t into = request->offset - sim_scratch_offset(request->issuer, request->fd);
    char *memory = request->pieces[0].iov_base;

    SIM_REQUIRE(into < sizeof scratch->bytes &&
                    into + request->pieces[0].iov_len <= sizeof scratch->bytes,
                SIM_STRAY_WRITE, "a transfer goes beyond what was asked for");
    if (request->op == WR_OP_READ) {
        memcpy(memory, scratch->bytes + into, good);
    } else if (good > 0) {
        memcpy(scratch->bytes + into, memory, good);
        sim_store_page(sim_description_of(request->issuer, request->fd)->inode,
                       sim_scratch_page(request->issuer, request->fd), ++scratch->writes);
    }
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
    if (scratch != NULL || request->fd == SIM_LOG_FD) {
        if (scratch != NULL) {
            move_scratch(request, scratch, good);
        } else {
            sim_write_log(request->pieces[0].iov_base, request->offset, good);
        }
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

static int64_t draw_result(const sim_io *io, bool direct)
{
    static const int errors[] = {EIO, ENOSPC, EAGAIN, EINVAL};
    const bool aligned = io->position % SIM_BLOCK_SIZE == 0;

    if (direct && !aligned) {
        return -EINVAL;
    }
    if (direct && !io->once && histories[sim.current].cut_for_ever && io->available > 1) {
        return 1;
    }
    if (sim_injects(SIM_INTERRUPTS)) {
        return io->once && sim_one_in(&sim.faults, 2) ? -ECANCELED : -EINTR;
    }
    if (io->op == WR_OP_SYNC) {
        return 0;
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

static uint64_t pages_flushed_by(const sim_request *request)
{
    if (request->op == WR_OP_SYNC) {
        return SIM_EVERY_PAGE;
    }
    return request->fd == SIM_LOG_FD ? sim_log_pages(request->offset, (uint64_t)request->result)
                                     : 1ULL << sim_scratch_page(request->issuer, request->fd);
}

static void do_io(sim_request *request)
{
    sim_description *description = sim_description_of(request->issuer, request->fd);
    sim_io *io = &request->io;

    *io = move_bytes(request, 0);
    SIM_REQUIRE(description != NULL, SIM_STRAY_WRITE, "an IO goes through a closed descriptor");
    io->available = available_for(io);
    request->result = draw_result(io, sim_is_direct(description->inode));
    SIM_CONSULT(request->result, choose_result, io, request->result);
    SIM_REQUIRE(request->result <= (int64_t)io->available, SIM_MISDIRECTED,
                "the file has not that much");
    if (request->result > 0) {
        (void)move_bytes(request, (uint64_t)request->result);
    }
    if (io->op == WR_OP_SYNC ? request->result == 0
                             : io->op == WR_OP_DURABLE_WRITE && request->result > 0) {
        const int error = sim_write_back(description->inode, pages_flushed_by(request));

        request->result = error != 0 ? error : request->result;
        request->flushing = sim_hold(description);
    }
}

/* O_DIRECT's refusal to resume in mid-sector is no news of the disk either. */
static bool is_passing(const sim_request *request, int64_t result)
{
    return result >= 0 || result == -EINTR || result == -ECANCELED || result == -EAGAIN ||
           (result == -EINVAL && request->offset % SIM_BLOCK_SIZE != 0);
}

static void end_io(const sim_request *request, sim_inode inode)
{
    sim_scratch *scratch = sim_scratch_of(request->issuer, request->fd);
    const sim_io *io = &request->io;
    const int64_t result = as_understood(io, request->result);

    if (scratch != NULL && result < 0 && result != -EINTR && result != -ECANCELED) {
        scratch->last_errno = (int)-result;
    }
    if (io->op > WR_OP_WRITE && !is_passing(request, result)) {
        failed_flushes[inode] = true;
        if (inode < SIM_SCRATCH_INODE) {
            sim_note_failed_sync(io->issuer, inode, scratch != NULL);
        }
    }
    sim_totals.io_errors += io->once && result < 0;
    sim_record_value((uint64_t)io->handle << 32 | (uint32_t)request->result);
}

/* Others may run between the halves of a flush, and take the error that its write-back has left. */
bool sim_storage_step(sim_request *request)
{
    sim_description *description = request->flushing;

    if (description == NULL) {
        do_io(request);
        if (request->flushing == NULL) {
            end_io(request, sim_description_of(request->issuer, request->fd)->inode);
        }
        return request->flushing == NULL;
    }
    if (sim_has(SIM_WRITE_BACK) && !sim_one_in(&sim.faults, MEAN_DISK_STEPS)) {
        return false;
    }
    const int error = sim_take_error(description);

    request->result = error != 0 ? error : request->result;
    end_io(request, description->inode);
    sim_let_go(description);
    return true;
}

int64_t sim_storage_finish(sim_request *request)
{
    while (!sim_storage_step(request)) {
        sim_system_call(SIM_AWAIT_DISK, NULL);
    }
    return request->result;
}

/* Notes what a system call entitles its caller to report. */
static void note_result(const sim_request *request, int64_t result)
{
    const sim_io *io = &request->io;
    history *caller = &histories[sim.current];
    sim_fault fault = {WR_ERR_IO, (int)-result, io->file, io->position / SIM_BLOCK_SIZE};

    if (request->fd == SIM_LOG_FD) {
        log_refusals |= result < 0 && result > -64 ? 1ULL << -result : 0;
    }
    if (result == -EINVAL && io->position % SIM_BLOCK_SIZE != 0) {
        caller->restarts += caller->made_progress;
        if (caller->restarts >= HOPELESS_RESTARTS) {
            fault.system_error = EIO;
            sim_note_fault(fault);
            sim_totals.hopeless_restarts++;
            failed_flushes[SIM_LOG_INODE] |= request->fd == SIM_LOG_FD;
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
    sim_request request = sim_request_of(io);
    const int64_t result = sim_storage_finish(&request);

    note_result(&request, as_understood(&request.io, result));
    SIM_NOTIFY(inline_io, &request.io, result);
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

static const sim_description *described_by(int fd)
{
    sim_system_call(SIM_FSTAT, NULL);
    return sim_description_of(sim_owner_of(sim.current), fd);
}

int wr_os_inspect(int fd, wr_file_facts *facts)
{
    const sim_description *description = described_by(fd);

    if (description == NULL) {
        *facts = wr_no_facts();
        return EBADF;
    }
    const bool direct = sim_is_direct(description->inode);
    const uint32_t alignment = direct ? SIM_BLOCK_SIZE : 1;
    const bool writable = (sim_has(SIM_WRITES) && !sim.options.no_inheritance) ||
                          description->inode >= SIM_SCRATCH_INODE;

    *facts = (wr_file_facts){description->inode + 1,
                             {alignment, alignment},
                             !direct,
                             writable,
                             false,
                             !writable,
                             false,
                             true};
    return 0;
}

void wr_os_drop_cache(int fd)
{
    const sim_description *description = described_by(fd);

    SIM_REQUIRE(description != NULL, SIM_STRAY_WRITE, "advice goes through a closed descriptor");
    sim_drop_clean_pages(description->inode);
    if (description->inode < SIM_SCRATCH_INODE) {
        sim_note_drop(description->inode);
    }
}
