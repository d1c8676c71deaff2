/* A tree in a small pool, a plain map to hold it against, and a watch on what it calls. */
#ifndef WAITREF_TESTS_BTREE_RIG_H
#define WAITREF_TESTS_BTREE_RIG_H

#include "../../examples/btree/node.h"
#include "support/harness.h"

enum {
    BLOCK = 4096,
    POOL_BLOCKS = 48,
    FANOUT = 8,
    KEYS = 4096,
    MOST_CHANGES = 1 << 17
};

/* In memory that forked processes share. */
typedef struct {
    btree tree;
    wr_pool *pool;
    int fd;
    /* Rises before and after each change of its key: 0 absent, 1 coming, 2 there, 3 going, ... */
    _Atomic uint32_t versions[KEYS];
    _Atomic uint32_t working;

    /* Kept by watch.c. */
    _Atomic uint32_t upgrades, refused_upgrades, downgrades, cleanups, prefetched, broken_peeks;
    _Alignas(8) _Atomic wr_block changed[MOST_CHANGES]; /* by position: the block, plus one */
} shared_rig;

extern shared_rig *rig;

/* rig.c */
btree_user rig_begin(void);
btree_user rig_attach(void);
void rig_end(btree_user user);
uint64_t rig_seed(void);

/* map.c: each does to the tree what it does to the map. A key has one writer at a time. */
void map_insert(btree_user user, uint64_t key);
void map_delete(btree_user user, uint64_t key);
void map_lookup(btree_user user, uint64_t key);
/* Calls `between`, unless it is NULL, after each entry, while the cursor holds its pin. */
void map_scan(btree_user user, uint64_t first, uint64_t last, void (*between)(void *),
              void *context);
/* Checks what the tree said of a key whose version was `before` when it was asked. */
void map_judge(uint64_t key, uint32_t before, bool found, uint64_t value);

/* file.c: these read the file itself, not the pool. */
typedef struct {
    uint32_t height, nodes, dead;
} tree_shape;

/* After a checkpoint with nobody at work: the file is a sound tree, and equals the map. */
tree_shape file_check_tree(void);
/* The file has every change numbered from `first` to below `end`. */
void file_check_changes(wr_log_position first, wr_log_position end);

#endif
