/* A write-ahead log's region: this struct, and then the ring of bytes. See spec/LogFlush.tla. */
#ifndef WR_LOG_LOG_H
#define WR_LOG_LOG_H

#include "aio/blocking.h"
#include "buffer/backend.h"
#include "core/log_window.h"

typedef enum wr_log_counter {
    WR_LOG_MOST_IN_FLIGHT,
    WR_LOG_RECORDS,
    WR_LOG_WRITES,
    WR_LOG_PADDING,
    WR_LOG_COUNTERS
} wr_log_counter;

struct wr_log {
    wr_log_config config;            /* with defaults filled in */
    uint64_t to_pool;                /* the pool's address less the log's */
    uint32_t outcomes[WR_LOG_SLOTS]; /* the pool's outcome slot for each flush */

    /* Changed under the lock, and read without it. */
    WR_CACHE_ALIGNED wr_atomic64 durable;
    WR_CACHE_ALIGNED wr_atomic64 counters[WR_LOG_COUNTERS];

    wr_atomic32 lock; /* an empty bucket's; its holder waits for nothing */
    int failure;      /* the errno of the first write that failed */
    wr_log_window window;
    uint32_t unsealed_records;
    uint32_t records[WR_LOG_SLOTS]; /* in each flush */
};

#define WR_LOG_RING_OFFSET WR_REGION_ALIGNMENT

static inline uint32_t wr_log_ring_index(const wr_log *log, wr_log_position position)
{
    return (uint32_t)(position % log->config.buffer_size);
}

static inline char *wr_log_ring(wr_log *log)
{
    return (char *)log + WR_LOG_RING_OFFSET;
}

/* Under the lock. */
static inline void wr_log_count(wr_log *log, wr_log_counter counter, uint64_t amount)
{
    wr_atomic64 *value = &log->counters[counter];

    wr_store64(value, wr_load64(value, WR_RELAXED) + amount, WR_RELAXED);
}

/* Fails, without the lock, if the backend is another pool's or its pool is poisoned. */
wr_status wr_log_lock(wr_log *log, wr_backend *backend, const char *operation);
void wr_log_unlock(wr_log *log);

/* Unlocks, and reports the log's failure. */
wr_status wr_log_unlock_failed(wr_log *log, wr_backend *backend, const char *operation);

#endif
