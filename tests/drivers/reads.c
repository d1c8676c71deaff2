/* Ranges of blocks, batches, handles and wait references. */
#include <string.h>

#include "support/raw_calls.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

CASE(a_range_is_one_io_and_then_all_hits)
{
    RIG_OPEN(.blocks = 16);
    wr_read read = start_read(rig.backend, 3, 8);
    CHECK(read.file == 0 && read.first == 3 && read.count == 8);
    CHECK(read.started == 8 && read.done == 0);
    OK(wr_wait_read_buffers(rig.backend, &read));
    finish_read(rig.backend, &read); /* waiting twice counts nothing twice */
    CHECK(stats().ios == 1 && stats().reads == 8 && stats().blocks_read == 8);

    read = start_read(rig.backend, 3, 8);
    EQUAL(read.ref.value, 0);
    finish_read(rig.backend, &read);
    CHECK(stats().ios == 1 && stats().hits == 8);
    rig_close();
}

CASE(each_call_starts_one_io_of_at_most_the_combine_limit)
{
    RIG_OPEN(.blocks = 16, .combine = 4);
    wr_read read;
    OK(wr_pin_read_buffers(rig.backend, &read, 0, 0, 10));
    CHECK(read.started == 0 && read.ref.value == 0 && stats().ios == 0);
    EQUAL(census().pinned, 10);
    const uint32_t started[] = {4, 8, 10};
    for (size_t i = 0; i < COUNT_OF(started); i++) {
        OK(wr_async_read_buffers(rig.backend, &read));
        EQUAL(read.started, started[i]);
        EQUAL(stats().ios, i + 1);
    }
    OK(wr_async_read_buffers(rig.backend, &read));
    finish_read(rig.backend, &read);
    EQUAL(stats().ios, 3);
    rig_close();
}

CASE(waiting_reads_what_was_never_started)
{
    RIG_OPEN(.blocks = WR_MAX_COMBINE, .combine = WR_MAX_COMBINE);
    wr_read read;
    OK(wr_pin_read_buffers(rig.backend, &read, 0, 1, WR_MAX_COMBINE));
    finish_read(rig.backend, &read);
    CHECK(stats().ios == 1 && stats().retries == 0);
    rig_close();
}

CASE(a_range_reads_around_valid_and_claimed_blocks_without_waiting)
{
    RIG_OPEN(.blocks = 16);
    wr_backend *other = rig_attach();
    read_and_check(other, 0, 2);
    wr_buffer claimed = claim(other, 5);
    wr_read read = start_read(rig.backend, 0, 8);
    EQUAL(stats().ios, 1 + 3);
    fill_claim(other, claimed, 5);
    finish_read(rig.backend, &read);
    EQUAL(stats().ios, 1 + 3);
    CHECK(stats().reads == 1 + 6 && stats().hits + stats().joins == 2);
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(a_range_that_cannot_be_pinned_leaves_no_pin)
{
    RIG_OPEN(.blocks = 4, .max_files = 1);
    wr_backend *backend = rig.backend;
    wr_read read;
    wr_status (*const calls[])(wr_backend *, wr_read *, wr_file, wr_block,
                               uint32_t) = {wr_pin_read_buffers, wr_start_read_buffers};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        FAILS(backend, calls[i](backend, &read, 0, 0, 5), WR_ERR_POOL_FULL);
        FAILS(backend, calls[i](backend, &read, 0, 0, 0), WR_ERR_ARGUMENT);
        FAILS(backend, calls[i](backend, &read, 0, 0, WR_MAX_COMBINE + 1), WR_ERR_ARGUMENT);
        FAILS(backend, calls[i](backend, &read, 1, 0, 1), WR_ERR_ARGUMENT);
        FAILS(backend, calls[i](backend, &read, 0, WR_NO_BLOCK - 1, 3), WR_ERR_ARGUMENT);
        EQUAL(census().pinned, 0);
    }
    rig_close();
}

CASE(a_read_may_be_moved_or_dropped)
{
    RIG_OPEN(.blocks = 8);
    wr_read read = start_read(rig.backend, 0, 4);
    wr_read moved = read;
    memset(&read, 0xEE, sizeof read);
    wr_read scribbled = read;
    finish_read(rig.backend, &moved);
    CHECK(memcmp(&read, &scribbled, sizeof read) == 0);

    read = start_read(rig.backend, 4, 4);
    unpin_read(rig.backend, &read);
    OK(wr_release_file(rig.backend, 0));
    CHECK(stats().blocks_read == 8 && stats().reads == 4);
    rig_close();
}

