/* Pushing blocks in ahead of need, and pinning only what is there. */
#include <errno.h>

#include "support/script.h"
#include "support/task.h"

#define PREFETCH(backend, file, ...)                                                               \
    wr_prefetch_blocks(backend, file, (const wr_block[]){__VA_ARGS__},                             \
                       sizeof((const wr_block[]){__VA_ARGS__}) / sizeof(wr_block))

static void let_io_finish(void)
{
    OK(wr_release_file(rig.backend, 0));
}

ASYNC_CASE(a_prefetch_merges_neighbours_in_any_order_and_keeps_no_pin)
{
    RIG_OPEN(.blocks = 16, .max_backends = 1);
    read_and_check(rig.backend, 0, 22);
    EQUAL(PREFETCH(rig.backend, 0, 12, 21, 10, 23, 11, 10, 22, 13), 8);
    let_io_finish();
    CHECK(census().pinned == 0 && census().valid == 7);
    CHECK(stats().ios == 1 + 3 && stats().prefetches == 6 && stats().merges == 3);
    EQUAL(stats().hits + stats().joins + stats().reads, 1);
    EQUAL(stats().prefetches_used, 0);
    for (wr_block block = 10; block < 14; block++) {
        read_and_check(rig.backend, 0, block);
    }
    CHECK(stats().hits == 4 && stats().ios == 4);
    rig_close();
}

CASE(a_long_list_is_prefetched_in_as_many_calls_as_it_takes)
{
    wr_block blocks[3 * FILE_BLOCKS];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        blocks[i] = (i * 7) % FILE_BLOCKS;
    }
    RIG_OPEN(.blocks = 512, .max_backends = 1, .depth = 8, .combine = 4);
    EQUAL(wr_prefetch_blocks(rig.backend, 0, NULL, 0), 0);
    for (uint32_t done = 0; done < COUNT_OF(blocks); let_io_finish()) {
        uint32_t more = wr_prefetch_blocks(rig.backend, 0, blocks + done, COUNT_OF(blocks) - done);
        CHECK(more > 0 && more <= COUNT_OF(blocks) - done);
        done += more;
    }
    EQUAL(stats().blocks_read, setting.method == WR_METHOD_SYNC ? 0 : FILE_BLOCKS);
    for (wr_block block = 0; block < FILE_BLOCKS; block++) {
        read_and_check(rig.backend, 0, block);
    }
    EQUAL(stats().blocks_read, FILE_BLOCKS);
    rig_close();
}

static uint64_t advised_bytes;

static int64_t note_advice(void *context, const wr_io *io)
{
    (void)context;
    CHECK(io->op == WR_OP_READ_AHEAD && io->fd == rig.files[0].fd);
    CHECK(io->offset >= 3 * BLOCK && io->offset + io->length <= 10 * BLOCK);
    advised_bytes += io->length;
    EQUAL(wr_perform_io(io), 0);
    return -EIO;
}

SYNC_CASE(under_the_sync_method_a_prefetch_is_only_advice)
{
    rig_hooks.perform = note_advice;
    RIG_OPEN(.blocks = 8, .max_backends = 1);
    EQUAL(PREFETCH(rig.backend, 0, 4, 9, 3), 3);
    EQUAL(advised_bytes, 3 * BLOCK);
    CHECK(stats().ios == 0 && stats().io_errors == 0 && census().valid == 0);
    rig_close();
}

