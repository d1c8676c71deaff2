#include "sqlite/rowid.h"

#include "sqlite/cell.h"

#define SIGN_BIT UINT64_C(0x8000000000000000)
#define SEVEN_BYTES UINT64_C(0x100000000000000)

/* A record's serial types. Integers of 1, 2, 3, 4, 6 and 8 bytes come first. */
#define LAST_SIZED_INTEGER 6U
#define INTEGER_ZERO 8U
#define INTEGER_ONE 9U
#define FIRST_TEXT 13U
#define NOT_AN_INTEGER 0xffU

/*@ assigns \nothing;
    ensures offset: \result == (bits + SIGN_BIT) % (2 * SIGN_BIT);
*/
static uint64_t in_order(uint64_t bits)
{
    return bits >= SIGN_BIT ? bits - SIGN_BIT : bits + SIGN_BIT;
}

/* The varint at `at`. Its ninth byte has eight bits. */
/*@ requires usable <= MAX_PAGE_SIZE && \valid_read(page + (0 .. usable - 1));
    assigns \nothing;
    ensures off_the_page_is_zero: at >= usable ==> \result == SIGN_BIT;
*/
static uint64_t rowid_at(const uint8_t *page, uint32_t usable, uint32_t at)
{
    uint64_t bits = 0;
    /*@ loop invariant at <= end && (end == at ==> bits == 0) && (end > at ==> at < usable);
        loop assigns end, bits;
        loop variant usable - end;
    */
    for (uint32_t end = at; end < usable; end++) {
        uint32_t byte = page[end];
        if (end - at == MAX_VARINT_SIZE - 1) {
            return in_order(bits % SEVEN_BYTES * 0x100 + byte);
        }
        bits = bits % SEVEN_BYTES * 0x80 + byte % 0x80;
        if (byte < 0x80) {
            break;
        }
    }
    return in_order(bits);
}

/*@ assigns \nothing;
    ensures a_header: \result == LEAF_HEADER_SIZE || \result == INTERIOR_HEADER_SIZE;
*/
static uint32_t header_size(uint8_t type)
{
    return type == TABLE_LEAF || type == INDEX_LEAF ? LEAF_HEADER_SIZE : INTERIOR_HEADER_SIZE;
}

uint32_t cell_count(const uint8_t *page, struct geometry geometry, uint32_t start)
{
    uint32_t cells = two_bytes(page + start + CELL_COUNT_AT);
    uint32_t end = start + header_size(page[start]) + 2 * cells;
    return page_kind(page + start) != PAGE_OTHER && end <= geometry.usable ? cells : 0;
}

/* Where a cell begins, with room for a link there; or 0. */
/*@ requires whole_page(page, geometry) && start <= FILE_HEADER_SIZE;
    assigns \nothing;
    ensures with_room: \result + LINK_SIZE <= geometry.usable;
*/
static uint32_t cell_at(const uint8_t *page, struct geometry geometry, uint32_t start,
                        uint32_t cell)
{
    if (cell >= two_bytes(page + start + CELL_COUNT_AT)) {
        return 0;
    }
    uint32_t pointer = start + header_size(page[start]) + 2 * cell;
    uint32_t at = pointer <= geometry.usable - 2 ? two_bytes(page + pointer) : 0;
    return at <= geometry.usable - LINK_SIZE ? at : 0;
}

/*@ assigns \nothing;
    ensures a_size: \result <= 8 || \result == NOT_AN_INTEGER;
*/
static uint8_t integer_size(uint32_t type)
{
    if (type == INTEGER_ZERO || type == INTEGER_ONE) {
        return 0;
    }
    if (type == 0 || type > LAST_SIZED_INTEGER) {
        return NOT_AN_INTEGER;
    }
    return (uint8_t)(type <= 4 ? type : 2 * type - 4);
}

/* Takes in the part of the record that lies on this page, and the page that has the next part. */
/*@ requires from <= to <= MAX_PAGE_SIZE && \valid_read(page + (0 .. to - 1));
    assigns \nothing;
    ensures known_is_final: \result.is_known ==> \result.next == 0;
*/
static struct entry with_part(struct entry entry, const uint8_t *page, uint32_t from, uint32_t to,
                              uint32_t next)
{
    uint32_t skipped = entry.skip < to - from ? entry.skip : to - from;
    uint64_t bits = entry.rowid;
    uint8_t missing = entry.missing;
    bool has_sign = entry.has_sign;
    /*@ loop invariant at <= to;
        loop assigns at, bits, missing, has_sign;
        loop variant to - at;
    */
    for (uint32_t at = from + skipped; at < to && missing > 0; at++, missing--) {
        if (!has_sign && page[at] >= 0x80) {
            bits = UINT64_MAX;
        }
        has_sign = true;
        bits = bits % SEVEN_BYTES * 0x100 + page[at];
    }
    const struct entry known = {in_order(bits), 0, 0, 0, true, true};
    const struct entry partial = {bits, next, entry.skip - skipped, missing, has_sign, false};
    return missing == 0 ? known : partial;
}

