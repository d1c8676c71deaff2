/*
 * Going down the tree by peeks, which write nothing. A node's lowest key never changes, and its
 * block is never reused. So a child that a parent once named is right for a key, unless a split has
 * since lowered the child's `last` below it.
 */
#include "node.h"

/* What a node says of one key. */
typedef struct {
    entry entry; /* the last whose key is not above it; dead if there is none */
    uint32_t level;
    bool covers;
} sighting;

/* The node may be changing, or be no node at all: each field is read once, and `count` is bounded.
 */
WR_READS_PEEKED_PAGE static sighting look_at(const volatile node *in, uint32_t fanout, uint64_t key)
{
    const uint32_t count = in->count;
    sighting seen = {.entry.dead = true, .level = in->level, .covers = key <= in->last};
    uint32_t low = 0;

    for (uint32_t high = count < fanout ? count : fanout; low < high;) {
        const uint32_t middle = (low + high) / 2;

        if (in->entries[middle].key <= key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low > 0) {
        const volatile entry *there = &in->entries[low - 1];

        /* Not as a bool, which junk would be no value of. */
        seen.entry = (entry){there->key, there->value, *(const volatile char *)&there->dead != 0};
    }
    return seen;
}

static bool peek_node(btree_user user, wr_block block, uint64_t key, sighting *seen)
{
    wr_peek peek;

    if (wr_peek_buffer(user.backend, user.tree->file, block, &peek) != WR_OK) {
        return false;
    }
    *seen = look_at(peek.page, user.tree->fanout, key);
    return wr_peek_holds(user.backend, &peek) && seen->covers;
}

/* As far towards that level as peeks get. */
static wr_block peek_down(btree_user user, uint64_t key, uint32_t level, bool *arrived)
{
    wr_block block = ROOT;
    sighting seen;

    *arrived = false;
    while (!*arrived && peek_node(user, block, key, &seen) && seen.level > level) {
        block = seen.entry.value;
        *arrived = seen.level == level + 1;
    }
    return block;
}

/* The rest of the way, by locks. */
static wr_status page_find_from(btree_user user, wr_block start, uint64_t key, uint32_t level,
                                page *found)
{
    TRY(page_open(user, start, WR_LOCK_SHARED, found));
    if (key > found->node->last) {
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

    return page_find_from(user, peek_down(user, key, level, &arrived), key, level, found);
}

wr_status btree_lookup(btree_user user, uint64_t key, uint64_t *value, bool *found)
{
    bool arrived = false;
    const wr_block block = peek_down(user, key, 0, &arrived);
    sighting seen;

    if (!arrived || !peek_node(user, block, key, &seen)) {
        page leaf;

        TRY(page_find_from(user, block, key, 0, &leaf));
        seen = look_at(leaf.node, user.tree->fanout, key);
        TRY(page_close(user, leaf));
    }
    *found = seen.entry.key == key && !seen.entry.dead;
    if (*found) {
        *value = seen.entry.value;
    }
    return WR_OK;
}
