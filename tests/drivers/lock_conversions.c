/* Upgrades, downgrades and cleanup locks. */
#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/device.h"
#include "support/gate.h"
#include "support/log_rig.h"
#include "support/raw_calls.h"

SLEEP_UNTIL_WOKEN

enum {
    PAGE = 3,
    FRAMES = 8
};

static bool another_can_lock(uint32_t mode)
{
    wr_backend *other = rig_attach();
    const wr_status status = wr_lock_buffer(other, pin(other, PAGE), mode | WR_LOCK_TRY);
    CHECK(status == WR_OK || status == WR_BUSY);
    OK(wr_release_all(other));
    OK(wr_backend_detach(other));
    return status == WR_OK;
}

static bool is_shared(void)
{
    return another_can_lock(WR_LOCK_SHARED) && !another_can_lock(WR_LOCK_EXCLUSIVE);
}

static void share_block(wr_backend *backend, uint64_t block)
{
    check_latest(backend, 0, block);
}

/* ---- Upgrading and downgrading -------------------------------------------------------------- */

static void upgrade_change_and_downgrade(uint32_t flags)
{
    GATED_RIG_OPEN(.blocks = FRAMES, .flags = flags);
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_SHARED);
    for (int round = 0; round < 3; round++) {
        FAILS(rig.backend, wr_mark_dirty(rig.backend, buffer, 0), WR_ERR_STATE);
        OK(wr_upgrade_lock(rig.backend, buffer));
        CHECK(flags == WR_POOL_LOCAL || !another_can_lock(WR_LOCK_SHARED));
        change_locked(rig.backend, buffer, 0, PAGE);
        OK(wr_downgrade_lock(rig.backend, buffer));
        CHECK(flags == WR_POOL_LOCAL || is_shared());
    }
    release(rig.backend, buffer);
    EQUAL(census().locked, 0);
    checkpoint_and_check(rig.backend);
    rig_close();
}

SYNC_CASE(a_lock_goes_up_and_down_without_being_let_go)
{
    upgrade_change_and_downgrade(0);
    upgrade_change_and_downgrade(WR_POOL_LOCAL);
}

SYNC_CASE(only_a_lock_that_is_held_in_the_other_mode_can_change)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    wr_backend *other = rig_attach();
    const wr_buffer buffer = pin_valid(other, PAGE);
    EQUAL(pin_locked(rig.backend, PAGE, WR_LOCK_SHARED), buffer);
    FAILS(other, wr_upgrade_lock(other, buffer), WR_ERR_STATE);
    FAILS(rig.backend, wr_downgrade_lock(rig.backend, buffer), WR_ERR_STATE);
    CHECK(wr_upgrade_lock(rig.backend, FRAMES) < 0 && is_explained(wr_last_error(rig.backend)));
    CHECK(wr_downgrade_lock(other, WR_NO_BUFFER) < 0 && is_explained(wr_last_error(other)));
    CHECK(is_shared());
    OK(wr_upgrade_lock(rig.backend, buffer));
    FAILS(other, wr_downgrade_lock(other, buffer), WR_ERR_STATE);
    FAILS(rig.backend, wr_upgrade_lock(rig.backend, buffer), WR_ERR_STATE);
    CHECK(!another_can_lock(WR_LOCK_SHARED));
    OK(wr_release_all(rig.backend));
    EQUAL(census().locked, 0);
    OK(wr_unpin_buffer(other, buffer));
    OK(wr_backend_detach(other));
    rig_close();
}

SYNC_CASE(an_upgrade_is_busy_beside_another_reader_and_stays_shared)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    wr_backend *other = rig_attach();
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_SHARED);
    EQUAL(pin_locked(other, PAGE, WR_LOCK_SHARED), buffer);
    EQUAL(wr_upgrade_lock(rig.backend, buffer), WR_BUSY);
    EQUAL(wr_upgrade_lock(other, buffer), WR_BUSY);
    release(other, buffer);
    CHECK(is_shared());
    OK(wr_upgrade_lock(rig.backend, buffer));
    release(rig.backend, buffer);
    OK(wr_backend_detach(other));
    rig_close();
}

