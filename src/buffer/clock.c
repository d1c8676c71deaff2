#include "buffer/clock.h"

#include "buffer/frame.h"
#include "buffer/rereads.h"
#include "core/queue.h"
#include "pool/files.h"

/*
 * A backend moves the shared hand a stretch at a time. That spares the hand's cache line, and gives
 * a run of blocks neighbouring frames, which one iovec covers.
 */
enum {
    LONGEST_STRETCH = 32,
    FEWEST_STRETCHES = 32
};

/* A search that may fail gives up after so many frames in a row that it cannot have. */
enum {
    MOST_HELD_IN_A_ROW = 256
};

/*
 * The hand spares hot pages for two turns, and for 32 more with each victim that it finds. So they
 * are safe in up to nine tenths of the pool, and a pool that has nothing else still ages.
 */
enum {
    TURNS_OF_SPARING = 2,
    SPARED_FOR_A_VICTIM = 32,
    MOST_TURNS = TURNS_OF_SPARING + WR_MAX_USAGE + 1
};

/* What a tick of the clock does with a frame. */
typedef enum frame_fate {
    FRAME_HELD,
    FRAME_KEPT,
    FRAME_EVICTED
} frame_fate;

/*@
  requires THE_BACKEND && attached && the_backend.clock_next < BLOCKS;
  assigns CLOCK;
  ensures in_turn:
      \result < BLOCKS && the_backend.clock_next == (\result + 1 < BLOCKS ? \result + 1 : 0);
  ensures own_stretch: \old(the_backend.clock_left) > 0 ? \result == \old(the_backend.clock_next) &&
      the_backend.clock_left == \old(the_backend.clock_left) - 1 :
      the_backend.clock_left == \min(BLOCKS / FEWEST_STRETCHES, LONGEST_STRETCH - 1);
*/
static wr_buffer clock_tick(wr_backend *backend)
{
    if (backend->clock_left == 0) {
        const uint32_t even = backend->blocks / FEWEST_STRETCHES + 1;

        backend->clock_left = (uint32_t)wr_min(even, LONGEST_STRETCH);
        backend->clock_next =
            (wr_buffer)(wr_aio_add(&backend->aio, &backend->pool->clock_hand, backend->clock_left) %
                        backend->blocks);
    }
    const wr_buffer buffer = backend->clock_next;

    backend->clock_next = wr_queue_slot(buffer, 1, backend->blocks);
    backend->clock_left--;
    return buffer;
}

/* A page that is outdated cannot be, however much it was used. */
/*@
  requires sound: THE_BACKEND && SOUND && is_header(header);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures current: \result <==> HAS(word, WR_FLAG_TAG_VALID) && !HAS(word, WR_FLAG_OUTDATED) &&
      ANSWER(wr_header_tag).epoch == ANSWER(wr_load64);
*/
static bool may_be_asked_for(const wr_backend *backend, const wr_header *header,
                             wr_header_word word)
{
    if ((word.flags & WR_FLAG_TAG_VALID) == 0 || (word.flags & WR_FLAG_OUTDATED) != 0) {
        return false;
    }
    const wr_tag tag = wr_header_tag(header);

    return tag.epoch == wr_file_epoch(backend, tag.file);
}

/*@
  requires attached: THE_BACKEND && attached;
  assigns the_backend.hot_spared;
  ensures exact: \result <==> HAS(word, WR_USAGE_2) &&
      \old(the_backend.hot_spared) < TURNS_OF_SPARING * BLOCKS && !ANSWER(wr_is_rereading);
  ensures counted: the_backend.hot_spared == \old(the_backend.hot_spared) + (\result ? 1 : 0);
*/
static bool spare_if_hot(wr_backend *backend, wr_header_word word)
{
    if ((word.flags & WR_USAGE_2) == 0 ||
        backend->hot_spared >= TURNS_OF_SPARING * backend->blocks || wr_is_rereading(backend)) {
        return false;
    }
    backend->hot_spared++;
    return true;
}

