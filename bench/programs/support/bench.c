#include "bench.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    SMALL_PAGE = 4096
};

static _Noreturn void die(const char *what, const char *why)
{
    (void)fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, what, why);
    _exit(EXIT_FAILURE);
}

static _Noreturn void die_of(const wr_error *error)
{
    char text[256];
    die("waitref", wr_format_error(error, text, sizeof text));
}

void die_of_errno(const char *what)
{
    die(what, strerror(errno));
}

void die_of_last_error(const wr_backend *backend)
{
    die_of(wr_last_error(backend));
}

void usage(const char *arguments)
{
    die("usage", arguments);
}

uint32_t count_argument(const char *text)
{
    char *end = NULL;
    unsigned long count = strtoul(text, &end, 10);
    if (*end != '\0' || count < 1 || count > WR_MAX_BLOCKS) {
        die(text, "not a count");
    }
    return (uint32_t)count;
}

double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

uint64_t next_random(uint64_t *state)
{
    *state = (*state * 6364136223846793005U) + 1442695040888963407U;
    return *state >> 33;
}

void *touched_memory(size_t size)
{
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    (void)madvise(memory, size, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < size; offset += SMALL_PAGE) {
        memory[offset] = 0;
    }
    return memory;
}

wr_pool *make_pool(wr_pool_config config)
{
    config.size = sizeof config;
    wr_error error;
    wr_pool *pool = NULL;
    size_t size = wr_pool_size(&config, &error);
    if (size == 0 || wr_pool_create(&config, touched_memory(size), size, &pool, &error) != WR_OK) {
        die_of(&error);
    }
    return pool;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    extent->fd = ((const int *)context)[file];
    extent->offset = block * BLOCK;
    return 0;
}

wr_backend *attach(wr_pool *pool, wr_hooks hooks)
{
    hooks.size = sizeof hooks;
    hooks.locate = hooks.locate != NULL ? hooks.locate : locate;
    wr_error error;
    wr_backend *backend = NULL;
    if (wr_backend_attach(pool, &hooks, &backend, &error) != WR_OK) {
        die_of(&error);
    }
    return backend;
}

wr_stats stats_of(const wr_pool *pool)
{
    wr_stats stats = {.size = sizeof stats};
    wr_pool_stats(pool, &stats);
    return stats;
}
