#include "core/write_rules.h"

wr_outcome wr_write_progress(uint32_t flags, bool covered)
{
    if ((flags & WR_FLAG_DIRTY) == 0) {
        return WR_STEP_FINISHED;
    }
    if (!covered) {
        return WR_STEP_READY;
    }
    if ((flags & WR_FLAG_IN_PROGRESS) != 0) {
        return WR_STEP_MUST_WAIT;
    }
    return (flags & WR_FLAG_ERROR) != 0 ? WR_STEP_READY : WR_STEP_FINISHED;
}

bool wr_is_cold_and_dirty(wr_header_word word, bool in_ring)
{
    return word.pins == 0 && (word.flags & WR_FLAG_DIRTY) != 0 && (word.flags & WR_USAGE_2) == 0 &&
           (in_ring || (word.flags & WR_USAGE_1) == 0);
}

uint32_t wr_whole_blocks(uint64_t bytes, uint32_t count, uint32_t block_size)
{
    const uint64_t whole = bytes / block_size;

    return whole < count ? (uint32_t)whole : count;
}
