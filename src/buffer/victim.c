#include "buffer/victim.h"

#include "aio/roll_call.h"
#include "buffer/buffer_io.h"
#include "buffer/buffer_ring.h"
#include "buffer/evict.h"
#include "core/queue.h"
#include "core/usage.h"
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

        backend->clock_left = even < LONGEST_STRETCH ? even : LONGEST_STRETCH;
        backend->clock_next =
            (wr_buffer)(wr_aio_add(&backend->aio, &backend->pool->clock_hand, backend->clock_left) %
                        backend->blocks);
    }
    const wr_buffer buffer = backend->clock_next;

    backend->clock_next = wr_queue_slot(buffer, 1, backend->blocks);
    backend->clock_left--;
    return buffer;
}

static bool is_held_by_write_alone(wr_header_word word)
{
    return word.pins == 1 && wr_has_flags(word.flags, WR_FLAG_DIRTY | WR_FLAG_PUBLISHED);
}

/* A page that is outdated cannot be asked for again, however much it was used. */
/*@
  requires sound: THE_BACKEND && SOUND && is_header(header);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures used: \result ==> (word.flags & WR_USAGE_MASK) != 0 && !HAS(word, WR_FLAG_OUTDATED);
*/
static bool worth_keeping(const wr_backend *backend, const wr_header *header, wr_header_word word)
{
    if ((word.flags & WR_USAGE_MASK) == 0 || (word.flags & WR_FLAG_OUTDATED) != 0) {
        return false;
    }
    const wr_tag tag = wr_header_tag(header);

    return tag.epoch == wr_file_epoch(backend, tag.file);
}

/*@
  SEARCHES(\result);
  assigns EVICTING, CLOCK, SEARCHED;
*/
static wr_buffer run_clock(wr_backend *backend, wr_pin_mode mode, wr_victim_search *search)
{
    const uint64_t most_ticks = (uint64_t)backend->blocks * (WR_MAX_USAGE + 1);
    const uint32_t most_held = mode == WR_PIN_NOW || backend->blocks < MOST_HELD_IN_A_ROW
                                   ? backend->blocks
                                   : MOST_HELD_IN_A_ROW;
    uint32_t held_in_a_row = 0;

    /*@
      loop invariant SEARCHING && i <= most_ticks;
      loop assigns i, held_in_a_row, EVICTING, CLOCK, SEARCHED;
      loop variant most_ticks - i;
    */
    for (uint64_t i = 0; i < most_ticks && held_in_a_row < most_held && !search->over; i++) {
        const wr_buffer buffer = clock_tick(backend);
        wr_header *header = &backend->headers[buffer];
        const wr_header_word seen = wr_header_load(header);

        WR_TRACE_MARK(&header->state);
        held_in_a_row++;
        if ((seen.pins != 0 && !is_held_by_write_alone(seen)) ||
            ((seen.flags & WR_FLAG_DIRTY) != 0 &&
             !wr_worth_writing(backend, buffer, seen, search))) {
            continue;
        }
        if (worth_keeping(backend, header, seen)) {
            const wr_header_word older = {seen.pins, wr_usage_lower(seen.flags)};

            (void)wr_header_commit(&backend->aio, header, seen, older);
            held_in_a_row = 0;
        } else if (wr_clean_and_evict(backend, buffer, seen, NULL,
                                      wr_worth_waiting_for(backend, header, seen), search)) {
            return buffer;
        }
    }
    return WR_NO_BUFFER;
}

/* A frame that somebody else has taken up, or that a ring for reading finds dirty, is left. */
/*@
  requires ring == &the_buffer_ring && ring_sound && buffer < BLOCKS;
  SEARCHES(IF_SO(buffer));
  assigns EVICTING, SEARCHED;
*/
static bool reuse_frame(wr_backend *backend, const wr_buffer_ring *ring, wr_buffer buffer,
                        wr_victim_search *search)
{
    const wr_header *header = &backend->headers[buffer];
    const wr_header_word seen = wr_header_load(header);

    WR_TRACE_MARK(&header->state);
    if ((seen.flags & WR_USAGE_2) != 0 || (seen.pins != 0 && !is_held_by_write_alone(seen)) ||
        ((seen.flags & WR_FLAG_DIRTY) != 0 && (ring->flags & WR_RING_WRITES) == 0)) {
        return false;
    }
    return wr_clean_and_evict(backend, buffer, seen, ring,
                              wr_worth_waiting_for(backend, header, seen), search);
}

