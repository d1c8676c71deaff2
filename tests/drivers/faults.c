/* Reads that fail, fall short or meet the end of the file, and the retries that follow. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/device.h"
#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

/* What the next reads meet, unless the kernel's ring does them. */
static struct {
    atomic_int failures;
    int failure_errno;
    int64_t short_length;   /* the most that a read returns, if not 0 */
    atomic_int short_reads; /* how many that has cut short */
    uint64_t bad_offset;    /* any read that covers it fails whole, if not 0 */
} fault;

static int64_t perform_with_faults(void *context, const wr_io *io)
{
    (void)context;
    int left = fault.failures;
    while (left > 0 && !atomic_compare_exchange_weak(&fault.failures, &left, left - 1)) {
    }
    if (left > 0) {
        return device_perform(io, -fault.failure_errno);
    }
    if (fault.bad_offset != 0 && fault.bad_offset - io->offset < io->length) {
        return device_perform(io, -EIO);
    }
    int64_t length = device_perform(io, fault.short_length ? fault.short_length : DEVICE_WHOLE);
    fault.short_reads += length == fault.short_length;
    return length;
}

#define FAULTY_RIG_OPEN(...) (rig_hooks.perform = perform_with_faults, RIG_OPEN(__VA_ARGS__))

CASE(a_failed_read_names_its_cause_and_can_be_tried_again)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = WR_NO_BUFFER;
    file_break(&rig.files[0]);
    FAILS(backend, wr_read_buffer(backend, 0, 9, &buffer), WR_ERR_IO);
    check_last_error(backend, 0, 9, EBADF);
    EQUAL(strcmp(wr_last_error(backend)->operation, "reading"), 0);

    int directory = open(setting.directory, O_RDONLY | O_DIRECTORY);
    CHECK(directory >= 0);
    EQUAL(dup2(directory, rig.files[0].fd), rig.files[0].fd);
    EQUAL(close(directory), 0);
    FAILS(backend, wr_read_buffer(backend, 0, 9, &buffer), WR_ERR_IO);
    check_last_error(backend, 0, 9, EISDIR);
    CHECK(census().pinned == 0 && census().valid == 0 && census().in_progress == 0);
    EQUAL(stats().io_errors, stats().ios);
    EQUAL(stats().hits + stats().joins + stats().reads + stats().blocks_read, 0);

    file_mend(&rig.files[0]);
    read_and_check(backend, 0, 9);
    rig_close();
}

CASE(a_failure_in_the_background_is_mended_by_the_waiter)
{
    RIG_OPEN(.blocks = 4);
    file_break(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 4);
    OK(wr_wait_on_ref(rig.backend, read.ref));
    CHECK(!wr_buffer_is_valid(rig.backend, read.buffers[0]));
    file_mend(&rig.files[0]);
    finish_read(rig.backend, &read);
    CHECK(stats().io_errors == 1 && stats().retries == 1 && stats().ios == 2);
    CHECK(stats().reads == 4 && stats().blocks_read == 4);
    rig_close();
}

CASE(a_second_failure_keeps_the_pins_and_the_wait_can_be_repeated)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *backend = rig.backend;
    read_and_check(backend, 0, 10);
    file_break(&rig.files[0]);
    wr_read read = start_read(backend, 10, 3);
    for (uint64_t attempt = 1; attempt <= 2; attempt++) {
        FAILS(backend, wr_wait_read_buffers(backend, &read), WR_ERR_IO);
        check_last_error(backend, 0, 11, EBADF);
        CHECK(read.done == 1 && census().pinned == 3 && census().in_progress == 0);
        EQUAL(stats().io_errors, 1 + (2 * attempt)); /* both blocks, and then the first alone */
    }
    file_mend(&rig.files[0]);
    finish_read(backend, &read);
    CHECK(stats().hits == 1 && stats().reads == 1 + 2);
    rig_close();
}

RINGLESS_CASE(a_bad_sector_fails_its_own_block_and_not_the_range)
{
    FAULTY_RIG_OPEN(.blocks = 8);
    fault.bad_offset = (5 * BLOCK) + 512;
    wr_read read = start_read(rig.backend, 0, 8);
    FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_IO);
    check_last_error(rig.backend, 0, 5, EIO);
    EQUAL(read.done, 5);
    fault.bad_offset = 0;
    finish_read(rig.backend, &read);
    rig_close();
}

