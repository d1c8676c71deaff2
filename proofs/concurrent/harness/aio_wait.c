/* Waiting on any 64 bits as a reference. */
#include "../environment/contracts.h"

int main(void)
{
    const uint64_t ref = nondet_word();

    enter(SUBMITS);
    const bool published = ref_was_published(ref);
    const bool accepted = wr_aio_wait(&backend.aio, ref);

    CHECK(!published || (accepted && ref_has_finished(ref)), "a wait ends only when its IO has");
    if (published && completions == DEPTH) {
        PROBE("the waiter reaps a whole ring");
    }
    if (published && sleeps > 0) {
        PROBE("the waiter sleeps");
    }
    if (!accepted) {
        PROBE("a reference is refused");
    }
    leave(published ? SUBMITS : POLLS);
}
