/* What each write of a page goes through: its log, its claim, and its IO. `error` may be NULL. */
#ifndef WR_BUFFER_WRITE_CLAIM_H
#define WR_BUFFER_WRITE_CLAIM_H

#include "buffer/page_list.h"

/*@
  // The watched buffer is claimed to be written as that block, under a brief pin.
  predicate is_going_out(integer file, integer block) =
      claimed_for(file, block, \false) && brief_pins > 0 && log_is_ahead;

  predicate in_pages(wr_page_item *pages, integer count) =
      0 <= page_now.tag.block - pages->block < count &&
      pages[page_now.tag.block - pages->block].buffer == watched;
*/

/* Flushes the log if it does not cover a page yet, and says how far it is durable. */
/*@
  requires working: THE_BACKEND && WORKING && OUT(page) && page->buffer < BLOCKS && is_error(error);
  requires OUT(durable) && BASE(durable) != BASE(page) && BASE(durable) != BASE(error) &&
      BASE(page) != BASE(error);
  assigns READING, known_durable, the_backend.flush_hooks, *durable, *error;
  ensures working: WORKING && undisturbed{Pre, Here} &&
      the_backend.flush_hooks == \old(the_backend.flush_hooks) && the_aio.staged_count == 0;
  ensures known: *durable <= known_durable && known_durable >= \old(known_durable);
  ensures covered: \result == WR_OK && page->buffer == watched && page_held.claimed ==>
      page_now.position <= *durable;
  ensures reported: \result == WR_OK ||
      (\result == WR_ERR_LOG && reports(error, \result) && blames(error, page->file, page->block));
  ensures flushes_if_it_must: \let needed = ANSWER(wr_buffer_log_position);
      (CALLED(host_flush_log) <==> needed > FIRST_ANSWER(wr_durable_position) &&
        the_backend.hooks.flush_log != \null) && *durable == (CALLED(host_flush_log, \result != 0) ?
        0 : ANSWER(wr_durable_position)) && (\result == WR_OK <==> needed <= *durable);
*/
wr_status wr_cover_page(wr_backend *backend, const wr_page_item *page, wr_log_position *durable,
                        wr_error *error);

/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns LOOKING;
  ensures sound: SOUND && looked{Pre, Here};
  ensures exact: buffer == watched ==> (\result <==> FLAG(DIRTY) && HAS(page_now.word, WR_SPOILT));
*/
bool wr_is_spoilt(const wr_backend *backend, wr_buffer buffer);

/*
 * StartBufferIO for output, under the shared lock. REFUSED if locked, spoilt, or beyond `durable`,
 * which is NULL if the caller will flush the log under its claim. With `wait`, another's write is
 * waited for under that lock, so that the page cannot be dirtied and sent out again meanwhile.
 */
/*@
  requires ready: THE_BACKEND && READY && is_call(call) && buffer < BLOCKS &&
      (durable == \null || OUT(durable));
  requires pinned: buffer == watched ==>
      is_pinned && unlocked && (durable != \null ==> FLAG(VALID));
  requires no_wait_with_a_claim: wait ==> !page_held.claimed;
  assigns ACQUIRING, known_durable;
  ensures ready: READY && the_aio.staged_count <= \old(the_aio.staged_count) &&
      known_durable >= \old(known_durable) && the_aio.handed_out == \old(the_aio.handed_out) &&
      the_aio.idle_count == \old(the_aio.idle_count);
  ensures claim: ONLY_ON(buffer, \result != WR_STEP_READY ? HOLDS_AS(Pre) :
        !\old(page_held.claimed) && CLAIMED_SINCE(Pre) && FLAG(VALID));
  ensures covered: buffer == watched && \result == WR_STEP_READY && durable != \null ==>
      page_now.position <= *durable;
  ensures waits_if_told: buffer == watched && wait ==> \result != WR_STEP_IN_PROGRESS;
  ensures as_told: GIVEN(wr_lock_page, how) == (wait ? WR_TAKE_WAIT + WR_TAKE_PASSING : 0) &&
      (CALLED(wr_claim, flags == WR_IO_OUTPUT + (OWN(wait) ? WR_IO_WAIT : 0)) <==>
        ANSWER(wr_lock_page) == WR_STEP_DONE && ANSWER(may_go_out));
*/
wr_outcome wr_claim_output(wr_backend *backend, const wr_call *call, wr_buffer buffer,
                           const wr_log_position *durable, bool wait);

/*@
  requires attached:
      THE_BACKEND && attached && nothing_staged && OUT(page) && page->buffer < BLOCKS;
  requires claimed: page->buffer == watched ==>
      page_held.claimed && stands_for(page->file, page->block);
  assigns ALL(the_pages, PAGE_BYTES);
*/
void wr_run_write_hook(wr_backend *backend, const wr_page_item *page);

/* The claims pass to handed_out's IO, which has pins of its own. */
/*@
  requires has_a_handle: THE_BACKEND && READY && TABLES && the_aio.handed_out != \null;
  requires claimed: 1 <= count <= COMBINE && \valid_read(pages + (0 .. count - 1)) &&
      APART(pages) && pages->file < FILES && \forall integer i;
      0 <= i < count ==> pages[i].buffer < BLOCKS &&
      (pages[i].buffer == watched ==> is_going_out(pages->file, pages->block + i));
  requires at_their_place:
      OUT(extent) && lie_at(pages->file, pages->block, count, extent->fd, extent->offset);
  assigns STEPPING, handle_now, handle_held, page_target, ALL(the_requests, MAX_IOS),
      ALL(the_pieces, PIECES), ALL(the_handles, HANDLES), ALL(the_targets, TARGETS), PLACING,
      FLUSHES, ALL(the_dirty_notes, BLOCKS);
  ensures defined: SUPPLIED && TABLES && frozen{Pre, Here};
  ensures with_its_targets: io_defined;
  ensures a_write_of_them: DESCRIBED.op == WR_OP_WRITE && DESCRIBED.fd == extent->fd &&
      DESCRIBED.offset == extent->offset && DESCRIBED.length == count * BLOCK_SIZE;
  ensures its_reference: handle_in(\result) == HANDED_OUT;
  ensures passed_to_the_io: \old(in_pages(pages, count)) ?
      page_held == WITH(WITH(WITH(\old(page_held), pins, (uint32_t)(\old(page_held.pins) - 1)),
          claimed, (_Bool)0), custody, (_Bool)1) : HOLDS_AS(Pre);
  ensures a_flush_if_it_syncs: CALLED(wr_enter_flush) <==>
      ANSWER(wr_place_write).syncing != WR_NO_IDENTITY && ANSWER(wr_lock_flushes);
*/
uint64_t wr_define_write(wr_backend *backend, const wr_page_item *pages, uint32_t count,
                         const wr_extent *extent);

#endif
