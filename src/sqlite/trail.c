#include "sqlite/trail.h"

#define LEAST_STREAK 3U
/* An examination costs about a third of a wait for the disk. */
#define FREE_EXAMINATIONS 4U
#define WAITS_PER_EXAMINATION 32U
#define MOST_PATIENCE 64U
#define NEVER_VISITED UINT32_MAX

void trail_note_index_leaf(struct trail *trail, uint32_t page, const uint8_t *bytes,
                           struct geometry geometry)
{
    struct lead *lead = &trail->leads[trail->lead_count++ % TRAIL_LEADS];
    *lead = (struct lead){.page = page, .due = trail->visit_count + LEAST_STREAK, .patience = 4};
    if (bytes) {
        lead->has_ends = true;
        lead->ends[0] = index_entry(bytes, geometry, 0).rowid;
        lead->ends[1] = index_entry(bytes, geometry, cell_count(bytes, geometry, 0) - 1).rowid;
    }
}

static bool has(struct span span, uint64_t rowid)
{
    return span.first <= rowid && rowid <= span.last;
}

static const struct visit *visit_of_age(const struct trail *trail, uint32_t age)
{
    return &trail->visits[(trail->visit_count - 1 - age) % TRAIL_VISITS];
}

static uint32_t age_of_visit(const struct trail *trail, struct entry entry)
{
    uint32_t visits = entry.is_known ? smaller(trail->visit_count, TRAIL_VISITS) : 0;
    for (uint32_t age = 0; age < visits; age++) {
        if (has(visit_of_age(trail, age)->span, entry.rowid)) {
            return age;
        }
    }
    return NEVER_VISITED;
}

/* Neighbours whose rows share a table leaf count as one. */
struct streak trail_examine(const struct trail *trail, struct marks *marks, const uint8_t *bytes)
{
    struct geometry geometry = marks->tree->store->geometry;
    struct streak best = {0};
    struct streak forward = {.direction = 1};
    struct streak backward = {.direction = -1};
    uint32_t cells = cell_count(bytes, geometry, 0);
    for (uint32_t cell = 0, before = NEVER_VISITED, age; cell < cells; cell++, before = age) {
        struct entry entry = index_entry(bytes, geometry, cell);
        marks_complete(marks, &entry);
        age = age_of_visit(trail, entry);
        if (age == NEVER_VISITED || age == before) {
            continue;
        }
        forward.rows = before != NEVER_VISITED && age < before ? forward.rows + 1 : 1;
        backward.rows = age > before ? backward.rows + 1 : 1;
        forward.cell = (int32_t)cell;
        forward.visit = *visit_of_age(trail, age);
        if (backward.rows == 1) {
            backward.cell = forward.cell;
            backward.visit = forward.visit;
        }
        best = forward.rows > best.rows ? forward : best;
        best = backward.rows > best.rows ? backward : best;
    }
    /* A leaf of very long keys may have only two. */
    return best.rows >= 2 && best.rows >= smaller(LEAST_STREAK, cells) ? best : (struct streak){0};
}

static struct lead *lead_of_age(struct trail *trail, uint32_t age)
{
    return &trail->leads[(trail->lead_count - 1 - age) % TRAIL_LEADS];
}

static bool is_due(const struct trail *trail, const struct lead *lead)
{
    return (int32_t)(trail->visit_count - lead->due) >= 0;
}

/*
 * A scan enters each leaf but its first at one end, and a lookup seldom does. An older visit is
 * looked at, because amid a join's other lookups a streak takes some time to form.
 */
static struct lead *lead_entered_at_an_end(struct trail *trail)
{
    struct span span = visit_of_age(trail, TRAIL_VISITS / 2)->span;
    for (uint32_t age = 0; age < smaller(trail->lead_count, TRAIL_LEADS); age++) {
        struct lead *lead = lead_of_age(trail, age);
        if (lead->has_ends && (has(span, lead->ends[0]) || has(span, lead->ends[1]))) {
            lead->has_ends = false;
            return lead;
        }
    }
    return NULL;
}

/* Each of those reads one index leaf and one table leaf. */
static bool looks_like_lookups(const struct trail *trail)
{
    uint32_t leads = trail->lead_count - visit_of_age(trail, TRAIL_VISITS - 1)->leads_before;
    return 4 * leads >= 3 * TRAIL_VISITS;
}

/* By turns the newest, which is a plain scan's, and the oldest, which is a join's outer loop's. */
static struct lead *lead_in_turn(struct trail *trail)
{
    if (trail->examinations >= FREE_EXAMINATIONS + trail->waits / WAITS_PER_EXAMINATION) {
        return NULL;
    }
    uint32_t known = smaller(trail->lead_count, TRAIL_LEADS);
    uint32_t recent = smaller(trail->lead_count - trail->first_lead, TRAIL_LEADS);
    for (uint32_t i = 0; i < known; i++) {
        bool oldest_first = trail->examinations % 2 == 1 && i < recent;
        struct lead *lead = lead_of_age(trail, oldest_first ? recent - 1 - i : i);
        if (is_due(trail, lead)) {
            trail->examinations++;
            return lead;
        }
    }
    return NULL;
}

uint32_t trail_visit(struct trail *trail, struct visit visit, bool cold)
{
    visit.leads_before = trail->lead_count;
    trail->visits[trail->visit_count++ % TRAIL_VISITS] = visit;
    /* A short query is not worth examining. */
    if (!cold || ++trail->waits < TRAIL_VISITS) {
        return 0;
    }
    struct lead *lead = lead_entered_at_an_end(trail);
    if (!lead && !looks_like_lookups(trail)) {
        lead = lead_in_turn(trail);
    }
    if (!lead) {
        return 0;
    }
    lead->due = trail->visit_count + lead->patience;
    lead->patience = smaller(2 * lead->patience, MOST_PATIENCE);
    return lead->page;
}
