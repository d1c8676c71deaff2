/* The host's locate hook: it may fail, and may give any answer, good or bad. */
#include "environment.h"

static wr_location located;

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    const wr_extent answer = {(int)nondet_uint32(), nondet_word(), nondet_word()};

    (void)context;
    check_blocks_now(BLOCKS_ON_IO);
    *extent = answer;
    if (nondet_bool()) {
        return any_errno();
    }
    located = (wr_location){answer, block, file};
    return 0;
}

void any_host(void)
{
    backend.hooks.locate = locate;
    located = (wr_location){
        {(int)nondet_uint32(), nondet_word(), nondet_word()}, nondet_word(), nondet_uint32()};
    backend.last_location = located;
    __CPROVER_assume(remembers_a_sound_location());
}

wr_extent any_extent(void)
{
    return (wr_extent){(int)nondet_uint32(), nondet_word(), 1 + nondet_byte() % COMBINE};
}

bool is_located(wr_file file, wr_block block, const wr_extent *extent)
{
    const uint64_t skipped = block - located.block;
    const uint64_t left = backend.last_location.extent.blocks - skipped;

    return located.file == file && located.block <= block && skipped < located.extent.blocks &&
           extent->fd == located.extent.fd &&
           extent->offset == located.extent.offset + skipped * BLOCK_SIZE &&
           backend.last_location.extent.blocks <= located.extent.blocks &&
           extent->blocks == (left < COMBINE ? left : COMBINE);
}

bool remembers_a_sound_location(void)
{
    const wr_extent extent = backend.last_location.extent;

    return extent.fd >= 0 && extent.offset <= INT64_MAX &&
           extent.blocks <= (INT64_MAX - extent.offset) / BLOCK_SIZE;
}
