/* What each counter counts, and the list of IO in flight. */
#include <string.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

/* Checks every counter but the times: one that is not named is 0. */
#define TOTALS_ARE(...) check_totals((wr_stats){.size = sizeof(wr_stats), __VA_ARGS__}, __LINE__)

static void counters_of(wr_stats totals, uint64_t counters[static sizeof(wr_stats) / 8])
{
    memcpy(counters, &totals, sizeof totals);
}

static void check_totals(wr_stats expected, int line)
{
    wr_stats found = stats();
    expected.io_wait_ns = found.io_wait_ns;
    expected.submissions = found.submissions;
    uint64_t counters[2][sizeof(wr_stats) / 8];
    counters_of(found, counters[0]);
    counters_of(expected, counters[1]);
    for (size_t i = 0; i < COUNT_OF(counters[0]); i++) {
        harness_check(counters[0][i] == counters[1][i], __FILE__, line, "the same totals",
                      (int64_t)counters[0][i], (int64_t)counters[1][i]);
    }
}

CASE(each_step_moves_only_its_own_counters)
{
    RIG_OPEN(.blocks = 8, .combine = 4);
    TOTALS_ARE();
    CHECK(stats().submissions == 0 && stats().io_wait_ns == 0);
    wr_read read = start_read(rig.backend, 0, 6);
    finish_read(rig.backend, &read);
    TOTALS_ARE(.reads = 6, .blocks_read = 6, .ios = 2, .merges = 4, .bytes_read = 6 * BLOCK);
    EQUAL(stats().submissions, 2);

    const uint64_t waited = stats().io_wait_ns;
    read_and_check(rig.backend, 0, 5);
    EQUAL(stats().io_wait_ns, waited);
    read = start_read(rig.backend, 5, 4);
    finish_read(rig.backend, &read);
    TOTALS_ARE(.hits = 2, .reads = 9, .blocks_read = 9, .ios = 3, .merges = 6,
               .bytes_read = 9 * BLOCK, .evictions = 1);
    rig_close();
}

CASE(a_failure_and_its_retry_are_counted_but_bring_no_bytes)
{
    RIG_OPEN(.blocks = 8);
    file_break(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 1);
    OK(wr_wait_on_ref(rig.backend, read.ref));
    TOTALS_ARE(.ios = 1, .io_errors = 1);
    file_mend(&rig.files[0]);
    finish_read(rig.backend, &read);
    TOTALS_ARE(.reads = 1, .blocks_read = 1, .ios = 2, .io_errors = 1, .retries = 1,
               .bytes_read = BLOCK);
    rig_close();
}

CASE(a_partial_block_counts_the_bytes_that_exist)
{
    RIG_OPEN(.blocks = 8);
    file_rewrite(&rig.files[0], BLOCK + 104, 1);
    read_and_check(rig.backend, 0, 1);
    TOTALS_ARE(.reads = 1, .blocks_read = 1, .ios = 1, .bytes_read = 104);
    rig_close();
}

RINGLESS_CASE(a_read_done_inline_is_time_spent_waiting_for_io)
{
    RIG_OPEN(.blocks = 8);
    file_stall(&rig.files[0]);
    test_task reader;
    task_start(&reader, read_block, 0);
    NAP_UNTIL(census().busy_handles == 1);
    rig_await_stalls();
    file_feed(&rig.files[0], 0, BLOCK);
    task_join(&reader);
    CHECK(stats().io_wait_ns > 0 && stats().lock_wait_ns == 0);
    rig_close();
}

/*
 * A deadline makes the wait's length known. A machine that is busy until the deadline has passed
 * leaves nothing to count, so this tries until a wait is long enough.
 */
static void check_wait_is_timed(wr_backend *backend, wr_buffer buffer, bool for_lock)
{
    const uint64_t length = 4000000;
    for (uint64_t counted = 0; counted < length / 2;) {
        const wr_stats before = stats();
        const uint64_t start = monotonic_time();
        wr_set_deadline(backend, start + length);
        EQUAL(for_lock ? wr_lock_buffer(backend, buffer, WR_LOCK_SHARED)
                       : wr_wait_buffer(backend, buffer),
              WR_ERR_TIMEOUT);
        const uint64_t on_io = stats().io_wait_ns - before.io_wait_ns;
        const uint64_t on_locks = stats().lock_wait_ns - before.lock_wait_ns;
        EQUAL(for_lock ? on_io : on_locks, 0);
        counted = on_io + on_locks;
        AT_MOST(counted, monotonic_time() - start);
    }
    wr_set_deadline(backend, WR_NO_DEADLINE);
}

ASYNC_CASE(time_on_a_joined_io_is_io_wait_even_behind_another_waiter)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *joiner = rig_attach();
    file_stall(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 1);
    wr_read joined = start_read(joiner, 0, 1);
    check_wait_is_timed(joiner, joined.buffers[0], false);
    check_wait_is_timed(rig.backend, read.buffers[0], false);
    test_task ahead;
    task_start_blocked(&ahead, read_block, 0);
    wr_set_deadline(joiner, monotonic_time() + 2000000);
    EQUAL(wr_wait_read_buffers(joiner, &joined), WR_ERR_TIMEOUT);
    wr_set_deadline(joiner, WR_NO_DEADLINE);
    file_feed(&rig.files[0], 0, BLOCK);
    task_join(&ahead);
    finish_read(joiner, &joined);
    finish_read(rig.backend, &read);
    CHECK(stats().lock_wait_ns == 0 && stats().joins >= 1 && stats().reads == 1);
    OK(wr_backend_detach(joiner));
    rig_close();
}

