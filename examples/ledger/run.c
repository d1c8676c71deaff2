/* `ledger run`: transfers and checkpoints. Each committer is a thread or a process. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger.h"

enum {
    FULL_LOG_PAUSE_US = 1000,
    MAX_AMOUNT = 100
};

typedef struct {
    wr_block block;
    wr_buffer buffer;
    page *page;
    wr_log_position last_logged; /* the end of its last record since it came into the pool, or 0 */
} locked_page;

/* The pages of a transfer's two accounts. There is only one if they share it. */
typedef struct {
    locked_page pages[2];
    int count;
} transfer_pages;

static double stop_time;

/*
 * The log calls this to finish a record, for one record at a time and in the log's order. So serial
 * numbers have no gaps, and no checkpoint can begin between the test for an image and the record.
 */
static uint32_t stamp_transfer(void *context, void *bytes, wr_log_position start)
{
    const transfer_pages *held = context;
    record *logged = bytes;
    int images = 0;

    for (int i = 0; i < held->count; i++) {
        if (options.full_page_images &&
            held->pages[i].last_logged <= engine.shared->next_control.redo) {
            logged->changes[i].has_image = true;
            logged->images[images++] = *held->pages[i].page;
        }
    }
    logged->serial = ++engine.shared->last_serial;
    logged->checksum = record_checksum(logged, start);
    return (uint32_t)record_size(logged);
}

/* If other committers have pinned every frame, one of them will soon unpin its own. */
static wr_buffer read_page(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = WR_OK;

    while ((status = wr_read_buffer(backend, PAGES_FILE, block, &buffer)) == WR_ERR_POOL_FULL) {
        (void)sched_yield();
    }
    must(backend, status);
    return buffer;
}

/* Everybody locks the lower page first, so that transfers cannot deadlock. */
static transfer_pages lock_pages(wr_backend *backend, wr_block low, wr_block high)
{
    transfer_pages held = {.pages = {{.block = low}, {.block = high}},
                           .count = low == high ? 1 : 2};

    /* Both are read first, so that no lock is held during a read. */
    for (int i = 0; i < held.count; i++) {
        held.pages[i].buffer = read_page(backend, held.pages[i].block);
    }
    for (int i = 0; i < held.count; i++) {
        locked_page *each = &held.pages[i];

        must(backend, wr_lock_buffer(backend, each->buffer, WR_LOCK_EXCLUSIVE));
        /* An engine that went on after a failed append would call wr_begin_change instead. */
        must(backend, wr_mark_dirty(backend, each->buffer, 0));
        each->page = wr_buffer_page(backend, each->buffer);
        each->last_logged = wr_buffer_log_position(backend, each->buffer);
    }
    return held;
}

static change add_to_account(const locked_page *held, uint64_t account, int64_t amount)
{
    page *target = held->page;
    int64_t *balance = &target->balances[account % ACCOUNTS_PER_PAGE];

    *balance += amount;
    target->changes++;
    target->checksum = checksum(held->block, target, BLOCK);
    return (change){.account = account,
                    .balance = *balance,
                    .page_changes = target->changes,
                    .page_checksum = target->checksum};
}

/* Moves `amount`, which may be negative, to a higher account. Returns a serial, once durable. */
static uint64_t transfer(wr_backend *backend, uint64_t low, uint64_t high, int64_t amount)
{
    transfer_pages held = lock_pages(backend, low / ACCOUNTS_PER_PAGE, high / ACCOUNTS_PER_PAGE);
    record logged;
    wr_log_position end = 0;

    logged.changes[0] = add_to_account(&held.pages[0], low, -amount);
    logged.changes[1] = add_to_account(&held.pages[held.count - 1], high, amount);
    logged.durable = wr_log_durable(engine.log);
    must(backend,
         wr_log_append(engine.log, backend, &logged, sizeof logged, stamp_transfer, &held, &end));
    /* Whoever uses these pages next is later in the log, so the locks need not await the flush. */
    for (int i = 0; i < held.count; i++) {
        must(backend, wr_mark_dirty(backend, held.pages[i].buffer, end));
        must(backend, wr_unlock_buffer(backend, held.pages[i].buffer));
        must(backend, wr_unpin_buffer(backend, held.pages[i].buffer));
    }
    must(backend, wr_log_flush(engine.log, backend, end));
    return logged.serial;
}

/* Adds no bytes to the log. It notes a position, and the serial number that goes with it. */
static uint32_t stamp_checkpoint(void *context, void *bytes, wr_log_position start)
{
    (void)context;
    (void)bytes;
    engine.shared->next_control.redo = start;
    engine.shared->next_control.serial = engine.shared->last_serial;
    return 0;
}

static void checkpoint(wr_backend *backend)
{
    wr_log_position redo = 0;

    must(backend, wr_log_append(engine.log, backend, NULL, 0, stamp_checkpoint, NULL, &redo));
    must(backend, wr_log_flush(engine.log, backend, redo));
    must(backend, wr_checkpoint(backend, NULL));
    store_control(backend, engine.shared->next_control);
    engine.shared->stored_redo = redo;
}