CASE(a_range_is_valid_up_to_the_end_of_the_file)
{
    for (uint64_t tail = 0; tail <= 100; tail += 100) {
        RIG_OPEN(.blocks = 8);
        file_rewrite(&rig.files[0], (3 * BLOCK) + tail, 1);
        wr_read read = start_read(rig.backend, 0, 8);
        FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_END_OF_FILE);
        EQUAL(read.done, tail > 0 ? 4 : 3);
        check_last_error(rig.backend, 0, read.done, 0);
        for (uint32_t i = 0; i < read.done; i++) {
            check_page(rig.backend, read.buffers[i], 0, i);
        }
        EQUAL(census().valid, read.done);
        unpin_read(rig.backend, &read);
        rig_close();
    }
}

ASYNC_CASE(a_joiner_reads_for_itself_when_the_joined_io_fails)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *joiner = rig_attach();
    OK(wr_begin_batch(rig.backend));
    wr_read doomed = start_read(rig.backend, 0, 4);
    wr_read joined = start_read(joiner, 1, 2);
    EQUAL(joined.ref.value, doomed.ref.value);
    file_break(&rig.files[0]);
    OK(wr_end_batch(rig.backend));
    OK(wr_wait_on_ref(joiner, joined.ref));
    file_mend(&rig.files[0]);
    finish_read(joiner, &joined);
    CHECK(stats().io_errors == 1 && stats().reads == 2 && stats().joins == 0);
    finish_read(rig.backend, &doomed);
    CHECK(stats().blocks_read == 4 && stats().reads == 4);
    OK(wr_backend_detach(joiner));
    rig_close();
}

/* A read that stops inside a block must not be taken for the end of the file. */
IO_URING_CASE(a_short_read_is_finished_by_a_joiner_wherever_it_stops)
{
    const size_t lengths[] = {8, 512, BLOCK, BLOCK + 8, 2 * BLOCK, (3 * BLOCK) - 512};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        RIG_OPEN(.blocks = 4);
        wr_backend *joiner = rig_attach();
        file_stall(&rig.files[0]);
        wr_read cut = start_read(rig.backend, 0, 3);
        wr_read joined = start_read(joiner, 0, 3);
        file_mend(&rig.files[0]);
        file_feed(&rig.files[0], 0, lengths[i]);
        finish_read(joiner, &joined);
        EQUAL(stats().joins, lengths[i] / BLOCK);
        finish_read(rig.backend, &cut);
        CHECK(stats().retries == 1 && stats().io_errors == 0 && stats().blocks_read == 3);
        OK(wr_backend_detach(joiner));
        rig_close();
    }
}

RINGLESS_CASE(every_read_may_fall_short)
{
    const int64_t lengths[] = {7, 512, BLOCK, BLOCK + 1, BLOCK + 512, 2 * BLOCK};
    for (size_t i = setting.direct ? 2 : 0; i < COUNT_OF(lengths); i++) {
        FAULTY_RIG_OPEN(.blocks = 8);
        file_rewrite(&rig.files[0], (4 * BLOCK) + 700, 1);
        fault.short_reads = 0;
        fault.short_length = lengths[i];
        wr_read read = start_read(rig.backend, 0, 5);
        finish_read(rig.backend, &read);
        AT_LEAST(fault.short_reads, 2);
        CHECK(stats().blocks_read == 5 && stats().io_errors == 0);
        rig_close();
    }
}

/* O_DIRECT cannot go on from the middle of a sector, so it would start that block for ever. */
RINGLESS_CASE(a_read_that_can_never_get_on_is_an_error)
{
    FAULTY_RIG_OPEN(.blocks = 1);
    fault.short_length = 100;
    wr_read read = start_read(rig.backend, 0, 1);
    EQUAL(wr_wait_read_buffers(rig.backend, &read), setting.direct ? WR_ERR_IO : WR_OK);
    fault.short_length = 0;
    finish_read(rig.backend, &read);
    rig_close();
}

static int64_t refuse_part_of_a_sector(void *context, const wr_io *io)
{
    (void)context;
    return io->offset % 512 != 0 ? -EINVAL : wr_perform_io(io);
}

/* Some file systems check O_DIRECT's alignment before they look for the end of the file. */
CASE(a_partial_last_block_is_found_even_if_its_end_cannot_be_read)
{
    rig_hooks.perform = refuse_part_of_a_sector;
    RIG_OPEN(.blocks = 2);
    file_rewrite(&rig.files[0], BLOCK + 100, 1);
    wr_read read = start_read(rig.backend, 0, 2);
    finish_read(rig.backend, &read);
    EQUAL(stats().io_errors, 0);
    rig_close();
}

RINGLESS_CASE(an_interrupted_read_is_no_error)
{
    FAULTY_RIG_OPEN(.blocks = 4);
    fault.failures = 5;
    fault.failure_errno = EINTR;
    read_and_check(rig.backend, 0, 0);
    EQUAL(fault.failures, 0);
    rig_close();
}

