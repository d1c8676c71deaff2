/*
 * What is known of the b-trees' shape. Leaves have no links, and SQLite does not read an interior
 * page again while it has it cached, so the shape outlives transactions. It is only ever a hint.
 */
#ifndef WAITREF_SQLITE_TREE_H
#define WAITREF_SQLITE_TREE_H

#include "sqlite/store.h"

#define TREE_NODES 16U
#define TREE_SIGHTINGS 512U

#define SIGHTING_BITS 4096U

/*
 * The interior pages last read or written. An index's are kept apart, or the lookups behind its
 * scan would push them out. Noting one is nearly all that a warm read pays.
 */
struct sightings {
    uint32_t count[2];
    uint32_t recalled[2];              /* how many have been searched since the last was noted */
    uint64_t ever[SIGHTING_BITS / 64]; /* a bit for each page number, modulo their count */
    uint32_t pages[2][TREE_SIGHTINGS];
};

/* The latest children of one node that were read in order. */
struct run {
    int32_t index;
    int32_t direction;
    uint32_t length;
    uint32_t clock;
};

/* An interior page, decoded. A call that returns another node may reuse it. */
struct node {
    uint32_t page; /* or 0 */
    int32_t count;
    uint64_t last_used;
    struct run run;
    uint32_t *children;
};

struct tree {
    struct store *store;
    struct sightings *sightings;
    uint8_t *scratch; /* one page, for any caller, until the next call */
    uint64_t clock;
    struct node nodes[TREE_NODES];
};

static inline void sightings_remember(struct sightings *sightings, uint32_t page)
{
    sightings->ever[page % SIGHTING_BITS / 64] |= UINT64_C(1) << page % 64;
}

static inline void sightings_note(struct sightings *sightings, uint32_t page, bool is_index)
{
    sightings->pages[is_index][sightings->count[is_index]++ % TREE_SIGHTINGS] = page;
    sightings->recalled[is_index] = 0;
    sightings_remember(sightings, page);
}

/* False only if this connection has never met the page as an interior one, or in a search for a
 * table. */
static inline bool sightings_may_have(const struct sightings *sightings, uint32_t page)
{
    return sightings->ever[page % SIGHTING_BITS / 64] >> page % 64 & 1;
}

/* `memory` has tree_memory_size bytes, aligned for a uint32_t. */
size_t tree_memory_size(const struct store *store);
void tree_init(struct tree *tree, struct store *store, struct sightings *sightings, void *memory);

/* Decodes a page. NULL if it is no interior page. */
struct node *tree_learn(struct tree *tree, uint32_t page, const uint8_t *bytes);

/* The same, but reads the page, unless it is decoded already. */
struct node *tree_node(struct tree *tree, uint32_t page);

void tree_forget(struct tree *tree, uint32_t page);

/*
 * The node that has `child`, and its place there; or NULL. Beyond the decoded nodes it reads up to
 * *tries pages that were sighted, newest first and going on from the last search, and counts them
 * off.
 */
struct node *tree_parent(struct tree *tree, uint32_t child, bool is_index, uint32_t *tries,
                         int32_t *index);

#endif
