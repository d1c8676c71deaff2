/* `ledger run`: transfers and checkpoints, in threads or in processes. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger.h"

enum {
    FULL_LOG_PAUSE_US = 1000
};

/* One of a transfer's two pages. If they are the same, only the first is locked. */
typedef struct {
    wr_block block;
    wr_buffer buffer;
    page *page;
    wr_log_position logged; /* the end of its last record, if the pool still knows */
} side;

static double stop_time;

/* Runs in the log's order. So serials have no gaps, and no checkpoint begins unnoticed. */
static uint32_t stamp_transfer(void *context, void *bytes, wr_log_position start)
{
    const side *sides = context;
    record *logged = bytes;

    for (int i = 0, images = 0; options.images && i < 2; i++) {
        if (sides[i].logged <= engine.shared->next.redo) {
            logged->changes[i].has_image = true;
            logged->images[images++] = *sides[i].page;
        }
    }
    logged->serial = ++engine.shared->serial;
    logged->checksum = record_checksum(logged, start);
    return (uint32_t)record_size(logged);
}

static change add_to_account(const side *held, uint64_t account, int64_t amount)
{
    page *target = held->page;
    const int64_t balance = target->balances[account % ACCOUNTS_PER_PAGE] += amount;

    target->changes++;
    target->checksum = checksum(held->block, target, BLOCK);
    return (change){account, balance, target->changes, target->checksum, false};
}

/* Moves money between `low` and a higher account, either way, and returns the serial number. */
static uint64_t transfer(wr_backend *backend, uint64_t low, uint64_t high, int64_t amount)
{
    side sides[2] = {{.block = low / ACCOUNTS_PER_PAGE}, {.block = high / ACCOUNTS_PER_PAGE}};
    const int pages = sides[0].block == sides[1].block ? 1 : 2;
    record logged;
    wr_log_position end = 0;

    for (int i = 0; i < pages; i++) {
        wr_status status = WR_OK;

        while ((status = wr_read_buffer(backend, PAGES_FILE, sides[i].block, &sides[i].buffer)) ==
               WR_ERR_POOL_FULL) {
            (void)sched_yield();
        }
        must(backend, status);
    }
    for (int i = 0; i < pages; i++) {
        must(backend, wr_lock_buffer(backend, sides[i].buffer, WR_LOCK_EXCLUSIVE));
        must(backend, wr_mark_dirty(backend, sides[i].buffer, 0));
        sides[i].page = wr_buffer_page(backend, sides[i].buffer);
        sides[i].logged = wr_buffer_log_position(backend, sides[i].buffer);
    }
    if (pages == 1) {
        sides[1] = (side){sides[0].block, sides[0].buffer, sides[0].page, UINT64_MAX};
    }
    logged.changes[0] = add_to_account(&sides[0], low, -amount);
    logged.changes[1] = add_to_account(&sides[1], high, amount);
    logged.durable = wr_log_durable(engine.log);
    must(backend,
         wr_log_append(engine.log, backend, &logged, sizeof logged, stamp_transfer, sides, &end));
    /* Whoever uses these pages next is later in the log, so the locks need not await the flush. */
    for (int i = 0; i < pages; i++) {
        must(backend, wr_mark_dirty(backend, sides[i].buffer, end));
        must(backend, wr_unlock_buffer(backend, sides[i].buffer));
        must(backend, wr_unpin_buffer(backend, sides[i].buffer));
    }
    must(backend, wr_log_flush(engine.log, backend, end));
    return logged.serial;
}

static uint32_t stamp_checkpoint(void *context, void *bytes, wr_log_position start)
{
    (void)context, (void)bytes;
    engine.shared->next.redo = start;
    engine.shared->next.serial = engine.shared->serial;
    return 0;
}

static void checkpoint(wr_backend *backend)
{
    wr_log_position redo = 0;

    must(backend, wr_log_append(engine.log, backend, NULL, 0, stamp_checkpoint, NULL, &redo));
    must(backend, wr_log_flush(engine.log, backend, redo));
    must(backend, wr_checkpoint(backend, NULL));
    store_control(backend, engine.shared->next);
    engine.shared->kept = redo;
}

