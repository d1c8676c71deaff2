#include "buffer/write_confirm.h"

#include "buffer/buffer_io.h"
#include "buffer/frame.h"
#include "buffer/terminate.h"
#include "buffer/undo.h"
#include "buffer/write_claim.h"
#include "core/write_rules.h"
#include "pool/locate.h"

/*@
  requires attached:
      THE_BACKEND && attached && \valid_read(page) && is_error(error) && BASE(page) != BASE(error);
  assigns *error;
  ensures reported:
      abandoned(\result) && reports(error, \result) && blames(error, page->file, page->block);
*/
static wr_status abandon_write(const wr_backend *backend, const wr_page_item *page, wr_error *error)
{
    return wr_blame(error, page->file, page->block,
                    wr_fail_abandoned(&backend->aio, error, "writing"));
}

/* All that can fail before a claimed page's write begins. */
/*@
  requires working: THE_BACKEND && WORKING && is_call(call) && OUT(page) && is_page(*page, \true) &&
      is_error(error) && BASE(page) != BASE(error) && KEPT_APART(call, error);
  requires OUT(extent) && BASE(extent) != BASE(error) && BASE(extent) != BASE(page) &&
      BASE(extent) != BASE(call);
  assigns READING, known_durable, the_backend.flush_hooks, *extent, *error;
  ensures working: WORKING && undisturbed{Pre, Here} && known_durable >= \old(known_durable);
  ensures ready: \result == WR_OK ==> the_aio.idle_count > 0 && the_aio.staged_count == 0 &&
      lie_at(page->file, page->block, 1, extent->fd, extent->offset) &&
      (page->buffer == watched && page_held.claimed ==> log_is_ahead);
  ensures reported: \result == WR_OK ||
      (\result < WR_OK && reports(error, \result) && blames(error, page->file, page->block));
  ensures for_one_block: \result == WR_OK <==>
      CALLED(wr_locate, count == 1 && \result == WR_OK) && ANSWER(wr_aio_await_handle);
*/
static wr_status prepare_write(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                               wr_extent *extent, wr_error *error)
{
    wr_log_position durable;
    wr_status status = wr_cover_page(backend, page, &durable, error);

    if (status == WR_OK) {
        status = wr_locate(backend, call, WR_OP_WRITE, page->file, page->block, 1, extent, error);
    }
    if (status == WR_OK && !wr_aio_await_handle(&backend->aio, call)) {
        status = abandon_write(backend, page, error);
    }
    return status;
}

/*
 * Takes over the pin. The claim keeps the page still during the flush, so that one that is changed
 * again and again is written all the same. Inline IO cannot be cut short, so under a deadline it is
 * inline only for a retry. A first attempt is then
 * WR_BUSY once it has ended: the header says how.
 */
/*@
  requires working: THE_BACKEND && WORKING && is_call(call) && OUT(page) && is_page(*page, \true) &&
      is_error(error) && BASE(page) != BASE(error) && KEPT_APART(call, error);
  requires claimed: page->buffer == watched ==>
      claimed_for(page->file, page->block, \false) && brief_pins > 0;
  assigns WRITING_PAGES, *error;
  ensures working:
      WORKING && known_durable >= \old(known_durable) && the_aio.batch == \old(the_aio.batch);
  ensures given_up: ONLY_ON(page->buffer, page_held ==
        WITH(WITH(\old(page_held), pins, (uint32_t)(\old(page_held.pins) - 1)), claimed, (_Bool)0));
  ensures reported: \result == WR_OK || (\result == WR_BUSY && call->deadline != WR_NO_DEADLINE) ||
      (\result < WR_OK && reports(error, \result) && blames(error, page->file, page->block));
  ensures written: (\result == WR_OK <==> CALLED(wr_aio_run_inline, \result.io.error == 0)) &&
      (\result == WR_BUSY <==> CALLED(wr_aio_wait, \result != WR_STEP_ABANDONED)) &&
      !CALLED(wr_end_claim, good) && COUNTS_IF(FOUND(ERROR), RETRIES) &&
      (CALLED(wr_aio_run_inline) <==>
        ANSWER(prepare_write) == WR_OK && (FOUND(ERROR) || call->deadline == WR_NO_DEADLINE));
*/
static wr_status write_claimed(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                               wr_error *error)
{
    const bool retry = (wr_header_load(&backend->headers[page->buffer]).flags & WR_FLAG_ERROR) != 0;
    wr_extent extent;
    const wr_status status = prepare_write(backend, call, page, &extent, error);

    wr_count_many(backend->aio.counters, WR_COUNT_RETRIES, retry);
    if (status != WR_OK) {
        wr_end_claim(backend, page->buffer, false);
        WR_TRACE(EndOutputClaim, &backend->headers[page->buffer].state, page->buffer, 0);
        wr_unpin_frame(backend, page->buffer);
        return status;
    }
    wr_run_write_hook(backend, page);
    (void)wr_aio_acquire(&backend->aio, call);
    const uint64_t ref = wr_define_write(backend, page, 1, &extent);

    if (!retry && call->deadline != WR_NO_DEADLINE) {
        wr_aio_stage(&backend->aio);
        return wr_aio_wait(&backend->aio, call, ref) == WR_STEP_ABANDONED
                   ? abandon_write(backend, page, error)
                   : WR_BUSY;
    }
    const int failure = wr_aio_run_inline(&backend->aio).io.error;

    return failure == 0 ? WR_OK : wr_fail_io(error, WR_OP_WRITE, page->file, page->block, failure);
}

