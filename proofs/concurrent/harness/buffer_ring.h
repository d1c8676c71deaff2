/* For the harnesses that go through a ring of buffers. */
#ifndef WR_PROOFS_BUFFER_RING_H
#define WR_PROOFS_BUFFER_RING_H

#include "../environment/contracts.h"
#include "buffer/buffer_ring.h"

static wr_buffer ring_frames[BUFFERS];
static wr_buffer_ring buffer_ring;

/* A frame may be in it twice, or be in use for anything by now. */
static void any_buffer_ring(void)
{
    for (uint32_t i = 0; i < BUFFERS; i++) {
        ring_frames[i] = nondet_bool() ? WR_NO_BUFFER : any_up_to(BUFFERS - 1);
    }
    buffer_ring = (wr_buffer_ring){&pool, ring_frames, BUFFERS, any_up_to(BUFFERS - 1),
                                   any_up_to(WR_RING_WRITES | WR_RING_LAZY)};
}

#endif
