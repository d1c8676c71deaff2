#include "pool/leaf_lock.h"

bool wr_leaf_lock(const wr_aio *aio, wr_atomic32 *leaf)
{
    if (aio->pool.local) {
        return true;
    }
    for (uint32_t attempts = 0;; attempts += attempts < UINT32_MAX) {
        const uint32_t seen = wr_load32(leaf, WR_RELAXED);

        /* Acquire: what the lock guards, as the last holder left it. */
        if ((seen & WR_LEAF_LOCKED) == 0 &&
            wr_cas32(leaf, seen, seen | WR_LEAF_LOCKED, WR_ACQUIRE, WR_RELAXED) == seen) {
            return true;
        }
        if (wr_aio_is_poisoned(aio)) {
            return false;
        }
        wr_os_back_off(attempts);
    }
}

void wr_leaf_unlock(wr_atomic32 *leaf)
{
    /* Release: pairs with wr_leaf_lock. */
    wr_store32(leaf, wr_load32(leaf, WR_RELAXED) & ~WR_LEAF_LOCKED, WR_RELEASE);
}
