/* The oldest needed position: a checkpoint that looks at the dirty pages instead of writing them.
 */
#include "buffer/content_lock.h"
#include "buffer/dirty.h"
#include "buffer/frame.h"
#include "buffer/page_list.h"
#include "pool/guards.h"
#include "stream/checkpoint.h"
#include "stream/sync.h"

#define SURVEYING "finding the oldest needed position"

/* The lock waits for a change whose record is in the log, and that is not yet marked with it. */
/*@
  requires ready: THE_BACKEND && READY && OUT(page) && is_page(*page, FREE) && !page_held.claimed &&
      OUT(oldest) && BASE(oldest) != BASE(page);
  assigns WAITING, the_backend.error, *oldest;
  ensures ready: READY && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures only_lowered: *oldest <= \old(*oldest);
  ensures to_its_first_change: \let first = the_dirty_notes[page->buffer].first_position;
      *oldest == (\result == WR_OK && ANSWER(wr_pin_frame) == WR_OK && first != 0 ?
        \min(first, \old(*oldest)) : \old(*oldest));
  ensures waits_for_a_change: CALLED(wr_lock_page) ==>
      GIVEN(wr_lock_page, how) == WR_TAKE_WAIT + WR_TAKE_PASSING;
*/
static wr_status survey_page(wr_backend *backend, const wr_page_item *page, wr_log_position *oldest)
{
    const wr_status status = wr_pin_frame(backend, page, &backend->error);

    if (status != WR_OK) {
        return status == WR_ABSENT ? WR_OK : status;
    }
    const bool locked = wr_lock_page(backend, &WR_PATIENT_CALL, page->buffer,
                                     WR_TAKE_WAIT | WR_TAKE_PASSING) == WR_STEP_DONE;

    if (locked) {
        const wr_log_position first = backend->dirty_notes[page->buffer].first_position;

        *oldest = first != 0 ? wr_min(first, *oldest) : *oldest;
        wr_unlock_page(backend, page->buffer);
    }
    wr_unpin_frame(backend, page->buffer);
    return locked ? WR_OK : wr_fail_abandoned(&backend->aio, &backend->error, SURVEYING);
}

/* A page that turns clean meanwhile is covered by the sync that follows. */
/*@
  requires ready:
      THE_BACKEND && READY && !page_held.claimed && (watched < BLOCKS ==> unlocked) && OUT(oldest);
  assigns WAITING, the_backend.error, *oldest;
  ensures ready: READY && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures only_lowered: *oldest <= \old(*oldest);
  ensures each_dirty_page: throughout:
      CALLS(survey_page) == CALLS(wr_header_load, HAS(\result, WR_FLAG_DIRTY));
  ensures to_the_end: \result == WR_OK ==> ANSWER(wr_next_maybe_dirty) >= BLOCKS;
*/
static wr_status survey_dirty_pages(wr_backend *backend, wr_log_position *oldest)
{
    wr_status status = WR_OK;

    /*@
      loop invariant READY && undisturbed{Pre, Here} && *oldest <= \at(*oldest, Pre);
      loop invariant status <= WR_OK && (status != WR_OK ==> reports(&the_backend.error, status));
      loop invariant passes_none_over: buffer == ANSWER(wr_next_maybe_dirty) &&
          GIVEN(wr_next_maybe_dirty, buffer) == (CALLED(wr_item_of) ?
            GIVEN(wr_item_of, buffer) + 1 : 0);
      loop assigns buffer, status, WAITING, the_backend.error, *oldest;
      loop variant BLOCKS - buffer;
    */
    for (wr_buffer buffer = wr_next_maybe_dirty(backend, 0);
         status == WR_OK && buffer < backend->blocks;
         buffer = wr_next_maybe_dirty(backend, buffer + 1)) {
        const bool dirty = (wr_header_load(&backend->headers[buffer]).flags & WR_FLAG_DIRTY) != 0;
        const wr_page_item page = wr_item_of(backend, buffer);

        WR_TRACE(SurveyPage, &backend->headers[buffer].state, buffer, page.block);
        status = dirty ? survey_page(backend, &page, oldest) : WR_OK;
    }
    return status;
}

wr_status wr_oldest_needed(wr_backend *backend, wr_log_position end, wr_log_position *oldest)
{
    wr_status status = wr_check_holds_nothing(backend, SURVEYING);

    *oldest = 0;
    if (status == WR_OK) {
        status = wr_begin_checkpoint(backend, 0, SURVEYING);
    }
    if (status != WR_OK) {
        return status;
    }
    status = wr_check_no_failed_sync(backend);
    /* So that a page which is first marked after its record is refused, as under a checkpoint. */
    (void)wr_aio_add(&backend->aio, &backend->pool->checkpoints, 1);
    status = status == WR_OK ? survey_dirty_pages(backend, &end) : status;
    status = status == WR_OK ? wr_sync_files(backend) : status;
    *oldest = status == WR_OK ? end : 0;
    return wr_end_checkpoint(backend, status);
}
