/* One turn of a spin, however long it has gone on. */
#include "../environment/contracts.h"
#include "aio/blocking.h"

int main(void)
{
    wr_spin spin = {nondet_word(), nondet_uint32(), nondet_bool()};

    enter(NEVER_BLOCKS);
    const uint32_t attempts = spin.attempts;

    if (wr_aio_spin(&backend.aio, own_call(), &spin)) {
        CHECK(!shared.poisoned && !(attempts >= 100 && spin.is_long && patience_has_ended()),
              "a long spin ends at the deadline, and any in a poisoned pool");
        PROBE("the spin goes on");
    } else {
        CHECK(patience_has_ended(),
              "a wait is abandoned only at the deadline, or in a poisoned pool");
        if (!shared.poisoned) {
            PROBE("the deadline ends the spin");
        }
    }
    leave(NEVER_BLOCKS);
}
