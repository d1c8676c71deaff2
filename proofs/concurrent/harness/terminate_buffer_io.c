/* The host ends a claim, or tries to end one that it does not have. */
#include "frames.h"

int main(void)
{
    const uint32_t length = nondet_uint32();

    enter(NEVER_BLOCKS);
    fill_frames();
    const wr_buffer buffer = any_named_buffer();
    const bool claimed = buffer < BUFFERS && HAS(me.claims, buffer);
    const bool output = claimed && (FLAGS_OF(shared.state[buffer]) & WR_FLAG_DIRTY) != 0;
    const bool allowed =
        claimed && (output ? length == 0 || length == BLOCK_SIZE : length <= BLOCK_SIZE);

    if (allowed) {
        arrived[buffer] = output ? 0 : length;
        expected_claims &= ~ONLY(buffer);
    }
    const wr_status status = wr_terminate_buffer_io(&backend, buffer, length);

    CHECK((status == WR_OK) == allowed, "ending a claim is refused exactly when it is misused");
    check_all_arrivals_are_valid();
    if (made_valid != 0 && length < BLOCK_SIZE && HAS_WOKEN) {
        PROBE("a partial page is made valid, and a sleeper is woken");
    }
    if (allowed && output) {
        CHECK(((FLAGS_OF(shared.state[buffer]) & WR_FLAG_DIRTY) != 0) == (length == 0),
              "a page is clean exactly if the host has written it");
        PROBE("a claim for output ends");
    }
    if (!allowed) {
        PROBE("the call is refused");
    }
    leave(NEVER_BLOCKS);
}
