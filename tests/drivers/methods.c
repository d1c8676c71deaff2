/* Choosing a method, and the worker method's threads. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/intercept.h"
#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

enum {
    RINGS = 3,
    NOBODY = 65534
};

static int rings_allowed;
static int refusal;
static int io_uring_calls;

static int refuse_rings(int number, const uint64_t *arguments)
{
    (void)arguments;
    io_uring_calls += number == SYS_io_uring_setup || number == SYS_io_uring_enter ||
                      number == SYS_io_uring_register;
    return number == SYS_io_uring_setup && rings_allowed-- <= 0 ? refusal : 0;
}

static int ring_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
        count += strstr(line, "[io_uring]") != NULL;
    }
    EQUAL(fclose(maps), 0);
    return count;
}

static wr_pool_config asked;
static wr_error error;
static wr_status created;
static char explanation[256];
static wr_method chosen;

/* Creates the pool that is asked for, reads through it if that worked, and checks for leaks. */
static void try_the_pool(void)
{
    int descriptors = open_descriptors();
    asked.size = sizeof asked;
    asked.blocks = 64;
    asked.block_size = rig.block_size = BLOCK;
    size_t size = wr_pool_size(&asked, NULL);
    void *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    intercept_on();
    created = wr_pool_create(&asked, region, size, &rig.pool, &error);
    if (created == WR_OK) {
        chosen = wr_pool_method(rig.pool);
        wr_explain_method(rig.pool, explanation, sizeof explanation);
        EQUAL(ring_mappings() > 0, chosen == WR_METHOD_IO_URING);
        wr_backend *backend = rig_attach();
        test_script script = {.count = 20};
        script_begin(&script, backend);
        script_finish(&script);
        OK(wr_backend_detach(backend));
        OK(wr_pool_destroy(rig.pool, NULL));
    }
    intercept_off();
    EQUAL(munmap(region, size), 0);
    EQUAL(open_descriptors(), descriptors);
    EQUAL(ring_mappings(), 0);
}

static void try_with_rings(wr_pool_config config, int allowed, int cause)
{
    if (rig.files[0].seed == 0) {
        file_create(&rig.files[0], 20 * BLOCK, 1);
    }
    asked = config;
    rings_allowed = allowed;
    refusal = cause;
    intercept_run(try_the_pool, refuse_rings);
}

static const int REFUSALS[] = {EPERM, ENOSYS, ENOMEM, EMFILE};

IO_URING_CASE(auto_falls_back_at_any_ring_and_says_why)
{
    for (size_t i = 0; i < COUNT_OF(REFUSALS) * RINGS; i++) {
        int cause = REFUSALS[i / RINGS];
        wr_pool_config config = {.max_backends = RINGS, .flags = i % 2 ? WR_POOL_POLLABLE : 0};
        try_with_rings(config, (int)(i % RINGS), cause);
        OK(created);
        EQUAL(chosen, WR_METHOD_WORKER);
        CHECK(strstr(explanation, "worker") && strstr(explanation, strerror(cause)));
    }
    try_with_rings((wr_pool_config){.max_backends = RINGS}, RINGS, EPERM);
    CHECK(created == WR_OK && chosen == WR_METHOD_IO_URING && strstr(explanation, "io_uring"));
}

IO_URING_CASE(auto_falls_back_to_sync_in_a_local_pool)
{
    try_with_rings((wr_pool_config){.flags = WR_POOL_LOCAL}, 0, EPERM);
    CHECK(created == WR_OK && chosen == WR_METHOD_SYNC);
    CHECK(strstr(explanation, "sync") && strstr(explanation, strerror(EPERM)));
    try_with_rings((wr_pool_config){.flags = WR_POOL_LOCAL}, 1, EPERM);
    CHECK(created == WR_OK && chosen == WR_METHOD_IO_URING);
}

static int refuse_rings_and_threads(int number, const uint64_t *arguments)
{
    return number == SYS_clone3 ? EAGAIN : refuse_rings(number, arguments);
}