/* A claim that timed out on either of these would count as a failed write, to retry inline. */
/*@
  requires its_page: OWN_PAGE(page) && KEPT_APART(call, error);
  WRITES_PAGES;
  assigns WAITING, RECLAIMING, LOCATED, *error;
  ensures reported: \result == WR_OK || (abandoned(\result) && reports(error, \result));
  ensures both: \result == WR_OK <==>
      CALLED(wr_locate, count == 1 && !abandoned(\result)) && ANSWER(wr_aio_await_handle);
*/
static wr_status await_means_to_write(wr_backend *backend, const wr_call *call,
                                      const wr_page_item *page, wr_error *error)
{
    wr_extent extent;

    if (wr_was_abandoned(
            wr_locate(backend, call, WR_OP_WRITE, page->file, page->block, 1, &extent, NULL))) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        return abandon_write(backend, page, error);
    }
    return wr_aio_await_handle(&backend->aio, call) ? WR_OK : abandon_write(backend, page, error);
}

/* Drops the pin on a page that could not be claimed. */
/*@
  requires sound: THE_BACKEND && SOUND && OUT(page) && page->buffer < BLOCKS && is_error(error) &&
      BASE(page) != BASE(error);
  requires its_to_drop: page->buffer == watched ==> brief_pins > 0 && !page_held.claimed;
  assigns STEPPING, *error;
  ensures unpinned: SOUND && ONLY_ON(page->buffer, PINS_SINCE(Pre, -1));
  ensures reported: \result <= WR_OK && (\result != WR_OK ==> reports(error, \result));
  ensures left_unless_spoilt: \result != WR_OK <==>
      outcome == WR_STEP_ABANDONED || (outcome == WR_STEP_REFUSED && ANSWER(wr_is_spoilt));
*/
static wr_status leave_unclaimed(wr_backend *backend, const wr_page_item *page, wr_outcome outcome,
                                 wr_error *error)
{
    const wr_status spoilt = outcome == WR_STEP_REFUSED && wr_is_spoilt(backend, page->buffer)
                                 ? wr_fail_spoilt(backend, page->buffer, "writing", error)
                                 : WR_OK;

    wr_unpin_frame(backend, page->buffer);
    return outcome == WR_STEP_ABANDONED ? abandon_write(backend, page, error) : spoilt;
}

