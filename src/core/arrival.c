#include "core/arrival.h"

uint32_t wr_arrived_length(uint64_t bytes, bool at_end, uint32_t block_size)
{
    if (bytes >= block_size) {
        return block_size;
    }
    return at_end ? (uint32_t)bytes : 0;
}
