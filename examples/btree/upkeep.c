/* What runs in the background: vacuums and checkpoints. */
#include <time.h>

#include "node.h"

static uint64_t monotonic_ns(void)
{
    struct timespec time;

    (void)clock_gettime(CLOCK_MONOTONIC, &time); /* Linux always has this clock */
    return ((uint64_t)time.tv_sec * 1000000000) + (uint64_t)time.tv_nsec;
}

static bool has_dead(const node *leaf)
{
    for (uint32_t slot = 0; slot < leaf->count; slot++) {
        if (leaf->entries[slot].dead) {
            return true;
        }
    }
    return false;
}

/* Returns how many entries it removed. */
static uint32_t compact(node *leaf)
{
    const uint32_t before = leaf->count;

    leaf->count = 0;
    for (uint32_t slot = 0; slot < before; slot++) {
        if (!leaf->entries[slot].dead) {
            leaf->entries[leaf->count++] = leaf->entries[slot];
        }
    }
    return before - leaf->count;
}

/* The leaf comes with a shared lock, and is closed here. *last is the highest key dealt with. */
static wr_status vacuum_leaf(btree_user user, page leaf, uint64_t patience_ns, uint64_t *last,
                             btree_vacuumed *result)
{
    *last = leaf.node->last;
    if (!has_dead(leaf.node)) {
        return page_close(user, leaf);
    }
    TRY(wr_unlock_buffer(user.backend, leaf.buffer));
    /* A cursor may idle on the leaf for as long as it likes. */
    wr_set_deadline(user.backend, monotonic_ns() + patience_ns);
    const wr_status status = wr_lock_for_cleanup(user.backend, leaf.buffer, 0);

    wr_set_deadline(user.backend, WR_NO_DEADLINE);
    if (status == WR_ERR_TIMEOUT || status == WR_BUSY) {
        result->skipped++;
        return wr_unpin_buffer(user.backend, leaf.buffer);
    }
    TRY(status);
    TRY(page_mark_dirty(user, leaf));
    result->removed += compact(leaf.node);
    *last = leaf.node->last; /* it may have been split meanwhile */
    return page_close(user, leaf);
}

static wr_status vacuum_leaves(btree_user user, uint64_t patience_ns, btree_vacuumed *result)
{
    uint64_t key = 0;
    uint64_t last = 0;

    while (last != BTREE_LAST_KEY) {
        page leaf;

        TRY(page_find(user, key, 0, &leaf));
        TRY(vacuum_leaf(user, leaf, patience_ns, &last, result));
        key = last + 1;
    }
    return WR_OK;
}

wr_status btree_vacuum(btree_user user, uint64_t patience_ns, btree_vacuumed *result)
{
    *result = (btree_vacuumed){0};
    return release_on_error(user, vacuum_leaves(user, patience_ns, result));
}

wr_status btree_checkpoint(btree_user user, uint64_t blocks_per_second)
{
    const wr_write_config config = {.size = sizeof config, .blocks_per_second = blocks_per_second};

    return wr_checkpoint(user.backend, &config);
}

wr_status btree_oldest_needed(btree_user user, wr_log_position *oldest)
{
    const wr_log_position end = atomic_load(&user.tree->position);

    return wr_oldest_needed(user.backend, end, oldest);
}
