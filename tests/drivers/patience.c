/* Deadlines hold against spin locks, and against writes that the caller itself begins. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "support/device.h"
#include "support/gate.h"
#include "support/log_rig.h"

enum {
    PAGE = 3,
    RECORD = 24
};

/* ---- A stamp that holds the log's lock ------------------------------------------------------ */

static shared_word in_stamp;

static uint32_t sit_in_stamp(void *context, void *record, wr_log_position start)
{
    SET(in_stamp, 1);
    NAP_UNTIL(GET(in_stamp) == 0);
    return fill_record(context, record, start);
}

static void append_and_sit(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    uint8_t record[RECORD];
    uint32_t length = RECORD;
    wr_log_position end = 0;
    OK(wr_log_append(the_log, backend, record, length, sit_in_stamp, &length, &end));
}

/* The log has one record that is not durable, and a second is being stamped. */
static void hold_the_log(test_task *sitter, uint32_t flags)
{
    RIG_OPEN(.blocks = 8, .workers = 1, .flags = flags);
    create_log((wr_log_config){.buffer_size = 4 * BLOCK});
    EQUAL(append(rig.backend, RECORD), RECORD);
    task_start(sitter, append_and_sit, 0);
    NAP_UNTIL(GET(in_stamp) == 1);
}

static void free_the_log(test_task *sitter)
{
    SET(in_stamp, 0);
    task_join(sitter);
}

static void close_the_log(void)
{
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

SYNC_CASE(an_append_behind_a_stamp_ends_at_its_deadline_and_adds_nothing)
{
    test_task sitter;
    wr_log_position end = 0;
    hold_the_log(&sitter, 0);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    FAILS(rig.backend, try_append(rig.backend, RECORD, &end), WR_ERR_TIMEOUT);
    const uint64_t deadline = allow_milliseconds(rig.backend, 20);
    FAILS(rig.backend, try_append(rig.backend, RECORD, &end), WR_ERR_TIMEOUT);
    AT_LEAST(monotonic_time(), deadline);
    free_the_log(&sitter);
    EQUAL(append(rig.backend, RECORD), 3 * RECORD);
    EQUAL(log_stats().records, 3);
    close_the_log();
}

CASE(a_flush_behind_a_stamp_ends_at_its_deadline_and_can_be_repeated)
{
    test_task sitter;
    hold_the_log(&sitter, 0);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, RECORD), WR_ERR_TIMEOUT);
    const uint64_t deadline = allow_milliseconds(rig.backend, 10);
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, RECORD), WR_ERR_TIMEOUT);
    AT_LEAST(monotonic_time(), deadline);
    FAILS(rig.backend, wr_log_destroy(the_log, rig.backend), WR_ERR_TIMEOUT);
    EQUAL(wr_log_durable(the_log), 0);
    free_the_log(&sitter);
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    OK(wr_log_flush(the_log, rig.backend, RECORD));
    AT_LEAST(wr_log_durable(the_log), RECORD);
    close_the_log();
}

/* The write is on its way, so the lock is needed only to record its end. */
SYNC_CASE(a_flush_whose_write_ends_during_a_stamp_keeps_its_deadline_and_its_result)
{
    test_task sitter;
    DEVICE_OPEN(.blocks = 8);
    create_log((wr_log_config){.buffer_size = 4 * BLOCK});
    start_flush(rig.backend, append(rig.backend, RECORD));
    task_start(&sitter, append_and_sit, 0);
    NAP_UNTIL(GET(in_stamp) == 1);
    device_finish_all();
    const wr_status status = wr_log_flush(the_log, rig.backend, RECORD);
    CHECK(status == WR_OK || status == WR_ERR_TIMEOUT);
    free_the_log(&sitter);
    OK(wr_log_flush(the_log, rig.backend, RECORD));
    EQUAL(log_stats().writes, 1);
    held_device.room = 0;
    close_the_log();
}

SYNC_CASE(an_event_loop_hears_when_the_stamp_is_over)
{
    test_task sitter;
    wr_log_position end = 0;
    hold_the_log(&sitter, WR_POOL_POLLABLE);
    struct pollfd event = {.fd = wr_poll_descriptor(rig.backend), .events = POLLIN};
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    EQUAL(wr_reap(rig.backend), 0);
    FAILS(rig.backend, try_append(rig.backend, RECORD, &end), WR_ERR_TIMEOUT);
    free_the_log(&sitter);
    EQUAL(poll(&event, 1, -1), 1);
    EQUAL(append(rig.backend, RECORD), 3 * RECORD);
    close_the_log();
}

