/* Evicting one buffer, and what a search for a victim learns from those that it cannot. */
#ifndef WR_BUFFER_EVICT_H
#define WR_BUFFER_EVICT_H

#include "buffer/header.h"

typedef struct wr_victim_search {
    const wr_call *call;
    wr_error error;
    wr_status failure; /* the first, or an abandoned wait that has ended the search */
    uint32_t failures;
    wr_file failed_file;     /* of the last of those */
    wr_log_position covered; /* no page beyond it is tried, once the log has failed */
    bool may_block;
    bool left_io;    /* it has passed over an IO that may yet free a frame */
    bool has_waited; /* for one of those, and for as long as it would */
    bool set_back;   /* by a failure or a wait, at any time */
    bool over;
} wr_victim_search;

/* The search's own call, cut short so that one IO cannot hold it up while others would do. */
/*@
  requires \valid_read(search) && \valid_read(search->call);
  assigns \nothing;
  ensures same_call: \result.issuer == search->call->issuer &&
      \result.outlasts_poison == search->call->outlasts_poison;
  ensures no_later: search->call->deadline != WR_NO_DEADLINE ==>
      \result.deadline <= search->call->deadline;
  ensures waits_once: !patient || search->has_waited ==> \result.deadline == WR_NEVER_WAIT;
*/
wr_call wr_limited_call(const wr_victim_search *search, bool patient);

/* After a wait under that call has been abandoned. */
/*@
  requires attached: THE_BACKEND && attached && is_search(search);
  assigns search->left_io, search->has_waited, search->set_back, search->failure, search->may_block,
      search->error;
  ensures noted: is_search(search) && search->left_io && search->set_back &&
      (search->has_waited <==> \old(search->has_waited) || patient);
  ensures ends_with_reason: search->may_block == \old(search->may_block) || (!search->may_block &&
        abandoned(search->failure) && (poisoned || (patient && may_give_up(search->call))));
*/
void wr_pass_over_io(wr_backend *backend, bool patient, wr_victim_search *search);

/* Evicts a buffer that no backend has pinned, writing it first if it is dirty and that is allowed.
 */
/*@
  requires unpinned: buffer < BLOCKS && is_ring(ring) &&
      (buffer == watched ==> page_held.pins == 0 && (local ==> seen == page_now.word));
  SEARCHES(IF_SO(buffer));
  assigns EVICTING, SEARCHED;
*/
bool wr_clean_and_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                        const wr_buffer_ring *ring, bool patient, wr_victim_search *search);

/* For a dirty page that the clock has met. One that is going out is at least looked at. */
/*@
  requires supplied: THE_BACKEND && SUPPLIED && buffer < BLOCKS && \valid_read(search) &&
      APART(search) && the_backend.stalled <= BLOCKS;
  assigns LOOKING, handle_now, the_backend.stalled, the_backend.stuck_to_pass;
  ensures supplied:
      SUPPLIED && looked{Pre, Here} && handle_glanced{Pre, Here} && the_backend.stalled <= BLOCKS;
  ensures going_out: search->may_block && HAS(word, WR_FLAG_IN_PROGRESS) ==> \result;
  ensures stuck_pages_are_passed: \let stuck = search->may_block &&
      !HAS(word, WR_FLAG_IN_PROGRESS) && (HAS(word, WR_FLAG_ERROR) || HAS(word, WR_SPOILT));
      the_backend.stuck_to_pass == \max(\old(the_backend.stuck_to_pass) - (stuck ? 1 : 0), 0) &&
      (!search->may_block ||
        (stuck && (\old(the_backend.stuck_to_pass) > 0 || search->failures > 0)) ==> !\result);
*/
bool wr_worth_writing(wr_backend *backend, wr_buffer buffer, wr_header_word word,
                      const wr_victim_search *search);

/* Another backend's write is not worth a wait: that backend may have been stopped. */
/*@
  requires sound: THE_BACKEND && SOUND && is_header(header) && the_backend.stalled <= BLOCKS;
  assigns LOOKING, the_backend.stalled;
  ensures sound: SOUND && looked{Pre, Here} && the_backend.stalled <= BLOCKS;
  ensures unless_under_io: !HAS(word, WR_FLAG_PUBLISHED) ==> \result;
*/
bool wr_worth_waiting_for(wr_backend *backend, const wr_header *header, wr_header_word word);

/* For a page that the last resort has met. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS && \valid_read(search);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures clean_or_untried: !HAS(word, WR_FLAG_DIRTY) ||
      (search->covered == UINT64_MAX && (search->failures < MOST_FAILURES ||
          (!HAS(word, WR_FLAG_ERROR) && !HAS(word, WR_SPOILT)))) ==> \result;
  ensures not_for_ever: HAS(word, WR_FLAG_DIRTY) && HAS(word, WR_FLAG_ERROR) &&
      !HAS(word, WR_FLAG_IN_PROGRESS) && search->failures >= 2 * MOST_FAILURES ==> !\result;
*/
bool wr_worth_a_last_try(const wr_backend *backend, wr_buffer buffer, wr_header_word word,
                         const wr_victim_search *search);

#endif
