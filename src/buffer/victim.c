#include "buffer/victim.h"

#include "aio/roll_call.h"
#include "buffer/buffer_io.h"
#include "buffer/buffer_ring.h"
#include "buffer/clock.h"
#include "buffer/page_table.h"
#include "buffer/rereads.h"
#include "core/queue.h"

/* A frame that somebody else has taken up, or that a ring for reading finds dirty, is left. */
/*@
  requires ring == &the_buffer_ring && ring_sound && buffer < BLOCKS;
  SEARCHES(IF_SO(buffer));
  assigns EVICTING, SEARCHED;
  ensures unless_left: (CALLED(wr_clean_and_evict) <==> !HAS(LAST_WORD, WR_USAGE_2) &&
        MAY_BE_HAD(LAST_WORD) && (!FOUND(DIRTY) || HAS(the_buffer_ring, WR_RING_WRITES)));
*/
static bool reuse_frame(wr_backend *backend, const wr_buffer_ring *ring, wr_buffer buffer,
                        wr_victim_search *search)
{
    const wr_header *header = &backend->headers[buffer];
    const wr_header_word seen = wr_header_load(header);

    WR_TRACE_MARK(&header->state);
    if ((seen.flags & WR_USAGE_2) != 0 || (seen.pins != 0 && !wr_is_held_by_write_alone(seen)) ||
        ((seen.flags & WR_FLAG_DIRTY) != 0 && (ring->flags & WR_RING_WRITES) == 0)) {
        return false;
    }
    return wr_clean_and_evict(backend, buffer, seen, ring,
                              wr_worth_waiting_for(backend, header, seen), search);
}

/* An IO that alone pins the buffer is finished here, since its issuer may have gone away. */
/*@
  requires calm: THE_BACKEND && CALM && is_search(search) && !search->over && buffer < BLOCKS;
  requires no_wait_with_a_claim: by_io_alone || the_backend.host_claims == 0;
  assigns EVICTING, SEARCHED;
  ensures searching: SEARCHING && (\result ==> !search->over);
  ensures patiently: GIVEN(wr_limited_call, patient) &&
      (\result <==> (by_io_alone ? ANSWER(wr_aio_wait) != WR_STEP_ABANDONED :
          CALLED(wr_wait_io, !join && \result))) && (!\result ==> CALLED(wr_pass_over_io, patient));
*/
static bool await_victim(wr_backend *backend, wr_buffer buffer, uint64_t ref, bool by_io_alone,
                         wr_victim_search *search)
{
    const wr_call call = wr_limited_call(search, true);

    WR_TRACE(AwaitVictim, &backend->headers[buffer].state, buffer, 0);
    if (by_io_alone ? wr_aio_wait(&backend->aio, &call, ref) == WR_STEP_ABANDONED
                    : !wr_wait_io(backend, &call, buffer, false)) {
        wr_pass_over_io(backend, true, search);
        return false;
    }
    return true;
}