/* ---- A stopped process that holds a bucket's lock ------------------------------------------- */

enum {
    FRAMES = 16,
    BLOCKS = 64,
    CATCHES = 6
};

static shared_word *laps, *enough;

static void pin_for_ever(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    for (; GET(*enough) == 0; (void)BUMP(*laps)) {
        for (wr_block block = 0; block < BLOCKS; block++) {
            OK(wr_unpin_buffer(backend, pin(backend, block)));
        }
    }
}

static bool timed_out(wr_status status)
{
    CHECK(status == WR_OK || status == WR_ABSENT || status == WR_ERR_TIMEOUT);
    return status == WR_ERR_TIMEOUT;
}

static bool meets_a_held_bucket(wr_block block)
{
    wr_backend *backend = rig.backend;
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_status status = wr_pin_buffer(backend, 0, block, &buffer);
    if (!timed_out(status)) {
        OK(wr_unpin_buffer(backend, buffer));
        return false;
    }
    /* Every other call that looks the block up must return as well. */
    (void)timed_out(wr_pin_if_present(backend, 0, block, &buffer));
    (void)timed_out(wr_read_buffer(backend, 0, block, &buffer));
    (void)timed_out(wr_invalidate_range(backend, 0, block, 1));
    AT_MOST(wr_prefetch_blocks(backend, 0, &block, 1), 1);
    OK(wr_release_all(backend));
    return true;
}

/* No hook runs under that lock, so the process is stopped at random until it has been caught. */
SYNC_CASE(pins_keep_their_deadline_while_a_stopped_process_holds_a_bucket)
{
    RIG_OPEN(.blocks = FRAMES);
    laps = new_shared_words(1), enough = new_shared_words(1);
    const pid_t process = process_start(pin_for_ever, 0);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    for (int catches = 0; catches < CATCHES;) {
        for (const uint64_t before = GET(*laps); GET(*laps) == before;) {
            (void)usleep(50);
        }
        process_stop(process);
        bool caught = false;
        for (wr_block block = 0; block < BLOCKS; block++) {
            caught |= meets_a_held_bucket(block);
        }
        catches += caught;
        EQUAL(kill(process, SIGCONT), 0);
    }
    SET(*enough, 1);
    process_join(process);

    /* The calls that gave up have lost no frame, and left no chain broken. */
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    for (wr_block first = 0; first < BLOCKS; first += FRAMES) {
        wr_read read = start_read(rig.backend, first, FRAMES);
        finish_read(rig.backend, &read);
    }
    rig_close();
}

/* ---- A device that holds the write ---------------------------------------------------------- */

static wr_buffer time_out_in_a_write(void)
{
    WRITE_DEVICE_OPEN(.blocks = 8);
    load(rig.backend, PAGE, 1);
    const wr_buffer buffer = pin(rig.backend, PAGE);
    FAILS(rig.backend, wr_write_buffer(rig.backend, buffer), WR_ERR_TIMEOUT);
    EQUAL(held_device.count, 1);
    EQUAL(census().locked, 0);
    CHECK(!is_on_disk(0, PAGE));
    return buffer;
}

static void find_it_written(wr_buffer buffer)
{
    OK(wr_write_buffer(rig.backend, buffer));
    CHECK(is_on_disk(0, PAGE));
    EQUAL(census().dirty, 0);
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close_unsaved();
}

SYNC_CASE(writing_a_buffer_ends_at_the_deadline_and_a_repeat_joins_that_write)
{
    const wr_buffer buffer = time_out_in_a_write();
    const uint64_t deadline = allow_milliseconds(rig.backend, 10);
    FAILS(rig.backend, wr_write_buffer(rig.backend, buffer), WR_ERR_TIMEOUT);
    AT_LEAST(monotonic_time(), deadline);
    device_finish_all();
    EQUAL(stats().writes, 1);
    find_it_written(buffer);
}

SYNC_CASE(a_repeat_writes_what_has_changed_since)
{
    const wr_buffer buffer = time_out_in_a_write();
    device_finish_all();
    change(rig.backend, 0, PAGE);
    FAILS(rig.backend, wr_write_buffer(rig.backend, buffer), WR_ERR_TIMEOUT);
    device_finish_all();
    find_it_written(buffer);
}

