/*
 * One scan of an index that fetches the row of each entry. It lists the rows to come, and finds
 * each one's table leaf. On the way a row may need its key's overflow pages, and then the table's
 * interior pages. Those are asked for well ahead and never waited for, so that the leaf can be
 * asked for in time.
 */
#ifndef WAITREF_SQLITE_INDEX_SCAN_H
#define WAITREF_SQLITE_INDEX_SCAN_H

#include "sqlite/entries.h"
#include "sqlite/shelf.h"
#include "sqlite/tables.h"
#include "sqlite/trail.h"

#define COMING_ROWS 2048U
#define NOT_COMING UINT32_MAX

struct row {
    struct entry entry;
    uint32_t page;  /* on the way down the table, or 0 if the way is lost */
    uint8_t depth;  /* levels left to go down */
    uint8_t cost;   /* pages asked for on its account */
    bool is_done;   /* nothing more will be asked for */
    bool has_asked; /* for its leaf */
};

struct index_scan {
    struct marks *marks;
    struct shelf *shelf;
    struct table table; /* whose root is 0 once the scan has ended */
    uint32_t evidence;  /* rises with each row that is read, and falls with each that is not */
    uint32_t rereads; /* the same, for leaves that SQLite has read before and now waits for again */
    uint32_t last_leaf;
    uint32_t until_refill;  /* rows */
    uint32_t strangers;     /* table leaves of others that have been read since its last */
    uint32_t taken, listed; /* places in the ring */
    struct pace pace;
    struct entries entries;
    struct row rows[COMING_ROWS];
    uint8_t leaf[]; /* one page */
};

/* The caller has set the marks and the shelf, and put the bytes of the streak's `leaf` in
 * `scan->leaf`. */
void index_scan_start(struct index_scan *scan, struct table table, uint32_t leaf,
                      const struct streak *streak, uint32_t evidence);

/* How many rows come before the one that this visit is for; or NOT_COMING. */
uint32_t index_scan_distance(struct index_scan *scan, struct visit visit);

/* SQLite has got to the row at that distance. Returns whether its leaf had been asked for. */
bool index_scan_advance(struct index_scan *scan, uint32_t distance, bool cold);

/* Whether SQLite has read all that it could foresee. */
static inline bool index_scan_is_spent(const struct index_scan *scan)
{
    return scan->taken == scan->listed && entries_have_ended(&scan->entries);
}

#endif
