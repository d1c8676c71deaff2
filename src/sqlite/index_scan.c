#include "sqlite/index_scan.h"

/* A query that stops soon after the window opens has paid for it in vain, and many stop at 25. */
#define ROWS_TO_CONVINCE 26U
#define FIRST_WINDOW 4U
#define GENTLE_ROWS 12U
/* Each batch costs a call to the kernel and a signal to the disk. */
#define BATCHES_IN_WINDOW 4U
#define BATCHES_WHEN_BEHIND 16U
/* The window closes on a query that leaves more than one leaf in this many unread. */
#define ROWS_PER_WASTED 10U
/* How many unread leaves a visit may pass over, and still be this scan's. */
#define REACH 8U
/* The same for leaves of any kind. */
#define FARTHEST 64U
/* Asking again for a leaf that SQLite has cached costs little, and seldom a read of the disk. */
#define REREADS_PER_CACHED 2U
#define REREADS_TO_CONVINCE 2U
#define MOST_REREADS 32U

static struct store *store_of(const struct index_scan *scan)
{
    return scan->marks->tree->store;
}

/* Leaves take half of the pace's limit, and the pages that lead to later ones the other half. */
static uint32_t widest_window(const struct index_scan *scan)
{
    return (pace_limit(store_of(scan)) + 1) / 2;
}

/* NULL if it cannot be listed yet. Those before it have been. */
static struct row *row_at(struct index_scan *scan, uint32_t distance)
{
    struct row *row = &scan->rows[(scan->taken + distance) % COMING_ROWS];
    struct entry entry;
    if (distance < scan->listed - scan->taken) {
        return row;
    }
    if (distance == COMING_ROWS || !entries_next(&scan->entries, scan->marks, &entry)) {
        return NULL;
    }
    *row = (struct row){entry, scan->table.root, (uint8_t)scan->table.depth, 0, false, false};
    scan->listed++;
    return row;
}

/* Goes as far as the pages at hand allow. Returns the one that it lacks, or else 0. */
static uint32_t approach_leaf(struct index_scan *scan, struct row *row)
{
    const uint8_t *bytes;
    marks_complete(scan->marks, &row->entry);
    if (!row->entry.is_known) {
        row->page = row->entry.next != 0 ? row->page : 0;
        return row->entry.next;
    }
    while (row->depth > 0 && (bytes = shelf_page(scan->shelf, scan->marks, row->page))) {
        row->page = table_branch(bytes, store_of(scan)->geometry, 0, row->entry.rowid).child;
        row->depth--;
    }
    return row->depth > 0 ? row->page : 0;
}

static bool has_found_leaf(const struct row *row)
{
    return row->entry.is_known && row->depth == 0;
}

/* A leaf that SQLite has read before may be in its cache, and then it is rightly passed over. */
static bool is_waste_if_passed(const struct index_scan *scan, const struct row *row)
{
    return !has_found_leaf(row) || !marks_was_read(scan->marks, row->page);
}

/* False if the kernel turns out to have the pages already. */
static bool ask_for_row(struct index_scan *scan, struct row *row, bool is_near)
{
    uint32_t lacking = approach_leaf(scan, row);
    uint32_t page = lacking != 0 ? lacking : row->page;
    bool is_needed = page != 0 && !marks_is_asked(scan->marks, page);
    if (lacking == 0 && marks_was_read(scan->marks, page)) {
        is_needed = is_needed && scan->rereads >= REREADS_TO_CONVINCE;
    }
    if (lacking == 0 && is_needed && !is_near) {
        return true;
    }
    row->is_done = lacking == 0;
    row->has_asked = row->is_done && is_needed;
    row->cost += is_needed && row->cost < UINT8_MAX;
    return !is_needed || marks_ask(scan->marks, &scan->pace, page);
}

