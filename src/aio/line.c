#include "aio/line.h"

#include "os/sleep.h"

/* The first in line reserves the lock after so many refusals, or so long. */
#ifndef WR_MOST_REFUSALS
#define WR_MOST_REFUSALS 16U
#endif
#define LONGEST_TURN_NS 1000000U

/* Words are aligned, so a name has room for this flag. */
#define INSISTS 0x1U

/*@
  predicate none_is_ahead(integer from, integer name, integer ticket) = \forall integer slot;
      from <= slot < SLOTS_USED && (value_at(&the_seats[slot].awaited) & 0xFFFFFFFFFFFFFFFE) ==
      name ==> value_at(&the_seats[slot].ticket) >= ticket;
*/

/* The same in every process: a log lies at one distance from its pool. */
/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
  ensures its_distance: \result == (uint64_t)((uintptr_t)word - (uintptr_t)the_aio.pool.seats);
*/
static uint64_t name_of_word(const wr_aio *aio, const void *word)
{
    return (uintptr_t)word - (uintptr_t)aio->pool.seats;
}

/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
  ensures exact: steady ==> (!\result <==> none_is_ahead(0, name, ticket));
*/
static bool any_is_ahead(const wr_aio *aio, uint64_t name, uint64_t ticket)
{
    /*@
      loop invariant slot <= SLOTS;
      loop invariant steady ==> slot <= SLOTS_USED && none_is_ahead(slot, name, ticket);
      loop assigns slot;
      loop variant slot;
    */
    for (uint32_t slot = wr_slots_used(aio->pool.company); slot > 0; slot--) {
        const wr_seat *seat = &aio->pool.seats[slot - 1];

        if ((wr_load64(&seat->awaited, WR_RELAXED) & ~(uint64_t)INSISTS) == name &&
            wr_load64(&seat->ticket, WR_RELAXED) < ticket) {
            return true;
        }
    }
    return false;
}

bool wr_line_is_first(const wr_aio *aio, wr_place *place, const void *word)
{
    wr_seat *seat = &aio->pool.seats[aio->slot];

    if (place->ticket == 0) {
        place->ticket = wr_aio_add(aio, &aio->pool.company->tickets, 1) + 1;
        wr_store64(&seat->ticket, place->ticket, WR_RELAXED);
        wr_store64(&seat->awaited, name_of_word(aio, word), WR_RELAXED);
    }
    return !any_is_ahead(aio, name_of_word(aio, word), place->ticket);
}

uint64_t wr_line_awaited_earlier(const wr_aio *aio, const wr_place *place, uint32_t slot,
                                 const void *base)
{
    const wr_seat *seat = &aio->pool.seats[slot];
    const uint64_t name = wr_load64(&seat->awaited, WR_RELAXED);

    return name != 0 && wr_load64(&seat->ticket, WR_RELAXED) < place->ticket
               ? (name & ~(uint64_t)INSISTS) - name_of_word(aio, base)
               : UINT64_MAX;
}

bool wr_line_may_reserve(const wr_aio *aio, wr_place *place, const void *word)
{
    if (!wr_line_is_first(aio, place, word)) {
        return false;
    }
    const uint64_t now = wr_os_now();

    if (place->refusals++ == 0) {
        place->first_since = now;
    }
    return place->refusals > WR_MOST_REFUSALS || now - place->first_since >= LONGEST_TURN_NS;
}

void wr_line_insist(const wr_aio *aio, wr_place *place)
{
    wr_atomic64 *awaited = &aio->pool.seats[aio->slot].awaited;

    place->insists = true;
    wr_store64(awaited, wr_load64(awaited, WR_RELAXED) | INSISTS, WR_RELAXED);
    (void)wr_aio_add(aio, &aio->pool.company->insisting, 1);
}

bool wr_line_keeps_out(const wr_aio *aio, const void *word)
{
    if (wr_load64(&aio->pool.company->insisting, WR_RELAXED) == 0) {
        return false;
    }
    const uint64_t insistent = name_of_word(aio, word) | INSISTS;

    /*@
      loop invariant slot <= SLOTS;
      loop invariant steady ==> slot <= SLOTS_USED && \forall integer k;
          slot <= k < SLOTS_USED ==> value_at(&the_seats[k].awaited) != insistent;
      loop assigns slot;
      loop variant slot;
    */
    for (uint32_t slot = wr_slots_used(aio->pool.company); slot > 0; slot--) {
        if (wr_load64(&aio->pool.seats[slot - 1].awaited, WR_RELAXED) == insistent) {
            return true;
        }
    }
    return false;
}

void wr_line_leave(const wr_aio *aio, const wr_place *place)
{
    if (place->ticket != 0) {
        wr_store64(&aio->pool.seats[aio->slot].awaited, 0, WR_RELAXED);
    }
    if (place->insists) {
        (void)wr_aio_add(aio, &aio->pool.company->insisting, UINT64_MAX);
    }
}
