/*
 * The disk and the rings. A ring orders two things: a submission before its IO, and an IO before
 * the taking of its completion. Each IO in a ring is a thread of its own.
 */
#include "kernel.hpp"

#include <errno.h>

#include "aio/method.h"
#include "os/file.h"
#include "os/sleep.h"

disk_state disk;

namespace
{

constexpr unsigned MOST_PIECES = 2;

/* In the region, as liburing's is. `submitted` is the owner's, and `head` the lock holder's. */
struct ring_state {
    wr_atomic64 tail;
    uint32_t head;
    uint32_t submitted;
};

/* The kernel's own, and so outside the region. */
struct ring_io {
    ring_state *ring;
    iovec pieces[MOST_PIECES];
    wr_io io;
    uint32_t handle;
    uint64_t position; /* among the ring's completions */
    int32_t result;
};

kernel_settings kernel;
ring_io ios[MOST_THREADS];
unsigned io_count;

ring_state *state_of(wr_ring *ring)
{
    static_assert(sizeof(ring_state) <= sizeof ring->method_state);
    return reinterpret_cast<ring_state *>(ring->method_state);
}

int ring_open(wr_ring *ring, uint32_t /*depth*/, int /*events*/, int /*guard*/)
{
    make_word(&state_of(ring)->tail);
    return 0;
}

void ring_close(wr_ring *ring)
{
    state_of(ring)->head = 0;
    state_of(ring)->submitted = 0;
}

void run_io(void *argument)
{
    ring_io *own = static_cast<ring_io *>(argument);

    own->result = static_cast<int32_t>(wr_os_perform(&own->io));
    own->position = wr_fetch_add64(&own->ring->tail, 1, WR_RELEASE);
    wr_os_wake_all(&own->ring->tail);
}

uint32_t ring_submit(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    uint32_t taken = 0;

    for (; taken < count && !kernel.refuses_submissions && can_spawn(); taken++) {
        const wr_io_request &request = *requests[taken];
        ring_io &own = ios[io_count++];

        REQUIRE(request.io.piece_count <= MOST_PIECES, "an IO is within `combine`");
        own = {state_of(ring), {}, request.io, request.handle, UINT64_MAX, 0};
        memcpy(own.pieces, request.pieces, request.io.piece_count * sizeof(iovec));
        own.io.pieces = own.pieces;
        spawn(run_io, &own);
    }
    state_of(ring)->submitted += taken;
    return taken;
}

bool has_completion(const ring_state *state)
{
    return wr_load64(&state->tail, WR_ACQUIRE) != state->head;
}

bool ring_wait(wr_ring *ring, uint64_t longest_ns)
{
    ring_state *state = state_of(ring);

    while (!has_completion(state)) {
        wr_os_sleep(&state->tail, state->head, longest_ns);
    }
    return true;
}

bool ring_take(wr_ring *ring, wr_io_completion *completion)
{
    ring_state *state = state_of(ring);

    if (!has_completion(state)) {
        return false;
    }
    for (unsigned i = 0; i < io_count; i++) {
        if (ios[i].ring == state && ios[i].position == state->head) {
            *completion = {ios[i].handle, ios[i].result};
        }
    }
    state->head++;
    return true;
}

template <typename visitor> void each_page(const wr_io &io, visitor visit)
{
    uint32_t block = static_cast<uint32_t>(io.offset / BLOCK_SIZE);

    for (uint32_t i = 0; i < io.piece_count; i++) {
        for (size_t j = 0; j < io.pieces[i].iov_len / BLOCK_SIZE; j++) {
            REQUIRE(block < DISK_BLOCKS, "an IO is within the disk");
            visit(static_cast<page *>(io.pieces[i].iov_base)[j], block++);
        }
    }
}

/* A read that fails may still have written to its pages. */
int64_t read_pages(const wr_io &io)
{
    const auto unwritten = static_cast<uint32_t>(wr_load64(&checked().file_version, WR_RELAXED));
    const bool fails = kernel.failing_reads > 0;

    each_page(io, [=](page &frame, uint32_t block) {
        const uint32_t stored = disk.written[block] != 0 ? disk.written[block] : unwritten;

        frame.block = block;
        frame.checksum = frame.version = fails ? 0 : stored;
    });
    kernel.failing_reads -= fails;
    return fails ? -EIO : static_cast<int64_t>(io.length);
}

int64_t write_pages(const wr_io &io)
{
    switch_point();
    each_page(io, [&](const page &frame, uint32_t block) {
        REQUIRE(frame.block == block && frame.checksum == frame.version,
                "a page is written as its checksum saw it");
        disk.written[block] = frame.version;
        if (io.op == WR_OP_DURABLE_WRITE) {
            disk.durable[block] = frame.version;
        } else {
            REQUIRE(frame.version <= disk.logged, "no page is written before its log");
        }
    });
    return static_cast<int64_t>(io.length);
}

int64_t sync_segment(uint32_t segment)
{
    switch_point();
    if (kernel.loses_a_write) {
        kernel.loses_a_write = false;
        return -EIO;
    }
    for (uint32_t i = 0; i < SEGMENT_BLOCKS; i++) {
        disk.durable[segment * SEGMENT_BLOCKS + i] = disk.written[segment * SEGMENT_BLOCKS + i];
    }
    return 0;
}

} // namespace

void reset_kernel(const kernel_settings &settings)
{
    kernel = settings;
    disk = {};
    io_count = 0;
    wr_store64(&checked().file_version, 1, WR_RELAXED);
    reset_process(settings.method != WR_METHOD_IO_URING);
}

const wr_io_method *wr_io_uring_method()
{
    static const wr_io_method method = {ring_submit, true,      ring_open,
                                        ring_close,  ring_wait, ring_take};

    return &method;
}

int64_t wr_os_perform(const wr_io *io)
{
    switch (io->op) {
    case WR_OP_READ:
        return read_pages(*io);
    case WR_OP_WRITE:
    case WR_OP_DURABLE_WRITE:
        return write_pages(*io);
    case WR_OP_SYNC:
        return sync_segment(io->fd);
    default:
        return 0;
    }
}

bool wr_os_file_ends_by(int /*fd*/, uint64_t /*offset*/)
{
    return false;
}

/* Each segment is a buffered file of its own. */
int wr_os_inspect(int fd, wr_file_facts *facts)
{
    *facts = {static_cast<uint64_t>(fd) + 1, {1, 1}, true, true, false, false, false, true};
    return 0;
}

void wr_os_drop_cache(int /*fd*/)
{
}
