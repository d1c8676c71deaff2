#ifndef WR_LOG_PUBLIC_H
#define WR_LOG_PUBLIC_H

#include "waitref.h"

/* ---- A write-ahead log -------------------------------------------------------------------- */

typedef struct wr_log wr_log;

#define WR_MAX_FLUSHES 16U /* in flight for one log; a pool's logs together have 64 */

/*
 * The log is a file of the pool's whose pages are never cached: position p is byte p % block_size
 * of block p / block_size, by the pool's block size, and the locate hook says where that is. So the
 * hook may put it in segments, or in a circle. The records' format is the host's.
 */
typedef struct wr_log_config {
    uint32_t size;
    wr_file file;
    wr_log_position start; /* of the first record; a multiple of write_size */
    /*
     * A flush pads the log with zeros to a multiple of this, so that nothing is written twice. A
     * power of two from 512 to the pool's block size; default 4096, or that size if it is smaller.
     */
    uint32_t write_size;
    /* Bytes that can wait for a flush; a multiple of write_size, at least two; default 1 MiB. */
    uint32_t buffer_size;
    uint32_t max_flushes; /* in flight at once; default 4 */
    uint32_t reserved;
} wr_log_config;

/* The bytes of memory that such a log needs, or 0 if the configuration is refused. */
WR_API size_t wr_log_size(const wr_pool *pool, const wr_log_config *config, wr_error *error);

/*
 * Sets a log up in `region`, for the backends of that pool. The region is aligned, and shared
 * between processes, as the pool's is. It writes nothing.
 */
WR_API wr_status wr_log_create(wr_pool *pool, const wr_log_config *config, void *region,
                               size_t region_size, wr_log **log, wr_error *error);

/*
 * For a log that nobody uses any more. Blocks until its writes have ended, and starts none; then
 * the region is the host's again. Destroying the pool does as much.
 */
WR_API wr_status wr_log_destroy(wr_log *log, wr_backend *backend);

/*
 * Finishes a record that will begin at `start`, with its position, its number or its checksum, and
 * returns its final length, at most the one given. A log's stamps run one at a time, in the log's
 * order, under a spin lock: be brief, do not block, and do not call the library.
 */
typedef uint32_t wr_log_stamp(void *context, void *record, wr_log_position start);

/*
 * Adds a record of at most buffer_size - write_size bytes, and sets *end to the position after it.
 * `stamp` may be NULL, and runs only if the call succeeds. If the buffer is full it blocks as
 * wr_log_flush does. The caller may hold content locks.
 */
WR_API wr_status wr_log_append(wr_log *log, wr_backend *backend, void *record, uint32_t length,
                               wr_log_stamp *stamp, void *context, wr_log_position *end);

/*
 * Blocks until the log is durable up to `position`, sharing others' flushes and completing them if
 * nobody else does. It writes inline, unless the backend has a deadline or the method is the
 * host's. After a write has failed, this and every append are WR_ERR_LOG for good, and what was not
 * durable by then may or may not survive: recover, in a new pool.
 */
WR_API wr_status wr_log_flush(wr_log *log, wr_backend *backend, wr_log_position position);

/* Everything before this survives a crash. Any thread or hook may call it; it never blocks. */
WR_API wr_log_position wr_log_durable(const wr_log *log);

typedef struct wr_log_stats {
    uint32_t size;
    uint32_t most_in_flight; /* writes, at any one time */
    uint64_t records;
    uint64_t writes;
    uint64_t padding; /* bytes */
} wr_log_stats;

/* Fills in as much as stats->size holds. Any thread may call it at any time; it never blocks. */
WR_API void wr_log_statistics(const wr_log *log, wr_log_stats *stats);

/* ---- Replaying a log ---------------------------------------------------------------------- */

typedef struct wr_replay wr_replay;

/* Read each block only when its record's turn comes. Nothing is counted. */
#define WR_REPLAY_NO_PREFETCH 0x1U

/* The page that a record changes. A record that changes several is named once for each. */
typedef struct wr_replay_target {
    wr_block block; /* preset to WR_NO_BLOCK, for a record that changes none */
    wr_file file;   /* preset to the configuration's */
    bool image;     /* the record replaces the whole page, so the old one is not read */
    uint8_t reserved[11];
} wr_replay_target;

typedef struct wr_replay_config {
    uint32_t size;
    uint32_t flags;
    /*
     * Required. Decodes the next record, ahead of its turn, into *target and the data_size bytes at
     * `data`. It runs as a stream's callback does. Pause at a record that truncates or drops a
     * file.
     */
    wr_next (*next_record)(void *context, wr_replay_target *target, void *data);
    /* How many blocks a file has now. Without it, every block is taken to exist. */
    wr_block (*file_blocks)(void *context, wr_file file);
    void *context;
    wr_file file;
    uint32_t data_size;
    uint32_t max_look_ahead; /* records; default 1024; cut to a quarter of the pool */
    uint32_t max_ios;        /* reads in flight; default, and at most, the backend's */
} wr_replay_config;

/* Each block that a record names counts once: as the first of these skips that applies, if any. */
typedef struct wr_replay_stats {
    uint32_t size;
    uint32_t reserved;
    uint64_t prefetched;
    uint64_t skipped_new;     /* it does not exist yet */
    uint64_t skipped_image;   /* the record overwrites it */
    uint64_t skipped_repeat;  /* a record that is still waiting for its turn names it too */
    uint64_t skipped_present; /* it is in the pool, or on its way */
} wr_replay_stats;

/* The bytes of memory that such a replay needs, or 0 if the configuration is refused. */
WR_API size_t wr_replay_size(const wr_replay_config *config, wr_error *error);

/* Opens a replay, which counts as a stream, in `memory`, aligned as malloc's is. Reads nothing yet.
 */
WR_API wr_status wr_replay_begin(wr_backend *backend, const wr_replay_config *config, void *memory,
                                 size_t memory_size, wr_replay **replay);

/*
 * Delivers the next record as wr_stream_next delivers a block, errors included. Its page is pinned
 * and exclusively locked, for the caller to change, mark dirty, unlock and unpin. For an image it
 * is zeros; for a record without a block *buffer is WR_NO_BUFFER.
 */
WR_API wr_status wr_replay_next(wr_replay *replay, wr_buffer *buffer, void **data);

/* Drops the record that wr_replay_next has just failed on. Never blocks. */
WR_API wr_status wr_replay_skip(wr_replay *replay);

/* Lets a paused replay ask for records again. Never blocks. */
WR_API void wr_replay_resume(wr_replay *replay);

/* Fills in as much as stats->size holds. */
WR_API void wr_replay_statistics(const wr_replay *replay, wr_replay_stats *stats);

/* Drops the replay's pins, at any point; its memory is the host's again. Waits for no IO. */
WR_API void wr_replay_end(wr_replay *replay);

#endif