/* WR_BUSY as for write_claimed. Without `wait`, a page that somebody else has is left, as WR_OK. */
/*@
  requires its_page: OWN_PAGE(page) && KEPT_APART(call, error);
  requires no_wait_with_a_claim:
      (wait ==> !page_held.claimed) && (page_held.claimed <==> page_held.marked);
  WRITES_PAGES;
  assigns WRITING_PAGES, *error;
  ensures reported:
      \result == WR_OK || \result == WR_BUSY || (\result < WR_OK && reports(error, \result));
  ensures written_gone_or_left:
      (CALLED(await_means_to_write) <==> call->deadline != WR_NO_DEADLINE) &&
      (\result == WR_OK <==> CALLED(write_claimed, \result == WR_OK) ||
        CALLED(wr_pin_frame, \result == WR_ABSENT) || CALLED(leave_unclaimed, \result == WR_OK));
*/
static wr_status write_now(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                           bool wait, wr_error *error)
{
    wr_status status =
        call->deadline != WR_NO_DEADLINE ? await_means_to_write(backend, call, page, error) : WR_OK;

    if (status != WR_OK) {
        return status;
    }
    status = wr_pin_frame(backend, page, error);
    if (status != WR_OK) {
        return status == WR_ABSENT ? WR_OK : wr_blame(error, page->file, page->block, status);
    }
    const wr_outcome outcome = wr_claim_output(backend, call, page->buffer, NULL, wait);

    return outcome == WR_STEP_READY ? write_claimed(backend, call, page, error)
                                    : leave_unclaimed(backend, page, outcome, error);
}

/* The first write is waited for without the lock. A later one may be of an endless series. */
/*@
  assigns \nothing;
  ensures waits_once: \result == ANSWER(wr_write_progress) && (GIVEN(wr_write_progress,
          covered) <==> (wait && (flags & WR_FLAG_IN_PROGRESS) != 0 ? !waited : covered));
  ensures outcomes: \result \in {WR_STEP_FINISHED, WR_STEP_READY, WR_STEP_MUST_WAIT};
*/
static wr_outcome progress_of(uint32_t flags, bool wait, bool waited, bool covered)
{
    return wr_write_progress(flags, wait && (flags & WR_FLAG_IN_PROGRESS) != 0 ? !waited : covered);
}

/* A buffer that has gone to another block was clean in between, so this needs no pin. */
wr_status wr_confirm_write(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                           bool wait, wr_error *error)
{
    const wr_header *header = &backend->headers[page->buffer];
    bool covered = page->note != WR_PAGE_LEFT;
    bool waited = false;

    /*@
      loop invariant retries: STILL_WRITING;
      loop invariant remembers: (covered <==> page->note != WR_PAGE_LEFT || CALLED(progress_of)) &&
          (waited <==> wait && CALLED(progress_of) && ANSWER(progress_of) == WR_STEP_MUST_WAIT);
      loop invariant each_round_saw_a_write_end:
          CALLS(write_now, \result == WR_BUSY) == CALLS(progress_of, \result == WR_STEP_READY) &&
          CALLS(wr_wait_io, !join && \result) + CALLS(wr_aio_wait, \result != WR_STEP_ABANDONED &&
            HAS(ANSWER(wr_header_load_with_ref), WR_FLAG_PUBLISHED)) == CALLS(progress_of,
            \result != WR_STEP_READY);
      loop assigns covered, waited, WRITING_PAGES, *error;
    */
    for (;;) {
        uint64_t ref = WR_NO_REF;
        const uint32_t flags = wr_header_load_with_ref(header, &ref).flags;
        const wr_outcome progress = progress_of(flags, wait, waited, covered);

        if (progress == WR_STEP_FINISHED || !wr_header_holds(header, page->file, page->block)) {
            WR_TRACE(ConfirmWrite, progress == WR_STEP_FINISHED ? &header->state : NULL,
                     page->buffer, page->block * 2 + covered);
            return WR_OK;
        }
        WR_TRACE(ConfirmWrite, &header->state, page->buffer, page->block * 2 + covered);
        if (progress == WR_STEP_READY) {
            const wr_status status = write_now(backend, call, page, wait, error);

            if (status != WR_BUSY) {
                return status;
            }
        } else if (!wait && (flags & WR_FLAG_PUBLISHED) == 0) {
            return WR_OK;
        } else if (wait ? !wr_wait_io(backend, call, page->buffer, false)
                        : wr_aio_wait(&backend->aio, call, ref) == WR_STEP_ABANDONED) {
            return abandon_write(backend, page, error);
        }
        waited = wait && progress != WR_STEP_READY;
        covered = true;
    }
}
