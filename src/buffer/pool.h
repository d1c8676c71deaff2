/* The region: this struct, and after it arrays at the offsets that it records. */
#ifndef WR_BUFFER_POOL_H
#define WR_BUFFER_POOL_H

#include "buffer/header.h"
#include "core/layout.h"

typedef struct WR_CACHE_ALIGNED wr_slot {
    wr_counters counters;
    wr_atomic32 taken;
} wr_slot;

typedef struct wr_layout {
    uint64_t slots;
    uint64_t rings;
    uint64_t handles;
    uint64_t targets;
    uint64_t epochs;
    uint64_t buckets;
    uint64_t headers;
    uint64_t pages;
    uint64_t size;
    wr_table_size table;
} wr_layout;

struct wr_pool {
    wr_pool_config config; /* with defaults filled in, and the method that was chosen */
    wr_layout layout;
    wr_atomic64 attached;
    WR_CACHE_ALIGNED wr_atomic64 clock_hand; /* ticks so far; on a line of its own */
};

static inline void *wr_pool_at(const wr_pool *pool, uint64_t offset)
{
    return (char *)pool + offset;
}

/* NULL if it was left out of this build. */
const wr_io_method *wr_method_of(wr_method method);

#endif