/* DONE if it is evicted, REFUSED if it is to be passed over, and otherwise MUST_WAIT: try again. */
/*@
  requires buffer < BLOCKS;
  SEARCHES(\result == WR_STEP_DONE ? buffer : WR_NO_BUFFER);
  assigns EVICTING, SEARCHED;
  ensures waits_for_io: \let word = ANSWER(wr_header_load_with_ref);
      (CALLED(await_victim, by_io_alone) <==> HELD_BY_IO_ALONE(word)) &&
      (CALLED(await_victim) <==> HELD_BY_IO_ALONE(word) ||
        (HAS(word, WR_FLAG_DIRTY) && HAS(word, WR_FLAG_IN_PROGRESS) && marks == 0)) &&
      (CALLED(wr_clean_and_evict, patient) <==>
        !CALLED(await_victim) && word.pins == 0 && ANSWER(wr_worth_a_last_try));
  ensures again_while_it_helps: \result == WR_STEP_MUST_WAIT <==>
      CALLED(await_victim, \result) || CALLED(wr_clean_and_evict, !\result && !search->has_waited);
  ensures io_is_noted: CALLED(wr_clean_and_evict) && \result == WR_STEP_REFUSED ==> search->left_io;
*/
static wr_outcome try_last(wr_backend *backend, wr_buffer buffer, wr_victim_search *search)
{
    const wr_header *header = &backend->headers[buffer];
    uint64_t ref = WR_NO_REF;
    const wr_header_word seen = wr_header_load_with_ref(header, &ref);
    const bool by_io_alone = seen.pins == 1 && (seen.flags & WR_FLAG_PUBLISHED) != 0;

    WR_TRACE_MARK(&header->state);
    /* A writer may be pinning it only until the IO takes over. */
    if (by_io_alone || (wr_has_flags(seen.flags, WR_FLAG_DIRTY | WR_FLAG_IN_PROGRESS) &&
                        backend->host_claims == 0)) {
        return await_victim(backend, buffer, ref, by_io_alone, search) ? WR_STEP_MUST_WAIT
                                                                       : WR_STEP_REFUSED;
    }
    if (seen.pins != 0 || !wr_worth_a_last_try(backend, buffer, seen, search)) {
        WR_TRACE_IF(!search->set_back && buffer + 1 < backend->blocks, PassOver, &header->state,
                    buffer, 0);
        WR_TRACE_IF(!search->set_back && buffer + 1 == backend->blocks, ReportPoolFull,
                    &header->state, buffer, 0);
        return WR_STEP_REFUSED;
    }
    if (wr_clean_and_evict(backend, buffer, seen, NULL, true, search)) {
        return WR_STEP_DONE;
    }
    search->left_io |= search->has_waited;
    return search->has_waited ? WR_STEP_REFUSED : WR_STEP_MUST_WAIT;
}

/*@
  requires buffer < BLOCKS;
  SEARCHES(IF_SO(buffer));
  assigns EVICTING, SEARCHED;
  ensures until_it_is_settled: !search->may_block || search->failures != \old(search->failures) ||
      ANSWER(try_last) != WR_STEP_MUST_WAIT;
*/
static bool evict_unless_held(wr_backend *backend, wr_buffer buffer, wr_victim_search *search)
{
    const uint32_t failures = search->failures;

    /*@
      loop invariant retries: SEARCHING;
      loop assigns EVICTING, SEARCHED;
    */
    while (search->may_block && search->failures == failures) {
        const wr_outcome outcome = try_last(backend, buffer, search);

        if (outcome != WR_STEP_MUST_WAIT) {
            return outcome == WR_STEP_DONE;
        }
    }
    return false;
}

/* The last resort, which passes over nothing that could still be tried. */
/*@
  SEARCHES(\result);
  assigns EVICTING, SEARCHED;
  ensures every_frame: \result == WR_NO_BUFFER ==>
      !search->has_waited && (search->may_block ==> CALLS(evict_unless_held) == BLOCKS);
*/
static wr_buffer visit_every_frame(wr_backend *backend, wr_victim_search *search)
{
    search->left_io = false;
    search->has_waited = false;
    /*@
      loop invariant SEARCHING && buffer <= BLOCKS;
      loop invariant CALLS(evict_unless_held) == buffer &&
          (buffer == 0 ==> !search->left_io && !search->has_waited);
      loop assigns buffer, EVICTING, SEARCHED;
      loop variant BLOCKS - buffer;
    */
    for (wr_buffer buffer = 0; buffer < backend->blocks && search->may_block; buffer++) {
        if (evict_unless_held(backend, buffer, search)) {
            return buffer;
        }
    }
    search->has_waited = false;
    return WR_NO_BUFFER;
}

