/* A whole change whose record may not be appended: begun either way, and then cancelled or not. */
#include "../environment/contracts.h"
#include "buffer/undo.h"

static const wr_buffer buffer = BUFFERS - 1;
static char old_page[BLOCK_SIZE];

static void scribble(void)
{
    for (uint32_t i = 0; i < BLOCK_SIZE; i++) {
        old_page[i] = pages[buffer * BLOCK_SIZE + i];
        pages[buffer * BLOCK_SIZE + i] = (char)(nondet_byte() & 0x7F);
    }
}

static bool is_restored(void)
{
    const uint8_t byte = any_up_to(BLOCK_SIZE - 1);

    return pages[buffer * BLOCK_SIZE + byte] == old_page[byte];
}

static void check_unlogged(bool copied, wr_status status)
{
    CHECK(copied ? is_restored() && me.spoilt == 0 : IS_SPOILT(shared.state[buffer]),
          "a change without a record is backed out, or its page spoilt");
    CHECK((status == WR_OK) == copied && shared.must_recover == !copied,
          "the host is told of a spoilt page");
    if (copied) {
        PROBE("the page is restored");
    } else {
        PROBE("the page is spoilt");
    }
}

static void finish_change(bool copied)
{
    const uint8_t end = nondet_byte();
    const bool cancels = nondet_bool();

    shared.had_log = true;
    wr_note_append(&backend, 0);
    /* A second record may fail too, or be an abort's. Only a mark makes it the change's. */
    wr_note_append(&backend, end);
    const bool marks = end != 0 && nondet_bool();
    const wr_status marked = marks ? wr_mark_dirty(&backend, buffer, end) : WR_ERR_STATE;
    /* A mark that reports a checkpoint's miss counts too. */
    const bool logged = marked == WR_OK || (marks && listed_lock(buffer).change == WR_CHANGE_NONE);
    const bool cancelled = cancels && wr_cancel_change(&backend, buffer) == WR_OK;

    CHECK(cancelled == (cancels && copied && !logged),
          "a change can be cancelled exactly if it has a copy and no record");
    const wr_status status = wr_unlock_buffer(&backend, buffer);

    expected_locks &= ~ONLY(buffer);
    if (!logged) {
        check_unlogged(copied, status);
    } else {
        CHECK(status == WR_OK && me.spoilt == 0 && shared.position[buffer] >= end,
              "a change with a record is kept, and waits for that record");
        PROBE("the second append succeeds");
    }
}

int main(void)
{
    const bool copied = nondet_bool();

    enter(NEVER_BLOCKS);
    for (uint32_t i = 0; i < sizeof pages; i++) {
        pages[i] = (char)(nondet_byte() & 0x7F);
    }
    const bool fresh = HAS(me.locks, buffer) && listed_lock(buffer).change == WR_CHANGE_NONE;
    const wr_status status =
        copied ? wr_begin_change(&backend, buffer) : wr_mark_dirty(&backend, buffer, 0);

    if (fresh && status == WR_OK) {
        scribble();
        finish_change(copied);
    }
    leave(NEVER_BLOCKS);
}
