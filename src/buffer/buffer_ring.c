#include "buffer/buffer_ring.h"

#include "pool/guards.h"

size_t wr_buffer_ring_size(uint32_t frames)
{
    return frames == 0 || frames > WR_MAX_RING_FRAMES
               ? 0
               : sizeof(wr_buffer_ring) + frames * sizeof(wr_buffer);
}

wr_status wr_buffer_ring_begin(wr_backend *backend, uint32_t frames, uint32_t flags, void *memory,
                               size_t memory_size, wr_buffer_ring **ring)
{
    const char *operation = "beginning a ring";
    const uint32_t quarter = backend->blocks < 4 ? 1 : backend->blocks / 4;
    wr_buffer_ring *fresh = (wr_buffer_ring *)memory;

    *ring = NULL;
    if (wr_buffer_ring_size(frames) == 0 || (flags & ~(WR_RING_WRITES | WR_RING_LAZY)) != 0) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "frames must be from 1 to 65536, and every flag known");
    }
    const wr_status status =
        wr_check_memory(backend, operation, memory, memory_size, wr_buffer_ring_size(frames));

    if (status != WR_OK) {
        return status;
    }
    fresh->pool = backend->pool;
    fresh->frames = (wr_buffer *)(fresh + 1);
    fresh->count = frames < quarter ? frames : quarter;
    fresh->next = 0;
    fresh->flags = flags;
    for (uint32_t i = 0; i < fresh->count; i++) {
        fresh->frames[i] = WR_NO_BUFFER;
    }
    *ring = fresh;
    return WR_OK;
}

void wr_use_buffer_ring(wr_backend *backend, wr_buffer_ring *ring)
{
    /* Another pool's ring would name frames that this one lacks. */
    backend->ring = ring != NULL && ring->pool == backend->pool ? ring : NULL;
}
