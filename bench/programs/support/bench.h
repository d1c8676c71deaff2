/* What the benchmark programs share. Each but costs.c prints one JSON object, or dies with a
 * message. */
#ifndef WAITREF_BENCH_H
#define WAITREF_BENCH_H

#include "waitref.h"

enum {
    BLOCK = 8192
};

_Noreturn void die_of_errno(const char *what);

static inline void require(bool holds, const char *what)
{
    if (!holds) {
        die_of_errno(what);
    }
}

_Noreturn void die_of_last_error(const wr_backend *backend);

static inline void require_ok(const wr_backend *backend, wr_status status)
{
    if (status != WR_OK) {
        die_of_last_error(backend);
    }
}

_Noreturn void usage(const char *arguments);

uint32_t count_argument(const char *text);
double now(void);
uint64_t next_random(uint64_t *state);

/* Memory that is already faulted in, in huge pages if the kernel allows. It is never freed. */
void *touched_memory(size_t size);
wr_pool *make_pool(wr_pool_config config);

/* Fills in the size, and if need be a locate hook under which file n is ((int *)context)[n]. */
wr_backend *attach(wr_pool *pool, wr_hooks hooks);
wr_stats stats_of(const wr_pool *pool);

#endif
