/*
 * The line for a lock: spec/Locking.tla. It only says who may reserve the lock, and when. So no
 * lock's safety rests on it, and none of its accesses orders anything.
 */
#ifndef WR_AIO_LINE_H
#define WR_AIO_LINE_H

#include "aio/aio.h"

/* One wait's place in a line. Zero it. A backend stands in one line at a time. */
typedef struct wr_place {
    uint64_t ticket;      /* or 0, before it has joined */
    uint64_t first_since; /* or 0 */
    uint32_t refusals;    /* since then */
    bool insists;
} wr_place;

/*@
  predicate has_no_place(wr_place place) =
      place.ticket == 0 && place.first_since == 0 && place.refusals == 0 && !place.insists;
*/

/* Joins the line for that word, unless it has, and says whether nobody is ahead. */
/*@
  requires attached: THE_AIO && attached && OUT(place);
  assigns place->ticket;
  ensures keeps_its_place: \old(place->ticket) != 0 ==> place->ticket == \old(place->ticket);
  ensures joins: \old(place->ticket) == 0 ==> ADDS(&the_pool.company.tickets, 1) &&
      place->ticket == (uint64_t)(ANSWER(wr_aio_add) + 1) && STORES(&OWN_SEAT.ticket,
        place->ticket) && STORES(&OWN_SEAT.awaited, FIRST_ANSWER(name_of_word));
  ensures first: \result <==> !ANSWER(any_is_ahead);
*/
bool wr_line_is_first(const wr_aio *aio, wr_place *place, const void *word);

/*
 * If the backend in `slot` joined a line before this place did, how many bytes past `base` its word
 * lies. Otherwise UINT64_MAX.
 */
uint64_t wr_line_awaited_earlier(const wr_aio *aio, const wr_place *place, uint32_t slot,
                                 const void *base);

/*
 * wr_line_is_first for a waiter that has just been turned away, and whether it has now been first
 * for long enough. If each reserved at once, the lock would lie idle for a wake-up between any two
 * holders.
 */
/*@
  requires attached: THE_AIO && attached && OUT(place);
  assigns place->ticket, place->first_since, place->refusals;
  ensures keeps_its_place: \old(place->ticket) != 0 ==> place->ticket == \old(place->ticket);
  ensures only_the_first: !ANSWER(wr_line_is_first) ==>
      !\result && place->refusals == \old(place->refusals);
  ensures in_the_end: ANSWER(wr_line_is_first) ==> \let now = ANSWER(wr_os_now);
      place->refusals == (uint32_t)(\old(place->refusals) + 1) &&
      place->first_since == (\old(place->refusals) == 0 ? now : \old(place->first_since)) &&
      (\result <==> place->refusals > WR_MOST_REFUSALS ||
        (uint64_t)(now - place->first_since) >= LONGEST_TURN_NS);
*/
bool wr_line_may_reserve(const wr_aio *aio, wr_place *place, const void *word);

/* A spin lock has no room for a reservation, so its first waiter makes one in the line. */
/*@
  requires attached: THE_AIO && attached && OUT(place);
  assigns place->insists;
  ensures insists: place->insists;
  ensures for_all_to_see: STORES(&OWN_SEAT.awaited, ANSWER(wr_load64) | INSISTS) &&
      ADDS(&the_pool.company.insisting, 1);
*/
void wr_line_insist(const wr_aio *aio, wr_place *place);
/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
  ensures if_any_insists: steady ==> (\result <==> value_at(&the_pool.company.insisting) != 0 &&
        \exists integer slot; 0 <= slot < SLOTS_USED &&
        value_at(&the_seats[slot].awaited) == (ANSWER(name_of_word) | INSISTS));
*/
bool wr_line_keeps_out(const wr_aio *aio, const void *word);

/*@
  requires attached: THE_AIO && attached && \valid_read(place);
  assigns \nothing;
  ensures leaves_no_trace: STORES_IF(place->ticket != 0, &OWN_SEAT.awaited, 0) &&
      ADDS(&the_pool.company.insisting, place->insists ? UINT64_MAX : 0);
*/
void wr_line_leave(const wr_aio *aio, const wr_place *place);

#endif
