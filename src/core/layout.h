/* Where each array lies in a pool's region. */
#ifndef WR_CORE_LAYOUT_H
#define WR_CORE_LAYOUT_H

#include <stdint.h>

/* Every array starts on a boundary that suits O_DIRECT, and so a cache line too. */
#define WR_ARRAY_ALIGNMENT 4096U
/* The largest array is 2^30 pages of 2^16 bytes, so no sum of a dozen comes near 2^64. */
#define WR_LARGEST_ARRAY 0x400000000000ULL
#define WR_LARGEST_REGION 0x10000000000000ULL

/*@
  requires in_range: count <= 0x80000000 && size <= 0x10000;
  assigns \nothing;
  ensures exact: \result == count * size;
*/
uint64_t wr_array_bytes(uint32_t count, uint32_t size);

/* Where the next array starts, after one of `bytes` at `start`. */
/*@
  requires in_range: start <= WR_LARGEST_REGION && bytes <= WR_LARGEST_ARRAY;
  assigns \nothing;
  ensures no_overlap: \result >= start + bytes;
  ensures aligned: \result % WR_ARRAY_ALIGNMENT == 0;
  ensures no_waste: \result < start + bytes + WR_ARRAY_ALIGNMENT;
*/
uint64_t wr_array_after(uint64_t start, uint64_t bytes);

/* The buckets of a page table: the least power of two with three for every two buffers. */
typedef struct wr_table_size {
    uint32_t buckets;
    uint32_t bits;
} wr_table_size;

/*@
  logic integer two_to(integer bits) = bits <= 0 ? 1 : 2 * two_to(bits - 1);
*/

/*@
  requires in_range: 1 <= blocks <= 0x40000000;
  assigns \nothing;
  ensures power_of_two: \result.bits >= 1 && \result.buckets == two_to(\result.bits);
  ensures enough: blocks + blocks / 2 <= \result.buckets < 3 * blocks;
  ensures least: \result.buckets == 2 || \result.buckets < 2 * (blocks + blocks / 2);
*/
wr_table_size wr_size_table(uint32_t blocks);

#endif
