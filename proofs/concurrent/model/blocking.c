/* In place of os/sleep.c: what must be true of a backend that blocks, and the wakes that it owes.
 */
#include "../environment/environment.h"
#include "core/patience.h"
#include "queue.h"
#include "table.h"

void check_no_wake_owed(void)
{
    CHECK((me.buffer_wakes | me.handle_wakes | me.lock_wakes) == 0,
          "a cleared waiters flag is followed by its wake");
    CHECK(me.worker_wakes == 0, "a worker that is taken out of the idle set is woken (B14)");
    CHECK(!me.event_owed, "in a pollable pool each wake raises the event");
}

/* A write runs the hooks under its claims, and one that is inline also waits for a handle. */
static set claims_allowed(blocking kind)
{
    const bool writing = kind == BLOCKS_IN_HOOK || me.writes_inline;

    return (set)FACT(kind != BLOCKS_ON_CLAIMS, me.host_claims | FACT(writing, me.output_claims));
}

void check_may_block(blocking kind)
{
    check_no_wake_owed();
    CHECK((me.claims & ~claims_allowed(kind)) == 0,
          "nothing waits with a claim that it could deadlock on (B21)");
    CHECK(!table.locked && !queue_is_locked, "nothing blocks under a leaf lock");
    CHECK(count_of(me.locks) == backend.lock_count ||
              count_of(me.locks & ~me.awaited_buffer) == backend.lock_count,
          "under a content lock that is not the host's, nothing blocks but a wait for that page's "
          "IO");
    CHECK(kind <= me.may_block, "a call blocks only as its contract allows");
}

static bool has_unsubmitted_io(void)
{
    bool found = !WITH_HANDLES && (me.defined || backend.aio.staged_count > 0);

    for (uint8_t i = 0; WITH_HANDLES && i < DEPTH; i++) {
        const wr_handle_state state = state_of(MY_SLOT * DEPTH + i);

        found |= state == WR_HANDLE_DEFINED || state == WR_HANDLE_STAGED;
    }
    return found;
}

void check_blocks_now(blocking kind)
{
    check_may_block(kind);
    CHECK(!has_unsubmitted_io(), "nothing blocks, and no hook runs, with staged IO");
}

bool patience_has_ended(void)
{
    return (shared.poisoned && !me.call.outlasts_poison) ||
           (me.call.deadline != WR_NO_DEADLINE && me.call.deadline <= shared.now);
}

void check_time_limit(uint64_t longest_ns)
{
    const uint64_t deadline = me.call.deadline;

    CHECK(!patience_has_ended() && longest_ns <= WR_LONGEST_WAIT_NS &&
              (deadline == WR_NO_DEADLINE || longest_ns <= deadline - shared.now),
          "a wait ends by the deadline, and in time to notice poison");
}

static bool lock_will_wake(uint8_t buffer)
{
    const wr_lock_word lock = wr_unpack_lock(me.last_value);

    return HAS(me.reservations, buffer) ? lock.draining : lock.waiters;
}

bool left_waiters_flag(void)
{
    const wr_atomic64 *word = me.last_word;

    if (IS_IN(word, headers)) {
        return IS_AT(word, state) ? (FLAGS_OF(me.last_value) & WR_FLAG_WAITERS) != 0
                                  : lock_will_wake(INDEX_OF(word, headers));
    }
    return IS_IN(word, handles) && wr_unpack_handle(me.last_value).waiters;
}

/* It may return for no reason, so returning at once covers every case. */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns)
{
    check_blocks_now(IS_IN(word, headers) ? BLOCKS_ON_CLAIMS : BLOCKS_ON_IO);
    CHECK(me.rings == 0 && me.handle_custody == 0, "nothing sleeps with a ring's lock or an IO");
    if (WITH_QUEUE) {
        check_worker_may_sleep(word, seen);
    } else {
        CHECK(word == me.last_word && seen == me.last_value && left_waiters_flag(),
              "a sleeper expects the word as it left it, with the waiters flag set");
        check_time_limit(longest_ns);
    }
    sleeps++;
}

void wr_os_wake_all(wr_atomic64 *word)
{
    if (WITH_HEADERS && IS_IN(word, headers)) {
        me.buffer_wakes &= ~FACT(IS_AT(word, state), ONLY(INDEX_OF(word, headers)));
        me.lock_wakes &= ~FACT(IS_AT(word, content_lock), ONLY(INDEX_OF(word, headers)));
    } else if (WITH_HANDLES && IS_IN(word, handles)) {
        me.handle_wakes &= ~ONLY(INDEX_OF(word, handles));
    } else if (WITH_QUEUE && IS_IN(word, crew)) {
        me.worker_wakes &= ~ONLY(worker_of(word));
    }
    me.event_owed = backend.aio.pool.events != WR_NO_EVENTS;
    wakes++;
}

void wr_os_raise_event(int source)
{
    CHECK(source == EVENTS, "an event is raised on the pool's source");
    me.event_owed = false;
}

/* A leaf lock's holder never blocks, so waiting for one is not blocking. */
void wr_os_back_off(uint32_t attempts)
{
    (void)attempts;
    CHECK(!table.locked && !queue_is_locked, "nothing spins under a leaf lock");
}

uint8_t sleeps;
uint8_t wakes;
