/* Acquiring, releasing and reclaiming handles, with any of them staged, in flight or finished. */
#include "../environment/contracts.h"

int main(void)
{
    const uint8_t choice = any_up_to(3);
    const contract call = choice == 0 ? ACQUIRE : choice == 1 ? RELEASE : MAY_WAIT_ON_IO;

    enter(call);
    const uint32_t idle = backend.aio.idle_count;
    const uint32_t staged = backend.aio.staged_count;

    if (choice == 0) {
        wr_aio_acquire(&backend.aio);
        CHECK(idle == 0 || reference_waits == 0, "acquiring blocks only when no handle is idle");
        if (staged == DEPTH) {
            PROBE("a handle is acquired when all were staged (B8)");
        }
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
        wr_aio_drain(&backend.aio);
        CHECK(backend.aio.idle_count == DEPTH, "a drain leaves no IO (B10)");
        if (idle == 0) {
            PROBE("every handle is drained");
        }
    }
    leave(call);
}
