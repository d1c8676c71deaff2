/*
 * A concurrent B+tree of 64-bit keys and values, on waitref.h alone; docs/btree.md is its manual.
 * It has no log, so it does not survive a crash.
 *
 * Every call may block. After an error the details are in wr_last_error, and the tree is still
 * sound. A call that fails while it reads or changes the tree releases every pin and lock that its
 * backend holds, so that backend's other cursors must not be used again.
 */
#ifndef BTREE_H
#define BTREE_H

#include <stdatomic.h>

#include "waitref.h"

#define BTREE_LAST_KEY UINT64_MAX
#define BTREE_MIN_FANOUT 4U

/* For processes to share a tree, keep this in shared memory, as the pool is. */
typedef struct {
    wr_file file;
    uint32_t fanout;
    _Alignas(8) _Atomic wr_block blocks;          /* in use; none is ever given back */
    _Alignas(8) _Atomic wr_log_position position; /* the number of the latest change to a page */
} btree;

/* A tree, and the backend through which one thread or process uses it. */
typedef struct {
    btree *tree;
    wr_backend *backend;
} btree_user;

/* Between calls it holds a pin on its leaf and no lock, so it may idle without blocking writers. */
typedef struct {
    btree_user user;
    wr_buffer leaf; /* or WR_NO_BUFFER */
    uint32_t slot;  /* every key before it in the leaf is below `next` */
    uint64_t next;  /* the lowest key that may still be delivered */
    uint64_t last;
    bool ended;
} btree_cursor;

typedef struct {
    uint64_t removed; /* dead entries */
    uint64_t skipped; /* leaves that had dead entries, but that others kept pinned */
} btree_vacuumed;

/* The most entries that a page has room for. */
uint32_t btree_max_fanout(uint32_t block_size);

/* Makes an empty tree in `file`. A fanout that is out of range, such as 0, means the most. */
wr_status btree_create(btree_user user, wr_file file, uint32_t fanout);

wr_status btree_lookup(btree_user user, uint64_t key, uint64_t *value, bool *found);

/* A key that is there already keeps its value. */
wr_status btree_insert(btree_user user, uint64_t key, uint64_t value, bool *inserted);

/* Gives a key that is there a new value. */
wr_status btree_update(btree_user user, uint64_t key, uint64_t value, bool *updated);

/* Only marks the entry as dead; btree_vacuum frees its room. */
wr_status btree_delete(btree_user user, uint64_t key, bool *deleted);

/*
 * A scan from `first` to `last`, both included, in ascending order. It delivers every key that is
 * in the tree throughout the scan, and no key that is absent throughout. Its user may change the
 * tree meanwhile, but may not vacuum it.
 */
btree_cursor btree_scan(btree_user user, uint64_t first, uint64_t last);

/* WR_OK with an entry, or WR_END. */
wr_status btree_next(btree_cursor *cursor, uint64_t *key, uint64_t *value);

/* For a scan that stops before WR_END; harmless after it. */
wr_status btree_close(btree_cursor *cursor);

/* Waits up to `patience_ns` for each leaf that is pinned. It clears the backend's deadline. */
wr_status btree_vacuum(btree_user user, uint64_t patience_ns, btree_vacuumed *result);

/* Makes every earlier change durable. A rate of 0 is no limit. */
wr_status btree_checkpoint(btree_user user, uint64_t blocks_per_second);

/*
 * Every change numbered below *oldest is durable, so a log could be trimmed to there. It writes no
 * page, and is WR_BUSY during a checkpoint.
 */
wr_status btree_oldest_needed(btree_user user, wr_log_position *oldest);

#endif
