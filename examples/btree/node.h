/*
 * A page of the tree, and what the tree's files share.
 *
 * The lock order: lock a parent before its child, and a newly made page last. Nobody waits for a
 * lock while holding one at the same level or below. That goes for shared locks too, since a reader
 * may wait behind a writer.
 *
 * After an error the functions here return at once, and may still hold pins and locks. The calls of
 * btree.h drop those in one place, release_on_error.
 */
#ifndef BTREE_NODE_H
#define BTREE_NODE_H

#include "btree.h"

/* Returns from the caller unless the status is WR_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const wr_status tried = (call);                                                            \
        if (tried != WR_OK) {                                                                      \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

enum {
    ROOT = 0 /* its block never changes, and it is never a leaf */
};

/* Above the leaves, `value` is a child's block, and `key` is the lowest that the child may hold. */
typedef struct {
    uint64_t key;
    uint64_t value;
    uint8_t dead; /* deleted, but not yet vacuumed; not a bool, since a peek may read any byte */
} entry;

/* A node covers a range of keys. The start of that range never changes. A split lowers `last`. */
typedef struct {
    wr_block block;
    wr_log_position position; /* of its latest change */
    uint64_t last;            /* the highest key that belongs here */
    uint32_t level;           /* 0 for a leaf */
    uint32_t count;
    entry entries[]; /* in the order of their keys */
} node;

/* A node that is pinned and locked. */
typedef struct {
    wr_buffer buffer;
    node *node;
} page;

/* Returns `status`. If it is an error, the backend first drops all its pins and locks. */
static inline wr_status release_on_error(btree_user user, wr_status status)
{
    if (status < 0) {
        (void)wr_release_all(user.backend); /* if this fails, it has still released them all */
    }
    return status;
}

/* ---- node.c ---- */

/* The first slot whose key is at least `key`, or `count` if there is none. */
uint32_t node_search(const node *in, uint64_t key);
/* The slot of the child that covers the key. */
uint32_t node_child_slot(const node *parent, uint64_t key);
wr_block node_child_block(const node *parent, uint64_t key);
void node_insert(node *into, uint32_t slot, entry added);

/* Pins and locks a block's page. */
wr_status page_open(btree_user user, wr_block block, uint32_t mode, page *opened);
/* Adds an empty node to the file, pinned and locked exclusively. */
wr_status page_make(btree_user user, page *made);
/* Unlocks and unpins. */
wr_status page_close(btree_user user, page held);
/* Makes a shared lock exclusive. It may unlock meanwhile, so look at the node again afterwards. */
wr_status page_make_exclusive(btree_user user, page held);
/* Call it before each change, under the exclusive lock. */
wr_status page_mark_dirty(btree_user user, page held);
/* Replaces *held with its child that covers the key. Both locks are shared. */
wr_status page_step_down(btree_user user, uint64_t key, page *held);

/* ---- descent.c ---- */

/* Opens the node at that level that covers the key, with a shared lock. */
wr_status page_find(btree_user user, uint64_t key, uint32_t level, page *found);

/* ---- split.c ---- */

/* Opens the key's leaf with a shared lock, after splitting it if it was full. */
wr_status find_leaf_with_room(btree_user user, uint64_t key, page *found);

#endif
