/* Every way in which a page gets written keeps the log first, and loses nothing to a failure. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support/device.h"
#include "support/write_rig.h"

enum {
    PAGE = 5 /* the one dirty block, in a pool of one buffer */
};

static wr_status by_itself(wr_backend *backend)
{
    wr_buffer buffer = pin(backend, PAGE);
    wr_status status = wr_write_buffer(backend, buffer);
    OK(wr_unpin_buffer(backend, buffer));
    return status;
}

static wr_status by_stream(wr_backend *backend)
{
    test_writer writer = writer_begin(backend, 0);
    wr_status status = writer_add(&writer, PAGE);
    status = status != WR_OK ? status : wr_write_stream_finish(writer.stream);
    writer_end(&writer);
    return status;
}

static wr_status by_checkpoint(wr_backend *backend)
{
    return wr_checkpoint(backend, NULL);
}

static wr_status by_eviction(wr_backend *backend)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = wr_pin_buffer(backend, 0, 0, &buffer);
    return status != WR_OK ? status : wr_unpin_buffer(backend, buffer);
}

static wr_status by_ring(wr_backend *backend)
{
    use_new_ring(backend, 1, WR_RING_WRITES);
    wr_status status = by_eviction(backend);
    wr_use_buffer_ring(backend, NULL);
    return status;
}

/* An eviction that the log refuses leaves the page with no uses, as the cleaner wants it. */
static wr_status by_cleaner(wr_backend *backend)
{
    uint64_t error = GET(disk->log_error);
    SET(disk->log_error, EIO);
    uint64_t durable = GET(disk->log_durable);
    SET(disk->log_durable, 0);
    AT_MOST(by_eviction(backend), -1);
    SET(disk->log_durable, durable);
    SET(disk->log_error, error);
    return wr_clean_ahead(backend, 1, NULL);
}

static wr_status (*const WAYS[])(wr_backend *) = {by_itself,   by_stream, by_checkpoint,
                                                  by_eviction, by_ring,   by_cleaner};

static void check_failure(wr_status (*way)(wr_backend *), wr_status status, int cause)
{
    FAILS(rig.backend, way(rig.backend), status);
    check_last_error(rig.backend, 0, PAGE, cause);
    EQUAL(census().dirty, 1);
    CHECK(!is_on_disk(0, PAGE));
}

static void try_each_way(void)
{
    for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
        load(rig.backend, PAGE, 1);
        SET(disk->log_error, ENOSPC);
        check_failure(WAYS[i], WR_ERR_LOG, ENOSPC);
        SET(disk->log_error, 0);

        OK(wr_release_file(rig.backend, 0));
        SET(disk->locate_error, EMFILE);
        check_failure(WAYS[i], WR_ERR_LOCATE, EMFILE);
        SET(disk->locate_error, 0);

        limit_file_size(PAGE * BLOCK);
        check_failure(WAYS[i], WR_ERR_IO, EFBIG);
        EQUAL(strcmp(wr_last_error(rig.backend)->operation, "writing"), 0);
        limit_file_size(UINT64_MAX);

        wr_stats before = stats();
        OK(WAYS[i](rig.backend));
        CHECK(is_on_disk(0, PAGE));
        EQUAL(census().dirty, 0);
        EQUAL(stats().blocks_written, i + 1);
        EQUAL(stats().bytes_written, (i + 1) * BLOCK);
        EQUAL(stats().syncs - before.syncs, WAYS[i] == by_checkpoint);
    }
    AT_LEAST(stats().io_errors, COUNT_OF(WAYS));
    checkpoint_and_check(rig.backend);
    rig_close();
}

CASE(a_page_that_cannot_be_written_stays_dirty_and_is_named)
{
    WRITE_RIG_OPEN(.blocks = 1);
    try_each_way();
}

LOCAL_CASE(so_it_does_in_a_local_pool)
{
    WRITE_RIG_OPEN(.blocks = 1, .flags = WR_POOL_LOCAL);
    try_each_way();
}

CASE(the_log_is_flushed_only_when_it_must_be_and_a_clean_page_is_not_written)
{
    WRITE_RIG_OPEN(.blocks = 1);
    for (size_t i = 0; i < 4; i++) {
        load(rig.backend, PAGE, 1);
        OK(WAYS[i](rig.backend));
        load(rig.backend, PAGE, 1);
        flush_whole_log();
        OK(WAYS[i](rig.backend));
        check_latest(rig.backend, 0, PAGE);
        OK(WAYS[i](rig.backend));
        EQUAL(stats().log_flushes, i + 1);
        EQUAL(stats().writes, 2 * (i + 1));
        EQUAL(GET(disk->before_writes), 2 * (i + 1));
    }
    rig_close();
}