static void fail_the_next_read_now_and_then(test_script *script)
{
    if (script->asked % 7 == 0) {
        fault.failures = 1;
    }
}

RINGLESS_CASE(a_stream_delivers_everything_through_passing_failures)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        fault.failure_errno = EIO;
        FAULTY_RIG_OPEN(.blocks = 32, .combine = 4);
        test_script script = {.count = FILE_BLOCKS,
                              .flags = STREAM_MODES[mode],
                              .on_ask = fail_the_next_read_now_and_then};
        script_begin(&script, rig.backend);
        while (script.position < script.count) {
            wr_status status = script_next(&script, NULL);
            CHECK(status == WR_OK || status == WR_ERR_IO);
        }
        script_finish(&script);
        AT_LEAST(stats().io_errors, 5);
        CHECK(stats().reads == FILE_BLOCKS && stats().hits + stats().joins == 0);
        rig_close();
    }
}

CASE(a_streams_errors_come_in_order_and_can_be_retried_or_skipped)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        RIG_OPEN(.blocks = 64, .max_files = 3);
        wr_backend *backend = rig.backend;
        file_create(&rig.files[1], 4 * BLOCK, 2);
        file_break(&rig.files[1]);
        test_script script = {ENTRIES(0, 1, 2, 3, 4, 5, 6, 199, 200, 200, 7, IN_FILE(2, 6), 8,
                                      IN_FILE(3, 0), IN_FILE(1, 1), IN_FILE(1, 2), 9),
                              .flags = STREAM_MODES[mode], .data_size = 4};
        script_begin(&script, backend);
        script_take(&script, 8);
        for (int twice = 0; twice < 2; twice++) {
            FAILS(backend, script_next(&script, NULL), WR_ERR_END_OF_FILE);
            FAILS(backend, script_next(&script, NULL), WR_ERR_END_OF_FILE);
            check_last_error(backend, 0, 200, 0);
            script_skip(&script);
        }
        script_take(&script, 1);
        FAILS(backend, script_next(&script, NULL), WR_ERR_LOCATE);
        check_last_error(backend, 2, 6, ENOENT);
        script_skip(&script);
        script_take(&script, 1);
        FAILS(backend, script_next(&script, NULL), WR_ERR_ARGUMENT);
        script_skip(&script);
        FAILS(backend, script_next(&script, NULL), WR_ERR_IO);
        check_last_error(backend, 1, 1, EBADF);
        file_mend(&rig.files[1]);
        script_finish(&script);
        EQUAL(stats().hits + stats().joins + stats().reads, script.count - 4);
        rig_close();
    }
}

CASE(only_a_block_that_just_failed_can_be_skipped)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    test_script script = {ENTRIES(0, 500, 1, 501)};
    script_begin(&script, backend);
    FAILS(backend, wr_stream_skip(script.stream), WR_ERR_STATE);
    script_take(&script, 1);
    FAILS(backend, wr_stream_skip(script.stream), WR_ERR_STATE);
    EQUAL(script_next(&script, NULL), WR_ERR_END_OF_FILE);
    script_skip(&script);
    FAILS(backend, wr_stream_skip(script.stream), WR_ERR_STATE);
    script_take(&script, 1);
    EQUAL(script_next(&script, NULL), WR_ERR_END_OF_FILE);
    script_reset(&script, 2);
    FAILS(backend, wr_stream_skip(script.stream), WR_ERR_STATE);
    script_take(&script, 1);
    EQUAL(script_next(&script, NULL), WR_ERR_END_OF_FILE);
    script_end(&script);
    rig_close();
}

CASE(a_stream_in_a_full_pool_goes_on_after_an_unpin)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        RIG_OPEN(.blocks = 3);
        test_script script = {.count = 20, .flags = STREAM_MODES[mode], .data_size = 1};
        script_begin(&script, rig.backend);
        wr_buffer kept[3];
        for (size_t i = 0; i < COUNT_OF(kept); i++) {
            OK(script_next(&script, &kept[i]));
        }
        FAILS(rig.backend, script_next(&script, NULL), WR_ERR_POOL_FULL);
        FAILS(rig.backend, script_next(&script, NULL), WR_ERR_POOL_FULL);
        script_skip(&script);
        FAILS(rig.backend, script_next(&script, NULL), WR_ERR_POOL_FULL);
        OK(wr_unpin_buffer(rig.backend, kept[0]));
        script_finish(&script);
        OK(wr_unpin_buffer(rig.backend, kept[1]));
        OK(wr_unpin_buffer(rig.backend, kept[2]));
        rig_close();
    }
}
