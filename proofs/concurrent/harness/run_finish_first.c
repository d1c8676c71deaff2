/* WaitReadBuffers for one block: deliver it, wait for it, or read it and what follows inline. */
#include "reads.h"

static bool last_read_brought_nothing(void)
{
    return defined_io.ran_inline && last_result.io.bytes < BLOCK_SIZE &&
           (last_result.io.bytes == 0 || !last_result.io.at_end);
}

static void check_own_error(wr_status status)
{
    const int error = last_result.io.error;

    if (last_result.rejection != 0) {
        CHECK(status == WR_ERR_CORRUPT && backend.error.system_error == last_result.rejection,
              "a page that the hook rejects is an error");
        PROBE("the page is rejected");
    } else {
        CHECK(last_read_brought_nothing() && defined_io.count == 1 &&
                  backend.error.system_error == error &&
                  status == (error != 0 ? WR_ERR_IO : WR_ERR_END_OF_FILE),
              "an error is that of the waiter's own read of one block");
        PROBE("the retry fails");
    }
}

void block_was_located(wr_io_op op, wr_file file, wr_block block, const wr_extent *extent)
{
    CHECK(op == WR_OP_READ && file == given.file && block == given.first,
          "a retry locates its own block");
    given_extent = *extent;
    /* One bad block can fail a whole read, so the next try is of the first block alone. */
    given.count = last_read_brought_nothing() ? 1 : given.count;
}

int main(void)
{
    enter(MAY_WAIT_ON_CLAIMS);
    without_host_claims();
    any_run();
    const wr_status status = wr_run_finish_first(&backend, given);
    const uint64_t deliveries = shared.counts[WR_COUNT_HITS] + shared.counts[WR_COUNT_JOINS] +
                                shared.counts[WR_COUNT_READS];
    const bool spoilt = status == WR_ERR_LOG || status == WR_ERR_STATE;

    CHECK(deliveries == (status == WR_OK), "a delivered block is counted once");
    CHECK(defined_io.ios == 0 || defined_io.ran_inline || me.call.deadline != WR_NO_DEADLINE,
          "a waiter reads in the background only under a deadline");
    CHECK(backend.error.status == WR_OK ||
              backend.error.block == (spoilt ? BLOCK_OF(run_buffers[0]) : given.first),
          "an error names the block");
    if (abandoned) {
        CHECK(reports_abandonment(status), "an abandoned wait is reported as one");
        PROBE("a wait is abandoned");
    } else if (status == WR_OK) {
        CHECK(is_deliverable(run_buffers[0]), "only a valid page is delivered");
        CHECK(!IS_SPOILT(me.seen_state[run_buffers[0]]), "a spoilt page is not given to a host");
        if (defined_io.count == BUFFERS) {
            PROBE("a page is delivered after a retry of the whole run");
        }
    } else if (spoilt) {
        CHECK(IS_SPOILT(me.seen_state[run_buffers[0]]), "only a spoilt page is refused as one");
        PROBE("the page is spoilt");
    } else if (backend.error.status != WR_OK) {
        check_own_error(status);
    }
    leave(MAY_WAIT_ON_CLAIMS);
}
