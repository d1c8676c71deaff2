/*
 * Range scans. A cursor keeps its place as a slot of a pinned leaf. Inserts and splits only move
 * entries to the right, where it will still meet them. A vacuum moves them to the left, so it takes
 * the cleanup lock, which is not granted while the cursor has its pin.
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
    uint32_t slot = node_child_slot(parent, cursor->next) + 1;

    while (count < LEAVES_AHEAD && slot < parent->count &&
           parent->entries[slot].key <= cursor->last) {
        blocks[count++] = parent->entries[slot++].value;
    }
    if (count > 0) {
        /* Only a hint: a leaf that it does not read is read when the cursor gets there. */
        (void)wr_prefetch_blocks(cursor->user.backend, cursor->user.tree->file, blocks, count);
    }
}

/* Takes a shared lock on the cursor's leaf. If it has none, it finds the next from the root. */
static wr_status lock_leaf(btree_cursor *cursor, page *leaf)
{
    if (cursor->leaf != WR_NO_BUFFER) {
        leaf->buffer = cursor->leaf;
        leaf->node = wr_buffer_page(cursor->user.backend, cursor->leaf);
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

static wr_status next_entry(btree_cursor *cursor, uint64_t *key, uint64_t *value)
{
    while (!cursor->ended) {
        page leaf;

        TRY(lock_leaf(cursor, &leaf));
        while (cursor->slot < leaf.node->count) {
            const entry candidate = leaf.node->entries[cursor->slot++];

            if (!candidate.dead && candidate.key >= cursor->next && candidate.key <= cursor->last) {
                *key = candidate.key;
                *value = candidate.value;
                go_past(cursor, candidate.key);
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

wr_status btree_next(btree_cursor *cursor, uint64_t *key, uint64_t *value)
{
    const wr_status status = release_on_error(cursor->user, next_entry(cursor, key, value));

    if (status < 0) {
        cursor->leaf = WR_NO_BUFFER; /* its pin is gone; another call would find the leaf again */
    }
    return status;
}

wr_status btree_close(btree_cursor *cursor)
{
    const wr_buffer leaf = cursor->leaf;

    cursor->ended = true;
    cursor->leaf = WR_NO_BUFFER;
    return leaf == WR_NO_BUFFER ? WR_OK : wr_unpin_buffer(cursor->user.backend, leaf);
}
