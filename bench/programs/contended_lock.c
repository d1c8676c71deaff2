/*
 * Counts how often some threads get one page's content lock. It only locks and unlocks, so it can
 * be linked against an older library to compare the two.
 */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "support/bench.h"

enum {
    MOST_THREADS = 256
};

typedef struct {
    pthread_t thread;
    uint64_t seed;
    uint64_t locks;
} rival;

static wr_pool *pool;
static int no_file = -1; /* the page is never read or written */
static uint32_t percent_exclusive;
static double hold_seconds;
static pthread_barrier_t ready;
static atomic_bool stopping;

static void hold(void)
{
    if (hold_seconds > 0) {
        const double end = now() + hold_seconds;
        while (now() < end) {
        }
    }
}

static void *contend(void *context)
{
    rival *self = context;
    wr_backend *backend = attach(pool, (wr_hooks){.context = &no_file});
    wr_buffer buffer = WR_NO_BUFFER;
    uint64_t random = self->seed;
    uint64_t locks = 0;
    require_ok(backend, wr_read_buffer(backend, 0, 0, &buffer));
    pthread_barrier_wait(&ready);
    pthread_barrier_wait(&ready);
    do {
        const bool alone = next_random(&random) % 100 < percent_exclusive;
        require_ok(backend,
                   wr_lock_buffer(backend, buffer, alone ? WR_LOCK_EXCLUSIVE : WR_LOCK_SHARED));
        hold();
        require_ok(backend, wr_unlock_buffer(backend, buffer));
        locks++;
    } while (!atomic_load_explicit(&stopping, memory_order_relaxed));
    self->locks = locks;
    return NULL;
}

int main(int argc, char **argv)
{
    const uint32_t threads = argc == 5 ? count_argument(argv[1]) : 0;
    if (threads == 0 || threads > MOST_THREADS) {
        usage("THREADS (at most 256) PERCENT-EXCLUSIVE HOLD-MICROSECONDS MILLISECONDS");
    }
    percent_exclusive = count_argument(argv[2]);
    hold_seconds = strcmp(argv[3], "0") == 0 ? 0 : count_argument(argv[3]) / 1e6;
    const uint32_t ms = count_argument(argv[4]);
    pool = make_pool((wr_pool_config){.blocks = 1024, .max_backends = threads + 1});
    wr_backend *backend = attach(pool, (wr_hooks){.context = &no_file});
    wr_buffer buffer = WR_NO_BUFFER;
    require_ok(backend, wr_new_buffer(backend, 0, 0, &buffer));
    require_ok(backend, wr_unlock_buffer(backend, buffer));

    static rival rivals[MOST_THREADS];
    require(pthread_barrier_init(&ready, NULL, threads + 1) == 0, "pthread_barrier_init");
    for (uint32_t i = 0; i < threads; i++) {
        rivals[i].seed = i + 1;
        require(pthread_create(&rivals[i].thread, NULL, contend, &rivals[i]) == 0,
                "pthread_create");
    }
    /* The clock is read when all have attached, and before any can have locked. */
    pthread_barrier_wait(&ready);
    const double started = now();
    pthread_barrier_wait(&ready);
    (void)nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
    atomic_store(&stopping, true);
    uint64_t locks = 0;
    uint64_t fewest = UINT64_MAX;
    for (uint32_t i = 0; i < threads; i++) {
        require(pthread_join(rivals[i].thread, NULL) == 0, "pthread_join");
        locks += rivals[i].locks;
        fewest = rivals[i].locks < fewest ? rivals[i].locks : fewest;
    }
    const double seconds = now() - started;
    printf("{\"locks\": %" PRIu64 ", \"locks_a_second\": %.0f, \"least_share\": %.4f}\n", locks,
           (double)locks / seconds, (double)(fewest * threads) / (double)locks);
    return 0;
}
