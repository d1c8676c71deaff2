/* A backend: one thread's or process's private view of a pool. */
#ifndef WR_BUFFER_BACKEND_H
#define WR_BUFFER_BACKEND_H

#include "buffer/pool.h"

/* The locate hook's answer for `block`. */
typedef struct wr_location {
    wr_extent extent;
    wr_block block;
    wr_file file;
} wr_location;

struct wr_backend {
    wr_aio aio; /* first, so that a completion can find its backend */
    wr_pool *pool;
    wr_header *headers;
    char *pages;
    wr_atomic32 *buckets;
    wr_atomic64 *epochs;
    uint32_t blocks;
    uint32_t max_files;
    uint32_t bucket_bits;

    uint64_t pins;
    uint32_t pins_ahead; /* those of them that streams have yet to deliver */
    uint32_t host_claims;
    uint32_t streams;

    /* The stretch of the clock that this backend has taken for itself. */
    wr_buffer clock_next;
    uint32_t clock_left;

    wr_hooks hooks;
    wr_location last_location;
    wr_error error;
};

static inline char *wr_page_of(const wr_backend *backend, wr_buffer buffer)
{
    return backend->pages + (size_t)buffer * backend->aio.block_size;
}

#endif
