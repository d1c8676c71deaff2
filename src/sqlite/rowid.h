/*
 * Reads the rowids in SQLite's pages: those that an index points to, and those that lead through a
 * table. As in page.h, what comes out is only a hint, and Frama-C proves that no bytes can cause a
 * run-time error. A rowid is given plus 2^63, so that unsigned order is SQLite's order.
 *
 * `start` is where a page's own header begins: FILE_HEADER_SIZE on page 1, and otherwise 0.
 */
#ifndef WAITREF_SQLITE_ROWID_H
#define WAITREF_SQLITE_ROWID_H

#include "sqlite/page.h"

/* An index entry's rowid is the last thing in its record, so a long key pushes it off the page. */
struct entry {
    uint64_t rowid;
    uint32_t next;   /* the overflow page with which to go on, or 0 */
    uint32_t skip;   /* bytes of the record that are still to come before the rowid */
    uint8_t missing; /* bytes of the rowid */
    bool has_sign;
    bool is_known;
};

/* The rowids of a table's leaf. It is empty if first > last. */
struct span {
    uint64_t first;
    uint64_t last;
};

struct branch {
    uint32_t child; /* or 0 */
    uint64_t last;  /* the greatest rowid that this page would send there */
};

/*@ predicate whole_page(uint8_t *page, struct geometry g) =
      sound(g) && \valid_read(page + (0 .. g.page_size - 1));
*/

/* 0 unless it is a b-tree page with room for its cells' pointers. */
/*@ requires whole_page(page, geometry) && start <= FILE_HEADER_SIZE;
    assigns \nothing;
    ensures a_count: \result <= 0xffff;
*/
uint32_t cell_count(const uint8_t *page, struct geometry geometry, uint32_t start);

/* Of an index's leaf or interior page. If it is not known and has no `next`, it never will be. */
/*@ requires whole_page(page, geometry);
    assigns \nothing;
    ensures known_is_final: \result.is_known ==> \result.next == 0;
*/
struct entry index_entry(const uint8_t *page, struct geometry geometry, uint32_t cell);

/* `page` is the one that entry.next names. */
/*@ requires whole_page(page, geometry);
    assigns \nothing;
    ensures known_is_final: \result.is_known ==> \result.next == 0;
*/
struct entry entry_continued(struct entry entry, const uint8_t *page, struct geometry geometry);

/*@ requires whole_page(page, geometry);
    assigns \nothing;
    ensures only_of_a_table_leaf: page[0] != 13 ==> \result.first > \result.last;
*/
struct span leaf_span(const uint8_t *page, struct geometry geometry);

/* Where a table's interior page sends a search for `rowid`. */
/*@ requires whole_page(page, geometry) && start <= FILE_HEADER_SIZE;
    assigns \nothing;
    ensures not_before_the_rowid: \result.last >= rowid;
*/
struct branch table_branch(const uint8_t *page, struct geometry geometry, uint32_t start,
                           uint64_t rowid);

/* The root page in a row of sqlite_schema, if the row is a table's; otherwise 0. */
/*@ requires whole_page(page, geometry) && start <= FILE_HEADER_SIZE;
    assigns \nothing;
    ensures only_of_a_table_leaf: page[start] != 13 ==> \result == 0;
*/
uint32_t table_root(const uint8_t *page, struct geometry geometry, uint32_t start, uint32_t cell);

#endif
