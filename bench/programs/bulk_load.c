/*
 * Loaders each fill a file of their own through a bulk-write ring, and log every page's image to
 * one shared log that is really written and synced. The time ends after the commit and a
 * checkpoint.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/bench.h"

enum {
    MOST_LOADERS = 64,
    RING_FRAMES = 256,
    LOG_BUFFER = 64 << 20
};

static char *log_buffer; /* circular */

static struct {
    int fd;
    pthread_mutex_t inserting;
    pthread_mutex_t flushing;
    _Atomic wr_log_position inserted;
    _Atomic wr_log_position durable;
    uint64_t syncs;
} wal = {.inserting = PTHREAD_MUTEX_INITIALIZER, .flushing = PTHREAD_MUTEX_INITIALIZER};

typedef struct {
    pthread_t thread;
    wr_backend *backend;
    wr_file file;
    uint32_t pages;
} loader;

static wr_log_position durable_log(void *context)
{
    (void)context;
    return wal.durable;
}

/* A group commit: whoever flushes takes all that has been inserted. */
static int flush_log(void *context, wr_backend *backend, wr_log_position position)
{
    (void)context;
    (void)backend;
    (void)pthread_mutex_lock(&wal.flushing);
    if (wal.durable < position) {
        wr_log_position end = wal.inserted;
        for (wr_log_position at = wal.durable; at < end;) {
            size_t start = at % LOG_BUFFER;
            size_t length = end - at < LOG_BUFFER - start ? end - at : LOG_BUFFER - start;
            ssize_t written = pwrite(wal.fd, log_buffer + start, length, (off_t)at);
            require(written > 0, "writing the log");
            at += (size_t)written;
        }
        require(fdatasync(wal.fd) == 0, "syncing the log");
        wal.syncs++;
        wal.durable = end;
    }
    (void)pthread_mutex_unlock(&wal.flushing);
    return 0;
}

static wr_log_position log_page(const void *page)
{
    (void)pthread_mutex_lock(&wal.inserting);
    wr_log_position start = wal.inserted;
    if (start - wal.durable == LOG_BUFFER) {
        flush_log(NULL, NULL, start);
    }
    memcpy(log_buffer + (start % LOG_BUFFER), page, BLOCK);
    wal.inserted = start + BLOCK;
    (void)pthread_mutex_unlock(&wal.inserting);
    return start + BLOCK;
}

static void *load(void *argument)
{
    const loader *self = argument;
    wr_backend *backend = self->backend;
    wr_log_position end = 0;
    for (wr_block block = 0; block < self->pages; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        require_ok(backend, wr_new_buffer(backend, self->file, block, &buffer));
        void *page = memset(wr_buffer_page(backend, buffer), (int)(1 + (block % 255)), BLOCK);
        end = log_page(page);
        require_ok(backend, wr_mark_dirty(backend, buffer, end));
        require_ok(backend, wr_unlock_buffer(backend, buffer));
        require_ok(backend, wr_unpin_buffer(backend, buffer));
    }
    flush_log(NULL, backend, end);
    return NULL;
}

/* It has no name, so it goes when the program does. */
static int scratch_file(const char *directory, uint64_t blocks)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/load-%d", directory, (int)getpid());
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_DIRECT, 0600);
    require(fd >= 0 && unlink(path) == 0, path);
    errno = posix_fallocate(fd, 0, (off_t)(blocks * BLOCK));
    require(errno == 0 && fsync(fd) == 0, path);
    return fd;
}

static void use_ring(wr_backend *backend, uint32_t flags)
{
    size_t size = wr_buffer_ring_size(RING_FRAMES);
    wr_buffer_ring *ring = NULL;
    require_ok(backend, wr_buffer_ring_begin(backend, RING_FRAMES, flags, touched_memory(size),
                                             size, &ring));
    wr_use_buffer_ring(backend, ring);
}

int main(int argc, char **argv)
{
    uint32_t count = argc == 5 ? count_argument(argv[3]) : 0;
    if (count == 0 || count > MOST_LOADERS) {
        usage("DIRECTORY PAGES LOADERS(1..64) eager|lazy");
    }
    uint32_t pages_each = (count_argument(argv[2]) + count - 1) / count;
    wal.fd = scratch_file(argv[1], (uint64_t)pages_each * count);
    wr_pool *pool =
        make_pool((wr_pool_config){.blocks = 4 * RING_FRAMES * count, .max_backends = count});
    int files[MOST_LOADERS];
    loader loaders[MOST_LOADERS];
    wr_hooks hooks = {.context = files, .durable_log = durable_log, .flush_log = flush_log};
    for (uint32_t i = 0; i < count; i++) {
        files[i] = scratch_file(argv[1], pages_each);
        loaders[i] = (loader){.backend = attach(pool, hooks), .file = i, .pages = pages_each};
        use_ring(loaders[i].backend,
                 WR_RING_WRITES | (strcmp(argv[4], "lazy") == 0 ? WR_RING_LAZY : 0));
    }

    log_buffer = touched_memory(LOG_BUFFER);
    double started = now();
    for (uint32_t i = 1; i < count; i++) {
        errno = pthread_create(&loaders[i].thread, NULL, load, &loaders[i]);
        require(errno == 0, "starting a loader");
    }
    load(&loaders[0]);
    for (uint32_t i = 1; i < count; i++) {
        (void)pthread_join(loaders[i].thread, NULL);
    }
    require_ok(loaders[0].backend, wr_checkpoint(loaders[0].backend, NULL));
    double seconds = now() - started;

    wr_stats stats = stats_of(pool);
    printf("{\"seconds\": %.9f, \"log_flushes\": %" PRIu64 ", \"log_syncs\": %" PRIu64
           ", \"writes\": %" PRIu64 ", \"blocks_written\": %" PRIu64 "}\n",
           seconds, stats.log_flushes, wal.syncs, stats.writes, stats.blocks_written);
    return 0;
}
