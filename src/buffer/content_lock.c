#include "buffer/content_lock.h"

#include "aio/line.h"
#include "buffer/buffer_io.h"

/*@
  requires sound: THE_AIO && SOUND && is_lock(lock);
  requires current: lock == watched_lock && local ==> seen == page_now.lock;
  requires guarantee: lock == watched_lock && next != seen ==>
      may_step_lock(page_now, seen, next, page_held);
  assigns page_now, page_held, WAKING;
  ensures sound: SOUND;
  ensures stored: lock == watched_lock && \result && next != seen ?
      lock_stepped{Pre, Here}(seen, next) : page_kept{Pre, Here};
  ensures no_change: next == seen ==> \result && page_now == \old(page_now);
*/
static bool commit_lock(const wr_aio *aio, wr_atomic64 *lock, wr_lock_word seen, wr_lock_word next)
{
    const uint64_t before = wr_pack_lock(seen);
    const uint64_t after = wr_pack_lock(next);

    if (aio->pool.local) {
        wr_store64_as(lock, lock, after, WR_RELAXED);
        return true;
    }
    /* Acquire: what earlier holders did under the lock. Release: the same, to later ones. */
    if (after != before &&
        wr_cas64_as(lock, lock, before, after, WR_ACQ_REL, WR_RELAXED) != before) {
        return false;
    }
    if ((seen.waiters && !next.waiters) || (seen.draining && !next.draining && next.reserved)) {
        wr_wake_waiters(lock, aio->pool.events);
    }
    return true;
}

static inline wr_outcome apply_to_lock(const wr_aio *aio, wr_atomic64 *lock,
                                       wr_lock_step (*step_of)(wr_lock_word))
{
    /*@ calls STEPS_PASSED(lock); */
    wr_lock_word seen;
    wr_lock_step step;

    /*@
      loop invariant retries: SOUND && page_kept{LoopEntry, Here};
      loop assigns seen, step, page_now, page_held, WAKING;
    */
    do {
        seen = wr_unpack_lock(wr_load64_as(lock, lock, WR_RELAXED));
        step = step_of(seen);
    } while (!commit_lock(aio, lock, seen, step.word));
    return step.outcome;
}

/*@
  requires attached: THE_AIO && attached && OUT(place);
  assigns place->ticket, place->first_since, place->refusals;
  ensures at_once_if_in_turn: \result == ((how & WR_TAKE_IN_TURN) != 0 ? ANSWER(wr_line_is_first) :
        ANSWER(wr_line_may_reserve));
*/
static bool is_time_to_reserve(const wr_aio *aio, wr_place *place, const wr_atomic64 *lock,
                               uint32_t how)
{
    return (how & WR_TAKE_IN_TURN) != 0 ? wr_line_is_first(aio, place, lock)
                                        : wr_line_may_reserve(aio, place, lock);
}

