/* One pass of WaitIO, on a buffer that need not be pinned. */
#include "../environment/contracts.h"
#include "buffer/buffer_io.h"

int main(void)
{
    const bool join = nondet_bool();
    const wr_buffer buffer = any_up_to(BUFFERS - 1);

    enter(WAIT_IO);
    without_host_claims();
    const bool patient = wr_wait_io(&backend, own_call(), buffer, join);
    const uint32_t seen = FLAGS_OF(me.seen_state[buffer]);
    const bool published = (seen & WR_FLAG_PUBLISHED) != 0;
    const bool claimed = (seen & WR_FLAG_IN_PROGRESS) != 0 && !published;

    CHECK(sleeps == (claimed && patient) && reference_waits == (published && !join),
          "a waiter sleeps on a claim, and follows the reference of an IO (B1)");
    CHECK(claimed || patient != abandoned, "an abandoned wait is reported as one");
    abandoned = !patient;
    if (abandoned && claimed) {
        CHECK(left_waiters_flag(), "a waiter gives up only once it has set the waiters flag");
        PROBE("it gives up");
    }
    if (sleeps > 0) {
        PROBE("it sleeps");
    }
    if (reference_waits > 0) {
        PROBE("it follows a reference");
    }
    leave(WAIT_IO);
}
