#include "stream/write_queue.h"

#include <string.h>

#include "buffer/write_claim.h"
#include "pool/agreement.h"
#include "pool/files.h"
#include "pool/leaf_lock.h"
#include "pool/locate.h"
#include "pool/sized.h"

enum {
    DEFAULT_WRITE_BACK_AFTER = 256
};

wr_status wr_write_queue_init(wr_write_queue *queue, wr_backend *backend, const wr_call *call,
                              const wr_write_config *config, wr_page_item *pages)
{
    const char *operation = "configuring writes";
    wr_write_config *settled = &queue->config;

    memset(queue, 0, sizeof *queue);
    queue->backend = backend;
    queue->call = call;
    queue->pages = pages;
    if (config != NULL &&
        wr_sized_import(settled, sizeof *settled, WR_SIZE_THROUGH(wr_write_config, reserved),
                        config, operation, &backend->error) != WR_OK) {
        return WR_ERR_ARGUMENT;
    }
    if (settled->max_ios > backend->aio.max_ios || settled->reserved != 0) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "max_ios is more than the backend's, or the reserved field is not zero");
    }
    if (settled->max_ios == 0) {
        settled->max_ios = backend->aio.max_ios;
    }
    if (settled->write_back_after == 0) {
        settled->write_back_after = DEFAULT_WRITE_BACK_AFTER;
    }
    return WR_OK;
}

/* Under the file's lock, so that it is not forgotten meanwhile. It is only advice, and not waited
 * for. */
void wr_write_queue_write_back(wr_write_queue *queue)
{
    wr_backend *backend = queue->backend;
    wr_unpaced *unpaced = &queue->unpaced;
    wr_atomic32 *lock = &backend->files[unpaced->file].lock;

    if (unpaced->count == 0) {
        return;
    }
    unpaced->count = 0;
    wr_aio_submit_staged(&backend->aio);
    if (wr_leaf_lock(&backend->aio, &WR_HASTY_CALL, lock)) {
        if (unpaced->epoch == wr_file_epoch(backend, unpaced->file)) {
            (void)wr_perform_on_blocks(backend, WR_OP_WRITE_BACK, unpaced->file, unpaced->first,
                                       unpaced->last - unpaced->first + 1, NULL);
        }
        wr_leaf_unlock(lock);
    }
}

/* Left to itself, the kernel would gather all the pages, and stall other IO at the sync. */
static void pace(wr_write_queue *queue, const wr_page_item *page)
{
    const wr_header *header = &queue->backend->headers[page->buffer];
    wr_unpaced *unpaced = &queue->unpaced;

    /* A page that has left the pool may have gone with its file. */
    if (queue->config.write_back_after == UINT32_MAX ||
        !wr_header_holds(header, page->file, page->block) ||
        (wr_header_load(header).flags & WR_FLAG_OUTDATED) != 0) {
        return;
    }
    if (unpaced->file != page->file) {
        wr_write_queue_write_back(queue);
    }
    if (unpaced->count++ == 0) {
        unpaced->epoch = wr_file_epoch(queue->backend, page->file);
        unpaced->file = page->file;
        unpaced->first = page->block;
        unpaced->last = page->block;
    }
    unpaced->first = page->block < unpaced->first ? page->block : unpaced->first;
    unpaced->last = page->block > unpaced->last ? page->block : unpaced->last;
    if (unpaced->count >= queue->config.write_back_after) {
        wr_write_queue_write_back(queue);
    }
}

static wr_status confirm_next(wr_write_queue *queue)
{
    const wr_page_item *page = &queue->pages[queue->confirmed];
    const bool dropped = page->note == WR_PAGE_DROPPED;
    const wr_status status =
        dropped ? WR_OK
                : wr_confirm_write(queue->backend, queue->call, page, true, &queue->backend->error);

    if (wr_was_abandoned(status)) {
        return status;
    }
    queue->confirmed++;
    queue->ios -= page->note == WR_PAGE_LEADS;
    if (status == WR_OK && !dropped) {
        pace(queue, page);
    }
    return status;
}

