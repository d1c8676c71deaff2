/* A window: the blocks that one stretch of look-ahead has to read, and the IOs made of them. */
#ifndef WR_STREAM_WINDOW_H
#define WR_STREAM_WINDOW_H

#include "buffer/page_list.h"
#include "buffer/run.h"

/* What one IO will cover, unless another backend claims some of it first. */
typedef struct wr_planned_read {
    wr_extent extent;
    uint32_t start; /* its first miss */
    uint32_t count;
} wr_planned_read;

typedef struct wr_window {
    uint32_t count;
    wr_page_item misses[WR_WINDOW_BLOCKS]; /* in the order asked for */
    wr_planned_read plan[WR_WINDOW_BLOCKS];
} wr_window;

/*
 * Starts the reads, keeping the call's issuer within `max_ios`, and empties the window.
 * `flags` are the stream's, and origins[note] is updated for each miss. A block that cannot be
 * located, or that an abandoned wait comes before, is left to whoever waits for it.
 */
void wr_window_read(wr_window *window, wr_backend *backend, const wr_call *call, uint32_t flags,
                    uint32_t max_ios, uint8_t *origins);

#endif
