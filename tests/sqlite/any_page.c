/* For Frama-C's Eva: every call that the extension can make of the page parser, on any bytes. */
#include "sqlite/page.c"  /* NOLINT(bugprone-suspicious-include) */
#include "sqlite/rowid.c" /* NOLINT(bugprone-suspicious-include) */

/* Eva gives a volatile any value, at each read. */
static volatile uint8_t bytes[MAX_PAGE_SIZE];
static volatile uint32_t any;
static volatile uint64_t any_rowid;

/* Each buffer ends where its array does, so a byte too many is an alarm. */
#define LAST(array, count) ((array) + sizeof(array) / sizeof *(array) - (count))

static void parse_rowids(const uint8_t *page, struct geometry geometry, uint32_t start)
{
    const struct entry entry = {any_rowid, any, any, (uint8_t)any, any % 2, false};
    cell_count(page, geometry, start);
    table_branch(page, geometry, start, any_rowid);
    table_root(page, geometry, start, any);
    if (start == 0) {
        index_entry(page, geometry, any);
        entry_continued(entry, page, geometry);
        leaf_span(page, geometry);
    }
}

static void parse(uint32_t size)
{
    static uint32_t children[MAX_CHILDREN(MAX_PAGE_SIZE)];
    static struct chain chains[MAX_LEAF_CHAINS];
    const uint8_t *page = (const uint8_t *)LAST(bytes, size);
    struct geometry geometry = {size, any};
    if (geometry.usable >= MIN_USABLE_SIZE && geometry.usable <= size) {
        page_children(page, geometry, LAST(children, MAX_CHILDREN(size)), MAX_CHILDREN(size));
        page_chains(page, geometry, chains, MAX_LEAF_CHAINS);
        parse_rowids(page, geometry, 0);
        parse_rowids(page, geometry, FILE_HEADER_SIZE);
    }
}

int main(void)
{
    page_geometry((const uint8_t *)LAST(bytes, FILE_HEADER_SIZE));
    page_link((const uint8_t *)LAST(bytes, LINK_SIZE));
    page_kind((const uint8_t *)LAST(bytes, 1));
    for (uint32_t size = MIN_PAGE_SIZE; size <= MAX_PAGE_SIZE; size *= 2) {
        parse(size);
    }
    return 0;
}
