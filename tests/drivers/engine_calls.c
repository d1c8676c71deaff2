/* Upgrades, downgrades, cleanup locks, paced checkpoints and the oldest needed log position. */
#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/device.h"
#include "support/futexes.h"
#include "support/gate.h"
#include "support/log_rig.h"

SLEEP_UNTIL_WOKEN

enum {
    PAGE = 3,
    FRAMES = 8
};

static wr_buffer lock_page(wr_backend *backend, uint32_t mode)
{
    const wr_buffer buffer = pin_valid(backend, PAGE);
    OK(wr_lock_buffer(backend, buffer, mode));
    return buffer;
}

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
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_SHARED);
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
    EQUAL(lock_page(rig.backend, WR_LOCK_SHARED), buffer);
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
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_SHARED);
    EQUAL(lock_page(other, WR_LOCK_SHARED), buffer);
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
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_SHARED);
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
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_SHARED);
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
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_EXCLUSIVE);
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
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_SHARED);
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
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_EXCLUSIVE);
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

static void run_four(task_body *body)
{
    test_task tasks[4];
    for (uint64_t i = 0; i < COUNT_OF(tasks); i++) {
        task_start(&tasks[i], body, i);
    }
    for (uint64_t i = 0; i < COUNT_OF(tasks); i++) {
        task_join(&tasks[i]);
    }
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
        const wr_buffer buffer = lock_page(backend, WR_LOCK_SHARED);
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
    run_four(read_then_change);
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
            const wr_buffer buffer = lock_page(backend, WR_LOCK_SHARED);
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
    run_four(point_or_clean);
    checkpoint_and_check(rig.backend);
    rig_close();
}

/* ---- Paced checkpoints ---------------------------------------------------------------------- */

enum {
    PACED_PAGES = 180 /* at one a second, more than a case's time limit */
};

static void checkpoint_at(wr_backend *backend, uint64_t rate)
{
    const wr_write_config config = {.size = sizeof config, .blocks_per_second = rate};
    OK(wr_checkpoint(backend, &config));
}

/* Neighbours count one by one, though they go in one write. */
CASE(a_paced_checkpoint_takes_its_time_and_writes_everything)
{
    for (wr_block stride = 1; stride <= 2; stride++) {
        GATED_RIG_OPEN(.blocks = 128, .workers = 2);
        for (wr_block page = 0; page < 100; page++) {
            load(rig.backend, page * stride, 1);
        }
        wr_set_deadline(rig.backend, WR_NEVER_WAIT);
        const uint64_t start = monotonic_time();
        checkpoint_at(rig.backend, 1000);
        AT_LEAST(monotonic_time() - start, 80 * 1000000);
        EQUAL(count_on_disk(0, FILE_BLOCKS), 100);
        rig_close();
    }
}

static void start_a_slow_checkpoint(test_task *slow)
{
    GATED_RIG_OPEN(.blocks = FILE_BLOCKS, .workers = 2);
    load(rig.backend, 0, PACED_PAGES);
    task_start_blocked(slow, checkpoint_at, 1);
    NAP_UNTIL(stats().writes > 0);
}

CASE(a_paced_checkpoint_holds_nobody_up_and_hurries_for_the_next)
{
    test_task slow;
    start_a_slow_checkpoint(&slow);
    for (wr_block block = 0; block < PACED_PAGES; block++) {
        change(rig.backend, 0, block);
    }
    OK(wr_forget_file(rig.backend, 1));
    CHECK(!slow.finished);
    OK(wr_checkpoint(rig.backend, NULL));
    task_join(&slow);
    EQUAL(count_on_disk(0, PACED_PAGES), PACED_PAGES);
    rig_close();
}

