#include "sqlite/page.h"

#define INDEX_INTERIOR 2U
#define TABLE_INTERIOR 5U
#define INDEX_LEAF 10U
#define TABLE_LEAF 13U

#define CELL_COUNT_AT 3U
#define LAST_CHILD_AT 8U
#define LEAF_HEADER_SIZE 8U
#define INTERIOR_HEADER_SIZE 12U
#define LINK_SIZE 4U
#define MAX_VARINT_SIZE 9U
#define MAX_PAYLOAD 0x7fffffffU

/*@ requires \valid_read(bytes + (0 .. 1));
    assigns \nothing;
    ensures big_endian: \result == bytes[0] * 0x100 + bytes[1] && \result <= 0xffff;
*/
static uint32_t two_bytes(const uint8_t *bytes)
{
    return bytes[0] * 0x100U + bytes[1];
}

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

struct varint {
    uint32_t value; /* MAX_PAYLOAD stands for anything larger too */
    uint32_t end;
};

/* One that runs off the page ends there. */
/*@ requires at <= usable <= MAX_PAGE_SIZE;
    requires \valid_read(page + (0 .. usable - 1));
    assigns \nothing;
    ensures on_the_page: \result.end <= usable;
    ensures a_payload: \result.value <= MAX_PAYLOAD;
*/
static struct varint varint_at(const uint8_t *page, uint32_t usable, uint32_t at)
{
    uint32_t value = 0;
    uint32_t end = at;
    /*@ loop invariant at <= end <= usable && value <= MAX_PAYLOAD;
        loop assigns end, value;
        loop variant usable - end;
    */
    while (end < usable && end - at < MAX_VARINT_SIZE) {
        uint32_t byte = page[end];
        uint32_t digit = byte < 0x80 ? byte : byte - 0x80;
        value = value > MAX_PAYLOAD / 0x80 ? MAX_PAYLOAD : value * 0x80 + digit;
        end++;
        if (byte < 0x80) {
            break;
        }
    }
    const struct varint found = {value, end};
    return found;
}

/* How much of a payload stays in its cell. */
/*@ requires MIN_USABLE_SIZE <= usable <= MAX_PAGE_SIZE;
    assigns \nothing;
    ensures a_part: \result <= payload && \result <= MAX_PAGE_SIZE;
*/
static uint32_t local_size(uint32_t payload, uint32_t usable, uint8_t type)
{
    uint32_t most = type == TABLE_LEAF ? usable - 35 : (usable - 12) * 64 / 255 - 23;
    if (payload <= most) {
        return payload;
    }
    uint32_t least = (usable - 12) * 32 / 255 - 23;
    uint32_t filling = least + (payload - least) % (usable - LINK_SIZE);
    return filling <= most ? filling : least;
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
