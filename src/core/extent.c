#include "core/extent.h"

uint64_t wr_addressable_blocks(uint64_t offset, uint64_t blocks, uint32_t block_size)
{
    if (offset > WR_LAST_OFFSET) {
        return 0;
    }
    const uint64_t most = (WR_LAST_OFFSET - offset) / block_size;

    return blocks < most ? blocks : most;
}

uint32_t wr_extent_reach(uint64_t first, uint64_t blocks, uint64_t block, uint32_t combine)
{
    if (block < first || block - first >= blocks) {
        return 0;
    }
    const uint64_t left = blocks - (block - first);

    return left < combine ? (uint32_t)left : combine;
}
