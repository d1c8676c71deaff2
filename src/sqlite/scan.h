/* Finds the cursors that walk a b-tree's leaves in order, and walks ahead of each. */
#ifndef WAITREF_SQLITE_SCAN_H
#define WAITREF_SQLITE_SCAN_H

#include "sqlite/pace.h"
#include "sqlite/read_around.h"
#include "sqlite/walk.h"

#define MAX_SCANS 4U

struct scan {
    int32_t direction; /* 1, -1, or 0 if this is no scan */
    bool at_end;       /* of as much of the tree as is known */
    uint32_t leaf;     /* the last that SQLite read */
    uint32_t taken;    /* leaves that SQLite has read or passed over */
    uint32_t asked;
    uint32_t opened; /* by scan_open_next */
    uint64_t last_used;
    struct pace pace;
    struct read_around around;
    struct walk walk;            /* at the last leaf asked for */
    uint32_t leaves[MAX_WINDOW]; /* a ring, from `taken` to `asked` */
};

struct scans {
    struct tree *tree;
    uint32_t credit; /* towards searching for unknown parents */
    uint64_t clock;
    struct scan *all; /* MAX_SCANS of them, or NULL until the first is found */
};

void scans_init(struct scans *scans, struct tree *tree);
void scans_free(struct scans *scans);
void scans_end(struct scans *scans);

/* SQLite has read `leaf`. If it is among a scan's next `reach`, that scan goes on, and it is true.
 */
bool scans_advance(struct scans *scans, uint32_t leaf, uint32_t reach);

/* SQLite has waited for `leaf`, which no scan expected. `warm_reads` counts those that did not
 * wait. */
void scans_detect(struct scans *scans, uint32_t leaf, bool is_index, uint32_t warm_reads);

/* The leaves that are asked for, one a call, from the one after scan->leaf; then 0. */
uint32_t scan_open_next(struct scan *scan);

#endif
