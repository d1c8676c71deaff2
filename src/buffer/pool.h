/* The region: this struct, and after it arrays at the offsets that it records. */
#ifndef WR_BUFFER_POOL_H
#define WR_BUFFER_POOL_H

#include "buffer/header.h"
#include "core/layout.h"

/* "waitref" and the version of the region's layout, which changes with any struct in it. */
#define WR_REGION_STAMP 0x7761697472656601ULL

typedef struct WR_CACHE_ALIGNED wr_slot {
    wr_counters counters;
    wr_atomic32 taken;
} wr_slot;

/* What writing has done to a file. Its epoch is in an array apart, which hits keep in the cache. */
typedef struct wr_file_state {
    wr_atomic64 dirtied; /* pages, ever; `cleaned` of them have been written or discarded */
    wr_atomic64 cleaned;
    /* The blocks ever changed are among those from WR_NO_BLOCK - below_top up to `end`. */
    wr_atomic64 below_top;
    wr_atomic64 end;
    /* Under the checkpoint lock. */
    uint64_t synced; /* `cleaned`, as it was before the last good sync */
    uint64_t syncing;
    int sync_error;
} wr_file_state;

typedef struct wr_layout {
    uint64_t slots;
    uint64_t rings;
    uint64_t handles;
    uint64_t targets;
    uint64_t epochs;
    uint64_t files;
    uint64_t buckets;
    uint64_t headers;
    uint64_t checkpoint_list; /* this and the pages are not touched until they are used */
    uint64_t pages;
    uint64_t size;
    wr_table_size table;
} wr_layout;

struct wr_pool {
    uint64_t stamp;
    wr_pool_config config; /* with defaults filled in, and the method that was chosen */
    wr_layout layout;
    wr_method asked_method;
    int io_uring_refusal; /* the errno that made auto look further, or 0 */
    int creator;          /* its process */
    int events;           /* inherited, like the rings; or WR_NO_EVENTS */
    wr_atomic32 poisoned;

    WR_CACHE_ALIGNED wr_atomic64 attached;
    wr_atomic64 checkpoint_lock; /* a content lock's word */
    wr_atomic64 files_changed;   /* no file from this number on has been */
    wr_atomic64 outcomes_taken;  /* a bit for each */
    wr_io_result outcomes[WR_OUTCOME_SLOTS];
    WR_CACHE_ALIGNED wr_atomic64 clock_hand; /* ticks so far; on a line of its own */
};

static inline void *wr_pool_at(const wr_pool *pool, uint64_t offset)
{
    return (char *)pool + offset;
}

#endif