SYNC_CASE(a_repeat_reports_why_the_write_fails)
{
    const wr_buffer buffer = time_out_in_a_write();
    limit_file_size(0);
    device_finish_all();
    FAILS(rig.backend, wr_write_buffer(rig.backend, buffer), WR_ERR_IO);
    check_last_error(rig.backend, 0, PAGE, EFBIG);
    limit_file_size(UINT64_MAX);
    held_device.room = 0;
    find_it_written(buffer);
}

SYNC_CASE(writing_a_buffer_waits_for_a_handle_only_until_the_deadline)
{
    WRITE_DEVICE_OPEN(.blocks = 8, .depth = 1);
    load(rig.backend, 0, PAGE + 1);
    start_writes(rig.backend, 0, 1);
    const wr_buffer buffer = pin(rig.backend, PAGE);
    for (int writes = 0; writes < 2; writes++) {
        FAILS(rig.backend, wr_write_buffer(rig.backend, buffer), WR_ERR_TIMEOUT);
        CHECK(!is_on_disk(0, PAGE));
        EQUAL(census().locked, 0);
        device_finish_all();
    }
    OK(wr_write_buffer(rig.backend, buffer));
    CHECK(is_on_disk(0, PAGE));
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close_unsaved();
}

/* Only a write that has failed is tried again inline, where no deadline can end it. */
SYNC_CASE(a_victim_that_found_no_handle_is_not_written_inline_afterwards)
{
    _Alignas(BLOCK) char page[BLOCK];
    wr_buffer buffer = WR_NO_BUFFER;
    WRITE_DEVICE_OPEN(.blocks = 8, .depth = 1);
    load(rig.backend, 0, 8);
    wr_transfer read = {.op = WR_OP_READ, .fd = rig.files[0].fd, .memory = page, .length = BLOCK};
    OK(wr_start_transfer(rig.backend, &read));
    FAILS(rig.backend, wr_pin_buffer(rig.backend, 0, 8, &buffer), WR_ERR_TIMEOUT);
    device_finish_all();
    OK(wr_wait_transfer(rig.backend, &read));
    FAILS(rig.backend, wr_pin_buffer(rig.backend, 0, 8, &buffer), WR_ERR_TIMEOUT);
    EQUAL(held_device.count, 1);
    EQUAL(count_on_disk(0, 8), 0);
    held_device.room = 0;
    device_finish_all();
    OK(wr_unpin_buffer(rig.backend, pin(rig.backend, 8)));
    rig_close_unsaved();
}

WORKER_CASE(writing_a_buffer_under_a_deadline_is_left_to_the_workers)
{
    GATED_RIG_OPEN(.blocks = 8);
    const wr_buffer buffer = change_and_keep(rig.backend, 0, PAGE);
    gate_close(0, WR_OP_WRITE);
    allow_milliseconds(rig.backend, 5);
    FAILS(rig.backend, wr_write_buffer(rig.backend, buffer), WR_ERR_TIMEOUT);
    gate_open(0);
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    find_it_written(buffer);
}

SYNC_CASE(a_page_that_was_locked_at_its_turn_in_a_write_stream_keeps_the_deadline)
{
    WRITE_DEVICE_OPEN(.blocks = 8);
    wr_backend *other = rig_attach();
    load(rig.backend, PAGE - 1, 3);
    const wr_buffer buffer = pin(other, PAGE);
    OK(wr_lock_buffer(other, buffer, WR_LOCK_EXCLUSIVE));
    const test_writer writer = writer_begin(rig.backend, 0);
    for (wr_block block = PAGE - 1; block <= PAGE + 1; block++) {
        OK(writer_add(&writer, block));
    }
    for (int attempt = 0; attempt < 3; attempt++) {
        FAILS(rig.backend, wr_write_stream_finish(writer.stream), WR_ERR_TIMEOUT);
        device_finish_all();
    }
    change_locked(other, buffer, 0, PAGE);
    release(other, buffer);
    for (int attempt = 0; attempt < 2; attempt++) {
        FAILS(rig.backend, wr_write_stream_finish(writer.stream), WR_ERR_TIMEOUT);
        EQUAL(held_device.count, 1);
        CHECK(!is_on_disk(0, PAGE));
    }
    device_finish_all();
    OK(wr_write_stream_finish(writer.stream));
    EQUAL(count_on_disk(PAGE - 1, 3), 3);
    writer_end(&writer);
    OK(wr_backend_detach(other));
    rig_close_unsaved();
}
