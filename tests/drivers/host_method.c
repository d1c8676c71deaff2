/* The host's own method, which also lets a case decide when and how each read ends. */
#include <errno.h>

#include "support/device.h"
#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

SYNC_CASE(the_host_method_needs_a_submit_hook)
{
    DEVICE_OPEN(.blocks = 4);
    wr_hooks hooks = {.size = sizeof hooks, .locate = rig_locate};
    wr_backend *backend = NULL;
    wr_error error = {0};
    EQUAL(wr_backend_attach(rig.pool, &hooks, &backend, &error), WR_ERR_ARGUMENT);
    CHECK(is_explained(&error) && census().backends == 1);
    rig_close();
}

SYNC_CASE(the_hook_is_given_a_whole_batch_and_each_io_as_it_should_be_made)
{
    DEVICE_OPEN(.blocks = 16);
    wr_read reads[3];
    OK(wr_begin_batch(rig.backend));
    for (uint32_t i = 0; i < COUNT_OF(reads); i++) {
        reads[i] = start_read(rig.backend, (wr_block)10 * i, 1 + i);
    }
    EQUAL(held_device.calls, 0);
    OK(wr_end_batch(rig.backend));
    CHECK(held_device.calls == 1 && held_device.count == COUNT_OF(reads));
    for (uint32_t i = 0; i < COUNT_OF(reads); i++) {
        const wr_io *io = held_device.held[i];
        CHECK(io->op == WR_OP_READ && io->fd == rig.files[0].fd);
        EQUAL(io->offset, 10 * i * BLOCK);
        EQUAL(io->length, (1 + i) * BLOCK);
        CHECK(io->pieces[0].iov_base == wr_buffer_page(rig.backend, reads[i].buffers[0]));
        uint64_t length = 0;
        for (uint32_t piece = 0; piece < io->piece_count; piece++) {
            length += io->pieces[piece].iov_len;
        }
        EQUAL(length, io->length);
    }
    device_finish_all();
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        finish_read(rig.backend, &reads[i]);
    }
    rig_close();
}

SYNC_CASE(what_the_hook_does_not_take_is_done_inline)
{
    for (uint32_t room = 0; room <= 3; room++) {
        DEVICE_OPEN(.blocks = 16);
        held_device.room = room;
        wr_read reads[3];
        OK(wr_begin_batch(rig.backend));
        for (size_t i = 0; i < COUNT_OF(reads); i++) {
            reads[i] = start_read(rig.backend, 10 * i, 2);
        }
        OK(wr_end_batch(rig.backend));
        for (size_t i = 0; i < COUNT_OF(reads); i++) {
            EQUAL(wr_poll_ref(rig.backend, reads[i].ref), i >= room);
        }
        device_finish_all();
        for (size_t i = 0; i < COUNT_OF(reads); i++) {
            finish_read(rig.backend, &reads[i]);
        }
        CHECK(stats().ios == 3 && stats().retries == 0);
        rig_close();
    }
}

static uint32_t finish_inside_the_hook(void *context, wr_io *const *ios, uint32_t count)
{
    (void)context;
    for (uint32_t left = count; left > 0; left--) {
        wr_finish_io(ios[left - 1], wr_perform_io(ios[left - 1]));
    }
    return count;
}

static void *finish_in_a_thread(void *io)
{
    wr_finish_io(io, wr_perform_io(io));
    return NULL;
}

static pthread_t finishers[FILE_BLOCKS];
static atomic_size_t finisher_count;

static uint32_t start_a_thread_for_each(void *context, wr_io *const *ios, uint32_t count)
{
    (void)context;
    for (uint32_t i = 0; i < count; i++) {
        size_t index = finisher_count++;
        CHECK(index < COUNT_OF(finishers));
        EQUAL(pthread_create(&finishers[index], NULL, finish_in_a_thread, ios[i]), 0);
    }
    return count;
}

static void scan(wr_backend *backend, uint64_t flags)
{
    test_script script = {.count = FILE_BLOCKS, .flags = (uint32_t)flags};
    script_begin(&script, backend);
    script_finish(&script);
}

SYNC_CASE(an_io_may_be_finished_inside_the_hook_or_by_any_thread)
{
    for (int threaded = 0; threaded < 2; threaded++) {
        rig_hooks.submit = threaded ? start_a_thread_for_each : finish_inside_the_hook;
        RIG_OPEN(.blocks = 1024, .depth = 3, .combine = 4, .method = WR_METHOD_HOST);
        test_task scanners[COUNT_OF(STREAM_MODES)];
        for (size_t i = 0; i < COUNT_OF(scanners); i++) {
            task_start(&scanners[i], scan, STREAM_MODES[i]);
        }
        for (size_t i = 0; i < COUNT_OF(scanners); i++) {
            task_join(&scanners[i]);
        }
        CHECK(stats().blocks_read == FILE_BLOCKS && stats().retries == 0);
        rig_close(); /* the backends are freed while the finishers may be on their way out */
        for (size_t i = 0; i < finisher_count; i++) {
            EQUAL(pthread_join(finishers[i], NULL), 0);
        }
    }
}

