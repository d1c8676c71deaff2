/* The only accesses to a handle's word. Every new value comes from core/handle_step.h. */
#ifndef WR_AIO_HANDLE_WORD_H
#define WR_AIO_HANDLE_WORD_H

#include "aio/blocking.h"
#include "core/packing.h"

/*@
  requires sound: SOUND && is_handle(handle);
  assigns handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here} && is_handle_word(\result);
  ensures now: handle == WATCHED_HANDLE ==> \result == handle_now.word;
*/
static inline wr_handle_word wr_handle_load(const wr_io_handle *handle)
{
    /* Acquire: whoever sees an IO finished sees its buffers terminated. */
    return wr_unpack_handle(wr_load64_as(handle, &handle->word, WR_ACQUIRE));
}

/*
 * Stores a step computed from `seen`, and pays any wake-up that it owes. Returns false if the word
 * had changed: load it and decide again. A step that changes nothing took effect at the load.
 */
/*@
  requires sound: THE_AIO && SOUND && is_handle(handle) && is_handle_word(seen) &&
      is_handle_word(wrapped(next)) && next.generation <= WR_MAX_GENERATION + 1;
  requires current: handle == WATCHED_HANDLE && local ==> seen == handle_now.word;
  requires guarantee: handle == WATCHED_HANDLE && wrapped(next) != seen ==>
      may_step_handle(handle_now, seen, wrapped(next), handle_held);
  assigns HANDLE_STEPPING;
  ensures sound: SOUND;
  ensures stored: handle == WATCHED_HANDLE && \result && wrapped(next) != seen ?
      handle_stepped{Pre, Here}(seen, wrapped(next)) : handle_kept{Pre, Here};
  ensures no_change: wrapped(next) == seen ==> \result && handle_now == \old(handle_now);
*/
static inline bool wr_handle_commit(const wr_aio *aio, wr_io_handle *handle, wr_handle_word seen,
                                    wr_handle_word next)
{
    const uint64_t before = wr_pack_handle(seen);
    const uint64_t after = wr_pack_handle(next);
    const int events = aio->pool.events; /* read first: the step may let that backend detach */

    if (aio->pool.local) {
        wr_store64_as(handle, &handle->word, after, WR_RELAXED);
        return true;
    }
    /* Release: the targets reach the completer, and its work reaches the waiters and the owner. */
    if (after != before &&
        wr_cas64_as(handle, &handle->word, before, after, WR_RELEASE, WR_RELAXED) != before) {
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
    /*@ calls STEPS_PASSED(handle); */
    /*@
      loop invariant retries: SOUND && handle_kept{LoopEntry, Here};
      loop assigns HANDLE_STEPPING;
    */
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
    /*@
      loop invariant retries: SOUND && handle_kept{LoopEntry, Here};
      loop assigns HANDLE_STEPPING;
    */
    for (;;) {
        const wr_handle_word seen = wr_handle_load(handle);
        const wr_handle_step step = wr_handle_submit(seen, in_ring);

        if (wr_handle_commit(aio, handle, seen, step.word)) {
            return step.outcome;
        }
    }
}

#endif
