/* For the harnesses of eviction: the clock or a ring, and the search before a pool is called full.
 */
#ifndef WR_PROOFS_VICTIMS_H
#define WR_PROOFS_VICTIMS_H

#include "../environment/contracts.h"
#include "buffer/victim.h"

static void check_pool_is_full(void)
{
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        const wr_header_word seen = wr_unpack_header(me.seen_state[buffer]);

        CHECK(seen.pins > ((seen.flags & WR_FLAG_PUBLISHED) != 0),
              "a pool is full only if each buffer was seen pinned by a backend");
    }
}

/* Between `enter` and `leave`. */
static wr_status check_find_victim(wr_pin_mode mode, wr_buffer *victim)
{
    me.may_hurry = true;
    const wr_tag tag = {any_up_to(1), nondet_bool(), any_up_to(FILES - 1)};
    const wr_status status = wr_find_victim(&backend, tag, mode, victim, &backend.error);

    if (status == WR_OK) {
        CHECK(is_victim(*victim), "a victim is evicted, and pinned once");
        expected_pins[*victim]++;
    } else {
        CHECK(*victim == WR_NO_BUFFER && status < WR_OK && backend.error.status == status,
              "a search that fails says why");
    }
    if (status == WR_ERR_POOL_FULL && mode == WR_PIN_NOW) {
        check_pool_is_full();
    }
    CHECK(backend.clock_next < BUFFERS && backend.stalled <= BUFFERS,
          "the clock stays inside the pool");
    return status;
}

#endif
