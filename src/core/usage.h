/*
 * The clock's usage count, kept among a header's flags. The specification lets any unpinned buffer
 * be the victim, so all that matters to it is that these steps leave every other bit alone.
 */
#ifndef WR_CORE_USAGE_H
#define WR_CORE_USAGE_H

#include "core/header_step.h"

/* A count of n is n low bits set: WP can reason about masks, but not about adding to a field. */
#define WR_USAGE_1 0x100U
#define WR_USAGE_2 0x200U
#define WR_USAGE_3 0x400U
#define WR_USAGE_MASK 0x700U
#define WR_MAX_USAGE 3U
/* Read by a prefetch, and not pinned since. Like the count, it is nothing to the protocol. */
#define WR_PREFETCHED 0x800U
/* The frame holds bytes that nobody may see or write: see buffer/undo.h. Eviction clears it. */
#define WR_SPOILT 0x1000U
/* Evicted, but still in its old chain of the page table, whose lock could not be had in time. */
#define WR_LINGERS 0x2000U

/* All that happens until a page has been read in and handed over is its first use. */
/*@
  assigns \nothing;
  ensures exact: \result == ((flags & WR_USAGE_1) == 0 || (flags & WR_FLAG_VALID) == 0 ||
      (flags & WR_PREFETCHED) != 0 ? flags | WR_USAGE_1 :
      (flags & WR_USAGE_2) == 0 ? flags | WR_USAGE_2 : flags | WR_USAGE_3);
*/
uint32_t wr_usage_raise(uint32_t flags);

/*@
  assigns \nothing;
  ensures from_3: (flags & WR_USAGE_3) != 0 ==> \result == (flags & 0xFFFFFBFFU);
  ensures from_2: (flags & WR_USAGE_3) == 0 && (flags & WR_USAGE_2) != 0 ==>
      \result == (flags & 0xFFFFFDFFU);
  ensures from_less: (flags & WR_USAGE_3) == 0 && (flags & WR_USAGE_2) == 0 ==>
      \result == (flags & 0xFFFFFEFFU);
*/
uint32_t wr_usage_lower(uint32_t flags);

#endif
