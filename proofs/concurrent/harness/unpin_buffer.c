/* The host drops a pin, or tries to drop one that it does not have. */
#include "../environment/contracts.h"

int main(void)
{
    enter(NEVER_BLOCKS);
    const wr_buffer buffer = any_buffer_to_unpin();
    const bool allowed = buffer < BUFFERS && me.pins[buffer] > HAS(me.claims | me.locks, buffer);
    const wr_status status = wr_unpin_buffer(&backend, buffer);

    CHECK((status == WR_OK) == allowed, "unpinning is refused exactly when it is misused");
    if (status == WR_OK) {
        expected_pins[buffer]--;
        PROBE("a pin is dropped");
    } else if (buffer < BUFFERS && me.pins[buffer] > 0) {
        PROBE("a claim or a lock keeps its pin");
    }
    CHECK(backend.pins == pins_held(), "the backend counts its pins");
    leave(NEVER_BLOCKS);
}