SYNC_CASE(writing_is_refused_under_a_lock_or_a_claim)
{
    WRITE_RIG_OPEN(.blocks = 4);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = change_and_keep(backend, 0, PAGE);
    for (int holding_claim = 0; holding_claim < 2; holding_claim++) {
        wr_buffer claimed = holding_claim ? claim(backend, 9) : WR_NO_BUFFER;
        CHECK(holding_claim || wr_lock_buffer(backend, buffer, WR_LOCK_SHARED) == WR_OK);
        FAILS(backend, by_itself(backend), WR_ERR_STATE);
        FAILS(backend, by_stream(backend), WR_ERR_STATE);
        FAILS(backend, by_checkpoint(backend), WR_ERR_STATE);
        FAILS(backend, wr_clean_ahead(backend, 4, NULL), WR_ERR_STATE);
        FAILS(backend, wr_forget_file(backend, 0), WR_ERR_STATE);
        if (holding_claim) {
            FAILS(backend, wr_truncate_file(backend, 0, 0), WR_ERR_STATE);
            OK(wr_terminate_buffer_io(backend, claimed, 0));
            OK(wr_unpin_buffer(backend, claimed));
        } else {
            OK(wr_unlock_buffer(backend, buffer));
        }
    }
    EQUAL(stats().writes, 0);
    OK(wr_unpin_buffer(backend, buffer));
    checkpoint_and_check(backend);
    rig_close();
}

CASE(the_holder_of_a_lock_can_evict_dirty_pages)
{
    WRITE_RIG_OPEN(.blocks = 3);
    wr_buffer held = change_and_keep(rig.backend, 0, 100);
    OK(wr_lock_buffer(rig.backend, held, WR_LOCK_EXCLUSIVE));
    for (wr_block step = 0; step < 16; step++) {
        change(rig.backend, 0, step % 8);
    }
    AT_LEAST(stats().blocks_written, 14);
    EQUAL(version_on_disk(0, 100), 0);
    release(rig.backend, held);
    checkpoint_and_check(rig.backend);
    rig_close();
}

/* The limit falls at each block's edge, and in the middle of each. */
CASE(a_combined_write_that_is_cut_short_cleans_only_its_whole_blocks)
{
    WRITE_RIG_OPEN(.blocks = 8);
    for (uint64_t limit = 0; limit < 4 * BLOCK; limit += BLOCK / 2) {
        load(rig.backend, 0, 4);
        limit_file_size(limit);
        FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_IO);
        limit_file_size(UINT64_MAX);
        /* A device with large sectors refuses the whole of a direct write that ends inside one. */
        if (!setting.direct || limit % BLOCK == 0) {
            check_last_error(rig.backend, 0, limit / BLOCK, EFBIG);
        }
        wr_block failed = wr_last_error(rig.backend)->block;
        AT_MOST(failed, limit / BLOCK);
        EQUAL(census().dirty, 4 - failed);
        EQUAL(count_on_disk(0, failed), failed);
        checkpoint_and_check(rig.backend);
    }
    rig_close();
}

RINGLESS_CASE(a_short_write_is_resumed)
{
    WRITE_RIG_OPEN(.blocks = 16);
    const uint64_t cuts[] = {BLOCK, 3 * BLOCK, BLOCK + 1000};
    for (size_t i = 0; i < COUNT_OF(cuts) - setting.direct; i++) {
        SET(disk->most_bytes, cuts[i]);
        load(rig.backend, 0, 10);
        checkpoint_and_check(rig.backend);
    }
    rig_close();
}

SYNC_CASE(a_background_write_that_fails_is_done_again_by_whoever_needs_it)
{
    WRITE_DEVICE_OPEN(.blocks = 8);
    const int64_t outcomes[] = {-EIO, -EAGAIN, 0, 1, BLOCK, (2 * BLOCK) + 512, (3 * BLOCK) - 1};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        load(rig.backend, 0, 3);
        test_writer writer = writer_begin(rig.backend, 0);
        for (wr_block block = 0; block < 3; block++) {
            OK(writer_add(&writer, block));
        }
        FAILS(rig.backend, wr_write_stream_finish(writer.stream), WR_ERR_TIMEOUT);
        EQUAL(held_device.count, 1);
        device_finish(0, outcomes[i]);
        uint32_t dirty = 3 - (outcomes[i] > 0 ? outcomes[i] / BLOCK : 0);
        EQUAL(census().dirty, dirty);
        uint64_t retries = stats().retries;
        OK(wr_write_stream_finish(writer.stream));
        EQUAL(census().dirty, 0);
        EQUAL(stats().retries - retries, dirty);
        EQUAL(count_on_disk(0, 3), 3);
        writer_end(&writer);
    }
    rig_close();
}

