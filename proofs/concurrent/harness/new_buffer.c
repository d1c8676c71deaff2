/* A page of zeros, in place of one that may be valid, on its way, or under a write. */
#include "../environment/contracts.h"

static bool was_filled;

static bool is_zeroed(uint8_t buffer)
{
    return pages[buffer * BLOCK_SIZE + any_up_to(BLOCK_SIZE - 1)] == 0;
}

void frame_made_valid(uint8_t buffer)
{
    CHECK(HAS(me.sole_locks, buffer) && is_zeroed(buffer),
          "a new page turns valid only zeroed, and locked");
    was_filled = true;
    PROBE("a page that was not valid is zeroed");
}

int main(void)
{
    wr_buffer buffer = 0;

    enter(MAY_WAIT_ON_CLAIMS);
    for (uint32_t i = 0; i < sizeof pages; i++) {
        pages[i] = 1;
    }
    if (wr_new_buffer(&backend, nondet_uint32(), nondet_word(), &buffer) == WR_OK) {
        CHECK(is_deliverable(buffer) && HAS(me.sole_locks & ~expected_locks, buffer) &&
                  is_zeroed((uint8_t)buffer) &&
                  (FLAGS_OF(me.seen_state[buffer]) & WR_FLAG_DIRTY) != 0,
              "a new page is zeroed, dirty and locked");
        const wr_held_lock held = listed_lock(buffer);

        CHECK(held.change == WR_CHANGE_OPEN &&
                  (was_filled
                       ? held.undo == WR_UNDO_DISCARD
                       : held.undo == WR_UNDO_COPY &&
                             copies[held.copy * BLOCK_SIZE + any_up_to(BLOCK_SIZE - 1)] == 1),
              "a new page can be taken back");
        expected_pins[buffer]++;
        expected_locks |= ONLY(buffer);
        PROBE("a page is made");
    } else {
        CHECK(buffer == WR_NO_BUFFER, "a call that failed gives no buffer");
    }
    CHECK(pins_are_listed(), "the backend lists its pins");
    leave(MAY_WAIT_ON_CLAIMS);
}
