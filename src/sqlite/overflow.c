#include "sqlite/overflow.h"

#define UNKNOWN_LENGTH UINT32_MAX
#define FIRST_WINDOW 8U
#define LEAVES_OPENED_AT_ONCE 4U
/* A warm read is not worth a longer search. */
#define WARM_REACH 2U

void overflow_init(struct overflow *overflow, struct scans *scans)
{
    overflow->scans = scans;
    overflow->guess = UNKNOWN_LENGTH;
    overflow_end(overflow);
}

static void drop_coming(struct overflow *overflow)
{
    overflow->scan = NULL;
    overflow->pace = (struct pace){0};
    overflow->pages_ahead = overflow->taken = overflow->asked = overflow->listed = 0;
}

void overflow_end(struct overflow *overflow)
{
    overflow->reading = (struct reading){0};
    drop_coming(overflow);
}

static struct store *store_of(const struct overflow *overflow)
{
    return overflow->scans->tree->store;
}

static int32_t chains_of(struct overflow *overflow, uint32_t leaf, struct chain *chains)
{
    struct store *store = store_of(overflow);
    uint8_t *bytes = overflow->scans->tree->scratch;
    if (leaf == 0 || !store_load(store, leaf, bytes)) {
        return 0;
    }
    return (int32_t)page_chains(bytes, store->geometry, chains, MAX_LEAF_CHAINS);
}

/* The ring has room for a leaf's chains. */
static void list(struct overflow *overflow, const struct chain *chains, int32_t count, int32_t from,
                 int32_t direction)
{
    for (int32_t i = from; i >= 0 && i < count; i += direction) {
        overflow->coming[overflow->listed++ % MAX_COMING] = (struct coming){chains[i], 0};
    }
}

static bool list_next_leaf(struct overflow *overflow)
{
    struct scan *scan = overflow->scan;
    bool room = overflow->listed - overflow->taken + MAX_LEAF_CHAINS <= MAX_COMING;
    uint32_t leaf = scan && room ? scan_open_next(scan) : 0;
    if (leaf == 0) {
        return false;
    }
    struct chain chains[MAX_LEAF_CHAINS];
    int32_t count = chains_of(overflow, leaf, chains);
    list(overflow, chains, count, scan->direction > 0 ? 0 : count - 1, scan->direction);
    return true;
}

static void ask_for_coming(struct overflow *overflow)
{
    struct pace *pace = &overflow->pace;
    if (!pace_is_due(pace, overflow->pages_ahead)) {
        return;
    }
    uint32_t opened = 0;
    while (overflow->pages_ahead < pace->window) {
        if (overflow->asked == overflow->listed) {
            if (opened++ == LEAVES_OPENED_AT_ONCE || !list_next_leaf(overflow)) {
                return;
            }
            continue;
        }
        struct coming *coming = &overflow->coming[overflow->asked++ % MAX_COMING];
        uint32_t wanted = smaller(smaller(coming->chain.pages, overflow->guess), pace->window);
        for (; coming->asked < wanted; coming->asked++, overflow->pages_ahead++) {
            if (!pace_ask(pace, store_of(overflow), coming->chain.head + coming->asked)) {
                drop_coming(overflow);
                return;
            }
        }
    }
}

/* Takes the chain that starts at `head` from the ring, with those before it. */
static bool take(struct overflow *overflow, uint32_t head, uint32_t reach, struct coming *found)
{
    uint32_t listed = smaller(overflow->listed - overflow->taken, reach);
    uint32_t passed_pages = 0;
    for (uint32_t passed = 0; passed < listed; passed++) {
        *found = overflow->coming[(overflow->taken + passed) % MAX_COMING];
        if (found->chain.head == head) {
            if (overflow->asked - overflow->taken <= passed) {
                overflow->asked = overflow->taken + passed + 1;
            }
            overflow->taken += passed + 1;
            overflow->pages_ahead -= passed_pages + found->asked;
            uint32_t used = passed == 0 ? smaller(found->chain.pages, overflow->guess) : 0;
            pace_adjust(&overflow->pace, store_of(overflow), used, passed_pages);
            return true;
        }
        passed_pages += found->asked;
    }
    return false;
}

