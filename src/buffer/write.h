/* Writing dirty pages: spec/Writing.tla. In this file `error` may be NULL. */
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
*/
wr_status wr_cover_page(wr_backend *backend, const wr_page_item *page, wr_log_position *durable,
                        wr_error *error);

/*
 * Starts up to `max_ios` writes for a sorted list, and returns how many leading pages it dealt
 * with: 0 only if the wait for a first handle is abandoned. After that nothing waits: a page that
 * is locked, or that the log does not cover, stays LEFT. No pin is needed, and none is kept.
 */
/*@
  requires a_list:
      OWN_ARRAY(pages, count) && is_list(pages, count, FREE) && BASE(pages) != BASE(call);
  requires no_claim_of_the_librarys: page_held.claimed <==> page_held.marked;
  requires covered: durable <= known_durable;
  WRITES_PAGES;
  assigns WRITING_PAGES, ALL(pages, count);
  ensures same_pages: same_pages{Pre, Here}(pages, count);
  ensures gets_on:
      \result <= count && (\result == 0 && count > 0 && max_ios > 0 ==> may_give_up(call));
*/
uint32_t wr_start_writes(wr_backend *backend, const wr_call *call, wr_page_item *pages,
                         uint32_t count, wr_log_position durable, uint32_t max_ios);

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
*/
wr_status wr_confirm_write(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                           bool wait, wr_error *error);

#endif
