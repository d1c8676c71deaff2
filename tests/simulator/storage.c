/* Descriptors, where blocks lie, and reads with their faults. Stands in for src/os/file.c. */
#include <errno.h>
#include <string.h>

#include "contents.h"
#include "kernel.h"
#include "monitor.h"
#include "os/file.h"
#include "scheduler.h"

enum {
    JUNK = 0xDB,
    UNSEGMENTED = 1 << 20,
    /* The library may give a block up once O_DIRECT has made it start again this often. */
    HOPELESS_RESTARTS = 8
};

/* Each backend is a process, with descriptors of its own. */
typedef struct process {
    wr_file open_files[SIM_MAX_FILES]; /* by descriptor; the lowest free one is reused */
    sim_fault last_fault;
    bool cut_for_ever; /* each inline read gets one byte, until the next call */
    uint32_t restarts;
    bool made_progress; /* in its last inline read */
} process;

static process processes[SIM_MAX_BACKENDS];

/* On disk, a block of something else comes before each segment. */
static uint64_t segment_blocks;

void sim_storage_reset(sim_random *random)
{
    segment_blocks = sim_has(SIM_SEGMENTS) ? sim_between(random, 1, 4) : UNSEGMENTED;
    memset(processes, 0, sizeof processes);
    for (sim_actor actor = 0; actor < SIM_MAX_BACKENDS; actor++) {
        for (uint32_t fd = 0; fd < SIM_MAX_FILES; fd++) {
            processes[actor].open_files[fd] = WR_NO_FILE;
        }
    }
}

void sim_forget_faults(sim_actor actor)
{
    processes[actor].last_fault.status = WR_OK;
    processes[actor].cut_for_ever = false;
    processes[actor].restarts = 0;
}

const sim_fault *sim_last_fault(sim_actor actor)
{
    return &processes[actor].last_fault;
}

static int descriptor_of(sim_actor actor, wr_file file)
{
    for (int fd = 0; fd < SIM_MAX_FILES; fd++) {
        if (processes[actor].open_files[fd] == file) {
            return fd;
        }
    }
    return -1;
}

void sim_close_file(sim_actor actor, wr_file file)
{
    const int fd = descriptor_of(actor, file);

    if (fd >= 0) {
        processes[actor].open_files[fd] = WR_NO_FILE;
    }
}

/* The number of a closed descriptor has gone to a file that the pool knows nothing of. */
static wr_file file_behind(sim_actor actor, int fd)
{
    return fd >= 0 && fd < SIM_MAX_FILES ? processes[actor].open_files[fd] : WR_NO_FILE;
}

static wr_block block_at(uint64_t offset)
{
    const uint64_t place = offset / SIM_BLOCK_SIZE;

    return place % (segment_blocks + 1) == 0 ? WR_NO_BLOCK
                                             : place - place / (segment_blocks + 1) - 1;
}

static int spoil_location(wr_file file, wr_block block, wr_extent *extent)
{
    sim_fault *fault = &processes[sim.current].last_fault;

    *fault = (sim_fault){WR_ERR_LOCATE, 0, file, block};
    switch (sim_below(&sim.faults, 6)) {
    case 0:
        extent->fd = -1;
        break;
    case 1:
        extent->blocks = 0;
        break;
    case 2:
        extent->offset = (uint64_t)INT64_MAX - SIM_BLOCK_SIZE + 1 + sim_below(&sim.faults, 1024);
        fault->status = WR_ERR_END_OF_FILE;
        break;
    default:
        fault->system_error = EMFILE;
    }
    return fault->system_error;
}

int sim_locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    sim_monitor_callback("the locate hook");
    SIM_REQUIRE(file < sim.shape.files, SIM_WRONG_ANSWER, "the hook is asked for file %u", file);
    if (descriptor_of(sim.current, file) < 0) {
        processes[sim.current].open_files[descriptor_of(sim.current, WR_NO_FILE)] = file;
    }
    extent->fd = descriptor_of(sim.current, file);
    extent->offset = (block + block / segment_blocks + 1) * SIM_BLOCK_SIZE;
    if (segment_blocks != UNSEGMENTED) {
        extent->blocks = segment_blocks - block % segment_blocks;
    }
    return sim_injects(SIM_FAILED_LOCATES) ? spoil_location(file, block, extent) : 0;
}

sim_request sim_request_of(int fd, const struct iovec *pieces, uint32_t count, uint64_t offset)
{
    sim_request request = {.piece_count = count, .offset = offset, .fd = fd, .issuer = sim.current};

    SIM_REQUIRE(count > 0 && count <= sim.shape.combine, SIM_STRAY_WRITE, "a read has %u pieces",
                count);
    memcpy(request.pieces, pieces, count * sizeof *pieces);
    return request;
}

