/*
 * The example B+tree at ten times its pool's size, with O_DIRECT. Keys are chosen by Zipf's law,
 * and a tenth of the operations are updates. Then comes one scan of the whole tree, and last the
 * device alone, with the same threads and the same mix of reads and writes.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "../../examples/btree/btree.h"
#include "support/bench.h"

enum {
    MOST_THREADS = 64,
    TIMES_THE_POOL = 10,
    ONE_UPDATE_IN = 10,
    SCATTER = 2147483647 /* a prime, so that popular keys lie anywhere in the tree */
};

typedef struct {
    btree_user user;
    uint64_t random;
    uint64_t done;
    void *page; /* for the device alone */
} __attribute__((aligned(64))) worker;

static worker workers[MOST_THREADS];
static btree tree;
static wr_pool *pool;
static int fd;
static uint64_t keys;
static double stop_at;
static double share_of_writes;

/* Each doubling of the rank is as likely as any other. */
static uint64_t skewed_key(uint64_t *random)
{
    const uint32_t doublings = 64 - (uint32_t)__builtin_clzll(keys);
    for (;;) {
        const uint64_t least = 1ULL << next_random(random) % doublings;
        const uint64_t rank = least + (next_random(random) % least);
        if (rank <= keys) {
            return rank * SCATTER % keys;
        }
    }
}

static void operate(worker *self)
{
    const uint64_t key = skewed_key(&self->random);
    uint64_t value = self->done++;
    bool found = false;
    require_ok(self->user.backend, value % ONE_UPDATE_IN == 0
                                       ? btree_update(self->user, key, value, &found)
                                       : btree_lookup(self->user, key, &value, &found));
    require(found, "a key is missing");
}

static void *use_tree(void *self)
{
    do {
        for (int i = 0; i < 64; i++) {
            operate(self);
        }
    } while (now() < stop_at);
    return NULL;
}

static void *use_device(void *argument)
{
    worker *self = argument;
    do {
        const off_t offset = (off_t)(next_random(&self->random) % tree.blocks) * BLOCK;
        const bool writes = (double)(next_random(&self->random) % 1000) < 1000 * share_of_writes;
        require((writes ? pwrite(fd, self->page, BLOCK, offset)
                        : pread(fd, self->page, BLOCK, offset)) == BLOCK,
                "the device");
        self->done++;
    } while (now() < stop_at);
    return NULL;
}

/* Returns the operations a second. */
static double run(void *(*body)(void *), uint32_t threads, double seconds, uint64_t *done)
{
    pthread_t running[MOST_THREADS];
    const double started = now();
    stop_at = started + seconds;
    for (uint32_t i = 0; i < threads; i++) {
        workers[i].done = 0;
        require(pthread_create(&running[i], NULL, body, &workers[i]) == 0, "pthread_create");
    }
    *done = 0;
    for (uint32_t i = 0; i < threads; i++) {
        require(pthread_join(running[i], NULL) == 0, "pthread_join");
        *done += workers[i].done;
    }
    return (double)*done / (now() - started);
}

/* The share of so many operations that read nothing. */
static double hit_rate(uint32_t operations)
{
    const uint64_t before = stats_of(pool).blocks_read;
    for (uint32_t i = 0; i < operations; i++) {
        operate(&workers[0]);
    }
    return 1 - ((double)(stats_of(pool).blocks_read - before) / operations);
}

static void fill_tree(btree_user user, uint64_t pages)
{
    bool inserted = false;
    require_ok(user.backend, btree_create(user, 0, 0));
    for (; tree.blocks < pages; keys++) {
        require_ok(user.backend, btree_insert(user, keys, keys, &inserted));
    }
    require_ok(user.backend, btree_checkpoint(user, 0));
}

static void scan_tree(btree_user user)
{
    btree_cursor cursor = btree_scan(user, 0, BTREE_LAST_KEY);
    uint64_t key = 0;
    uint64_t value = 0;
    for (uint64_t i = 0; i < keys; i++) {
        require_ok(user.backend, btree_next(&cursor, &key, &value));
    }
    require_ok(user.backend, btree_close(&cursor));
}

int main(int argc, char **argv)
{
    if (argc != 5 || count_argument(argv[3]) > MOST_THREADS) {
        usage("FOLDER FRAMES THREADS (at most 64) MILLISECONDS");
    }
    const uint32_t frames = count_argument(argv[2]);
    const uint32_t threads = count_argument(argv[3]);
    const double seconds = count_argument(argv[4]) / 1e3;
    char *pages = touched_memory((size_t)threads * BLOCK);
    uint64_t operations = 0;
    uint64_t unused = 0;
    fd = open(argv[1], O_RDWR | O_TMPFILE | O_DIRECT, 0600);
    require(fd >= 0, argv[1]);
    pool = make_pool((wr_pool_config){.blocks = frames, .max_backends = threads});
    for (uint32_t i = 0; i < threads; i++) {
        const btree_user user = {&tree, attach(pool, (wr_hooks){.context = &fd})};
        workers[i] = (worker){user, i + 1, 0, pages + ((size_t)i * BLOCK)};
    }
    fill_tree(workers[0].user, (uint64_t)TIMES_THE_POOL * frames);
    (void)hit_rate(10 * frames);

    const wr_stats before = stats_of(pool);
    const double rate = run(use_tree, threads, seconds, &operations);
    const wr_stats after = stats_of(pool);
    const double reads = (double)(after.blocks_read - before.blocks_read);
    const double writes = (double)(after.writes - before.writes);
    const double before_scan = hit_rate(frames / 2);
    scan_tree(workers[0].user);
    const double after_scan = hit_rate(frames / 2);

    require_ok(workers[0].user.backend, btree_checkpoint(workers[0].user, 0));
    share_of_writes = writes / (reads + writes);
    const double device = run(use_device, threads, seconds, &unused);
    printf("{\"operations_a_second\": %.0f, \"hit_rate\": %.4f, \"share_of_device\": %.4f, "
           "\"share_of_writes\": %.4f, \"hit_rate_before_scan\": %.4f, "
           "\"hit_rate_after_scan\": %.4f, \"pages\": %" PRIu64 "}\n",
           rate, 1 - (reads / (double)operations),
           (reads + writes) / (double)operations * rate / device, share_of_writes, before_scan,
           after_scan, (uint64_t)tree.blocks);
    return 0;
}
