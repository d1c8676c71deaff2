/* The small costs: one cached pin, a stream that stops at once, and memory beyond the pages. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/bench.h"

enum {
    PINS = 5000000,
    POOL_BLOCKS = 8192
};

static void time_pin(wr_backend *backend)
{
    double started = 0;
    for (int i = 0; i <= PINS; i++) {
        wr_buffer buffer = WR_NO_BUFFER;
        require_ok(backend, wr_read_buffer(backend, 0, 0, &buffer));
        require_ok(backend, wr_unpin_buffer(backend, buffer));
        started = i == 0 ? now() : started;
    }
    printf("{\"seconds\": %.15f}\n", (now() - started) / PINS);
}

static wr_next count_up(void *context, wr_file *file, wr_block *block, void *data)
{
    (void)file;
    (void)data;
    *block = (*(wr_block *)context)++;
    return WR_NEXT_BLOCK;
}

static void stop_after_one(const wr_pool *pool, wr_backend *backend)
{
    wr_block asked = 0;
    wr_stream_config config = {.size = sizeof config, .next_block = count_up, .context = &asked};
    size_t size = wr_stream_size(&config, NULL);
    void *memory = touched_memory(size);
    wr_stream *stream = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    double started = now();
    require_ok(backend, wr_stream_begin(backend, &config, memory, size, &stream));
    require_ok(backend, wr_stream_next(stream, &buffer, NULL));
    require_ok(backend, wr_unpin_buffer(backend, buffer));
    wr_stream_end(stream);
    double seconds = now() - started;
    require_ok(backend, wr_release_file(backend, 0)); /* so that reads in flight are counted */
    printf("{\"seconds\": %.9f, \"blocks_read\": %" PRIu64 "}\n", seconds,
           stats_of(pool).blocks_read);
}

static size_t region_size(uint32_t blocks, uint32_t backends)
{
    wr_pool_config config = {.size = sizeof config, .blocks = blocks, .max_backends = backends};
    return wr_pool_size(&config, NULL);
}

static size_t heap_size(void)
{
#ifdef __GLIBC__
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    errno = ENOSYS;
    require(false, "measuring the heap needs glibc");
    return 0;
#endif
}

/* A table that doubles is at its worst just past a power of two, so every kind of size is tried. */
static void measure_memory(wr_pool *pool, int *fd)
{
    double worst = 0;
    for (uint32_t power = 1U << 14; power <= 1U << 24; power *= 2) {
        const uint32_t sizes[] = {power, power + 1, power + (power / 2) + 1};
        for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
            double each = (double)(region_size(sizes[i], 1) - region_size(1, 1)) / (sizes[i] - 1);
            worst = each - BLOCK > worst ? each - BLOCK : worst;
        }
    }
    size_t heap_before = heap_size();
    attach(pool, (wr_hooks){.context = fd});
    size_t in_heap = heap_size() - heap_before;
    size_t in_region = (region_size(POOL_BLOCKS, 101) - region_size(POOL_BLOCKS, 1)) / 100;
    printf("{\"bytes_a_frame\": %.2f, \"bytes_a_backend\": %zu}\n", worst, in_region + in_heap);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        usage("pin|stop|memory FILE");
    }
    int fd = open(argv[2], O_RDONLY | O_DIRECT);
    require(fd >= 0, argv[2]);
    wr_pool *pool = make_pool((wr_pool_config){.blocks = POOL_BLOCKS, .max_backends = 1});
    if (strcmp(argv[1], "pin") == 0) {
        time_pin(attach(pool, (wr_hooks){.context = &fd}));
    } else if (strcmp(argv[1], "stop") == 0) {
        stop_after_one(pool, attach(pool, (wr_hooks){.context = &fd}));
    } else {
        measure_memory(pool, &fd);
    }
    return 0;
}