SYNC_CASE(an_upgrade_is_busy_while_the_page_is_being_written)
{
    wr_start_result result = WR_IN_PROGRESS;
    WRITE_DEVICE_OPEN(.blocks = FRAMES);
    load(rig.backend, PAGE, 1);
    start_writes(rig.backend, PAGE, 1);
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_SHARED);
    EQUAL(wr_upgrade_lock(rig.backend, buffer), WR_BUSY);
    CHECK(is_shared());
    device_finish_all();
    OK(wr_upgrade_lock(rig.backend, buffer));
    change_locked(rig.backend, buffer, 0, PAGE);
    OK(wr_downgrade_lock(rig.backend, buffer));

    /* So it is if the host itself is writing. */
    OK(wr_start_buffer_io(rig.backend, buffer, WR_IO_OUTPUT, NULL, &result));
    EQUAL(result, WR_READY_FOR_IO);
    EQUAL(wr_upgrade_lock(rig.backend, buffer), WR_BUSY);
    OK(wr_terminate_buffer_io(rig.backend, buffer, 0));
    release(rig.backend, buffer);
    rig_close_unsaved();
}

SYNC_CASE(a_waiting_writer_gets_in_neither_on_the_way_up_nor_down)
{
    test_task writer;
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_SHARED);
    task_start(&writer, change_block, PAGE);
    await_reservation(PAGE);
    OK(wr_upgrade_lock(rig.backend, buffer));
    EQUAL(change_locked(rig.backend, buffer, 0, PAGE), 1);
    OK(wr_downgrade_lock(rig.backend, buffer));
    nap();
    EQUAL(page_version(wr_buffer_page(rig.backend, buffer), 0, PAGE), 1);
    release(rig.backend, buffer);
    task_join(&writer);
    EQUAL(GET(disk->latest[0][PAGE]), 2);
    rig_close_unsaved();
}

SYNC_CASE(a_downgrade_lets_every_waiting_reader_in_and_a_checkpoint_too)
{
    test_task waiters[4];
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_EXCLUSIVE);
    change_locked(rig.backend, buffer, 0, PAGE);
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_start_blocked(&waiters[i], i == 1 ? checkpoint_task : share_block, PAGE);
    }
    OK(wr_downgrade_lock(rig.backend, buffer));
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_join(&waiters[i]);
    }
    EQUAL(GET(disk->synced[0][PAGE]), 1);
    release(rig.backend, buffer);
    rig_close();
}

SYNC_CASE(a_downgrade_lets_a_checkpoint_pass_a_waiting_writer)
{
    test_task writer, checkpoint;
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_SHARED);
    task_start(&writer, change_block, PAGE);
    await_reservation(PAGE);
    OK(wr_upgrade_lock(rig.backend, buffer));
    change_locked(rig.backend, buffer, 0, PAGE);
    task_start_blocked(&checkpoint, checkpoint_task, 0);
    OK(wr_downgrade_lock(rig.backend, buffer));
    task_join(&checkpoint);
    EQUAL(GET(disk->synced[0][PAGE]), 1);
    release(rig.backend, buffer);
    task_join(&writer);
    rig_close_unsaved();
}

static char *first_of(wr_buffer buffer)
{
    return wr_buffer_page(rig.backend, buffer);
}