CASE(a_prefetch_that_fails_is_silent_and_the_reader_has_the_error)
{
    RIG_OPEN(.blocks = 8, .max_backends = 1);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = WR_NO_BUFFER;
    file_create(&rig.files[1], BLOCK, 2);
    file_break(&rig.files[1]);
    EQUAL(PREFETCH(backend, 0, FILE_BLOCKS - 1, FILE_BLOCKS, 5000), 3);
    EQUAL(PREFETCH(backend, 1, 0), 1);
    AT_MOST(PREFETCH(backend, 2, 0), 1);
    AT_MOST(PREFETCH(backend, 0, WR_NO_BLOCK), 1);
    OK(wr_release_file(backend, 1));
    let_io_finish();
    OK(wr_last_error(backend)->status);
    EQUAL(census().pinned, 0);
    EQUAL(wr_pin_if_present(backend, 0, FILE_BLOCKS, &buffer), WR_ABSENT);
    EQUAL(wr_pin_if_present(backend, 1, 0, &buffer), WR_ABSENT);

    read_and_check(backend, 0, FILE_BLOCKS - 1);
    FAILS(backend, wr_read_buffer(backend, 0, FILE_BLOCKS, &buffer), WR_ERR_END_OF_FILE);
    FAILS(backend, wr_read_buffer(backend, 1, 0, &buffer), WR_ERR_IO);
    file_mend(&rig.files[1]);
    read_and_check(backend, 1, 0);
    rig_close();
}

ASYNC_CASE(a_prefetch_stops_rather_than_wait_for_a_handle_or_a_frame)
{
    for (int short_of_frames = 0; short_of_frames < 2; short_of_frames++) {
        RIG_OPEN(.blocks = 16, .max_backends = 1, .depth = short_of_frames ? 16 : 2);
        wr_read held;
        OK(wr_pin_read_buffers(rig.backend, &held, 0, 100, short_of_frames ? 14 : 1));
        file_stall(&rig.files[0]);
        EQUAL(PREFETCH(rig.backend, 0, 0, 10, 20, 30), 2);
        EQUAL(PREFETCH(rig.backend, 0, 20, 30), 0);
        AT_MOST(PREFETCH(rig.backend, 0, 10, 0, 20), 2);
        unpin_read(rig.backend, &held);
        CHECK(census().pinned == 2 && stats().ios == 2);
        OK(wr_last_error(rig.backend)->status);
        file_feed(&rig.files[0], 0, 2 * BLOCK);
        rig_close();
    }
}

/* Such a worker queue would have the caller of any other read do it inline. */
WORKER_CASE(a_prefetch_does_not_read_inline_when_the_queue_is_full)
{
    RIG_OPEN(.blocks = 16, .max_backends = 1, .workers = 1, .worker_queue = 1);
    file_stall(&rig.files[0]);
    AT_LEAST(PREFETCH(rig.backend, 0, 0, 10, 20, 30), 1);
    file_feed(&rig.files[0], 0, 4 * BLOCK);
    rig_close();
}

ASYNC_CASE(a_prefetch_passes_over_a_claim_and_spares_dirty_and_pinned_pages)
{
    RIG_OPEN(.blocks = 3);
    wr_backend *other = rig_attach();
    wr_buffer dirty = WR_NO_BUFFER;
    OK(wr_new_buffer(other, 0, 100, &dirty));
    OK(wr_unlock_buffer(other, dirty));
    OK(wr_unpin_buffer(other, dirty));
    wr_buffer claimed = claim(other, 0);
    EQUAL(PREFETCH(rig.backend, 0, 0, 1), 2);
    let_io_finish();
    wr_buffer held = pin(other, 1);
    EQUAL(PREFETCH(rig.backend, 0, 2), 0);
    OK(wr_unpin_buffer(other, held));
    let_io_finish();
    CHECK(stats().writes == 0 && census().dirty == 1 && stats().blocks_read == 1);
    fill_claim(other, claimed, 0);
    OK(wr_backend_detach(other));
    rig_close_unsaved();
}

ASYNC_CASE(a_prefetch_in_flight_is_joined_and_completed_by_others)
{
    RIG_OPEN(.blocks = 8, .max_backends = 2);
    file_stall(&rig.files[0]);
    EQUAL(PREFETCH(rig.backend, 0, 1, 0), 2);
    test_task reader;
    task_start_blocked(&reader, read_block, 1);
    NAP_UNTIL(stats().prefetches_used == 1);
    file_feed(&rig.files[0], 0, 2 * BLOCK);
    task_join(&reader);
    CHECK(stats().joins == 1 && stats().ios == 1);
    rig_close();
}

