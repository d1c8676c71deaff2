#include "buffer/victim_write.h"

#include "aio/handle_word.h"
#include "buffer/buffer_ring.h"
#include "buffer/write_claim.h"
#include "buffer/write_confirm.h"
#include "core/queue.h"
#include "core/write_rules.h"

enum {
    CLOCK_COMPANIONS = 31
};

/*@
  requires THE_BACKEND && attached && is_ring(ring);
  assigns \nothing;
  ensures all_the_others: \result == (ring == \null ? \min(BLOCKS - 1, CLOCK_COMPANIONS) :
        HAS(the_buffer_ring, WR_RING_LAZY) ? 0 : the_buffer_ring.count - 1);
*/
static uint32_t companion_count(const wr_backend *backend, const wr_buffer_ring *ring)
{
    if (ring != NULL) {
        return (ring->flags & WR_RING_LAZY) != 0 ? 0 : ring->count - 1;
    }
    return (uint32_t)wr_min(backend->blocks - 1, CLOCK_COMPANIONS);
}

/* The victim's place in a ring is the one before `next`, so these never reach it. */
/*@
  requires THE_BACKEND && attached && is_ring(ring) && victim < BLOCKS &&
      index + 1 < (ring != \null ? the_buffer_ring.count : BLOCKS);
  assigns \nothing;
  ensures next_in_turn: \let next = ring != \null ? the_buffer_ring.next + index :
      victim + index + 1; \result == (ring == \null ? (next < BLOCKS ? next : next - BLOCKS) :
        the_ring_frames[next < the_buffer_ring.count ? next : next - the_buffer_ring.count]);
  ensures in_the_pool: BUFFER_OR_NONE(\result);
*/
static wr_buffer companion_of(const wr_backend *backend, wr_buffer victim,
                              const wr_buffer_ring *ring, uint32_t index)
{
    return ring != NULL ? ring->frames[wr_queue_slot(ring->next, index, ring->count)]
                        : wr_queue_slot(victim, index + 1, backend->blocks);
}

/*@
  requires sound:
      THE_AIO && SOUND && is_request(request) && request_sound(request, number_of(request));
  assigns handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here};
  ensures exact: request->handle == watched_handle ==>
      (\result <==> request->io.op == WR_OP_WRITE && STATE != WR_HANDLE_COMPLETED_SHARED);
*/
static bool is_unfinished_write(const wr_aio *aio, const wr_io_request *request)
{
    return request->io.op == WR_OP_WRITE &&
           wr_handle_load(&aio->pool.handles[request->handle]).state != WR_HANDLE_COMPLETED_SHARED;
}

uint32_t wr_writes_to_spend(const wr_aio *aio)
{
    const uint32_t most = aio->max_ios - aio->max_ios / 4;
    uint32_t writes = 0;

    if (most == aio->max_ios) {
        return UINT32_MAX;
    }
    /*@
      loop invariant writes <= i <= the_aio.busy_count && handle_glanced{Pre, Here};
      loop invariant i == CALLS(is_unfinished_write) &&
          writes == CALLS(is_unfinished_write, \result);
      loop assigns i, writes, handle_now;
      loop variant the_aio.busy_count - i;
    */
    for (uint32_t i = 0; i < aio->busy_count; i++) {
        writes += is_unfinished_write(aio, aio->busy[i]);
    }
    return most - (uint32_t)wr_min(writes, most);
}

/*@
  predicate is_tail(wr_page_item *tail, integer left, wr_page_item *pages, integer count) =
      left <= count && tail == pages + (count - left);
*/

/*@
  STARTS_WRITES;
  ensures all_or_a_reason: \result ? TOTAL(wr_start_writes, \result) == count :
      TOTAL(wr_start_writes, \result) < count &&
      (ANSWER(wr_writes_to_spend) == 0 || ANSWER(wr_start_writes) == 0);
*/
static bool start_all(wr_backend *backend, const wr_call *call, wr_page_item *pages, uint32_t count,
                      wr_log_position durable)
{
    wr_sort_pages(pages, count);
    /*@
      loop invariant STILL_WRITING;
      loop invariant is_tail(pages, count, \at(pages, Pre), \at(count, Pre));
      loop invariant a_list: is_list(pages, count, FREE);
      loop invariant TOTAL(wr_start_writes, \result) + count == \at(count, Pre);
      loop assigns pages, count, WRITING_PAGES, \at(pages, Pre)[0 .. \at(count, Pre) - 1];
      loop variant count;
    */
    while (count > 0) {
        const uint32_t handles = wr_writes_to_spend(&backend->aio);
        const uint32_t step =
            handles != 0 ? wr_start_writes(backend, call, pages, count, durable, handles) : 0;

        if (step == 0) {
            return false;
        }
        pages += step;
        count -= step;
    }
    return true;
}