/* If `leaf` has the chain, lists those after it afresh. None is asked for until one is read. */
static bool find_in_leaf(struct overflow *overflow, uint32_t head, uint32_t leaf, struct scan *scan,
                         struct coming *found)
{
    struct chain chains[MAX_LEAF_CHAINS];
    int32_t count = chains_of(overflow, leaf, chains);
    for (int32_t i = 0; i < count; i++) {
        if (chains[i].head == head) {
            bool backwards = i + 1 < count && chains[i + 1].head == overflow->reading.head;
            int32_t direction = scan ? scan->direction : (backwards ? -1 : 1);
            drop_coming(overflow);
            overflow->pace = pace_start(store_of(overflow), scan ? 1 : 0);
            overflow->scan = scan;
            if (scan) {
                scan->opened = scan->taken;
            }
            list(overflow, chains, count, i + direction, direction);
            *found = (struct coming){chains[i], 0};
            return true;
        }
    }
    return false;
}

static bool find(struct overflow *overflow, uint32_t head, uint32_t leaf, struct coming *found)
{
    struct scan *scans = overflow->scans->all;
    for (uint32_t i = 0; scans && i < MAX_SCANS; i++) {
        if (scans[i].direction && find_in_leaf(overflow, head, scans[i].leaf, &scans[i], found)) {
            return true;
        }
    }
    return find_in_leaf(overflow, head, leaf, NULL, found);
}

static bool start_reading(struct overflow *overflow, uint32_t head, uint32_t leaf, bool cold)
{
    struct reading *reading = &overflow->reading;
    if (reading->read > 1 || reading->next != 0) {
        bool whole = reading->next == 0 && reading->in_order == reading->read;
        overflow->guess = whole ? UNKNOWN_LENGTH : reading->in_order;
    }
    struct coming found;
    if (take(overflow, head, cold ? MAX_COMING : WARM_REACH, &found) ||
        (cold && find(overflow, head, leaf, &found))) {
        ask_for_coming(overflow);
    } else if (cold) {
        found = (struct coming){{head, UNKNOWN_LENGTH}, 0};
    } else {
        return false;
    }
    /* With its length known, a chain is taken to be read to its end, as the last one was. */
    bool trusted = found.chain.pages != UNKNOWN_LENGTH && overflow->guess == UNKNOWN_LENGTH;
    uint32_t window = trusted ? 4 * FIRST_WINDOW : 0;
    *reading = (struct reading){.head = head,
                                .next = head,
                                .remaining = found.chain.pages,
                                .asked = found.asked,
                                .pace = pace_start(store_of(overflow), window + found.asked)};
    return true;
}

static void ask_for_rest(struct reading *reading, struct store *store)
{
    if (!pace_is_due(&reading->pace, reading->asked)) {
        return;
    }
    while (reading->asked < smaller(reading->pace.window, reading->remaining) &&
           pace_ask(&reading->pace, store, reading->next + reading->asked)) {
        reading->asked++;
    }
}

bool overflow_follow(struct overflow *overflow, uint32_t page, uint32_t next, uint32_t leaf,
                     bool cold)
{
    struct reading *reading = &overflow->reading;
    if (!overflow_expects(overflow, page) && !start_reading(overflow, page, leaf, cold)) {
        return false;
    }
    bool was_asked = reading->asked > 0;
    uint32_t step = next - page;
    reading->in_order +=
        reading->in_order == reading->read && page == reading->head + reading->read;
    reading->read++;
    reading->remaining -= reading->remaining > 0;
    reading->next = next;
    /* A chain steps over pointer-map pages. */
    if (next != 0 && (step == 1 || step == 2)) {
        reading->asked -= smaller(step, reading->asked);
        pace_adjust(&reading->pace, store_of(overflow), step == 1 ? 2 : 0, step - 1);
        if (cold || was_asked) {
            ask_for_rest(reading, store_of(overflow));
        }
    } else {
        reading->asked = 0;
        reading->pace.window = 0;
    }
    return was_asked;
}
