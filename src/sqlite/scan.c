#include "sqlite/scan.h"

#include <stdlib.h>

#define RUN_TO_START 3U
#define FIRST_WINDOW 4U
/* Leaves in SQLite's own cache or in the WAL are never seen. */
#define UNSEEN_GAP 1U
#define MAX_WARM_GAP 16U
/* Reading a sighted page again costs about a fortieth of a wait for the disk. */
#define WAITS_PER_TRY 8U
#define MAX_CREDIT (4U * WAITS_PER_TRY)

void scans_init(struct scans *scans, struct tree *tree)
{
    *scans = (struct scans){.tree = tree, .credit = 2 * WAITS_PER_TRY};
}

void scans_free(struct scans *scans)
{
    free(scans->all);
}

void scans_end(struct scans *scans)
{
    for (uint32_t i = 0; scans->all && i < MAX_SCANS; i++) {
        scans->all[i].direction = 0;
        scans->all[i].last_used = 0;
    }
}

static void refill(struct scans *scans, struct scan *scan)
{
    struct store *store = scans->tree->store;
    scan->last_used = ++scans->clock;
    if (!pace_is_due(&scan->pace, scan->asked - scan->taken)) {
        return;
    }
    while (!scan->at_end && scan->asked - scan->taken < scan->pace.window) {
        uint32_t leaf = walk_on(&scan->walk, scans->tree, scan->pace.window).leaf;
        if (leaf == 0) {
            scan->at_end = true;
        } else if (pace_ask(&scan->pace, store, leaf)) {
            scan->leaves[scan->asked++ % MAX_WINDOW] = leaf;
            if (read_around_step(&scan->around, store, leaf)) {
                read_around_consider(&scan->around, store,
                                     walk_leaves_to_come(&scan->walk, scans->tree));
            }
        } else {
            scan->pace.window = 0;
            scan->at_end = true;
        }
    }
}

bool scans_advance(struct scans *scans, uint32_t leaf, uint32_t reach)
{
    for (uint32_t i = 0; scans->all && i < MAX_SCANS; i++) {
        struct scan *scan = &scans->all[i];
        uint32_t ahead = scan->direction ? smaller(scan->asked - scan->taken, reach) : 0;
        for (uint32_t passed = 0; passed < ahead; passed++) {
            if (scan->leaves[(scan->taken + passed) % MAX_WINDOW] == leaf) {
                scan->leaf = leaf;
                scan->taken += passed + 1;
                pace_adjust(&scan->pace, scans->tree->store, 1, passed / 2);
                refill(scans, scan);
                return true;
            }
        }
    }
    return false;
}

uint32_t scan_open_next(struct scan *scan)
{
    if (scan->opened - scan->taken > scan->asked - scan->taken) {
        scan->opened = scan->taken;
    }
    bool more = scan->direction && scan->opened != scan->asked;
    return more ? scan->leaves[scan->opened++ % MAX_WINDOW] : 0;
}

/* Leaves that lie in order are known for a sweep before it starts: see sweep.h. */
static bool kernel_reads_ahead(const struct store *store, const struct node *node, int32_t index,
                               int32_t direction)
{
    int32_t last = index + 32 < node->count ? index + 32 : node->count - 1;
    int32_t first = last > 32 ? last - 32 : 0;
    int32_t adjacent = 0;
    for (int32_t i = first; i < last; i++) {
        adjacent += node->children[i + 1] - node->children[i] == 1;
    }
    return direction > 0 && 8 * adjacent >= 7 * (last - first) && store_trusts_kernel(store);
}

static void begin(struct scans *scans, struct scan *scan, const struct node *node, struct walk walk,
                  uint32_t window)
{
    struct store *store = scans->tree->store;
    if (kernel_reads_ahead(store, node, walk.path[0].index, walk.direction)) {
        return;
    }
    scan->direction = walk.direction;
    scan->at_end = false;
    scan->leaf = node->children[walk.path[0].index];
    scan->taken = scan->asked = scan->opened = 0;
    scan->pace = pace_start(store, window);
    scan->walk = walk;
    scan->around = (struct read_around){0};
    refill(scans, scan);
}

/* A scan that could not find the next parent goes on when SQLite has found it. */
static bool resume(struct scans *scans, const struct node *node, int32_t index, bool is_index)
{
    for (uint32_t i = 0; scans->all && i < MAX_SCANS; i++) {
        struct scan *scan = &scans->all[i];
        if (scan->direction && scan->at_end && scan->taken == scan->asked &&
            scan->pace.window > FIRST_WINDOW && index == first_child(node, scan->direction)) {
            begin(scans, scan, node, walk_from(node, index, scan->direction, is_index),
                  scan->pace.window / 2 + 1);
            return true;
        }
    }
    return false;
}

static struct scan *least_used(struct scans *scans)
{
    if (!scans->all) {
        scans->all = calloc(MAX_SCANS, sizeof *scans->all);
        return scans->all;
    }
    struct scan *least = scans->all;
    for (struct scan *scan = least; scan < scans->all + MAX_SCANS; scan++) {
        least = scan->last_used < least->last_used ? scan : least;
    }
    return least;
}

static void extend_run(struct run *run, int32_t index, uint32_t warm_reads)
{
    int32_t direction = index > run->index ? 1 : -1;
    uint32_t step = (uint32_t)abs(index - run->index);
    uint32_t longest = 1 + UNSEEN_GAP + smaller(warm_reads - run->clock, MAX_WARM_GAP);
    uint32_t length = 1;
    if (run->length > 0 && step > 0 && step <= longest) {
        length = direction == run->direction ? run->length + 1 : 2;
    }
    *run = (struct run){index, direction, length, warm_reads};
}

void scans_detect(struct scans *scans, uint32_t leaf, bool is_index, uint32_t warm_reads)
{
    scans->credit = smaller(scans->credit + 1, MAX_CREDIT);
    uint32_t tries = scans->credit / WAITS_PER_TRY;
    int32_t index;
    struct node *node = tree_parent(scans->tree, leaf, is_index, &tries, &index);
    scans->credit = tries * WAITS_PER_TRY + scans->credit % WAITS_PER_TRY;
    if (!node || resume(scans, node, index, is_index)) {
        return;
    }
    extend_run(&node->run, index, warm_reads);
    struct scan *scan = node->run.length >= RUN_TO_START ? least_used(scans) : NULL;
    if (scan) {
        node->run.length = 0;
        begin(scans, scan, node, walk_from(node, index, node->run.direction, is_index),
              FIRST_WINDOW);
    }
}
