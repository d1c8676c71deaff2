/* Polling a reference or a ring, which waits for nothing that is in flight. */
#include "../environment/contracts.h"

int main(void)
{
    const uint64_t ref = nondet_word();
    const bool by_reference = nondet_bool();

    enter(SUBMITS);
    const bool published = ref_was_published(ref);

    if (by_reference) {
        const bool finished = wr_aio_poll(&backend.aio, ref);

        CHECK(!published || finished == ref_has_finished(ref),
              "a poll says whether its IO has ended");
        if (published && finished && completions > 0) {
            PROBE("the poll completes the IO");
        }
    } else {
        wr_aio_poll_ring(&backend.aio, any_up_to(HANDLES - 1));
    }
    CHECK(sleeps == 0 && kernel_waits == 0, "a poll never waits");
    leave(by_reference ? POLLS : SUBMITS);
}
