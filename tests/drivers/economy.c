/* Work that the pool must spare its host: evictions, calls of the hook, and system calls. */
#include <sys/prctl.h>
#include <sys/resource.h>

#include "support/intercept.h"
#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

LOCAL_CASE(only_a_backend_that_meets_another_makes_a_futex_call)
{
    RIG_OPEN(.blocks = 64, .depth = 2, .combine = 4);
    test_script scan = {.count = FILE_BLOCKS};
    script_begin(&scan, rig.backend);
    script_finish(&scan);
    for (wr_block block = 0; block < 20; block++) {
        read_and_check(rig.backend, 0, block / 2);
    }
    EQUAL(futex_calls, 0);

    test_task waiter;
    const wr_buffer claimed = claim(rig.backend, 100);
    task_start(&waiter, read_block, 100);
    while (futex_calls == 0) {
        nap();
    }
    fill_claim(rig.backend, claimed, 100);
    task_join(&waiter);
    rig_close();
}

static int locate_and_count(void *calls, wr_file file, wr_block block, wr_extent *extent)
{
    ++*(int *)calls;
    return rig_locate(NULL, file, block, extent);
}

CASE(a_range_in_the_pool_is_started_in_one_call_without_the_hook)
{
    RIG_OPEN(.blocks = WR_MAX_COMBINE);
    int calls = 0;
    wr_backend *backend = rig_attach_with(locate_and_count, &calls);
    wr_read read = start_read(rig.backend, 0, WR_MAX_COMBINE);
    finish_read(rig.backend, &read);
    /* The one wr_read serves them all, so it still lists valid buffers past its count. */
    for (uint32_t count = WR_MAX_COMBINE; count > 0; count /= 2) {
        OK(wr_pin_read_buffers(backend, &read, 0, 0, count));
        for (int call = 0; call < 2; call++) {
            OK(wr_async_read_buffers(backend, &read));
            EQUAL(read.started, count);
        }
        finish_read(backend, &read);
    }
    EQUAL(calls, 0);
    OK(wr_backend_detach(backend));
    rig_close();
}

/* Scattered, so that some share a bucket of the page table. */
static void pin_scattered(uint64_t seed, uint32_t count, wr_buffer *buffers)
{
    for (uint32_t i = 0; i < count; i++) {
        buffers[i] = pin(rig.backend, next_random(&seed) >> 1);
        OK(wr_unpin_buffer(rig.backend, buffers[i]));
    }
}

/* While the pool fills, pages go to their homes, which lie in no order. */
CASE(once_the_pool_has_filled_pages_used_once_leave_in_the_order_that_they_came)
{
    static wr_buffer buffers[5 * 1500];
    const uint32_t sizes[] = {2, 16, 100, 1500};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const uint32_t size = sizes[i];
        RIG_OPEN(.blocks = size);
        pin_scattered(i, 5 * size, buffers);
        for (uint32_t later = 3 * size; later < 5 * size; later++) {
            EQUAL(buffers[later], buffers[later - size]);
        }
        rig_close();
    }
}

CASE(outdated_pages_leave_before_any_that_can_still_be_used)
{
    RIG_OPEN(.blocks = 16);
    file_create(&rig.files[1], (uint64_t)8 * BLOCK, 2);
    for (wr_block block = 0; block < 8; block++) {
        read_and_check(rig.backend, 0, block);
        for (int use = 0; use < 5; use++) {
            read_and_check(rig.backend, 1, block);
        }
    }
    OK(wr_invalidate_file(rig.backend, 1));
    const uint64_t hits = stats().hits;
    for (wr_block block = 16; block > 0; block--) {
        read_and_check(rig.backend, 0, block - 1);
    }
    EQUAL(stats().hits - hits, 8);
    rig_close();
}

static atomic_int calls_seen;

static int count_calls(int number, const uint64_t *arguments)
{
    (void)number;
    (void)arguments;
    calls_seen++;
    return 0;
}

static void hit_and_then_miss(void)
{
    test_script script = {.count = 50};
    script_begin(&script, rig.backend);
    intercept_on();
    script_take(&script, 50);
    read_and_check(rig.backend, 0, 0);
    EQUAL(wr_prefetch_blocks(rig.backend, 0, (wr_block[]){1, 2}, 2), 2);
    intercept_off();
    EQUAL(calls_seen, 0);
    intercept_on();
    read_and_check(rig.backend, 0, 100);
    intercept_off();
    EQUAL(calls_seen, 1);
    script_finish(&script);
}

CASE(a_hit_makes_no_system_call_and_a_lone_miss_makes_one)
{
    RIG_OPEN(.blocks = 256);
    wr_read read = start_read(rig.backend, 0, 50);
    finish_read(rig.backend, &read);
    intercept_run(hit_and_then_miss, count_calls);
    rig_close();
}

static long page_faults(void)
{
    struct rusage usage;
    EQUAL(getrusage(RUSAGE_THREAD, &usage), 0);
    return usage.ru_minflt;
}

/* A child has yet to map the region's pages, so its faults show how much of the pool it visits. */
static void compare_with_a_visit(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    const long at_first = page_faults();
    OK(wr_invalidate_file(backend, 0));
    OK(wr_invalidate_range(backend, 0, 7, 2));
    OK(wr_truncate_file(backend, 0, 0));
    const long invalidating = page_faults() - at_first;
    EQUAL(census().pinned, 0);
    AT_MOST(4 * invalidating, page_faults() - at_first);
}

SYNC_CASE(invalidating_or_truncating_a_short_file_does_not_visit_the_pool)
{
    if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0) {
        harness_skip("no PR_SET_THP_DISABLE");
    }
    RIG_OPEN(.blocks = 1 << 18, .block_size = 512);
    process_join(process_start(compare_with_a_visit, 0));
    rig_close();
}
