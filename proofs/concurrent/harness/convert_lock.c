/* The host upgrades or downgrades a lock, or tries for a cleanup lock; rightly or wrongly. */
#include "../environment/contracts.h"

static void check_page_is_still(uint8_t buffer)
{
    others_change_buffer(buffer);
    CHECK(HAS(me.sole_locks, buffer) && (FLAGS_OF(shared.state[buffer]) & WR_FLAG_IN_PROGRESS) == 0,
          "no IO is in progress on a page whose exclusive lock is given");
}

static void check_upgrade(uint8_t buffer)
{
    const bool allowed = HAS(me.locks & ~me.sole_locks, buffer);
    const wr_status status = wr_upgrade_lock(&backend, buffer);

    CHECK(allowed == (status != WR_ERR_STATE), "an upgrade is refused exactly when it is misused");
    if (status == WR_OK) {
        check_page_is_still(buffer);
        PROBE("a lock is upgraded");
    } else if (allowed) {
        CHECK(!HAS(me.sole_locks, buffer), "an upgrade that fails leaves the lock shared");
        PROBE("an upgrade is busy");
    }
}

static void check_downgrade(uint8_t buffer)
{
    const bool was_alone = HAS(me.sole_locks, buffer);

    if (wr_downgrade_lock(&backend, buffer) == WR_OK) {
        CHECK(was_alone && !HAS(me.sole_locks, buffer), "a downgrade leaves the lock shared");
        PROBE("a lock is downgraded");
    }
}

static void check_cleanup(uint8_t buffer)
{
    if (wr_lock_for_cleanup(&backend, buffer, WR_LOCK_TRY) == WR_OK) {
        CHECK(HAS(me.seen_sole_pin, buffer), "a cleanup lock has been held under the only pin");
        check_page_is_still(buffer);
        expected_locks |= ONLY(buffer);
        PROBE("a cleanup lock is given");
    }
}

int main(void)
{
    const uint8_t buffer = any_up_to(BUFFERS - 1);

    enter(NEVER_BLOCKS);
    if (nondet_bool()) {
        check_upgrade(buffer);
    } else if (nondet_bool()) {
        check_downgrade(buffer);
    } else {
        check_cleanup(buffer);
    }
    leave(NEVER_BLOCKS);
}
