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

/* False if the wait is abandoned. So it comes before a flush is defined, which is for good. */
bool wr_lock_flushes(wr_backend *backend, const wr_call *call);

/* Under that lock, which it drops: for handed_out's flush, between defining and staging it. */
void wr_enter_flush(wr_backend *backend, uint64_t ref, uint64_t identity, wr_file file);

/* How many losses the pool has on record. A durable write answers for no earlier one. */
static inline uint64_t wr_losses_so_far(const wr_pool *pool)
{
    return wr_load64(&pool->flushes.loss_count, WR_RELAXED);
}

/*
 * Blocks for the flushes of that file that are in flight. Sets *loss to the errno of its latest
 * loss after the first `since`, or to 0. False if the wait is abandoned.
 */
bool wr_settle_flushes(wr_backend *backend, const wr_call *call, uint64_t identity, uint64_t since,
                       int *loss);

/* The same answer from what is on record already. It waits for no flush. */
bool wr_known_loss(wr_backend *backend, const wr_call *call, uint64_t identity, uint64_t since,
                   int *loss);

/* Blocks for the flushes in flight on a file of the pool's. False if the wait is abandoned. */
bool wr_await_flushes_of(wr_backend *backend, const wr_call *call, wr_file file);

/* Drops the cache of each file where this backend's flushes met a loss, awaited or not. */
void wr_drop_lost_pages(wr_backend *backend);

/* With no backend attached: once, the errno of a loss that only a transfer met, unwaited; or 0. */
int wr_take_unheard_loss(wr_pool *pool);

#endif
