#include "sqlite/tree.h"

#include <wchar.h>

static uint32_t most_children(const struct store *store)
{
    return MAX_CHILDREN(store->geometry.page_size);
}

size_t tree_memory_size(const struct store *store)
{
    return store->geometry.page_size + sizeof(uint32_t) * TREE_NODES * most_children(store);
}

void tree_init(struct tree *tree, struct store *store, struct sightings *sightings, void *memory)
{
    *tree = (struct tree){.store = store, .sightings = sightings, .scratch = memory};
    uint32_t *children = (uint32_t *)memory + store->geometry.page_size / sizeof(uint32_t);
    for (size_t i = 0; i < TREE_NODES; i++) {
        tree->nodes[i].children = children + i * most_children(store);
    }
}

static struct node *decoded(struct tree *tree, uint32_t page)
{
    for (struct node *node = tree->nodes; node < tree->nodes + TREE_NODES; node++) {
        if (node->page == page) {
            return node;
        }
    }
    return NULL;
}

static struct node *used(struct tree *tree, struct node *node)
{
    node->last_used = ++tree->clock;
    return node;
}

static struct node *least_used(struct tree *tree)
{
    struct node *least = tree->nodes;
    for (struct node *node = least; node < tree->nodes + TREE_NODES; node++) {
        least = node->last_used < least->last_used ? node : least;
    }
    return least;
}

void tree_forget(struct tree *tree, uint32_t page)
{
    struct node *node = decoded(tree, page);
    if (node) {
        *node = (struct node){.children = node->children};
    }
}

struct node *tree_learn(struct tree *tree, uint32_t page, const uint8_t *bytes)
{
    tree_forget(tree, page);
    struct node *node = least_used(tree);
    const struct store *store = tree->store;
    uint32_t count = page_children(bytes, store->geometry, node->children, most_children(store));
    *node = (struct node){
        .page = count ? page : 0, .count = (int32_t)count, .children = node->children};
    return count ? used(tree, node) : NULL;
}

struct node *tree_node(struct tree *tree, uint32_t page)
{
    if (page == 0) {
        return NULL;
    }
    struct node *node = decoded(tree, page);
    if (node) {
        return used(tree, node);
    }
    bool loaded = store_load(tree->store, page, tree->scratch);
    return loaded ? tree_learn(tree, page, tree->scratch) : NULL;
}

static bool has_child(const struct node *node, uint32_t child, int32_t *index)
{
    /* The C library's vectorised search for 32 bits. */
    _Static_assert(sizeof(wchar_t) == sizeof child, "wmemchr must compare page numbers");
    const wchar_t *children = (const wchar_t *)node->children;
    const wchar_t *found = wmemchr(children, (wchar_t)child, (size_t)node->count);
    if (found) {
        *index = (int32_t)(found - children);
    }
    return found;
}

struct node *tree_parent(struct tree *tree, uint32_t child, bool is_index, uint32_t *tries,
                         int32_t *index)
{
    for (struct node *node = tree->nodes; node < tree->nodes + TREE_NODES; node++) {
        if (has_child(node, child, index)) {
            return used(tree, node);
        }
    }
    struct sightings *sightings = tree->sightings;
    uint32_t count = sightings->count[is_index];
    uint32_t known = count < TREE_SIGHTINGS ? count : TREE_SIGHTINGS;
    for (uint32_t looked = 0; looked < known && *tries > 0; looked++) {
        uint32_t age = sightings->recalled[is_index]++ % known;
        uint32_t page = sightings->pages[is_index][(count - 1 - age) % TREE_SIGHTINGS];
        if (decoded(tree, page)) {
            if (looked >= TREE_NODES) {
                break; /* a few pages, sighted over and over */
            }
            continue;
        }
        --*tries;
        struct node *node = tree_node(tree, page);
        if (node && has_child(node, child, index)) {
            return node;
        }
    }
    return NULL;
}
