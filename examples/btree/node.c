/* Searching a node, and pinning, locking and changing its page. */
#include "node.h"

#include <string.h>

uint32_t btree_max_fanout(uint32_t block_size)
{
    return (uint32_t)((block_size - sizeof(node)) / sizeof(entry));
}

uint32_t node_search(const node *in, uint64_t key)
{
    uint32_t low = 0;
    uint32_t high = in->count;

    while (low < high) {
        const uint32_t middle = (low + high) / 2;

        if (in->entries[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint32_t node_child_slot(const node *parent, uint64_t key)
{
    const uint32_t first_above =
        key == BTREE_LAST_KEY ? parent->count : node_search(parent, key + 1);

    return first_above - 1;
}

wr_block node_child_block(const node *parent, uint64_t key)
{
    return parent->entries[node_child_slot(parent, key)].value;
}

void node_insert(node *into, uint32_t slot, entry added)
{
    memmove(&into->entries[slot + 1], &into->entries[slot], (into->count - slot) * sizeof added);
    into->entries[slot] = added;
    into->count++;
}

wr_status page_open(btree_user user, wr_block block, uint32_t mode, page *opened)
{
    TRY(wr_read_buffer(user.backend, user.tree->file, block, &opened->buffer));
    opened->node = wr_buffer_page(user.backend, opened->buffer);
    return wr_lock_buffer(user.backend, opened->buffer, mode);
}

wr_status page_make(btree_user user, page *made)
{
    const wr_block block = atomic_fetch_add(&user.tree->blocks, 1);

    TRY(wr_new_buffer(user.backend, user.tree->file, block, &made->buffer));
    made->node = wr_buffer_page(user.backend, made->buffer);
    made->node->block = block;
    return page_mark_dirty(user, *made);
}

wr_status page_close(btree_user user, page held)
{
    TRY(wr_unlock_buffer(user.backend, held.buffer));
    return wr_unpin_buffer(user.backend, held.buffer);
}

wr_status page_make_exclusive(btree_user user, page held)
{
    const wr_status status = wr_upgrade_lock(user.backend, held.buffer);

    if (status != WR_BUSY) {
        return status;
    }
    /* Unlock first: two holders of the shared lock would otherwise wait for each other. */
    TRY(wr_unlock_buffer(user.backend, held.buffer));
    return wr_lock_buffer(user.backend, held.buffer, WR_LOCK_EXCLUSIVE);
}

wr_status page_mark_dirty(btree_user user, page held)
{
    TRY(wr_mark_dirty(user.backend, held.buffer, 0));
    /* An engine with a log would append its record here, and use the record's end. */
    held.node->position = atomic_fetch_add(&user.tree->position, 1) + 1;
    return wr_mark_dirty(user.backend, held.buffer, held.node->position);
}

wr_status page_step_down(btree_user user, uint64_t key, page *held)
{
    const page parent = *held;

    /* The parent's lock keeps the child from splitting before it is locked. */
    TRY(page_open(user, node_child_block(parent.node, key), WR_LOCK_SHARED, held));
    return page_close(user, parent);
}
