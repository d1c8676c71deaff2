/*
 * What the pool keeps about dirty pages beside their headers.
 *
 * They are counted for each group of frames, and for each area of groups, so that a checkpoint
 * passes over those that have none. A count rises before its page is dirty, and falls after it is
 * clean. A page's note has the lowest position that it has been marked with since it was clean,
 * or 0, and the segment that its write is going to.
 */
#ifndef WR_BUFFER_DIRTY_H
#define WR_BUFFER_DIRTY_H

#include "buffer/header.h"

/* Under the exclusive lock, for a clean page. wr_uncount_dirty balances it. */
void wr_count_dirty(wr_backend *backend, wr_buffer buffer);
void wr_uncount_dirty(const wr_backend *backend, wr_buffer buffer);

/*@
  predicate group_is_clean(integer buffer) =
      BLOCKS > WR_GROUP_FRAMES && value_at(&the_dirty_groups[buffer / WR_GROUP_FRAMES]) == 0;

  predicate area_is_clean(integer buffer) =
      BLOCKS > WR_AREA_FRAMES && value_at(&the_dirty_areas[buffer / WR_AREA_FRAMES]) == 0;

  predicate all_clean(integer from, integer to) =
      steady && from <= watched < to ==> group_is_clean(watched) || area_is_clean(watched);
*/

/* The first buffer from this one on that may be dirty, or one beyond the pool. */
/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures whole_groups: \result == buffer || (\result > buffer && buffer < BLOCKS &&
        buffer % WR_GROUP_FRAMES == 0 && \result % WR_GROUP_FRAMES == 0);
  ensures passes_no_dirty_page: all_clean(buffer, \result);
  ensures as_far_as_it_can: steady && \result < BLOCKS ==> !(\result % WR_GROUP_FRAMES == 0 &&
        group_is_clean(\result)) && !(\result % WR_AREA_FRAMES == 0 && area_is_clean(\result));
*/
wr_buffer wr_next_maybe_dirty(const wr_backend *backend, wr_buffer buffer);

/* Under the exclusive lock, for a dirty page. */
/*@
  requires in_the_pool: THE_BACKEND && attached && buffer < BLOCKS;
  assigns the_dirty_notes[buffer].first_position;
  ensures lowest: \let first = \old(the_dirty_notes[buffer].first_position);
      the_dirty_notes[buffer].first_position == (first == 0 ? position : \min(first, position));
*/
void wr_note_position(wr_backend *backend, wr_buffer buffer, wr_log_position position);

/* Under its claim, for the first page of a write that has ended: how many are about to be clean. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures to_be_synced: CALLED(wr_note_segment_written) <==> pages != 0;
*/
void wr_count_written(const wr_backend *backend, wr_buffer buffer, uint32_t pages);

#endif
