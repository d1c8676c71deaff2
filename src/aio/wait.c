#include "aio/handle_word.h"

#define RING_HELD 0x1U
#define RING_WAITERS 0x2U

/*
 * DONE with the lock. One that has slept is REFUSED, and goes back to its handle, which may be
 * finished, and not to the lock.
 */
/*@
  requires ready: THE_AIO && READY && is_call(call) && the_aio.staged_count == 0;
  requires a_ring: \exists integer slot; 0 <= slot < SLOTS && ring == &the_rings[slot];
  assigns HANDLE_STEPPING;
  ensures supplied: SUPPLIED && handle_advanced{Pre, Here};
  ensures outcomes: \result == WR_STEP_DONE || \result == WR_STEP_REFUSED ||
      (\result == WR_STEP_ABANDONED && wait && may_give_up(call));
  ensures locked: handle_held.ring <==> \result == WR_STEP_DONE && ring == WATCHED_RING && !local;
  ensures sleeps_if_told: (CALLED(wr_aio_sleep) <==> wait && \result != WR_STEP_DONE) &&
      (\result == WR_STEP_ABANDONED <==> CALLED(wr_aio_sleep, !\result)) &&
      (!wait ==> CALLS(wr_cas_ring) <= 1);
*/
static wr_outcome lock_ring(wr_aio *aio, const wr_call *call, wr_ring *ring, bool wait)
{
    if (aio->pool.local) {
        return WR_STEP_DONE;
    }
    /*@
      loop invariant retries: SOUND && handle_kept{Pre, Here};
      loop invariant !wait ==> CALLS(wr_cas_ring) == 0;
      loop assigns HANDLE_STEPPING;
    */
    for (;;) {
        /* Acquire: the ring's head, as the last holder left it. */
        const uint64_t seen = wr_cas64_as(ring, &ring->lock, 0, RING_HELD, WR_ACQUIRE, WR_RELAXED);

        if (seen == 0) {
            WR_TRACE(LockRing, NULL, 0, 0);
            return WR_STEP_DONE;
        }
        if (!wait || wr_cas64_as(ring, &ring->lock, seen, seen | RING_WAITERS, WR_RELAXED,
                                 WR_RELAXED) == seen) {
            WR_TRACE(FindRingLocked, NULL, 0, 0);
            return !wait || wr_aio_sleep(aio, call, &ring->lock, seen | RING_WAITERS,
                                         WR_COUNT_IO_WAIT_NS)
                       ? WR_STEP_REFUSED
                       : WR_STEP_ABANDONED;
        }
    }
}

static void unlock_ring(const wr_aio *aio, wr_ring *ring)
{
    if (aio->pool.local) {
        return;
    }
    /* Release: the next holder must see what was completed, or it waits for that in the kernel. */
    const uint64_t seen = wr_exchange64_as(ring, &ring->lock, 0, WR_RELEASE);

    WR_TRACE(UnlockRing, NULL, 0, 0);
    if ((seen & RING_WAITERS) != 0) {
        wr_wake_waiters(&ring->lock, aio->pool.events);
    }
}

/* Bounded, so that an owner who keeps submitting cannot keep another backend here. */
/*@
  requires sound: THE_AIO && SOUND && may_block && holds_ring(ring);
  assigns COMPLETING, REAPING;
  ensures sound: SOUND && undisturbed{Pre, Here} && handle_undisturbed{Pre, Here};
*/
static void take_completions(wr_aio *aio, wr_ring *ring)
{
    /*@ calls uring_take; */
    wr_io_completion completion;

    if (!aio->pool.method->has_ring) {
        return;
    }
    /*@
      loop invariant i <= DEPTH && SOUND && undisturbed{Pre, Here} && handle_undisturbed{Pre, Here};
      loop invariant completions_seen == (uint32_t)(\at(completions_seen, Pre) + i);
      loop assigns i, completion, COMPLETING, REAPING;
      loop variant DEPTH - i;
    */
    for (uint32_t i = 0; i < aio->pool.depth && aio->pool.method->take(ring, &completion); i++) {
        const wr_io_result result = wr_result_of_completion(completion.result);

        WR_TRACE(TakeCompletion, NULL, completion.handle, result.bytes / aio->pool.block_size);
        WR_TAKE(io, completion.handle);
        (void)wr_aio_complete(aio, completion.handle, result);
    }
}

/*@
  requires a_handle: THE_AIO && attached && handle < HANDLES;
  assigns \nothing;
  ensures its_owners: \result == &the_rings[handle / DEPTH] && 0 <= handle / DEPTH < SLOTS;
*/
static wr_ring *ring_of(const wr_aio *aio, uint32_t handle)
{
    return &aio->pool.rings[handle / aio->pool.depth];
}

static wr_handle_step await_step(wr_handle_word seen, uint64_t ref)
{
    return wr_handle_await(seen, seen.generation == wr_ref_generation(ref));
}

