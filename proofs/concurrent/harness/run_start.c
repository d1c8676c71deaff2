/* AsyncReadBuffers proper, as wr_async_read_buffers and the streams call it. */
#include "buffer/buffer_io.h"
#include "reads.h"

static void check_no_read(uint32_t flags, uint32_t settled, uint64_t ref)
{
    const wr_buffer first = run_buffers[0];
    const uint32_t seen = FLAGS_OF(me.seen_state[first]);
    const bool joined = (flags & WR_IO_JOIN) != 0 && (seen & WR_FLAG_PUBLISHED) != 0;

    CHECK(settled == 1 && was_seen_unclaimable(first) &&
              ((seen & WR_FLAG_VALID) != 0 || joined || (flags & WR_IO_WAIT) == 0),
          "a block is left unread only if it is valid, or busy and need not be waited for");
    CHECK(ref == (joined ? me.seen_ref[first] : WR_NO_REF),
          "a join carries the live reference, and nothing else carries one (B19)");
    if (joined) {
        PROBE("an IO is joined");
    }
}

int main(void)
{
    const uint32_t flags =
        nondet_bool() ? WR_IO_JOIN : WR_IO_WAIT | FACT(nondet_bool(), WR_IO_JOIN);
    uint64_t ref = nondet_word();

    enter(RUN_START(flags));
    if ((flags & WR_IO_WAIT) != 0) {
        without_host_claims();
    }
    any_run();
    given_extent = any_extent();
    const uint32_t settled = wr_run_start(&backend, own_call(), given, &given_extent, flags, &ref);

    CHECK(abandoned ? settled == 0 && defined_io.ios == 0
                    : may_settle(given, &given_extent, settled),
          "a start settles blocks of its run, unless it is abandoned");
    CHECK((flags & WR_IO_JOIN) == 0 || reference_waits == 0,
          "a start that can join waits for no IO (B15)");
    if (abandoned) {
        PROBE("a wait is abandoned");
    } else if (defined_io.ios == 0) {
        check_no_read(flags, settled, ref);
    } else {
        CHECK(defined_io.ios == 1 && ref == defined_io.ref && settled == defined_io.count,
              "a start reports the one IO that it made");
        if (settled == BUFFERS && backend.aio.staged_count > 1 && HAS_WOKEN) {
            PROBE("a whole run is staged behind another IO, and a sleeper is woken");
        }
    }
    leave(RUN_START(flags));
}