SYNC_CASE(a_downgrade_ends_the_change_unless_that_would_take_it_back)
{
    wr_log_position end = 0;
    use_log_hooks();
    RIG_OPEN(.blocks = FRAMES);
    create_log((wr_log_config){.buffer_size = 2 * BLOCK});
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_EXCLUSIVE);
    OK(wr_begin_change(rig.backend, buffer));
    *first_of(buffer) = 'a';
    OK(wr_mark_dirty(rig.backend, buffer, append(rig.backend, 10)));
    OK(wr_downgrade_lock(rig.backend, buffer));
    FAILS(rig.backend, wr_cancel_change(rig.backend, buffer), WR_ERR_STATE);

    OK(wr_upgrade_lock(rig.backend, buffer));
    OK(wr_begin_change(rig.backend, buffer));
    *first_of(buffer) = 'b';
    FAILS(rig.backend, try_append(rig.backend, 2 * BLOCK, &end), WR_ERR_ARGUMENT);
    FAILS(rig.backend, wr_downgrade_lock(rig.backend, buffer), WR_ERR_STATE);
    CHECK(!another_can_lock(WR_LOCK_SHARED));
    EQUAL(*first_of(buffer), 'b');
    OK(wr_cancel_change(rig.backend, buffer));
    OK(wr_downgrade_lock(rig.backend, buffer));
    OK(wr_release_all(rig.backend));
    EQUAL(first_byte(rig.backend, 0, PAGE), 'a');
    OK(wr_checkpoint(rig.backend, NULL));
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

static void read_then_change(wr_backend *backend, uint64_t member)
{
    for (int changes = 0; changes < 150;) {
        if (member == 0) {
            change(backend, 0, PAGE);
            write_block(backend, PAGE);
            changes++;
            continue;
        }
        const wr_buffer buffer = pin_locked(backend, PAGE, WR_LOCK_SHARED);
        uint64_t version = page_version(wr_buffer_page(backend, buffer), 0, PAGE);
        const wr_status status = wr_upgrade_lock(backend, buffer);
        CHECK(status == WR_OK || status == WR_BUSY);
        if (status == WR_OK) {
            EQUAL(GET(disk->latest[0][PAGE]), version);
            version = change_locked(backend, buffer, 0, PAGE);
            OK(wr_downgrade_lock(backend, buffer));
            changes++;
        }
        EQUAL(page_version(wr_buffer_page(backend, buffer), 0, PAGE), version);
        release(backend, buffer);
        CHECK(status == WR_OK || usleep(20) == 0);
    }
}

SYNC_CASE(nobody_comes_between_a_read_and_the_change_that_it_upgrades_to)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    task_run_four(read_then_change);
    EQUAL(GET(disk->latest[0][PAGE]), 4 * 150);
    checkpoint_and_check(rig.backend);
    rig_close();
}

/* ---- Cleanup locks -------------------------------------------------------------------------- */

SYNC_CASE(a_cleanup_lock_needs_one_pin_on_a_valid_page_that_it_has_not_locked)
{
    for (uint32_t flags = 0; flags <= WR_POOL_LOCAL; flags++) {
        GATED_RIG_OPEN(.blocks = FRAMES, .flags = flags);
        wr_backend *backend = rig.backend;
        const wr_buffer buffer = pin_valid(backend, PAGE), claimed = claim(backend, 0);
        FAILS(backend, wr_lock_for_cleanup(backend, buffer, 0), WR_ERR_STATE);
        OK(wr_terminate_buffer_io(backend, claimed, 0));
        FAILS(backend, wr_lock_for_cleanup(backend, claimed, 0), WR_ERR_STATE);
        FAILS(backend, wr_lock_for_cleanup(backend, FRAMES, 0), WR_ERR_ARGUMENT);
        FAILS(backend, wr_lock_for_cleanup(backend, buffer, 0x4), WR_ERR_ARGUMENT);
        for (uint32_t mode = 0; mode <= WR_LOCK_TRY; mode += WR_LOCK_TRY) {
            EQUAL(pin(backend, PAGE), buffer);
            FAILS(backend, wr_lock_for_cleanup(backend, buffer, mode), WR_ERR_STATE);
            OK(wr_unpin_buffer(backend, buffer));
            OK(wr_lock_for_cleanup(backend, buffer, mode));
            FAILS(backend, wr_lock_for_cleanup(backend, buffer, mode), WR_ERR_STATE);
            change_locked(backend, buffer, 0, PAGE);
            OK(wr_unlock_buffer(backend, buffer));
        }
        OK(wr_release_all(backend));
        FAILS(backend, wr_lock_for_cleanup(backend, buffer, 0), WR_ERR_STATE);
        EQUAL(census().locked, 0);
        rig_close_unsaved();
    }
}

