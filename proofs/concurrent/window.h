/* Comes before the library's headers. With its arrays at full size, CBMC runs out of memory. */
#ifndef WR_PROOFS_WINDOW_H
#define WR_PROOFS_WINDOW_H

#define WR_PIN_SLOTS 2U
#define WR_SPARE_DESCRIPTORS 0U
#define WR_MOST_LOSSES 1U
#define WR_MISSES_REMEMBERED 1U

#include "aio/aio.h"
#include "buffer/page_list.h"

#undef WR_OUTCOME_SLOTS
#define WR_OUTCOME_SLOTS 2U
#undef WR_WINDOW_BLOCKS
#define WR_WINDOW_BLOCKS 2U

#include "pool/region.h"

/* The model's arrays do not lie in one region. */
#define wr_pool_at(pool, offset) model_pool_at(SPELLING(offset))

#endif
