/* A stream's life, and delivery from the front of its queue. */
#include <string.h>

#include "buffer/buffer_ring.h"
#include "buffer/pin.h"
#include "pool/files.h"
#include "pool/grants.h"
#include "pool/guards.h"
#include "pool/sized.h"
#include "stream/look_ahead.h"

#define READING_STREAM "reading a stream"

enum {
    DEFAULT_LOOK_AHEAD = 1024,
    /* Pages' first lines compete for a few cache sets, so they are fetched only just ahead. */
    FEWEST_PAGES_PREFETCHED = 4,
    MOST_PAGES_PREFETCHED = 20
};

/* The stream, then each slot's user data, entry and origin. */
static uint64_t stream_bytes(const wr_stream_config *config)
{
    return wr_aligned_for_any(sizeof(wr_stream)) +
           config->max_look_ahead *
               (wr_aligned_for_any(config->data_size) + sizeof(wr_stream_entry) + 1);
}

static const char *stream_config_fault(const wr_stream_config *config)
{
    if (config->next_block == NULL) {
        return "the next_block callback is required";
    }
    if ((config->flags &
         ~(WR_STREAM_WAIT_ON_BUSY | WR_STREAM_NO_MERGE | WR_STREAM_NO_BATCH_PROBE)) != 0) {
        return "a flag is unknown";
    }
    if (config->max_ios > WR_MAX_DEPTH) {
        return "max_ios must be at most 1024";
    }
    if (config->max_look_ahead > WR_MAX_LOOK_AHEAD) {
        return "max_look_ahead must be at most 65536";
    }
    if (config->data_size > WR_MAX_DATA_SIZE) {
        return "data_size must be at most 65536";
    }
    return stream_bytes(config) > PTRDIFF_MAX ? "it is larger than the address space" : NULL;
}

static wr_status plan_stream(const wr_stream_config *given, wr_stream_config *config,
                             wr_error *error)
{
    const char *operation = "configuring a stream";
    const wr_status status =
        wr_sized_import(config, sizeof *config, WR_SIZE_THROUGH(wr_stream_config, max_ios), given,
                        operation, error);

    if (status != WR_OK) {
        return status;
    }
    if (config->max_look_ahead == 0) {
        config->max_look_ahead = DEFAULT_LOOK_AHEAD;
    }
    if ((config->flags & WR_STREAM_WAIT_ON_BUSY) != 0) {
        config->flags |= WR_STREAM_NO_MERGE;
    }
    const char *fault = stream_config_fault(config);

    return fault != NULL ? wr_fail(error, WR_ERR_ARGUMENT, operation, fault) : WR_OK;
}

size_t wr_stream_size(const wr_stream_config *config, wr_error *error)
{
    wr_stream_config settled;

    return plan_stream(config, &settled, error) == WR_OK ? (size_t)stream_bytes(&settled) : 0;
}

wr_status wr_stream_begin(wr_backend *backend, const wr_stream_config *config, void *memory,
                          size_t memory_size, wr_stream **stream)
{
    wr_stream_config settled;
    const char *operation = "beginning a stream";
    wr_status status = plan_stream(config, &settled, &backend->error);
    wr_stream *fresh = (wr_stream *)memory;

    *stream = NULL;
    if (status == WR_OK) {
        status = wr_check_memory(backend, operation, memory, memory_size, stream_bytes(&settled));
    }
    if (status == WR_OK && settled.max_ios > backend->aio.max_ios) {
        status = wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                         "max_ios is more than the backend's");
    }
    if (status == WR_OK && settled.ring != NULL && settled.ring->pool != backend->pool) {
        status =
            wr_fail(&backend->error, WR_ERR_ARGUMENT, operation, "its ring is not of this pool");
    }
    if (status != WR_OK) {
        return status;
    }
    settled.max_ios = settled.max_ios != 0 ? settled.max_ios : backend->aio.max_ios;
    settled.max_look_ahead = wr_ring_look_ahead(settled.ring, settled.max_look_ahead);
    memset(fresh, 0, offsetof(wr_stream, window));
    fresh->window.count = 0;
    fresh->backend = backend;
    fresh->era = backend->era;
    fresh->config = settled;
    fresh->queue.capacity = settled.max_look_ahead;
    fresh->data_stride = (uint32_t)wr_aligned_for_any(settled.data_size);
    fresh->data = (char *)memory + wr_aligned_for_any(sizeof(wr_stream));
    fresh->entries =
        (wr_stream_entry *)(fresh->data + (size_t)settled.max_look_ahead * fresh->data_stride);
    fresh->origins = (uint8_t *)(fresh->entries + settled.max_look_ahead);
    wr_stream_reset(fresh);
    backend->streams++;
    *stream = fresh;
    return WR_OK;
}

/* Takes the first entry out of the queue. Its pin, if it has one, is the caller's to deal with. */
static void pop_entry(wr_stream *stream)
{
    stream->backend->pins_ahead -= stream->queue.pinned > 0;
    stream->queue = wr_queue_pop(stream->queue);
    stream->failed = false;
}

static void discard_entry(wr_stream *stream)
{
    if (stream->queue.pinned > 0) {
        wr_unpin(stream->backend, stream->entries[stream->queue.head].buffer, WR_PIN_OF_STREAM);
    }
    pop_entry(stream);
}

static wr_status finish_first_entry(wr_stream *stream)
{
    const wr_stream_entry *entry = &stream->entries[stream->queue.head];
    const wr_run run = {&entry->buffer, &stream->origins[stream->queue.head], entry->block,
                        entry->file, 1};

    if (stream->distance < stream->config.max_look_ahead &&
        !wr_buffer_is_valid(stream->backend, entry->buffer)) {
        /* The consumer has caught up with the device: look further, at the very next call. */
        stream->distance = wr_distance_after_wait(stream->distance, stream->config.max_look_ahead);
        stream->look_at = stream->queue.pinned - 1;
    }
    WR_TRACE_RUN(CallWaitRead, run.buffers, 1, 0);
    return wr_run_finish_first(stream->backend, run);
}

