/* Which blocks a read has brought in. */
#ifndef WR_CORE_ARRIVAL_H
#define WR_CORE_ARRIVAL_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The length of a block, given the bytes that arrived from its start onwards; 0 if it did not
 * arrive. Part of a block counts only where the file is known to end.
 */
/*@
  terminates \true;
  assigns \nothing;
  ensures whole: bytes >= block_size ==> \result == block_size;
  ensures last_of_file: bytes < block_size && at_end ==> \result == bytes;
  ensures cut_short: bytes < block_size && !at_end ==> \result == 0;
*/
uint32_t wr_arrived_length(uint64_t bytes, bool at_end, uint32_t block_size);

#endif
