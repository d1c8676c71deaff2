/* The region: this struct, and after it arrays at the offsets that it records. */
#ifndef WR_POOL_REGION_H
#define WR_POOL_REGION_H

#include "core/layout.h"
#include "core/packing.h"
#include "os/process.h"
#include "os/takeover.h"
#include "pool/error.h"

/* "waitref" and the version of the region's layout, which changes with any struct in it. */
#define WR_REGION_STAMP 0x7761697472656605ULL

typedef struct WR_CACHE_ALIGNED wr_slot {
    wr_counters counters;
    wr_atomic32 taken;
    uint32_t hot_spared; /* its last backend's, or each newcomer would sweep the whole pool */
} wr_slot;

/* The blocks from WR_NO_BLOCK - below_top up to `end`, so that zeros are an empty span. */
typedef struct wr_block_span {
    wr_atomic64 below_top;
    wr_atomic64 end;
} wr_block_span;

/* One of the files on the disk that make up a file of the pool's: see pool/segments.h. */
typedef struct wr_segment {
    wr_atomic64 key;       /* or 0, while the entry is vacant */
    wr_block_span blocks;  /* has the first block of each IO */
    wr_atomic64 writes;    /* that have ended */
    wr_atomic64 inherited; /* 1 once it has been read through a writable descriptor */
    /* Changed under the file's lock. */
    wr_atomic64 writes_synced;
    wr_atomic64 ever_synced;
    uint32_t next; /* of the file's: an entry plus one, or 0 */
} wr_segment;

/* What a dirty page has beside its header: see buffer/dirty.h. */
typedef struct wr_dirty_note {
    wr_log_position first_position; /* changed under the exclusive lock */
    uint32_t segment;               /* see wr_segment_number; changed under a claim */
} wr_dirty_note;

/* What writing has done to a file. Its epoch is in an array apart, which hits keep in the cache. */
typedef struct wr_file_state {
    wr_atomic64 dirtied; /* pages, ever; `cleaned` of them have been written or discarded */
    wr_atomic64 cleaned;
    wr_block_span known;       /* has every block that has been pinned or allocated */
    wr_segment rest;           /* stands for those that have no entry */
    wr_block_span rest_synced; /* its blocks, as they were when all were last synced */
    wr_atomic32 first_segment;
    wr_atomic64 incarnation;   /* how often its number has been forgotten */
    wr_atomic64 losses_before; /* those that the pool had seen by then */
    wr_atomic64 failed_sync;   /* see pool/files.c */
    wr_atomic32 has_log;
    wr_atomic32 had_changes; /* to its pages, in this incarnation */
    /* A spin lock. It keeps the file from being forgotten while a sync or a write-back starts. */
    wr_atomic32 lock;
    /* Changed under the checkpoint lock. */
    wr_atomic64 synced; /* `cleaned`, as it was before the last good sync */
    uint64_t syncing;
} wr_file_state;

/* Room for segments beyond one for each file. */
#ifndef WR_SPARE_SEGMENTS
#define WR_SPARE_SEGMENTS 4096U
#endif

/* Frames whose dirty pages are counted together: see buffer/dirty.h. */
#ifndef WR_GROUP_FRAMES
#define WR_GROUP_FRAMES 128U
#endif
#define WR_AREA_FRAMES (128U * WR_GROUP_FRAMES)

/* These three are pool/flushes.c's. There is a record for each handle. */
typedef struct wr_flush_record {
    uint64_t ref;
    uint64_t identity;
    uint64_t ticket;
    wr_file file;  /* or WR_NO_FILE, for the host's own transfer */
    uint32_t next; /* a handle plus one, or 0 */
    int fd;
} wr_flush_record;

typedef struct wr_loss {
    uint64_t identity;
    uint64_t number; /* of the file's latest, counting all of the pool's from 1 */
    int error;
    int fd; /* of the flush that met it, until somebody has dropped the cache; or -1 */
    uint32_t handle;
    wr_file file; /* of that flush, or WR_NO_FILE if it is the host's transfer */
    bool unheard; /* the host's transfer met it, and no call has reported it yet */
} wr_loss;

#ifndef WR_MOST_LOSSES
#define WR_MOST_LOSSES 256U
#endif

typedef struct wr_flush_registry {
    wr_atomic32 lock; /* a leaf lock, over all the rest */
    uint32_t first;
    uint64_t tickets;
    uint64_t forgiven;      /* the losses that there had been when a file was last forgotten */
    wr_atomic64 loss_count; /* also read without the lock */
    wr_loss losses[WR_MOST_LOSSES]; /* the last stands for every file that found no room */
} wr_flush_registry;

#ifndef WR_MISSES_REMEMBERED
#define WR_MISSES_REMEMBERED 1024U
#endif

typedef struct wr_layout {
    uint64_t slots;
    uint64_t seats;
    uint64_t rings;
    uint64_t handles;
    uint64_t targets;
    uint64_t flush_records;
    uint64_t epochs;
    uint64_t files;
    uint64_t buckets;
    uint64_t headers;
    uint64_t log_positions;
    uint64_t dirty_groups;
    uint64_t dirty_areas;
    uint64_t checkpoint_list; /* this and what follows are not touched until they are used */
    uint64_t dirty_notes;
    uint64_t segments;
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
    wr_guard guard;
    wr_atomic32 poisoned;

    WR_CACHE_ALIGNED wr_atomic64 attached;
    wr_atomic64 checkpoint_lock; /* a content lock's word */
    wr_atomic64 checkpoints;     /* begun */
    wr_atomic64 files_changed;   /* no file from this number on has been */
    wr_atomic64 segments_used;
    wr_atomic64 frames_ahead;   /* granted to backends, for look-ahead */
    wr_atomic64 outcomes_taken; /* a bit for each */
    wr_io_result outcomes[WR_OUTCOME_SLOTS];

    WR_CACHE_ALIGNED wr_atomic64 hooks; /* see pool/agreement.c */
    wr_atomic64 logs;                   /* made and not destroyed */
    wr_atomic32 had_log;
    wr_atomic32 had_replay;
    wr_atomic32 unlogged_change; /* since the last checkpoint began */
    wr_atomic32 must_recover;    /* the host has been told that the log or a page is past saving */
    /* How far the log is known to be durable without asking a hook, and how many logs lag. */
    WR_CACHE_ALIGNED wr_atomic64 log_durable;
    wr_atomic64 logs_unflushed;
    wr_company company;
    WR_CACHE_ALIGNED wr_flush_registry flushes;
    wr_atomic32 dropping;                    /* a leaf lock, held while lost pages are dropped */
    WR_CACHE_ALIGNED wr_atomic64 clock_hand; /* ticks so far; on a line of its own */
    /* These two are buffer/rereads.c's. */
    WR_CACHE_ALIGNED wr_atomic32 rereading;
    WR_CACHE_ALIGNED wr_atomic32 recent_misses[WR_MISSES_REMEMBERED];
};

static inline void *wr_pool_at(const wr_pool *pool, uint64_t offset)
{
    return (char *)pool + offset;
}

/* Whether this process has only a fork's private copy of the pool. */
static inline bool wr_pool_is_copy(wr_pool *pool)
{
    return pool->creator != wr_os_process_id() && wr_os_is_private(pool, pool->layout.size);
}

#endif
