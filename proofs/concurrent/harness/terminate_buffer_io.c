/* The host ends a claim, or tries to end one that it does not have. */
#include "frames.h"

int main(void)
{
    const uint32_t length = nondet_uint32();

    enter(NEVER_BLOCKS);
    fill_frames();
    const wr_buffer buffer = any_named_buffer();
    const bool allowed = buffer < BUFFERS && HAS(me.claims, buffer) && length <= BLOCK_SIZE;

    if (allowed) {
        arrived[buffer] = length;
        expected_claims &= ~ONLY(buffer);
    }
    const wr_status status = wr_terminate_buffer_io(&backend, buffer, length);

    CHECK((status == WR_OK) == allowed, "ending a claim is refused exactly when it is misused");
    check_all_arrivals_are_valid();
    if (made_valid != 0 && length < BLOCK_SIZE && wakes > 0) {
        PROBE("a partial page is made valid, and a sleeper is woken");
    }
    if (!allowed) {
        PROBE("the call is refused");
    }
    leave(NEVER_BLOCKS);
}
