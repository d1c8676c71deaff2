/* Threads and processes that share a pool, and finish one another's reads. */
#include <sched.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

static void read_first_four(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_read read = start_read(backend, 0, 4);
    finish_read(backend, &read);
}

static void wait_on(wr_backend *backend, uint64_t ref)
{
    OK(wr_wait_on_ref(backend, (wr_wait_ref){ref}));
}

/* Between starting the read and the checks, the issuer makes no call that could complete it. */
static void check_completed_for_the_issuer(wr_read *read)
{
    EQUAL(census().valid, 4);
    EQUAL(census().in_progress, 0);
    EQUAL(stats().ios, 1);
    finish_read(rig.backend, read);
    rig_close();
}

ASYNC_CASE(a_forked_process_completes_its_idle_parents_read)
{
    RIG_OPEN(.blocks = 8);
    file_stall(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 4);
    file_mend(&rig.files[0]);
    pid_t child = process_start(read_first_four, 0);
    EQUAL(census().valid, 0);
    file_feed(&rig.files[0], 0, 4 * BLOCK);
    process_join(child);
    check_completed_for_the_issuer(&read);
}

CASE(a_wait_reference_holds_in_another_process)
{
    RIG_OPEN(.blocks = 8);
    wr_read read = start_read(rig.backend, 0, 4);
    process_join(process_start(wait_on, read.ref.value));
    check_completed_for_the_issuer(&read);
}

CASE(a_thread_completes_an_idle_threads_read)
{
    RIG_OPEN(.blocks = 8);
    wr_read read = start_read(rig.backend, 0, 4);
    test_task joiner;
    task_start(&joiner, read_first_four, 0);
    task_join(&joiner);
    check_completed_for_the_issuer(&read);
}

/* Hazard B1: these waiters went to sleep before there was anything to reap. */
ASYNC_CASE(waiters_on_a_staged_read_need_only_its_submission)
{
    RIG_OPEN(.blocks = 8);
    OK(wr_begin_batch(rig.backend));
    wr_read read = start_read(rig.backend, 0, 4);
    test_task waiters[3];
    task_start_blocked(&waiters[0], read_first_four, 0);
    task_start_blocked(&waiters[1], wait_on, read.ref.value);
    task_start_blocked(&waiters[2], read_block, 3);
    OK(wr_end_batch(rig.backend));
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_join(&waiters[i]);
    }
    check_completed_for_the_issuer(&read);
}

/* The first waiter holds the ring's lock in the kernel, and the second must be woken either way. */
ASYNC_CASE(two_waiters_on_one_ring_are_served_in_either_order)
{
    for (wr_file first = 0; first < 2; first++) {
        RIG_OPEN(.blocks = 8);
        file_create(&rig.files[1], BLOCK, 2);
        wr_read reads[2];
        test_task waiters[2];
        for (wr_file file = 0; file < 2; file++) {
            file_stall(&rig.files[file]);
            OK(wr_start_read_buffers(rig.backend, &reads[file], file, 0, 1));
            task_start_blocked(&waiters[file], wait_on, reads[file].ref.value);
        }
        for (wr_file turn = 0; turn < 2; turn++) {
            file_feed(&rig.files[first ^ turn], 0, BLOCK);
            task_join(&waiters[first ^ turn]);
        }
        finish_read(rig.backend, &reads[0]);
        finish_read(rig.backend, &reads[1]);
        rig_close();
    }
}

CASE(ending_a_claim_wakes_another_process)
{
    RIG_OPEN(.blocks = 8);
    wr_buffer buffer = claim(rig.backend, 0);
    pid_t child = process_start(read_block, 0);
    for (int i = 0; i < 20 || census().backends < 2; i++) {
        nap();
    }
    fill_claim(rig.backend, buffer, 0);
    process_join(child);
    EQUAL(stats().ios, 0);
    rig_close();
}

static void *start_a_read_and_exit(void *read)
{
    *(wr_read *)read = start_read(rig.backend, 0, 32);
    return NULL;
}

CASE(a_backend_moves_between_threads_with_a_read_in_flight)
{
    RIG_OPEN(.blocks = 32);
    wr_read read;
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, start_a_read_and_exit, &read), 0);
    EQUAL(pthread_join(thread, NULL), 0);
    finish_read(rig.backend, &read);
    rig_close();
}

static void scan(wr_backend *backend, uint64_t mode)
{
    test_script script = {.count = FILE_BLOCKS, .flags = STREAM_MODES[mode % 3]};
    script_begin(&script, backend);
    script_finish(&script);
}

CASE(backends_scanning_together_read_each_block_once)
{
    RIG_OPEN(.blocks = 1024);
    test_task scanners[6];
    for (size_t i = 0; i < COUNT_OF(scanners); i++) {
        task_start(&scanners[i], scan, i);
    }
    for (size_t i = 0; i < COUNT_OF(scanners); i++) {
        task_join(&scanners[i]);
    }
    CHECK(stats().blocks_read == FILE_BLOCKS && stats().reads == FILE_BLOCKS);
    EQUAL(stats().hits + stats().joins, (COUNT_OF(scanners) - 1) * FILE_BLOCKS);
    rig_close();
}

