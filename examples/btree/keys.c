/* Creating a tree, and changing one key. A leaf's lock stays shared until a change is needed. */
#include "node.h"

static wr_status create_tree(btree_user user, wr_file file, uint32_t fanout)
{
    page root;
    page leaf;

    *user.tree = (btree){.file = file, .blocks = ROOT};
    TRY(page_make(user, &root));
    TRY(page_make(user, &leaf));
    const uint32_t most = btree_max_fanout(wr_buffer_length(user.backend, root.buffer));

    user.tree->fanout = fanout >= BTREE_MIN_FANOUT && fanout <= most ? fanout : most;
    root.node->level = 1;
    root.node->last = BTREE_LAST_KEY;
    leaf.node->last = BTREE_LAST_KEY;
    node_insert(root.node, 0, (entry){.key = 0, .value = leaf.node->block});
    TRY(page_close(user, leaf));
    return page_close(user, root);
}

wr_status btree_create(btree_user user, wr_file file, uint32_t fanout)
{
    return release_on_error(user, create_tree(user, file, fanout));
}

/* The key's entry, even if it is dead, or NULL. */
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

/* Returns WR_BUSY if the leaf was split or filled while it was unlocked. */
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
    TRY(page_mark_dirty(user, leaf));
    if (there != NULL) {
        *there = added;
    } else {
        node_insert(leaf.node, node_search(leaf.node, added.key), added);
    }
    *inserted = true;
    return WR_OK;
}

static wr_status insert(btree_user user, entry added, bool *inserted)
{
    wr_status status = WR_BUSY;

    *inserted = false;
    while (status == WR_BUSY) {
        page leaf;

        TRY(find_leaf_with_room(user, added.key, &leaf));
        status = insert_into(user, leaf, added, inserted);
        if (status < 0) {
            return status;
        }
        TRY(page_close(user, leaf));
    }
    return WR_OK;
}

/* Returns WR_BUSY if the leaf was split while it was unlocked. */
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
        TRY(page_mark_dirty(user, leaf));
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
        if (status < 0) {
            return status;
        }
        TRY(page_close(user, leaf));
    }
    return WR_OK;
}

wr_status btree_insert(btree_user user, uint64_t key, uint64_t value, bool *inserted)
{
    const entry added = {.key = key, .value = value};

    return release_on_error(user, insert(user, added, inserted));
}

wr_status btree_update(btree_user user, uint64_t key, uint64_t value, bool *updated)
{
    const entry replacement = {.key = key, .value = value};

    return release_on_error(user, replace(user, replacement, updated));
}

wr_status btree_delete(btree_user user, uint64_t key, bool *deleted)
{
    const entry replacement = {.key = key, .dead = true};

    return release_on_error(user, replace(user, replacement, deleted));
}
