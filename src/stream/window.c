#include "stream/window.h"

#include "buffer/buffer_io.h"
#include "pool/flushes.h"
#include "pool/locate.h"

/* Puts neighbours side by side. A repeat needs no read of its own, and stays a join. */
static void merge_misses(wr_window *window)
{
    wr_page_item *misses = window->misses;
    uint32_t kept = 1;

    wr_sort_pages(misses, window->count);
    for (uint32_t i = 1; i < window->count; i++) {
        if (misses[i].buffer != misses[kept - 1].buffer) {
            misses[kept++] = misses[i];
        }
    }
    window->count = kept;
}

/* Prepare: the host's hook runs before the first claim. Returns the plan's length. */
static uint32_t plan_reads(wr_window *window, wr_backend *backend, const wr_call *call)
{
    const uint64_t losses = wr_losses_so_far(backend->pool);
    uint32_t planned = 0;

    for (uint32_t start = 0; start < window->count;) {
        const wr_page_item *run = &window->misses[start];
        wr_planned_read *read = &window->plan[planned];
        const uint32_t wanted =
            wr_consecutive_pages(run, window->count - start, backend->aio.pool.combine);
        uint32_t count = 1;

        if (wr_locate(backend, call, WR_OP_READ, run->file, run->block, wanted, &read->extent,
                      NULL) == WR_OK) {
            count = (uint32_t)read->extent.blocks;
            read->start = start;
            read->count = count;
            planned++;
        }
        start += count;
    }
    /* A file that was found fit to read may have lost a write since. */
    return wr_losses_so_far(backend->pool) == losses ? planned : 0;
}

/* False if a wait is abandoned. */
static bool issue_read(wr_backend *backend, const wr_call *call, const wr_page_item *misses,
                       const wr_planned_read *read, uint32_t start_flags, uint32_t max_ios,
                       uint8_t *origins)
{
    wr_buffer buffers[WR_MAX_COMBINE];
    uint8_t found[WR_MAX_COMBINE];
    wr_run run = {buffers, found, misses->block, misses->file, read->count};
    wr_extent extent = read->extent;
    uint64_t unused = WR_NO_REF;
    uint32_t settled = 1;

    for (uint32_t i = 0; i < read->count; i++) {
        buffers[i] = misses[i].buffer;
        found[i] = WR_ORIGIN_JOIN;
    }
    while (run.count > 0 && settled != 0) {
        settled = wr_aio_await_turn(&backend->aio, call, max_ios)
                      ? wr_run_start(backend, call, run, &extent, start_flags, &unused)
                      : 0;
        run = wr_run_after(run, settled);
        extent.offset += (uint64_t)settled * wr_block_size(backend);
        extent.blocks -= settled;
    }
    for (uint32_t i = 0; i < read->count; i++) {
        origins[misses[i].note] = found[i];
    }
    return settled != 0;
}

WR_OFF_PATH void wr_window_read(wr_window *window, wr_backend *backend, const wr_call *call,
                                uint32_t flags, uint32_t max_ios, uint8_t *origins)
{
    const uint32_t start_flags = (flags & WR_STREAM_WAIT_ON_BUSY) != 0 ? WR_IO_WAIT : WR_IO_JOIN;
    bool going = true;

    if (window->count == 0) {
        return;
    }
    if ((flags & WR_STREAM_NO_MERGE) == 0) {
        merge_misses(window);
    }
    const uint32_t planned = plan_reads(window, backend, call);
    /* Issue: claim, publish and stage, with no callback, and then one submission. */
    const bool in_hosts_batch = wr_aio_begin_issue(&backend->aio);

    for (uint32_t i = 0; i < planned && going; i++) {
        const wr_planned_read *read = &window->plan[i];

        going = issue_read(backend, call, &window->misses[read->start], read, start_flags, max_ios,
                           origins);
    }
    wr_aio_end_issue(&backend->aio, in_hosts_batch);
    window->count = 0;
}
