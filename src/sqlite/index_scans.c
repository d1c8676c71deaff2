#include "sqlite/index_scans.h"

#include <stdlib.h>

#include "sqlite/index_scan.h"

#define MAX_INDEX_SCANS 4U
/* A join's inner loops may read this many leaves for one row of its outer loop. */
#define MOST_STRANGERS 1024U

struct index_scans {
    struct trail *trail;
    struct tables tables;
    struct index_scan *all[MAX_INDEX_SCANS]; /* each NULL until it is needed */
    struct marks marks;
    struct shelf shelf;
    uint8_t spare[]; /* one page */
};

struct index_scans *index_scans_make(struct tree *tree, struct trail *trail)
{
    struct index_scans *scans = calloc(1, sizeof *scans + tree->store->geometry.page_size);
    if (scans) {
        scans->trail = trail;
        scans->marks.tree = tree;
    }
    return scans;
}

void index_scans_free(struct index_scans *scans)
{
    if (!scans) {
        return;
    }
    for (uint32_t i = 0; i < MAX_INDEX_SCANS; i++) {
        free(scans->all[i]);
    }
    free(scans->shelf.copies);
    free(scans);
}

static bool is_running(const struct index_scan *scan)
{
    return scan && scan->table.root != 0 && scan->strangers < MOST_STRANGERS;
}

void index_scans_end(struct index_scans *scans)
{
    for (uint32_t i = 0; i < MAX_INDEX_SCANS && scans->all[i]; i++) {
        scans->all[i]->table.root = 0;
    }
    marks_forget_asked(&scans->marks);
    shelf_empty(&scans->shelf);
}

bool index_scans_note(struct index_scans *scans, uint32_t page)
{
    return marks_note_read(&scans->marks, page);
}

/* A scan that could not find the next leaf has just been found there, and has earned its window. */
static bool is_resumed_by(const struct index_scan *scan, struct table table, int32_t direction)
{
    return is_running(scan) && index_scan_is_spent(scan) && scan->table.root == table.root &&
           scan->entries.direction == direction && scan->strangers <= TRAIL_VISITS;
}

/* The place of the scan that this one resumes; or else a free one; or else the longest idle. */
static struct index_scan **place_for(struct index_scans *scans, struct table table,
                                     int32_t direction)
{
    struct index_scan **chosen = NULL;
    for (struct index_scan **place = scans->all; place < scans->all + MAX_INDEX_SCANS; place++) {
        if (is_resumed_by(*place, table, direction)) {
            return place;
        }
        if (!chosen || (is_running(*chosen) &&
                        (!is_running(*place) || (*place)->strangers > (*chosen)->strangers))) {
            chosen = place;
        }
    }
    return chosen;
}

static void begin(struct index_scans *scans, const struct streak *streak)
{
    struct tree *tree = scans->marks.tree;
    const struct visit *visit = &streak->visit;
    struct table table =
        tables_find(&scans->tables, tree, visit->page, visit->span.first, scans->spare);
    if (table.depth == 0) {
        return;
    }
    struct index_scan **place = place_for(scans, table, streak->direction);
    uint32_t earned = is_resumed_by(*place, table, streak->direction) ? (*place)->evidence : 0;
    *place = *place ? *place : malloc(sizeof **place + tree->store->geometry.page_size);
    if (!*place) {
        return;
    }
    (*place)->table.root = 0;
    (*place)->marks = &scans->marks;
    (*place)->shelf = &scans->shelf;
    if (store_load(tree->store, streak->leaf, (*place)->leaf)) {
        index_scan_start(*place, table, streak, streak->rows + earned);
    }
}

bool index_scans_follow(struct index_scans *scans, uint32_t page, const uint8_t *bytes, bool cold)
{
    const struct visit visit = {leaf_span(bytes, scans->marks.tree->store->geometry), page};
    struct index_scan *nearest = NULL;
    uint32_t least = NOT_COMING;
    for (uint32_t i = 0; i < MAX_INDEX_SCANS; i++) {
        struct index_scan *scan = scans->all[i];
        if (is_running(scan)) {
            uint32_t distance = index_scan_distance(scan, visit);
            nearest = distance < least ? scan : nearest;
            least = smaller(distance, least);
            scan->strangers++;
        }
    }
    if (nearest) {
        return index_scan_advance(nearest, least, cold);
    }
    struct streak streak = trail_visit(scans->trail, &scans->marks, visit, cold, scans->spare);
    if (streak.rows > 0) {
        begin(scans, &streak);
    }
    return false;
}
