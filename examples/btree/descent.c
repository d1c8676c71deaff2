/*
 * Going down the tree by peeks, which write nothing. A node's lowest key never changes, and its
 * block is never reused. So a child that a parent once named is right for a key, unless a split has
 * since lowered the child's `last` below it.
 */
#include "node.h"

/* What a node says about one key. */
typedef struct {
    entry entry; /* the last one whose key is at most that key; dead if there is none */
    uint32_t level;
    bool covers; /* the key is within the node's range */
} node_view;

/* The page may be changing, or hold no node at all. So read each field once, and bound `count`. */
WR_READS_PEEKED_PAGE static node_view view_node(const volatile node *in, uint32_t fanout,
                                                uint64_t key)
{
    const uint32_t count = in->count;
    node_view view = {.entry.dead = true, .level = in->level, .covers = key <= in->last};
    uint32_t low = 0;
    uint32_t high = count < fanout ? count : fanout;

    while (low < high) {
        const uint32_t middle = (low + high) / 2;

        if (in->entries[middle].key <= key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low > 0) {
        const volatile entry *found = &in->entries[low - 1];

        /* Field by field: copying the struct may call memcpy, which a sanitizer would report. */
        view.entry.key = found->key;
        view.entry.value = found->value;
        view.entry.dead = found->dead;
    }
    return view;
}

/* Returns whether the peek held, and the node still covers the key. */
static bool peek_node(btree_user user, wr_block block, uint64_t key, node_view *view)
{
    wr_peek peek;

    if (wr_peek_buffer(user.backend, user.tree->file, block, &peek) != WR_OK) {
        return false;
    }
    *view = view_node(peek.page, user.tree->fanout, key);
    return wr_peek_holds(user.backend, &peek) && view->covers;
}

/* Goes towards that level for as long as peeks succeed, and returns the block where it stopped. */
static wr_block peek_down(btree_user user, uint64_t key, uint32_t level, bool *arrived)
{
    wr_block block = ROOT;
    node_view view;

    *arrived = false;
    while (!*arrived && peek_node(user, block, key, &view) && view.level > level) {
        block = view.entry.value;
        *arrived = view.level == level + 1;
    }
    return block;
}

/* Goes the rest of the way with shared locks. */
static wr_status page_find_from(btree_user user, wr_block start, uint64_t key, uint32_t level,
                                page *found)
{
    TRY(page_open(user, start, WR_LOCK_SHARED, found));
    if (key > found->node->last) { /* it was split after its parent was peeked */
        TRY(page_close(user, *found));
        TRY(page_open(user, ROOT, WR_LOCK_SHARED, found));
    }
    while (found->node->level > level) {
        TRY(page_step_down(user, key, found));
    }
    return WR_OK;
}

wr_status page_find(btree_user user, uint64_t key, uint32_t level, page *found)
{
    bool arrived = false;
    const wr_block start = peek_down(user, key, level, &arrived);

    return page_find_from(user, start, key, level, found);
}

static wr_status view_leaf(btree_user user, uint64_t key, node_view *view)
{
    bool arrived = false;
    const wr_block block = peek_down(user, key, 0, &arrived);
    page leaf;

    if (arrived && peek_node(user, block, key, view)) {
        return WR_OK;
    }
    TRY(page_find_from(user, block, key, 0, &leaf));
    *view = view_node(leaf.node, user.tree->fanout, key);
    return page_close(user, leaf);
}

wr_status btree_lookup(btree_user user, uint64_t key, uint64_t *value, bool *found)
{
    node_view view;

    TRY(release_on_error(user, view_leaf(user, key, &view)));
    *found = view.entry.key == key && !view.entry.dead;
    if (*found) {
        *value = view.entry.value;
    }
    return WR_OK;
}
