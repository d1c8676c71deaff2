/* Times each insert into the example B+tree, while readers look keys up without a pause. */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "../../examples/btree/btree.h"
#include "support/bench.h"
#include "support/waits.h"

enum {
    MOST_READERS = 64,
    MOST_SECONDS = 30 /* a lock that starves writers would make it take hours */
};

static wr_pool *pool;
static int fd;
static btree tree;
static pthread_barrier_t ready;
static atomic_bool stopping;
static _Atomic uint64_t seeds = 2, lookups;

static btree_user new_user(void)
{
    return (btree_user){&tree, attach(pool, (wr_hooks){.context = &fd})};
}

static void *look_up(void *unused)
{
    const btree_user user = new_user();
    uint64_t random = atomic_fetch_add(&seeds, 1);
    uint64_t count = 0;
    pthread_barrier_wait(&ready);
    do {
        uint64_t value = 0;
        bool found = false;
        require_ok(user.backend, btree_lookup(user, next_random(&random), &value, &found));
        count++;
    } while (!atomic_load_explicit(&stopping, memory_order_relaxed));
    atomic_fetch_add(&lookups, count);
    return unused;
}

static double time_insert(btree_user user, uint64_t key)
{
    bool inserted = false;
    const double started = now();
    require_ok(user.backend, btree_insert(user, key, key, &inserted));
    return now() - started;
}

int main(int argc, char **argv)
{
    const uint32_t readers = argc != 4 || strcmp(argv[3], "0") == 0 ? 0 : count_argument(argv[3]);
    if (argc != 4 || readers > MOST_READERS) {
        usage("FOLDER INSERTS READERS (at most 64)");
    }
    fd = open(argv[1], O_RDWR | O_TMPFILE, 0600);
    require(fd >= 0, argv[1]);
    const uint32_t inserts = count_argument(argv[2]);
    const uint32_t fanout = btree_max_fanout(BLOCK);
    /* Twice as many keys in half-full leaves, and room to spare: no wait is for the disk. */
    pool = make_pool(
        (wr_pool_config){.blocks = (inserts / fanout * 5) + 256, .max_backends = readers + 1});
    const btree_user user = new_user();
    uint64_t random = 1;
    require_ok(user.backend, btree_create(user, 0, fanout));
    for (uint32_t i = 0; i < inserts; i++) {
        (void)time_insert(user, next_random(&random));
    }

    pthread_t threads[MOST_READERS];
    require(pthread_barrier_init(&ready, NULL, readers + 1) == 0, "pthread_barrier_init");
    for (uint32_t i = 0; i < readers; i++) {
        require(pthread_create(&threads[i], NULL, look_up, NULL) == 0, "pthread_create");
    }
    const wr_block blocks_before = tree.blocks;
    wait_list waits = {0};
    pthread_barrier_wait(&ready);
    const double started = now();
    for (uint32_t i = 0; i < inserts && (i == 0 || now() - started < MOST_SECONDS); i++) {
        add_wait(&waits, time_insert(user, next_random(&random)));
    }
    const double seconds = now() - started;
    atomic_store(&stopping, true);
    for (uint32_t i = 0; i < readers; i++) {
        require(pthread_join(threads[i], NULL) == 0, "pthread_join");
    }
    printf("{\"seconds\": %.9f, \"splits\": %" PRIu64 ", \"lookups\": %" PRIu64
           ", \"evictions\": %" PRIu64 ", ",
           seconds, tree.blocks - blocks_before, lookups, stats_of(pool).evictions);
    print_waits(&waits);
    return 0;
}
