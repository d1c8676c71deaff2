/*
 * Follows the overflow chains that a query reads. A page names only its successor, so beyond that
 * there is only a guess: that the chain lies in order, for as long as its cell says. When the query
 * reads one cell's chain after another's, the chains of the cells and leaves to come are asked for
 * too.
 */
#ifndef WAITREF_SQLITE_OVERFLOW_H
#define WAITREF_SQLITE_OVERFLOW_H

#include "sqlite/scan.h"

#define MAX_COMING 512U

/* The chain that is being read. */
struct reading {
    uint32_t head;
    uint32_t next;      /* or 0 at its end */
    uint32_t remaining; /* pages, from `next` on */
    uint32_t asked;     /* pages, from `next` on */
    uint32_t read;
    uint32_t in_order; /* leading pages that lay one after another */
    struct pace pace;
};

struct coming {
    struct chain chain;
    uint32_t asked; /* pages */
};

struct overflow {
    struct scans *scans;
    struct reading reading;
    struct scan *scan; /* whose leaves supply more chains, or NULL */
    struct pace pace;
    uint32_t guess; /* pages of each coming chain to ask for: as many as the last one had use for */
    uint32_t pages_ahead;
    uint32_t taken, asked, listed; /* places in the ring */
    struct coming coming[MAX_COMING];
};

void overflow_init(struct overflow *overflow, struct scans *scans);
void overflow_end(struct overflow *overflow);

static inline bool overflow_expects(const struct overflow *overflow, uint32_t page)
{
    return overflow->reading.next == page;
}

/*
 * SQLite has read `page`, which names `next`. `leaf` is the last leaf that it read. `cold` says
 * that the kernel's cache did not supply the page. Returns whether the page had been asked for.
 */
bool overflow_follow(struct overflow *overflow, uint32_t page, uint32_t next, uint32_t leaf,
                     bool cold);

#endif
