/* How far a prefetcher runs ahead, and whether it still pays. */
#ifndef WAITREF_SQLITE_PACE_H
#define WAITREF_SQLITE_PACE_H

#include "sqlite/store.h"

#define MAX_WINDOW 1024U

struct pace {
    uint32_t window;   /* pages to keep asked for */
    uint32_t unprobed; /* pages to ask for before looking into the kernel's cache again */
    uint32_t interval;
    uint32_t cached; /* probes in a row that found their page there */
};

static inline uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* A quarter of the pool, so that two scans and their overflow pages fit together. */
uint32_t pace_limit(const struct store *store);

struct pace pace_start(const struct store *store, uint32_t window);

/* The window grows by what was used, so the pages wasted at its end never outnumber those by much.
 */
void pace_adjust(struct pace *pace, const struct store *store, uint32_t used, uint32_t passed_over);

/* Whether so few pages are asked for that a batch more is due. */
bool pace_is_due(const struct pace *pace, uint32_t ahead);

/* Asks for the page, unless the kernel turns out to have the pages already: then it is false. */
bool pace_ask(struct pace *pace, struct store *store, uint32_t page);

#endif
