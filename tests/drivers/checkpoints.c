/* When a checkpoint returns, all that was dirty at its start survives a crash. */
#include <errno.h>

#include "support/device.h"
#include "support/write_rig.h"

CASE(a_checkpoint_combines_writes_and_syncs_only_the_files_that_need_it)
{
    WRITE_RIG_OPEN(.blocks = 128, .combine = 16);
    add_file(1);
    add_file(2);
    checkpoint_and_check(rig.backend);
    EQUAL(stats().syncs, 0);
    for (wr_block step = 0; step < 32; step++) {
        change(rig.backend, 2, step * 7 % 32);
        change(rig.backend, 0, 31 - step);
    }
    check_latest(rig.backend, 1, 0);
    wr_buffer pinned = pin(rig.backend, 9);
    checkpoint_and_check(rig.backend);
    OK(wr_unpin_buffer(rig.backend, pinned));
    EQUAL(stats().writes, 4);
    AT_MOST(stats().log_flushes, 4);
    EQUAL(stats().syncs, 3); /* file 1 too, since an earlier pool may have left it unsynced */
    CHECK(setting.method != WR_METHOD_SYNC || GET(disk->backward_writes) == 0);
    checkpoint_and_check(rig.backend);
    EQUAL(stats().syncs, 3);
    change(rig.backend, 0, 100);
    check_latest(rig.backend, 1, 100);
    checkpoint_and_check(rig.backend);
    EQUAL(stats().syncs, 4);
    rig_close();
}

CASE(it_syncs_earlier_writes_whoever_made_them_and_waits_for_an_idle_issuers)
{
    WRITE_RIG_OPEN(.blocks = 4);
    add_file(1);
    change(rig.backend, 1, 0);
    load(rig.backend, 0, 12);
    CHECK(is_on_disk(1, 0));
    OK(wr_checkpoint(rig.backend,
                     &(wr_write_config){.size = sizeof(wr_write_config), .max_ios = 1}));
    EQUAL(stats().syncs, 2);
    load(rig.backend, 10, 2);
    start_writes(rig.backend, 10, 2);
    wr_backend *other = rig_attach();
    checkpoint_and_check(other);
    EQUAL(stats().syncs, 3);
    EQUAL(stats().blocks_written, 15);
    OK(wr_backend_detach(other));
    rig_close();
}

SYNC_CASE(it_does_again_a_write_of_anothers_that_fails)
{
    WRITE_DEVICE_OPEN(.blocks = 8);
    load(rig.backend, 0, 3);
    start_writes(rig.backend, 0, 3);
    wr_io *write = held_device.held[0];
    held_device = (test_device){0}; /* all later IO is inline, and the device is the task's */
    test_task task;
    task_start_blocked(&task, checkpoint_task, 0);
    wr_finish_io(write, -EIO);
    task_join(&task);
    for (wr_block block = 0; block < 3; block++) {
        EQUAL(GET(disk->synced[0][block]), block + 1);
    }
    rig_close();
}

static void checkpoint_without_patience(wr_backend *backend, uint64_t argument)
{
    wr_set_deadline(backend, WR_NEVER_WAIT);
    checkpoint_task(backend, argument);
}

static void forget_file(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
}

/* The page was marked with 0 before the checkpoint, and gets its record during it. */
CASE(it_waits_for_a_change_in_progress_past_its_deadline_and_only_checkpoints_wait_for_it)
{
    WRITE_RIG_OPEN(.blocks = 8);
    load(rig.backend, 0, 1);
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 4, &buffer));
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    OK(wr_mark_dirty(rig.backend, buffer, 0));
    test_task tasks[3];
    task_start_blocked(&tasks[0], checkpoint_without_patience, 0);
    NAP_UNTIL(stats().writes == 1);
    task_start(&tasks[1], checkpoint_without_patience, 0);
    task_start(&tasks[2], forget_file, 1);
    NAP_UNTIL(GET(tasks[2].finished));
    CHECK(!GET(tasks[1].finished));
    change_locked(rig.backend, buffer, 0, 4);
    release(rig.backend, buffer);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        task_join(&tasks[i]);
    }
    CHECK(is_on_disk(0, 4));
    EQUAL(stats().syncs, 1);
    rig_close();
}

CASE(a_failed_sync_stays_reported_until_its_file_is_forgotten)
{
    WRITE_RIG_OPEN(.blocks = 8);
    add_file(1);
    wr_backend *other = rig_attach();
    change(rig.backend, 1, 3);
    break_syncs(1);
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_SYNC);
    check_last_error(rig.backend, 1, WR_NO_BLOCK, EINVAL);
    reopen_file(1);
    for (int i = 0; i < 2; i++) {
        FAILS(other, wr_checkpoint(other, NULL), WR_ERR_SYNC);
        check_last_error(other, 1, WR_NO_BLOCK, EINVAL);
        OK(wr_truncate_file(other, 1, 0));
        OK(wr_invalidate_file(other, 1));
        OK(wr_forget_file(other, 2));
        change(other, 0, 0);
    }
    OK(wr_forget_file(other, 1));
    SET(disk->latest[1][3], 0);
    checkpoint_and_check(other);
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(a_file_that_cannot_be_located_is_synced_by_the_next_checkpoint)
{
    WRITE_RIG_OPEN(.blocks = 8);
    load(rig.backend, 0, 1);
    write_block(rig.backend, 0);
    OK(wr_release_file(rig.backend, 0));
    const uint64_t at_release = stats().syncs;
    SET(disk->locate_error, EMFILE);
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_LOCATE);
    SET(disk->locate_error, 0);
    checkpoint_and_check(rig.backend);
    EQUAL(stats().syncs, at_release + 1);
    rig_close();
}