/*@
  requires buffer < BLOCKS;
  SEARCHES(\result == FRAME_EVICTED ? buffer : WR_NO_BUFFER);
  assigns EVICTING, the_backend.hot_spared, SEARCHED;
  ensures judged: \let available = MAY_BE_HAD(LAST_WORD) && (!FOUND(DIRTY) ||
        ANSWER(wr_worth_writing)); !available ? \result == FRAME_HELD :
      HAS(LAST_WORD, WR_USAGE_MASK) && ANSWER(may_be_asked_for) ? \result == FRAME_KEPT :
      \result == (ANSWER(wr_clean_and_evict) ? FRAME_EVICTED : FRAME_HELD);
  ensures aged_unless_spared:
      CALLED(wr_header_commit) <==> \result == FRAME_KEPT && !ANSWER(spare_if_hot);
*/
static frame_fate age_or_evict(wr_backend *backend, wr_buffer buffer, wr_victim_search *search)
{
    wr_header *header = &backend->headers[buffer];
    const wr_header_word seen = wr_header_load(header);

    WR_TRACE_MARK(&header->state);
    if ((seen.pins != 0 && !wr_is_held_by_write_alone(seen)) ||
        ((seen.flags & WR_FLAG_DIRTY) != 0 && !wr_worth_writing(backend, buffer, seen, search))) {
        return FRAME_HELD;
    }
    if ((seen.flags & WR_USAGE_MASK) != 0 && may_be_asked_for(backend, header, seen)) {
        const wr_header_word older = {seen.pins, wr_usage_lower(seen.flags)};

        if (!spare_if_hot(backend, seen)) {
            (void)wr_header_commit(&backend->aio, header, seen, older);
        }
        return FRAME_KEPT;
    }
    return wr_clean_and_evict(backend, buffer, seen, NULL,
                              wr_worth_waiting_for(backend, header, seen), search)
               ? FRAME_EVICTED
               : FRAME_HELD;
}

wr_buffer wr_run_clock(wr_backend *backend, bool thorough, wr_victim_search *search)
{
    const uint64_t most_ticks = (uint64_t)backend->blocks * MOST_TURNS;
    const uint64_t most_held =
        thorough ? backend->blocks : wr_min(backend->blocks, MOST_HELD_IN_A_ROW);
    uint32_t held_in_a_row = 0;

    /*@
      loop invariant SEARCHING && i <= most_ticks;
      loop invariant i == CALLS(age_or_evict) &&
          held_in_a_row <= \min(most_held, CALLS(age_or_evict, \result == FRAME_HELD));
      loop invariant held_in_a_row == 0 <==> i == 0 || ANSWER(age_or_evict) != FRAME_HELD;
      loop assigns i, held_in_a_row, SWEEPING, SEARCHED;
      loop variant most_ticks - i;
    */
    for (uint64_t i = 0; i < most_ticks && held_in_a_row < most_held && !search->over; i++) {
        const wr_buffer buffer = clock_tick(backend);
        const frame_fate fate = age_or_evict(backend, buffer, search);

        if (fate == FRAME_EVICTED) {
            return buffer;
        }
        held_in_a_row = fate == FRAME_HELD ? held_in_a_row + 1 : 0;
    }
    return WR_NO_BUFFER;
}

bool wr_take_home(wr_backend *backend, wr_buffer home, wr_victim_search *search)
{
    const wr_header *header = &backend->headers[home];
    const wr_header_word seen = wr_header_load(header);

    return seen.pins == 0 && (seen.flags & WR_FLAG_DIRTY) == 0 &&
           !may_be_asked_for(backend, header, seen) &&
           wr_clean_and_evict(backend, home, seen, NULL, false, search);
}

void wr_note_victim(wr_backend *backend)
{
    backend->hot_spared -= (uint32_t)wr_min(backend->hot_spared, SPARED_FOR_A_VICTIM);
}

void wr_try_first(wr_backend *backend, wr_buffer buffer)
{
    backend->clock_next = buffer;
    backend->clock_left = 1;
}

void wr_return_victim(wr_backend *backend, wr_buffer victim)
{
    wr_unpin_frame(backend, victim);
    if (backend->clock_next == victim + 1) {
        backend->clock_next = victim;
        backend->clock_left++;
    }
}
