/* In place of os/sleep.c: what must be true of a backend that blocks, and the wakes that it owes.
 */
#include "../environment/environment.h"
#include "table.h"

void check_no_wake_owed(void)
{
    CHECK((me.buffer_wakes | me.handle_wakes | me.ring_wakes) == 0,
          "a cleared waiters flag is followed by its wake");
}

void check_may_block(blocking kind)
{
    check_no_wake_owed();
    CHECK((me.claims & ~(kind == BLOCKS_ON_IO ? me.host_claims : 0)) == 0,
          "nothing waits with a claim that it could deadlock on (B21)");
    CHECK(!table.locked, "nothing blocks under a bucket's lock");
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

static bool has_waiters(const wr_atomic64 *word, uint64_t value)
{
    if (IS_IN(word, headers)) {
        return (FLAGS_OF(value) & WR_FLAG_WAITERS) != 0;
    }
    return IS_IN(word, handles) ? wr_unpack_handle(value).waiters : (value & RING_WAITERS) != 0;
}

/* It may return for no reason, so returning at once covers every case. */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen)
{
    check_blocks_now(IS_IN(word, headers) ? BLOCKS_ON_CLAIMS : BLOCKS_ON_IO);
    CHECK(me.rings == 0 && me.handle_custody == 0, "nothing sleeps with a ring's lock or an IO");
    CHECK(word == me.last_word && seen == me.last_value && has_waiters(word, seen),
          "a sleeper expects the word as it left it, with the waiters flag set");
    sleeps++;
}

void wr_os_wake_all(wr_atomic64 *word)
{
    if (WITH_HEADERS && IS_IN(word, headers) &&
        FIELD_OF(word, headers) == offsetof(wr_header, state)) {
        me.buffer_wakes &= ~ONLY(INDEX_OF(word, headers));
    } else if (WITH_HANDLES && IS_IN(word, handles)) {
        me.handle_wakes &= ~ONLY(INDEX_OF(word, handles));
    } else if (WITH_RINGS && IS_IN(word, rings)) {
        me.ring_wakes &= ~ONLY(INDEX_OF(word, rings));
    }
    wakes++;
}

/* A leaf lock's holder never blocks, so waiting for one is not blocking. */
void wr_os_back_off(uint32_t attempts)
{
    (void)attempts;
    CHECK(!table.locked, "a bucket's lock is a leaf lock");
}

uint8_t sleeps;
uint8_t wakes;
