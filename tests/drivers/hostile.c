/* System calls that fail, signals that never stop, and issuers that vanish. */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/intercept.h"
#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

typedef enum {
    FAIL_ONCE,
    INTERRUPT_ONCE,
    FAIL_FROM_THEN_ON
} kind_of_fault;

static kind_of_fault kind;
static atomic_int calls_to_spare; /* negative once the fault has struck */

static bool is_a_read(int number)
{
    return number == SYS_pread64 || number == SYS_preadv || number == SYS_preadv2;
}

static int fail_the_nth_call(int number, const uint64_t *arguments)
{
    const uint64_t futex_op = arguments[1] & FUTEX_CMD_MASK;
    const bool sleeps =
        number == SYS_clock_nanosleep || (number == SYS_futex && futex_op != FUTEX_WAKE);
    const bool interruptible = sleeps || is_a_read(number) || number == SYS_io_uring_enter;
    if (kind == INTERRUPT_ONCE ? !interruptible : sleeps || number == SYS_futex) {
        return 0;
    }
    const int spare = calls_to_spare--;
    if (spare > 0 || (spare < 0 && kind != FAIL_FROM_THEN_ON)) {
        return 0;
    }
    if (kind == INTERRUPT_ONCE) {
        return EINTR;
    }
    if (number == SYS_io_uring_enter || number == SYS_clone || number == SYS_clone3) {
        return EAGAIN;
    }
    return is_a_read(number) ? EIO : ENOMEM;
}

/* Whether the call worked. If not, the error must be the one that was injected, and name its block.
 */
static bool survived(wr_backend *backend, wr_status status, wr_block block)
{
    if (status != WR_OK) {
        CHECK(status == WR_ERR_IO && kind != INTERRUPT_ONCE && calls_to_spare < 0);
        check_last_error(backend, 0, block, EIO);
    }
    return status == WR_OK;
}

static void read_in_every_way(wr_backend *backend)
{
    wr_buffer buffer = WR_NO_BUFFER;
    if (survived(backend, wr_read_buffer(backend, 0, 0, &buffer), 0)) {
        check_page(backend, buffer, 0, 0);
        OK(wr_unpin_buffer(backend, buffer));
    }
    OK(wr_begin_batch(backend));
    wr_read dropped = start_read(backend, 2, 2);
    wr_read last = start_read(backend, 17, 3);
    OK(wr_end_batch(backend));
    unpin_read(backend, &dropped);
    wr_status status = wr_wait_read_buffers(backend, &last);
    if (survived(backend, status, last.first + last.done)) {
        finish_read(backend, &last);
    } else {
        unpin_read(backend, &last);
    }
    (void)wr_prefetch_blocks(backend, 0, (wr_block[]){6, 9}, 2);
    (void)wr_reap(backend);
    static max_align_t room[4096]; /* malloc's own system calls would be made to fail too */
    test_script script = {ENTRIES(5, 6, 7, 7, 3, 8, 9, 10, 12), .room = room,
                          .room_size = sizeof room};
    script_begin(&script, backend);
    while (script.position < script.count - 2) {
        const wr_block block = script.entries[script.position];
        if (!survived(backend, script_next(&script, NULL), block)) {
            script_skip(&script);
        }
    }
    script_end(&script);
}

static bool was_granted(wr_status status, const wr_error *error)
{
    if (status != WR_OK) {
        CHECK(status == WR_ERR_SYSTEM && kind != INTERRUPT_ONCE && calls_to_spare < 0);
        CHECK(is_explained(error) &&
              (error->system_error == ENOMEM || error->system_error == EAGAIN ||
               error->system_error == ENOLCK));
    }
    return status == WR_OK;
}

static const wr_pool_config *small_pool(void)
{
    static wr_pool_config config = {.size = sizeof config,
                                    .blocks = 12,
                                    .block_size = BLOCK,
                                    .max_backends = 1,
                                    .depth = 3,
                                    .combine = 3,
                                    .workers = 2,
                                    .flags = WR_POOL_POLLABLE};
    config.method = setting.method;
    return &config;
}

static void live_a_pools_life(void)
{
    const wr_hooks hooks = {.size = sizeof hooks, .locate = rig_locate};
    wr_error error = {0};
    wr_backend *backend = NULL;
    if (!was_granted(wr_pool_create(small_pool(), rig.region, rig.region_size, &rig.pool, &error),
                     &error)) {
        return;
    }
    if (was_granted(wr_backend_attach(rig.pool, &hooks, &backend, &error), &error)) {
        read_in_every_way(backend);
        OK(wr_backend_detach(backend));
    }
    wr_census left = census();
    CHECK(left.backends + left.pinned + left.in_progress + left.busy_handles == 0);
    /* A read that the kernel refused must not also be taken later. */
    AT_MOST(stats().blocks_read, left.valid + stats().evictions);
    OK(wr_pool_destroy(rig.pool, NULL));
}

static void fail_each_call_in_turn(void)
{
    const int descriptors = open_descriptors();
    int spared = 0;
    do {
        calls_to_spare = spared++;
        intercept_on();
        live_a_pools_life();
        intercept_off();
        EQUAL(open_descriptors(), descriptors);
    } while (calls_to_spare < 0);
    AT_LEAST(spared, 5);
}

