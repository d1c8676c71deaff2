/*
 * Copies of a table's interior pages. Every row of an index scan goes through a few of them, and
 * loading each anew took a sixth of the scan's time. They are hints, and never given to SQLite.
 */
#ifndef WAITREF_SQLITE_SHELF_H
#define WAITREF_SQLITE_SHELF_H

#include "sqlite/marks.h"

#define SHELF_SLOTS 4096U

/* Zero it. */
struct shelf {
    uint32_t used, next;
    uint8_t *copies;              /* pace_limit pages, or NULL until the first is kept */
    uint32_t pages[MAX_WINDOW];   /* whose they are */
    uint16_t places[SHELF_SLOTS]; /* where a page may be, by its number modulo the size */
};

/* The page, if it is kept or marks_load has it; or NULL. It lasts until the next call. */
const uint8_t *shelf_page(struct shelf *shelf, struct marks *marks, uint32_t page);

static inline void shelf_empty(struct shelf *shelf)
{
    shelf->used = shelf->next = 0;
}

#endif
