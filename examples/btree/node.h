/*
 * A page of the tree, and what the tree's files share.
 *
 * The lock order: a parent before its child, and a page that was just made last. Nobody waits for a
 * lock while holding one at the same level or below. That goes for shared locks too, since a reader
 * may wait behind a writer.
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

/* Above the leaves, `value` is a child's block and `key` the lowest that may be there. */
typedef struct {
    uint64_t key;
    uint64_t value;
    bool dead;
} entry;

/* A node's lowest possible key is fixed for good. A split lowers `last`. */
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

/* node.c */
uint32_t node_search(const node *in, uint64_t key); /* the first slot whose key is not below */
uint32_t node_child_slot(const node *parent, uint64_t key);
void node_insert(node *into, uint32_t slot, entry added);
wr_status page_open(btree_user user, wr_block block, uint32_t mode, page *opened);
wr_status page_make(btree_user user, page *made);
wr_status page_close(btree_user user, page held);
/* Makes a shared lock exclusive. It may let go meanwhile, so look at the node again afterwards. */
wr_status page_make_exclusive(btree_user user, page held);
/* Comes before each change, under the exclusive lock. */
wr_status page_change(btree_user user, page held);
/* Trades a shared parent for its shared child. */
wr_status page_step_down(btree_user user, uint64_t key, page *held);

/* descent.c: the node at that level where the key belongs, shared. */
wr_status page_find(btree_user user, uint64_t key, uint32_t level, page *found);

/* split.c: the key's leaf, shared and not full. */
wr_status find_leaf_with_room(btree_user user, uint64_t key, page *found);

#endif
