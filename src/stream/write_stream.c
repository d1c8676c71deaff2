/* The public calls that write pages which the host, or the clock, picks. */
#include <string.h>

#include "core/queue.h"
#include "core/write_rules.h"
#include "pool/guards.h"
#include "stream/write_queue.h"

#define WRITING "writing a page"

enum {
    WRITE_STREAM_PAGES = 16 * WR_WINDOW_BLOCKS
};

struct wr_write_stream {
    wr_write_queue queue;
    uint64_t era; /* see wr_check_not_ended */
    wr_page_item pages[WRITE_STREAM_PAGES];
};

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WRITING_PAGES;
  ensures at_rest: AT_REST && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures slips_are_refused: marks > 0 || !unlocked ||
      (buffer == watched && page_held.hosts_pins == 0) ==> \result != WR_OK;
  ensures written: \result == WR_OK <==> CALLED(wr_confirm_write, wait && \result == WR_OK);
*/
wr_status wr_write_buffer(wr_backend *backend, wr_buffer buffer)
{
    wr_status status = wr_check_pinned(backend, buffer, WRITING);

    if (status == WR_OK) {
        status = wr_check_holds_nothing(backend, WRITING);
    }
    if (status != WR_OK) {
        return status;
    }
    const wr_page_item page = wr_item_of(backend, buffer);

    WR_TRACE(CallWrite, NULL, buffer, 0);
    return wr_confirm_write(backend, wr_hosts_call(backend), &page, true, &backend->error);
}

/* Forgets the pages that are confirmed. */
/*@
  requires in_order: \valid(queue) && queue->confirmed <= queue->started <= queue->listed &&
      \valid(queue->pages + (0 .. queue->listed - 1)) &&
      \separated(queue, queue->pages + (0 .. queue->listed - 1));
  assigns queue->listed, queue->started, queue->confirmed, ALL(queue->pages, queue->listed);
  ensures renumbered:
      queue->confirmed == 0 && queue->listed == \old(queue->listed - queue->confirmed) &&
      queue->started == \old(queue->started - queue->confirmed);
  ensures no_page_is_lost: \forall integer i;
      0 <= i < queue->listed ==> queue->pages[i] == \old(queue->pages[queue->confirmed + i]);
*/
static void compact_queue(wr_write_queue *queue)
{
    memmove(queue->pages, &queue->pages[queue->confirmed],
            (queue->listed - queue->confirmed) * sizeof *queue->pages);
    queue->listed -= queue->confirmed;
    queue->started -= queue->confirmed;
    queue->confirmed = 0;
}

static wr_status list_page(wr_write_queue *queue, uint32_t capacity, wr_page_item page)
{
    wr_status status = WR_OK;

    if (queue->listed - queue->started >= WR_WINDOW_BLOCKS || queue->listed == capacity) {
        status = wr_write_queue_start(queue);
    }
    if (status == WR_OK && queue->listed == capacity) {
        status = wr_write_queue_confirm(queue, capacity / 4);
        compact_queue(queue);
    }
    if (status == WR_OK) {
        queue->pages[queue->listed++] = page;
    }
    return status;
}

wr_status wr_clean_ahead(wr_backend *backend, uint32_t frames, uint32_t *found)
{
    wr_page_item pages[2 * WR_WINDOW_BLOCKS];
    wr_write_queue queue;
    uint32_t count = 0;
    wr_status status = wr_check_holds_nothing(backend, "cleaning");

    if (status == WR_OK) {
        const wr_buffer hand =
            (wr_buffer)(wr_load64(&backend->pool->clock_hand, WR_RELAXED) % backend->blocks);

        status = wr_write_queue_init(&queue, backend, wr_hosts_call(backend), NULL, pages);
        for (uint32_t i = 0; status == WR_OK && i < frames && i < backend->blocks; i++) {
            const wr_buffer buffer = wr_queue_slot(hand, i, backend->blocks);

            if (wr_is_cold_and_dirty(wr_header_load(&backend->headers[buffer]), false)) {
                status = list_page(&queue, 2 * WR_WINDOW_BLOCKS, wr_item_of(backend, buffer));
                count++;
            }
        }
    }
    if (found != NULL) {
        *found = count;
    }
    return status == WR_OK ? wr_write_queue_finish(&queue) : status;
}

size_t wr_write_stream_size(void)
{
    return sizeof(wr_write_stream);
}

wr_status wr_write_stream_begin(wr_backend *backend, const wr_write_config *config, void *memory,
                                size_t memory_size, wr_write_stream **stream)
{
    wr_write_stream *fresh = (wr_write_stream *)memory;
    wr_status status = wr_check_memory(backend, "beginning a write stream", memory, memory_size,
                                       sizeof(wr_write_stream));

    if (status == WR_OK) {
        status = wr_write_queue_init(&fresh->queue, backend, wr_hosts_call(backend), config,
                                     fresh->pages);
        fresh->era = backend->era;
    }
    if (status == WR_OK && fresh->queue.config.blocks_per_second != 0) {
        status = wr_fail(&backend->error, WR_ERR_ARGUMENT, "beginning a write stream",
                         "blocks_per_second is for checkpoints: a stream's host sets its pace");
    }
    *stream = status == WR_OK ? fresh : NULL;
    backend->streams += status == WR_OK;
    return status;
}

static wr_status enter_stream(wr_write_stream *stream)
{
    const wr_status status = wr_check_not_ended(stream->queue.backend, stream->era, WRITING);

    stream->queue.call = wr_hosts_call(stream->queue.backend);
    return status == WR_OK ? wr_check_holds_nothing(stream->queue.backend, WRITING) : status;
}

wr_status wr_write_stream_add(wr_write_stream *stream, wr_buffer buffer)
{
    wr_backend *backend = stream->queue.backend;
    wr_status status = wr_check_pinned(backend, buffer, WRITING);

    if (status == WR_OK) {
        status = enter_stream(stream);
    }
    return status == WR_OK
               ? list_page(&stream->queue, WRITE_STREAM_PAGES, wr_item_of(backend, buffer))
               : status;
}

wr_status wr_write_stream_finish(wr_write_stream *stream)
{
    const wr_status status = enter_stream(stream);

    return status == WR_OK ? wr_write_queue_finish(&stream->queue) : status;
}

void wr_write_stream_end(wr_write_stream *stream)
{
    WR_TRACE(DropList, NULL, 0, 0);
    stream->queue.backend->streams -= stream->era == stream->queue.backend->era;
    stream->era = WR_ENDED;
}