/*
 * Returns whether a transfer may start now. When a quarter of the log is in use, one committer
 * makes a checkpoint. At half the others wait, since the rest is kept for transfers under way.
 */
static bool make_room_in_log(wr_backend *backend)
{
    const uint64_t capacity = engine.control.log_blocks * BLOCK;
    const wr_log_position redo = engine.shared->stored_redo; /* first, so `used` is not negative */
    const uint64_t used = wr_log_durable(engine.log) - redo;

    if (capacity == 0 || used <= capacity / 4) {
        return true;
    }
    const bool already_checkpointing = atomic_exchange(&engine.shared->checkpointing, true);

    if (!already_checkpointing) {
        checkpoint(backend);
        engine.shared->checkpointing = false;
        return false;
    }
    if (used > capacity / 2) {
        (void)usleep(FULL_LOG_PAUSE_US);
        return false;
    }
    return true;
}

static uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = mix(*state, 1);
    return *state % limit;
}

static uint64_t random_transfer(wr_backend *backend, uint64_t *random_state)
{
    const uint64_t accounts = engine.control.accounts;
    const uint64_t one = random_below(random_state, accounts);
    const uint64_t other = (one + 1 + random_below(random_state, accounts - 1)) % accounts;
    const int64_t amount = (int64_t)random_below(random_state, 2 * MAX_AMOUNT + 1) - MAX_AMOUNT;

    return one < other ? transfer(backend, one, other, amount)
                       : transfer(backend, other, one, amount);
}

static void *run_committer(void *unused)
{
    wr_backend *backend = attach();
    uint64_t random_state = mix((uint64_t)gettid(), (uint64_t)(monotonic_seconds() * 1e9));

    (void)unused;
    while (!engine.shared->stopping && monotonic_seconds() < stop_time) {
        if (make_room_in_log(backend)) {
            const uint64_t serial = random_transfer(backend, &random_state);

            /* One unbuffered write, so that the committers' lines do not mix. */
            if (dprintf(STDOUT_FILENO, "%" PRIu64 "\n", serial) < 0) {
                fail_errno("printing");
            }
        }
    }
    must(backend, wr_backend_detach(backend));
    return NULL;
}

static void run_threads(uint32_t count)
{
    pthread_t threads[MAX_COMMITTERS];

    for (uint32_t i = 0; i < count; i++) {
        errno = pthread_create(&threads[i], NULL, run_committer, NULL);
        if (errno != 0) {
            fail_errno("starting a thread");
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        errno = pthread_join(threads[i], NULL);
        if (errno != 0) {
            fail_errno("waiting for a thread");
        }
    }
}

_Noreturn static void run_child(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) {
        fail_errno("asking to die with the parent");
    }
    if (getppid() != parent) { /* it died before that request */
        _exit(1);
    }
    (void)run_committer(NULL);
    _exit(0);
}

static void wait_for_children(void)
{
    const char *cause = "after an error"; /* which the child has printed */
    int status = 0;

    while (wait(&status) > 0) {
        if (WIFSIGNALED(status)) {
            cause = strsignal(WTERMSIG(status));
        }
        /* A child that died may have held a lock, or a flush that others wait for. */
        if (status != 0) {
            engine.shared->stopping = true;
            wr_pool_poison(engine.pool);
        }
    }
    if (errno != ECHILD) {
        fail_errno("waiting for a process");
    }
    if (engine.shared->stopping) {
        fail(1, "a process has died (%s), so all have stopped; the next run or check will recover",
             cause);
    }
}

static void run_processes(uint32_t count)
{
    const pid_t parent = getpid();

    /* If we were started with SIGCHLD ignored, wait would not report a child's end. */
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR) {
        fail_errno("resetting SIGCHLD");
    }
    for (uint32_t i = 0; i < count; i++) {
        const pid_t child = fork();

        if (child < 0) {
            fail_errno("starting a process");
        }
        if (child == 0) {
            run_child(parent);
        }
    }
    wait_for_children();
}

/* Also refuses options that do not go together. */
static uint32_t count_committers(void)
{
    if (options.threads != 0 && options.processes != 0) {
        fail(2, "give --threads or --processes, not both");
    }
    const uint32_t asked_for = options.threads + options.processes;
    const uint32_t count = asked_for != 0 ? asked_for : 1;

    /* Each may hold one page while it waits for another, and have four blocks of log under way. */
    if (options.pool_blocks <= count || options.log_blocks < 8 * count) {
        fail(2, "that needs --pool-blocks %" PRIu32 " and --log-blocks %" PRIu32 ", or more",
             count + 1, 8 * count);
    }
    return count;
}

void run_ledger(void)
{
    const uint32_t committers = count_committers();
    wr_backend *backend = open_ledger(false, committers);

    (void)replay_log(backend); /* it returns only statistics */
    begin_run(backend, options.no_checkpoint ? 0 : options.log_blocks);
    must(backend, wr_backend_detach(backend));
    stop_time = monotonic_seconds() + options.seconds;
    if (options.processes != 0) {
        run_processes(committers);
    } else {
        run_threads(committers);
    }
    backend = attach();
    if (!options.no_checkpoint) {
        checkpoint(backend);
    }
    close_ledger(backend);
}