CASE(time_on_a_claim_is_io_wait_and_time_on_a_lock_is_not)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *waiter = rig_attach();
    wr_buffer buffer = claim(rig.backend, 0);
    EQUAL(pin(waiter, 0), buffer);
    check_wait_is_timed(waiter, buffer, false);
    fill_claim(rig.backend, buffer, 0);

    EQUAL(pin(rig.backend, 0), buffer);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    EQUAL(census().locked, 1);
    check_wait_is_timed(waiter, buffer, true);
    OK(wr_unlock_buffer(rig.backend, buffer));
    OK(wr_unpin_buffer(rig.backend, buffer));
    OK(wr_unpin_buffer(waiter, buffer));
    OK(wr_backend_detach(waiter));
    rig_close();
}

static void check_listed(wr_backend *backend, const wr_read *read, const char *state)
{
    wr_io_info ios[4];
    const uint32_t count = wr_pool_ios(rig.pool, ios, COUNT_OF(ios));
    uint32_t index = 0;
    while (index < count && ios[index].ref.value != read->ref.value) {
        index++;
    }
    CHECK(index < count);
    const wr_io_info *io = &ios[index];
    CHECK(io->op == WR_OP_READ && io->file == read->file && io->first == read->first);
    CHECK(io->blocks == read->count && strcmp(io->state, state) == 0);
    EQUAL(io->slot, backend != rig.backend);
}

ASYNC_CASE(the_list_describes_each_io_from_staging_to_its_end)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *other = rig_attach();
    EQUAL(wr_pool_ios(rig.pool, NULL, 0), 0);
    file_create(&rig.files[1], 20 * BLOCK, 2);
    file_stall(&rig.files[0]);
    file_stall(&rig.files[1]);
    wr_read first = start_read(rig.backend, 5, 3);
    wr_read second;
    OK(wr_begin_batch(other));
    OK(wr_start_read_buffers(other, &second, 1, 9, 2));
    check_listed(rig.backend, &first, "submitted");
    check_listed(other, &second, "staged");
    OK(wr_end_batch(other));
    check_listed(other, &second, "submitted");

    wr_io_info ios[2] = {[1] = {.blocks = 77}};
    CHECK(wr_pool_ios(rig.pool, NULL, 0) == 2 && wr_pool_ios(rig.pool, ios, 1) == 2);
    CHECK(ios[0].ref.value != 0 && ios[1].blocks == 77);

    file_feed(&rig.files[0], 5 * BLOCK, 3 * BLOCK);
    OK(wr_wait_on_ref(other, first.ref)); /* finished, though its owner has not reclaimed it */
    EQUAL(wr_pool_ios(rig.pool, ios, 2), 1);
    file_feed(&rig.files[1], 9 * BLOCK, 2 * BLOCK);
    OK(wr_wait_on_ref(other, second.ref));
    EQUAL(wr_pool_ios(rig.pool, ios, 2), 0);
    finish_read(rig.backend, &first);
    finish_read(other, &second);
    OK(wr_backend_detach(other));
    rig_close();
}

static atomic_bool watching;

/* A read's file, first block and length all follow from one number, so a torn entry shows. */
static void read_shapes(wr_backend *backend, uint64_t parity)
{
    for (uint64_t turn = 0; watching; turn++) {
        const uint64_t shape = (2 * (turn % 6)) + parity;
        wr_read read;
        OK(wr_start_read_buffers(backend, &read, shape % 3, 8 * shape, 1 + (shape % 5)));
        finish_read(backend, &read);
        OK(wr_invalidate_range(backend, read.file, read.first, read.count));
        if (turn % 16 == 0) {
            wr_backend *passing = rig_attach();
            read_and_check(passing, 3, parity);
            OK(wr_backend_detach(passing));
        }
    }
}

static void check_counters_have_not_fallen(void)
{
    static uint64_t before[sizeof(wr_stats) / 8];
    uint64_t counters[COUNT_OF(before)];
    counters_of(stats(), counters);
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        AT_LEAST(counters[i], before[i]);
        before[i] = counters[i];
    }
}

CASE(an_onlooker_sees_whole_entries_and_counters_that_only_rise)
{
    RIG_OPEN(.blocks = 32, .max_backends = 5, .depth = 1, .workers = 1);
    for (wr_file file = 1; file < RIG_FILES; file++) {
        file_create(&rig.files[file], 100 * BLOCK, 1 + file);
    }
    watching = true;
    test_task readers[2];
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        task_start(&readers[i], read_shapes, i);
    }
    for (uint32_t entries = 0; entries < 300 || stats().ios < 300;) {
        wr_io_info ios[8];
        const uint32_t count = wr_pool_ios(rig.pool, ios, COUNT_OF(ios));
        AT_MOST(count, 4); /* each reader and its passing backend, though never all at once */
        for (const wr_io_info *io = ios; io < ios + count; io++, entries++) {
            const uint64_t shape = io->first / 8;
            CHECK(io->file == 3 || (io->file == shape % 3 && io->blocks == 1 + (shape % 5)));
            CHECK(strstr("defined staged submitted completing", io->state) != NULL);
        }
        check_counters_have_not_fallen();
    }
    watching = false;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        task_join(&readers[i]);
    }
    rig_close();
}
