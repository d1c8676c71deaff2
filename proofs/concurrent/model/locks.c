/* Accesses to a content lock, and to the log position that it guards. */
#include "../environment/environment.h"

uint32_t lock_view(uint8_t buffer, uint64_t word)
{
    const wr_lock_word lock = wr_unpack_lock(word);

    return FACT(lock.exclusive, LOCK_EXCLUSIVE) | FACT(lock.waiters, LOCK_WAITERS) |
           FACT(lock.reserved, LOCK_RESERVED) | FACT(lock.draining, LOCK_DRAINING) |
           FACT(HAS(me.reservations, buffer), LOCK_RESERVES) |
           FACT(HAS(me.locks & ~me.sole_locks, buffer), LOCK_SHARES) |
           FACT(HAS(me.sole_locks, buffer), LOCK_OWNS) | FACT(lock.sharers > 0, LOCK_ANY_SHARER) |
           FACT(lock.sharers > 1, LOCK_MANY_SHARERS) |
           FACT(lock.sharers == WR_MAX_SHARERS, LOCK_ALL_SHARERS);
}

uint32_t page_view(uint8_t buffer, uint64_t state)
{
    return (FLAGS_OF(state) & PAGE_FLAGS) | FACT(HAS(me.locks, buffer), PAGE_LOCKED) |
           FACT(HAS(me.sole_locks, buffer), PAGE_ALONE) |
           FACT(HAS(me.claims | me.buffer_custody, buffer), PAGE_IO);
}

uint64_t lock_load(const wr_atomic64 *word)
{
    const uint8_t buffer = INDEX_OF(word, headers);

    others_change_lock(buffer);
    me.last_word = word;
    return me.last_value = shared.lock[buffer];
}

void lock_store(const wr_atomic64 *word, uint64_t value)
{
    const uint8_t buffer = INDEX_OF(word, headers);
    const wr_lock_word old = wr_unpack_lock(shared.lock[buffer]);
    const wr_lock_word new = wr_unpack_lock(value);
    const uint32_t before = lock_view(buffer, shared.lock[buffer]);
    const uint32_t change = FACT(new.sharers == old.sharers, LOCK_SAME_SHARERS) |
                            FACT(new.sharers == (uint64_t)old.sharers + 1, LOCK_SHARER_MORE) |
                            FACT((uint64_t)new.sharers + 1 == old.sharers, LOCK_SHARER_LESS);

    /* Others have had their turn at the page before the lock changes hands. */
    others_change_buffer(buffer);
    me.locks ^=
        FACT((new.sharers != old.sharers) != (new.exclusive != old.exclusive), ONLY(buffer));
    me.reservations ^= FACT(new.reserved != old.reserved, ONLY(buffer));
    me.sole_locks ^= FACT(new.exclusive != old.exclusive, ONLY(buffer));
    CHECK(lock_guarantee(before, lock_view(buffer, value), change),
          "a store to a content lock is a step of the specification");
    CHECK(me.pins[buffer] > 0, "a content lock is taken and dropped under a pin");
    me.lock_wakes |= WAKE_OWED(
        (old.waiters && !new.waiters) || (old.draining && !new.draining &&new.reserved), buffer);
    me.withdrew |= old.reserved && !new.reserved && !HAS(me.locks, buffer);
    shared.lock[buffer] = me.last_value = value;
}

void position_store(uint8_t buffer, uint64_t position)
{
    const uint32_t view = page_view(buffer, shared.state[buffer]);

    CHECK(page_may_set_position(view),
          "a log position is set only under the exclusive lock, or by the page's reader");
    CHECK((view & PAGE_VALID) != 0 ? position >= shared.position[buffer] && position <= UINT8_MAX
                                   : position == 0,
          "a page's log position begins at 0, and only rises");
    shared.position[buffer] = (uint8_t)position;
}
