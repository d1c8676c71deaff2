/* A spin lock in the top bit of a word, which may hold more. Its holder waits for nothing. */
#ifndef WR_POOL_LEAF_LOCK_H
#define WR_POOL_LEAF_LOCK_H

#include "aio/blocking.h"

#define WR_LEAF_LOCKED 0x80000000U

/* False if it stays locked in a poisoned pool: its holder may be dead. */
bool wr_leaf_lock(const wr_aio *aio, wr_atomic32 *leaf);
void wr_leaf_unlock(wr_atomic32 *leaf);

#endif
