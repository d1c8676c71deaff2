/* Looking ahead: asking the host for blocks, and pinning them a window at a time. */
#include "stream/look_ahead.h"

#include "buffer/pin.h"
#include "core/io_budget.h"
#include "pool/grants.h"
#include "stream/file_order.h"

static void name_blocks(wr_stream *stream, uint32_t wanted, bool missing)
{
    stream->in_callback = true;
    while (stream->source == WR_NEXT_BLOCK && stream->queue.named < wanted &&
           stream->era == stream->backend->era) {
        const uint32_t slot = wr_stream_slot(stream, stream->queue.named);
        wr_stream_entry *entry = &stream->entries[slot];

        entry->file = stream->config.file;
        entry->block = WR_NO_BLOCK;
        if (stream->backend->aio.staged_count != 0) {
            wr_aio_submit_staged(&stream->backend->aio);
        }
        stream->source = stream->config.next_block(stream->config.context, &entry->file,
                                                   &entry->block, wr_stream_data(stream, slot));
        if (stream->source == WR_NEXT_BLOCK) {
            if ((stream->config.flags & WR_STREAM_NO_BATCH_PROBE) == 0) {
                wr_prefetch_bucket(stream->backend, entry->file, entry->block);
                if (missing) {
                    wr_prefetch_home(stream->backend, entry->file, entry->block);
                }
            }
            stream->queue = wr_queue_name(stream->queue);
        }
    }
    stream->in_callback = false;
}

/* Lists the entry among the window's misses if it needs a read, and says whether it does. */
static bool note_pinned(wr_stream *stream, uint32_t slot, wr_pinned pinned)
{
    wr_stream_entry *entry = &stream->entries[slot];
    const bool waits = (stream->config.flags & WR_STREAM_WAIT_ON_BUSY) != 0;
    const wr_page_item miss = {entry->block, entry->file, pinned.buffer, slot};

    entry->buffer = pinned.buffer;
    stream->origins[slot] = wr_origin_at_pin(pinned.flags);
    if ((pinned.flags & WR_FLAG_VALID) != 0) {
        return false;
    }
    stream->missed = true;
    if (!waits && (pinned.flags & WR_FLAG_IN_PROGRESS) != 0) {
        return false;
    }
    stream->window.misses[stream->window.count++] = miss;
    return true;
}

static void count_pinned(wr_stream *stream)
{
    stream->queue = wr_queue_pin(stream->queue);
    stream->backend->pins_ahead++;
}

static wr_status pin_next(wr_stream *stream, wr_io_budget *budget)
{
    const uint32_t slot = wr_stream_slot(stream, stream->queue.pinned);
    const wr_stream_entry *entry = &stream->entries[slot];
    wr_pinned pinned = WR_NOTHING_PINNED;
    const wr_status status =
        wr_pin(stream->backend, entry->file, entry->block,
               stream->queue.pinned > 0 ? WR_PIN_AHEAD : WR_PIN_NOW, WR_PIN_OF_STREAM, &pinned);

    if (status != WR_OK) {
        return status;
    }
    count_pinned(stream);
    if (note_pinned(stream, slot, pinned)) {
        *budget = wr_budget_spend(*budget, entry->file, entry->block);
    }
    return WR_OK;
}

/* It pins all of the next `count` entries, or none. */
WR_OFF_PATH static void pin_in_file_order(wr_stream *stream, uint32_t count, wr_io_budget budget)
{
    wr_page_item pages[WR_WINDOW_BLOCKS];
    wr_pinned pinned = WR_NOTHING_PINNED;
    uint32_t done = 0;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = wr_stream_slot(stream, stream->queue.pinned + i);
        const wr_page_item page = {stream->entries[slot].block, stream->entries[slot].file,
                                   WR_NO_BUFFER, slot};

        pages[i] = page;
    }
    if (!wr_sort_for_pinning(stream->backend, pages, count, budget)) {
        return;
    }
    while (done < count && wr_pin(stream->backend, pages[done].file, pages[done].block,
                                  WR_PIN_AHEAD, WR_PIN_OF_STREAM, &pinned) == WR_OK) {
        (void)note_pinned(stream, pages[done++].note, pinned);
    }
    for (uint32_t i = 0; i < done; i++) {
        if (done == count) {
            count_pinned(stream);
        } else {
            wr_unpin(stream->backend, stream->entries[pages[i].note].buffer, WR_PIN_OF_STREAM);
        }
    }
    if (done < count) {
        stream->window.count = 0;
    }
}

