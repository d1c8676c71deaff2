/* WaitReadBuffers over a range. harness/run_finish_first.c has what it does for each block. */
#include "range.h"

static bool awaited;

void run_was_awaited(wr_run run)
{
    awaited = true;
    CHECK(is_rest_of_range(run, range.done), "a wait is for the first block not yet done");
}

int main(void)
{
    enter(MAY_WAIT_ON_CLAIMS);
    any_range();
    const uint32_t done = range.done;
    const bool allowed = me.claims == 0 && is_still_pinned(done);
    const wr_status status = wr_wait_read_buffers(&backend, &range);

    CHECK(done <= range.done && range.done <= range.started && range.started <= range.count,
          "a range only advances, and what is done counts as started");
    CHECK(awaited == (allowed && done < range.count),
          "a wait is refused exactly when it is misused");
    CHECK(allowed ? (status == WR_OK) == (range.done == range.count) : status == WR_ERR_STATE,
          "a wait succeeds exactly when every block is done");
    for (uint32_t i = 0; i < BUFFERS; i++) {
        CHECK(i < done || i >= range.done || is_deliverable(range_buffers[i]),
              "only a valid page is delivered");
    }
    if (range.done == done + BUFFERS) {
        PROBE("a whole range is delivered");
    }
    if (status != WR_OK && range.done > done) {
        PROBE("a later block fails");
    }
    leave(MAY_WAIT_ON_CLAIMS);
}