/* An IO that alone pins the buffer is finished here, since its issuer may have gone away. */
/*@
  requires buffer < BLOCKS;
  SEARCHES(IF_SO(buffer));
  assigns EVICTING, SEARCHED;
*/
static bool evict_unless_held(wr_backend *backend, wr_buffer buffer, wr_victim_search *search)
{
    const uint32_t failures = search->failures;

    /*@
      loop invariant retries: SEARCHING;
      loop assigns EVICTING, SEARCHED;
    */
    while (search->may_block && search->failures == failures) {
        const wr_header *header = &backend->headers[buffer];
        uint64_t ref = WR_NO_REF;
        const wr_header_word seen = wr_header_load_with_ref(header, &ref);
        const bool by_io_alone = seen.pins == 1 && (seen.flags & WR_FLAG_PUBLISHED) != 0;

        WR_TRACE_MARK(&header->state);
        /* A writer may be pinning it only until the IO takes over. */
        if (by_io_alone || (wr_has_flags(seen.flags, WR_FLAG_DIRTY | WR_FLAG_IN_PROGRESS) &&
                            backend->host_claims == 0)) {
            const wr_call call = wr_limited_call(search, true);

            WR_TRACE(AwaitVictim, &header->state, buffer, 0);
            if (by_io_alone ? wr_aio_wait(&backend->aio, &call, ref) == WR_STEP_ABANDONED
                            : !wr_wait_io(backend, &call, buffer, false)) {
                wr_pass_over_io(backend, true, search);
                return false;
            }
        } else if (seen.pins != 0 || !wr_worth_a_last_try(backend, buffer, seen, search)) {
            WR_TRACE_IF(!search->set_back && buffer + 1 < backend->blocks, PassOver, &header->state,
                        buffer, 0);
            WR_TRACE_IF(!search->set_back && buffer + 1 == backend->blocks, ReportPoolFull,
                        &header->state, buffer, 0);
            return false;
        } else if (wr_clean_and_evict(backend, buffer, seen, NULL, true, search)) {
            return true;
        } else if (search->has_waited) {
            search->left_io = true;
            return false;
        }
    }
    return false;
}

/* The last resort, which passes over nothing that could still be tried. */
/*@
  SEARCHES(\result);
  assigns EVICTING, SEARCHED;
*/
static wr_buffer visit_every_frame(wr_backend *backend, wr_victim_search *search)
{
    search->left_io = false;
    search->has_waited = false;
    /*@
      loop invariant SEARCHING && buffer <= BLOCKS;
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
  assigns EVICTING, CLOCK, SEARCHED;
*/
static wr_buffer search_pool(wr_backend *backend, wr_pin_mode mode, wr_victim_search *search)
{
    wr_buffer victim = WR_NO_BUFFER;

    /*@
      loop invariant retries: SEARCHING && !search->over;
      loop assigns victim, EVICTING, CLOCK, SEARCHED;
    */
    do {
        victim = run_clock(backend, mode, search);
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

wr_status wr_find_victim(wr_backend *backend, wr_file file, wr_pin_mode mode, wr_buffer *victim,
                         wr_error *error)
{
    wr_victim_search search = {.call = wr_call_of_pin(backend, mode),
                               .failure = WR_OK,
                               .failed_file = WR_NO_FILE,
                               .covered = UINT64_MAX,
                               .may_block = mode != WR_PIN_HINT};

    *victim = backend->ring != NULL ? search_ring(backend, file, mode, &search)
                                    : search_pool(backend, mode, &search);
    if (*victim != WR_NO_BUFFER) {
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