static void clean_up(wr_backend *backend, uint64_t block)
{
    const wr_buffer buffer = pin_valid(backend, block);
    wr_status status = WR_OK;
    while ((status = wr_lock_for_cleanup(backend, buffer, 0)) == WR_BUSY) {
        nap();
    }
    OK(status);
    change_locked(backend, buffer, 0, block);
    release(backend, buffer);
}

SYNC_CASE(a_cleanup_waits_without_the_lock_until_the_last_other_pin_goes)
{
    test_task cleaner;
    GATED_RIG_OPEN(.blocks = FRAMES);
    wr_backend *other = rig_attach();
    const wr_buffer buffer = pin_valid(rig.backend, PAGE);
    EQUAL(pin(other, PAGE), buffer);
    task_start_blocked(&cleaner, clean_up, PAGE);
    change(rig.backend, 0, PAGE);
    OK(wr_unpin_buffer(rig.backend, buffer));
    checkpoint_and_check(rig.backend);
    EQUAL(GET(disk->latest[0][PAGE]), 1);
    OK(wr_release_all(other));
    task_join(&cleaner);
    EQUAL(GET(disk->latest[0][PAGE]), 2);
    OK(wr_backend_detach(other));
    rig_close_unsaved();
}

SYNC_CASE(a_cleanup_that_tries_or_times_out_leaves_nothing_behind)
{
    test_task cleaner;
    GATED_RIG_OPEN(.blocks = FRAMES);
    wr_backend *other = rig_attach();
    const wr_buffer buffer = pin_valid(rig.backend, PAGE);
    EQUAL(pin(other, PAGE), buffer);
    EQUAL(wr_lock_for_cleanup(rig.backend, buffer, WR_LOCK_TRY), WR_BUSY);
    wr_backend *const turns[] = {rig.backend, other, rig.backend};
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        const uint64_t deadline = allow_milliseconds(turns[i], 5);
        FAILS(turns[i], wr_lock_for_cleanup(turns[i], buffer, 0), WR_ERR_TIMEOUT);
        AT_LEAST(monotonic_time(), deadline);
        EQUAL(census().locked, 0);
    }
    task_start_blocked(&cleaner, clean_up, PAGE);
    OK(wr_unpin_buffer(rig.backend, buffer));
    OK(wr_unpin_buffer(other, buffer));
    task_join(&cleaner);
    OK(wr_backend_detach(other));
    rig_close_unsaved();
}

/* Each would wait for the other's pin. */
SYNC_CASE(a_second_cleanup_is_busy_while_one_waits)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer buffer = pin_valid(rig.backend, PAGE);
    wr_backend *other = rig_attach();
    EQUAL(pin(other, PAGE), buffer);
    const pid_t cleaner = process_start(clean_up, PAGE);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    wr_status status = WR_OK;
    while ((status = wr_lock_for_cleanup(rig.backend, buffer, 0)) == WR_ERR_TIMEOUT) {
        nap();
    }
    EQUAL(status, WR_BUSY);
    OK(wr_unpin_buffer(other, buffer));
    OK(wr_unpin_buffer(rig.backend, buffer));
    process_join(cleaner);
    OK(wr_backend_detach(other));
    rig_close_unsaved();
}

static void clean_up_beside_next_page(wr_backend *backend, uint64_t block)
{
    const wr_buffer next = pin_valid(backend, block + 1);
    clean_up(backend, block);
    OK(wr_unpin_buffer(backend, next));
}

