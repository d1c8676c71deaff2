/*
 * An insert into a full leaf goes down from the root, and splits each full node on its way. So the
 * parent of a node that is split always has room, and no split has to go back up the tree.
 */
#include <string.h>

#include "node.h"

static bool is_full(btree_user user, page held)
{
    return held.node->count == user.tree->fanout;
}

/* Moves the entries from `slot` on to a new node, which takes over the end of the range. */
static void move_tail(node *from, uint32_t slot, node *to)
{
    to->level = from->level;
    to->last = from->last;
    to->count = from->count - slot;
    memcpy(to->entries, &from->entries[slot], to->count * sizeof(entry));
    from->count = slot;
}

/* Moves the root's entries to a new, only child, which can then be split like any other node. */
static wr_status grow_root(btree_user user, page root)
{
    page child;

    TRY(page_make(user, &child));
    TRY(page_mark_dirty(user, root));
    move_tail(root.node, 0, child.node);
    root.node->level++;
    node_insert(root.node, 0, (entry){.key = 0, .value = child.node->block});
    return page_close(user, child);
}

/* The steps that can fail come before the first entry moves, so an error leaves the tree sound. */
static wr_status split(btree_user user, page parent, uint32_t slot, page left)
{
    page right;

    TRY(page_make(user, &right));
    TRY(page_mark_dirty(user, left));
    TRY(page_mark_dirty(user, parent));
    move_tail(left.node, left.node->count / 2, right.node);
    const uint64_t boundary = right.node->entries[0].key;

    left.node->last = boundary - 1;
    node_insert(parent.node, slot + 1, (entry){.key = boundary, .value = right.node->block});
    return page_close(user, right);
}

static bool covers_and_has_room(btree_user user, page held, uint64_t key)
{
    return key <= held.node->last && !is_full(user, held);
}

/* The parent's lock is shared before and after. Somebody else may split the child first. */
static wr_status split_child(btree_user user, page parent, uint64_t key)
{
    TRY(page_make_exclusive(user, parent));
    if (covers_and_has_room(user, parent, key)) {
        const uint32_t slot = node_child_slot(parent.node, key);
        page child;

        TRY(page_open(user, parent.node->entries[slot].value, WR_LOCK_EXCLUSIVE, &child));
        if (is_full(user, child)) {
            TRY(split(user, parent, slot, child));
        }
        TRY(page_close(user, child));
    }
    /* Readers come back in, and the insert goes on from here instead of from the root. */
    return wr_downgrade_lock(user.backend, parent.buffer);
}

static wr_status open_root_with_room(btree_user user, page *root)
{
    TRY(page_open(user, ROOT, WR_LOCK_SHARED, root));
    if (!is_full(user, *root)) {
        return WR_OK;
    }
    TRY(page_make_exclusive(user, *root));
    if (is_full(user, *root)) {
        TRY(grow_root(user, *root));
    }
    return wr_downgrade_lock(user.backend, root->buffer);
}

wr_status find_leaf_with_room(btree_user user, uint64_t key, page *found)
{
    TRY(page_find(user, key, 0, found));
    if (!is_full(user, *found)) {
        return WR_OK;
    }
    TRY(page_close(user, *found));
    TRY(open_root_with_room(user, found));
    while (found->node->level > 0) {
        const page parent = *found;
        page child;

        TRY(page_open(user, node_child_block(parent.node, key), WR_LOCK_SHARED, &child));
        if (!is_full(user, child)) {
            *found = child;
            TRY(page_close(user, parent));
            continue;
        }
        TRY(page_close(user, child));
        TRY(split_child(user, parent, key));
        if (!covers_and_has_room(user, parent, key)) {
            TRY(page_close(user, parent));
            TRY(open_root_with_room(user, found));
        }
    }
    return WR_OK;
}
