/* A backend slot's share of wr_stats. It is in the region, so it outlives the backend. */
#ifndef WR_AIO_COUNTERS_H
#define WR_AIO_COUNTERS_H

#include "core/origin.h"
#include "os/atomic.h"

typedef enum wr_counter {
    WR_COUNT_HITS = WR_ORIGIN_HIT,
    WR_COUNT_JOINS = WR_ORIGIN_JOIN,
    WR_COUNT_READS = WR_ORIGIN_READ,
    WR_COUNT_BLOCKS_READ,
    WR_COUNT_IOS,
    WR_COUNT_SUBMISSIONS,
    WR_COUNT_RETRIES,
    WR_COUNT_IO_ERRORS,
    WR_COUNTER_KINDS
} wr_counter;

typedef struct wr_counters {
    wr_atomic64 values[WR_COUNTER_KINDS];
} wr_counters;

/* Only the slot's backend writes, so this needs no read-modify-write. */
static inline void wr_count(wr_counters *counters, wr_counter counter)
{
    wr_atomic64 *value = &counters->values[counter];

    wr_store64(value, wr_load64(value, WR_RELAXED) + 1, WR_RELAXED);
}

#endif
