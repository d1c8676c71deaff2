/*
 * Finds the table to which a leaf belongs: the one in the schema whose root leads there. So it
 * needs no SQL, and a stale schema can only make it fail.
 */
#ifndef WAITREF_SQLITE_TABLES_H
#define WAITREF_SQLITE_TABLES_H

#include "sqlite/tree.h"

#define KNOWN_TABLES 8U

struct table {
    uint32_t root;  /* or 0 */
    uint32_t depth; /* interior pages on the way to a leaf */
};

/* Zero it. */
struct tables {
    uint32_t found;
    uint32_t failures; /* in a row */
    uint32_t roots[KNOWN_TABLES];
};

/* SQLite has just read `leaf`, which has `rowid`. `spare` has room for a page. */
struct table tables_find(struct tables *tables, struct tree *tree, uint32_t leaf, uint64_t rowid,
                         uint8_t *spare);

#endif