/* A quarter of the circle calls for a checkpoint. The second half is for transfers under way. */
static bool make_room_in_log(wr_backend *backend)
{
    const uint64_t circle = engine.control.log_blocks * BLOCK;
    const wr_log_position kept = engine.shared->kept;
    const uint64_t used = wr_log_durable(engine.log) - kept;

    if (circle != 0 && used > circle / 4 && !atomic_exchange(&engine.shared->checkpointing, true)) {
        checkpoint(backend);
        engine.shared->checkpointing = false;
        return false;
    }
    if (circle != 0 && used > circle / 2) {
        (void)usleep(FULL_LOG_PAUSE_US);
        return false;
    }
    return true;
}

static void *work(void *unused)
{
    wr_backend *backend = attach();
    const uint64_t accounts = engine.control.accounts;
    uint64_t random = mix((uint64_t)gettid(), (uint64_t)(now() * 1e9));

    while (!engine.shared->stopping && now() < stop_time) {
        if (make_room_in_log(backend)) {
            const uint64_t one = (random = mix(random, 1)) % accounts;
            const uint64_t other =
                (one + 1 + (random = mix(random, 2)) % (accounts - 1)) % accounts;
            const int64_t amount = (int64_t)((random = mix(random, 3)) % 201) - 100;
            const uint64_t serial = one < other ? transfer(backend, one, other, amount)
                                                : transfer(backend, other, one, amount);

            must_work(dprintf(STDOUT_FILENO, "%" PRIu64 "\n", serial), "printing");
        }
    }
    must(backend, wr_backend_detach(backend));
    return unused;
}

static void work_in_threads(void)
{
    pthread_t threads[MOST_WORKERS];

    for (uint64_t i = 0; i < options.threads; i++) {
        errno = pthread_create(&threads[i], NULL, work, NULL);
        must_work(errno != 0 ? -1 : 0, "starting a thread");
    }
    for (uint64_t i = 0; i < options.threads; i++) {
        (void)pthread_join(threads[i], NULL);
    }
}

static void work_in_processes(void)
{
    const pid_t parent = getpid();
    int status = 0;

    (void)signal(SIGCHLD, SIG_DFL);
    for (uint64_t i = 0; i < options.processes; i++) {
        if (must_work(fork(), "starting a process") == 0) {
            must_work(prctl(PR_SET_PDEATHSIG, SIGKILL), "following the parent");
            _exit(getppid() == parent && work(NULL) == NULL ? 0 : 1);
        }
    }
    while (wait(&status) > 0) {
        /* It may have held a lock, or a flush that others wait for. */
        if (status != 0) {
            engine.shared->stopping = true;
            wr_pool_poison(engine.pool);
        }
    }
    if (engine.shared->stopping) {
        fail(1, "a process has died, so all have stopped; the next run or check will recover");
    }
}

void run_ledger(void)
{
    if (options.threads != 0 && options.processes != 0) {
        fail(2, "give --threads or --processes, not both");
    }
    options.threads += options.threads + options.processes == 0;
    const uint64_t workers = options.threads + options.processes;

    /* Each may hold one page while it waits for another, and have four blocks of log under way. */
    if (options.pool_blocks <= workers || options.log_blocks < 8 * workers) {
        fail(2, "that needs --pool-blocks %" PRIu64 " and --log-blocks %" PRIu64 ", or more",
             workers + 1, 8 * workers);
    }
    wr_backend *backend = open_ledger(false, workers);

    (void)replay_log(backend);
    begin_run(backend, options.no_checkpoint ? 0 : options.log_blocks);
    must(backend, wr_backend_detach(backend));
    stop_time = now() + options.seconds;
    if (options.processes != 0) {
        work_in_processes();
    } else {
        work_in_threads();
    }
    backend = attach();
    if (!options.no_checkpoint) {
        checkpoint(backend);
    }
    close_ledger(backend);
}
