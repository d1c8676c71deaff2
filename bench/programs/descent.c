/*
 * Lookups in a warm tree of three levels. Each page names the next, so no visit can start before
 * the last has ended. The ways of reading a page take turns, and must give the same answers.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/bench.h"

#ifdef WITH_BERKELEY_DB
#include <db.h>
#endif

enum {
    PAGE = 4096,
    SLOTS = PAGE / sizeof(uint64_t),
    COUNTS_A_LINE = 64 / sizeof(atomic_uint),
    LEVELS = 3,
    LEAVES_A_PARENT = 200,
    FEWEST_PARENTS = 4,
    MOST_THREADS = 8,
    TURNS = 9
};

typedef struct {
    wr_backend *backend;
    uint64_t key; /* each lookup's depends on the last one's answer */
} seeker;

static uint64_t *memory;
static atomic_uint *reader_counts;
static uint32_t lookups;
static int fd;

static uint64_t scramble(uint64_t value)
{
    value *= 0xD6E8FEB86659FD93U;
    return value ^ (value >> 32);
}

static inline __attribute__((always_inline)) void *
look_up(seeker *self, uint64_t (*visit)(wr_backend *, wr_block, uint32_t))
{
    wr_backend *backend = self->backend;
    uint64_t key = self->key;
    for (uint32_t i = 0; i < lookups; i++) {
        uint64_t found = 0;
        key = scramble(key + i);
        for (int level = 0; level < LEVELS; level++) {
            found = visit(backend, found, (key >> (16 * level)) % SLOTS);
        }
        key ^= found;
    }
    self->key = key;
    return NULL;
}

static inline uint64_t visit_memory(wr_backend *backend, wr_block block, uint32_t slot)
{
    (void)backend;
    return memory[(block * SLOTS) + slot];
}

/* The least that any shared lock can cost: one atomic step to enter, and one to leave. */
static inline uint64_t visit_counted(wr_backend *backend, wr_block block, uint32_t slot)
{
    atomic_uint *readers = &reader_counts[block * COUNTS_A_LINE];
    atomic_fetch_add_explicit(readers, 1, memory_order_acquire);
    const uint64_t word = visit_memory(backend, block, slot);
    atomic_fetch_sub_explicit(readers, 1, memory_order_release);
    return word;
}

static inline uint64_t visit_locked(wr_backend *backend, wr_block block, uint32_t slot)
{
    wr_buffer buffer = WR_NO_BUFFER;
    require_ok(backend, wr_read_buffer(backend, 0, block, &buffer));
    require_ok(backend, wr_lock_buffer(backend, buffer, WR_LOCK_SHARED));
    const uint64_t word = ((const uint64_t *)wr_buffer_page(backend, buffer))[slot];
    require_ok(backend, wr_unlock_buffer(backend, buffer));
    require_ok(backend, wr_unpin_buffer(backend, buffer));
    return word;
}

static inline uint64_t visit_by_peek(wr_backend *backend, wr_block block, uint32_t slot)
{
    wr_peek peek;
    if (wr_peek_buffer(backend, 0, block, &peek) == WR_OK) {
        const uint64_t word = ((const volatile uint64_t *)peek.page)[slot];
        if (wr_peek_holds(backend, &peek)) {
            return word;
        }
    }
    return visit_locked(backend, block, slot);
}

static void *in_memory(void *self)
{
    return look_up(self, visit_memory);
}

static void *by_counts(void *self)
{
    return look_up(self, visit_counted);
}

static void *by_locks(void *self)
{
    return look_up(self, visit_locked);
}

static void *by_peeks(void *self)
{
    return look_up(self, visit_by_peek);
}

#ifdef WITH_BERKELEY_DB
static DB_MPOOLFILE *berkeley_file;

static inline uint64_t visit_berkeley_db(wr_backend *backend, wr_block block, uint32_t slot)
{
    (void)backend;
    db_pgno_t number = (db_pgno_t)block;
    uint64_t *page = NULL;
    require(berkeley_file->get(berkeley_file, &number, NULL, 0, &page) == 0, "Berkeley DB");
    const uint64_t word = page[slot];
    require(berkeley_file->put(berkeley_file, page, DB_PRIORITY_UNCHANGED, 0) == 0, "Berkeley DB");
    return word;
}

static void *in_berkeley_db(void *self)
{
    return look_up(self, visit_berkeley_db);
}

/* A private environment takes each page from malloc, which the suite puts in huge pages. */
static void open_berkeley_db(uint64_t bytes)
{
    const uint32_t flags = DB_CREATE | DB_INIT_MPOOL | DB_PRIVATE | DB_THREAD;
    DB_ENV *environment = NULL;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    require(db_env_create(&environment, 0) == 0 &&
                environment->set_cachesize(environment, (uint32_t)(bytes >> 29) + 1, 0, 1) == 0 &&
                environment->open(environment, NULL, flags, 0) == 0 &&
                environment->memp_fcreate(environment, &berkeley_file, 0) == 0 &&
                berkeley_file->open(berkeley_file, path, DB_NOMMAP, 0, PAGE) == 0,
            "Berkeley DB");
}
#endif