IO_URING_CASE(auto_does_its_io_inline_if_it_is_refused_threads_too)
{
    file_create(&rig.files[0], 20 * BLOCK, 1);
    refusal = EPERM;
    intercept_run(try_the_pool, refuse_rings_and_threads);
    CHECK(created == WR_OK && chosen == WR_METHOD_WORKER);
}

IO_URING_CASE(io_uring_asked_for_by_name_is_an_error_with_the_kernels_reason)
{
    for (size_t i = 0; i < COUNT_OF(REFUSALS) * RINGS; i++) {
        wr_pool_config config = {.max_backends = RINGS, .method = WR_METHOD_IO_URING};
        try_with_rings(config, (int)(i % RINGS), REFUSALS[i / RINGS]);
        CHECK(created == WR_ERR_SYSTEM && error.status == created && rig.pool == NULL);
        EQUAL(error.system_error, REFUSALS[i / RINGS]);
        CHECK(strstr(wr_format_error(&error, explanation, sizeof explanation), "io_uring"));
    }
}

/* A seccomp filter may kill the process for trying. */
CASE(only_the_io_uring_method_touches_io_uring)
{
    try_with_rings((wr_pool_config){.method = setting.method, .flags = WR_POOL_POLLABLE}, 99, 0);
    CHECK(created == WR_OK && chosen == setting.method);
    EQUAL(io_uring_calls > 0, setting.method == WR_METHOD_IO_URING);
}

CASE(neither_root_nor_locked_memory_is_needed)
{
    file_create(&rig.files[0], 20 * BLOCK, 1);
    pid_t child = fork(); /* LeakSanitizer cannot inspect a process that has changed its user */
    if (child == 0) {
        EQUAL(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0}), 0);
        CHECK(geteuid() != 0 || setuid(NOBODY) == 0 || errno == EINVAL);
        EQUAL(prctl(PR_SET_DUMPABLE, 1), 0);
        /* Some kernels charge rings to that limit, which is what auto is for. */
        asked.method = setting.method == WR_METHOD_IO_URING ? WR_METHOD_AUTO : setting.method;
        try_the_pool();
        _exit(created != WR_OK);
    }
    process_join(child);
}

CASE(the_explanation_is_one_line_cut_to_fit)
{
    RIG_OPEN(.blocks = 1);
    char whole[256];
    CHECK(wr_explain_method(rig.pool, whole, sizeof whole) == whole);
    CHECK(strstr(whole, wr_method_name(setting.method)) != NULL && strchr(whole, '\n') == NULL);
    for (size_t size = 0; size <= strlen(whole) + 1; size++) {
        char cut[sizeof whole + 1];
        memset(cut, '!', sizeof cut);
        wr_explain_method(rig.pool, cut, size);
        EQUAL(cut[size], '!');
        CHECK(size == 0 || (strlen(cut) == size - 1 && memcmp(cut, whole, size - 1) == 0));
    }
    rig_close();
}

static int threads(void)
{
    return count_entries("/proc/self/task");
}

CASE(workers_live_from_attach_to_detach_and_no_other_method_has_any)
{
    const int each = setting.method == WR_METHOD_WORKER ? 3 : 0;
    RIG_OPEN(.blocks = 4, .workers = 3);
    const int before = threads();
    wr_backend *second = rig_attach();
    EQUAL(threads(), before + each);
    OK(wr_backend_detach(second));
    NAP_UNTIL(threads() == before); /* a thread is listed for a moment after it is joined */
    rig_close();
    NAP_UNTIL(threads() == before - each);
}

static pthread_t caller;
static atomic_int performed_inline;
static atomic_int workers_held;
static atomic_bool workers_may_go;

static int64_t hold_workers(void *context, const wr_io *io)
{
    (void)context;
    if (pthread_equal(pthread_self(), caller)) {
        performed_inline++;
        return wr_perform_io(io);
    }
    /* Which can be blocked is found by trying: the C library and qemu each keep a few. */
    sigset_t all, blocked, blockable;
    EQUAL(sigfillset(&all), 0);
    EQUAL(pthread_sigmask(SIG_BLOCK, &all, &blocked), 0);
    EQUAL(pthread_sigmask(SIG_SETMASK, &blocked, &blockable), 0);
    EQUAL(sigismember(&blockable, SIGRTMIN), 1);
    for (int number = 1; number <= SIGRTMAX; number++) {
        EQUAL(sigismember(&blocked, number), sigismember(&blockable, number));
    }
    workers_held++;
    NAP_UNTIL(workers_may_go);
    return wr_perform_io(io);
}

