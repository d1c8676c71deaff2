#include "pool/leaf_lock.h"

#include "aio/line.h"

/*@
  requires is_leaf(leaf) && !local;
  assigns SPINNING;
  ensures locked: leaf == watched_leaf && \result ? leaf_held : leaf_kept{Pre, Here};
  ensures if_free: \result <==>
      ANSWER(wr_load_leaf) < WR_LEAF_LOCKED && ANSWER(wr_cas_leaf) == ANSWER(wr_load_leaf);
*/
static bool try_leaf(wr_atomic32 *leaf)
{
    const uint32_t seen = wr_load32_as(leaf, leaf, WR_RELAXED);

    /* Acquire: what the lock guards, as the last holder left it. */
    return (seen & WR_LEAF_LOCKED) == 0 &&
           wr_cas32_as(leaf, leaf, seen, seen | WR_LEAF_LOCKED, WR_ACQUIRE, WR_RELAXED) == seen;
}

bool wr_leaf_lock(const wr_aio *aio, const wr_call *call, wr_atomic32 *leaf)
{
    wr_place place = {0, 0, 0, false};
    wr_spin spin = {0, 0, false};
    bool locked = aio->pool.local;

    /*@
      loop invariant retries: nothing_owed && leaf_kept{Pre, Here} && (locked <==> local);
      loop invariant begins_afresh: CALLED(wr_aio_spin) ||
          (has_no_place(place) && spin.since == 0 && spin.attempts == 0 && !spin.is_long);
      loop invariant gives_way_until_it_insists: (place.insists <==> CALLED(wr_line_insist)) &&
          (!place.insists ==> CALLS(try_leaf) == CALLS(wr_line_keeps_out, !\result) &&
            CALLS(wr_line_keeps_out) == CALLS(wr_aio_spin));
      loop invariant insists_in_its_turn: CALLS(wr_line_may_reserve) == CALLS(wr_aio_spin,
            spin->is_long && !CALLED(wr_line_insist)) &&
          CALLS(wr_line_insist) == CALLS(wr_line_may_reserve, \result);
      loop invariant place.ticket != 0 <==> CALLED(wr_line_may_reserve, place->ticket != 0);
      loop assigns locked, place, spin, SPINNING, WAKING;
    */
    while (!locked) {
        locked = (place.insists || !wr_line_keeps_out(aio, leaf)) && try_leaf(leaf);
        if (locked || !wr_aio_spin(aio, call, &spin)) {
            break;
        }
        if (spin.is_long && !place.insists && wr_line_may_reserve(aio, &place, leaf)) {
            wr_line_insist(aio, &place);
        }
    }
    if (place.ticket != 0) {
        wr_line_leave(aio, &place);
    }
    return locked;
}

void wr_leaf_unlock(wr_atomic32 *leaf)
{
    /* Release: pairs with wr_leaf_lock. */
    wr_store32_as(leaf, leaf, wr_load32_as(leaf, leaf, WR_RELAXED) & ~WR_LEAF_LOCKED, WR_RELEASE);
}
