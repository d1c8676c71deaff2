/* Starting the writes of a list of dirty pages, a window at a time: spec/Writing.tla. */
#ifndef WR_BUFFER_WRITE_H
#define WR_BUFFER_WRITE_H

#include "buffer/page_list.h"

/* A page item's note. */
enum {
    WR_PAGE_LEFT,    /* no write of it has been seen */
    WR_PAGE_COVERED, /* one has, or it needs none */
    WR_PAGE_LEADS,   /* the same, and it is the first page of an IO that this list started */
    WR_PAGE_DROPPED  /* its error has been reported */
};

/*
 * Starts up to `max_ios` writes for a sorted list, and returns how many leading pages it dealt
 * with: 0 only if the wait for a first handle is abandoned. After that nothing waits: a page that
 * is locked, or that the log does not cover, stays LEFT. No pin is needed, and none is kept.
 */
/*@
  STARTS_WRITES;
  ensures same_pages: same_pages{Pre, Here}(pages, count);
  ensures gets_on:
      \result <= count && (\result == 0 && count > 0 && max_ios > 0 ==> may_give_up(call));
*/
uint32_t wr_start_writes(wr_backend *backend, const wr_call *call, wr_page_item *pages,
                         uint32_t count, wr_log_position durable, uint32_t max_ios);

#endif
