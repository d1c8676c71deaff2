/* Eviction: the clock, and the search that finishes IO before it calls the pool full. */
#include "../environment/contracts.h"
#include "buffer/victim.h"

int main(void)
{
    const bool wait = nondet_bool();
    const contract call = wait ? MAY_WAIT_ON_IO : NEVER_BLOCKS;

    enter(call);
    const wr_buffer victim = wr_find_victim(&backend, wait);

    if (victim != WR_NO_BUFFER) {
        CHECK(is_victim(victim), "a victim is evicted, and pinned once");
        expected_pins[victim]++;
        if (reference_waits > 0) {
            PROBE("a victim is found by finishing an IO");
        }
    } else if (wait) {
        for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
            const wr_header_word seen = wr_unpack_header(me.seen_state[buffer]);

            CHECK(seen.pins > ((seen.flags & WR_FLAG_PUBLISHED) != 0),
                  "a pool is full only if each buffer was seen pinned by a backend");
        }
        PROBE("the pool is full");
    }
    CHECK(backend.clock_next < BUFFERS, "the clock stays inside the pool");
    leave(call);
}
