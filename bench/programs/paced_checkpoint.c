/* Times each of a reader's direct reads, all misses, for as long as a checkpoint runs. */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/bench.h"
#include "support/scatter.h"
#include "support/waits.h"

enum {
    WRITTEN_FILE,
    READ_FILE
};

enum {
    RING_FRAMES = 8,
    SPARE_FRAMES = 64,
    STRIDE = 1000003 /* a prime, so no block comes again before all have come */
};

static wr_pool *pool;
static int fds[2];
static pthread_barrier_t ready;
static atomic_bool stopping;
static wait_list waits;

/* Through a ring, so that the reader neither finds a page nor has to write a dirty one. */
static void *read_blocks(void *unused)
{
    wr_backend *backend = attach(pool, (wr_hooks){.context = fds});
    const off_t blocks = lseek(fds[READ_FILE], 0, SEEK_END) / BLOCK;
    const size_t size = wr_buffer_ring_size(RING_FRAMES);
    wr_buffer_ring *ring = NULL;
    if (blocks <= SPARE_FRAMES) {
        usage("READ-FILE must have more than 64 blocks");
    }
    require_ok(backend,
               wr_buffer_ring_begin(backend, RING_FRAMES, 0, touched_memory(size), size, &ring));
    wr_use_buffer_ring(backend, ring);
    pthread_barrier_wait(&ready);
    wr_block block = 0;
    do {
        wr_buffer buffer = WR_NO_BUFFER;
        const double started = now();
        require_ok(backend, wr_read_buffer(backend, READ_FILE, block, &buffer));
        add_wait(&waits, now() - started);
        require_ok(backend, wr_unpin_buffer(backend, buffer));
        block = (block + STRIDE) % (wr_block)blocks;
    } while (!atomic_load(&stopping));
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        usage("WRITTEN-FILE READ-FILE PAGES BLOCKS-A-SECOND paced|unpaced|idle");
    }
    fds[WRITTEN_FILE] = open(argv[1], O_RDWR | O_DIRECT);
    require(fds[WRITTEN_FILE] >= 0, argv[1]);
    fds[READ_FILE] = open(argv[2], O_RDONLY | O_DIRECT);
    require(fds[READ_FILE] >= 0, argv[2]);
    const uint32_t pages = count_argument(argv[3]);
    const uint32_t rate = count_argument(argv[4]);
    const bool idle = strcmp(argv[5], "idle") == 0;
    const wr_write_config config = {.size = sizeof config,
                                    .blocks_per_second = strcmp(argv[5], "paced") == 0 ? rate : 0};
    pool = make_pool((wr_pool_config){.blocks = pages + SPARE_FRAMES, .max_backends = 2});
    wr_backend *backend = attach(pool, (wr_hooks){.context = fds});
    dirty_scattered_pages(backend, pages);

    pthread_t reader;
    require(pthread_barrier_init(&ready, NULL, 2) == 0, "pthread_barrier_init");
    require(pthread_create(&reader, NULL, read_blocks, NULL) == 0, "pthread_create");
    pthread_barrier_wait(&ready);
    const double started = now();
    if (idle) { /* for as long as a paced checkpoint would take */
        const uint64_t ns = (uint64_t)pages * 1000000000 / rate;
        (void)nanosleep(&(struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)},
                        NULL);
    } else {
        require_ok(backend, wr_checkpoint(backend, &config));
    }
    const double seconds = now() - started;
    atomic_store(&stopping, true);
    require(pthread_join(reader, NULL) == 0, "pthread_join");
    const wr_stats stats = stats_of(pool);
    printf("{\"%s\": %.9f, \"blocks_written\": %" PRIu64 ", \"blocks_read\": %" PRIu64 ", ",
           idle ? "idle_seconds" : "seconds", seconds, stats.blocks_written, stats.blocks_read);
    print_waits(&waits);
    return 0;
}
