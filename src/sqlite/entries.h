/* Goes through an index's entries in order, ahead of SQLite's cursor, and never waits for a leaf.
 */
#ifndef WAITREF_SQLITE_ENTRIES_H
#define WAITREF_SQLITE_ENTRIES_H

#include "sqlite/marks.h"
#include "sqlite/walk.h"

#define COMING_LEAVES 256U

struct coming_leaf {
    struct entry before; /* an index keeps entries in its interior pages too */
    uint32_t page;
};

struct entries {
    int32_t direction;
    int32_t cell; /* the next of `leaf` */
    int32_t cells;
    bool is_between; /* the entry before the next leaf has been given */
    bool can_walk;
    uint32_t entered, asked, found; /* places in the ring */
    uint8_t *leaf;
    struct walk walk;
    struct coming_leaf coming[COMING_LEAVES];
};

/* Starts beyond `cell` of the leaf `page`, whose bytes are in `leaf`. It goes on using those. */
void entries_start(struct entries *entries, struct tree *tree, uint32_t page, uint8_t *leaf,
                   int32_t cell, int32_t direction);

/* False if there is none, or none yet. */
bool entries_next(struct entries *entries, struct marks *marks, struct entry *entry);

/* Asks for the leaves that hold the next `count` entries. False as pace_ask is. */
bool entries_ask(struct entries *entries, struct marks *marks, struct pace *pace, uint32_t count);

static inline bool entries_have_ended(const struct entries *entries)
{
    bool in_leaf = entries->cell >= 0 && entries->cell < entries->cells;
    return !in_leaf && !entries->can_walk && entries->entered == entries->found;
}

#endif