enum {
    STRESS_STEPS = 250,
    STRESS_BLOCKS = 48,
    STRESS_RANGE = 4
};

static bool found_room(wr_status status)
{
    if (status == WR_ERR_POOL_FULL) {
        (void)sched_yield();
        return false;
    }
    OK(status);
    return true;
}

static void stress_range(wr_backend *backend, wr_block first, uint64_t dice)
{
    bool batch = dice & 1U;
    wr_read read;
    CHECK(!batch || wr_begin_batch(backend) == WR_OK);
    wr_status status =
        wr_start_read_buffers(backend, &read, 0, first, 1 + ((dice >> 8) % STRESS_RANGE));
    CHECK(!batch || wr_end_batch(backend) == WR_OK);
    if (!found_room(status)) {
        return;
    }
    if (dice & 2U) {
        (void)wr_poll_ref(backend, read.ref);
    }
    if ((dice & 12U) == 0) {
        unpin_read(backend, &read);
    } else {
        finish_read(backend, &read);
    }
}

static void stress_claim(wr_backend *backend, wr_block block, uint64_t dice)
{
    wr_buffer buffer = WR_NO_BUFFER;
    if (!found_room(wr_pin_buffer(backend, 0, block, &buffer))) {
        return;
    }
    wr_wait_ref ref = {0};
    wr_start_result result = WR_IN_PROGRESS;
    OK(wr_start_buffer_io(backend, buffer, dice & 1U ? WR_IO_WAIT : 0, dice & 2U ? &ref : NULL,
                          &result));
    if (result == WR_READY_FOR_IO) {
        (void)sched_yield();
        if (dice & 4U) {
            fill_claim(backend, buffer, block);
            return;
        }
        OK(wr_terminate_buffer_io(backend, buffer, 0));
    }
    OK(wr_wait_on_ref(backend, ref));
    if (result == WR_ALREADY_DONE || wr_buffer_is_valid(backend, buffer)) {
        check_page(backend, buffer, 0, block);
    }
    OK(wr_unpin_buffer(backend, buffer));
}

static void stress_stream(wr_backend *backend, wr_block block, uint64_t dice)
{
    uint64_t entries[16];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = (block + (i / 2) + (next_random(&dice) % 3)) % STRESS_BLOCKS;
    }
    test_script script = {.entries = entries,
                          .count = COUNT_OF(entries),
                          .flags = STREAM_MODES[next_random(&dice) % 3],
                          .max_look_ahead = 8};
    script_begin(&script, backend);
    for (size_t wanted = 1 + (next_random(&dice) % script.count); script.position < wanted;) {
        found_room(script_next(&script, NULL));
    }
    script_end(&script);
}

static void stress(wr_backend *backend, uint64_t seed)
{
    for (int step = 0; step < STRESS_STEPS; step++) {
        wr_block block = next_random(&seed) % STRESS_BLOCKS;
        uint64_t dice = next_random(&seed);
        uint64_t choice = next_random(&seed) % 32;
        wr_buffer buffer = WR_NO_BUFFER;
        if (choice < 10) {
            stress_range(backend, block, dice);
        } else if (choice < 18) {
            stress_claim(backend, block, dice);
        } else if (choice < 22) {
            stress_stream(backend, block, dice);
        } else if (choice == 22) {
            OK(dice & 1U ? wr_invalidate_file(backend, 0) : wr_release_file(backend, 0));
            AT_MOST(stats().io_errors, 0);
        } else if (found_room(wr_read_buffer(backend, 0, block, &buffer))) {
            (void)sched_yield(); /* a frame that is wrongly reused has time to change */
            check_page(backend, buffer, 0, block);
            OK(wr_unpin_buffer(backend, buffer));
        }
    }
}

CASE(many_threads_on_a_small_pool_get_the_right_pages)
{
    const uint32_t sizes[] = {STRESS_RANGE, 32};
    for (size_t round = 0; round < COUNT_OF(sizes); round++) {
        RIG_OPEN(.blocks = sizes[round], .max_backends = 13, .depth = 2, .combine = 3);
        test_task tasks[12];
        for (size_t i = 0; i < COUNT_OF(tasks); i++) {
            task_start(&tasks[i], stress, (100 * round) + i);
        }
        for (size_t i = 0; i < COUNT_OF(tasks); i++) {
            task_join(&tasks[i]);
        }
        AT_LEAST(stats().reads, STRESS_STEPS);
        rig_close();
    }
}

CASE(many_processes_on_a_small_pool_get_the_right_pages)
{
    RIG_OPEN(.blocks = 16, .depth = 2, .combine = 3);
    pid_t children[4];
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        children[i] = process_start(stress, i);
    }
    stress(rig.backend, COUNT_OF(children));
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        process_join(children[i]);
    }
    AT_LEAST(stats().reads, STRESS_STEPS);
    rig_close();
}
