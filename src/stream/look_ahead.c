/* Looking ahead: asking the host for blocks, and pinning them a window at a time. */
#include "buffer/pin.h"
#include "stream/stream.h"

/*
 * A cheap count of the IOs that a window will need, so that pinning can stop before the handles
 * run out. If it is too low, issuing waits for a handle.
 */
typedef struct io_budget {
    uint32_t left;
    wr_file file; /* the last IO covers this file's blocks from `low` to `high` */
    wr_block low;
    wr_block high;
} io_budget;

static bool fits_last_io(const wr_stream *stream, const io_budget *budget,
                         const wr_stream_entry *entry)
{
    const bool can_grow = budget->high - budget->low + 1 < stream->backend->aio.combine;

    if (entry->file != budget->file) {
        return false;
    }
    if (entry->block == budget->high + 1) {
        return can_grow;
    }
    return (stream->config.flags & WR_STREAM_NO_MERGE) == 0 && entry->block <= budget->high &&
           (entry->block >= budget->low || (can_grow && entry->block + 1 == budget->low));
}

static void add_miss(wr_stream *stream, io_budget *budget, uint32_t slot)
{
    const wr_stream_entry *entry = &stream->entries[slot];
    const wr_miss miss = {entry->block, entry->file, entry->buffer, slot};

    stream->window.misses[stream->window.count++] = miss;
    if (!fits_last_io(stream, budget, entry)) {
        budget->left -= budget->left > 0;
        budget->file = entry->file;
        budget->low = entry->block;
        budget->high = entry->block;
    } else if (entry->block > budget->high) {
        budget->high = entry->block;
    } else if (entry->block < budget->low) {
        budget->low = entry->block;
    }
}

static void name_blocks(wr_stream *stream, uint32_t wanted)
{
    stream->in_callback = true;
    while (stream->source == WR_NEXT_BLOCK && stream->queued < wanted) {
        const uint32_t slot = wr_stream_slot(stream, stream->queued);
        wr_stream_entry *entry = &stream->entries[slot];

        entry->file = stream->config.file;
        entry->block = WR_NO_BLOCK;
        wr_aio_submit_staged(&stream->backend->aio);
        stream->source = stream->config.next_block(stream->config.context, &entry->file,
                                                   &entry->block, wr_stream_data(stream, slot));
        if (stream->source == WR_NEXT_BLOCK) {
            wr_prefetch_bucket(stream->backend, entry->file, entry->block);
            stream->queued++;
        }
    }
    stream->in_callback = false;
}

static wr_status pin_next(wr_stream *stream, io_budget *budget)
{
    const uint32_t slot = wr_stream_slot(stream, stream->pinned);
    wr_stream_entry *entry = &stream->entries[slot];
    const bool waits = (stream->config.flags & WR_STREAM_WAIT_ON_BUSY) != 0;
    wr_pinned pinned = {WR_NO_BUFFER, 0};
    const wr_status status =
        wr_pin(stream->backend, entry->file, entry->block, stream->pinned > 0, &pinned);

    if (status != WR_OK) {
        return status;
    }
    entry->buffer = pinned.buffer;
    stream->origins[slot] = wr_origin_at_pin(pinned.flags);
    stream->pinned++;
    stream->backend->pins_ahead++;
    if ((pinned.flags & WR_FLAG_VALID) == 0) {
        stream->missed = true;
        if (waits || (pinned.flags & WR_FLAG_IN_PROGRESS) == 0) {
            add_miss(stream, budget, slot);
        }
    }
    return WR_OK;
}

/* Pins up to `wanted` entries and starts their reads. The cache misses of a window overlap. */
static wr_status fill_window(wr_stream *stream, uint32_t wanted)
{
    wr_backend *backend = stream->backend;
    wr_status status = WR_OK;

    name_blocks(stream, wanted);
    const uint32_t end = wanted < stream->queued ? wanted : stream->queued;
    io_budget budget = {wr_aio_spare_handles(&backend->aio), WR_NO_FILE, 0, 0};

    for (uint32_t i = stream->pinned; i < end; i++) {
        const wr_stream_entry *entry = &stream->entries[wr_stream_slot(stream, i)];

        wr_prefetch_header(backend, entry->file, entry->block);
    }
    while (status == WR_OK && stream->pinned < end &&
           (budget.left > 0 || stream->pinned == 0 ||
            fits_last_io(stream, &budget, &stream->entries[wr_stream_slot(stream, stream->pinned)]))) {
        status = pin_next(stream, &budget);
    }
    wr_window_read(&stream->window, backend, stream->config.flags, stream->origins);
    return status;
}

/* All look-ahead together leaves half of the pool for the work that it looks ahead of (B9). */
static uint32_t share_of_pool(const wr_backend *backend)
{
    return backend->blocks / 2 / (uint32_t)wr_load64(&backend->pool->attached, WR_RELAXED);
}

wr_status wr_stream_look_ahead(wr_stream *stream)
{
    wr_status status = WR_OK;

    stream->distance = wr_distance_after_deliveries(stream->distance, stream->config.max_look_ahead,
                                                    stream->delivered, stream->missed);
    stream->delivered = 0;
    stream->missed = false;
    uint32_t room = wr_look_ahead_room(stream->distance, stream->pinned,
                                       share_of_pool(stream->backend), stream->backend->pins_ahead);

    while (room > 0) {
        const uint32_t size = room < WR_WINDOW_BLOCKS ? room : WR_WINDOW_BLOCKS;
        const uint32_t wanted = stream->pinned + size;

        status = fill_window(stream, wanted);
        room = stream->pinned == wanted ? room - size : 0;
    }
    /* A quarter at a time: windows stay wide enough to merge, and the device stays busy. */
    stream->look_at = stream->pinned - (stream->pinned + 3) / 4;
    return stream->pinned > 0 ? WR_OK : status;
}