/* Writes the first `good` bytes from the file and junk after them, and describes the read. */
static sim_read transfer(const sim_request *request, uint64_t good)
{
    sim_read read = {.issuer = request->issuer,
                     .handle = request->in_ring ? request->handle : UINT32_MAX,
                     .file = file_behind(request->issuer, request->fd),
                     .position = block_at(request->offset) * SIM_BLOCK_SIZE +
                                 request->offset % SIM_BLOCK_SIZE,
                     .in_ring = request->in_ring};

    for (uint32_t i = 0; i < request->piece_count; i++) {
        char *to = request->pieces[i].iov_base;

        for (uint64_t left = request->pieces[i].iov_len; left > 0;) {
            const uint64_t offset = request->offset + read.wanted;
            const uint32_t into_block = offset % SIM_BLOCK_SIZE;
            const uint32_t room = SIM_BLOCK_SIZE - into_block;
            const uint32_t bytes = left < room ? (uint32_t)left : room;
            const uint32_t copied = good < bytes ? (uint32_t)good : bytes;

            sim_monitor_frame(to - into_block, read.file, block_at(offset), &read.handle,
                              copied == room);
            if (copied > 0) {
                sim_copy_contents(to, read.file, read.position + read.wanted, copied);
            }
            memset(to + copied, JUNK, bytes - copied);
            to += bytes;
            left -= bytes;
            good -= copied;
            read.wanted += bytes;
        }
    }
    SIM_REQUIRE(read.wanted > 0 && read.wanted <= (uint64_t)sim.shape.combine * SIM_BLOCK_SIZE,
                SIM_STRAY_WRITE, "a read is empty, or longer than the pool's `combine`");
    return read;
}

void sim_storage_scribble(const sim_request *request)
{
    (void)transfer(request, 0);
}

/* At least one byte, since none would mean the end of the file. */
static int64_t cut_short(uint64_t available)
{
    const uint32_t bytes = sim_between(&sim.faults, 1, (uint32_t)available);

    return bytes > SIM_BLOCK_SIZE && sim_one_in(&sim.faults, 2) ? bytes - bytes % SIM_BLOCK_SIZE
                                                                : bytes;
}

static int64_t draw_result(const sim_read *read)
{
    static const int errors[] = {EIO, ENOMEM, EAGAIN, EINVAL};
    process *issuer = &processes[read->issuer];
    const bool aligned = read->position % SIM_BLOCK_SIZE == 0;

    if (sim_has(SIM_DIRECT) && !aligned) {
        return -EINVAL;
    }
    if (!read->in_ring && issuer->cut_for_ever && read->available > 1) {
        return 1;
    }
    if (sim_injects(SIM_INTERRUPTS)) {
        return -EINTR;
    }
    if (sim_injects(SIM_FAILED_READS)) {
        return -errors[sim_below(&sim.faults, aligned ? 4 : 3)];
    }
    if (read->available > 0 && sim_injects(SIM_SHORT_READS)) {
        issuer->cut_for_ever |=
            sim_has(SIM_DIRECT) && sim.options.program == NULL && sim_one_in(&sim.faults, 16);
        return cut_short(read->available);
    }
    return (int64_t)read->available;
}

int64_t sim_storage_read(const sim_request *request, sim_read *read)
{
    *read = transfer(request, 0);
    const uint64_t size = sim_file_size(read->file, sim_file_version(read->file));
    const uint64_t left = size > read->position ? size - read->position : 0;

    read->available = left < read->wanted ? left : read->wanted;
    int64_t result = draw_result(read);

    SIM_CONSULT(result, choose_result, read, result);
    SIM_REQUIRE(result <= (int64_t)read->available, SIM_MISDIRECTED, "the file has not that much");
    if (result > 0) {
        (void)transfer(request, (uint64_t)result);
    }
    sim_totals.read_errors += read->in_ring && result < 0;
    return result;
}

/* Notes what an inline read entitles its caller to report. */
static void note_fault(const sim_read *read, int64_t result)
{
    process *issuer = &processes[read->issuer];
    const bool aligned = read->position % SIM_BLOCK_SIZE == 0;
    sim_fault fault = {WR_ERR_IO, (int)-result, read->file, read->position / SIM_BLOCK_SIZE};

    if (result == -EINVAL && !aligned) {
        issuer->restarts += issuer->made_progress;
        if (issuer->restarts >= HOPELESS_RESTARTS) {
            fault.system_error = EIO;
            issuer->last_fault = fault;
            sim_totals.hopeless_restarts++;
        }
    } else if (result < 0 && result != -EINTR) {
        issuer->last_fault = fault;
        sim_totals.read_errors++;
    } else if (result >= SIM_BLOCK_SIZE) {
        issuer->restarts = 0;
    }
    issuer->made_progress = result > 0;
}

int64_t wr_os_read(int fd, const struct iovec *pieces, uint32_t count, uint64_t offset)
{
    sim_system_call(SIM_PREADV, NULL);
    sim_monitor_inline_read();
    const sim_request request = sim_request_of(fd, pieces, count, offset);
    sim_read read;
    const int64_t result = sim_storage_read(&request, &read);

    note_fault(&read, result);
    sim_record_value((uint64_t)read.handle << 32 | (uint32_t)result);
    SIM_NOTIFY(inline_read, &read, result);
    return result;
}

bool wr_os_file_ends_by(int fd, uint64_t offset)
{
    sim_system_call(SIM_FSTAT, NULL);
    const wr_file file = file_behind(sim.current, fd);

    return file != WR_NO_FILE && sim_file_size(file, sim_file_version(file)) <=
                                     block_at(offset) * SIM_BLOCK_SIZE + offset % SIM_BLOCK_SIZE;
}
