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
  ensures waits_once: \let own = search->call->deadline; \let limit = patient &&
      !search->has_waited ? (uint64_t)(ANSWER(wr_os_now) + LONGEST_WRITE_NS) : WR_NEVER_WAIT;
      \result.deadline == (own != WR_NO_DEADLINE ? \min(own, limit) : limit);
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
  ensures ends_if_it_must: CALLED(wr_fail_abandoned) <==>
      ANSWER(wr_aio_is_poisoned) || (patient && ANSWER(wr_aio_patience) == 0);
*/
void wr_pass_over_io(wr_backend *backend, bool patient, wr_victim_search *search);

/* Evicts a buffer that no backend has pinned, writing it first if it is dirty and that is allowed.
 */
/*@
  requires unpinned: buffer < BLOCKS && is_ring(ring) &&
      (buffer == watched ==> page_held.pins == 0 && (local ==> seen == page_now.word));
  SEARCHES(IF_SO(buffer));
  assigns EVICTING, SEARCHED;
  ensures writes_if_it_may: CALLED(wr_write_victim) <==>
      HAS(seen, WR_FLAG_DIRTY) && \old(search->may_block);
  ensures learns: (CALLED(wr_pass_over_io) <==> CALLED(wr_write_victim, abandoned(\result))) &&
      (CALLED(note_failed_write) <==> CALLED(wr_write_victim, \result != WR_OK &&
          !abandoned(\result))) && the_backend.stalled == (CALLED(wr_pass_over_io) &&
        ANSWER(wr_limited_call).deadline != WR_NEVER_WAIT ? buffer + 1 : \old(the_backend.stalled));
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
  ensures stuck_pages_are_counted: the_backend.stuck_to_pass ==
      \max(\old(the_backend.stuck_to_pass) - (search->may_block && IS_STUCK(word) ? 1 : 0), 0);
  ensures exact: \result <==> search->may_block &&
      !(IS_STUCK(word) && (\old(the_backend.stuck_to_pass) > 0 || search->failures > 0)) &&
      (HAS(word, WR_FLAG_IN_PROGRESS) ||
        (ANSWER(log_allows) && !ANSWER(is_of_stalled_file) && ANSWER(wr_writes_to_spend) != 0));
*/
bool wr_worth_writing(wr_backend *backend, wr_buffer buffer, wr_header_word word,
                      const wr_victim_search *search);

/* Another backend's write is not worth a wait: that backend may have been stopped. */
/*@
  requires sound: THE_BACKEND && SOUND && is_header(header) && the_backend.stalled <= BLOCKS;
  assigns LOOKING, the_backend.stalled;
  ensures sound: SOUND && looked{Pre, Here} && the_backend.stalled <= BLOCKS;
  ensures only_its_own_io: \result <==> !HAS(word, WR_FLAG_PUBLISHED) ||
      (CALLED(wr_header_load_with_ref, HAS(\result, WR_FLAG_PUBLISHED) &&
          handle_in(*ref) / DEPTH == SLOT) && !ANSWER(is_of_stalled_file));
*/
bool wr_worth_waiting_for(wr_backend *backend, const wr_header *header, wr_header_word word);

/* For a page that the last resort has met. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS && \valid_read(search);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures not_for_ever: \result <==>
      !HAS(word, WR_FLAG_DIRTY) || (ANSWER(log_allows) && (!IS_STUCK(word) || search->failures <
          (ANSWER(wr_header_tag).file != search->failed_file ? 2 : 1) * MOST_FAILURES));
*/
bool wr_worth_a_last_try(const wr_backend *backend, wr_buffer buffer, wr_header_word word,
                         const wr_victim_search *search);

#endif
