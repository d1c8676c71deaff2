/*
 * Sixteen threads in four processes read through one small pool, and check every byte of every
 * page. SOAK_PAGES says how many, and it prints how many there were.
 */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/device.h"
#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

enum {
#ifdef __SANITIZE_THREAD__
    /* It cannot see the order that another process's eviction gives, and would report a race. */
    PROCESSES = 1,
#else
    PROCESSES = 4,
#endif
    THREADS_EACH = 16 / PROCESSES,
    POOL = 272,
    BLOCKS = 1024,
    LONGEST = 96,
    DEFAULT_PAGES = 20000,
    STALL_SECONDS = 60
};

static struct {
    atomic_uint_fast64_t pages, ios, verified;
} *totals;
static uint64_t wanted_pages;

static uint64_t add(atomic_uint_fast64_t *total, uint64_t amount)
{
    return atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

static int64_t perform_with_rare_faults(void *context, const wr_io *io)
{
    (void)context;
    const uint64_t turn = add(&totals->ios, 1) % 512;
    return device_perform(io, turn == 0 ? -EIO : (turn == 200 ? BLOCK + 512 : DEVICE_WHOLE));
}

static int reject_now_and_then(void *context, wr_file file, wr_block block, void *page,
                               uint32_t length)
{
    (void)context;
    uint64_t first_word = 0;
    file_contents(rig.files[file].seed, block * BLOCK, &first_word, sizeof first_word);
    CHECK(length > 0 && *(uint64_t *)page == first_word);
    return add(&totals->verified, 1) % 2048 == 0 ? EBADMSG : 0;
}

/* An error that was injected, or that a crowded pool or a deadline may give, is worth a retry. */
static bool delivered(wr_status status)
{
    if (status == WR_ERR_POOL_FULL || status == WR_ERR_TIMEOUT) {
        (void)sched_yield();
    } else if (status != WR_ERR_IO && status != WR_ERR_CORRUPT) {
        OK(status);
    }
    return status == WR_OK;
}

static uint64_t stream_some(wr_backend *backend, wr_block first, uint64_t *random)
{
    uint64_t entries[LONGEST];
    const uint64_t spread = 1 + (next_random(random) % 4);
    for (size_t i = 0; i < LONGEST; i++) {
        entries[i] = (first + (i / spread) + (next_random(random) % spread)) % BLOCKS;
    }
    test_script script = {
        .entries = entries, .count = LONGEST, .flags = STREAM_MODES[next_random(random) % 3]};
    script_begin(&script, backend);
    for (const size_t end = 1 + (next_random(random) % LONGEST); script.position < end;) {
        (void)delivered(script_next(&script, NULL));
    }
    script_end(&script);
    return script.position;
}

static uint64_t read_a_range(wr_backend *backend, wr_block first, uint64_t dice)
{
    wr_read read;
    if (!delivered(wr_start_read_buffers(backend, &read, 0, first, 1 + (dice % 16)))) {
        return 0;
    }
    if ((dice >> 8) % 8 == 0 || !delivered(wr_wait_read_buffers(backend, &read))) {
        unpin_read(backend, &read);
        return 0;
    }
    finish_read(backend, &read);
    return read.count;
}

static uint64_t read_one(wr_backend *backend, wr_block block, uint64_t dice)
{
    wr_buffer buffer = WR_NO_BUFFER;
    (void)wr_prefetch_blocks(backend, 0, (wr_block[]){block + 2, block + 1}, dice % 3);
    if (!delivered(wr_read_buffer(backend, 0, block, &buffer))) {
        return 0;
    }
    if ((dice >> 8) % 8 == 0) {
        (void)sched_yield(); /* a frame that is wrongly reused has time to change */
    }
    check_page(backend, buffer, 0, block);
    OK(wr_unpin_buffer(backend, buffer));
    return 1;
}

static void soak_in_a_thread(wr_backend *backend, uint64_t random)
{
    for (uint64_t pages = 0, so_far = 0; so_far < wanted_pages;
         so_far = add(&totals->pages, pages)) {
        const uint64_t choice = next_random(&random) % 64;
        const uint64_t dice = next_random(&random);
        /* All keep near one moving place, so that they meet each other's IO. */
        const wr_block block = ((so_far / 8) + (next_random(&random) % 400)) % (BLOCKS - 15);
        wr_set_deadline(backend, (dice >> 32) % 16 == 0 ? WR_NEVER_WAIT : WR_NO_DEADLINE);
        pages = 0;
        if (choice < 20) {
            pages = stream_some(backend, block, &random);
        } else if (choice < 40) {
            pages = read_a_range(backend, block, dice);
        } else if (choice < 62) {
            pages = read_one(backend, block, dice);
        } else {
            OK(dice % 16 ? wr_invalidate_range(backend, 0, block, dice % 400)
                         : wr_invalidate_file(backend, 0));
        }
    }
}

static void soak_in_a_process(wr_backend *backend, uint64_t number)
{
    test_task others[THREADS_EACH - 1];
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        task_start(&others[i], soak_in_a_thread, (100 * number) + i + 1);
    }
    soak_in_a_thread(backend, 100 * number);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        task_join(&others[i]);
    }
}

CASE(every_page_is_right_under_sixteen_threads_in_four_processes)
{
    const char *asked = getenv("SOAK_PAGES");
    wanted_pages = asked != NULL ? strtoull(asked, NULL, 10) : DEFAULT_PAGES;
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(totals != MAP_FAILED);
    rig_hooks.perform = perform_with_rare_faults;
    rig_hooks.verify = reject_now_and_then;
    RIG_OPEN(.blocks = POOL, .max_backends = PROCESSES * THREADS_EACH, .depth = 4, .combine = 8,
             .workers = 2, .worker_queue = 2);
    file_rewrite(&rig.files[0], (BLOCKS * BLOCK) - 1000, 1);
    OK(wr_backend_detach(rig.backend));
    pid_t processes[PROCESSES];
    for (size_t i = 0; i < PROCESSES; i++) {
        processes[i] = process_start(soak_in_a_process, i);
    }
    for (uint64_t seen = 0; seen < wanted_pages; (void)usleep(20000)) {
        if (totals->pages > seen) {
            seen = totals->pages;
            alarm(STALL_SECONDS);
        }
    }
    for (size_t i = 0; i < PROCESSES; i++) {
        process_join(processes[i]);
    }
    const wr_stats counted = stats();
    AT_LEAST(counted.hits + counted.joins + counted.reads, totals->pages);
    EQUAL(totals->verified, counted.blocks_read + counted.rejected);
    (void)printf("%" PRIu64 " pages: %" PRIu64 " read, %" PRIu64 " joins, %" PRIu64 " retries\n",
                 (uint64_t)totals->pages, counted.blocks_read, counted.joins, counted.retries);
    rig.backend = rig_attach();
    rig_close();
}
