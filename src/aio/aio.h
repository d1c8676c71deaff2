/*
 * Asynchronous IO: handles, staging, completion and wait references. This layer knows nothing of
 * buffers: an IO has `targets`, which its completer passes back to the layer above.
 */
#ifndef WR_AIO_AIO_H
#define WR_AIO_AIO_H

#include "aio/counters.h"
#include "aio/method.h"
#include "core/arrival.h"

#define WR_NO_REF 0U

/* In the region. Slot s owns the `depth` handles from s * depth. */
typedef struct WR_CACHE_ALIGNED wr_io_handle {
    wr_atomic64 word;
    uint32_t target_count;
} wr_io_handle;

/* One backend's private view. */
typedef struct wr_aio {
    const wr_io_method *method;
    void (*terminate)(struct wr_aio *aio, const uint32_t *targets, uint32_t count,
                      wr_io_result result);

    wr_io_handle *handles;
    uint32_t *targets; /* `combine` for each handle */
    wr_ring *rings;
    wr_counters *counters;
    uint32_t handle_count;
    uint32_t depth;
    uint32_t combine;
    uint32_t block_size;
    uint32_t slot;

    /* Each own handle's request is in exactly one of idle, handed_out and busy. */
    wr_io_request **idle;
    wr_io_request *handed_out;
    wr_io_request **busy; /* oldest first; the last staged_count are staged */
    uint32_t idle_count;
    uint32_t busy_count;
    uint32_t staged_count;
    bool batch;
} wr_aio;

static inline uint32_t *wr_aio_targets(const wr_aio *aio, uint32_t handle)
{
    return &aio->targets[(size_t)handle * aio->combine];
}

/* ---- supply.c: spec/HandleSupply.tla ---- */

/* The private memory that wr_aio_init_supply needs, aligned for pointers. */
size_t wr_aio_supply_size(uint32_t depth, uint32_t combine);
void wr_aio_init_supply(wr_aio *aio, void *memory);

/* Sets handed_out. Blocks if every handle is busy, so the caller holds no unpublished claim. */
void wr_aio_acquire(wr_aio *aio);

/* Gives handed_out back, if there is one. */
void wr_aio_release(wr_aio *aio);

/* Completes what is ready, and returns how many handles can be acquired without blocking. */
uint32_t wr_aio_spare_handles(wr_aio *aio);

/* Blocks until all of this backend's IO has finished. */
void wr_aio_drain(wr_aio *aio);

/* ---- submit.c: spec/Submission.tla ---- */

/* Fixes handed_out's targets, and returns the reference to publish. Its request is filled in. */
uint64_t wr_aio_define(wr_aio *aio, const uint32_t *targets, uint32_t count);

/* Stages handed_out, and outside a batch submits it. */
void wr_aio_stage(wr_aio *aio);

/* Does handed_out's read here and now. Nothing else is staged. */
wr_io_result wr_aio_run_inline(wr_aio *aio);

/* Leaves nothing staged. It cannot fail: what the method does not take is read inline. */
void wr_aio_submit_staged(wr_aio *aio);

void wr_aio_begin_batch(wr_aio *aio);
void wr_aio_end_batch(wr_aio *aio);

/* ---- complete.c: spec/Completion.tla ---- */

void wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result);

/* Reads until the request is filled, the file ends or there is an error; then completes it. */
wr_io_result wr_aio_read_inline(wr_aio *aio, const wr_io_request *request);

/* ---- wait.c: spec/Waiting.tla ---- */

/* Returns false, at once, for a reference that cannot have been published. */
bool wr_aio_wait(wr_aio *aio, uint64_t ref);

bool wr_aio_poll(wr_aio *aio, uint64_t ref);

/* Completes what is ready in a handle's ring, unless somebody else is doing so. */
void wr_aio_poll_ring(wr_aio *aio, uint32_t handle);

#endif