ASYNC_CASE(overlapping_ranges_join_own_and_foreign_io)
{
    RIG_OPEN(.blocks = 16);
    wr_backend *other = rig_attach();
    file_stall(&rig.files[0]);
    wr_read first = start_read(rig.backend, 0, 4);
    file_mend(&rig.files[0]);
    wr_read own = start_read(rig.backend, 1, 2);
    EQUAL(own.ref.value, first.ref.value);
    wr_read foreign = start_read(other, 2, 4);
    EQUAL(stats().ios, 2);

    file_feed(&rig.files[0], 0, 4 * BLOCK);
    finish_read(other, &foreign);
    finish_read(rig.backend, &own);
    finish_read(rig.backend, &first);
    CHECK(stats().joins == 4 && stats().reads == 6 && stats().hits == 0);
    CHECK(stats().ios == 2 && stats().blocks_read == 6);
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(batches_do_not_nest)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *backend = rig.backend;
    FAILS(backend, wr_end_batch(backend), WR_ERR_STATE);
    wr_submit_staged(backend);
    OK(wr_begin_batch(backend));
    FAILS(backend, wr_begin_batch(backend), WR_ERR_STATE);
    wr_submit_staged(backend);
    read_and_check(backend, 0, 0);
    OK(wr_end_batch(backend));
    FAILS(backend, wr_end_batch(backend), WR_ERR_STATE);
    rig_close();
}

static int locate_with_nothing_staged(void *context, wr_file file, wr_block block,
                                      wr_extent *extent)
{
    (void)context;
    EQUAL(stats().submissions, stats().ios);
    extent->blocks = 1;
    return rig_locate(NULL, file, block, extent);
}

ASYNC_CASE(staged_reads_are_submitted_before_locate_runs)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig_attach_with(locate_with_nothing_staged, NULL);
    OK(wr_begin_batch(backend));
    wr_read first = start_read(backend, 0, 1);
    wr_read second = start_read(backend, 5, 1);
    OK(wr_end_batch(backend));
    finish_read(backend, &first);
    finish_read(backend, &second);
    OK(wr_backend_detach(backend));
    rig_close();
}

ASYNC_CASE(a_batch_is_submitted_together)
{
    RIG_OPEN(.blocks = 16);
    wr_backend *backend = rig.backend;
    read_and_check(backend, 0, 0); /* so that the file's place is known */
    uint64_t before = stats().submissions;
    wr_read reads[4];
    OK(wr_begin_batch(backend));
    for (size_t i = 0; i < 3; i++) {
        reads[i] = start_read(backend, 10 * (i + 1), 2);
    }
    CHECK(census().busy_handles == 3 && census().in_progress == 6);
    EQUAL(stats().submissions, before);
    wr_submit_staged(backend);
    EQUAL(stats().submissions, before + 1);
    reads[3] = start_read(backend, 50, 2);
    EQUAL(stats().submissions, before + 1);
    OK(wr_end_batch(backend));
    EQUAL(stats().submissions, before + 2);
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        finish_read(backend, &reads[i]);
    }
    rig_close();
}

CASE(handles_run_out_and_are_reused_inside_a_batch_or_not)
{
    for (uint32_t round = 0; round < 4; round++) {
        uint32_t depth = 1 + (round / 2);
        bool batch = round % 2 == 1;
        RIG_OPEN(.blocks = 32, .depth = depth);
        wr_read reads[10];
        CHECK(!batch || wr_begin_batch(rig.backend) == WR_OK);
        for (size_t i = 0; i < COUNT_OF(reads); i++) {
            reads[i] = start_read(rig.backend, 5 * i, 3);
            AT_MOST(census().busy_handles, depth);
        }
        CHECK(!batch || wr_end_batch(rig.backend) == WR_OK);
        for (size_t i = COUNT_OF(reads); i > 0; i--) {
            finish_read(rig.backend, &reads[i - 1]);
        }
        CHECK(stats().ios == 10 && stats().reads == 30);
        rig_close();
    }
}

static void start_two_reads(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_read stalled = start_read(backend, 0, 1);
    wr_read second;
    OK(wr_start_read_buffers(backend, &second, 1, 0, 1));
    CHECK(wr_buffer_is_valid(backend, stalled.buffers[0]));
    finish_read(backend, &stalled);
    finish_read(backend, &second);
}

