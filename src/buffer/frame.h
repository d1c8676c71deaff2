/* A frame by its number, without the page table: looking at it, and pinning it briefly. */
#ifndef WR_BUFFER_FRAME_H
#define WR_BUFFER_FRAME_H

#include "buffer/header.h"
#include "core/run.h"

/*
 * The library's own brief pins are no use of the page, and are not counted as the backend's. It is
 * WR_ABSENT unless the buffer still has that block.
 */
/*@
  requires sound: THE_BACKEND && SOUND && OUT(page) && page->buffer < BLOCKS && is_error(error) &&
      BASE(page) != BASE(error);
  assigns STEPPING, *error;
  ensures pinned: SOUND && ONLY_ON(page->buffer, \result != WR_OK ? HOLDS_AS(Pre) :
        PINS_SINCE(Pre, 1) && stands_for(page->file, page->block));
  ensures outcomes: \result == WR_OK || \result == WR_ABSENT ||
      (\result == WR_ERR_LIMIT && reports(error, \result));
*/
wr_status wr_pin_frame(wr_backend *backend, const wr_page_item *page, wr_error *error);
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  requires its_to_drop: buffer == watched ==>
      brief_pins > 0 && (page_held.claimed ==> page_held.pins > 1);
  assigns STEPPING;
  ensures unpinned: SOUND && ONLY_ON(buffer, PINS_SINCE(Pre, -1));
*/
void wr_unpin_frame(wr_backend *backend, wr_buffer buffer);

/* What any pin's outcome means to its caller. */
/*@
  requires attached: THE_BACKEND && attached && is_error(error);
  assigns *error;
  ensures means: outcome == WR_STEP_ABANDONED ? abandoned(\result) : \result ==
      (outcome == WR_STEP_DONE ? WR_OK : outcome == WR_STEP_PIN_LIMIT ? WR_ERR_LIMIT : WR_ABSENT);
  ensures reported: \result < WR_OK ==> reports(error, \result);
*/
wr_status wr_status_of_pin(const wr_backend *backend, wr_outcome outcome, wr_error *error);

#endif