wr_status wr_write_queue_confirm(wr_write_queue *queue, uint32_t end)
{
    wr_status status = WR_OK;

    while (status == WR_OK && queue->confirmed < end) {
        status = confirm_next(queue);
    }
    return status;
}

static bool next_has_ended(const wr_write_queue *queue)
{
    const wr_page_item *page = &queue->pages[queue->confirmed];

    return page->note != WR_PAGE_LEFT &&
           (wr_header_load(&queue->backend->headers[page->buffer]).flags & WR_FLAG_IN_PROGRESS) ==
               0;
}

/* Waits until a quarter of the IOs may be started together, and takes what else has ended. */
static wr_status make_room(wr_write_queue *queue)
{
    const uint32_t most = queue->config.max_ios - (queue->config.max_ios + 3) / 4;
    wr_status status = WR_OK;

    while (status == WR_OK && queue->confirmed < queue->started &&
           (queue->ios > most || next_has_ended(queue))) {
        status = confirm_next(queue);
    }
    return status;
}

/* Of the pages that the next window can reach, the one that needs the most log. */
static wr_page_item *latest_page(const wr_write_queue *queue, uint32_t count)
{
    const wr_backend *backend = queue->backend;
    wr_page_item *latest = NULL;
    wr_log_position highest = 0;

    for (uint32_t i = 0; i < count; i++) {
        wr_page_item *page = &queue->pages[queue->started + i];
        const wr_log_position position = wr_buffer_log_position(backend, page->buffer);

        if (page->note == WR_PAGE_LEFT && (latest == NULL || position > highest)) {
            latest = page;
            highest = position;
        }
    }
    return latest;
}

/* A window keeps to one file, so that no other's pages are claimed while its writes stall. */
static uint32_t pages_in_reach(const wr_write_queue *queue)
{
    const wr_page_item *pages = &queue->pages[queue->started];
    const uint32_t reach = WR_WINDOW_BLOCKS + queue->backend->aio.pool.combine;
    uint32_t count = 1;

    while (count < reach && count < queue->listed - queue->started &&
           pages[count].file == pages->file) {
        count++;
    }
    return count;
}

static wr_status start_window(wr_write_queue *queue)
{
    wr_backend *backend = queue->backend;
    const uint32_t count = pages_in_reach(queue);
    wr_page_item *latest = backend->hooks.flush_log != NULL ? latest_page(queue, count) : NULL;
    wr_log_position durable = backend->hooks.flush_log != NULL ? 0 : wr_durable_position(backend);

    WR_TRACE(BeginWindow, NULL, latest != NULL ? latest->buffer : 0,
             latest != NULL ? latest->block : 0);
    if (latest != NULL && wr_cover_page(backend, latest, &durable, &backend->error) != WR_OK) {
        latest->note = WR_PAGE_DROPPED;
        return WR_ERR_LOG;
    }
    uint32_t dealt_with = wr_start_writes(backend, queue->call, &queue->pages[queue->started],
                                          count, durable, queue->config.max_ios - queue->ios);

    if (dealt_with == 0) {
        return wr_fail_abandoned(&backend->aio, &backend->error, "starting a write");
    }
    for (; dealt_with > 0; dealt_with--) {
        queue->ios += queue->pages[queue->started++].note == WR_PAGE_LEADS;
    }
    return WR_OK;
}

wr_status wr_write_queue_start(wr_write_queue *queue)
{
    wr_status status = WR_OK;

    if (!queue->sorted) {
        wr_sort_pages(&queue->pages[queue->started], queue->listed - queue->started);
    }
    while (status == WR_OK && queue->started < queue->listed) {
        status = make_room(queue);
        if (status == WR_OK) {
            status = start_window(queue);
        }
    }
    return status;
}

wr_status wr_write_queue_finish(wr_write_queue *queue)
{
    const wr_status status = wr_write_queue_start(queue);

    return status == WR_OK ? wr_write_queue_confirm(queue, queue->listed) : status;
}

void wr_write_queue_go_back(wr_write_queue *queue)
{
    queue->started = --queue->confirmed;
    queue->pages[queue->started].note = WR_PAGE_LEFT;
    queue->ios = 0;
}