/*@
  requires ready: THE_AIO && READY && is_call(call) && is_lock(lock);
  TAKES_LOCK(lock == watched_lock);
  ensures passes_if_told: throughout:
      CALLS(wr_lock_acquire, passes <==> (OWN(how) & WR_TAKE_PASSING) == 0) == 0;
  ensures reserves_in_its_turn: throughout: CALLS(wr_lock_reserve) == CALLS(is_time_to_reserve,
        \result && !lock_in(ANSWER(wr_load_lock)).reserved) &&
      !CALLED(is_time_to_reserve, lock == watched_lock && page_held.reserves);
*/
WR_OFF_PATH static wr_outcome contend(wr_aio *aio, const wr_call *call, wr_atomic64 *lock,
                                      uint32_t how)
{
    const bool alone = (how & WR_TAKE_ALONE) != 0;
    wr_place place = {0, 0, 0, false};
    wr_outcome outcome = WR_STEP_SLEEP;
    bool reserved = false;

    /*@
      loop invariant retries:
          READY && frozen{Pre, Here} && the_aio.staged_count <= \at(the_aio.staged_count, Pre);
      loop invariant outcome \in {WR_STEP_SLEEP, WR_STEP_DONE, WR_STEP_REFUSED, WR_STEP_ABANDONED};
      loop invariant holdings: lock != watched_lock ? HOLDS_AS(Pre) :
          outcome == WR_STEP_DONE ? LOCKED_AS(how) : HOLDS_BUT(Pre, reserves, reserved);
      loop invariant reasons: lock == watched_lock ==> ((how & WR_TAKE_WAIT) != 0 ?
            outcome != WR_STEP_REFUSED && (outcome == WR_STEP_ABANDONED ==> may_give_up(call)) :
            outcome != WR_STEP_ABANDONED && !reserved);
      loop invariant CALLED(is_time_to_reserve) || has_no_place(place);
      loop assigns outcome, reserved, place, WAITING;
    */
    while (outcome == WR_STEP_SLEEP) {
        const wr_lock_word seen = wr_unpack_lock(wr_load64_as(lock, lock, WR_RELAXED));
        const wr_lock_step step = reserved ? wr_lock_redeem(seen, alone)
                                           : wr_lock_acquire(seen, alone, (how & WR_TAKE_WAIT) != 0,
                                                             (how & WR_TAKE_PASSING) != 0);

        if (step.outcome != WR_STEP_SLEEP) {
            outcome = commit_lock(aio, lock, seen, step.word) ? step.outcome : outcome;
            WR_TRACE_IF(outcome == WR_STEP_REFUSED, FindLocked, lock, 0, alone);
        } else if (aio->staged_count != 0) {
            WR_TRACE(FindLocked, lock, 0, alone);
            wr_aio_submit_staged(aio);
        } else if (!reserved && is_time_to_reserve(aio, &place, lock, how) && !seen.reserved) {
            reserved = commit_lock(aio, lock, seen, wr_lock_reserve(seen).word);
            WR_TRACE_IF(reserved, Reserve, lock, 0, 0);
        } else if (commit_lock(aio, lock, seen, step.word)) {
            WR_TRACE(FindLocked, lock, 0, alone);
            if (!wr_aio_sleep(aio, call, lock, wr_pack_lock(step.word), WR_COUNT_LOCK_WAIT_NS)) {
                outcome = WR_STEP_ABANDONED;
            }
        }
    }
    wr_line_leave(aio, &place);
    if (reserved && outcome == WR_STEP_ABANDONED) {
        (void)apply_to_lock(aio, lock, wr_lock_withdraw);
        WR_TRACE(Withdraw, lock, 0, 0);
        /* No flag is left that would bring an event loop its notification. */
        wr_raise_event(aio->pool.events);
    }
    return outcome;
}

wr_outcome wr_lock_word_take(wr_aio *aio, const wr_call *call, wr_atomic64 *lock, uint32_t how)
{
    const wr_lock_word seen = wr_unpack_lock(wr_load64_as(lock, lock, WR_RELAXED));
    const wr_lock_step step = wr_lock_acquire(seen, (how & WR_TAKE_ALONE) != 0, false, false);

    return step.outcome == WR_STEP_DONE && commit_lock(aio, lock, seen, step.word)
               ? WR_STEP_DONE
               : contend(aio, call, lock, how);
}

WR_HIT_PATH WR_OFF_PATH void wr_lock_word_drop(const wr_aio *aio, wr_atomic64 *lock)
{
    (void)apply_to_lock(aio, lock, wr_lock_release);
}

/* A calm lock has only sharers, if any. With its flags known, a step compiles to one addition. */
static inline bool find_calm(const wr_atomic64 *lock, wr_lock_word *seen)
{
    const uint64_t packed = wr_load64_as(lock, lock, WR_RELAXED);
    const wr_lock_word calm = {wr_unpack_lock(packed).sharers, false, false, false, false};

    *seen = calm;
    return packed == wr_pack_lock(calm);
}

bool wr_share_calm_page(wr_backend *backend, wr_buffer buffer)
{
    wr_atomic64 *lock = &backend->headers[buffer].content_lock;
    wr_lock_word seen;

    if (!find_calm(lock, &seen)) {
        return false;
    }
    const wr_lock_step step = wr_lock_acquire(seen, false, false, false);

    return step.outcome == WR_STEP_DONE && commit_lock(&backend->aio, lock, seen, step.word);
}

void wr_unlock_page(wr_backend *backend, wr_buffer buffer)
{
    wr_atomic64 *lock = &backend->headers[buffer].content_lock;
    wr_lock_word seen;

    if (!find_calm(lock, &seen) ||
        !commit_lock(&backend->aio, lock, seen, wr_lock_release(seen).word)) {
        wr_lock_word_drop(&backend->aio, lock);
    }
    WR_TRACE(Unlock, lock, buffer, 0);
}

/* A write is claimed only under the shared lock, so none can begin while this is held alone. */
/*@
  requires locked:
      THE_BACKEND && SOUND && buffer < BLOCKS && (buffer == watched ==> page_held.owns);
  assigns LOOKING;
  ensures sound: SOUND && looked{Pre, Here};
  ensures under_no_io: buffer == watched ==> (\result <==> !FLAG(IN_PROGRESS));
  ensures peeks_are_told:
      \result <==> CALLED(wr_header_raise_version, header == &the_headers[OWN(buffer)]);
*/
static bool take_page(const wr_backend *backend, wr_buffer buffer)
{
    wr_header *header = &backend->headers[buffer];
    const bool still = (wr_header_load(header).flags & WR_FLAG_IN_PROGRESS) == 0;

    WR_TRACE_IF(still, TakePage, &header->state, buffer, 0);
    WR_TRACE_IF(!still, FindBusy, &header->state, buffer, 0);
    if (still) {
        wr_header_raise_version(header);
    }
    return still;
}

