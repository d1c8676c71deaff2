/* Ending claims: TerminateBufferIO. It runs in whichever thread completes the IO, and never waits.
 */
#ifndef WR_BUFFER_TERMINATE_H
#define WR_BUFFER_TERMINATE_H

#include "buffer/header.h"

/* The step itself, which is all that a claim for output needs. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  requires its_to_end: buffer == watched ==>
      (page_held.claimed && !page_held.marked) || page_held.custody;
  assigns STEPPING, page_verdict;
  ensures sound: SOUND;
  ensures ended: ONLY_ON(buffer, CLAIM_ENDED && !FLAG(IN_PROGRESS) &&
        (good ? FLAG(VALID) && !FLAG(DIRTY) : FLAG(ERROR)));
  ensures verdict: page_verdict == (buffer == watched ? good : \old(page_verdict));
*/
void wr_end_claim(const wr_backend *backend, wr_buffer buffer, bool good);

/* `length` bytes of the page are filled, and the rest is zeroed here. 0 is a failure. */
/*@
  ENDS_INPUT_CLAIM;
  assigns ENDING_CLAIMS;
  ensures zeroed: length != 0 ==>
      (IS_FILLED(FRAME_OF(buffer) + length, FRAME_OF(buffer) + BLOCK_SIZE, 0));
*/
void wr_end_input_claim(const wr_backend *backend, wr_buffer buffer, uint32_t length);

/* For an IO that has finished. The first returns the verify hook's answer for the first page. */
/*@
  requires sound: THE_AIO && SOUND && nothing_staged;
  requires its_targets:
      AMONG(buffers, count, the_targets, TARGETS) && in_custody(buffers, count, \true);
  assigns ENDING_CLAIMS;
  ensures ended: SOUND && sent{Pre, Here};
  ensures only_what_arrived: \old(page_held.custody) && page_verdict ==> ARRIVED(page_target);
  ensures all_that_arrived: \old(page_held.custody) && the_backend.hooks.verify == \null ==>
      \result == 0 && (ARRIVED(page_target) ==> page_verdict);
  ensures first_rejected: \old(page_held.custody) && page_target == 0 && ARRIVED(0) ==>
      (page_verdict <==> \result == 0);
  ensures counted: COUNTS(REJECTED, CALLS(verify_page, \result != 0)) &&
      COUNTS(BLOCKS_READ, CALLS(verify_page, \result == 0 && length != 0));
*/
int wr_terminate_read(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result);
/*@
  requires sound: THE_AIO && SOUND;
  requires its_targets:
      AMONG(buffers, count, the_targets, TARGETS) && in_custody(buffers, count, \false);
  assigns ENDING_CLAIMS;
  ensures ended: SOUND && sent{Pre, Here};
  ensures clean_if_whole: \old(page_held.custody) ==>
      (page_verdict <==> result.bytes >= (page_target + 1) * BLOCK_SIZE);
  ensures counted_clean: CALLS(add_to_counts) == ANSWER(wr_whole_blocks);
*/
void wr_terminate_write(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result);

#endif