SYNC_CASE(one_that_had_to_wait_for_its_turn_is_still_paced)
{
    test_task first, slow;
    wr_log_position oldest = 0;
    GATED_RIG_OPEN(.blocks = FILE_BLOCKS);
    change(rig.backend, 1, 0);
    gate_close(1, WR_OP_SYNC);
    task_start(&first, checkpoint_task, 0);
    NAP_UNTIL(GET(gate->waiting) > 0);
    load(rig.backend, 0, PACED_PAGES);
    task_start_blocked(&slow, checkpoint_at, 1);
    gate_open(1);
    task_join(&first);
    NAP_UNTIL(stats().blocks_written > 1);
    for (int naps = 0; naps < 30; naps++, nap()) { /* nor does one who only asks hurry it */
        EQUAL(wr_oldest_needed(rig.backend, 1, &oldest), WR_BUSY);
    }
    OK(wr_checkpoint(rig.backend, NULL));
    task_join(&slow);
    rig_close();
}

SYNC_CASE(a_paced_checkpoint_spends_no_time_on_pages_that_have_gone)
{
    test_task slow;
    start_a_slow_checkpoint(&slow);
    OK(wr_forget_file(rig.backend, 0));
    SET(gate->unlocatable[0], 1);
    task_join(&slow);
    CHECK(stats().blocks_written < PACED_PAGES);
    rig_close();
}

SYNC_CASE(any_rate_will_do_for_a_checkpoint_and_none_for_a_write_stream)
{
    GATED_RIG_OPEN(.blocks = FILE_BLOCKS);
    wr_write_config config = {.size = sizeof config, .blocks_per_second = 1};
    wr_write_stream *stream = NULL;
    const size_t size = wr_write_stream_size();
    void *memory = malloc(size);
    FAILS(rig.backend, wr_write_stream_begin(rig.backend, &config, memory, size, &stream),
          WR_ERR_ARGUMENT);
    free(memory);
    checkpoint_at(rig.backend, 1);
    load(rig.backend, 0, 20);
    checkpoint_at(rig.backend, UINT64_MAX);
    EQUAL(census().dirty, 0);

    /* An older host's struct ends before the rate. */
    config.size = offsetof(wr_write_config, blocks_per_second);
    load(rig.backend, 0, PACED_PAGES);
    OK(wr_checkpoint(rig.backend, &config));
    EQUAL(census().dirty, 0);
    rig_close();
}

/* ---- The oldest position that is needed ----------------------------------------------------- */

static wr_log_position oldest_before(wr_backend *backend, wr_log_position end)
{
    wr_log_position oldest = UINT64_MAX;
    OK(wr_oldest_needed(backend, end, &oldest));
    return oldest;
}

static wr_log_position oldest_now(void)
{
    return oldest_before(rig.backend, GET(disk->log_end));
}

SYNC_CASE(the_oldest_position_is_the_first_mark_since_a_write_or_else_the_end)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    EQUAL(oldest_before(rig.backend, 77), 77);
    SET(disk->log_end, 9);
    change(rig.backend, 0, 0);      /* 10 */
    change(rig.backend, 1, 0);      /* 11 */
    change(rig.backend, 0, 0);      /* 12 */
    put_page(rig.backend, 0, 1, 0); /* needs no record */
    EQUAL(oldest_now(), 10);
    EQUAL(oldest_before(rig.backend, 4), 4);
    EQUAL(stats().writes, 0);
    write_block(rig.backend, 0);
    change(rig.backend, 0, 0); /* 13 */
    EQUAL(oldest_now(), 11);
    OK(wr_forget_file(rig.backend, 1));
    SET(disk->log_end, 20);
    EQUAL(oldest_now(), 13);
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(oldest_now(), 20);
    rig_close();
}

SYNC_CASE(a_later_mark_with_a_lower_position_counts)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_EXCLUSIVE);
    OK(wr_mark_dirty(rig.backend, buffer, 0));
    OK(wr_mark_dirty(rig.backend, buffer, 50));
    OK(wr_mark_dirty(rig.backend, buffer, 30));
    OK(wr_mark_dirty(rig.backend, buffer, 0));
    wr_log_position oldest = 0;
    FAILS(rig.backend, wr_oldest_needed(rig.backend, 99, &oldest), WR_ERR_STATE);
    release(rig.backend, buffer);
    EQUAL(oldest_before(rig.backend, 99), 30);
    rig_close_unsaved();
}

