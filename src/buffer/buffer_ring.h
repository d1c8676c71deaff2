/* A ring of buffers: the frames that bulk work reuses. It only remembers them, and holds no pin. */
#ifndef WR_BUFFER_BUFFER_RING_H
#define WR_BUFFER_BUFFER_RING_H

#include "buffer/header.h"

struct wr_buffer_ring {
    const wr_pool *pool;
    wr_buffer *frames; /* WR_NO_BUFFER until first used */
    uint32_t count;
    uint32_t next;
    uint32_t flags;
};

/* How many of `wanted` blocks may be read ahead through a ring, which may be NULL. */
static inline uint32_t wr_ring_look_ahead(const wr_buffer_ring *ring, uint32_t wanted)
{
    return ring != NULL && (ring->count + 1) / 2 < wanted ? (ring->count + 1) / 2 : wanted;
}

#endif