static wr_outcome take_page_lock(wr_backend *backend, const wr_call *call, wr_buffer buffer,
                                 uint32_t how)
{
    wr_atomic64 *lock = &backend->headers[buffer].content_lock;
    const wr_outcome outcome = wr_lock_word_take(&backend->aio, call, lock, how);

    WR_TRACE_IF(outcome == WR_STEP_DONE && (how & WR_TAKE_ALONE) == 0, LockShared, lock, buffer, 0);
    WR_TRACE_IF(outcome == WR_STEP_DONE && (how & WR_TAKE_ALONE) != 0, LockExclusive, lock, buffer,
                0);
    return outcome;
}

/*
 * The first write is waited for without the lock, so that readers go on meanwhile. A second is
 * waited for under it, so that there is no third.
 */
/*@
  LOCKS_PAGE;
  requires locked: (how & WR_TAKE_ALONE) != 0 && (how & WR_TAKE_PASSING) == 0 &&
      (buffer == watched ==> page_held.owns);
  assigns WAITING;
  ensures ready: READY && frozen{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures locked: buffer == watched && \result != WR_STEP_DONE ? UNLOCKED : HOLDS_AS(Pre);
  ensures outcomes: (how & WR_TAKE_WAIT) == 0 ? \result == WR_STEP_REFUSED :
      \result == WR_STEP_DONE ||
      (\result == WR_STEP_ABANDONED && (buffer == watched ==> may_give_up(call)));
  ensures under_no_io: buffer == watched && \result == WR_STEP_DONE ==> !FLAG(IN_PROGRESS);
  ensures never_joins: throughout: NEVER_JOINS;
*/
WR_OFF_PATH static wr_outcome lock_after_write(wr_backend *backend, const wr_call *call,
                                               wr_buffer buffer, uint32_t how)
{
    wr_unlock_page(backend, buffer);
    if ((how & WR_TAKE_WAIT) == 0) {
        return WR_STEP_REFUSED;
    }
    if (!wr_wait_io(backend, call, buffer, false) ||
        take_page_lock(backend, call, buffer, how) != WR_STEP_DONE) {
        return WR_STEP_ABANDONED;
    }
    /*@
      loop invariant retries: READY && undisturbed{Pre, Here} && the_aio.staged_count == 0;
      loop assigns WAITING;
    */
    while (!take_page(backend, buffer)) {
        if (!wr_wait_io(backend, call, buffer, false)) {
            wr_unlock_page(backend, buffer);
            return WR_STEP_ABANDONED;
        }
    }
    return WR_STEP_DONE;
}

wr_outcome wr_lock_page(wr_backend *backend, const wr_call *call, wr_buffer buffer, uint32_t how)
{
    const wr_outcome outcome = take_page_lock(backend, call, buffer, how);

    return outcome != WR_STEP_DONE || (how & WR_TAKE_ALONE) == 0 || take_page(backend, buffer)
               ? outcome
               : lock_after_write(backend, call, buffer, how);
}

void wr_downgrade_page(wr_backend *backend, wr_buffer buffer)
{
    (void)apply_to_lock(&backend->aio, &backend->headers[buffer].content_lock, wr_lock_downgrade);
    WR_TRACE(Downgrade, &backend->headers[buffer].content_lock, buffer, 0);
}

bool wr_upgrade_page(wr_backend *backend, wr_buffer buffer)
{
    wr_atomic64 *lock = &backend->headers[buffer].content_lock;
    const bool alone = apply_to_lock(&backend->aio, lock, wr_lock_upgrade) == WR_STEP_DONE;

    WR_TRACE(Upgrade, lock, buffer, 0);
    if (alone && !take_page(backend, buffer)) {
        wr_downgrade_page(backend, buffer);
        return false;
    }
    return alone;
}

wr_held_lock *wr_held_lock_on(wr_backend *backend, wr_buffer buffer)
{
    /*@
      loop invariant i <= the_backend.lock_count && \forall integer k;
          i <= k < the_backend.lock_count ==> the_locks[k].buffer != buffer;
      loop assigns i;
      loop variant i;
    */
    for (uint32_t i = backend->lock_count; i > 0; i--) {
        if (backend->locks[i - 1].buffer == buffer) {
            return &backend->locks[i - 1];
        }
    }
    return NULL;
}
