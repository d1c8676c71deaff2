/* A window of writes, over pages that were listed without a pin and may be anything by now. */
#include "writes.h"

static wr_page_item listed[BUFFERS];

static void check_note(wr_buffer buffer, uint32_t before)
{
    const uint32_t note = listed[buffer].note;
    const bool needs_none = (me.ever_clear[buffer] & WR_FLAG_DIRTY) != 0 ||
                            (me.ever_set[buffer] & WR_FLAG_IN_PROGRESS) != 0;

    if (HAS(written, buffer)) {
        CHECK(before == WR_PAGE_LEFT &&
                  note == (HAS(leading, buffer) ? WR_PAGE_LEADS : WR_PAGE_COVERED),
              "a page that is written was still to be, and is noted");
    } else {
        CHECK(note == before || (before == WR_PAGE_LEFT && note == WR_PAGE_COVERED && needs_none),
              "a page is covered only if it was seen clean, or under a write");
    }
}

int main(void)
{
    const uint32_t count = 1 + any_up_to(BUFFERS - 1);
    const uint32_t max_ios = 1 + any_up_to(DEPTH);
    uint32_t notes[BUFFERS];

    enter(STARTS_WRITES);
    any_log();
    for (wr_buffer buffer = 0; buffer < BUFFERS; buffer++) {
        enter_with_unlocked(buffer);
        listed[buffer] = any_item(buffer);
        notes[buffer] = listed[buffer].note;
    }
    /* Without hooks, it may date from before the pool had a log. */
    const wr_log_position durable =
        backend.hooks.durable_log == NULL && nondet_bool() ? UINT64_MAX : any_up_to(hooked.durable);
    const uint32_t dealt_with =
        wr_start_writes(&backend, own_call(), listed, count, durable, max_ios);

    CHECK(dealt_with <= count && (dealt_with == 0) == abandoned,
          "a window advances, unless it is abandoned");
    CHECK(defined_io.ios <= max_ios && hooked.flushes == 0,
          "a window keeps to its limit, and flushes nothing");
    for (wr_buffer buffer = 0; buffer < BUFFERS; buffer++) {
        check_note(buffer, notes[buffer]);
        CHECK(buffer < dealt_with || listed[buffer].note == notes[buffer],
              "a page that is not dealt with stays as it was");
    }
    if (defined_io.count == BUFFERS) {
        PROBE("every page goes out in one write");
    }
    if (defined_io.ios == BUFFERS) {
        PROBE("each page goes out in a write of its own");
    }
    leave(STARTS_WRITES);
}
