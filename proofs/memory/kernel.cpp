/*
 * A futex orders no memory. A ring orders two things: a submission before its read, and a read
 * before the taking of its completion. Each read in a ring is a thread of its own.
 */
#include "kernel.hpp"

#include <errno.h>

#include "aio/method.h"
#include "os/file.h"
#include "os/sleep.h"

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
struct ring_read {
    ring_state *ring;
    iovec pieces[MOST_PIECES];
    wr_io_request request;
    uint64_t position; /* among the ring's completions */
    int32_t result;
};

kernel_settings kernel;
ring_read reads[MOST_THREADS];
unsigned read_count;
bool woke_spuriously;

ring_state *state_of(wr_ring *ring)
{
    static_assert(sizeof(ring_state) <= sizeof ring->method_state);
    return reinterpret_cast<ring_state *>(ring->method_state);
}

int ring_open(wr_ring *ring, uint32_t /*depth*/)
{
    wr_store64(&state_of(ring)->tail, 0, WR_RELAXED);
    return 0;
}

void ring_close(wr_ring *ring)
{
    state_of(ring)->head = 0;
    state_of(ring)->submitted = 0;
}

void run_read(void *argument)
{
    ring_read *read = static_cast<ring_read *>(argument);
    const wr_io_request &request = read->request;

    read->result = static_cast<int32_t>(
        wr_os_read(request.fd, read->pieces, request.piece_count, request.offset));
    read->position = wr_fetch_add64(&read->ring->tail, 1, WR_RELEASE);
    wr_os_wake_all(&read->ring->tail);
}

uint32_t ring_submit(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    uint32_t taken = 0;

    for (; taken < count && !kernel.refuses_submissions && can_spawn(); taken++) {
        const wr_io_request &request = *requests[taken];
        ring_read &read = reads[read_count++];

        REQUIRE(request.piece_count <= MOST_PIECES, "a read is within `combine`");
        read = {state_of(ring), {}, request, UINT64_MAX, 0};
        memcpy(read.pieces, request.pieces, request.piece_count * sizeof(iovec));
        spawn(run_read, &read);
    }
    state_of(ring)->submitted += taken;
    return taken;
}

bool has_completion(const ring_state *state)
{
    return wr_load64(&state->tail, WR_ACQUIRE) != state->head;
}

void ring_wait(wr_ring *ring)
{
    ring_state *state = state_of(ring);

    while (!has_completion(state)) {
        wr_os_sleep(&state->tail, state->head);
    }
}

bool ring_take(wr_ring *ring, wr_io_completion *completion)
{
    ring_state *state = state_of(ring);

    if (!has_completion(state)) {
        return false;
    }
    for (unsigned i = 0; i < read_count; i++) {
        if (reads[i].ring == state && reads[i].position == state->head) {
            *completion = {reads[i].request.handle, reads[i].result};
        }
    }
    state->head++;
    return true;
}

} // namespace

void reset_kernel(const kernel_settings &settings)
{
    kernel = settings;
    read_count = 0;
    woke_spuriously = false;
    wr_store64(file_version(), 1, WR_RELAXED);
}

const wr_io_method *wr_io_uring_method()
{
    static const wr_io_method method = {ring_open, ring_close, ring_submit, ring_wait, ring_take};

    return &method;
}

wr_atomic64 *file_version()
{
    return reinterpret_cast<wr_atomic64 *>(region + REGION_SIZE) - 1;
}

/* A read that fails may still have written to its pages. */
int64_t wr_os_read(int /*fd*/, const iovec *pieces, uint32_t count, uint64_t offset)
{
    const uint64_t version = wr_load64(file_version(), WR_RELAXED);
    int64_t bytes = 0;

    for (uint32_t i = 0; i < count; i++) {
        page *pages = static_cast<page *>(pieces[i].iov_base);

        for (size_t j = 0; j < pieces[i].iov_len / BLOCK_SIZE; j++, bytes += BLOCK_SIZE) {
            pages[j].block = static_cast<uint32_t>((offset + bytes) / BLOCK_SIZE);
            pages[j].version = kernel.failing_reads > 0 ? 0 : static_cast<uint32_t>(version);
        }
    }
    if (kernel.failing_reads > 0) {
        kernel.failing_reads--;
        return -EIO;
    }
    return bytes;
}

bool wr_os_file_ends_by(int /*fd*/, uint64_t /*offset*/)
{
    return false;
}

/* The kernel's barriers make the comparison and the going to sleep one step to a waker. */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen)
{
    switch_point();
    if (static_cast<uint32_t>(latest(word)) != static_cast<uint32_t>(seen)) {
        give_way();
    } else if (!woke_spuriously && choose(2) == 0) {
        woke_spuriously = true;
    } else {
        park_on(word);
    }
}

void wr_os_wake_all(wr_atomic64 *word)
{
    switch_point();
    unpark_all(word);
}

void wr_os_back_off(uint32_t /*attempts*/)
{
    give_way();
}
