/* Pinning any block, while others pin, evict and install around it. */
#include "buffer/pin.h"

#include "../environment/contracts.h"

int main(void)
{
    const wr_file file = any_up_to(FILES);
    const wr_block block = nondet_bool() ? WR_NO_BLOCK : any_up_to(1);
    const wr_pin_mode mode = (wr_pin_mode)any_up_to(WR_PIN_HINT);
    const wr_pin_owner owner = nondet_bool() ? WR_PIN_OF_HOST : WR_PIN_OF_STREAM;
    wr_pinned pinned = {WR_NO_BUFFER, 0};

    enter(PINS(mode));
    me.may_hurry = mode == WR_PIN_HINT;
    const wr_status status = wr_pin(&backend, file, block, mode, owner, &pinned);

    CHECK(status <= WR_OK || (status == WR_ABSENT && mode == WR_PIN_PRESENT),
          "a block is absent only for a pin that may not evict");
    if (status == WR_OK) {
        CHECK(is_pin_of(pinned.buffer, file, block),
              "a pin is of the block that was asked for, in its file's epoch");
        CHECK((pinned.flags & WR_FLAG_VALID) == 0 || is_deliverable(pinned.buffer),
              "a pin reports a page as valid only if it is");
        expected_pins[pinned.buffer]++;
        expected_streams_pins[pinned.buffer] += owner == WR_PIN_OF_STREAM;
    }
    if (status == WR_ERR_POISONED && last_victim != WR_NO_BUFFER) {
        PROBE("the pool is poisoned, and the victim goes back");
    }
    if (status == WR_OK && last_victim != WR_NO_BUFFER) {
        if (pinned.buffer == last_victim) {
            CHECK(HAS(blocks_noted, shared.tag[last_victim] & ~TAG_EPOCH),
                  "a truncation can tell which blocks to look for");
            PROBE("a victim is installed");
        } else {
            PROBE("another backend is quicker, and the victim goes back");
        }
    }
    if (status == WR_ERR_LIMIT) {
        PROBE("the buffer has too many pins");
    }
    CHECK(pins_are_listed(), "the backend lists its pins");
    CHECK(mode <= WR_PIN_PRESENT || backend.error.status == WR_OK,
          "look-ahead leaves the last error alone");
    leave(PINS(mode));
}