/*@
  SEARCHES(\result);
  assigns SWEEPING, SEARCHED;
  ensures last_resort: throughout: CALLS(visit_every_frame) == CALLS(wr_run_clock,
        \result == WR_NO_BUFFER && thorough && !search->over);
  ensures thorough_if_needed_now: throughout:
      CALLS(wr_run_clock, (thorough != 0) != (OWN(mode) == WR_PIN_NOW)) == 0;
  ensures until_no_io_is_left: \result == WR_NO_BUFFER && mode == WR_PIN_NOW ==>
      !(search->left_io && search->may_block);
*/
static wr_buffer search_pool(wr_backend *backend, wr_pin_mode mode, wr_victim_search *search)
{
    wr_buffer victim = WR_NO_BUFFER;

    /*@
      loop invariant retries: SEARCHING && !search->over;
      loop invariant CALLS(visit_every_frame) == CALLS(visit_every_frame, search->left_io);
      loop assigns victim, SWEEPING, SEARCHED;
    */
    do {
        victim = wr_run_clock(backend, mode == WR_PIN_NOW, search);
        if (victim != WR_NO_BUFFER || mode != WR_PIN_NOW || search->over) {
            WR_TRACE_IF(victim == WR_NO_BUFFER && !search->over, AbandonCall, NULL, 0, 0);
            return victim;
        }
        victim = visit_every_frame(backend, search);
    } while (victim == WR_NO_BUFFER && search->left_io && search->may_block);
    return victim;
}

/*
 * A ring whose writes of `file` fail reports that, rather than fill the pool with pages that are as
 * stuck.
 */
/*@
  requires the_backend.ring != \null;
  SEARCHES(\result);
  assigns REPLACING, SEARCHED;
  ensures remembered: \let place = \old(the_buffer_ring.next);
      \result == WR_NO_BUFFER ? the_buffer_ring.next == place : the_ring_frames[place] == \result &&
      the_buffer_ring.next == (place + 1 < the_buffer_ring.count ? place + 1 : 0);
  ensures own_frame_first: CALLED(reuse_frame) <==>
      \old(the_ring_frames[the_buffer_ring.next]) != WR_NO_BUFFER;
  ensures then_the_pool: CALLED(search_pool) ?
      !CALLED(reuse_frame, \result) && CALLED(search_pool, \old(MAY_GO_BEYOND_RING(OWN(file)))) :
      CALLED(reuse_frame, \result) || !MAY_GO_BEYOND_RING(file);
*/
static wr_buffer search_ring(wr_backend *backend, wr_file file, wr_pin_mode mode,
                             wr_victim_search *search)
{
    wr_buffer_ring *ring = backend->ring;
    const uint32_t place = ring->next;
    wr_buffer victim = ring->frames[place];

    ring->next = wr_queue_slot(place, 1, ring->count);
    if (victim == WR_NO_BUFFER || !reuse_frame(backend, ring, victim, search)) {
        victim = search->failure == WR_OK || (search->may_block && search->failed_file != file)
                     ? search_pool(backend, mode, search)
                     : WR_NO_BUFFER;
    }
    if (victim == WR_NO_BUFFER) {
        ring->next = place;
    } else {
        ring->frames[place] = victim;
    }
    return victim;
}

wr_status wr_find_victim(wr_backend *backend, wr_tag tag, wr_pin_mode mode, wr_buffer *victim,
                         wr_error *error)
{
    wr_victim_search search = {.call = wr_call_of_pin(backend, mode),
                               .failure = WR_OK,
                               .failed_file = WR_NO_FILE,
                               .covered = UINT64_MAX,
                               .may_block = mode != WR_PIN_HINT};
    const wr_buffer home = wr_home_of(backend, tag.file, tag.block);

    if (backend->ring != NULL) {
        *victim = search_ring(backend, tag.file, mode, &search);
    } else {
        wr_note_miss(backend, tag);
        *victim = wr_take_home(backend, home, &search) ? home
                  : search.over                        ? WR_NO_BUFFER
                                                       : search_pool(backend, mode, &search);
    }
    if (*victim != WR_NO_BUFFER) {
        wr_note_victim(backend);
        return WR_OK;
    }
    if (search.failure == WR_OK) {
        if (mode == WR_PIN_NOW) {
            wr_call_roll(&backend->aio); /* the pins may be those of the dead */
        }
        return wr_fail(error, WR_ERR_POOL_FULL, "pinning", "every buffer of the pool is pinned");
    }
    if (error != NULL) {
        *error = search.error;
    }
    return search.failure;
}
