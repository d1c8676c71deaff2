/* Steps from leaf to leaf of a b-tree, as a cursor does, through the pages above them. */
#ifndef WAITREF_SQLITE_WALK_H
#define WAITREF_SQLITE_WALK_H

#include "sqlite/tree.h"

#define MAX_LEVELS 12U

struct level {
    uint32_t page;
    int32_t index;
    int32_t asked_beyond; /* children after that one which have been asked for */
};

struct walk {
    struct level path[MAX_LEVELS]; /* from the leaf's parent upwards, as far as is known */
    int32_t direction;             /* 1 or -1 */
    bool is_index;
    uint32_t strides;
    uint32_t parents, their_leaves; /* of all that it has been under */
    uint32_t levels;
};

/* The next leaf, and the interior cell that lies between it and the last. */
struct stride {
    uint32_t leaf; /* 0 at the end of as much of the tree as is known */
    uint32_t page;
    uint32_t cell;
};

static inline int32_t first_child(const struct node *node, int32_t direction)
{
    return direction > 0 ? 0 : node->count - 1;
}

static inline struct walk walk_from(const struct node *parent, int32_t index, int32_t direction,
                                    bool is_index)
{
    return (struct walk){.direction = direction,
                         .is_index = is_index,
                         .parents = 1,
                         .their_leaves = (uint32_t)parent->count,
                         .levels = 1,
                         .path = {{.page = parent->page, .index = index}}};
}

/* It asks for the interior pages above the next `window` leaves, and waits for one that it needs.
 */
struct stride walk_on(struct walk *walk, struct tree *tree, uint32_t window);

/* As if every parent were as full as those so far, and each higher node as the one on the path. */
uint64_t walk_leaves_to_come(struct walk *walk, struct tree *tree);

#endif
