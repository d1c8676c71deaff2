/* What page.c and rowid.c both know of a b-tree page's cells. It is proved with each of them. */
#ifndef WAITREF_SQLITE_CELL_H
#define WAITREF_SQLITE_CELL_H

#include <stdint.h>

#include "sqlite/format.h"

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
static inline uint32_t two_bytes(const uint8_t *bytes)
{
    return bytes[0] * 0x100U + bytes[1];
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
static inline struct varint varint_at(const uint8_t *page, uint32_t usable, uint32_t at)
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
static inline uint32_t local_size(uint32_t payload, uint32_t usable, uint8_t type)
{
    uint32_t most = type == TABLE_LEAF ? usable - 35 : (usable - 12) * 64 / 255 - 23;
    if (payload <= most) {
        return payload;
    }
    uint32_t least = (usable - 12) * 32 / 255 - 23;
    uint32_t filling = least + (payload - least) % (usable - LINK_SIZE);
    return filling <= most ? filling : least;
}

#endif
