/* Writing a victim, and with it those of its neighbours that the log covers already. */
#include "buffer/victim_write.h"
#include "buffer/write.h"
#include "buffer_ring.h"

static const wr_buffer victim = BUFFERS - 1;
static uint32_t victims_note = WR_PAGE_LEFT;
static set started;
static uint8_t confirmations;

void write_was_started(const wr_page_item *page)
{
    started |= ONLY(page->buffer);
    victims_note = page->buffer == victim ? page->note : victims_note;
}

void write_was_confirmed(const wr_page_item *page)
{
    const bool seen_going = (me.ever_set[victim] & (WR_FLAG_IN_PROGRESS | WR_FLAG_ERROR)) != 0;

    CHECK(page->buffer == victim, "only the victim's write is waited for");
    CHECK(page->note == victims_note || (seen_going && started == 0),
          "a victim counts as covered only if a write of it was started or seen");
    confirmations++;
}

int main(void)
{
    enter(MAY_WAIT_ON_IO);
    enter_with_unpinned(victim);
    any_log();
    any_buffer_ring();
    const wr_status status = wr_write_victim(&backend, own_call(), victim,
                                             nondet_bool() ? &buffer_ring : NULL, &backend.error);

    CHECK(status == WR_OK || is_write_error(status), "a write fails with an error of its own");
    CHECK(hooked.flushes <= 1, "the log is flushed for the victim alone");
    CHECK(confirmations == 1
              ? hooked.flush_error == 0
              : confirmations == 0 && log_has_failed() && status == WR_ERR_LOG && started == 0,
          "a victim's write is confirmed, unless the log fails");
    if (count_of(started) == BUFFERS && hooked.flushes == 1) {
        PROBE("after a flush, the victim's neighbours go with it");
    }
    leave(MAY_WAIT_ON_IO);
}
