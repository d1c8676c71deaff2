/*
 * Reads SQLite's file format. The bytes may be torn, encrypted or hostile, so what comes out is
 * only a hint. Frama-C proves that these functions end, and without a run-time error, whatever the
 * bytes.
 */
#ifndef WAITREF_SQLITE_PAGE_H
#define WAITREF_SQLITE_PAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "sqlite/format.h"

/* A cell and its pointer take at least 7 bytes. */
#define MAX_CHILDREN(page_size) ((page_size) / 7 + 1)
/* More than a sound leaf has: a cell that overflows fills about an eighth of its page. */
#define MAX_LEAF_CHAINS 16U

/* Overflow and free pages have no type byte, and in a very large file can pose as either kind. */
enum page_kind {
    PAGE_OTHER,
    PAGE_INTERIOR,
    PAGE_LEAF
};

struct geometry {
    uint32_t page_size; /* 0 while it is unknown */
    uint32_t usable;    /* without the bytes reserved at the end of each page */
};

/* The overflow pages of one cell. */
struct chain {
    uint32_t head;
    uint32_t pages;
};

/*@ predicate sound(struct geometry g) =
      MIN_PAGE_SIZE <= g.page_size <= MAX_PAGE_SIZE && MIN_USABLE_SIZE <= g.usable <= g.page_size;
*/

/*@ requires \valid_read(header + (0 .. FILE_HEADER_SIZE - 1));
    assigns \nothing;
    ensures unknown_or_sound: \result.page_size == 0 || sound(\result);
*/
struct geometry page_geometry(const uint8_t *header);

/*@ requires \valid_read(page);
    assigns \nothing;
    ensures a_kind: \result == PAGE_OTHER || \result == PAGE_INTERIOR || \result == PAGE_LEAF;
*/
enum page_kind page_kind(const uint8_t *page);

/* The pages of a table WITHOUT ROWID are an index's too. */
/*@ requires \valid_read(page);
    assigns \nothing;
    ensures by_type: \result != 0 <==> page[0] == 2 || page[0] == 10;
*/
bool page_is_index(const uint8_t *page);

/* A page number as it is stored. An overflow page starts with its successor's, or 0. */
/*@ requires \valid_read(bytes + (0 .. 3));
    assigns \nothing;
    ensures big_endian:
      \result == bytes[0] * 0x1000000 + bytes[1] * 0x10000 + bytes[2] * 0x100 + bytes[3];
*/
uint32_t page_link(const uint8_t *bytes);

/* Lists an interior page's children in key order. Returns how many, or 0 for any other bytes. */
/*@ requires sound(geometry);
    requires \valid_read(page + (0 .. geometry.page_size - 1));
    requires \valid(children + (0 .. capacity - 1));
    assigns children[0 .. capacity - 1];
    ensures within_capacity: \result <= capacity;
*/
uint32_t page_children(const uint8_t *page, struct geometry geometry, uint32_t *children,
                       uint32_t capacity);

/* Lists a leaf's overflow chains in key order, as far as they fit. Returns how many. */
/*@ requires sound(geometry);
    requires \valid_read(page + (0 .. geometry.page_size - 1));
    requires \valid(chains + (0 .. capacity - 1));
    assigns chains[0 .. capacity - 1];
    ensures within_capacity: \result <= capacity;
*/
uint32_t page_chains(const uint8_t *page, struct geometry geometry, struct chain *chains,
                     uint32_t capacity);

#endif