SYNC_CASE(finishing_wakes_a_waiter_in_a_thread_and_one_in_another_process)
{
    DEVICE_OPEN(.blocks = 4);
    wr_read read = start_read(rig.backend, 0, 2);
    pid_t child = process_start(read_block, 0);
    test_task waiter;
    task_start_blocked(&waiter, read_block, 1);
    device_finish_all();
    task_join(&waiter);
    process_join(child);
    finish_read(rig.backend, &read);
    EQUAL(stats().ios, 1);
    rig_close();
}

/* The device takes no IO meanwhile, so that a retry is done inline. */
static void read_without_the_device(wr_block block)
{
    held_device.room = 0;
    read_and_check(rig.backend, 0, block);
    held_device.room = DEVICE_ROOM;
}

SYNC_CASE(a_completion_may_be_cut_at_every_sector_or_fail)
{
    DEVICE_OPEN(.blocks = 4);
    for (int64_t outcome = -512; outcome <= 4 * BLOCK; outcome += 512) {
        wr_read read = start_read(rig.backend, 0, 4);
        device_finish(0, outcome < 0 ? -EIO : outcome);
        for (int64_t i = 0; i < 4; i++) {
            EQUAL(wr_buffer_is_valid(rig.backend, read.buffers[i]), i < outcome / BLOCK);
            if (i < outcome / BLOCK) {
                check_page(rig.backend, read.buffers[i], 0, i);
            }
        }
        finish_read(rig.backend, &read);
        OK(wr_invalidate_file(rig.backend, 0));
    }
    EQUAL(stats().io_errors, 1);
    rig_close();
}

enum {
    IN_FLIGHT = 4,
    ORDERS = 4 * 3 * 2,
    RUN = 2
};

/* Takes blocks from the stream until it has IN_FLIGHT reads in flight, each of RUN blocks. */
static void run_until_all_are_in_flight(test_script *script)
{
    while (held_device.count < IN_FLIGHT) {
        wr_status status = script_next(script, NULL);
        if (status != WR_OK && held_device.count < IN_FLIGHT) {
            EQUAL(status, WR_ERR_TIMEOUT);
            device_finish(0, DEVICE_WHOLE);
        }
    }
    EQUAL(held_device.count, IN_FLIGHT);
}

/* `order` counts through the permutations, and `outcomes` is a number in base 3. */
static void end_early(test_script script, uint32_t order, uint32_t end_after, uint32_t outcomes)
{
    static const int64_t OUTCOMES[] = {DEVICE_WHOLE, BLOCK + 512, -EIO};
    script_begin(&script, rig.backend);
    run_until_all_are_in_flight(&script);
    for (uint32_t finished = 0; finished <= IN_FLIGHT; finished++) {
        if (finished == end_after) {
            script_end(&script);
            AT_MOST(census().pinned, RUN * held_device.count);
            EQUAL(census().pinned, census().in_progress);
        }
        if (held_device.count > 0) {
            const uint32_t choices = held_device.count;
            device_finish(order % choices, OUTCOMES[outcomes % 3]);
            order /= choices;
            outcomes /= 3;
        }
    }
    wr_census left = census();
    CHECK(left.pinned == 0 && left.in_progress == 0 && left.busy_handles == 0);
    for (size_t i = script.position; i < script.asked; i++) {
        read_without_the_device(script.entries[i]);
    }
    OK(wr_invalidate_file(rig.backend, 0));
}

SYNC_CASE(a_stream_may_end_before_or_between_completions_in_every_order)
{
    uint64_t entries[100];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = i + (i / RUN);
    }
    uint64_t random = 1;
    DEVICE_OPEN(.blocks = 32, .max_backends = 1, .depth = IN_FLIGHT);
    for (uint32_t round = 0; round < ORDERS * (IN_FLIGHT + 1) * 2; round++) {
        test_script script = {.entries = entries,
                              .count = COUNT_OF(entries),
                              .flags = round % 2 ? WR_STREAM_NO_MERGE : 0};
        end_early(script, round / 2 % ORDERS, round / 2 / ORDERS, next_random(&random) % 81);
    }
    rig_close();
}

