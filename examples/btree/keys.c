/* Creating a tree, and changing one key. A leaf is shared until it is known to need a change. */
#include "node.h"

wr_status btree_create(btree_user user, wr_file file, uint32_t fanout)
{
    page root;
    page leaf;

    *user.tree = (btree){.file = file, .blocks = ROOT};
    TRY(page_make(user, &root));
    TRY(page_make(user, &leaf));
    const uint32_t most = btree_max_fanout(wr_buffer_length(user.backend, root.buffer));

    user.tree->fanout = fanout >= BTREE_MIN_FANOUT && fanout <= most ? fanout : most;
    root.node->level = 1;
    root.node->last = leaf.node->last = BTREE_LAST_KEY;
    node_insert(root.node, 0, (entry){.key = 0, .value = leaf.node->block});
    TRY(page_close(user, leaf));
    return page_close(user, root);
}

/* Dead or alive; NULL if there is none. */
static entry *entry_of(page leaf, uint64_t key)
{
    const uint32_t slot = node_search(leaf.node, key);
    entry *there = &leaf.node->entries[slot];

    return slot < leaf.node->count && there->key == key ? there : NULL;
}

static bool is_live(const entry *found)
{
    return found != NULL && !found->dead;
}

/* WR_BUSY if the leaf was split or filled while its lock was let go. */
static wr_status insert_into(btree_user user, page leaf, entry added, bool *inserted)
{
    if (is_live(entry_of(leaf, added.key))) {
        return WR_OK;
    }
    TRY(page_make_exclusive(user, leaf));
    if (added.key > leaf.node->last || leaf.node->count == user.tree->fanout) {
        return WR_BUSY;
    }
    entry *there = entry_of(leaf, added.key);

    if (is_live(there)) {
        return WR_OK;
    }
    TRY(page_change(user, leaf));
    if (there != NULL) {
        *there = added;
    } else {
        node_insert(leaf.node, node_search(leaf.node, added.key), added);
    }
    *inserted = true;
    return WR_OK;
}

wr_status btree_insert(btree_user user, uint64_t key, uint64_t value, bool *inserted)
{
    wr_status status = WR_BUSY;

    *inserted = false;
    while (status == WR_BUSY) {
        page leaf;

        TRY(find_leaf_with_room(user, key, &leaf));
        status = insert_into(user, leaf, (entry){.key = key, .value = value}, inserted);
        TRY(status < 0 ? status : page_close(user, leaf));
    }
    return WR_OK;
}

/* WR_BUSY if the leaf was split while its lock was let go. */
static wr_status replace_in(btree_user user, page leaf, entry replacement, bool *replaced)
{
    if (!is_live(entry_of(leaf, replacement.key))) {
        return WR_OK;
    }
    TRY(page_make_exclusive(user, leaf));
    if (replacement.key > leaf.node->last) {
        return WR_BUSY;
    }
    entry *there = entry_of(leaf, replacement.key);

    if (is_live(there)) {
        TRY(page_change(user, leaf));
        *there = replacement;
        *replaced = true;
    }
    return WR_OK;
}

static wr_status replace(btree_user user, entry replacement, bool *replaced)
{
    wr_status status = WR_BUSY;

    *replaced = false;
    while (status == WR_BUSY) {
        page leaf;

        TRY(page_find(user, replacement.key, 0, &leaf));
        status = replace_in(user, leaf, replacement, replaced);
        TRY(status < 0 ? status : page_close(user, leaf));
    }
    return WR_OK;
}

wr_status btree_update(btree_user user, uint64_t key, uint64_t value, bool *updated)
{
    return replace(user, (entry){.key = key, .value = value}, updated);
}

wr_status btree_delete(btree_user user, uint64_t key, bool *deleted)
{
    return replace(user, (entry){.key = key, .dead = true}, deleted);
}
