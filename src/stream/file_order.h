/*
 * Frames are handed out in the order of the pins. So a descending scan, or several that take turns,
 * are best pinned in file order: each read is then one piece of memory.
 */
#ifndef WR_STREAM_FILE_ORDER_H
#define WR_STREAM_FILE_ORDER_H

#include "buffer/page_list.h"
#include "core/io_budget.h"

/* True if the pages are now in file order, and worth pinning so. Otherwise they are in any order.
 */
bool wr_sort_for_pinning(const wr_backend *backend, wr_page_item *pages, uint32_t count,
                         wr_io_budget budget);

#endif
