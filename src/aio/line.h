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

/* Joins the line for that word, unless it has, and says whether nobody is ahead. */
/*@
  requires attached: THE_AIO && attached && OUT(place);
  assigns place->ticket;
  ensures keeps_its_place: \old(place->ticket) != 0 ==> place->ticket == \old(place->ticket);
*/
bool wr_line_is_first(const wr_aio *aio, wr_place *place, const void *word);

/*
 * The same for a waiter that has just been turned away, and whether it has now been first for long
 * enough. If each reserved at once, the lock would lie idle for a wake-up between any two holders.
 */
/*@
  requires attached: THE_AIO && attached && OUT(place);
  assigns place->ticket, place->first_since, place->refusals;
  ensures keeps_its_place: \old(place->ticket) != 0 ==> place->ticket == \old(place->ticket);
  ensures counts_refusals: \result ==> place->refusals == (uint32_t)(\old(place->refusals) + 1);
  ensures in_the_end: place->refusals > \max(\old(place->refusals), WR_MOST_REFUSALS) ==> \result;
*/
bool wr_line_may_reserve(const wr_aio *aio, wr_place *place, const void *word);

/* A spin lock has no room for a reservation, so its first waiter makes one in the line. */
/*@
  requires attached: THE_AIO && attached && OUT(place);
  assigns place->insists;
  ensures insists: place->insists;
*/
void wr_line_insist(const wr_aio *aio, wr_place *place);
/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
*/
bool wr_line_keeps_out(const wr_aio *aio, const void *word);

/*@
  requires attached: THE_AIO && attached && \valid_read(place);
  assigns \nothing;
*/
void wr_line_leave(const wr_aio *aio, const wr_place *place);

#endif
