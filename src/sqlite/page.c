#include "sqlite/page.h"

#include "sqlite/cell.h"

uint32_t page_link(const uint8_t *bytes)
{
    return two_bytes(bytes) * 0x10000U + two_bytes(bytes + 2);
}

struct geometry page_geometry(const uint8_t *header)
{
    const struct geometry unknown = {0, 0};
    uint32_t stored = two_bytes(header + 16);
    uint32_t size = stored == 1 ? MAX_PAGE_SIZE : stored;
    uint32_t reserved = header[20];
    if (size < MIN_PAGE_SIZE || MAX_PAGE_SIZE % size != 0 || size - reserved < MIN_USABLE_SIZE) {
        return unknown;
    }
    const struct geometry found = {size, size - reserved};
    return found;
}

enum page_kind page_kind(const uint8_t *page)
{
    uint8_t type = page[0];
    if (type == TABLE_LEAF || type == INDEX_LEAF) {
        return PAGE_LEAF;
    }
    return type == TABLE_INTERIOR || type == INDEX_INTERIOR ? PAGE_INTERIOR : PAGE_OTHER;
}

bool page_is_index(const uint8_t *page)
{
    return page[0] == INDEX_LEAF || page[0] == INDEX_INTERIOR;
}

uint32_t page_children(const uint8_t *page, struct geometry geometry, uint32_t *children,
                       uint32_t capacity)
{
    uint32_t cells = two_bytes(page + CELL_COUNT_AT);
    if (page_kind(page) != PAGE_INTERIOR || cells >= capacity ||
        cells > (geometry.usable - INTERIOR_HEADER_SIZE) / 2) {
        return 0;
    }
    /*@ loop invariant cell <= cells;
        loop assigns cell, children[0 .. capacity - 1];
        loop variant cells - cell;
    */
    for (uint32_t cell = 0; cell < cells; cell++) {
        uint32_t at = two_bytes(page + (INTERIOR_HEADER_SIZE + 2 * cell));
        if (at + LINK_SIZE > geometry.usable) {
            return 0;
        }
        children[cell] = page_link(page + at);
    }
    children[cells] = page_link(page + LAST_CHILD_AT);
    return cells + 1;
}

/* The chain of the leaf's cell at `at`. Its head is 0 if it has none. */
/*@ requires MIN_USABLE_SIZE <= usable <= MAX_PAGE_SIZE && at <= usable;
    requires \valid_read(page + (0 .. usable - 1));
    assigns \nothing;
    ensures none_is_empty: \result.pages == 0 ==> \result.head == 0;
*/
static struct chain chain_at(const uint8_t *page, uint32_t usable, uint32_t at)
{
    uint8_t type = page[0];
    struct varint payload = varint_at(page, usable, at);
    uint32_t local = local_size(payload.value, usable, type);
    uint32_t start = type == TABLE_LEAF ? varint_at(page, usable, payload.end).end : payload.end;
    uint32_t link = start + local;
    struct chain found = {0, 0};
    if (local < payload.value && link + LINK_SIZE <= usable) {
        found.head = page_link(page + link);
        found.pages = (payload.value - local - 1) / (usable - LINK_SIZE) + 1;
    }
    return found;
}

uint32_t page_chains(const uint8_t *page, struct geometry geometry, struct chain *chains,
                     uint32_t capacity)
{
    uint32_t cells = two_bytes(page + CELL_COUNT_AT);
    if (page_kind(page) != PAGE_LEAF || cells > (geometry.usable - LEAF_HEADER_SIZE) / 2) {
        return 0;
    }
    uint32_t count = 0;
    /*@ loop invariant cell <= cells && count <= capacity;
        loop assigns cell, count, chains[0 .. capacity - 1];
        loop variant cells - cell;
    */
    for (uint32_t cell = 0; cell < cells && count < capacity; cell++) {
        uint32_t at = two_bytes(page + (LEAF_HEADER_SIZE + 2 * cell));
        if (at > geometry.usable) {
            return 0;
        }
        struct chain chain = chain_at(page, geometry.usable, at);
        if (chain.head != 0) {
            chains[count] = chain;
            count++;
        }
    }
    return count;
}
