#include "buffer/content_lock.h"

#include "buffer/buffer_io.h"

static bool commit_lock(const wr_aio *aio, wr_atomic64 *lock, wr_lock_word seen, wr_lock_word next)
{
    const uint64_t before = wr_pack_lock(seen);
    const uint64_t after = wr_pack_lock(next);

    if (aio->pool.local) {
        wr_store64(lock, after, WR_RELAXED);
        return true;
    }
    /* Acquire: what earlier holders did under the lock. Release: the same, to later ones. */
    if (after != before && wr_cas64(lock, before, after, WR_ACQ_REL, WR_RELAXED) != before) {
        return false;
    }
    if (seen.waiters && !next.waiters) {
        wr_wake_waiters(lock, aio->pool.events);
    }
    return true;
}

wr_outcome wr_lock_word_take(wr_aio *aio, const wr_call *call, wr_atomic64 *lock, bool alone,
                             bool wait)
{
    for (;;) {
        const wr_lock_word seen = wr_unpack_lock(wr_load64(lock, WR_RELAXED));
        const wr_lock_step step = wr_lock_acquire(seen, alone, wait);

        if (step.outcome == WR_STEP_SLEEP && aio->staged_count != 0) {
            WR_TRACE(FindLocked, lock, 0, alone);
            wr_aio_submit_staged(aio);
        } else if (!commit_lock(aio, lock, seen, step.word)) {
            continue;
        } else if (step.outcome != WR_STEP_SLEEP) {
            WR_TRACE_IF(step.outcome != WR_STEP_DONE, FindLocked, lock, 0, alone);
            return step.outcome;
        } else {
            WR_TRACE(FindLocked, lock, 0, alone);
            if (!wr_aio_sleep(aio, call, lock, wr_pack_lock(step.word), WR_COUNT_LOCK_WAIT_NS)) {
                return WR_STEP_ABANDONED;
            }
        }
    }
}

void wr_lock_word_drop(const wr_aio *aio, wr_atomic64 *lock)
{
    wr_lock_word seen;

    do {
        seen = wr_unpack_lock(wr_load64(lock, WR_RELAXED));
    } while (!commit_lock(aio, lock, seen, wr_lock_release(seen).word));
}

void wr_unlock_page(wr_backend *backend, wr_buffer buffer)
{
    wr_lock_word_drop(&backend->aio, &backend->headers[buffer].content_lock);
    WR_TRACE(Unlock, &backend->headers[buffer].content_lock, buffer, 0);
}

/*
 * A write is claimed only under the shared lock, so none can begin while this is held alone. One
 * that has begun is waited for without the lock, so that readers go on meanwhile.
 */
wr_outcome wr_lock_page(wr_backend *backend, const wr_call *call, wr_buffer buffer, bool alone,
                        bool wait)
{
    wr_header *header = &backend->headers[buffer];

    for (;;) {
        const wr_outcome outcome =
            wr_lock_word_take(&backend->aio, call, &header->content_lock, alone, wait);

        if (outcome != WR_STEP_DONE) {
            return outcome;
        }
        WR_TRACE_IF(!alone, LockShared, &header->content_lock, buffer, 0);
        WR_TRACE_IF(alone, LockExclusive, &header->content_lock, buffer, 0);
        if (!alone || (wr_header_load(header).flags & WR_FLAG_IN_PROGRESS) == 0) {
            WR_TRACE_IF(alone, TakePage, &header->state, buffer, 0);
            return WR_STEP_DONE;
        }
        WR_TRACE(FindBusy, &header->state, buffer, 0);
        wr_unlock_page(backend, buffer);
        if (!wait) {
            return WR_STEP_REFUSED;
        }
        if (!wr_wait_io(backend, call, buffer, false)) {
            return WR_STEP_ABANDONED;
        }
    }
}

wr_held_lock *wr_held_lock_on(wr_backend *backend, wr_buffer buffer)
{
    for (uint32_t i = backend->lock_count; i > 0; i--) {
        if (backend->locks[i - 1].buffer == buffer) {
            return &backend->locks[i - 1];
        }
    }
    return NULL;
}