static int (*plain_flush)(void *, wr_backend *, wr_log_position);

static int flush_by_transfer(void *context, wr_backend *backend, wr_log_position position)
{
    wr_io_info ios[8];
    uint32_t count = wr_pool_ios(rig.pool, ios, COUNT_OF(ios));
    for (uint32_t i = 0; i < count; i++) {
        CHECK(strcmp(ios[i].state, "staged") != 0 && strcmp(ios[i].state, "defined") != 0);
    }
    EQUAL(census().locked, 0);
    wr_transfer sync = {.op = WR_OP_SYNC, .fd = rig.files[1].fd};
    OK(wr_start_transfer(backend, &sync));
    OK(wr_wait_transfer(backend, &sync));
    return plain_flush(context, backend, position);
}

/* With a single handle, which the write must therefore not be holding. */
CASE(the_flush_runs_with_nothing_staged_and_may_use_transfers)
{
    WRITE_RIG_OPEN(.blocks = 2, .depth = 1);
    add_file(1);
    plain_flush = rig_hooks.flush_log;
    rig_hooks.flush_log = flush_by_transfer;
    wr_backend *backend = rig_attach();
    for (size_t i = 0; i < 5; i++) {
        load(backend, PAGE, 1);
        OK(wr_begin_batch(backend));
        wr_read read = start_read(backend, 100 + i, 1);
        OK(WAYS[i](backend));
        OK(wr_end_batch(backend));
        OK(wr_wait_read_buffers(backend, &read));
        unpin_read(backend, &read);
        EQUAL(stats().log_flushes, i + 1);
        CHECK(is_on_disk(0, PAGE));
    }
    OK(wr_backend_detach(backend));
    rig_close();
}

/* Stands for another thread, which changes the page once the flush has been decided on. */
static int flush_and_change(void *context, wr_backend *backend, wr_log_position position)
{
    wr_buffer buffer = pin(rig.backend, PAGE);
    if (wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE | WR_LOCK_TRY) == WR_OK) {
        change_locked(rig.backend, buffer, 0, PAGE);
        OK(wr_unlock_buffer(rig.backend, buffer));
    }
    OK(wr_unpin_buffer(rig.backend, buffer));
    return plain_flush(context, backend, position);
}

CASE(a_page_that_changes_during_every_flush_is_written_all_the_same_and_after_its_log)
{
    WRITE_RIG_OPEN(.blocks = 1);
    plain_flush = rig_hooks.flush_log;
    rig_hooks.flush_log = flush_and_change;
    wr_backend *backend = rig_attach();
    for (size_t i = 0; i < 5; i++) {
        load(backend, PAGE, 1);
        OK(WAYS[i](backend));
        CHECK(is_on_disk(0, PAGE));
    }
    OK(wr_backend_detach(backend));
    rig_close();
}

SYNC_CASE(the_log_hooks_come_as_a_pair_or_not_at_all)
{
    WRITE_RIG_OPEN(.blocks = 2);
    wr_backend *backend = NULL;
    wr_hooks hooks = rig_hooks;
    hooks.flush_log = NULL;
    EQUAL(wr_backend_attach(rig.pool, &hooks, &backend, NULL), WR_ERR_ARGUMENT);
    hooks = rig_hooks;
    hooks.durable_log = NULL;
    EQUAL(wr_backend_attach(rig.pool, &hooks, &backend, NULL), WR_ERR_ARGUMENT);
    hooks.flush_log = NULL;
    OK(wr_backend_detach(rig.backend));
    OK(wr_backend_attach(rig.pool, &hooks, &backend, NULL));
    rig.backend = backend;
    SET(disk->log_durable, UINT32_MAX);
    load(backend, 0, 6);
    checkpoint_and_check(backend);
    EQUAL(stats().log_flushes, 0);
    rig_close();
}

RINGLESS_CASE(a_second_writer_waits_for_the_first)
{
    WRITE_RIG_OPEN(.blocks = 4);
    load(rig.backend, PAGE, 1);
    SET(disk->holding, 1);
    test_task tasks[2];
    task_start(&tasks[0], write_block, PAGE);
    NAP_UNTIL(GET(disk->held) == 1);
    task_start_blocked(&tasks[1], write_block, PAGE);
    SET(disk->holding, 0);
    task_join(&tasks[0]);
    task_join(&tasks[1]);
    EQUAL(stats().writes, 1);
    rig_close();
}

