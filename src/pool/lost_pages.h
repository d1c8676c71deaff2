/*
 * Dropping a file's pages from the kernel's cache after a loss: spec/Durability.tla.
 *
 * The kernel keeps a page that it could not write, and would show it to recovery as stored. So the
 * drop comes before the loss is reported.
 */
#ifndef WR_POOL_LOST_PAGES_H
#define WR_POOL_LOST_PAGES_H

#include "pool/backend.h"

/*
 * The losses so far count no more against that number. It waits for a drop that is under way, and
 * one that begins later makes its loss count again. False if the wait is abandoned.
 */
/*@
  requires sound: THE_BACKEND && SOUND && is_call(call) && !leaf_held && file < FILES;
  assigns FLUSHES, WAKING, handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here} && !leaf_held;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures between_drops: (CALLED(wr_leaf_lock) <==> FIRST_ANSWER(wr_load64) != 0) &&
      (CALLED(wr_lock_flushes) <==> CALLED(wr_leaf_lock, \result)) &&
      (\result <==> !CALLED(wr_leaf_lock) || CALLED(wr_lock_flushes, \result));
  ensures forgiven: CALLED(wr_lock_flushes, \result) ?
      the_pool.flushes.forgiven == ANSWER(wr_load64) &&
      STORES(&the_files[file].losses_before, ANSWER(wr_load64)) : !CALLED(wr_store64);
*/
bool wr_forgive_losses(wr_backend *backend, const wr_call *call, wr_file file);

/*
 * Drops the file's cache, unless that has been done since its latest loss, or `fd` is the file's no
 * longer. False if the deadline passes first.
 */
/*@
  requires sound: THE_BACKEND && SOUND && is_call(call) && !leaf_held;
  assigns FLUSHES, WAKING, handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here} && !leaf_held;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures through_its_own_descriptor: CALLED(drop_if_owed) <==> ANSWER(is_still_open);
  ensures regardless_if_poisoned:
      (CALLED(wr_aio_is_poisoned) <==> CALLED(drop_if_owed, !\result)) &&
      (CALLED(wr_os_drop_cache) <==> CALLED(wr_aio_is_poisoned, \result)) &&
      (!\result <==> CALLED(wr_aio_is_poisoned, !\result));
*/
bool wr_drop_lost_pages_of(wr_backend *backend, const wr_call *call, uint64_t identity, int fd);

/* Drops the cache of each file where this backend's flushes met a loss, awaited or not. */
void wr_drop_lost_pages(wr_backend *backend);

#endif
