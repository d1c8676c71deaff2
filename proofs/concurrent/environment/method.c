/* Any IO method that keeps the promises of aio/method.h. harness/io_uring.c checks the real one. */
#include "environment.h"

bool completion_ready;
bool ring_was_searched;
wr_io_completion last_reaped;
uint8_t handed_over;
uint8_t kernel_waits;

static uint32_t submit(wr_ring *ring, wr_io_request *const *offered, uint32_t count)
{
    const uint8_t taken = any_up_to((uint8_t)count);

    CHECK(ring == &rings[MY_SLOT] && count <= DEPTH, "only its owner submits to a ring");
    for (uint32_t i = 0; i < DEPTH; i++) {
        if (i < taken) {
            const bool entitled = move_custody((uint8_t)offered[i]->handle, false);

            CHECK(entitled, "only staged IO is handed to the method, and only once");
        }
    }
    handed_over += taken;
    return taken;
}

static uint8_t locked_ring(const wr_ring *ring)
{
    const uint8_t index = INDEX_OF(ring, rings);

    CHECK(any_method.has_ring, "only a method with a ring is asked about one");
    CHECK(HAS(me.rings, index), "a ring is reaped only under its lock");
    CHECK(me.handle_custody == 0, "a reaped IO is completed before the next is awaited or taken");
    return index;
}

static bool wait(wr_ring *ring, uint64_t longest_ns)
{
    const uint8_t first = locked_ring(ring) * DEPTH;
    bool promised = false;

    check_blocks_now(BLOCKS_ON_IO);
    for (uint8_t i = 0; i < DEPTH; i++) {
        others_change_handle(first + i);
        promised |= wr_unpack_handle(shared.handle[first + i]).in_ring;
    }
    CHECK(promised, "a wait in the kernel is for a completion that will come");
    if (longest_ns != 0) {
        check_time_limit(longest_ns);
        kernel_waits++;
    }
    ring_was_searched = false;
    return completion_ready = nondet_bool();
}

static bool take(wr_ring *ring, wr_io_completion *completion)
{
    const uint8_t handle = locked_ring(ring) * DEPTH + any_up_to(DEPTH - 1);

    ring_was_searched = true;
    if (!completion_ready && nondet_bool()) {
        return false;
    }
    /* A completion is for an IO that was handed over, and that nobody has reaped. */
    const bool reapable = move_custody(handle, true);

    __CPROVER_assume(reapable);
    completion_ready = false;
    last_reaped.handle = handle;
    last_reaped.result = nondet_bool() ? -any_errno() : (int32_t)(nondet_uint32() & INT32_MAX);
    *completion = last_reaped;
    return true;
}

wr_io_method any_method = {.wait = wait, .take = take};
wr_io_method own_method = {.submit = submit};

void any_methods(void)
{
    backend.aio.pool.method = &any_method;
    backend.aio.own_method = &own_method;
    any_method.has_ring = nondet_bool();
    own_method.has_ring = any_method.has_ring && nondet_bool();
}
