/* For the harnesses of the calls that take a wr_read. */
#ifndef WR_PROOFS_RANGE_H
#define WR_PROOFS_RANGE_H

#include "../environment/contracts.h"

static wr_read range;
static wr_buffer range_buffers[BUFFERS];

/* Any part of it is started, and any part of that done. The host may have unpinned any buffer. */
static void any_range(void)
{
    range.first = nondet_word();
    range.file = any_up_to(FILES - 1);
    range.count = any_buffers_in_a_row(range_buffers);
    range.started = any_up_to((uint8_t)range.count);
    range.done = any_up_to((uint8_t)range.started);
    range.ref.value = nondet_word();
    for (uint32_t i = 0; i < BUFFERS; i++) {
        range.buffers[i] = range_buffers[i];
        shared.block[i] = nondet_word();
    }
}

static bool is_still_pinned(uint32_t from)
{
    bool pinned = true;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        const wr_buffer buffer = range_buffers[i];

        pinned &= i < from || i >= range.count ||
                  (host_has_pinned(buffer) && FILE_OF(buffer) == range.file &&
                   BLOCK_OF(buffer) == range.first + i);
    }
    return pinned;
}

static bool is_rest_of_range(wr_run run, uint32_t index)
{
    return run.buffers == &range.buffers[index] && run.origins == &range.internal[index] &&
           run.first == range.first + index && run.file == range.file &&
           run.count == range.count - index;
}

#endif
