/* The only accesses to a handle's word. Every new value comes from core/handle_step.h. */
#ifndef WR_AIO_HANDLE_WORD_H
#define WR_AIO_HANDLE_WORD_H

#include "aio/blocking.h"
#include "core/packing.h"

static inline wr_handle_word wr_handle_load(const wr_io_handle *handle)
{
    /* Acquire: whoever sees an IO finished sees its buffers terminated. */
    return wr_unpack_handle(wr_load64(&handle->word, WR_ACQUIRE));
}

/*
 * Stores a step computed from `seen`, and pays any wake-up that it owes. Returns false if the word
 * had changed: load it and decide again. A step that changes nothing took effect at the load.
 */
static inline bool wr_handle_commit(const wr_aio *aio, wr_io_handle *handle, wr_handle_word seen,
                                    wr_handle_word next)
{
    const uint64_t before = wr_pack_handle(seen);
    const uint64_t after = wr_pack_handle(next);
    const int events = aio->pool.events; /* read first: the step may let that backend detach */

    if (aio->pool.local) {
        wr_store64(&handle->word, after, WR_RELAXED);
        return true;
    }
    /* Release: the targets reach the completer, and its work reaches the waiters and the owner. */
    if (after != before &&
        wr_cas64(&handle->word, before, after, WR_RELEASE, WR_RELAXED) != before) {
        return false;
    }
    if (seen.waiters && !next.waiters) {
        wr_wake_waiters(&handle->word, events);
    }
    return true;
}

static inline wr_handle_step wr_handle_apply(const wr_aio *aio, wr_io_handle *handle,
                                             wr_handle_step (*step_of)(wr_handle_word))
{
    for (;;) {
        const wr_handle_word seen = wr_handle_load(handle);
        const wr_handle_step step = step_of(seen);

        if (wr_handle_commit(aio, handle, seen, step.word)) {
            return step;
        }
    }
}

/* The owner and the completer both try this, and the first one counts. */
static inline wr_outcome wr_handle_try_submit(const wr_aio *aio, wr_io_handle *handle, bool in_ring)
{
    for (;;) {
        const wr_handle_word seen = wr_handle_load(handle);
        const wr_handle_step step = wr_handle_submit(seen, in_ring);

        if (wr_handle_commit(aio, handle, seen, step.word)) {
            return step.outcome;
        }
    }
}

#endif
