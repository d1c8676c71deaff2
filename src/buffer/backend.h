/* A backend: one thread's or process's private view of a pool. */
#ifndef WR_BUFFER_BACKEND_H
#define WR_BUFFER_BACKEND_H

#include "buffer/pool.h"

/* The locate hook's answer for `block`. */
typedef struct wr_location {
    wr_extent extent;
    wr_block block;
    uint64_t epoch;
    wr_file file;
} wr_location;

typedef struct wr_held_lock {
    wr_buffer buffer;
    bool exclusive;
} wr_held_lock;

/* In a forked child it is all zero, which every check of an argument then fails. */
struct wr_backend {
    wr_aio aio; /* first, so that a completion can find its backend */
    wr_pool *pool;
    wr_header *headers;
    char *pages;
    wr_atomic32 *buckets;
    wr_atomic64 *epochs;
    wr_file_state *files;
    uint32_t blocks;
    uint32_t max_files;
    uint32_t bucket_bits;

    uint64_t pins;
    uint32_t pins_ahead; /* those of them that streams have yet to deliver */
    uint32_t host_claims;
    uint32_t streams;
    uint32_t lock_count;
    wr_buffer_ring *ring; /* that pins go through, or NULL */

    /* The stretch of the clock that this backend has taken for itself. */
    wr_buffer clock_next;
    uint32_t clock_left;

    wr_hooks hooks;
    wr_location last_location;
    wr_error error;
    int watch;   /* on the pool's events, or WR_NO_EVENTS */
    size_t size; /* of its allocation */
    wr_held_lock locks[WR_MAX_LOCKS];
};

static inline char *wr_page_of(const wr_backend *backend, wr_buffer buffer)
{
    return backend->pages + (size_t)buffer * backend->aio.block_size;
}

#endif
