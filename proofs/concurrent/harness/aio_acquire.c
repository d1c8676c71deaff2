/* Acquiring, releasing and reclaiming handles, with any of them staged, in flight or finished. */
#include "../environment/contracts.h"

static void check_acquire(void)
{
    const uint32_t idle = backend.aio.idle_count;
    const uint32_t staged = backend.aio.staged_count;
    const bool acquired = wr_aio_acquire(&backend.aio, own_call());

    CHECK(acquired != abandoned, "acquiring fails only when its wait is abandoned");
    CHECK(idle == 0 || reference_waits == 0, "acquiring blocks only when no handle is idle");
    if (acquired && staged == DEPTH) {
        PROBE("a handle is acquired when all were staged (B8)");
    }
    if (!acquired) {
        PROBE("the wait for a handle is abandoned");
    }
}

static void check_drain(void)
{
    const uint32_t idle = backend.aio.idle_count;
    const uint64_t deadline = me.call.deadline;

    me.call = (wr_call){WR_NO_DEADLINE, NULL, !own_method.has_ring};
    const bool drained = wr_aio_drain(&backend.aio);

    CHECK(drained ? backend.aio.idle_count == DEPTH : shared.poisoned && own_method.has_ring,
          "a drain leaves no IO, unless it is in the ring of a poisoned pool (B10)");
    if (idle == 0 && drained && deadline != WR_NO_DEADLINE && deadline <= shared.now) {
        PROBE("every handle is drained, after the deadline");
    }
}

int main(void)
{
    const uint8_t choice = any_up_to(3);
    const contract call = choice == 0   ? ACQUIRE
                          : choice == 1 ? RELEASE
                          : choice == 2 ? SPARE_HANDLES
                                        : MAY_WAIT_ON_IO;

    enter(call);
    const uint32_t idle = backend.aio.idle_count;

    if (choice == 0) {
        check_acquire();
    } else if (choice == 1) {
        wr_aio_release(&backend.aio);
        if (backend.aio.idle_count > idle) {
            PROBE("a handle is released");
        }
    } else if (choice == 2) {
        const uint32_t spare = wr_aio_spare_handles(&backend.aio);

        CHECK(spare == backend.aio.idle_count && reference_waits == 0,
              "spare handles are idle, and counted without waiting");
    } else {
        check_drain();
    }
    leave(call);
}
