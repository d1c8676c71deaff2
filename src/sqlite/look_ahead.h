/* Watches the pages that SQLite reads and writes, and asks the store for those it will want next.
 */
#ifndef WAITREF_SQLITE_LOOK_AHEAD_H
#define WAITREF_SQLITE_LOOK_AHEAD_H

#include "sqlite/trail.h"
#include "sqlite/tree.h"

enum source {
    FROM_POOL,
    FROM_KERNEL_CACHE,
    FROM_DISK
};

/* Zero it, and set the store. It allocates nothing until a read has to wait. */
struct look_ahead {
    struct store *store;
    struct followers *followers; /* or NULL */
    uint32_t last_leaf;
    uint32_t warm_reads;
    uint64_t hits;   /* pages that were prefetched, and then read */
    uint64_t misses; /* pages that were not, and that SQLite waited for */
    struct trail trail;
    struct sightings sightings;
};

/* Call these after each read or write that succeeded, of any bytes of the file. */
void look_ahead_read(struct look_ahead *ahead, const uint8_t *bytes, uint32_t amount,
                     uint64_t offset, enum source source);
void look_ahead_wrote(struct look_ahead *ahead, const uint8_t *bytes, uint32_t amount,
                      uint64_t offset);

/* What was asked for is gone. The shape of the trees is kept. */
void look_ahead_restart(struct look_ahead *ahead);

void look_ahead_free(struct look_ahead *ahead);

#endif