SYNC_CASE(a_cleanup_gives_way_to_an_earlier_one_whose_page_it_has_pinned)
{
    test_task cleaner;
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer theirs = pin_valid(rig.backend, PAGE), ours = pin_valid(rig.backend, PAGE + 1);
    wr_backend *other = rig_attach();
    EQUAL(pin(other, PAGE), theirs);
    EQUAL(pin(other, PAGE + 1), ours);
    task_start(&cleaner, clean_up_beside_next_page, PAGE);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    wr_status status = WR_OK;
    while ((status = wr_lock_for_cleanup(rig.backend, ours, 0)) == WR_ERR_TIMEOUT) {
        nap();
    }
    EQUAL(status, WR_BUSY);
    OK(wr_unpin_buffer(rig.backend, theirs));
    FAILS(rig.backend, wr_lock_for_cleanup(rig.backend, ours, 0), WR_ERR_TIMEOUT);
    OK(wr_release_all(other));
    OK(wr_backend_detach(other));
    task_join(&cleaner);
    OK(wr_lock_for_cleanup(rig.backend, ours, 0));
    release(rig.backend, ours);
    rig_close_unsaved();
}

/* Whoever has the page pinned may be waiting for that lock. */
SYNC_CASE(a_cleanup_only_tries_under_another_lock)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer held = pin_valid(rig.backend, PAGE), buffer = pin_valid(rig.backend, PAGE + 1);
    OK(wr_lock_buffer(rig.backend, held, WR_LOCK_SHARED));
    FAILS(rig.backend, wr_lock_for_cleanup(rig.backend, buffer, 0), WR_ERR_STATE);
    OK(wr_lock_for_cleanup(rig.backend, buffer, WR_LOCK_TRY));
    release(rig.backend, buffer);
    release(rig.backend, held);
    rig_close();
}

CASE(a_cleanup_completes_a_write_whose_issuer_has_gone_idle)
{
    test_task cleaner;
    GATED_RIG_OPEN(.blocks = FRAMES, .workers = 1);
    load(rig.backend, PAGE, 1);
    start_writes(rig.backend, PAGE, 1);
    task_start(&cleaner, clean_up, PAGE);
    task_join(&cleaner);
    EQUAL(version_on_disk(0, PAGE), 1);
    rig_close_unsaved();
}

SYNC_CASE(an_event_loop_hears_when_a_cleanup_can_go_ahead)
{
    GATED_RIG_OPEN(.blocks = FRAMES, .flags = WR_POOL_POLLABLE);
    struct pollfd event = {.fd = wr_poll_descriptor(rig.backend), .events = POLLIN};
    wr_backend *other = rig_attach();
    const wr_buffer buffer = pin_valid(rig.backend, PAGE);
    EQUAL(pin(other, PAGE), buffer);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    EQUAL(wr_reap(rig.backend), 0);
    FAILS(rig.backend, wr_lock_for_cleanup(rig.backend, buffer, 0), WR_ERR_TIMEOUT);
    OK(wr_unpin_buffer(other, buffer));
    EQUAL(poll(&event, 1, -1), 1);
    OK(wr_lock_for_cleanup(rig.backend, buffer, 0));
    release(rig.backend, buffer);
    OK(wr_backend_detach(other));
    rig_close();
}

static shared_word cleanups;

/* A reader goes on using the page after it has unlocked, as a scan does with a tuple. */
static void point_or_clean(wr_backend *backend, uint64_t member)
{
    while (GET(cleanups) < 100) {
        if (member == 0) {
            clean_up(backend, PAGE);
            (void)BUMP(cleanups);
        } else {
            const wr_buffer buffer = pin_locked(backend, PAGE, WR_LOCK_SHARED);
            const uint64_t version = GET(disk->latest[0][PAGE]);
            OK(wr_unlock_buffer(backend, buffer));
            (void)usleep(20);
            EQUAL(page_version(wr_buffer_page(backend, buffer), 0, PAGE), version);
            OK(wr_unpin_buffer(backend, buffer));
        }
        (void)usleep(member == 0 ? 20 : 200);
    }
}

SYNC_CASE(a_cleanup_never_changes_a_page_that_a_reader_still_points_into)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    task_run_four(point_or_clean);
    checkpoint_and_check(rig.backend);
    rig_close();
}
