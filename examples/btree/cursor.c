/*
 * Range scans. A cursor keeps its place as a slot of a pinned leaf. Inserts and splits only move
 * entries to the right, where it will still meet them. A vacuum moves them to the left, so it needs
 * the cleanup lock, which the cursor's pin keeps from it.
 */
#include "node.h"

enum {
    LEAVES_AHEAD = 8
};

btree_cursor btree_scan(btree_user user, uint64_t first, uint64_t last)
{
    return (btree_cursor){
        .user = user, .leaf = WR_NO_BUFFER, .next = first, .last = last, .ended = first > last};
}

/* Leaves lie anywhere in the file, and only their parent knows which come next. */
static void prefetch_leaves(const btree_cursor *cursor, const node *parent)
{
    wr_block blocks[LEAVES_AHEAD];
    uint32_t count = 0;

    for (uint32_t slot = node_child_slot(parent, cursor->next) + 1;
         slot < parent->count && count < LEAVES_AHEAD && parent->entries[slot].key <= cursor->last;
         slot++) {
        blocks[count++] = parent->entries[slot].value;
    }
    if (count > 0) {
        (void)wr_prefetch_blocks(cursor->user.backend, cursor->user.tree->file, blocks, count);
    }
}

/* Shares the cursor's leaf, finding it from the root if there is none. */
static wr_status lock_leaf(btree_cursor *cursor, page *leaf)
{
    if (cursor->leaf != WR_NO_BUFFER) {
        *leaf = (page){cursor->leaf, wr_buffer_page(cursor->user.backend, cursor->leaf)};
        return wr_lock_buffer(cursor->user.backend, cursor->leaf, WR_LOCK_SHARED);
    }
    TRY(page_find(cursor->user, cursor->next, 1, leaf));
    prefetch_leaves(cursor, leaf->node);
    TRY(page_step_down(cursor->user, cursor->next, leaf));
    cursor->leaf = leaf->buffer;
    cursor->slot = node_search(leaf->node, cursor->next);
    return WR_OK;
}

static void go_past(btree_cursor *cursor, uint64_t key)
{
    if (key >= cursor->last) {
        cursor->ended = true;
    } else if (key >= cursor->next) {
        cursor->next = key + 1;
    }
}

wr_status btree_next(btree_cursor *cursor, uint64_t *key, uint64_t *value)
{
    while (!cursor->ended) {
        page leaf;

        TRY(lock_leaf(cursor, &leaf));
        while (cursor->slot < leaf.node->count) {
            const entry met = leaf.node->entries[cursor->slot++];

            if (!met.dead && met.key >= cursor->next && met.key <= cursor->last) {
                *key = met.key;
                *value = met.value;
                go_past(cursor, met.key);
                return wr_unlock_buffer(cursor->user.backend, leaf.buffer);
            }
        }
        go_past(cursor, leaf.node->last);
        cursor->leaf = WR_NO_BUFFER;
        TRY(page_close(cursor->user, leaf));
    }
    TRY(btree_close(cursor));
    return WR_END;
}

wr_status btree_close(btree_cursor *cursor)
{
    const wr_buffer leaf = cursor->leaf;

    cursor->ended = true;
    cursor->leaf = WR_NO_BUFFER;
    return leaf == WR_NO_BUFFER ? WR_OK : wr_unpin_buffer(cursor->user.backend, leaf);
}
