/* A fair spin lock in the top bit of a word, which may hold more: spec/SpinLock.tla. */
#ifndef WR_POOL_LEAF_LOCK_H
#define WR_POOL_LEAF_LOCK_H

#include "aio/blocking.h"

#define WR_LEAF_LOCKED 0x80000000U

/* False if the wait is abandoned: its holder may be stopped, or dead. */
bool wr_leaf_lock(const wr_aio *aio, const wr_call *call, wr_atomic32 *leaf);
void wr_leaf_unlock(wr_atomic32 *leaf);

#endif
