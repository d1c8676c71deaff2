#include "aio/handle_word.h"

size_t wr_aio_supply_size(uint32_t depth, uint32_t combine)
{
    return depth *
           (sizeof(wr_io_request) + 2 * sizeof(wr_io_request *) + combine * sizeof(struct iovec));
}

void wr_aio_init_supply(wr_aio *aio, void *memory)
{
    wr_io_request *requests = (wr_io_request *)memory;
    struct iovec *pieces = (struct iovec *)(requests + aio->depth);

    aio->idle = (wr_io_request **)(pieces + (size_t)aio->depth * aio->combine);
    aio->busy = aio->idle + aio->depth;
    aio->idle_count = aio->depth;
    for (uint32_t i = 0; i < aio->depth; i++) {
        requests[i].handle = aio->slot * aio->depth + i;
        requests[i].pieces = pieces + (size_t)i * aio->combine;
        aio->idle[aio->depth - 1 - i] = &requests[i];
    }
}

static bool try_reclaim(wr_aio *aio, wr_io_request *request)
{
    wr_io_handle *handle = &aio->handles[request->handle];

    if (wr_handle_apply(handle, wr_handle_reclaim).outcome != WR_STEP_DONE) {
        return false;
    }
    WR_TRACE(Reclaim, &handle->word, request->handle, 0);
    aio->idle[aio->idle_count++] = request;
    return true;
}

static void reclaim_finished(wr_aio *aio)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < aio->busy_count; i++) {
        if (!try_reclaim(aio, aio->busy[i])) {
            aio->busy[kept++] = aio->busy[i];
        }
    }
    aio->busy_count = kept;
}

static void wait_for_own(wr_aio *aio, const wr_io_request *request)
{
    const uint64_t generation = wr_handle_load(&aio->handles[request->handle]).generation;

    (void)wr_aio_wait(aio, wr_pack_ref(request->handle, generation));
}

void wr_aio_acquire(wr_aio *aio)
{
    if (aio->idle_count == 0) {
        reclaim_finished(aio);
    }
    if (aio->idle_count == 0) {
        WR_TRACE(AwaitFreeHandle, NULL, aio->busy[0]->handle, 0);
        wait_for_own(aio, aio->busy[0]);
        reclaim_finished(aio);
    }
    aio->handed_out = aio->idle[--aio->idle_count];
    (void)wr_handle_apply(&aio->handles[aio->handed_out->handle], wr_handle_acquire);
    WR_TRACE(Acquire, NULL, aio->handed_out->handle, 0);
}

void wr_aio_release(wr_aio *aio)
{
    if (aio->handed_out != NULL) {
        (void)wr_handle_apply(&aio->handles[aio->handed_out->handle], wr_handle_release);
        WR_TRACE(Release, NULL, aio->handed_out->handle, 0);
        aio->idle[aio->idle_count++] = aio->handed_out;
        aio->handed_out = NULL;
    }
}

uint32_t wr_aio_spare_handles(wr_aio *aio)
{
    if (aio->busy_count > 0) {
        wr_aio_poll_ring(aio, aio->busy[0]->handle);
        reclaim_finished(aio);
    }
    return aio->idle_count;
}

void wr_aio_drain(wr_aio *aio)
{
    for (uint32_t i = 0; i < aio->busy_count; i++) {
        WR_TRACE(Drain, NULL, aio->busy[i]->handle, 1);
        wait_for_own(aio, aio->busy[i]);
        (void)try_reclaim(aio, aio->busy[i]);
    }
    aio->busy_count = 0;
    WR_TRACE(Drain, NULL, 0, 0);
}
