#include "sqlite/entries.h"

/* The parent is among the index pages that were sighted last, unless SQLite has long had it. */
#define TRIES_FOR_PARENT 16U

void entries_start(struct entries *entries, struct tree *tree, uint32_t page, uint8_t *leaf,
                   int32_t cell, int32_t direction)
{
    uint32_t tries = TRIES_FOR_PARENT;
    int32_t index;
    const struct node *parent = tree_parent(tree, page, true, &tries, &index);
    if (parent) {
        entries->walk = walk_from(parent, index, direction, true);
    }
    entries->can_walk = parent;
    entries->direction = direction;
    entries->cell = cell + direction;
    entries->cells = (int32_t)cell_count(leaf, tree->store->geometry, 0);
    entries->is_between = false;
    entries->entered = entries->asked = entries->found = 0;
    entries->leaf = leaf;
}

/* The ring has room. */
static bool find_leaf(struct entries *entries, struct tree *tree, uint32_t window)
{
    if (!entries->can_walk) {
        return false;
    }
    struct stride stride = walk_on(&entries->walk, tree, window);
    entries->can_walk = stride.leaf != 0 && store_load(tree->store, stride.page, tree->scratch);
    if (entries->can_walk) {
        struct entry before = index_entry(tree->scratch, tree->store->geometry, stride.cell);
        entries->coming[entries->found++ % COMING_LEAVES] =
            (struct coming_leaf){before, stride.leaf};
    }
    return entries->can_walk;
}

static bool enter_leaf(struct entries *entries, struct marks *marks, uint32_t page)
{
    if (!marks_load(marks, page, entries->leaf)) {
        return false;
    }
    entries->cells = (int32_t)cell_count(entries->leaf, marks->tree->store->geometry, 0);
    entries->cell = entries->direction > 0 ? 0 : entries->cells - 1;
    entries->is_between = false;
    entries->asked += entries->asked == entries->entered;
    entries->entered++;
    return true;
}

bool entries_next(struct entries *entries, struct marks *marks, struct entry *entry)
{
    while (entries->cell < 0 || entries->cell >= entries->cells) {
        if (entries->entered == entries->found && !find_leaf(entries, marks->tree, 0)) {
            return false;
        }
        const struct coming_leaf *coming = &entries->coming[entries->entered % COMING_LEAVES];
        if (!entries->is_between) {
            entries->is_between = true;
            *entry = coming->before;
            return true;
        }
        if (!enter_leaf(entries, marks, coming->page)) {
            return false;
        }
    }
    *entry = index_entry(entries->leaf, marks->tree->store->geometry, (uint32_t)entries->cell);
    entries->cell += entries->direction;
    return true;
}

bool entries_ask(struct entries *entries, struct marks *marks, struct pace *pace, uint32_t count)
{
    uint32_t left =
        (uint32_t)(entries->direction > 0 ? entries->cells - entries->cell : entries->cell + 1);
    uint32_t leaves = left > count ? 0 : (count - left) / ((uint32_t)entries->cells + 1) + 1;
    /* All else waits for the next leaf, so make sure that its mark has not been pushed out. */
    uint32_t next = entries->coming[entries->entered % COMING_LEAVES].page;
    if (entries->asked != entries->entered && !marks_was_read(marks, next) &&
        !marks_ask(marks, pace, next)) {
        return false;
    }
    while (entries->asked - entries->entered < smaller(leaves, COMING_LEAVES)) {
        if (entries->asked == entries->found && !find_leaf(entries, marks->tree, leaves)) {
            break;
        }
        if (!marks_ask(marks, pace, entries->coming[entries->asked++ % COMING_LEAVES].page)) {
            return false;
        }
    }
    return true;
}