ASYNC_CASE(starting_blocks_while_every_handle_is_in_flight)
{
    RIG_OPEN(.blocks = 4, .depth = 1);
    file_create(&rig.files[1], BLOCK, 2);
    file_stall(&rig.files[0]);
    test_task starter;
    task_start_blocked(&starter, start_two_reads, 0);
    file_feed(&rig.files[0], 0, BLOCK);
    task_join(&starter);
    rig_close();
}

CASE(no_reference_is_already_finished_and_a_made_up_one_is_refused)
{
    RIG_OPEN(.blocks = 4, .max_backends = 1, .depth = 1);
    OK(wr_wait_on_ref(rig.backend, (wr_wait_ref){0}));
    CHECK(wr_poll_ref(rig.backend, (wr_wait_ref){0}));
    FAILS(rig.backend, wr_wait_on_ref(rig.backend, (wr_wait_ref){UINT64_MAX}), WR_ERR_ARGUMENT);
    CHECK(wr_poll_ref(rig.backend, (wr_wait_ref){UINT64_MAX}));
    rig_close();
}

ASYNC_CASE(a_stale_reference_does_not_name_the_handles_next_io)
{
    RIG_OPEN(.blocks = 4, .depth = 1);
    wr_backend *other = rig_attach();
    wr_read old = start_read(rig.backend, 0, 1);
    wr_wait_ref stale = old.ref;
    finish_read(rig.backend, &old);
    file_stall(&rig.files[0]);
    wr_read current = start_read(rig.backend, 1, 1);
    CHECK(current.ref.value != stale.value);
    CHECK(wr_poll_ref(rig.backend, stale) && wr_poll_ref(other, stale));
    OK(wr_wait_on_ref(rig.backend, stale));
    OK(wr_wait_on_ref(other, stale));
    CHECK(!wr_poll_ref(rig.backend, current.ref) && !wr_poll_ref(other, current.ref));

    file_feed(&rig.files[0], BLOCK, BLOCK);
    while (!wr_poll_ref(other, current.ref)) {
        nap();
    }
    CHECK(wr_buffer_is_valid(rig.backend, current.buffers[0]));
    finish_read(rig.backend, &current);
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(waiting_on_ones_own_staged_read_submits_it)
{
    RIG_OPEN(.blocks = 4);
    OK(wr_begin_batch(rig.backend));
    wr_read read = start_read(rig.backend, 0, 2);
    OK(wr_wait_on_ref(rig.backend, read.ref));
    check_page(rig.backend, read.buffers[1], 0, 1);
    OK(wr_end_batch(rig.backend));
    finish_read(rig.backend, &read);
    rig_close();
}

CASE(polling_alone_completes_a_submitted_read)
{
    RIG_OPEN(.blocks = 4);
    OK(wr_begin_batch(rig.backend));
    wr_read read = start_read(rig.backend, 0, 2);
    wr_submit_staged(rig.backend);
    while (!wr_poll_ref(rig.backend, read.ref)) {
        nap();
    }
    check_page(rig.backend, read.buffers[1], 0, 1);
    OK(wr_end_batch(rig.backend));
    finish_read(rig.backend, &read);
    rig_close();
}

CASE(a_pool_pinned_by_io_alone_is_not_full)
{
    for (int foreign = 0; foreign < 2; foreign++) {
        RIG_OPEN(.blocks = 4);
        wr_backend *other = rig_attach();
        CHECK(foreign || wr_begin_batch(rig.backend) == WR_OK);
        wr_read dropped = start_read(rig.backend, 0, 4);
        unpin_read(rig.backend, &dropped);
        wr_backend *reader = foreign ? other : rig.backend;
        wr_read read = start_read(reader, 10, 4);
        finish_read(reader, &read);
        OK(wr_backend_detach(other));
        rig_close();
    }
}

ASYNC_CASE(a_frame_under_io_is_not_reused)
{
    RIG_OPEN(.blocks = 1);
    file_stall(&rig.files[0]);
    wr_read dropped = start_read(rig.backend, 0, 1);
    file_mend(&rig.files[0]);
    unpin_read(rig.backend, &dropped);
    CHECK(census().pinned == 1 && census().in_progress == 1 && census().busy_handles == 1);
    FAILS(rig.backend, wr_unpin_buffer(rig.backend, dropped.buffers[0]), WR_ERR_STATE);
    test_task reader;
    task_start_blocked(&reader, read_block, 7);
    file_feed(&rig.files[0], 0, BLOCK);
    task_join(&reader);
    rig_close();
}
