/* The host ends a claim, or tries to end one that it does not have. */
#include "frames.h"

int main(void)
{
    const uint32_t length = nondet_uint32();

    any_log();
    const contract call =
        length == BLOCK_SIZE && backend.hooks.durable_log != NULL ? ASKS_HOST : NEVER_BLOCKS;

    enter(call);
    const uint32_t staged = backend.aio.staged_count;

    fill_frames();
    const wr_buffer buffer = nondet_uint32();
    const bool claimed = buffer < BUFFERS && HAS(me.claims, buffer);
    const bool output = claimed && (FLAGS_OF(shared.state[buffer]) & WR_FLAG_DIRTY) != 0;
    const bool allowed =
        claimed && (output ? length == 0 || length == BLOCK_SIZE : length <= BLOCK_SIZE);

    if (allowed) {
        arrived[buffer] = output ? 0 : length;
    }
    const uint8_t position = output ? shared.position[buffer] : 0;
    const wr_status status = wr_terminate_buffer_io(&backend, buffer, length);
    const bool logged = allowed && length != 0 && position != 0;
    const bool ahead = logged && status == WR_ERR_LOG;

    CHECK((status == WR_OK) == (allowed && !ahead),
          "ending a claim is refused exactly when it is misused");
    CHECK(logged || (!hooked.asked && backend.aio.staged_count == staged),
          "only the end of a logged page's write runs a hook");
    if (ahead) {
        CHECK(hooked.asked ? position > hooked.durable : log_has_failed(),
              "a write is refused only if its log is not known to be durable");
        PROBE("the host has written ahead of the log");
    } else if (allowed) {
        CHECK(!logged || is_durable(position), "no page is written before its log");
        expected_claims &= ~ONLY(buffer);
    }
    check_all_arrivals_are_valid();
    if (made_valid != 0 && length < BLOCK_SIZE && HAS_WOKEN) {
        PROBE("a partial page is made valid, and a sleeper is woken");
    }
    if (status == WR_OK && output) {
        CHECK(((FLAGS_OF(shared.state[buffer]) & WR_FLAG_DIRTY) != 0) == (length == 0),
              "a page is clean exactly if the host has written it");
        PROBE("a claim for output ends");
    }
    if (!allowed) {
        PROBE("the call is refused");
    }
    leave(call);
}