static void open_with_held_workers(wr_pool_config config)
{
    caller = pthread_self();
    rig_hooks.perform = hold_workers;
    rig_open(config);
}

WORKER_CASE(workers_block_every_signal_and_the_caller_keeps_its_mask)
{
    sigset_t mask;
    CHECK(sigemptyset(&mask) == 0 && sigaddset(&mask, SIGUSR2) == 0);
    EQUAL(pthread_sigmask(SIG_SETMASK, &mask, NULL), 0);
    open_with_held_workers((wr_pool_config){.blocks = 4});
    EQUAL(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
    CHECK(sigismember(&mask, SIGUSR2) == 1 && sigismember(&mask, SIGUSR1) == 0);
    wr_read read = start_read(rig.backend, 0, 1);
    NAP_UNTIL(workers_held == 1);
    EQUAL(kill(getpid(), SIGUSR2), 0); /* it would end the process, if any thread took it */
    workers_may_go = true;
    finish_read(rig.backend, &read);
    rig_close();
}

WORKER_CASE(every_worker_takes_an_io_of_one_batch)
{
    open_with_held_workers((wr_pool_config){.blocks = 16, .workers = 5});
    wr_read reads[5];
    OK(wr_begin_batch(rig.backend));
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        reads[i] = start_read(rig.backend, 2 * i, 1);
    }
    OK(wr_end_batch(rig.backend));
    NAP_UNTIL(workers_held == COUNT_OF(reads));
    workers_may_go = true;
    NAP_UNTIL(census().valid == COUNT_OF(reads)); /* with no call from the issuer */
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        finish_read(rig.backend, &reads[i]);
    }
    EQUAL(performed_inline, 0);
    rig_close();
}

WORKER_CASE(what_a_full_queue_cannot_take_is_done_inline)
{
    for (uint32_t round = 0; round < 6; round++) {
        const uint32_t queue = 1 + (round / 2);
        const bool batch = round % 2 == 1;
        performed_inline = workers_held = 0;
        workers_may_go = false;
        open_with_held_workers((wr_pool_config){.blocks = 16, .workers = 1, .worker_queue = queue});
        wr_read reads[7] = {start_read(rig.backend, 0, 1)};
        NAP_UNTIL(workers_held == 1);
        CHECK(!batch || wr_begin_batch(rig.backend) == WR_OK);
        for (size_t i = 1; i < COUNT_OF(reads); i++) {
            reads[i] = start_read(rig.backend, 2 * i, 1);
        }
        CHECK(!batch || wr_end_batch(rig.backend) == WR_OK);
        EQUAL(performed_inline, COUNT_OF(reads) - 1 - queue);
        EQUAL(census().valid, performed_inline);
        workers_may_go = true;
        for (size_t i = 0; i < COUNT_OF(reads); i++) {
            finish_read(rig.backend, &reads[i]);
        }
        EQUAL(workers_held, 1 + queue);
        rig_close();
    }
}

static void drop_five_reads(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    for (wr_block block = 0; block < 10; block += 2) {
        wr_read read = start_read(backend, block, 1);
        unpin_read(backend, &read);
    }
}

WORKER_CASE(detaching_drains_the_queue)
{
    open_with_held_workers((wr_pool_config){.blocks = 16, .workers = 1});
    test_task leaver;
    task_start(&leaver, drop_five_reads, 0);
    NAP_UNTIL(leaver.finished && workers_held == 1);
    CHECK(census().backends == 2 && census().busy_handles == 5);
    workers_may_go = true;
    task_join(&leaver);
    CHECK(census().valid == 5 && workers_held == 5);
    rig_close();
}
