/* The host takes a content lock, in any mode, or drops one; rightly or wrongly. */
#include "../environment/contracts.h"

static void check_holding(wr_buffer buffer, bool alone)
{
    CHECK(HAS(me.sole_locks, buffer) == alone, "a lock is held in the mode that was asked for");
    others_change_buffer((uint8_t)buffer);
    CHECK(!alone || (FLAGS_OF(shared.state[buffer]) & WR_FLAG_IN_PROGRESS) == 0,
          "no IO is in progress on a page whose exclusive lock is given");
    CHECK(HAS(me.versions_raised, buffer) == alone, "exactly an exclusive lock ends every peek");
    CHECK(!IS_SPOILT(shared.state[buffer]), "a spoilt page is not given to a host");
    expected_locks |= ONLY(buffer);
    if (alone && reference_waits > 0) {
        PROBE("the exclusive lock is given after a wait for a write");
    }
    if (!alone && sleeps > 0) {
        PROBE("the shared lock is given after a sleep");
    }
}

static void check_lock(wr_buffer buffer, uint32_t mode)
{
    const bool tries = (mode & WR_LOCK_TRY) != 0;
    const bool allowed = host_has_pinned(buffer) && !HAS(me.locks, buffer) &&
                         mode <= (WR_LOCK_EXCLUSIVE | WR_LOCK_TRY) && (tries || me.claims == 0);
    const bool was_valid = is_deliverable(buffer);
    const wr_status status = wr_lock_buffer(&backend, buffer, mode);

    if (status == WR_OK) {
        CHECK(allowed && !abandoned, "locking is refused exactly when it is misused");
        check_holding(buffer, (mode & WR_LOCK_EXCLUSIVE) != 0);
    } else if (allowed && was_valid && (status == WR_ERR_LOG || status == WR_ERR_STATE)) {
        CHECK(IS_SPOILT(me.seen_state[buffer]), "locking is refused exactly when it is misused");
        PROBE("the page is spoilt");
    } else if (allowed && was_valid && tries) {
        CHECK(status == (shared.poisoned ? WR_ERR_POISONED : WR_BUSY),
              "a try fails only as busy, or poisoned");
        PROBE("the lock is busy");
    } else if (allowed && was_valid) {
        CHECK(reports_abandonment(status) && (abandoned || me.withdrew || left_waiters_flag()),
              "a waiter gives up only once it has set the waiters flag");
        abandoned = true;
        PROBE("the wait is abandoned");
        if (me.withdrew) {
            PROBE("a reservation is withdrawn");
        }
    }
}

static void check_unlock(wr_buffer buffer)
{
    const bool allowed = buffer < BUFFERS && HAS(me.locks, buffer);
    const wr_held_lock held = listed_lock(buffer);
    const bool has_record =
        held.split && held.record_end != 0 && held.record_end != backend.last_logged;
    const bool past_saving =
        held.change == WR_CHANGE_REFUSED && (held.undo == WR_UNDO_NONE || has_record);
    const char filling = (char)nondet_bool();
    const bool image_lost = held.change == WR_CHANGE_OFFERED && filling != 0;

    if (allowed) {
        pages[buffer * BLOCK_SIZE + any_up_to(BLOCK_SIZE - 1)] = filling;
    }
    const wr_status status = wr_unlock_buffer(&backend, buffer);

    CHECK(allowed && !image_lost ? (status == WR_OK) != past_saving : status == WR_ERR_STATE,
          "unlocking is refused exactly when it is misused");
    CHECK(me.spoilt == (allowed && (past_saving ||
                                    (held.change != WR_CHANGE_OPEN && held.undo == WR_UNDO_DISCARD))
                            ? ONLY(buffer)
                            : 0),
          "unlocking spoils exactly a page with an unwanted change that no copy can undo");
    if (allowed) {
        expected_locks &= ~ONLY(buffer);
    }
    if (allowed && HAS_WOKEN) {
        PROBE("a lock is dropped, and a sleeper is woken");
    }
}

int main(void)
{
    const bool locking = nondet_bool();
    const uint32_t mode = nondet_uint32();
    const contract call = locking && (mode & WR_LOCK_TRY) == 0 ? MAY_WAIT_ON_CLAIMS : NEVER_BLOCKS;

    enter(call);
    const wr_buffer buffer = nondet_uint32();

    if (locking) {
        check_lock(buffer, mode);
    } else {
        check_unlock(buffer);
    }
    leave(call);
}