/* Rows that share a leaf count as one. False as ask_for_row is. */
static bool refill(struct index_scan *scan)
{
    uint32_t window = scan->pace.window;
    /* The rest of the limit is for the index's own pages. */
    uint32_t limit = pace_limit(store_of(scan)) - pace_limit(store_of(scan)) / 4;
    uint32_t leaves = 0;
    uint32_t pages = 0;
    uint32_t last_leaf = 0;
    bool is_behind = false;
    struct row *row;
    store_collect(store_of(scan));
    for (uint32_t i = 0; leaves < 2 * window && pages < limit && (row = row_at(scan, i)); i++) {
        if (!row->is_done && !marks_may_ask(scan->marks)) {
            scan->until_refill = leaves / BATCHES_IN_WINDOW;
            return true;
        }
        if (!row->is_done && !ask_for_row(scan, row, leaves < window)) {
            return false;
        }
        is_behind = is_behind || (!row->is_done && leaves < window / 2);
        leaves += !has_found_leaf(row) || row->page != last_leaf;
        last_leaf = row->page;
        pages += row->cost;
    }
    /* A row gets one page further at each refill, so those that lag need them sooner. */
    is_behind = is_behind || (leaves < window && pages < limit);
    scan->until_refill = window / (is_behind ? BATCHES_WHEN_BEHIND : BATCHES_IN_WINDOW);
    return entries_ask(&scan->entries, scan->marks, &scan->pace, window);
}

/* It grows by one for each row at first, and then by two. */
static uint32_t window_for(uint32_t evidence)
{
    if (evidence < ROWS_TO_CONVINCE) {
        return 0;
    }
    uint32_t rows = evidence - ROWS_TO_CONVINCE;
    return FIRST_WINDOW + 2 * rows - smaller(rows, GENTLE_ROWS);
}

static void adjust(struct index_scan *scan, uint32_t gained, uint32_t lost)
{
    uint32_t widest = widest_window(scan);
    uint32_t evidence = smaller(scan->evidence + gained, ROWS_TO_CONVINCE + widest);
    if (lost > evidence) {
        scan->table.root = 0;
        return;
    }
    scan->evidence = evidence - lost;
    scan->pace.window = smaller(window_for(scan->evidence), widest);
    if (scan->until_refill > 0) {
        scan->until_refill--;
    } else if (scan->pace.window > 0 && !refill(scan)) {
        scan->table.root = 0;
    }
}

void index_scan_start(struct index_scan *scan, struct table table, uint32_t leaf,
                      const struct streak *streak, uint32_t evidence)
{
    scan->table = table;
    scan->last_leaf = 0;
    scan->evidence = scan->rereads = scan->until_refill = scan->strangers = scan->taken =
        scan->listed = 0;
    scan->pace = pace_start(store_of(scan), 0);
    entries_start(&scan->entries, scan->marks->tree, leaf, scan->leaf, streak->cell,
                  streak->direction);
    adjust(scan, evidence, 0);
}

static bool is_visited(const struct row *row, struct visit visit)
{
    if (has_found_leaf(row)) {
        return row->page == visit.page;
    }
    uint64_t rowid = row->entry.rowid;
    return row->entry.is_known && visit.span.first <= rowid && rowid <= visit.span.last;
}

uint32_t index_scan_distance(struct index_scan *scan, struct visit visit)
{
    uint32_t wasted = 0;
    uint32_t leaves = 0;
    uint32_t last_leaf = 0;
    struct row *row;
    for (uint32_t i = 0; wasted <= REACH && leaves <= FARTHEST && (row = row_at(scan, i)); i++) {
        approach_leaf(scan, row);
        if (is_visited(row, visit)) {
            return i;
        }
        wasted += is_waste_if_passed(scan, row);
        leaves += row->page != last_leaf;
        last_leaf = row->page;
    }
    return NOT_COMING;
}

bool index_scan_advance(struct index_scan *scan, uint32_t distance, bool cold)
{
    uint32_t wasted = 0;
    for (; distance > 0; distance--) {
        const struct row *row = &scan->rows[scan->taken++ % COMING_ROWS];
        if (is_waste_if_passed(scan, row)) {
            wasted++;
        } else if (row->page != scan->last_leaf) {
            scan->rereads -= smaller(REREADS_PER_CACHED, scan->rereads);
        }
    }
    const struct row *row = &scan->rows[scan->taken++ % COMING_ROWS];
    bool was_asked = row->has_asked;
    scan->last_leaf = row->page;
    scan->rereads += cold && scan->marks->was_reread && scan->rereads < MOST_REREADS;
    scan->strangers = 0;
    adjust(scan, cold || was_asked, wasted * ROWS_PER_WASTED);
    return was_asked;
}
