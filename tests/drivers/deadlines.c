/* Calls that give up at a deadline, and event loops that never wait in the library. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

/* Checks both kinds of deadline. No machine is slow enough to fail it. */
#define TIMES_OUT(backend, call)                                                                   \
    for (int real = 0; real < 2; real++) {                                                         \
        const uint64_t deadline = real ? monotonic_time() + 2000000 : WR_NEVER_WAIT;               \
        wr_set_deadline(backend, deadline);                                                        \
        FAILS(backend, call, WR_ERR_TIMEOUT);                                                      \
        AT_LEAST(monotonic_time(), deadline);                                                      \
        wr_set_deadline(backend, WR_NO_DEADLINE);                                                  \
    }

/* Block 0 is busy until `release` is called. Every way to wait for it times out, and then works. */
static void time_out_in_every_way(wr_backend *backend, void (*release)(void))
{
    const uint64_t ios = stats().ios;
    wr_buffer buffer = WR_NO_BUFFER;
    TIMES_OUT(backend, wr_read_buffer(backend, 0, 0, &buffer));
    EQUAL(buffer, WR_NO_BUFFER);
    wr_read read = start_read(backend, 0, 1);
    TIMES_OUT(backend, wr_wait_read_buffers(backend, &read));
    TIMES_OUT(backend, wr_wait_buffer(backend, read.buffers[0]));
    wr_start_result result = WR_READY_FOR_IO;
    TIMES_OUT(backend, wr_start_buffer_io(backend, read.buffers[0], WR_IO_WAIT, NULL, &result));
    if (read.ref.value != 0) {
        TIMES_OUT(backend, wr_wait_on_ref(backend, read.ref));
    }
    test_script scripts[COUNT_OF(STREAM_MODES)];
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        scripts[i] = (test_script){.count = 1, .flags = STREAM_MODES[i]};
        script_begin(&scripts[i], backend);
        TIMES_OUT(backend, script_next(&scripts[i], NULL));
    }
    release();
    finish_read(backend, &read);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        script_finish(&scripts[i]);
    }
    EQUAL(stats().ios, ios);
}

static wr_buffer claimed;

static void end_the_claim(void)
{
    fill_claim(rig.backend, claimed, 0);
}

static void feed_block_zero(void)
{
    file_feed(&rig.files[0], 0, BLOCK);
}

CASE(every_wait_for_a_claim_times_out_and_can_be_repeated)
{
    RIG_OPEN(.blocks = 64, .depth = 1);
    wr_backend *waiter = rig_attach();
    claimed = claim(rig.backend, 0);
    time_out_in_every_way(waiter, end_the_claim);
    read_and_check(waiter, 0, 1); /* its only handle was given back */
    EQUAL(stats().hits + stats().joins + stats().reads, 1 + COUNT_OF(STREAM_MODES) + 1);
    OK(wr_backend_detach(waiter));
    rig_close();
}

ASYNC_CASE(every_wait_for_a_read_times_out_and_the_read_goes_on)
{
    for (int own = 0; own < 2; own++) {
        RIG_OPEN(.blocks = 64);
        wr_backend *other = rig_attach();
        file_stall(&rig.files[0]);
        wr_read read = start_read(rig.backend, 0, 1);
        unpin_read(rig.backend, &read);
        time_out_in_every_way(own ? rig.backend : other, feed_block_zero);
        OK(wr_backend_detach(other));
        rig_close();
    }
}

ASYNC_CASE(a_wait_times_out_behind_another_waiter)
{
    RIG_OPEN(.blocks = 64);
    file_stall(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 1);
    test_task patient;
    task_start_blocked(&patient, read_block, 0);
    time_out_in_every_way(rig.backend, feed_block_zero);
    task_join(&patient);
    finish_read(rig.backend, &read);
    rig_close();
}

ASYNC_CASE(a_wait_for_a_handle_or_a_frame_times_out_and_leaves_no_pin)
{
    for (int short_of_frames = 0; short_of_frames < 2; short_of_frames++) {
        RIG_OPEN(.blocks = short_of_frames ? 1 : 8, .depth = short_of_frames ? 8 : 1);
        wr_backend *backend = rig.backend;
        file_stall(&rig.files[0]);
        wr_read read = start_read(backend, 0, 1);
        unpin_read(backend, &read);
        file_mend(&rig.files[0]);
        wr_buffer buffer = WR_NO_BUFFER;
        TIMES_OUT(backend, wr_start_read_buffers(backend, &read, 0, 5, 1));
        TIMES_OUT(backend, wr_read_buffer(backend, 0, 5, &buffer));
        test_script script = {ENTRIES(5, 6, 7)};
        script_begin(&script, backend);
        TIMES_OUT(backend, script_next(&script, NULL));
        script_reset(&script, 0);
        CHECK(census().pinned == 1 && census().in_progress == 1);
        feed_block_zero();
        script_finish(&script);
        rig_close();
    }
}

