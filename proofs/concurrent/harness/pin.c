/* Pinning any block, while others pin, evict and install around it. */
#include "buffer/pin.h"

#include "../environment/contracts.h"

int main(void)
{
    const wr_file file = any_up_to(FILES);
    const wr_block block = nondet_bool() ? WR_NO_BLOCK : any_up_to(1);
    const bool ahead = nondet_bool();
    const contract call = ahead ? NEVER_BLOCKS : MAY_WAIT_ON_IO;
    wr_pinned pinned = {WR_NO_BUFFER, 0};

    enter(call);
    const wr_status status = wr_pin(&backend, file, block, ahead, &pinned);

    if (status == WR_OK) {
        CHECK(is_pinned_block(pinned.buffer) && file < FILES && block <= 1 &&
                  shared.tag[pinned.buffer] == (FACT(block, TAG_BLOCK) | FACT(file, TAG_FILE) |
                                                FACT(shared.epoch[file], TAG_EPOCH)),
              "a pin is of the block that was asked for, in its file's epoch");
        CHECK((pinned.flags & WR_FLAG_VALID) == 0 || is_deliverable(pinned.buffer),
              "a pin reports a page as valid only if it is");
        expected_pins[pinned.buffer]++;
    }
    if (status == WR_OK && last_victim != WR_NO_BUFFER) {
        if (pinned.buffer == last_victim) {
            PROBE("a victim is installed");
        } else {
            PROBE("another backend is quicker, and the victim goes back");
        }
    }
    if (status == WR_ERR_LIMIT) {
        PROBE("the buffer has too many pins");
    }
    CHECK(backend.pins == pins_held(), "the backend counts its pins");
    CHECK(!ahead || backend.error.status == WR_OK, "look-ahead leaves the last error alone");
    leave(call);
}