static const struct {
    const char *name;
    void *(*run)(void *);
} WAYS[] = {
    {"memory", in_memory},           {"peek", by_peeks}, {"lock", by_locks}, {"count", by_counts},
#ifdef WITH_BERKELEY_DB
    {"berkeley_db", in_berkeley_db},
#endif
};

enum {
    WAY_COUNT = sizeof WAYS / sizeof WAYS[0]
};

/* The root, then the parents, then the leaves. Returns how many pages that is. */
static uint32_t make_tree(uint32_t leaves)
{
    const uint32_t parents = FEWEST_PARENTS + (leaves / LEAVES_A_PARENT);
    const size_t size = ((size_t)1 + parents + leaves) * PAGE;
    memory = touched_memory(size);
    reader_counts = touched_memory(size / PAGE * COUNTS_A_LINE * sizeof(atomic_uint));
    for (size_t i = 0; i < size / sizeof *memory; i++) {
        const size_t block = i / SLOTS;
        memory[i] = block == 0         ? 1 + (i % parents)
                    : block <= parents ? 1 + parents + (scramble(i) % leaves)
                                       : scramble(i);
    }
    fd = memfd_create("tree", MFD_CLOEXEC);
    require(fd >= 0 && write(fd, memory, size) == (ssize_t)size, "writing the tree");
#ifdef WITH_BERKELEY_DB
    open_berkeley_db(size);
#endif
    return 1 + parents + leaves;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    (void)file;
    extent->fd = fd;
    extent->offset = block * PAGE;
    return 0;
}

/* Returns the nanoseconds a lookup, over all threads. */
static double take_turn(void *(*run)(void *), seeker *seekers, uint32_t threads, uint64_t *answer)
{
    pthread_t running[MOST_THREADS];
    const double started = now();
    for (uint32_t i = 0; i < threads; i++) {
        seekers[i].key = i;
        require(pthread_create(&running[i], NULL, run, &seekers[i]) == 0, "pthread_create");
    }
    *answer = 0;
    for (uint32_t i = 0; i < threads; i++) {
        require(pthread_join(running[i], NULL) == 0, "pthread_join");
        *answer ^= seekers[i].key;
    }
    return (now() - started) * 1e9 / lookups / threads;
}

static int ascending(const void *left, const void *right)
{
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* Another file takes every frame, so that the tree's pages get no homes. */
static void use_up(wr_backend *backend, uint32_t frames)
{
    for (wr_block block = 0; block < frames; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        require_ok(backend, wr_pin_buffer(backend, 1, block, &buffer));
        require_ok(backend, wr_unpin_buffer(backend, buffer));
    }
}

int main(int argc, char **argv)
{
    if (argc != 5 || count_argument(argv[2]) > MOST_THREADS) {
        usage("LEAVES THREADS (at most 8) LOOKUPS empty|full");
    }
    const uint32_t threads = count_argument(argv[2]);
    const uint32_t pages = make_tree(count_argument(argv[1]));
    const uint32_t frames = pages + (pages / 8);
    wr_pool *pool = make_pool((wr_pool_config){.blocks = frames, .block_size = PAGE});
    seeker seekers[MOST_THREADS] = {0};
    double times[WAY_COUNT][1 + TURNS]; /* the first turn warms the pools */
    lookups = count_argument(argv[3]);
    for (uint32_t i = 0; i < threads; i++) {
        seekers[i].backend = attach(pool, (wr_hooks){.locate = locate});
    }
    if (strcmp(argv[4], "full") == 0) {
        use_up(seekers[0].backend, frames);
    }
    for (int turn = 0; turn <= TURNS; turn++) {
        uint64_t answers[WAY_COUNT];
        for (int way = 0; way < WAY_COUNT; way++) {
            times[way][turn] = take_turn(WAYS[way].run, seekers, threads, &answers[way]);
            require(answers[way] == answers[0], "the answers differ");
        }
    }
    for (int way = 0; way < WAY_COUNT; way++) {
        qsort(&times[way][1], TURNS, sizeof(double), ascending);
        printf("%s\"%s\": %.3f", way == 0 ? "{" : ", ", WAYS[way].name,
               times[way][1 + (TURNS / 2)]);
    }
    for (int way = 1; way < WAY_COUNT; way++) {
        printf(", \"%s_ratio\": %.4f", WAYS[way].name,
               times[way][1 + (TURNS / 2)] / times[0][1 + (TURNS / 2)]);
    }
    printf("}\n");
    return 0;
}
