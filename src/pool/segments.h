/*
 * Which of a file's segments a checkpoint has to sync. The pool learns of one when IO first goes
 * through a descriptor of it, and keeps the span of the blocks that were used, by which any process
 * can locate it.
 *
 * Entries are added without a lock, and stay with their file's number. When there is no room the
 * file's `rest` stands in, and every segment in its span is then synced whenever the file has
 * changed.
 */
#ifndef WR_POOL_SEGMENTS_H
#define WR_POOL_SEGMENTS_H

#include "pool/backend.h"

/* The entry for a descriptor of the file that has this block; `descriptor` is NULL if unknown. */
/*@
  requires sound: THE_BACKEND && attached && TABLES && file < FILES;
  requires of_that_file: descriptor != \null ==>
      is_descriptor(descriptor) && descriptor->file == file;
  assigns descriptor->segment, ALL(the_segments, SEGMENTS);
  ensures sound: TABLES && is_segment(\result, file);
  ensures its_own: \result == (descriptor != \null ? descriptor->segment : &the_files[file].rest);
  ensures for_good: descriptor != \null && \old(descriptor->segment) != \null ==>
      \result == \old(descriptor->segment);
  ensures unless_known: descriptor != \null && \old(descriptor->segment) == \null &&
      !descriptor->facts.unique ==> \result == &the_files[file].rest;
  ensures spans_it: WIDENS(\result->blocks, block, block);
*/
wr_segment *wr_segment_of(wr_backend *backend, wr_file file, wr_descriptor *descriptor,
                          wr_block block);

/* The same in every process. It is 0 for a file's `rest`. */
/*@
  requires a_segment: THE_BACKEND && attached && file < FILES && is_segment(segment, file);
  assigns \nothing;
  ensures names_it: \result <= SEGMENTS &&
      segment == (\result == 0 ? &the_files[file].rest : &the_segments[\result - 1]);
*/
uint32_t wr_segment_number(const wr_backend *backend, wr_file file, const wr_segment *segment);

/* For a write that has ended there, or an allocation. It comes before wr_note_cleaned. */
/*@
  requires a_segment: THE_BACKEND && attached && file < FILES && number <= SEGMENTS;
  assigns \nothing;
  ensures counted:
      ADDS(number != 0 ? &the_segments[number - 1].writes : &the_files[file].rest.writes, 1);
*/
void wr_note_segment_written(const wr_backend *backend, wr_file file, uint32_t number);

/* It may hold what a killed pool left in the kernel's cache, and so is synced once. */
/*@
  requires a_segment: THE_BACKEND && attached && file < FILES && is_segment(segment, file);
  assigns \nothing;
  ensures marked: STORES(&segment->inherited, 1);
*/
void wr_note_segment_inherited(wr_backend *backend, wr_file file, wr_segment *segment);
bool wr_segment_has_inheritance(const wr_file_state *state, const wr_segment *segment);

/* A file's list begins at its `rest`, and ends in NULL. */
/*@
  requires a_segment:
      THE_BACKEND && attached && segments_sound && file < FILES && is_segment(segment, file);
  assigns \nothing;
  ensures a_segment: \result == \null || is_segment(\result, file);
  ensures next: \let link = segment == &the_files[file].rest ? ANSWER(wr_load_segment) :
      segment->next; link != 0 ? \result == &the_segments[link - 1] : \result == \null;
*/
wr_segment *wr_next_segment(const wr_backend *backend, wr_file file, const wr_segment *segment);

/* So that no checkpoint asks for a segment that is gone. Nobody writes there meanwhile. */
/*@
  requires a_file: THE_BACKEND && attached && segments_sound && file < FILES;
  assigns \nothing;
  ensures each_is_cut: throughout: CALLS(wr_store64, value == OWN(blocks) &&
        word == GIVEN(wr_load64, word)) == CALLS(wr_load64, \result > OWN(blocks));
  ensures to_the_end: ANSWER(wr_next_segment) == \null;
*/
void wr_truncate_segments(wr_backend *backend, wr_file file, wr_block blocks);

/* Under the file's lock. */
/*@
  requires a_file: THE_BACKEND && attached && segments_sound && file < FILES;
  assigns \nothing;
  ensures each_is_vacant: throughout: CALLS(clear_segment, key == 0) == CALLS(wr_next_segment);
  ensures none_is_synced: STORES(&the_files[file].rest_synced.below_top, 0) &&
      STORES(&the_files[file].rest_synced.end, 0);
  ensures to_the_end: ANSWER(wr_next_segment) == \null;
*/
void wr_forget_segments(wr_backend *backend, wr_file file);

#endif
