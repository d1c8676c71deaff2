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
wr_status wr_cover_page(wr_backend *backend, const wr_page_item *page, wr_log_position *durable,
                        wr_error *error);

/*
 * Starts up to `max_ios` writes for a sorted list, and returns how many leading pages it dealt
 * with: 0 only if the wait for a first handle is abandoned. After that nothing waits: a page that
 * is locked, or that the log does not cover, stays LEFT. No pin is needed, and none is kept.
 */
uint32_t wr_start_writes(wr_backend *backend, const wr_call *call, wr_page_item *pages,
                         uint32_t count, wr_log_position durable, uint32_t max_ios);

/*
 * Returns when the page has been written since it was listed, doing so itself if nobody has.
 * Without `wait` it leaves the page dirty rather than wait for a lock or for another's claim.
 */
wr_status wr_confirm_write(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                           bool wait, wr_error *error);

#endif
