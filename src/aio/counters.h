/* A backend slot's share of wr_stats. It is in the region, so it outlives the backend. */
#ifndef WR_AIO_COUNTERS_H
#define WR_AIO_COUNTERS_H

#include "core/origin.h"
#include "os/atomic.h"

/* In the order of wr_stats. Completers write those marked, and a completer may be any thread. */
typedef enum wr_counter {
    WR_COUNT_HITS = WR_ORIGIN_HIT,
    WR_COUNT_JOINS = WR_ORIGIN_JOIN,
    WR_COUNT_READS = WR_ORIGIN_READ,
    WR_COUNT_BLOCKS_READ, /* completers */
    WR_COUNT_IOS,
    WR_COUNT_SUBMISSIONS,
    WR_COUNT_RETRIES,
    WR_COUNT_IO_ERRORS,  /* completers */
    WR_COUNT_BYTES_READ, /* completers */
    WR_COUNT_MERGES,
    WR_COUNT_REJECTED, /* completers */
    WR_COUNT_EVICTIONS,
    WR_COUNT_PREFETCHES,
    WR_COUNT_PREFETCHES_USED,
    WR_COUNT_PREFETCHES_WASTED,
    WR_COUNT_IO_WAIT_NS,
    WR_COUNT_LOCK_WAIT_NS,
    WR_COUNT_DIRTIED,
    WR_COUNT_BLOCKS_WRITTEN, /* completers */
    WR_COUNT_BYTES_WRITTEN,  /* completers */
    WR_COUNT_WRITES,
    WR_COUNT_LOG_FLUSHES,
    WR_COUNT_SYNCS,
    WR_COUNT_TRANSFERS,
    WR_COUNTER_KINDS
} wr_counter;

typedef struct wr_counters {
    wr_atomic64 values[WR_COUNTER_KINDS];
} wr_counters;

/* For a counter that only the slot's backend writes, and that so needs no read-modify-write. */
/*@
  requires a_counter: counters == &the_counters && counter < WR_COUNTER_KINDS;
  assigns \nothing;
  ensures adds: STORES(&the_counters.values[counter], (uint64_t)(ANSWER(wr_load64) + amount));
*/
static inline void wr_count_many(wr_counters *counters, wr_counter counter, uint64_t amount)
{
    wr_atomic64 *value = &counters->values[counter];

    wr_store64(value, wr_load64(value, WR_RELAXED) + amount, WR_RELAXED);
}

static inline void wr_count(wr_counters *counters, wr_counter counter)
{
    wr_count_many(counters, counter, 1);
}

#endif
