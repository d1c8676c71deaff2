/* A checkpoint: write all that is dirty, and then sync all that has been written. */
#include "buffer/content_lock.h"
#include "pool/guards.h"
#include "stream/sync.h"
#include "stream/write_queue.h"

#define CHECKPOINTING "making a checkpoint"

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
    for (wr_buffer buffer = 0; status == WR_OK && buffer < backend->blocks; buffer++) {
        if ((wr_header_load(&backend->headers[buffer]).flags & WR_FLAG_DIRTY) != 0) {
            queue->pages[queue->listed++] = wr_item_of(backend, buffer);
            WR_TRACE(ListPage, &backend->headers[buffer].block, buffer, 1);
        }
        WR_TRACE_IF(queue->listed == 0 || queue->pages[queue->listed - 1].buffer != buffer,
                    ListPage, NULL, buffer, 0);
    }
    if (status == WR_OK) {
        status = wr_write_queue_finish(queue);
    }
    if (status != WR_OK && had_unlogged) {
        wr_store32(unlogged, 1, WR_RELAXED);
    }
    return status == WR_OK ? wr_sync_files(backend) : status;
}

wr_status wr_checkpoint(wr_backend *backend, const wr_write_config *config)
{
    wr_aio *aio = &backend->aio;
    wr_write_queue queue;
    wr_status status = wr_check_holds_nothing(backend, CHECKPOINTING);

    if (status == WR_OK) {
        status = wr_write_queue_init(
            &queue, backend, &WR_PATIENT_CALL, config,
            (wr_page_item *)wr_pool_at(backend->pool, backend->pool->layout.checkpoint_list));
    }
    if (status != WR_OK) {
        return status;
    }
    WR_TRACE(CallCheckpoint, NULL, 0, 0);
    if (!wr_aio_is_poisoned(aio) &&
        wr_lock_word_take(aio, &WR_PATIENT_CALL, &backend->pool->checkpoint_lock, true, true) ==
            WR_STEP_DONE) {
        WR_TRACE(BeginCheckpoint, &backend->pool->checkpoint_lock, 0, 0);
        status = write_and_sync(&queue);
        wr_lock_word_drop(aio, &backend->pool->checkpoint_lock);
        WR_TRACE(EndCheckpoint, &backend->pool->checkpoint_lock, 0, status == WR_OK);
    } else {
        status = wr_fail_abandoned(aio, &backend->error, CHECKPOINTING);
    }
    return status;
}
