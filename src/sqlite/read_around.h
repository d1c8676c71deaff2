/*
 * A disk does only so many small reads a second. When a long scan is going to read most of a
 * stretch of the file anyway, in whatever order, large reads of that stretch into the kernel's
 * cache cost far less. They keep step with the scan, so one that stops early has not paid for the
 * whole.
 */
#ifndef WAITREF_SQLITE_READ_AROUND_H
#define WAITREF_SQLITE_READ_AROUND_H

#include "sqlite/store.h"

/* Zero it for each scan. */
struct read_around {
    uint32_t leaves; /* that the scan has asked for */
    uint32_t lowest, highest;
    bool started;
    uint64_t start, next, end; /* in bytes */
};

/* The scan has asked for `leaf`. True if it is time to call read_around_consider. */
bool read_around_step(struct read_around *around, struct store *store, uint32_t leaf);

void read_around_consider(struct read_around *around, const struct store *store,
                          uint64_t leaves_to_come);

#endif
