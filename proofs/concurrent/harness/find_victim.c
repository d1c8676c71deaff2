/* Eviction: the clock, and the search that finishes IO before it calls the pool full. */
#include "victims.h"

int main(void)
{
    const wr_pin_mode mode = nondet_bool()   ? WR_PIN_NOW
                             : nondet_bool() ? WR_PIN_AHEAD
                                             : WR_PIN_HINT;
    wr_buffer victim = 0;

    enter(PINS(mode));
    const wr_status status = check_find_victim(mode, &victim);

    if (status == WR_OK && reference_waits > 0) {
        PROBE("a victim is found by finishing an IO");
    }
    if (status == WR_OK && HAS(victims_written, victim)) {
        PROBE("a victim is written first");
    }
    if (status == WR_ERR_POOL_FULL && mode == WR_PIN_NOW) {
        PROBE("the pool is full");
    }
    if (status == WR_OK && count_of(victims_written) == BUFFERS) {
        PROBE("one victim is passed over for another");
    }
    if (spin_abandoned) {
        PROBE("a victim is left in its chain");
    }
    if (abandoned) {
        PROBE("a wait is abandoned");
    }
    leave(PINS(mode));
}
