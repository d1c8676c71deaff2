/*
 * The pool's record of flushes, which are syncs and durable writes, and of the losses that they
 * have met: spec/Durability.tla.
 *
 * Linux reports a lost write once for each open file, to whichever flush looks first. So one that
 * succeeded is believed only once it is settled: every flush of that file that overlapped it has
 * ended, and none has met a loss.
 */
#ifndef WR_POOL_FLUSHES_H
#define WR_POOL_FLUSHES_H

#include "pool/backend.h"

/*@
  predicate is_loss(integer error) = error != 0 && !never_tried(error) && !wrong_request(error);
*/

/* False if the wait is abandoned. So it comes before a flush is defined, which is for good. */
/*@
  requires sound:
      THE_BACKEND && SOUND && is_call(call) && (FLUSHES_LOCK == watched_leaf ==> !leaf_held);
  assigns FLUSHES, WAKING, handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here} && LOCKS_LEAF(FLUSHES_LOCK, \result);
  ensures with_reason: \result ? flushes_sound : may_give_up(call);
*/
bool wr_lock_flushes(wr_backend *backend, const wr_call *call);

/* Under that lock, which it drops: for handed_out's flush, between defining and staging it. */
/*@
  requires locked: THE_BACKEND && SUPPLIED && holds_leaf(FLUSHES_LOCK) && flushes_sound;
  requires its_own: the_aio.handed_out != \null && handle_in(ref) == HANDED_OUT;
  assigns SPINNING, the_pool.flushes.first, the_pool.flushes.tickets,
      the_flush_records[handle_in(ref)], the_aio.handed_out->flushes,
      the_handles[handle_in(ref)].flushes;
  ensures unlocked: SUPPLIED && UNLOCKS_LEAF(FLUSHES_LOCK);
  ensures a_flush: the_aio.handed_out->flushes && the_handles[handle_in(ref)].flushes;
  ensures entered: \let record = &the_flush_records[handle_in(ref)];
      the_pool.flushes.first == handle_in(ref) + 1 &&
      record->next == \old(the_pool.flushes.first) && record->ref == ref &&
      record->identity == identity && record->file == file && record->fd == DESCRIBED.fd &&
      record->ticket == the_pool.flushes.tickets == (uint64_t)(\old(the_pool.flushes.tickets) + 1);
*/
void wr_enter_flush(wr_backend *backend, uint64_t ref, uint64_t identity, wr_file file);

/* Under that lock: the file's entry, or the free one that it would get, or the last. */
/*@
  requires registry == &the_pool.flushes;
  assigns \nothing;
  ensures first_fit: \exists integer n;
      0 <= n < WR_MOST_LOSSES && \result == &the_pool.flushes.losses[n] &&
      (n == WR_MOST_LOSSES - 1 || \result->number == 0 || \result->identity == identity) &&
      \forall integer k; 0 <= k < n ==> IS_ANOTHER_FILES(the_pool.flushes.losses[k]);
*/
wr_loss *wr_loss_entry(wr_flush_registry *registry, uint64_t identity);

/* Under that lock: makes the entry's loss the pool's latest. */
static inline void wr_number_loss(wr_flush_registry *registry, wr_loss *loss)
{
    loss->number = wr_load64(&registry->loss_count, WR_RELAXED) + 1;
    wr_store64(&registry->loss_count, loss->number, WR_RELAXED);
}

/* How many losses the pool has on record. A durable write answers for no earlier one. */
static inline uint64_t wr_losses_so_far(const wr_pool *pool)
{
    return wr_load64(&pool->flushes.loss_count, WR_RELAXED);
}

/*
 * Blocks for the flushes of that file that are in flight. Sets *loss to the errno of its latest
 * loss after the first `since`, or to 0. False if the wait is abandoned.
 */
/*@
  requires ready: THE_BACKEND && READY && is_call(call) && OUT(loss);
  assigns WAITING, FLUSHES, *loss;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures with_reason: !\result ==> may_give_up(call) && *loss == 0;
  ensures no_file: identity == WR_NO_IDENTITY ==> \result && *loss == 0;
  ensures settled: identity != WR_NO_IDENTITY ==> (\result <==> ANSWER(await_flushes_and_lock)) &&
      (\result ==> *loss == ANSWER(read_loss_and_unlock));
*/
bool wr_settle_flushes(wr_backend *backend, const wr_call *call, uint64_t identity, uint64_t since,
                       int *loss);

/* The same answer from what is on record already. It waits for no flush. */
/*@
  requires sound: THE_BACKEND && SOUND && is_call(call) && OUT(loss) && !leaf_held;
  assigns FLUSHES, WAKING, handle_now, *loss;
  ensures sound: SOUND && handle_glanced{Pre, Here} && !leaf_held;
  ensures with_reason: !\result ==> may_give_up(call) && *loss == 0;
  ensures no_file: identity == WR_NO_IDENTITY ==> \result && *loss == 0;
  ensures as_recorded: identity != WR_NO_IDENTITY && ANSWER(wr_load64) > since ?
      (\result <==> ANSWER(wr_lock_flushes)) &&
      (\result ==> *loss == ANSWER(read_loss_and_unlock)) : \result && *loss == 0;
*/
bool wr_known_loss(wr_backend *backend, const wr_call *call, uint64_t identity, uint64_t since,
                   int *loss);

/* Blocks for the flushes in flight on a file of the pool's. False if the wait is abandoned. */
/*@
  requires ready: THE_BACKEND && READY && is_call(call);
  assigns WAITING, FLUSHES;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures with_reason: !\result ==> may_give_up(call);
  ensures awaited: \result <==> ANSWER(await_flushes_and_lock);
*/
bool wr_await_flushes_of(wr_backend *backend, const wr_call *call, wr_file file);

/* With no backend attached: once, the errno of a loss that only a transfer met, unwaited; or 0. */
int wr_take_unheard_loss(wr_pool *pool);

#endif
