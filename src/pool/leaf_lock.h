/* A fair spin lock in the top bit of a word, which may hold more: spec/SpinLock.tla. */
#ifndef WR_POOL_LEAF_LOCK_H
#define WR_POOL_LEAF_LOCK_H

#include "aio/blocking.h"

#define WR_LEAF_LOCKED 0x80000000U

/* False if the wait is abandoned: its holder may be stopped, or dead. */
/*@
  requires sound: THE_AIO && SOUND && is_call(call) && is_leaf(leaf);
  requires not_held: leaf == watched_leaf ==> !leaf_held;
  assigns SPINNING, WAKING;
  ensures sound: SOUND;
  ensures locked: leaf == watched_leaf && \result && !local ? leaf_held : leaf_kept{Pre, Here};
  ensures with_reason: !\result ==> !local && may_give_up(call);
  ensures leaves_the_line: CALLED(wr_line_leave) <==>
      CALLED(wr_line_may_reserve, place->ticket != 0);
*/
bool wr_leaf_lock(const wr_aio *aio, const wr_call *call, wr_atomic32 *leaf);
/*@
  requires locked: sized && is_leaf(leaf) && holds_leaf(leaf) && guarded_sound(leaf);
  assigns SPINNING;
  ensures unlocked: leaf != watched_leaf ? leaf_kept{Pre, Here} :
      !leaf_held && (\old(leaf_held) ==> leaf_now == link_in(\old(leaf_now)));
*/
void wr_leaf_unlock(wr_atomic32 *leaf);

#endif
