/* The decisions in writing pages: which go out with a victim, and when one counts as written. */
#ifndef WR_CORE_WRITE_RULES_H
#define WR_CORE_WRITE_RULES_H

#include "core/header_step.h"
#include "core/usage.h"

/*
 * Whether a page that had to be written has been (FINISHED), is under a write (MUST_WAIT), or is
 * still to be (READY). `covered` says that a write of it was seen in progress. If that one had
 * failed, IO_ERROR would stand until a later one succeeded.
 */
/*@
  assigns \nothing;
  ensures clean: (flags & WR_FLAG_DIRTY) == 0 ==> \result == WR_STEP_FINISHED;
  ensures unseen: (flags & WR_FLAG_DIRTY) != 0 && !covered ==> \result == WR_STEP_READY;
  ensures seen: (flags & WR_FLAG_DIRTY) != 0 && covered ==> \result ==
      ((flags & WR_FLAG_IN_PROGRESS) != 0 ? WR_STEP_MUST_WAIT :
       (flags & WR_FLAG_ERROR) != 0 ? WR_STEP_READY : WR_STEP_FINISHED);
*/
wr_outcome wr_write_progress(uint32_t flags, bool covered);

/* Whether a page is soon to be evicted, and needs a write first. A ring's may have one use. */
/*@
  assigns \nothing;
  ensures exact: \result <==> word.pins == 0 && (word.flags & WR_FLAG_DIRTY) != 0 &&
      (word.flags & WR_USAGE_2) == 0 && (in_ring || (word.flags & WR_USAGE_1) == 0);
*/
bool wr_is_cold_and_dirty(wr_header_word word, bool in_ring);

/* A block that was written in part stays dirty. */
/*@
  requires a_block: block_size >= 1;
  assigns \nothing;
  ensures whole: \result == \min(bytes / block_size, count);
*/
uint32_t wr_whole_blocks(uint64_t bytes, uint32_t count, uint32_t block_size);

#endif