/* The first eviction takes every page's one use away, so the rest are next in line. */
CASE(the_cleaner_writes_what_eviction_would_meet)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    uint32_t found = 9;
    OK(wr_clean_ahead(backend, 8, &found));
    EQUAL(found, 0);
    check_latest(backend, 0, 96);
    load(backend, 1, 7);
    check_latest(backend, 0, 104);
    EQUAL(census().dirty, 7);
    wr_buffer pinned = pin(backend, 6);
    OK(wr_clean_ahead(backend, 0, &found));
    EQUAL(found, 0);
    OK(wr_clean_ahead(backend, 3, &found));
    EQUAL(found, 3);
    EQUAL(count_on_disk(1, 3), 3);
    EQUAL(count_on_disk(4, 4), 0);
    EQUAL(stats().writes, 1);
    for (wr_block block = 105; block < 108; block++) {
        check_latest(backend, 0, block);
    }
    EQUAL(stats().writes, 1);
    OK(wr_clean_ahead(backend, UINT32_MAX, &found));
    EQUAL(found, 3);
    CHECK(!is_on_disk(0, 6));
    EQUAL(stats().syncs, 0);
    OK(wr_unpin_buffer(backend, pinned));
    rig_close();
}

static wr_start_result claim_output(wr_backend *backend, wr_buffer buffer, wr_wait_ref *ref)
{
    wr_start_result result = WR_READY_FOR_IO;
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_SHARED));
    OK(wr_start_buffer_io(backend, buffer, WR_IO_OUTPUT, ref, &result));
    OK(wr_unlock_buffer(backend, buffer));
    return result;
}

CASE(the_host_writes_a_page_under_a_claim_for_output)
{
    WRITE_RIG_OPEN(.blocks = 4);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = change_and_keep(backend, 0, PAGE);
    wr_start_result result = WR_READY_FOR_IO;
    FAILS(backend, wr_start_buffer_io(backend, buffer, WR_IO_OUTPUT, NULL, &result), WR_ERR_STATE);
    EQUAL(claim_output(backend, buffer, NULL), WR_READY_FOR_IO);
    FAILS(backend, wr_terminate_buffer_io(backend, buffer, BLOCK - 1), WR_ERR_ARGUMENT);
    OK(wr_terminate_buffer_io(backend, buffer, 0));
    EQUAL(census().dirty, 1);

    EQUAL(claim_output(backend, buffer, NULL), WR_READY_FOR_IO);
    test_task checkpointer;
    task_start_blocked(&checkpointer, checkpoint_task, 0);
    void *page = wr_buffer_page(backend, buffer);
    flush_whole_log();
    rig_hooks.before_write(NULL, 0, PAGE, page);
    EQUAL(pwrite(rig.files[0].fd, page, BLOCK, PAGE * BLOCK), BLOCK);
    OK(wr_terminate_buffer_io(backend, buffer, BLOCK));
    task_join(&checkpointer);
    EQUAL(stats().writes, 0);
    EQUAL(stats().syncs, 1);
    CHECK(is_on_disk(0, PAGE));
    EQUAL(claim_output(backend, buffer, NULL), WR_ALREADY_DONE);
    OK(wr_unpin_buffer(backend, buffer));
    rig_close();
}

SYNC_CASE(a_claim_for_output_joins_a_write_in_flight)
{
    WRITE_DEVICE_OPEN(.blocks = 4);
    load(rig.backend, PAGE, 2);
    start_writes(rig.backend, PAGE, 2);
    wr_buffer buffer = pin(rig.backend, PAGE + 1);
    wr_wait_ref ref = {0};
    EQUAL(claim_output(rig.backend, buffer, &ref), WR_IN_PROGRESS);
    wr_io_info io;
    EQUAL(wr_pool_ios(rig.pool, &io, 1), 1);
    EQUAL(io.ref.value, ref.value);
    CHECK(io.op == WR_OP_WRITE && io.file == 0 && io.first == PAGE && io.blocks == 2);
    CHECK(!wr_poll_ref(rig.backend, ref));
    device_finish_all();
    OK(wr_wait_on_ref(rig.backend, ref));
    EQUAL(claim_output(rig.backend, buffer, &ref), WR_ALREADY_DONE);
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close();
}
