#include "buffer/victim_write.h"

#include "aio/handle_word.h"
#include "buffer/buffer_ring.h"
#include "buffer/write.h"
#include "core/queue.h"
#include "core/write_rules.h"

enum {
    CLOCK_COMPANIONS = 31
};

static uint32_t companion_count(const wr_backend *backend, const wr_buffer_ring *ring)
{
    if (ring != NULL) {
        return (ring->flags & WR_RING_LAZY) != 0 ? 0 : ring->count - 1;
    }
    return backend->blocks <= CLOCK_COMPANIONS ? backend->blocks - 1 : CLOCK_COMPANIONS;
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

uint32_t wr_writes_to_spend(const wr_aio *aio)
{
    const uint32_t most = aio->max_ios - aio->max_ios / 4;
    uint32_t writes = 0;

    if (most == aio->max_ios) {
        return UINT32_MAX;
    }
    /*@
      loop invariant writes <= i <= the_aio.busy_count && handle_glanced{Pre, Here};
      loop assigns i, writes, handle_now;
      loop variant the_aio.busy_count - i;
    */
    for (uint32_t i = 0; i < aio->busy_count; i++) {
        writes += aio->busy[i]->io.op == WR_OP_WRITE &&
                  wr_handle_load(&aio->pool.handles[aio->busy[i]->handle]).state !=
                      WR_HANDLE_COMPLETED_SHARED;
    }
    return writes < most ? most - writes : 0;
}

/*@
  requires a_list:
      OWN_ARRAY(pages, count) && is_list(pages, count, FREE) && BASE(pages) != BASE(call);
  requires no_claim_of_the_librarys: page_held.claimed <==> page_held.marked;
  requires covered: durable <= known_durable;
  WRITES_PAGES;
  assigns WRITING_PAGES, ALL(pages, count);
*/
static bool start_all(wr_backend *backend, const wr_call *call, wr_page_item *pages, uint32_t count,
                      wr_log_position durable)
{
    uint32_t step = 1;

    wr_sort_pages(pages, count);
    /*@
      loop invariant WORKING && undisturbed{Pre, Here} &&
          known_durable >= \at(known_durable, Pre) && the_aio.batch == \at(the_aio.batch, Pre);
      loop invariant count <= \at(count, Pre) &&
          pages == \at(pages, Pre) + (\at(count, Pre) - count);
      loop invariant a_list: is_list(pages, count, FREE);
      loop assigns pages, count, step, WRITING_PAGES, \at(pages, Pre)[0 .. \at(count, Pre) - 1];
      loop variant count + (step != 0 ? 1 : 0);
    */
    for (; count > 0 && step != 0; pages += step, count -= step) {
        const uint32_t handles = wr_writes_to_spend(&backend->aio);

        step = handles != 0 ? wr_start_writes(backend, call, pages, count, durable, handles) : 0;
    }
    return step != 0;
}

/* Only the victim is worth a flush of the log. The others go if that flush has covered them. */
/*@
  requires only_hosts_holdings && is_ring(ring) && OUT(victim) && is_page(*victim, FREE) &&
      BASE(victim) != BASE(call);
  requires covered: durable <= known_durable;
  WRITES_PAGES;
  assigns WRITING_PAGES, victim->note;
*/
static void write_with_companions(wr_backend *backend, const wr_call *call, wr_page_item *victim,
                                  const wr_buffer_ring *ring, wr_log_position durable)
{
    const uint32_t companions = companion_count(backend, ring);
    wr_page_item pages[WR_WINDOW_BLOCKS];
    uint32_t count = 0;
    uint32_t next = 0;
    bool going = true;

    WR_TRACE(AddCompanions, NULL, victim->buffer, 0);
    pages[count++] = *victim;
    /*@
      loop invariant WORKING && undisturbed{Pre, Here} &&
          known_durable >= \at(known_durable, Pre) && the_aio.batch == \at(the_aio.batch, Pre);
      loop invariant next <= companions && count <= 1 && is_list(&pages[0], count, FREE);
      loop assigns next, count, going, ALL(pages, WR_WINDOW_BLOCKS), WRITING_PAGES, victim->note;
      loop variant companions - next;
    */
    do {
        /*@
          loop invariant SOUND && looked{LoopEntry, Here} && count <= WR_WINDOW_BLOCKS &&
              is_list(&pages[0], count, FREE);
          loop invariant \at(next, LoopEntry) <= next <= companions &&
              count - \at(count, LoopEntry) <= next - \at(next, LoopEntry);
          loop assigns next, count, ALL(pages, WR_WINDOW_BLOCKS), LOOKING;
          loop variant companions - next;
        */
        for (; next < companions && count < WR_WINDOW_BLOCKS; next++) {
            const wr_buffer other = companion_of(backend, victim->buffer, ring, next);

            if (other != WR_NO_BUFFER && other != victim->buffer &&
                wr_is_cold_and_dirty(wr_header_load(&backend->headers[other]), ring != NULL) &&
                wr_buffer_log_position(backend, other) <= durable) {
                pages[count++] = wr_item_of(backend, other);
            }
        }
        going = start_all(backend, call, pages, count, durable);
        /*@
          loop invariant count <= WR_WINDOW_BLOCKS;
          loop assigns count, victim->note;
          loop variant count;
        */
        while (count > 0) {
            count--;
            victim->note = pages[count].buffer == victim->buffer ? pages[count].note : victim->note;
        }
    } while (going && next < companions);
}

wr_status wr_write_victim(wr_backend *backend, const wr_call *call, wr_buffer victim,
                          const wr_buffer_ring *ring, wr_error *error)
{
    const uint32_t flags = wr_header_load(&backend->headers[victim]).flags;
    wr_page_item page = wr_item_of(backend, victim);
    wr_log_position durable = 0;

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
