/* Comes before the library. With a window's arrays at their full size, CBMC runs out of memory. */
#ifndef WR_PROOFS_WINDOW_H
#define WR_PROOFS_WINDOW_H

#include "buffer/page_list.h"

#undef WR_WINDOW_BLOCKS
#define WR_WINDOW_BLOCKS 2U

#endif