struct entry index_entry(const uint8_t *page, struct geometry geometry, uint32_t cell)
{
    struct entry entry = {0, 0, 0, 0, false, false};
    uint32_t usable = geometry.usable;
    uint8_t type = page[0];
    uint32_t at = page_is_index(page) ? cell_at(page, geometry, 0, cell) : 0;
    if (at == 0) {
        return entry;
    }
    struct varint payload = varint_at(page, usable, type == INDEX_LEAF ? at : at + LINK_SIZE);
    uint32_t end = payload.end + local_size(payload.value, usable, type);
    /* The header's last byte is the rowid's type. */
    uint32_t header_end = payload.end + varint_at(page, usable, payload.end).value;
    if (end > usable || header_end > end || header_end <= payload.end) {
        return entry;
    }
    uint8_t serial_type = page[header_end - 1];
    uint8_t size = integer_size(serial_type);
    if (size == NOT_AN_INTEGER || size > payload.value) {
        return entry;
    }
    entry.rowid = serial_type == INTEGER_ONE;
    entry.skip = payload.value - size;
    entry.missing = size;
    uint32_t next = end <= usable - LINK_SIZE ? page_link(page + end) : 0;
    return with_part(entry, page, payload.end, end, next);
}

struct entry entry_continued(struct entry entry, const uint8_t *page, struct geometry geometry)
{
    return with_part(entry, page, LINK_SIZE, geometry.usable, page_link(page));
}

struct span leaf_span(const uint8_t *page, struct geometry geometry)
{
    const struct span empty = {1, 0};
    uint32_t usable = geometry.usable;
    uint32_t cells = page[0] == TABLE_LEAF ? cell_count(page, geometry, 0) : 0;
    if (cells == 0) {
        return empty;
    }
    uint32_t first = varint_at(page, usable, cell_at(page, geometry, 0, 0)).end;
    uint32_t last = varint_at(page, usable, cell_at(page, geometry, 0, cells - 1)).end;
    const struct span found = {rowid_at(page, usable, first), rowid_at(page, usable, last)};
    return found;
}

struct branch table_branch(const uint8_t *page, struct geometry geometry, uint32_t start,
                           uint64_t rowid)
{
    struct branch found = {0, UINT64_MAX};
    if (page[start] != TABLE_INTERIOR) {
        return found;
    }
    found.child = page_link(page + start + LAST_CHILD_AT);
    uint32_t low = 0;
    uint32_t high = cell_count(page, geometry, start);
    /*@ loop invariant low <= high <= 0xffff && found.last >= rowid;
        loop assigns low, high, found;
        loop variant high - low;
    */
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t at = cell_at(page, geometry, start, middle);
        uint64_t last = rowid_at(page, geometry.usable, at + LINK_SIZE);
        if (last < rowid) {
            low = middle + 1;
        } else {
            high = middle;
            found.child = page_link(page + at);
            found.last = last;
        }
    }
    return found;
}

/* A row begins with its type, its name and its table's name, and then has the root. */
uint32_t table_root(const uint8_t *page, struct geometry geometry, uint32_t start, uint32_t cell)
{
    uint32_t usable = geometry.usable;
    uint32_t at = page[start] == TABLE_LEAF ? cell_at(page, geometry, start, cell) : 0;
    uint32_t record = varint_at(page, usable, varint_at(page, usable, at).end).end;
    struct varint field = varint_at(page, usable, record);
    uint32_t value = record + field.value;
    /* "table", in UTF-8 or either UTF-16. A trigger has no root. */
    if (at == 0 || value > usable - 2 || (page[value] != 't' && page[value + 1] != 't')) {
        return 0;
    }
    /*@ loop invariant column <= 3 && field.end <= usable && value <= usable;
        loop assigns column, field, value;
        loop variant 3 - column;
    */
    for (uint32_t column = 0; column < 3; column++) {
        field = varint_at(page, usable, field.end);
        value += field.value >= FIRST_TEXT ? (field.value - FIRST_TEXT) / 2 : 0;
        if (value > usable) {
            return 0;
        }
    }
    uint8_t size = integer_size(varint_at(page, usable, field.end).value);
    const struct entry root = {0, 0, 0, size, true, false};
    struct entry found = with_part(root, page, value, usable, 0);
    return size <= 8 && found.is_known ? (uint32_t)(found.rowid % UINT64_C(0x100000000)) : 0;
}