/*@
  requires sound: THE_BACKEND && SOUND && BUFFER_OR_NONE(other);
  assigns LOOKING;
  ensures sound: SOUND && looked{Pre, Here};
  ensures unpinned: \result ==> other < BLOCKS && (other == watched ==> page_held.pins == 0);
  ensures exact: \result <==> other != WR_NO_BUFFER && other != victim &&
      CALLED(wr_is_cold_and_dirty, \result && (in_ring <==> OWN(ring) != \null)) &&
      ANSWER(wr_buffer_log_position) <= durable;
*/
static bool goes_with(const wr_backend *backend, wr_buffer other, wr_buffer victim,
                      const wr_buffer_ring *ring, wr_log_position durable)
{
    return other != WR_NO_BUFFER && other != victim &&
           wr_is_cold_and_dirty(wr_header_load(&backend->headers[other]), ring != NULL) &&
           wr_buffer_log_position(backend, other) <= durable;
}

/* What the list has learnt about the victim, if it is among them. */
/*@
  requires \valid_read(pages + (0 .. count - 1));
  assigns \nothing;
  ensures its_note: (\exists integer i; 0 <= i < count && pages[i].buffer == victim.buffer &&
        \result == pages[i].note) || (\result == victim.note && \forall integer i;
        0 <= i < count ==> pages[i].buffer != victim.buffer);
*/
static uint32_t note_of(wr_page_item victim, const wr_page_item *pages, uint32_t count)
{
    /*@
      loop invariant i <= count && \forall integer k;
          0 <= k < i ==> pages[k].buffer != victim.buffer;
      loop assigns i;
      loop variant count - i;
    */
    for (uint32_t i = 0; i < count; i++) {
        if (pages[i].buffer == victim.buffer) {
            return pages[i].note;
        }
    }
    return victim.note;
}

/* Only the victim is worth a flush of the log. The others go if that flush has covered them. */
/*@
  requires only_hosts_holdings && is_ring(ring) && OUT(victim) && is_page(*victim, FREE) &&
      BASE(victim) != BASE(call);
  requires covered: durable <= known_durable;
  WRITES_PAGES;
  assigns WRITING_PAGES, victim->note;
  ensures each_once: TOTAL(start_all, count) == 1 + CALLS(goes_with, \result) &&
      (ANSWER(start_all) ==> CALLS(goes_with) == ANSWER(companion_count));
*/
static void write_with_companions(wr_backend *backend, const wr_call *call, wr_page_item *victim,
                                  const wr_buffer_ring *ring, wr_log_position durable)
{
    const uint32_t companions = companion_count(backend, ring);
    wr_page_item pages[WR_WINDOW_BLOCKS];
    uint32_t count = 0;
    uint32_t next = 0;
    bool going;

    WR_TRACE(AddCompanions, NULL, victim->buffer, 0);
    pages[count++] = *victim;
    /*@
      loop invariant STILL_WRITING;
      loop invariant next <= companions && count <= 1 && is_list(&pages[0], count, FREE);
      loop invariant next == CALLS(goes_with) &&
          count + TOTAL(start_all, count) == 1 + CALLS(goes_with, \result);
      loop assigns next, count, going, ALL(pages, WR_WINDOW_BLOCKS), WRITING_PAGES, victim->note;
      loop variant companions - next;
    */
    do {
        /*@
          loop invariant SOUND && looked{LoopEntry, Here} && count <= WR_WINDOW_BLOCKS &&
              is_list(&pages[0], count, FREE);
          loop invariant \at(next, LoopEntry) <= next <= companions &&
              count - \at(count, LoopEntry) <= next - \at(next, LoopEntry);
          loop invariant next == CALLS(goes_with) &&
              count + TOTAL(start_all, count) == 1 + CALLS(goes_with, \result);
          loop assigns next, count, ALL(pages, WR_WINDOW_BLOCKS), LOOKING;
          loop variant companions - next;
        */
        for (; next < companions && count < WR_WINDOW_BLOCKS; next++) {
            const wr_buffer other = companion_of(backend, victim->buffer, ring, next);

            if (goes_with(backend, other, victim->buffer, ring, durable)) {
                pages[count++] = wr_item_of(backend, other);
            }
        }
        going = start_all(backend, call, pages, count, durable);
        victim->note = note_of(*victim, pages, count);
        count = 0;
    } while (going && next < companions);
}

wr_status wr_write_victim(wr_backend *backend, const wr_call *call, wr_buffer victim,
                          const wr_buffer_ring *ring, wr_error *error)
{
    const uint32_t flags = wr_header_load(&backend->headers[victim]).flags;
    wr_page_item page = wr_item_of(backend, victim);
    wr_log_position durable;

    WR_TRACE(WriteVictim, &backend->headers[victim].state, victim, page.block);
    /* It is going out already, or its last write failed and only a retry inline can say why. */
    if ((flags & (WR_FLAG_IN_PROGRESS | WR_FLAG_ERROR)) != 0) {
        page.note = WR_PAGE_COVERED;
    } else {
        const wr_status status = wr_cover_page(backend, &page, &durable, error);

        if (status != WR_OK) {
            return status;
        }
        write_with_companions(backend, call, &page, ring, durable);
    }
    return wr_confirm_write(backend, call, &page, false, error);
}