static void run_with_faults(kind_of_fault chosen)
{
    kind = chosen;
    rig.block_size = BLOCK;
    rig.region_size = wr_pool_size(small_pool(), NULL);
    rig.region =
        mmap(NULL, rig.region_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    file_create(&rig.files[0], 20 * BLOCK, 1);
    intercept_run(fail_each_call_in_turn, fail_the_nth_call);
}

CASE(any_one_system_call_may_fail)
{
    run_with_faults(FAIL_ONCE);
}

CASE(any_one_system_call_may_be_interrupted)
{
    run_with_faults(INTERRUPT_ONCE);
}

CASE(every_system_call_from_any_one_on_may_fail)
{
    run_with_faults(FAIL_FROM_THEN_ON);
}

static atomic_int signals_taken;

static void count_signal(int number)
{
    (void)number;
    atomic_fetch_add_explicit(&signals_taken, 1, memory_order_relaxed);
}

static void take_signals(void)
{
    const struct sigaction without_restart = {.sa_handler = count_signal};
    EQUAL(sigaction(SIGUSR1, &without_restart, NULL), 0);
}

static void scan_until_pestered(wr_backend *backend, uint64_t mode)
{
    do {
        test_script script = {.count = FILE_BLOCKS, .flags = STREAM_MODES[mode]};
        script_begin(&script, backend);
        script_finish(&script);
        read_and_check(backend, 0, mode);
    } while (signals_taken < 300);
}

CASE(signals_throughout_change_nothing)
{
    take_signals();
    RIG_OPEN(.blocks = 64, .depth = 2, .combine = 3);
    test_task tasks[COUNT_OF(STREAM_MODES)];
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        task_start(&tasks[i], scan_until_pestered, i);
    }
    for (size_t running = 1; running > 0; (void)usleep(20)) {
        running = 0;
        for (size_t i = 0; i < COUNT_OF(tasks); i++) {
            running += !tasks[i].finished;
            (void)pthread_kill(tasks[i].thread, SIGUSR1);
        }
    }
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        task_join(&tasks[i]);
    }
    rig_close();
}

static void read_with_a_far_deadline(wr_backend *backend, uint64_t block)
{
    wr_set_deadline(backend, monotonic_time() + (uint64_t)1e12);
    read_block(backend, block);
}

/* The first is in the kernel, or inline; the others sleep behind it, or on a claim. */
CASE(a_signal_ends_no_wait)
{
    take_signals();
    RIG_OPEN(.blocks = 4);
    wr_buffer claimed = claim(rig.backend, 1);
    file_stall(&rig.files[0]);
    test_task waiters[4];
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_start_blocked(&waiters[i], i % 2 ? read_block : read_with_a_far_deadline, i / 2);
    }
    for (int round = 0; round < 10; round++, nap()) {
        for (size_t i = 0; i < COUNT_OF(waiters); i++) {
            CHECK(!waiters[i].finished && pthread_kill(waiters[i].thread, SIGUSR1) == 0);
        }
    }
    file_feed(&rig.files[0], 0, BLOCK);
    fill_claim(rig.backend, claimed, 1);
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_join(&waiters[i]);
    }
    CHECK(stats().ios == 1 && stats().io_errors == 0);
    rig_close();
}

static test_script orphan;

static void *stream_a_little_and_exit(void *backend)
{
    orphan = (test_script){.count = FILE_BLOCKS};
    script_begin(&orphan, backend);
    script_take(&orphan, 60);
    return NULL;
}

/* Out of the page cache, so that io_uring needs the thread that has gone, and fails the reads. */
CASE(a_thread_may_exit_with_a_streams_reads_in_flight)
{
    for (int by_another = 0; by_another < 2; by_another++) {
        RIG_OPEN(.blocks = 512, .max_backends = 2);
        EQUAL(fdatasync(rig.files[0].writable), 0);
        EQUAL(posix_fadvise(rig.files[0].readable, 0, 0, POSIX_FADV_DONTNEED), 0);
        EQUAL(posix_fadvise(rig.files[0].readable, 0, 0, POSIX_FADV_RANDOM), 0);
        wr_backend *issuer = rig_attach();
        pthread_t thread;
        EQUAL(pthread_create(&thread, NULL, stream_a_little_and_exit, issuer), 0);
        EQUAL(pthread_join(thread, NULL), 0);
        for (wr_block block = 60; by_another && block < FILE_BLOCKS; block++) {
            read_and_check(rig.backend, 0, block);
        }
        script_finish(&orphan);
        OK(wr_backend_detach(issuer));
        rig_close();
    }
}

static void *start_a_read_and_exit(void *read)
{
    *(wr_read *)read = start_read(rig.backend, 0, 2);
    return NULL;
}

ASYNC_CASE(a_read_that_cannot_have_finished_outlives_its_thread)
{
    RIG_OPEN(.blocks = 4);
    file_stall(&rig.files[0]);
    wr_read read;
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, start_a_read_and_exit, &read), 0);
    EQUAL(pthread_join(thread, NULL), 0);
    int pipe_end = dup(rig.files[0].fd); /* the kernel may cancel the read, and drop its own hold */
    file_mend(&rig.files[0]);
    file_feed(&rig.files[0], 0, 2 * BLOCK);
    process_join(process_start(read_block, 1));
    finish_read(rig.backend, &read);
    EQUAL(close(pipe_end), 0);
    rig_close();
}
