#include "aio/handle_word.h"

uint64_t wr_aio_define(wr_aio *aio, const uint32_t *targets, uint32_t count)
{
    const uint32_t index = aio->handed_out->handle;
    wr_io_handle *handle = &aio->handles[index];
    uint32_t *stored = wr_aio_targets(aio, index);

    handle->target_count = count;
    for (uint32_t i = 0; i < count; i++) {
        stored[i] = targets[i];
    }
    wr_count(aio->counters, WR_COUNT_IOS);
    const wr_handle_step step = wr_handle_apply(handle, wr_handle_define);

    WR_TRACE(Define, NULL, index, 0);
    return wr_pack_ref(index, step.word.generation);
}

static wr_io_request *stage_handed_out(wr_aio *aio)
{
    wr_io_request *request = aio->handed_out;

    (void)wr_handle_apply(&aio->handles[request->handle], wr_handle_stage);
    WR_TRACE(Stage, NULL, request->handle, 0);
    aio->busy[aio->busy_count++] = request;
    aio->handed_out = NULL;
    return request;
}

static void note_submitted(wr_aio *aio, const wr_io_request *request, bool in_ring)
{
    wr_io_handle *handle = &aio->handles[request->handle];

    (void)wr_handle_try_submit(handle, in_ring);
    WR_TRACE(NoteSubmitted, &handle->word, request->handle, 0);
}

void wr_aio_stage(wr_aio *aio)
{
    (void)stage_handed_out(aio);
    aio->staged_count++;
    if (!aio->batch) {
        wr_aio_submit_staged(aio);
    }
}

wr_io_result wr_aio_run_inline(wr_aio *aio)
{
    const wr_io_request *request = stage_handed_out(aio);

    note_submitted(aio, request, false);
    return wr_aio_read_inline(aio, request);
}

void wr_aio_submit_staged(wr_aio *aio)
{
    const uint32_t count = aio->staged_count;

    if (count == 0) {
        return;
    }
    wr_io_request *const *staged = &aio->busy[aio->busy_count - count];
    const uint32_t taken = aio->method->submit(&aio->rings[aio->slot], staged, count);

    WR_TRACE(SubmitStaged, NULL, taken, 0);
    aio->staged_count = 0;
    wr_count(aio->counters, WR_COUNT_SUBMISSIONS);
    /* Only now, or a waiter might block in the kernel for a read that the kernel refused. */
    for (uint32_t i = 0; i < count; i++) {
        note_submitted(aio, staged[i], i < taken);
    }
    for (uint32_t i = taken; i < count; i++) {
        (void)wr_aio_read_inline(aio, staged[i]);
    }
}

void wr_aio_begin_batch(wr_aio *aio)
{
    WR_TRACE(BeginBatch, NULL, 0, 0);
    aio->batch = true;
}

void wr_aio_end_batch(wr_aio *aio)
{
    WR_TRACE(EndBatch, NULL, 0, 0);
    aio->batch = false;
    wr_aio_submit_staged(aio);
}
