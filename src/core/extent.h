/* Arithmetic on the host's answer to "where is this block?". */
#ifndef WR_CORE_EXTENT_H
#define WR_CORE_EXTENT_H

#include <stdint.h>

/* The kernel would take a larger offset for a negative one. */
#define WR_LAST_OFFSET 0x7FFFFFFFFFFFFFFFULL

/* How many of `blocks` from `offset` the kernel can address. */
/*@
  requires a_block: block_size >= 1;
  assigns \nothing;
  ensures beyond: offset > WR_LAST_OFFSET ==> \result == 0;
  ensures within: offset <= WR_LAST_OFFSET ==>
      \result == \min(blocks, (WR_LAST_OFFSET - offset) / block_size);
*/
uint64_t wr_addressable_blocks(uint64_t offset, uint64_t blocks, uint32_t block_size);

/* Of an extent of `blocks` from `first`: how many one IO may read from `block`; 0 if outside it. */
/*@
  assigns \nothing;
  ensures outside: block < first || block >= first + blocks ==> \result == 0;
  ensures inside: first <= block < first + blocks ==>
      \result == \min(first + blocks - block, combine);
*/
uint32_t wr_extent_reach(uint64_t first, uint64_t blocks, uint64_t block, uint32_t combine);

#endif
