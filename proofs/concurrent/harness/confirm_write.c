/* Making sure that a listed page has been written: by waiting, or by writing it. */
#include "writes.h"

/* A page leaves its buffer only when it is clean or discarded. */
static bool was_seen_gone(wr_page_item page)
{
    const uint32_t tag = FACT(page.block != 0, TAG_BLOCK) | FACT(page.file != 0, TAG_FILE);
    const uint32_t different =
        (me.tag_ones[page.buffer] & ~tag) | (me.tag_zeros[page.buffer] & tag);

    return (different & ~TAG_EPOCH) != 0 || (me.ever_clear[page.buffer] & WR_FLAG_DIRTY) != 0;
}

/* Had that write failed, IO_ERROR would stand until another had succeeded. */
static bool was_seen_written(wr_page_item page)
{
    const bool covered = page.note != WR_PAGE_LEFT || written != 0 ||
                         (me.ever_set[page.buffer] & WR_FLAG_IN_PROGRESS) != 0;

    return covered &&
           (FLAGS_OF(me.seen_state[page.buffer]) & (WR_FLAG_IN_PROGRESS | WR_FLAG_ERROR)) == 0;
}

int main(void)
{
    const bool wait = nondet_bool();
    const wr_page_item page = any_item(BUFFERS - 1);

    enter(CONFIRMS(wait));
    enter_with_unlocked(page.buffer);
    if (wait) {
        without_host_claims();
    }
    any_log();
    me.writes_inline = true;
    const wr_status status = wr_confirm_write(&backend, own_call(), &page, wait, &backend.error);

    CHECK(status == WR_OK || is_write_error(status), "a write fails with an error of its own");
    CHECK(hooked.flushes <= defined_io.ios + (status != WR_OK),
          "the log is flushed once for a write");
    CHECK(written == 0 || HAS(writes_noted, page.file),
          "a checkpoint can tell which segment to sync");
    CHECK(me.call.deadline == WR_NO_DEADLINE || !defined_io.ran_inline ||
              (me.ever_set[page.buffer] & WR_FLAG_ERROR) != 0,
          "under a deadline only a retry is inline");
    if (defined_io.ran_inline) {
        CHECK(status == (last_result.io.error == 0 ? WR_OK : WR_ERR_IO) &&
                  backend.error.system_error == last_result.io.error,
              "an inline write's error is its caller's");
        if (hooked.flushes == 1) {
            PROBE("the page is written inline, after its log");
        }
    } else if (hooked.flush_error != 0) {
        CHECK(status == WR_ERR_LOG, "a flush that fails is an error");
        PROBE("the log fails, and the claim is given up");
    } else if (status == WR_ERR_LOG || status == WR_ERR_STATE) {
        CHECK(log_has_failed() || IS_SPOILT(me.seen_state[page.buffer]),
              "only its log, or its being spoilt, keeps a page back");
        if (!log_has_failed()) {
            PROBE("the page is spoilt");
        }
    } else if (status == WR_OK && wait) {
        CHECK(was_seen_gone(page) || was_seen_written(page),
              "a page is confirmed only once it has been written");
        if (reference_waits > 0 && !was_seen_gone(page)) {
            PROBE("another's write is waited for, and the page is dirty again");
        }
    }
    CHECK(!abandoned || reports_abandonment(status), "an abandoned wait is reported as one");
    leave(CONFIRMS(wait));
}
