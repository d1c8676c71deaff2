#include "sqlite/tables.h"

#include "sqlite/rowid.h"
#include "sqlite/walk.h"

/* Enough for a schema of some thousands of tables. */
#define LOADS_FOR_A_SEARCH 4096U

struct search {
    struct tree *tree;
    uint32_t leaf;
    uint64_t rowid;
    uint32_t loads_left;
    uint32_t gambles_left; /* loads of pages that were never sighted, and so are probably cold */
};

static bool load(struct search *search, uint32_t page, uint8_t *bytes)
{
    if (page == 0 || search->loads_left == 0) {
        return false;
    }
    search->loads_left--;
    return store_load(search->tree->store, page, bytes);
}

/* SQLite has been down the right path, so the pages of that were sighted, or are in the WAL. */
static bool is_worth_loading(struct search *search, uint32_t page)
{
    if (sightings_may_have(search->tree->sightings, page)) {
        return true;
    }
    if (search->gambles_left == 0) {
        return false;
    }
    /* It is warm from now on, so the next search may use it freely. */
    sightings_remember(search->tree->sightings, page);
    search->gambles_left--;
    return true;
}

static struct table try_root(struct search *search, uint32_t root)
{
    struct tree *tree = search->tree;
    uint32_t page = root;
    for (uint32_t depth = 0; depth <= MAX_LEVELS && page != 0; depth++) {
        if (page == search->leaf) {
            return (struct table){root, depth};
        }
        if (!is_worth_loading(search, page) || !load(search, page, tree->scratch)) {
            break;
        }
        page = table_branch(tree->scratch, tree->store->geometry, 0, search->rowid).child;
    }
    return (struct table){0};
}

/* Tries the tables in the schema's leaf for the rowid `from`. Sets *last to its last rowid. */
static struct table try_schema_leaf(struct search *search, uint64_t from, uint64_t *last,
                                    uint8_t *bytes)
{
    struct geometry geometry = search->tree->store->geometry;
    struct table found = {0};
    struct branch branch = {.child = 1};
    uint32_t start = 0;
    *last = UINT64_MAX;
    while (branch.child != 0) {
        start = branch.child == 1 ? FILE_HEADER_SIZE : 0;
        if (!load(search, branch.child, bytes)) {
            *last = UINT64_MAX;
            return found;
        }
        branch = table_branch(bytes, geometry, start, from);
        *last = branch.last < *last ? branch.last : *last;
    }
    uint32_t cells = cell_count(bytes, geometry, start);
    for (uint32_t cell = 0; cell < cells && found.root == 0; cell++) {
        found = try_root(search, table_root(bytes, geometry, start, cell));
    }
    return found;
}

struct table tables_find(struct tables *tables, struct tree *tree, uint32_t leaf, uint64_t rowid,
                         uint8_t *spare)
{
    struct search search = {tree, leaf, rowid, LOADS_FOR_A_SEARCH, 0};
    struct table found = {0};
    for (uint32_t i = 0; i < KNOWN_TABLES && found.root == 0; i++) {
        found = try_root(&search, tables->roots[i]);
    }
    if (found.root != 0) {
        return found;
    }
    /* Doubling keeps the cold reads of all the searches in proportion to their number. */
    bool is_power_of_two = (tables->failures & (tables->failures - 1)) == 0;
    search.gambles_left = is_power_of_two ? 2 * tables->failures : 0;
    uint64_t last = 0;
    while (found.root == 0 && last != UINT64_MAX) {
        found = try_schema_leaf(&search, last + 1, &last, spare);
    }
    if (found.root == 0) {
        tables->failures++;
    } else {
        tables->failures = 0;
        tables->roots[tables->found++ % KNOWN_TABLES] = found.root;
    }
    return found;
}
