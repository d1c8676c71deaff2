/* A frame by its number, without the page table: looking at it, and pinning it briefly. */
#ifndef WR_BUFFER_FRAME_H
#define WR_BUFFER_FRAME_H

#include "buffer/header.h"
#include "core/run.h"

/*
 * The library's own brief pins are no use of the page, and are not counted as the backend's. It is
 * WR_ABSENT unless the buffer still has that block.
 */
wr_status wr_pin_frame(wr_backend *backend, const wr_page_item *page, wr_error *error);
void wr_unpin_frame(wr_backend *backend, wr_buffer buffer);

/* What any pin's outcome means to its caller. */
wr_status wr_status_of_pin(const wr_backend *backend, wr_outcome outcome, wr_error *error);

#endif
