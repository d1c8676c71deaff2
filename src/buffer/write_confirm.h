/* Making sure that one page has been written. `error` may be NULL. */
#ifndef WR_BUFFER_WRITE_CONFIRM_H
#define WR_BUFFER_WRITE_CONFIRM_H

#include "buffer/write.h"

/*
 * Returns when the page has been written since it was listed, doing so itself if nobody has.
 * Without `wait` it leaves the page dirty rather than wait for a lock or for another's claim.
 */
/*@
  requires its_page: OWN_PAGE(page) && KEPT_APART(call, error);
  requires no_wait_with_a_claim:
      (wait ==> !page_held.claimed) && (page_held.claimed <==> page_held.marked);
  WRITES_PAGES;
  assigns WRITING_PAGES, *error;
  ensures reported: \result <= WR_OK && (\result != WR_OK ==> reports(error, \result));
  ensures written_gone_or_left: \result == WR_OK <==>
      ANSWER(progress_of) == WR_STEP_FINISHED || !ANSWER(wr_header_holds) ||
      (ANSWER(progress_of) == WR_STEP_READY ? ANSWER(write_now) == WR_OK :
        !wait && !HAS(ANSWER(wr_header_load_with_ref), WR_FLAG_PUBLISHED));
*/
wr_status wr_confirm_write(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                           bool wait, wr_error *error);

#endif
