/* A checkpoint: write all that is dirty, and then sync all that has been written. */
#include "stream/checkpoint.h"

#include "aio/roll_call.h"
#include "buffer/content_lock.h"
#include "buffer/dirty.h"
#include "pool/guards.h"
#include "pool/release.h"
#include "stream/sync.h"
#include "stream/write_queue.h"

#define CHECKPOINTING "making a checkpoint"

enum {
    /* A paced checkpoint writes in this many bursts a second. */
    BURSTS_PER_SECOND = 100,
    BURST_NS = WR_NS_PER_SECOND / BURSTS_PER_SECOND
};

wr_status wr_begin_checkpoint(wr_backend *backend, uint32_t how, const char *operation)
{
    wr_aio *aio = &backend->aio;
    wr_atomic64 *lock = &backend->pool->checkpoint_lock;

    WR_TRACE(CallCheckpoint, NULL, 0, how != 0);
    const wr_outcome outcome =
        wr_aio_is_poisoned(aio)
            ? WR_STEP_ABANDONED
            : wr_lock_word_take(aio, &WR_PATIENT_CALL, lock, WR_TAKE_ALONE | how);

    if (outcome == WR_STEP_ABANDONED) {
        return wr_fail_abandoned(aio, &backend->error, operation);
    }
    WR_TRACE_IF(outcome == WR_STEP_DONE, BeginCheckpoint, lock, 0, 0);
    if (outcome == WR_STEP_REFUSED) {
        wr_call_roll(aio);
    }
    return outcome == WR_STEP_DONE ? WR_OK : WR_BUSY;
}

wr_status wr_end_checkpoint(wr_backend *backend, wr_status status)
{
    wr_lock_word_drop(&backend->aio, &backend->pool->checkpoint_lock);
    WR_TRACE(EndCheckpoint, &backend->pool->checkpoint_lock, 0, status == WR_OK);
    return status;
}

static void list_dirty_pages(wr_write_queue *queue)
{
    const wr_backend *backend = queue->backend;

    for (wr_buffer buffer = wr_next_maybe_dirty(backend, 0); buffer < backend->blocks;
         buffer = wr_next_maybe_dirty(backend, buffer + 1)) {
        if ((wr_header_load(&backend->headers[buffer]).flags & WR_FLAG_DIRTY) != 0) {
            queue->pages[queue->listed++] = wr_item_of(backend, buffer);
            WR_TRACE(ListPage, &backend->headers[buffer].block, buffer, 1);
        }
        WR_TRACE_IF(queue->listed == 0 || queue->pages[queue->listed - 1].buffer != buffer,
                    ListPage, NULL, buffer, 0);
    }
}

/* Whoever waits for the lock should not have to sit through the pauses. */
static bool is_awaited(const wr_pool *pool)
{
    const wr_lock_word lock = wr_unpack_lock(wr_load64(&pool->checkpoint_lock, WR_RELAXED));

    return lock.waiters || lock.reserved;
}

/* While a backend does nothing but write, the difference is of the pages that it has written. */
static uint64_t pages_sent(const wr_backend *backend)
{
    const wr_atomic64 *counts = backend->aio.counters->values;

    return wr_load64(&counts[WR_COUNT_WRITES], WR_RELAXED) +
           wr_load64(&counts[WR_COUNT_MERGES], WR_RELAXED);
}

/* Sleeps off a burst that began at `start`. Time that was lost is not made up for later. */
static void keep_to_rate(const wr_write_queue *queue, uint64_t start, uint64_t pages)
{
    const wr_backend *backend = queue->backend;
    const uint64_t due = start + pages * WR_NS_PER_SECOND / queue->config.blocks_per_second;
    wr_atomic64 nothing = {0};

    for (uint64_t now = wr_os_now();
         now < due && !is_awaited(backend->pool) && !wr_aio_is_poisoned(&backend->aio);
         now = wr_os_now()) {
        wr_os_sleep(&nothing, 0, due - now < BURST_NS ? due - now : BURST_NS);
    }
}

/*
 * Writes the pages up to `end`. One that finds the host out of descriptors gets a second chance,
 * and from then on the queue takes a window at a time, so that little is done twice.
 */
static wr_status write_up_to(wr_write_queue *queue, uint32_t end)
{
    wr_backend *backend = queue->backend;
    uint32_t last_refused = UINT32_MAX;
    wr_status status = WR_OK;

    while (status == WR_OK && queue->confirmed < end) {
        const bool short_of_descriptors = last_refused != UINT32_MAX;

        queue->listed = short_of_descriptors && end - queue->confirmed > WR_WINDOW_BLOCKS
                            ? queue->confirmed + WR_WINDOW_BLOCKS
                            : end;
        status = wr_write_queue_finish(queue);
        if (wr_lacks_descriptors(backend, status) && queue->confirmed - 1 != last_refused) {
            last_refused = queue->confirmed - 1;
            wr_write_queue_go_back(queue);
            status = wr_free_descriptors(backend, queue->pages[last_refused].file);
        }
    }
    return status;
}

static wr_status write_dirty_pages(wr_write_queue *queue)
{
    const uint64_t burst = queue->config.blocks_per_second / BURSTS_PER_SECOND + 1;
    wr_status status = WR_OK;

    list_dirty_pages(queue);
    const uint32_t total = queue->listed;

    wr_sort_pages(queue->pages, total);
    queue->sorted = true;
    while (status == WR_OK && queue->confirmed < total) {
        const bool paced =
            queue->config.blocks_per_second != 0 && !is_awaited(queue->backend->pool);
        const uint32_t left = total - queue->confirmed;
        const uint32_t pages = paced && burst < left ? (uint32_t)burst : left;
        const uint64_t start = paced ? wr_os_now() : 0;
        const uint64_t sent_before = pages_sent(queue->backend);

        status = write_up_to(queue, queue->confirmed + pages);
        if (status == WR_OK && pages < left) {
            wr_write_queue_write_back(queue);
            keep_to_rate(queue, start, pages_sent(queue->backend) - sent_before);
        }
    }
    return status;
}

static wr_status write_and_sync(wr_write_queue *queue)
{
    wr_backend *backend = queue->backend;
    wr_atomic32 *unlogged = &backend->pool->unlogged_change;
    const bool had_unlogged = wr_load32(unlogged, WR_RELAXED) != 0;
    wr_status status = wr_check_no_failed_sync(backend);

    (void)wr_aio_add(&backend->aio, &backend->pool->checkpoints, 1);
    if (had_unlogged) {
        wr_store32(unlogged, 0, WR_RELAXED);
    }
    if (status == WR_OK) {
        status = write_dirty_pages(queue);
    }
    if (status != WR_OK && had_unlogged) {
        wr_store32(unlogged, 1, WR_RELAXED);
    }
    return status == WR_OK ? wr_sync_files(backend) : status;
}

wr_status wr_checkpoint(wr_backend *backend, const wr_write_config *config)
{
    wr_write_queue queue;
    wr_status status = wr_check_holds_nothing(backend, CHECKPOINTING);

    if (status == WR_OK) {
        status = wr_write_queue_init(
            &queue, backend, &WR_PATIENT_CALL, config,
            (wr_page_item *)wr_pool_at(backend->pool, backend->pool->layout.checkpoint_list));
    }
    if (status == WR_OK) {
        status = wr_begin_checkpoint(backend, WR_TAKE_WAIT | WR_TAKE_IN_TURN, CHECKPOINTING);
    }
    return status == WR_OK ? wr_end_checkpoint(backend, write_and_sync(&queue)) : status;
}
