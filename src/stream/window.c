#include "stream/window.h"

#include "buffer/buffer_io.h"
#include "buffer/files.h"

static bool comes_before(const wr_miss *left, const wr_miss *right)
{
    return left->file != right->file ? left->file < right->file : left->block < right->block;
}

/* Shell sort, since qsort may allocate. It costs little on the usual, nearly sorted, window. */
static void sort_misses(wr_miss *misses, uint32_t count)
{
    static const uint32_t gaps[] = {57, 23, 10, 4, 1};

    for (uint32_t g = 0; g < sizeof gaps / sizeof gaps[0]; g++) {
        for (uint32_t i = gaps[g]; i < count; i++) {
            const wr_miss moving = misses[i];
            uint32_t place = i;

            for (; place >= gaps[g] && comes_before(&moving, &misses[place - gaps[g]]);
                 place -= gaps[g]) {
                misses[place] = misses[place - gaps[g]];
            }
            misses[place] = moving;
        }
    }
}

/* Puts neighbours side by side. A repeat needs no read of its own, and stays a join. */
static void merge_misses(wr_window *window)
{
    wr_miss *misses = window->misses;
    uint32_t kept = 1;

    sort_misses(misses, window->count);
    for (uint32_t i = 1; i < window->count; i++) {
        if (misses[i].buffer != misses[kept - 1].buffer) {
            misses[kept++] = misses[i];
        }
    }
    window->count = kept;
}

/* Prepare: every call of the host's hook comes before the first claim. Returns the plan's length.
 */
static uint32_t plan_reads(wr_window *window, wr_backend *backend)
{
    uint32_t planned = 0;

    for (uint32_t start = 0; start < window->count;) {
        const wr_miss *run = &window->misses[start];
        wr_planned_read *read = &window->plan[planned];
        uint32_t count = 1;

        if (wr_locate(backend, run->file, run->block, &read->extent, NULL) == WR_OK) {
            count = wr_consecutive_misses(run, window->count - start, read->extent.blocks);
            read->start = start;
            read->count = count;
            planned++;
        }
        start += count;
    }
    return planned;
}

static void issue_read(wr_backend *backend, const wr_miss *misses, const wr_planned_read *read,
                       uint32_t start_flags, uint8_t *origins)
{
    wr_buffer buffers[WR_MAX_COMBINE];
    uint8_t found[WR_MAX_COMBINE];
    wr_run run = {buffers, found, misses->block, misses->file, read->count};
    wr_extent extent = read->extent;
    uint64_t unused = WR_NO_REF;

    for (uint32_t i = 0; i < read->count; i++) {
        buffers[i] = misses[i].buffer;
        found[i] = WR_ORIGIN_JOIN;
    }
    while (run.count > 0) {
        const uint32_t settled = wr_run_start(backend, run, &extent, start_flags, &unused);

        run = wr_run_after(run, settled);
        extent.offset += (uint64_t)settled * backend->aio.block_size;
        extent.blocks -= settled;
    }
    for (uint32_t i = 0; i < read->count; i++) {
        origins[misses[i].slot] = found[i];
    }
}

void wr_window_read(wr_window *window, wr_backend *backend, uint32_t flags, uint8_t *origins)
{
    const uint32_t start_flags = (flags & WR_STREAM_WAIT_ON_BUSY) != 0 ? WR_IO_WAIT : WR_IO_JOIN;
    const bool in_hosts_batch = backend->aio.batch;

    if (window->count == 0) {
        return;
    }
    if ((flags & WR_STREAM_NO_MERGE) == 0) {
        merge_misses(window);
    }
    const uint32_t planned = plan_reads(window, backend);

    /* Issue: claim, publish and stage, with no callback, and then one submission. */
    if (!in_hosts_batch) {
        wr_aio_begin_batch(&backend->aio);
    }
    for (uint32_t i = 0; i < planned; i++) {
        const wr_planned_read *read = &window->plan[i];

        issue_read(backend, &window->misses[read->start], read, start_flags, origins);
    }
    if (in_hosts_batch) {
        wr_aio_submit_staged(&backend->aio);
    } else {
        wr_aio_end_batch(&backend->aio);
    }
    window->count = 0;
}
