#include "aio/handle_word.h"
#include "aio/transfer_state.h"

size_t wr_aio_supply_size(uint32_t max_ios, uint32_t combine)
{
    return max_ios * (sizeof(wr_io_request) + 2 * sizeof(wr_io_request *) + sizeof(wr_io *) +
                      combine * sizeof(struct iovec));
}

void wr_aio_init_supply(wr_aio *aio, void *memory)
{
    wr_io_request *requests = (wr_io_request *)memory;
    struct iovec *pieces = (struct iovec *)(requests + aio->max_ios);

    aio->idle = (wr_io_request **)(pieces + (size_t)aio->max_ios * aio->pool.combine);
    aio->busy = aio->idle + aio->max_ios;
    aio->offered = (wr_io **)(aio->busy + aio->max_ios);
    aio->idle_count = aio->max_ios;
    for (uint32_t i = 0; i < aio->max_ios; i++) {
        requests[i].aio = aio;
        requests[i].transfer = NULL;
        requests[i].handle = aio->slot * aio->pool.depth + i;
        requests[i].pieces = pieces + (size_t)i * aio->pool.combine;
        aio->idle[aio->max_ios - 1 - i] = &requests[i];
    }
}

static void return_transfer(wr_transfer *transfer, wr_io_result result)
{
    transfer->done = (uint32_t)result.bytes;
    transfer->internal[WR_TRANSFER_ERRNO] = result.error;
    transfer->internal[WR_TRANSFER_STATE] =
        result.at_end ? WR_TRANSFER_FINAL : WR_TRANSFER_RETURNED;
}

static bool try_reclaim(wr_aio *aio, wr_io_request *request)
{
    wr_io_handle *handle = &aio->pool.handles[request->handle];

    if (wr_handle_apply(aio, handle, wr_handle_reclaim).outcome != WR_STEP_DONE) {
        return false;
    }
    WR_TRACE(Reclaim, &handle->word, request->handle, 0);
    if (request->transfer != NULL) {
        return_transfer(request->transfer, handle->result);
        request->transfer = NULL;
    }
    aio->idle[aio->idle_count++] = request;
    return true;
}

void wr_aio_reclaim_finished(wr_aio *aio)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < aio->busy_count; i++) {
        if (!try_reclaim(aio, aio->busy[i])) {
            aio->busy[kept++] = aio->busy[i];
        }
    }
    aio->busy_count = kept;
}

static uint64_t own_ref(const wr_aio *aio, const wr_io_request *request)
{
    return wr_pack_ref(request->handle,
                       wr_handle_load(&aio->pool.handles[request->handle]).generation);
}

static bool wait_for_own(wr_aio *aio, const wr_call *call, const wr_io_request *request)
{
    return wr_aio_wait(aio, call, own_ref(aio, request)) != WR_STEP_ABANDONED;
}

bool wr_aio_await_handle(wr_aio *aio, const wr_call *call)
{
    if (aio->idle_count == 0) {
        wr_aio_reclaim_finished(aio);
    }
    if (aio->idle_count == 0) {
        WR_TRACE(AwaitFreeHandle, NULL, aio->busy[0]->handle, 0);
        if (!wait_for_own(aio, call, aio->busy[0])) {
            return false;
        }
        wr_aio_reclaim_finished(aio);
    }
    return true;
}

bool wr_aio_acquire(wr_aio *aio, const wr_call *call)
{
    if (!wr_aio_await_handle(aio, call)) {
        return false;
    }
    aio->handed_out = aio->idle[--aio->idle_count];
    aio->handed_out->issuer = call->issuer;
    (void)wr_handle_apply(aio, &aio->pool.handles[aio->handed_out->handle], wr_handle_acquire);
    WR_TRACE(Acquire, NULL, aio->handed_out->handle, 0);
    return true;
}

void wr_aio_release(wr_aio *aio)
{
    if (aio->handed_out != NULL) {
        (void)wr_handle_apply(aio, &aio->pool.handles[aio->handed_out->handle], wr_handle_release);
        WR_TRACE(Release, NULL, aio->handed_out->handle, 0);
        aio->idle[aio->idle_count++] = aio->handed_out;
        aio->handed_out = NULL;
    }
}

WR_OFF_PATH uint32_t wr_aio_spare_handles(wr_aio *aio)
{
    if (aio->busy_count > 0) {
        wr_aio_poll_ring(aio, aio->busy[0]->handle);
        wr_aio_reclaim_finished(aio);
    }
    return aio->idle_count;
}

uint32_t wr_aio_ios_of(const wr_aio *aio, const void *issuer)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < aio->busy_count; i++) {
        count += aio->busy[i]->issuer == issuer;
    }
    return count;
}

bool wr_aio_await_turn(wr_aio *aio, const wr_call *call, uint32_t limit)
{
    uint32_t oldest = 0;

    if (limit >= aio->max_ios || wr_aio_ios_of(aio, call->issuer) < limit) {
        return true;
    }
    while (aio->busy[oldest]->issuer != call->issuer) {
        oldest++;
    }
    WR_TRACE(CallWaitRef, NULL, aio->busy[oldest]->handle,
             wr_ref_generation(own_ref(aio, aio->busy[oldest])));
    if (!wait_for_own(aio, call, aio->busy[oldest])) {
        return false;
    }
    wr_aio_reclaim_finished(aio);
    return true;
}

/* Without a ring, another thread is still using the requests, and depends on no other process. */
bool wr_aio_drain(wr_aio *aio)
{
    const wr_call call = {WR_NO_DEADLINE, NULL, !aio->own_method->has_ring};
    uint32_t kept = 0;

    for (uint32_t i = 0; i < aio->busy_count; i++) {
        wr_io_request *request = aio->busy[i];

        WR_TRACE_IF(kept == 0, Drain, NULL, request->handle, 1);
        if (kept != 0 || !wait_for_own(aio, &call, request) || !try_reclaim(aio, request)) {
            aio->busy[kept++] = request;
        }
    }
    aio->busy_count = kept;
    WR_TRACE_IF(kept == 0, Drain, NULL, 0, 0);
    return kept == 0;
}
