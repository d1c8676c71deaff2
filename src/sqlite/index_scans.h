/* Prefetches the rows behind index scans: gives each table leaf that is read to its scan, if any.
 */
#ifndef WAITREF_SQLITE_INDEX_SCANS_H
#define WAITREF_SQLITE_INDEX_SCANS_H

#include "sqlite/trail.h"

/* Zero it, and set the first two. It allocates nothing until an index leaf is worth examining. */
struct index_scans {
    struct tree *tree;
    struct trail *trail;
    struct pursuit *pursuit; /* or NULL */
};

void index_scans_free(struct index_scans *scans);
void index_scans_end(struct index_scans *scans);

/* Call it first for every page that SQLite reads. Returns whether a scan had asked for it. */
bool index_scans_note(struct index_scans *scans, uint32_t page);

/* SQLite has read a table's leaf. Returns whether a scan had asked for it. */
bool index_scans_follow(struct index_scans *scans, uint32_t page, const uint8_t *bytes, bool cold);

#endif
