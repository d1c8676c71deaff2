#include "sqlite/index_scans.h"

#include <stdlib.h>
#include <string.h>

#include "sqlite/index_scan.h"

#define MAX_INDEX_SCANS 4U
/* A join's inner loops may read this many leaves for one row of its outer loop. */
#define MOST_STRANGERS 1024U

struct pursuit {
    struct tables tables;
    struct index_scan *all[MAX_INDEX_SCANS]; /* each NULL until it is needed */
    struct marks marks;
    struct shelf shelf;
    uint8_t spare[]; /* two pages */
};

void index_scans_free(struct index_scans *scans)
{
    struct pursuit *pursuit = scans->pursuit;
    if (pursuit) {
        for (uint32_t i = 0; i < MAX_INDEX_SCANS; i++) {
            free(pursuit->all[i]);
        }
        free(pursuit->shelf.copies);
        free(pursuit);
    }
}

static bool is_running(const struct index_scan *scan)
{
    return scan && scan->table.root != 0 && scan->strangers < MOST_STRANGERS;
}

void index_scans_end(struct index_scans *scans)
{
    struct pursuit *pursuit = scans->pursuit;
    if (pursuit) {
        for (uint32_t i = 0; i < MAX_INDEX_SCANS && pursuit->all[i]; i++) {
            pursuit->all[i]->table.root = 0;
        }
        marks_forget_asked(&pursuit->marks);
        shelf_empty(&pursuit->shelf);
    }
}

bool index_scans_note(struct index_scans *scans, uint32_t page)
{
    return scans->pursuit && marks_note_read(&scans->pursuit->marks, page);
}

/* A scan that could not find the next leaf has just been found there, and has earned its window. */
static bool is_resumed_by(const struct index_scan *scan, struct table table, int32_t direction)
{
    return is_running(scan) && index_scan_is_spent(scan) && scan->table.root == table.root &&
           scan->entries.direction == direction && scan->strangers <= TRAIL_VISITS;
}

/* The place of the scan that this one resumes; or else a free one; or else the longest idle. */
static struct index_scan **place_for(struct pursuit *pursuit, struct table table, int32_t direction)
{
    struct index_scan **chosen = NULL;
    for (struct index_scan **place = pursuit->all; place < pursuit->all + MAX_INDEX_SCANS;
         place++) {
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

/* `bytes` are those of `leaf`. */
static void begin(struct pursuit *pursuit, const struct streak *streak, uint32_t leaf,
                  const uint8_t *bytes)
{
    struct tree *tree = pursuit->marks.tree;
    size_t size = tree->store->geometry.page_size;
    const struct visit *visit = &streak->visit;
    struct table table =
        tables_find(&pursuit->tables, tree, visit->page, visit->span.first, pursuit->spare + size);
    if (table.depth == 0) {
        return;
    }
    struct index_scan **place = place_for(pursuit, table, streak->direction);
    uint32_t earned = is_resumed_by(*place, table, streak->direction) ? (*place)->evidence : 0;
    struct index_scan *scan = *place ? *place : malloc(sizeof *scan + size);
    if (scan) {
        *place = scan;
        scan->marks = &pursuit->marks;
        scan->shelf = &pursuit->shelf;
        memcpy(scan->leaf, bytes, size);
        index_scan_start(scan, table, leaf, streak, streak->rows + earned);
    }
}

static void examine(struct index_scans *scans, uint32_t leaf)
{
    struct store *store = scans->tree->store;
    if (!scans->pursuit) {
        scans->pursuit = calloc(1, sizeof *scans->pursuit + 2 * (size_t)store->geometry.page_size);
    }
    struct pursuit *pursuit = scans->pursuit;
    if (!pursuit || !store_load(store, leaf, pursuit->spare)) {
        return;
    }
    pursuit->marks.tree = scans->tree;
    struct streak streak = trail_examine(scans->trail, &pursuit->marks, pursuit->spare);
    if (streak.rows > 0) {
        begin(pursuit, &streak, leaf, pursuit->spare);
    }
}

bool index_scans_follow(struct index_scans *scans, uint32_t page, const uint8_t *bytes, bool cold)
{
    if (scans->trail->lead_count == 0) {
        return false;
    }
    const struct visit visit = {.span = leaf_span(bytes, scans->tree->store->geometry),
                                .page = page};
    struct index_scan *nearest = NULL;
    uint32_t least = NOT_COMING;
    for (uint32_t i = 0; scans->pursuit && i < MAX_INDEX_SCANS; i++) {
        struct index_scan *scan = scans->pursuit->all[i];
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
    uint32_t lead = trail_visit(scans->trail, visit, cold);
    if (lead != 0) {
        examine(scans, lead);
    }
    return false;
}