ASYNC_CASE(each_prefetched_block_is_used_once_or_wasted_once)
{
    RIG_OPEN(.blocks = 8, .max_backends = 1);
    EQUAL(PREFETCH(rig.backend, 0, 0, 1, 2, 3, 4),
          4); /* one call takes at most a backend's share */
    EQUAL(PREFETCH(rig.backend, 0, 4), 1);
    let_io_finish();
    EQUAL(PREFETCH(rig.backend, 0, 3, 4), 2);
    CHECK(stats().prefetches == 5 && stats().prefetches_used == 0);
    read_and_check(rig.backend, 0, 0);
    read_and_check(rig.backend, 0, 0);
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_pin_if_present(rig.backend, 0, 1, &buffer));
    OK(wr_unpin_buffer(rig.backend, buffer));
    OK(wr_invalidate_range(rig.backend, 0, 2, 1));
    CHECK(stats().prefetches_used == 2 && stats().prefetches_wasted == 0);
    for (wr_block first = 100; first < 116; first += 8) {
        wr_read read = start_read(rig.backend, first, 8);
        finish_read(rig.backend, &read);
    }
    CHECK(stats().prefetches == 5 && stats().prefetches_used == 2);
    EQUAL(stats().prefetches_wasted, 3);
    rig_close();
}

CASE(a_block_that_is_not_there_is_absent_and_evicts_nothing)
{
    RIG_OPEN(.blocks = 2);
    wr_backend *backend = rig.backend;
    read_and_check(backend, 0, 0);
    wr_buffer never_read = pin(backend, 1);
    for (wr_block block = 1; block < 20; block++) {
        wr_buffer buffer = 0;
        EQUAL(wr_pin_if_present(backend, 0, block, &buffer), WR_ABSENT);
        EQUAL(buffer, WR_NO_BUFFER);
    }
    OK(wr_unpin_buffer(backend, never_read));
    CHECK(census().pinned == 0 && stats().evictions == 0 && stats().ios == 1);

    wr_buffer present = WR_NO_BUFFER;
    OK(wr_pin_if_present(backend, 0, 0, &present));
    OK(wr_wait_buffer(backend, present));
    OK(wr_invalidate_file(backend, 0));
    EQUAL(wr_pin_if_present(backend, 0, 0, &never_read), WR_ABSENT);
    check_page(backend, present, 0, 0);
    OK(wr_unpin_buffer(backend, present));
    rig_close();
}

ASYNC_CASE(a_block_on_its_way_is_pinned_without_waiting)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *other = rig_attach();
    file_stall(&rig.files[0]);
    EQUAL(PREFETCH(rig.backend, 0, 7), 1);
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_pin_if_present(other, 0, 7, &buffer));
    CHECK(!wr_buffer_is_valid(other, buffer));
    file_feed(&rig.files[0], 7 * BLOCK, BLOCK);
    OK(wr_wait_buffer(other, buffer));
    check_page(other, buffer, 0, 7);
    OK(wr_unpin_buffer(other, buffer));
    EQUAL(stats().ios, 1);
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(waiting_for_a_buffer_reads_it_if_nobody_else_does)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *backend = rig.backend;
    FAILS(backend, wr_wait_buffer(backend, 0), WR_ERR_STATE);
    FAILS(backend, wr_wait_buffer(backend, 4), WR_ERR_ARGUMENT);
    wr_buffer buffer = pin(backend, 9);
    wr_buffer claimed = claim(backend, 0);
    FAILS(backend, wr_wait_buffer(backend, buffer), WR_ERR_STATE);
    fill_claim(backend, claimed, 0);
    file_break(&rig.files[0]);
    FAILS(backend, wr_wait_buffer(backend, buffer), WR_ERR_IO);
    check_last_error(backend, 0, 9, EBADF);
    file_mend(&rig.files[0]);
    OK(wr_wait_buffer(backend, buffer));
    check_page(backend, buffer, 0, 9);
    OK(wr_unpin_buffer(backend, buffer));
    rig_close();
}
