/* What the tree's file holds, read behind the pool and without the tree's own code. */
#include <unistd.h>

#include "rig.h"

typedef struct {
    _Alignas(BLOCK) char bytes[BLOCK];
} frame;

typedef struct {
    tree_shape shape;
    uint64_t unjudged; /* the lowest key that has not been compared with the map */
} tree_walk;

static const node *read_node(wr_block block, frame *into)
{
    const node *found = (const node *)into->bytes;
    EQUAL(pread(rig->fd, into->bytes, BLOCK, (off_t)(block * BLOCK)), BLOCK);
    EQUAL(found->block, block);
    return found;
}

static void judge_absent_below(tree_walk *walk, uint64_t end)
{
    for (; walk->unjudged < end; walk->unjudged++) {
        map_judge(walk->unjudged, rig->versions[walk->unjudged], false, 0);
    }
}

static void judge_entry(tree_walk *walk, entry met)
{
    CHECK(met.dead || met.key < KEYS);
    walk->shape.dead += met.dead;
    if (!met.dead) {
        judge_absent_below(walk, met.key);
        map_judge(met.key, rig->versions[met.key], true, met.value);
        walk->unjudged++;
    }
}

static void visit(tree_walk *walk, wr_block block, uint32_t level, uint64_t first, uint64_t last)
{
    frame memory;
    const node *here = read_node(block, &memory);
    walk->shape.nodes++;
    EQUAL(here->level, level);
    EQUAL(here->last, last);
    AT_MOST(here->count, FANOUT);
    if (level > 0) {
        AT_LEAST(here->count, block == ROOT ? 1 : FANOUT / 2);
        EQUAL(here->entries[0].key, first);
    }
    for (uint32_t slot = 0; slot < here->count; slot++) {
        const entry met = here->entries[slot];
        const bool is_final = slot + 1 == here->count;
        CHECK(first <= met.key && met.key <= last);
        CHECK(is_final || met.key < here->entries[slot + 1].key);
        if (level == 0) {
            judge_entry(walk, met);
        } else {
            visit(walk, met.value, level - 1, met.key,
                  is_final ? last : here->entries[slot + 1].key - 1);
        }
    }
}

tree_shape file_check_tree(void)
{
    frame memory;
    tree_walk walk = {.shape.height = read_node(ROOT, &memory)->level + 1};
    visit(&walk, ROOT, walk.shape.height - 1, 0, BTREE_LAST_KEY);
    judge_absent_below(&walk, KEYS);
    return walk.shape;
}

void file_check_changes(wr_log_position first, wr_log_position end)
{
    for (wr_log_position position = first; position < end; position++) {
        frame memory;
        NAP_UNTIL(rig->changed[position] != 0);
        AT_LEAST(read_node(rig->changed[position] - 1, &memory)->position, position);
    }
}