ASYNC_CASE(with_a_deadline_a_single_read_is_started_in_the_background)
{
    RIG_OPEN(.blocks = 4);
    file_stall(&rig.files[0]);
    wr_buffer buffer = WR_NO_BUFFER;
    TIMES_OUT(rig.backend, wr_read_buffer(rig.backend, 0, 0, &buffer));
    feed_block_zero();
    wr_set_deadline(rig.backend, UINT64_MAX);
    read_and_check(rig.backend, 0, 0);
    EQUAL(stats().ios, 1);
    rig_close();
}

CASE(a_deadline_that_has_passed_stops_nothing_that_need_not_wait)
{
    RIG_OPEN(.blocks = 4);
    read_and_check(rig.backend, 0, 0);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    read_and_check(rig.backend, 0, 0);
    if (setting.method == WR_METHOD_SYNC) {
        read_and_check(rig.backend, 0, 1);
    }
    OK(wr_wait_on_ref(rig.backend, (wr_wait_ref){0}));
    rig_close();
}

static void drain_past_the_deadline(wr_backend *backend, uint64_t forget)
{
    wr_set_deadline(backend, WR_NEVER_WAIT);
    wr_read read = start_read(backend, 0, 1);
    unpin_read(backend, &read);
    OK(forget ? wr_forget_file(backend, 0) : wr_release_file(backend, 0));
    EQUAL(census().in_progress, 0);
    read = start_read(backend, 1, 1); /* for the detaching */
    unpin_read(backend, &read);
}

ASYNC_CASE(releasing_forgetting_and_detaching_ignore_the_deadline)
{
    for (int forget = 0; forget < 2; forget++) {
        RIG_OPEN(.blocks = 4);
        file_stall(&rig.files[0]);
        test_task task;
        task_start_blocked(&task, drain_past_the_deadline, forget);
        feed_block_zero();
        NAP_UNTIL(task.finished);
        file_feed(&rig.files[0], BLOCK, BLOCK);
        task_join(&task);
        EQUAL(stats().blocks_read, 2);
        rig_close();
    }
}

static bool is_readable(const wr_backend *backend, int milliseconds)
{
    struct pollfd watched = {.fd = wr_poll_descriptor(backend), .events = POLLIN};
    AT_LEAST(watched.fd, 0);
    int ready = 0;
    while ((ready = poll(&watched, 1, milliseconds)) < 0) {
        EQUAL(errno, EINTR);
    }
    return ready == 1;
}

/* One turn of an event loop. If the descriptor stays quiet the case hangs. */
static bool must_repeat(wr_backend *backend, wr_status status)
{
    if (status == WR_ERR_TIMEOUT) {
        CHECK(is_readable(backend, -1));
        (void)wr_reap(backend);
    }
    return status == WR_ERR_TIMEOUT;
}

static void read_in_a_loop(wr_backend *backend, uint64_t block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_set_deadline(backend, WR_NEVER_WAIT);
    while (must_repeat(backend, wr_read_buffer(backend, 0, block, &buffer))) {
    }
    check_page(backend, buffer, 0, block);
    OK(wr_unpin_buffer(backend, buffer));
}

CASE(only_a_pollable_pool_has_descriptors_and_each_backend_its_own)
{
    RIG_OPEN(.blocks = 4);
    CHECK(wr_poll_descriptor(rig.backend) == -1 && wr_reap(rig.backend) == 0);
    rig_close();
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_POLLABLE);
    wr_backend *other = rig_attach();
    CHECK(wr_poll_descriptor(other) != wr_poll_descriptor(rig.backend));
    EQUAL(fcntl(wr_poll_descriptor(other), F_GETFD), FD_CLOEXEC);
    OK(wr_backend_detach(other));
    rig_close();
}

ASYNC_CASE(reaping_completes_what_is_ready_and_quietens_the_descriptor)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_POLLABLE);
    wr_backend *backend = rig.backend;
    wr_set_deadline(backend, WR_NEVER_WAIT);
    file_create(&rig.files[1], BLOCK, 2);
    wr_read reads[2];
    for (wr_file file = 0; file < 2; file++) {
        file_stall(&rig.files[file]);
        OK(wr_start_read_buffers(backend, &reads[file], file, 0, 1));
    }
    for (wr_file file = 0; file < 2; file++) {
        FAILS(backend, wr_wait_read_buffers(backend, &reads[file]), WR_ERR_TIMEOUT);
        do {
            EQUAL(wr_reap(backend), 2 - file);
        } while (is_readable(backend, 5));
        file_feed(&rig.files[file], 0, BLOCK);
        CHECK(is_readable(backend, -1));
        NAP_UNTIL(wr_reap(backend) == 1 - file);
        finish_read(backend, &reads[file]);
    }
    rig_close();
}