RINGLESS_CASE(a_page_that_was_written_is_synced_before_its_records_may_go)
{
    GATED_RIG_OPEN(.blocks = FRAMES, .workers = 1);
    change(rig.backend, 0, PAGE);
    write_block(rig.backend, PAGE);
    SET(disk->log_end, 9);
    EQUAL(GET(disk->synced[0][PAGE]), 0);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    EQUAL(oldest_now(), 9);
    EQUAL(GET(disk->synced[0][PAGE]), 1);
    EQUAL(oldest_now(), 9);
    EQUAL(GET(disk->calls[WR_OP_SYNC]), 1);
    rig_close();
}

SYNC_CASE(a_write_that_fails_or_has_not_ended_frees_no_record)
{
    WRITE_DEVICE_OPEN(.blocks = FRAMES);
    load(rig.backend, PAGE, 1);
    SET(disk->log_end, 9);
    start_writes(rig.backend, PAGE, 1);
    held_device.room = 0;
    EQUAL(oldest_now(), 1);
    device_finish(0, -EIO);
    EQUAL(oldest_now(), 1);
    change(rig.backend, 0, PAGE);
    EQUAL(oldest_now(), 1);
    rig_close_unsaved();
}

SYNC_CASE(a_sync_that_fails_frees_no_record_now_or_later)
{
    wr_log_position oldest = 0;
    GATED_RIG_OPEN(.blocks = FRAMES);
    change(rig.backend, 0, PAGE);
    write_block(rig.backend, PAGE);
    SET(disk->pretend_to_sync, 0);
    break_syncs(0);
    FAILS(rig.backend, wr_oldest_needed(rig.backend, 9, &oldest), WR_ERR_SYNC);
    reopen_file(0);
    FAILS(rig.backend, wr_oldest_needed(rig.backend, 9, &oldest), WR_ERR_SYNC);
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_SYNC);
    AT_MOST(oldest, 1);
    rig_close();
}

SYNC_CASE(the_oldest_position_is_busy_during_a_checkpoint)
{
    test_task checkpoint;
    wr_log_position oldest = 0;
    GATED_RIG_OPEN(.blocks = FRAMES);
    change(rig.backend, 0, PAGE);
    gate_close(0, WR_OP_SYNC);
    task_start(&checkpoint, checkpoint_task, 0);
    NAP_UNTIL(GET(gate->waiting) > 0);
    EQUAL(wr_oldest_needed(rig.backend, 9, &oldest), WR_BUSY);
    gate_open(0);
    task_join(&checkpoint);
    EQUAL(oldest_before(rig.backend, 9), 9);
    rig_close();
}

static void find_record_needed(wr_backend *backend, uint64_t record)
{
    AT_MOST(oldest_before(backend, record + 100), record);
}

/* The record is in the log, and its page does not say so yet. Waiting for it is one way out. */
static void ask_during_an_open_change(wr_buffer buffer, wr_log_position record)
{
    test_task asker;
    task_start(&asker, find_record_needed, record);
    for (int naps = 0; naps < 30 && !asker.finished; naps++) {
        nap();
    }
    OK(wr_mark_dirty(rig.backend, buffer, record));
    release(rig.backend, buffer);
    task_join(&asker);
}

SYNC_CASE(the_record_of_a_change_that_is_still_open_is_needed)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    for (int way = 0; way < 3; way++) {
        wr_buffer buffer = WR_NO_BUFFER;
        if (way == 0) {
            OK(wr_new_buffer(rig.backend, 0, PAGE, &buffer));
        } else {
            buffer = lock_page(rig.backend, WR_LOCK_EXCLUSIVE);
            OK(way == 1 ? wr_mark_dirty(rig.backend, buffer, 0)
                        : wr_begin_change(rig.backend, buffer));
        }
        ask_during_an_open_change(buffer, BUMP(disk->log_end));
        OK(wr_checkpoint(rig.backend, NULL));
    }
    rig_close();
}

