/*
 * A read stream. It is a client of the buffer layer: its look-ahead is a hint, and each block is
 * delivered, or fails, by the same WaitReadBuffers as any other read.
 */
#ifndef WR_STREAM_LOOK_AHEAD_H
#define WR_STREAM_LOOK_AHEAD_H

#include "core/look_ahead.h"
#include "core/queue.h"
#include "stream/window.h"

typedef struct wr_stream_entry {
    wr_block block;
    wr_file file;
    wr_buffer buffer;
} wr_stream_entry;

struct wr_stream {
    wr_backend *backend;
    wr_stream_config config;
    uint64_t era;   /* see wr_check_not_ended */
    wr_next source; /* the callback's last answer */
    bool in_callback;
    bool failed; /* the last wr_stream_next failed on the first entry */

    wr_queue queue;
    /* For each of its slots: */
    wr_stream_entry *entries;
    uint8_t *origins; /* as in wr_run */
    char *data;
    uint32_t data_stride;

    uint32_t distance;         /* how many it aims to keep pinned */
    uint32_t look_at;          /* it looks ahead again when only this many are */
    uint32_t delivered;        /* since the last look */
    uint32_t pages_prefetched; /* into the cache, from the first entry on */
    bool missed;               /* the last look found a block that was not valid */

    wr_window window;
};

static inline uint32_t wr_stream_slot(const wr_stream *stream, uint32_t offset)
{
    return wr_queue_slot(stream->queue.head, offset, stream->queue.capacity);
}

static inline void *wr_stream_data(const wr_stream *stream, uint32_t slot)
{
    return stream->data_stride == 0 ? NULL : stream->data + (size_t)slot * stream->data_stride;
}

/* Fails only if the first entry cannot be pinned. Stops if the callback keeps a claim. */
wr_status wr_stream_look_ahead(wr_stream *stream);

#endif
