/* One pass of WaitIO. */
#include "../environment/contracts.h"
#include "buffer/buffer_io.h"

int main(void)
{
    const bool join = nondet_bool();
    wr_buffer buffers[BUFFERS];

    enter(WAIT_IO);
    without_host_claims();
    (void)any_pinned_run(buffers);
    wr_wait_io(&backend, buffers[0], join);
    const uint32_t seen = FLAGS_OF(me.seen_state[buffers[0]]);
    const bool published = (seen & WR_FLAG_PUBLISHED) != 0;

    CHECK(sleeps == ((seen & WR_FLAG_IN_PROGRESS) != 0 && !published) &&
              reference_waits == (published && !join),
          "a waiter sleeps on a claim, and follows the reference of an IO (B1)");
    if (sleeps > 0) {
        PROBE("it sleeps");
    }
    if (reference_waits > 0) {
        PROBE("it follows a reference");
    }
    leave(WAIT_IO);
}
