#include "sqlite/walk.h"

#include <stdlib.h>

static bool is_child(const struct node *node, int32_t index)
{
    return index >= 0 && index < node->count;
}

/* Adds a level to the top of the path. The longer the walk has been, the more that is worth. */
static bool climb(struct walk *walk, struct tree *tree)
{
    uint32_t tries = 4 + walk->strides / 8;
    int32_t index;
    if (walk->levels == MAX_LEVELS) {
        return false;
    }
    uint32_t top = walk->path[walk->levels - 1].page;
    const struct node *node = tree_parent(tree, top, walk->is_index, &tries, &index);
    if (node) {
        walk->path[walk->levels++] = (struct level){.page = node->page, .index = index};
    }
    return node;
}

/* So that the walk finds interior pages ready when it gets to them. */
static void ask_for_siblings(struct store *store, int32_t direction, struct level *level,
                             const struct node *node, int32_t wanted)
{
    while (level->asked_beyond < wanted) {
        int32_t index = level->index + direction * (level->asked_beyond + 1);
        if (!is_child(node, index)) {
            return;
        }
        store_ask(store, node->children[index]);
        level->asked_beyond++;
    }
}

struct stride walk_on(struct walk *walk, struct tree *tree, uint32_t window)
{
    int32_t direction = walk->direction;
    uint32_t height = 0;
    const struct node *node = tree_node(tree, walk->path[0].page);
    int32_t parents_in_window = node ? (int32_t)window / node->count : 0;
    while (node && !is_child(node, walk->path[height].index + direction)) {
        if (++height == walk->levels && !climb(walk, tree)) {
            return (struct stride){0};
        }
        node = tree_node(tree, walk->path[height].page);
    }
    struct level *level = &walk->path[height];
    struct stride stride = {.page = level->page, .cell = (uint32_t)level->index - (direction < 0)};
    level->index += direction;
    level->asked_beyond -= level->asked_beyond > 0;
    for (; node && height > 0; height--) {
        int32_t siblings = height == 1 ? parents_in_window + 1 : 1;
        ask_for_siblings(tree->store, direction, level, node, window > 0 ? siblings : 0);
        uint32_t page = node->children[level->index];
        node = tree_node(tree, page);
        level--;
        *level = (struct level){page, node ? first_child(node, direction) : 0, 0};
    }
    if (node && stride.page != level->page) {
        walk->parents++;
        walk->their_leaves += (uint32_t)node->count;
    }
    stride.leaf = node ? node->children[level->index] : 0;
    walk->strides++;
    return stride;
}

uint64_t walk_leaves_to_come(struct walk *walk, struct tree *tree)
{
    uint64_t leaves = 0;
    uint64_t under_a_child = 1;
    for (uint32_t height = 0; height < walk->levels || climb(walk, tree); height++) {
        const struct node *node = tree_node(tree, walk->path[height].page);
        if (!node || under_a_child > UINT32_MAX) {
            break;
        }
        int32_t last = first_child(node, -walk->direction);
        leaves += under_a_child * (uint64_t)abs(last - walk->path[height].index);
        under_a_child *= height == 0 ? walk->their_leaves / walk->parents : (uint64_t)node->count;
    }
    return leaves;
}