CASE(the_end_of_a_claim_reaches_every_event_loop_in_any_process)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_POLLABLE);
    claimed = claim(rig.backend, 0);
    pid_t child = process_start(read_in_a_loop, 0);
    NAP_UNTIL(census().backends == 2);
    test_task loops[2];
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        task_start_blocked(&loops[i], read_in_a_loop, 0);
    }
    end_the_claim();
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        task_join(&loops[i]);
    }
    process_join(child);
    rig_close();
}

/* Hazard B1 for event loops: the issuer submits, and never calls again. */
ASYNC_CASE(an_event_loop_completes_an_idle_issuers_read_that_it_found_staged)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_POLLABLE);
    file_stall(&rig.files[0]);
    OK(wr_begin_batch(rig.backend));
    wr_read read = start_read(rig.backend, 0, 1);
    test_task loops[2];
    task_start_blocked(&loops[0], read_in_a_loop, 0);
    OK(wr_end_batch(rig.backend));
    task_start_blocked(&loops[1], read_in_a_loop, 0);
    feed_block_zero();
    task_join(&loops[0]);
    task_join(&loops[1]);
    finish_read(rig.backend, &read);
    rig_close();
}

static void lock_in_a_loop(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_buffer buffer = pin(backend, 0);
    wr_set_deadline(backend, WR_NEVER_WAIT);
    while (must_repeat(backend, wr_lock_buffer(backend, buffer, WR_LOCK_SHARED))) {
    }
    OK(wr_unlock_buffer(backend, buffer));
    OK(wr_unpin_buffer(backend, buffer));
}

static void loop_until_poisoned(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_set_deadline(backend, WR_NEVER_WAIT);
    while (must_repeat(backend, wr_read_buffer(backend, 0, 1, &buffer))) {
    }
    EQUAL(wr_last_error(backend)->status, WR_ERR_POISONED);
}

CASE(an_unlock_and_poison_both_reach_an_event_loop)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_POLLABLE);
    wr_buffer locked = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 0, &locked));
    OK(wr_lock_buffer(rig.backend, locked, WR_LOCK_EXCLUSIVE));
    test_task loop;
    task_start_blocked(&loop, lock_in_a_loop, 0);
    OK(wr_unlock_buffer(rig.backend, locked));
    task_join(&loop);
    OK(wr_unpin_buffer(rig.backend, locked));

    claimed = claim(rig.backend, 1);
    task_start_blocked(&loop, loop_until_poisoned, 0);
    wr_pool_poison(rig.pool);
    task_join(&loop);
    fill_claim(rig.backend, claimed, 1);
    rig_close_poisoned();
}

static void stream_in_a_loop(wr_backend *backend, uint64_t seed)
{
    uint64_t entries[400];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = ((i / 4) + (next_random(&seed) % 4)) % FILE_BLOCKS;
    }
    test_script script = {
        .entries = entries, .count = COUNT_OF(entries), .flags = STREAM_MODES[seed % 3]};
    script_begin(&script, backend);
    wr_set_deadline(backend, WR_NEVER_WAIT);
    while (script.position < script.count) {
        wr_status status = script_next(&script, NULL);
        CHECK(status == WR_OK || must_repeat(backend, status));
    }
    script_finish(&script);
}

CASE(event_loops_that_stream_the_same_blocks_never_miss_a_wake_up)
{
    RIG_OPEN(.blocks = 64, .depth = 2, .combine = 3, .flags = WR_POOL_POLLABLE);
    for (uint64_t round = 0; round < 3; round++) {
        pid_t child = process_start(stream_in_a_loop, 100 + round);
        test_task loops[4];
        for (size_t i = 0; i < COUNT_OF(loops); i++) {
            task_start(&loops[i], stream_in_a_loop, (10 * round) + i);
        }
        for (size_t i = 0; i < COUNT_OF(loops); i++) {
            task_join(&loops[i]);
        }
        process_join(child);
    }
    EQUAL(stats().hits + stats().joins + stats().reads, 3 * 5 * 400);
    rig_close();
}

LOCAL_CASE(a_local_pool_can_serve_an_event_loop)
{
    RIG_OPEN(.blocks = 64, .flags = WR_POOL_LOCAL | WR_POOL_POLLABLE);
    stream_in_a_loop(rig.backend, 1);
    read_in_a_loop(rig.backend, 150);
    rig_close();
}
