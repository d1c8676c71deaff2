/* Lists of pages, to be read or written in file order. */
#ifndef WR_BUFFER_PAGE_LIST_H
#define WR_BUFFER_PAGE_LIST_H

#include "buffer/header.h"
#include "core/run.h"

/* How many pages are taken up at once. */
#define WR_WINDOW_BLOCKS 256U

/* The page that a buffer holds. Without a pin it may be out of date, or no page at all. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures of_that_buffer: \result.buffer == buffer && \result.file < FILES && \result.note == 0;
  ensures if_pinned: buffer == watched && is_pinned ==> stands_for(\result.file, \result.block);
*/
static inline wr_page_item wr_item_of(const wr_backend *backend, wr_buffer buffer)
{
    const wr_tag tag = wr_header_tag(&backend->headers[buffer]);
    const wr_page_item item = {tag.block, tag.file, buffer, 0};

    return item;
}

/*@
  predicate is_before(wr_page_item left, wr_page_item right) =
      left.file < right.file || (left.file == right.file && left.block < right.block);

  predicate in_order_but(wr_page_item *pages, integer count, integer hole) = \forall integer a, b;
      0 <= a < b < count && a != hole && b != hole ==> !is_before(pages[b], pages[a]);
*/

/*@
  SORTS;
  ensures in_file_order: in_order_but(pages, count, count);
*/
void wr_sort_pages(wr_page_item *pages, uint32_t count);

#endif