/* The block that the consumer is asking for is pinned even if its read has to wait for a handle. */
static bool can_afford_next(const wr_stream *stream, const wr_io_budget *budget)
{
    const wr_stream_entry *entry = &stream->entries[wr_stream_slot(stream, stream->queue.pinned)];

    return budget->left > 0 || stream->queue.pinned == 0 ||
           wr_budget_fits(*budget, entry->file, entry->block);
}

static uint32_t ios_to_spend(const wr_stream *stream)
{
    wr_aio *aio = &stream->backend->aio;
    const uint32_t spare = wr_aio_spare_handles(aio);

    if (stream->config.max_ios == aio->max_ios) {
        return spare;
    }
    const uint32_t own = wr_aio_ios_of(aio, stream);
    const uint32_t allowed = own < stream->config.max_ios ? stream->config.max_ios - own : 0;

    return spare < allowed ? spare : allowed;
}

/*
 * Pins up to `wanted` entries and starts their reads. The cache misses of a window overlap. A
 * stream that has been `missing` blocks is likely to miss these too.
 */
static wr_status fill_window(wr_stream *stream, uint32_t wanted, bool missing)
{
    wr_backend *backend = stream->backend;
    wr_status status = WR_OK;

    name_blocks(stream, wanted, missing);
    if (backend->host_claims != 0 || stream->era != backend->era) {
        return WR_OK; /* wr_stream_next reports what the callback has done */
    }
    const uint32_t end = wanted < stream->queue.named ? wanted : stream->queue.named;
    const wr_call call = {wr_hosts_call(backend)->deadline, stream, false};
    wr_buffer_ring *hosts_ring = backend->ring;
    wr_io_budget budget = {0,
                           0,
                           WR_NO_FILE,
                           ios_to_spend(stream),
                           backend->aio.pool.combine,
                           (stream->config.flags & WR_STREAM_NO_MERGE) == 0};

    for (uint32_t i = stream->queue.pinned;
         i < end && (stream->config.flags & WR_STREAM_NO_BATCH_PROBE) == 0; i++) {
        const wr_stream_entry *entry = &stream->entries[wr_stream_slot(stream, i)];

        wr_prefetch_header(backend, entry->file, entry->block);
        if (missing) {
            wr_prefetch_eviction(backend, entry->file, entry->block);
        }
    }
    backend->ring = stream->config.ring;
    if (missing && budget.merges && stream->queue.pinned > 0 && end > stream->queue.pinned) {
        pin_in_file_order(stream, end - stream->queue.pinned, budget);
    }
    while (status == WR_OK && stream->queue.pinned < end && can_afford_next(stream, &budget)) {
        status = pin_next(stream, &budget);
    }
    backend->ring = hosts_ring;
    wr_window_read(&stream->window, backend, &call, stream->config.flags, stream->config.max_ios,
                   stream->origins);
    return status;
}

WR_HIT_PATH WR_OFF_PATH wr_status wr_stream_look_ahead(wr_stream *stream)
{
    wr_backend *backend = stream->backend;
    const bool missing = stream->missed;
    wr_status status = WR_OK;

    stream->distance = wr_distance_after_deliveries(stream->distance, stream->config.max_look_ahead,
                                                    stream->delivered, missing);
    stream->delivered = 0;
    stream->missed = false;
    const uint32_t share =
        wr_renew_grant(backend, backend->pins_ahead - stream->queue.pinned + stream->distance);
    uint32_t room =
        wr_look_ahead_room(stream->distance, stream->queue.pinned, share, backend->pins_ahead);

    while (room > 0) {
        const uint32_t size = room < WR_WINDOW_BLOCKS ? room : WR_WINDOW_BLOCKS;
        const uint32_t wanted = stream->queue.pinned + size;

        status = fill_window(stream, wanted, missing);
        room = stream->queue.pinned == wanted ? room - size : 0;
    }
    stream->look_at = wr_next_look_at(stream->queue.pinned);
    return stream->queue.pinned > 0 ? WR_OK : status;
}
