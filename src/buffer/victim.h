/* Replacement: the clock, and the search that comes before a pool is called full. */
#ifndef WR_BUFFER_VICTIM_H
#define WR_BUFFER_VICTIM_H

#include "buffer/backend.h"

/*
 * Returns a buffer that is evicted, out of the page table and pinned once, or WR_NO_BUFFER. With
 * `wait`, that means each buffer was seen pinned by a backend; it may block on IO to be sure.
 */
wr_buffer wr_find_victim(wr_backend *backend, bool wait);

/* Drops the pin on a victim that was not needed after all, and makes it the next to be tried. */
void wr_return_victim(wr_backend *backend, wr_buffer victim);

#endif
