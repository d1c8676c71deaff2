/* For the harnesses of the calls that take a wr_read. */
#ifndef WR_PROOFS_RANGE_H
#define WR_PROOFS_RANGE_H

#include "../environment/contracts.h"

static wr_read range;
static wr_buffer range_buffers[BUFFERS];

/* Any that is pinned, with any part of it started and any part of that done. */
static void any_range(void)
{
    range.first = nondet_word();
    range.file = any_up_to(FILES - 1);
    range.count = any_pinned_run(range_buffers);
    range.started = any_up_to((uint8_t)range.count);
    range.done = any_up_to((uint8_t)range.started);
    range.ref.value = nondet_word();
    for (uint32_t i = 0; i < BUFFERS; i++) {
        range.buffers[i] = range_buffers[i];
    }
}

static bool is_rest_of_range(wr_run run, uint32_t index)
{
    return run.buffers == &range.buffers[index] && run.origins == &range.internal[index] &&
           run.first == range.first + index && run.file == range.file &&
           run.count == range.count - index;
}

#endif
