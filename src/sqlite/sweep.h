/*
 * Tells when leaves and their overflow pages together are read in about the order of the file, as
 * after VACUUM. The kernel's read-ahead then does as well as the pool, with larger reads and one
 * copy less, and prefetching some of the pages would only break those reads up.
 */
#ifndef WAITREF_SQLITE_SWEEP_H
#define WAITREF_SQLITE_SWEEP_H

#include <stdbool.h>
#include <stdint.h>

/* A leaf is allocated after its first cell's chain, and read before it. */
#define SWEEP_SLACK 1024
#define SWEEP_LEAST_PAGES 32
#define SWEEP_LEAST_LEAVES 3

struct sweep {
    int64_t first, furthest; /* pages */
    int64_t pages, leaves;   /* read between them */
};

static inline bool sweep_continues(struct sweep *sweep, uint32_t page, bool is_leaf)
{
    if (sweep->pages == 0 || page > sweep->furthest + SWEEP_SLACK ||
        page < sweep->furthest - SWEEP_SLACK) {
        *sweep = (struct sweep){.first = page, .furthest = page};
    }
    sweep->furthest = page > sweep->furthest ? page : sweep->furthest;
    sweep->pages += page >= sweep->first;
    sweep->leaves += is_leaf;
    int64_t span = sweep->furthest - sweep->first;
    return span >= SWEEP_LEAST_PAGES && sweep->leaves >= SWEEP_LEAST_LEAVES &&
           4 * sweep->pages >= 3 * span;
}

#endif