SYNC_CASE(a_stream_delivers_in_order_whatever_the_order_of_completions)
{
    DEVICE_OPEN(.blocks = 64, .max_backends = 1, .combine = 3);
    for (uint64_t seed = 0; seed < 12; seed++) {
        uint64_t random = seed;
        test_script script = {.count = 80, .flags = STREAM_MODES[seed % 3], .data_size = 1};
        script_begin(&script, rig.backend);
        while (script.position < script.count) {
            wr_status status = script_next(&script, NULL);
            CHECK(status == WR_OK || (status == WR_ERR_TIMEOUT && held_device.count > 0));
            if (status != WR_OK) {
                const uint32_t dice = next_random(&random) % 8;
                device_finish(next_random(&random) % held_device.count,
                              dice < 3 ? (dice * BLOCK) - EIO : DEVICE_WHOLE);
            }
        }
        script_finish(&script);
        device_finish_all();
        OK(wr_invalidate_file(rig.backend, 0));
    }
    EQUAL(stats().hits + stats().joins + stats().reads, 12 * 80);
    rig_close();
}

/* The most IOs that were in flight during a scan of scattered blocks. */
static uint32_t deepest_scan(uint32_t max_ios)
{
    uint64_t entries[FILE_BLOCKS / 2];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = 2 * i;
    }
    uint32_t deepest = 0;
    test_script script = {.entries = entries, .count = COUNT_OF(entries), .max_ios = max_ios};
    script_begin(&script, rig.backend);
    while (script.position < script.count) {
        wr_status status = script_next(&script, NULL);
        deepest = held_device.count > deepest ? held_device.count : deepest;
        if (status != WR_OK) {
            EQUAL(status, WR_ERR_TIMEOUT);
            device_finish(0, DEVICE_WHOLE);
        }
    }
    script_finish(&script);
    return deepest;
}

SYNC_CASE(io_in_flight_reaches_the_lowest_of_three_limits_and_no_more)
{
    const struct {
        uint32_t pool, backend, stream, expected;
    } limits[] = {{7, 0, 0, 7}, {7, 3, 0, 3}, {7, 0, 2, 2}, {7, 5, 1, 1}, {7, 4, 4, 4}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        rig_hooks.max_ios = limits[i].backend;
        DEVICE_OPEN(.blocks = 256, .max_backends = 1, .depth = limits[i].pool);
        EQUAL(deepest_scan(limits[i].stream), limits[i].expected);
        rig_close();
    }
}

static int locate_in_single_blocks(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    extent->blocks = 1;
    return rig_locate(context, file, block, extent);
}

/* The stream cannot know beforehand how many IOs its neighbouring blocks will take. */
SYNC_CASE(a_streams_limit_is_its_own_and_holds_when_segments_split_its_reads)
{
    rig_hooks.locate = locate_in_single_blocks;
    DEVICE_OPEN(.blocks = 256, .max_backends = 1);
    wr_read other = start_read(rig.backend, 150, 1);
    test_script script = {.count = 60, .max_ios = 2};
    script_begin(&script, rig.backend);
    uint32_t deepest = 0;
    while (script.position < script.count) {
        wr_status status = script_next(&script, NULL);
        uint32_t ahead = 0; /* the block being waited for never queues behind these */
        for (uint32_t i = 1; i < held_device.count; i++) {
            ahead += held_device.held[i]->offset > script.position * BLOCK;
        }
        deepest = ahead > deepest ? ahead : deepest;
        AT_MOST(held_device.count, 1 + 2 + 1);
        if (status != WR_OK) {
            EQUAL(status, WR_ERR_TIMEOUT);
            device_finish(1, DEVICE_WHOLE);
        }
    }
    script_finish(&script);
    EQUAL(deepest, 2);
    device_finish_all();
    finish_read(rig.backend, &other);
    rig_close();
}

SYNC_CASE(a_backends_limit_holds_for_ranges_and_prefetches_too)
{
    rig_hooks.max_ios = 2;
    DEVICE_OPEN(.blocks = 16, .combine = 2);
    wr_read read;
    FAILS(rig.backend, wr_start_read_buffers(rig.backend, &read, 0, 0, 6), WR_ERR_TIMEOUT);
    EQUAL(wr_prefetch_blocks(rig.backend, 0, (wr_block[]){20}, 1), 0);
    CHECK(held_device.count == 2 && census().pinned == 4);
    device_finish(1, DEVICE_WHOLE);
    read = start_read(rig.backend, 0, 6);
    device_finish_all();
    finish_read(rig.backend, &read);
    EQUAL(stats().ios, 3);
    rig_close();
}
