/* What a host trims its log by: paced checkpoints, and the oldest position that is needed. */
#include <errno.h>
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
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_EXCLUSIVE);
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
            buffer = pin_locked(rig.backend, PAGE, WR_LOCK_EXCLUSIVE);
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
    const wr_buffer buffer = pin_locked(rig.backend, PAGE, WR_LOCK_EXCLUSIVE);
    OK(wr_begin_change(rig.backend, buffer));
    const wr_log_position first = append(rig.backend, 10), second = append(rig.backend, 10);
    ask_during_an_open_change(buffer, second);
    AT_MOST(oldest_before(rig.backend, second), first);
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(oldest_before(rig.backend, second), second);
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

static wr_log_position log_a_change(wr_buffer buffer)
{
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    OK(wr_begin_change(rig.backend, buffer));
    const wr_log_position end = append(rig.backend, 10);
    OK(wr_mark_dirty(rig.backend, buffer, end));
    OK(wr_unlock_buffer(rig.backend, buffer));
    return end;
}

SYNC_CASE(a_failed_append_leaves_the_earlier_records_of_its_page_needed)
{
    wr_log_position unused = 0;
    use_log_hooks();
    RIG_OPEN(.blocks = FRAMES);
    create_log((wr_log_config){.buffer_size = 2 * BLOCK});
    const wr_buffer buffer = pin_valid(rig.backend, PAGE);
    const wr_log_position first = log_a_change(buffer);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    OK(wr_begin_change(rig.backend, buffer));
    FAILS(rig.backend, try_append(rig.backend, 2 * BLOCK, &unused), WR_ERR_ARGUMENT);
    OK(wr_cancel_change(rig.backend, buffer));
    OK(wr_unlock_buffer(rig.backend, buffer));
    const wr_log_position last = log_a_change(buffer);
    OK(wr_unpin_buffer(rig.backend, buffer));
    AT_MOST(oldest_before(rig.backend, last), first);
    OK(wr_checkpoint(rig.backend, NULL));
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
    task_run_four(change_or_trim);
    checkpoint_and_check(rig.backend);
    EQUAL(oldest_now(), GET(disk->log_end));
    rig_close();
}