enum {
    SEGMENT = 10
};

/* File 0's segments are the rig's files, each at the block's own offset. */
static int locate_segment(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    EQUAL(file, 0);
    extent->blocks = SEGMENT - (block % SEGMENT);
    return rig_locate(context, (wr_file)(block / SEGMENT), block, extent);
}

CASE(writes_stop_at_a_segments_end_and_each_segment_written_is_synced)
{
    WRITE_RIG_OPEN(.blocks = 64);
    add_file(1);
    add_file(2);
    rig_hooks.perform = NULL; /* which would take the segments for files */
    wr_backend *backend = rig_attach_with(locate_segment, NULL);
    load(backend, 5, 20);
    OK(wr_checkpoint(backend, NULL));
    EQUAL(stats().writes, 3);
    EQUAL(stats().syncs, 3);
    EQUAL(count_on_disk(5, 20), 5);

    load(backend, 5, 20);
    break_syncs(1);
    FAILS(backend, wr_checkpoint(backend, NULL), WR_ERR_SYNC);
    OK(wr_backend_detach(backend));
    rig_close();
}

static struct {
    wr_block missing; /* a segment */
    uint32_t open;    /* a bit for each segment */
    uint32_t closings;
    bool scarce;
} segments;

/* With `scarce`, only one segment can be open at a time. */
static int locate_awkwardly(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    uint32_t bit = 1U << (block / SEGMENT);
    int refusal = locate_segment(context, file, block, extent);
    if (block / SEGMENT == segments.missing) {
        return ENOENT;
    }
    if (segments.scarce && (segments.open & ~bit) != 0) {
        return EMFILE;
    }
    segments.open = bit;
    return refusal;
}

static void close_segments(void *context)
{
    (void)context;
    EQUAL(census().busy_handles, 0);
    segments.open = 0;
    segments.closings++;
}

/* The first and the last of three segments have been written, and not synced. */
static wr_backend *write_outer_segments(void)
{
    WRITE_RIG_OPEN(.blocks = 64);
    add_file(1);
    add_file(2);
    rig_hooks.perform = NULL;
    rig_hooks.close_descriptors = close_segments;
    segments.missing = 1;
    wr_backend *backend = rig_attach_with(locate_awkwardly, NULL);
    for (wr_block block = 5; block < 3 * (wr_block)SEGMENT; block += 2 * (wr_block)SEGMENT) {
        wr_buffer buffer = WR_NO_BUFFER;
        load(backend, block, 1);
        OK(wr_pin_buffer(backend, 0, block, &buffer));
        OK(wr_write_buffer(backend, buffer));
        OK(wr_unpin_buffer(backend, buffer));
    }
    return backend;
}

CASE(it_passes_over_a_segment_that_does_not_exist)
{
    wr_backend *backend = write_outer_segments();
    OK(wr_checkpoint(backend, NULL));
    EQUAL(stats().syncs, 2);
    OK(wr_backend_detach(backend));
    rig_close();
}

CASE(it_syncs_more_segments_than_the_host_can_have_open)
{
    wr_backend *backend = write_outer_segments();
    segments.scarce = true;
    OK(wr_checkpoint(backend, NULL));
    EQUAL(stats().syncs, is_really_direct(0) ? 2 : 4); /* and each before it is closed */
    AT_LEAST(segments.closings, 1);
    OK(wr_backend_detach(backend));
    rig_close();
}

static int locate_all_but_file_0(void *forgotten, wr_file file, wr_block block, wr_extent *extent)
{
    CHECK(file != 0 || !*(bool *)forgotten);
    return rig_locate(NULL, file, block, extent);
}

CASE(pacing_does_not_ask_for_a_file_that_has_been_forgotten)
{
    bool forgotten = false;
    wr_buffer buffer = WR_NO_BUFFER;
    WRITE_RIG_OPEN(.blocks = 64);
    add_file(1);
    wr_backend *backend = rig_attach_with(locate_all_but_file_0, &forgotten);
    test_writer writer = writer_begin(backend, 0);
    change(backend, 0, 3);
    OK(writer_add(&writer, 3));
    OK(wr_write_stream_finish(writer.stream));
    OK(wr_forget_file(backend, 0));
    forgotten = true;
    buffer = change_and_keep(backend, 1, 3);
    OK(wr_write_stream_add(writer.stream, buffer));
    OK(wr_unpin_buffer(backend, buffer));
    OK(wr_write_stream_finish(writer.stream));
    EQUAL(stats().blocks_written, 2);
    writer_end(&writer);
    OK(wr_backend_detach(backend));
    rig_close();
}

RINGLESS_CASE(it_paces_the_kernels_write_back_unless_told_not_to)
{
    WRITE_RIG_OPEN(.blocks = 256, .combine = 8, .depth = 2);
    wr_write_config config = {.size = sizeof config, .write_back_after = UINT32_MAX};
    load(rig.backend, 0, FILE_BLOCKS);
    OK(wr_checkpoint(rig.backend, &config));
    EQUAL(GET(disk->calls[WR_OP_WRITE_BACK]), 0);
    config.write_back_after = 32;
    load(rig.backend, 0, FILE_BLOCKS);
    OK(wr_checkpoint(rig.backend, &config));
    AT_LEAST(GET(disk->calls[WR_OP_WRITE_BACK]), setting.direct ? 0 : 1);
    AT_MOST(GET(disk->calls[WR_OP_WRITE_BACK]), (FILE_BLOCKS / 32) + 1);
    rig_close();
}