/* In bursts, so that the TLB misses overlap: an unpin between two would hold up the second. */
static void prefetch_pages(wr_stream *stream)
{
    if (stream->pages_prefetched > 0) {
        stream->pages_prefetched--;
    }
    if (stream->pages_prefetched > FEWEST_PAGES_PREFETCHED ||
        (stream->config.flags & WR_STREAM_NO_BATCH_PROBE) != 0) {
        return;
    }
    const uint32_t end =
        stream->queue.pinned < MOST_PAGES_PREFETCHED ? stream->queue.pinned : MOST_PAGES_PREFETCHED;

    for (; stream->pages_prefetched < end; stream->pages_prefetched++) {
        const uint32_t slot = wr_stream_slot(stream, stream->pages_prefetched);

        wr_prefetch(wr_page_of(stream->backend, stream->entries[slot].buffer));
    }
}

static wr_status check_usable(wr_stream *stream)
{
    if (stream->in_callback && stream->era == stream->backend->era) {
        return wr_fail(&stream->backend->error, WR_ERR_STATE, READING_STREAM,
                       "the call comes from that stream's own callback");
    }
    return wr_check_not_ended(stream->backend, stream->era, READING_STREAM);
}

static bool may_deliver(wr_stream *stream)
{
    return check_usable(stream) == WR_OK &&
           wr_check_no_claims(stream->backend, READING_STREAM) == WR_OK;
}

static bool first_is_outdated(const wr_stream *stream)
{
    const wr_stream_entry *entry = &stream->entries[stream->queue.head];
    const wr_header *header = &stream->backend->headers[entry->buffer];

    return (wr_header_load(header).flags & WR_FLAG_OUTDATED) != 0 ||
           wr_load64(&header->epoch, WR_RELAXED) != wr_file_epoch(stream->backend, entry->file);
}

/* The blocks stay named. Those after an outdated one probably are too, and can be read together. */
WR_SELDOM WR_OFF_PATH static void unpin_look_ahead(wr_stream *stream)
{
    while (stream->queue.pinned > 0) {
        stream->queue = wr_queue_unpin(stream->queue);
        stream->backend->pins_ahead--;
        wr_unpin(stream->backend,
                 stream->entries[wr_stream_slot(stream, stream->queue.pinned)].buffer,
                 WR_PIN_OF_STREAM);
    }
}

/* The callback may invalidate what is pinned. A repeat needs a newly named block, so this ends. */
WR_OFF_PATH static wr_status look_ahead_to_current_page(wr_stream *stream)
{
    for (;;) {
        const uint32_t named = stream->queue.named;
        const wr_status status = wr_stream_look_ahead(stream);

        if (status != WR_OK || stream->era != stream->backend->era ||
            stream->backend->host_claims != 0 || stream->queue.named <= named ||
            stream->queue.pinned == 0 || !first_is_outdated(stream)) {
            return status;
        }
        unpin_look_ahead(stream);
    }
}

WR_HIT_PATH wr_status wr_stream_next(wr_stream *stream, wr_buffer *buffer, void **data)
{
    wr_status status = WR_OK;

    *buffer = WR_NO_BUFFER;
    if (!may_deliver(stream)) {
        return WR_ERR_STATE;
    }
    if (stream->queue.pinned > 0 && first_is_outdated(stream)) {
        unpin_look_ahead(stream);
    }
    if (stream->queue.pinned <= stream->look_at) {
        status = look_ahead_to_current_page(stream);
        if (!may_deliver(stream)) {
            return WR_ERR_STATE;
        }
    }
    if (stream->queue.named == 0) {
        wr_return_grant(stream->backend);
        return stream->source == WR_NEXT_PAUSE ? WR_PAUSED : WR_END;
    }
    if (status == WR_OK) {
        status = finish_first_entry(stream);
    }
    if (data != NULL) {
        *data = wr_stream_data(stream, stream->queue.head);
    }
    if (status != WR_OK) {
        stream->failed = true;
        return status;
    }
    prefetch_pages(stream);
    *buffer = stream->entries[stream->queue.head].buffer;
    wr_give_pin_to_host(&stream->backend->pin_list, *buffer);
    stream->delivered++;
    pop_entry(stream);
    return WR_OK;
}

wr_status wr_stream_skip(wr_stream *stream)
{
    const wr_status status = check_usable(stream);

    if (status != WR_OK) {
        return status;
    }
    if (!stream->failed) {
        return wr_fail(&stream->backend->error, WR_ERR_STATE, "skipping a block",
                       "the stream has not just failed on one");
    }
    discard_entry(stream);
    return WR_OK;
}

void wr_stream_resume(wr_stream *stream)
{
    if (stream->source == WR_NEXT_PAUSE) {
        stream->source = WR_NEXT_BLOCK;
        stream->look_at = stream->queue.pinned;
    }
}

void wr_stream_reset(wr_stream *stream)
{
    while (stream->queue.named > 0 && stream->era == stream->backend->era) {
        discard_entry(stream);
    }
    wr_return_grant(stream->backend);
    stream->source = WR_NEXT_BLOCK;
    stream->distance = 1;
    stream->look_at = 0;
    stream->delivered = 0;
}

void wr_stream_end(wr_stream *stream)
{
    wr_stream_reset(stream);
    stream->backend->streams -= stream->era == stream->backend->era;
    stream->era = WR_ENDED;
}
