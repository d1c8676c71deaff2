/* Write streams. */
#include <errno.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/write_rig.h"

CASE(neighbours_go_out_together_after_one_flush)
{
    WRITE_RIG_OPEN(.blocks = 64, .combine = 8);
    load(rig.backend, 0, 20);
    test_writer writer = writer_begin(rig.backend, 0);
    OK(wr_write_stream_finish(writer.stream));
    for (wr_block block = 0; block < 16; block++) {
        OK(writer_add(&writer, block));
    }
    OK(wr_write_stream_finish(writer.stream));
    EQUAL(count_on_disk(0, 20), 16);
    EQUAL(stats().writes, 2);
    EQUAL(stats().merges, 14);
    AT_MOST(stats().log_flushes, 2);
    EQUAL(stats().syncs, 0);

    const wr_block again[] = {3, 17, 17, 150, 16}; /* clean, repeated, never read, out of order */
    for (size_t i = 0; i < COUNT_OF(again); i++) {
        OK(writer_add(&writer, again[i]));
    }
    OK(wr_write_stream_finish(writer.stream));
    EQUAL(stats().blocks_written, 18);
    EQUAL(count_on_disk(0, 20), 18);
    FAILS(rig.backend, wr_backend_detach(rig.backend), WR_ERR_STATE);
    writer_end(&writer);
    rig_close_unsaved();
}

CASE(the_stream_keeps_no_pin_so_its_pages_may_be_evicted_changed_or_dropped)
{
    WRITE_RIG_OPEN(.blocks = 4);
    test_writer writer = writer_begin(rig.backend, 0);
    for (wr_block block = 0; block < 40; block++) {
        load(rig.backend, block, 1);
        OK(writer_add(&writer, block));
    }
    change(rig.backend, 0, 38);
    OK(writer_add(&writer, 38));
    OK(wr_truncate_file(rig.backend, 0, 39));
    uint64_t dropped = version_on_disk(0, 39);
    OK(wr_write_stream_finish(writer.stream));
    EQUAL(count_on_disk(0, 39), 39);
    EQUAL(version_on_disk(0, 39), dropped);
    writer_end(&writer);
    rig_close();
}

CASE(each_page_that_fails_is_reported_once_and_the_rest_are_written)
{
    WRITE_RIG_OPEN(.blocks = 256, .combine = 4, .depth = 2);
    load(rig.backend, 0, FILE_BLOCKS);
    limit_file_size(50 * BLOCK);
    test_writer writer = writer_begin(rig.backend, 0);
    bool reported[FILE_BLOCKS] = {0};
    uint32_t failures = 0;
    for (wr_block step = 0; step <= FILE_BLOCKS;) {
        wr_status status = step < FILE_BLOCKS ? writer_add(&writer, FILE_BLOCKS - 1 - step)
                                              : wr_write_stream_finish(writer.stream);
        if (status == WR_OK) {
            step++;
            continue;
        }
        const wr_error *error = wr_last_error(rig.backend);
        CHECK(status == WR_ERR_IO && error->system_error == EFBIG);
        CHECK(error->block >= 50 && error->block < FILE_BLOCKS && !reported[error->block]);
        reported[error->block] = true;
        failures++;
    }
    writer_end(&writer);
    limit_file_size(UINT64_MAX);
    EQUAL(failures, FILE_BLOCKS - 50);
    EQUAL(census().dirty, failures);
    EQUAL(count_on_disk(0, 50), 50);
    checkpoint_and_check(rig.backend);
    rig_close();
}

SYNC_CASE(writes_in_flight_reach_the_limit_and_stay_within_it)
{
    WRITE_DEVICE_OPEN(.blocks = 256);
    load(rig.backend, 0, FILE_BLOCKS);
    test_writer writer = writer_begin(rig.backend, 3);
    uint32_t most = 0;
    uint64_t random = 1;
    for (wr_block block = 0; block <= FILE_BLOCKS;) {
        wr_status status = block < FILE_BLOCKS ? writer_add(&writer, block)
                                               : wr_write_stream_finish(writer.stream);
        most = held_device.count > most ? held_device.count : most;
        if (status == WR_OK) {
            block += 2;
        } else {
            EQUAL(status, WR_ERR_TIMEOUT);
            device_finish(next_random(&random) % held_device.count, DEVICE_WHOLE);
        }
    }
    EQUAL(most, 3);
    EQUAL(count_on_disk(0, FILE_BLOCKS), FILE_BLOCKS / 2);
    writer_end(&writer);
    rig_close_unsaved();
}

SYNC_CASE(writes_outlive_their_stream)
{
    WRITE_DEVICE_OPEN(.blocks = 8);
    load(rig.backend, 0, 3);
    start_writes(rig.backend, 0, 2);
    test_writer writer = writer_begin(rig.backend, 0);
    OK(writer_add(&writer, 2));
    writer_end(&writer);
    EQUAL(census().in_progress, 2);
    device_finish_all();
    EQUAL(count_on_disk(0, 3), 2);
    EQUAL(census().dirty, 1);
    rig_close_unsaved();
}

static void write_three(wr_backend *backend, uint64_t first)
{
    test_writer writer = writer_begin(backend, 0);
    for (wr_block block = first; block < first + 3; block++) {
        OK(writer_add(&writer, block));
    }
    OK(wr_write_stream_finish(writer.stream));
    writer_end(&writer);
}

/* If it waited while it held the first page's claim, the locker of both would never finish. */
CASE(a_run_does_not_wait_for_a_locked_page)
{
    WRITE_RIG_OPEN(.blocks = 8);
    load(rig.backend, 0, 3);
    wr_buffer middle = pin(rig.backend, 1);
    OK(wr_lock_buffer(rig.backend, middle, WR_LOCK_EXCLUSIVE));
    test_task task;
    task_start_blocked(&task, write_three, 0);
    NAP_UNTIL(stats().writes == 2);
    change(rig.backend, 0, 0);
    change(rig.backend, 0, 2);
    change_locked(rig.backend, middle, 0, 1);
    release(rig.backend, middle);
    task_join(&task);
    CHECK(is_on_disk(0, 1));
    checkpoint_and_check(rig.backend);
    rig_close();
}

SYNC_CASE(wrong_arguments_are_refused)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    size_t size = wr_write_stream_size();
    char *memory = malloc(size + 1);
    wr_write_stream *stream = NULL;
    wr_write_config sizeless = {0};
    FAILS(backend, wr_write_stream_begin(backend, NULL, memory, size - 1, &stream),
          WR_ERR_ARGUMENT);
    FAILS(backend, wr_write_stream_begin(backend, NULL, memory + 1, size, &stream),
          WR_ERR_ARGUMENT);
    FAILS(backend, wr_write_stream_begin(backend, &sizeless, memory, size, &stream),
          WR_ERR_ARGUMENT);
    FAILS(backend, wr_checkpoint(backend, &sizeless), WR_ERR_ARGUMENT);
    OK(wr_write_stream_begin(backend, NULL, memory, size, &stream));
    FAILS(backend, wr_write_stream_add(stream, 8), WR_ERR_ARGUMENT);
    FAILS(backend, wr_write_stream_add(stream, 0), WR_ERR_STATE);
    FAILS(backend, wr_write_buffer(backend, 0), WR_ERR_STATE);
    wr_write_stream_end(stream);
    free(memory);
    rig_close();
}