SYNC_CASE(so_is_the_first_of_two_records_in_the_pools_log_that_one_mark_covers)
{
    use_log_hooks();
    RIG_OPEN(.blocks = FRAMES);
    create_log((wr_log_config){.buffer_size = 2 * BLOCK});
    const wr_buffer buffer = lock_page(rig.backend, WR_LOCK_EXCLUSIVE);
    OK(wr_begin_change(rig.backend, buffer));
    const wr_log_position first = append(rig.backend, 10), second = append(rig.backend, 10);
    ask_during_an_open_change(buffer, second);
    AT_MOST(oldest_before(rig.backend, second), first);
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(oldest_before(rig.backend, second), second);
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

enum {
    MOST_RECORDS = 1000,
    PAGES = 14 /* in each of two files; more than the pool holds */
};

/* By version: one more than the number of the page that the record changed. */
static shared_word page_of_record[MOST_RECORDS + 1];

static void change_some_page(wr_backend *backend, uint64_t *seed)
{
    const uint64_t page = next_random(seed) % (2 * PAGES);
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(backend, page % 2, page / 2, &buffer));
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE));
    const uint64_t version = change_locked(backend, buffer, page % 2, page / 2);
    AT_MOST(version, MOST_RECORDS);
    SET(page_of_record[version], page + 1);
    OK(wr_unlock_buffer(backend, buffer));
    if (next_random(seed) % 4 == 0) {
        OK(wr_write_buffer(backend, buffer));
    }
    OK(wr_unpin_buffer(backend, buffer));
}

/* The first record up to `end` that a crash now would leave out of its page; otherwise `end`. */
static uint64_t first_record_that_recovery_needs(uint64_t end)
{
    uint64_t synced[2 * PAGES];
    for (uint64_t page = 0; page < COUNT_OF(synced); page++) {
        synced[page] = GET(disk->synced[page % 2][page / 2]);
    }
    uint64_t record = end == 0 ? 0 : 1;
    for (; record < end; record++) {
        NAP_UNTIL(GET(page_of_record[record]) != 0);
        if (synced[GET(page_of_record[record]) - 1] < record) {
            break;
        }
    }
    return record;
}

static void checkpoint_on_a_disk_that_is_partly_full(uint64_t *seed)
{
    shared_word *full = gate->full[next_random(seed) % 2];
    for (wr_block block = 0; block < PAGES; block++) {
        SET(full[block], 1);
    }
    const wr_status status = wr_checkpoint(rig.backend, NULL);
    CHECK(status == WR_OK || status == WR_ERR_IO);
    for (wr_block block = 0; block < PAGES; block++) {
        SET(full[block], 0);
    }
}

SYNC_CASE(the_oldest_position_is_exactly_what_a_crash_would_need)
{
    for (uint64_t run = 1; run <= 3; run++) {
        uint64_t seed = run;
        GATED_RIG_OPEN(.blocks = 8 * (uint32_t)run);
        for (int step = 0; step < 300; step++) {
            const uint64_t choice = next_random(&seed) % 32;
            if (choice == 0) {
                checkpoint_on_a_disk_that_is_partly_full(&seed);
            } else if (choice == 1) {
                OK(wr_clean_ahead(rig.backend, 6, NULL));
            } else if (choice < 10) {
                const uint64_t writes = stats().writes, oldest = oldest_now();
                EQUAL(oldest, first_record_that_recovery_needs(GET(disk->log_end)));
                EQUAL(stats().writes, writes);
            } else {
                change_some_page(rig.backend, &seed);
            }
        }
        checkpoint_and_check(rig.backend);
        rig_close();
    }
}

static shared_word changers_done;

static void change_or_trim(wr_backend *backend, uint64_t member)
{
    uint64_t seed = member;
    for (int step = 0; member != 0 && step < 200; step++) {
        change_some_page(backend, &seed);
        CHECK(step % 4 != 0 || usleep(20) == 0);
    }
    (void)BUMP(changers_done);
    while (member == 0 && GET(changers_done) < 4) {
        const uint64_t end = atomic_load(&disk->log_end), oldest = oldest_before(backend, end);
        AT_MOST(oldest, first_record_that_recovery_needs(end));
        (void)usleep(20);
    }
}

RINGLESS_CASE(it_is_never_too_high_while_others_change_and_evict_pages)
{
    GATED_RIG_OPEN(.blocks = 12, .workers = 1);
    run_four(change_or_trim);
    checkpoint_and_check(rig.backend);
    EQUAL(oldest_now(), GET(disk->log_end));
    rig_close();
}
