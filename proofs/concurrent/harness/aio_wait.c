/* Waiting on any 64 bits as a reference. */
#include "../environment/contracts.h"

int main(void)
{
    const uint64_t ref = nondet_word();

    enter(WAIT_ON_REF);
    me.call.outlasts_poison = nondet_bool();
    const bool published = ref_was_published(ref);
    const wr_outcome outcome = wr_aio_wait(&backend.aio, own_call(), ref);

    abandoned = outcome == WR_STEP_ABANDONED;
    CHECK(!published || abandoned || (outcome == WR_STEP_FINISHED && ref_has_finished(ref)),
          "a wait ends only when its IO has");
    if (abandoned) {
        CHECK(left_waiters_flag() || ring_was_searched,
              "a waiter gives up only once it has set the waiters flag, or looked in the ring");
        PROBE("the wait is abandoned");
    }
    if (published && completions == DEPTH) {
        PROBE("the waiter reaps a whole ring");
    }
    if (published && sleeps > 0) {
        PROBE("the waiter sleeps");
    }
    if (outcome == WR_STEP_REFUSED) {
        PROBE("a reference is refused");
    }
    leave(published ? WAIT_ON_REF : POLLS);
}