/*@
  requires sound: THE_AIO && SOUND;
  assigns handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here};
  ensures pending: \result == WR_STEP_REAP || \result == WR_STEP_SLEEP ==> handle_in(ref) < HANDLES;
  ensures in_a_ring: \result == WR_STEP_REAP ==> ringed;
  ensures as_it_is: handle_in(ref) == watched_handle < HANDLES ==>
      (has_ended(ref) ? \result == WR_STEP_FINISHED : \result == (STATE <= WR_HANDLE_HANDED_OUT ?
          WR_STEP_REFUSED : handle_now.word.in_ring ? WR_STEP_REAP : WR_STEP_SLEEP));
*/
static wr_outcome peek_at(const wr_aio *aio, uint64_t ref)
{
    const uint32_t handle = wr_ref_handle(ref);

    return handle < aio->pool.handle_count
               ? await_step(wr_handle_load(&aio->pool.handles[handle]), ref).outcome
               : WR_STEP_REFUSED;
}

static bool is_pending(const wr_aio *aio, uint64_t ref)
{
    const wr_outcome outcome = peek_at(aio, ref);

    return outcome == WR_STEP_REAP || outcome == WR_STEP_SLEEP;
}

/* False if the call's patience had run out, so that this was only a look. */
/*@
  requires sound:
      THE_AIO && SOUND && is_call(call) && may_block && ringed && handle_in(ref) < HANDLES;
  requires a_completion_will_come: holds_ring(&the_rings[handle_in(ref) / DEPTH]) &&
      (handle_in(ref) == watched_handle ==> handle_now.word.in_ring);
  assigns WAKING, REAPING;
  ensures sound: SOUND;
  ensures with_reason: !\result ==> may_give_up(call);
*/
static bool wait_in_kernel(wr_aio *aio, const wr_call *call, uint64_t ref)
{
    /*@ calls uring_wait; */
    wr_ring *ring = ring_of(aio, wr_ref_handle(ref));
    const uint64_t start = wr_os_now();
    const uint64_t patience = wr_aio_patience(aio, call, start);
    const bool ready = aio->pool.method->wait(ring, patience);

    (void)ready;
    WR_TRACE_IF(!ready, WaitTimesOut, NULL, 0, 0);
    wr_aio_end_wait(aio, start, patience, WR_COUNT_IO_WAIT_NS);
    return patience != 0;
}

/* False if the wait is abandoned. */
/*@
  requires ready:
      THE_AIO && READY && is_call(call) && the_aio.staged_count == 0 && handle_in(ref) < HANDLES;
  assigns COMPLETING, REAPING;
  ensures waited: WAITED;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures only_with_io_pending:
      GIVEN(lock_ring, wait) && (!\result <==> ANSWER(lock_ring) == WR_STEP_ABANDONED ||
        (CALLED(wait_in_kernel, !\result) && ANSWER(peek_at) \in {WR_STEP_REAP, WR_STEP_SLEEP}));
*/
static bool reap_for(wr_aio *aio, const wr_call *call, uint64_t ref)
{
    wr_ring *ring = ring_of(aio, wr_ref_handle(ref));
    const wr_outcome locked = lock_ring(aio, call, ring, true);

    if (locked != WR_STEP_DONE) {
        return locked != WR_STEP_ABANDONED;
    }
    /* The last holder may have completed it, and then no completion may ever come. */
    const bool patient = peek_at(aio, ref) != WR_STEP_REAP || wait_in_kernel(aio, call, ref);

    take_completions(aio, ring);
    unlock_ring(aio, ring);
    if (patient || !is_pending(aio, ref)) {
        return true;
    }
    WR_TRACE(AbandonCall, NULL, 0, 0);
    return false;
}

wr_outcome wr_aio_wait(wr_aio *aio, const wr_call *call, uint64_t ref)
{
    if (wr_ref_handle(ref) >= aio->pool.handle_count) {
        return WR_STEP_REFUSED;
    }
    wr_io_handle *handle = &aio->pool.handles[wr_ref_handle(ref)];

    wr_aio_submit_staged(aio);
    /*@
      loop invariant retries: WAITED;
      loop assigns COMPLETING, REAPING;
    */
    for (;;) {
        const wr_handle_word seen = wr_handle_load(handle);
        const wr_handle_step step = await_step(seen, ref);

        if (!wr_handle_commit(aio, handle, seen, step.word)) {
            continue;
        }
        WR_TRACE(AwaitHandle, &handle->word, wr_ref_handle(ref), 0);
        if (step.outcome != WR_STEP_REAP && step.outcome != WR_STEP_SLEEP) {
            return step.outcome;
        }
        if (step.outcome == WR_STEP_REAP
                ? !reap_for(aio, call, ref)
                : !wr_aio_sleep(aio, call, &handle->word, wr_pack_handle(step.word),
                                WR_COUNT_IO_WAIT_NS)) {
            return WR_STEP_ABANDONED;
        }
    }
}

void wr_aio_poll_ring(wr_aio *aio, uint32_t handle)
{
    wr_ring *ring = ring_of(aio, handle);

    WR_TRACE(CallPoll, NULL, handle, 0);
    wr_aio_submit_staged(aio);
    if (lock_ring(aio, &WR_PATIENT_CALL, ring, false) == WR_STEP_DONE) {
        take_completions(aio, ring);
        unlock_ring(aio, ring);
    }
}

bool wr_aio_poll(wr_aio *aio, uint64_t ref)
{
    if (!is_pending(aio, ref)) {
        return true;
    }
    wr_aio_poll_ring(aio, wr_ref_handle(ref));
    return !is_pending(aio, ref);
}
