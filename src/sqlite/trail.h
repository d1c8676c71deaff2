/*
 * Notices that SQLite is fetching the rows of an index leaf one after another. It remembers the
 * latest index leaves, its leads, and the latest table leaves, its visits. Now and then it reads a
 * lead again, and looks for neighbouring entries whose rows were visited in order.
 */
#ifndef WAITREF_SQLITE_TRAIL_H
#define WAITREF_SQLITE_TRAIL_H

#include "sqlite/marks.h"

#define TRAIL_LEADS 16U
#define TRAIL_VISITS 16U

struct lead {
    uint32_t page;
    uint32_t due;      /* the count of visits from which it may be examined */
    uint32_t patience; /* how many more must pass after that */
    bool has_ends;
    uint64_t ends[2]; /* the rowids of its first and last entries */
};

struct visit {
    struct span span;
    uint32_t page;
    uint32_t leads_before;
};

/* Zero it. */
struct trail {
    uint32_t lead_count, visit_count;
    uint32_t first_lead; /* since the restart, as are the next two */
    uint32_t waits;
    uint32_t examinations;
    struct lead leads[TRAIL_LEADS];
    struct visit visits[TRAIL_VISITS];
};

/* Entries of one index leaf whose rows were visited in order. */
struct streak {
    uint32_t rows; /* 0 if there is none */
    int32_t cell;  /* the last of them to be visited */
    int32_t direction;
    struct visit visit; /* of that one */
};

static inline void trail_restart(struct trail *trail)
{
    trail->first_lead = trail->lead_count;
    trail->waits = trail->examinations = 0;
}

/* `bytes` is NULL while no read has waited, when this must cost next to nothing. */
void trail_note_index_leaf(struct trail *trail, uint32_t page, const uint8_t *bytes,
                           struct geometry geometry);

/*
 * SQLite has read a table's leaf that no known scan accounts for. Returns an index leaf that is now
 * worth examining, or 0.
 */
uint32_t trail_visit(struct trail *trail, struct visit visit, bool cold);

/* `bytes` are those of the index leaf. */
struct streak trail_examine(const struct trail *trail, struct marks *marks, const uint8_t *bytes);

#endif
