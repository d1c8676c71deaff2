/* Writing a dirty victim, and eagerly the pages that would be the next victims. */
#ifndef WR_BUFFER_VICTIM_WRITE_H
#define WR_BUFFER_VICTIM_WRITE_H

#include "buffer/header.h"

/* How many more eviction may start: a quarter of the handles is for reads, in case these stall. */
/*@
  requires supplied: THE_AIO && SUPPLIED;
  assigns handle_now;
  ensures supplied: SUPPLIED && handle_glanced{Pre, Here};
  ensures a_quarter_is_kept: MAX_IOS < 4 ? \result == UINT32_MAX :
      CALLS(is_unfinished_write) == the_aio.busy_count &&
      \result == \max(MAX_IOS - MAX_IOS / 4 - CALLS(is_unfinished_write, \result), 0);
*/
uint32_t wr_writes_to_spend(const wr_aio *aio);

/*
 * Waits for the victim's write alone. Those that go with it are of `ring`, or if that is NULL
 * follow it on the clock. On WR_OK it may still be dirty, if somebody has taken it up. `error` may
 * be NULL.
 */
/*@
  requires unpinned: only_hosts_holdings && is_ring(ring) && victim < BLOCKS &&
      (victim == watched ==> page_held.pins == 0);
  requires OUT(error) && BASE(error) != BASE(call);
  WRITES_PAGES;
  assigns WRITING_PAGES, *error;
  ensures reported: \result <= WR_OK && (\result != WR_OK ==> reports(error, \result));
  ensures starts_it: (CALLED(wr_cover_page) <==> !FOUND(IN_PROGRESS) && !FOUND(ERROR)) &&
      (CALLED(write_with_companions) <==> CALLED(wr_cover_page, \result == WR_OK));
  ensures confirms_it: \result == WR_OK <==> CALLED(wr_confirm_write, !wait && \result == WR_OK);
*/
wr_status wr_write_victim(wr_backend *backend, const wr_call *call, wr_buffer victim,
                          const wr_buffer_ring *ring, wr_error *error);

#endif
