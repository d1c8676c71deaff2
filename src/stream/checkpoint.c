/* A checkpoint: write all that is dirty, and then sync all that has been written. */
#include <errno.h>
#include <string.h>

#include "buffer/content_lock.h"
#include "buffer/files.h"
#include "buffer/guards.h"
#include "os/error.h"
#include "stream/write_queue.h"

#define CHECKPOINTING "making a checkpoint"

enum {
    SYNCS_IN_FLIGHT = 16
};

typedef struct sync_batch {
    wr_backend *backend;
    wr_status status; /* the first failure other than a sync's own */
    wr_error error;
    uint32_t count;
    wr_file files[SYNCS_IN_FLIGHT];
    wr_transfer syncs[SYNCS_IN_FLIGHT];
} sync_batch;

static uint32_t files_changed(const wr_backend *backend)
{
    return (uint32_t)wr_load64(&backend->pool->files_changed, WR_RELAXED);
}

/* The kernel may have dropped the pages that it could not write, so trying again proves nothing. */
static wr_status check_no_failed_sync(wr_backend *backend)
{
    for (wr_file file = 0; file < files_changed(backend); file++) {
        if (backend->files[file].sync_error != 0) {
            (void)wr_fail_errno(&backend->error, WR_ERR_SYNC, "syncing",
                                "a sync failed, and writes may be lost",
                                backend->files[file].sync_error);
            wr_error_add_block(&backend->error, file, WR_NO_BLOCK);
            return WR_ERR_SYNC;
        }
    }
    return WR_OK;
}

static void keep_first_failure(sync_batch *batch, wr_status status)
{
    if (batch->status == WR_OK && status != WR_OK) {
        batch->status = status;
        batch->error = batch->backend->error;
    }
}

static void await_syncs(sync_batch *batch)
{
    wr_backend *backend = batch->backend;

    for (uint32_t i = 0; i < batch->count; i++) {
        const wr_status status = wr_wait_transfer(backend, &batch->syncs[i]);

        WR_TRACE_WRITE(EndSync, NULL, batch->files[i], status == WR_OK);
        if (status == WR_ERR_SYNC) {
            backend->files[batch->files[i]].sync_error = backend->error.system_error;
        } else {
            keep_first_failure(batch, status);
        }
    }
    batch->count = 0;
}

static void start_sync(sync_batch *batch, wr_file file, int fd)
{
    if (batch->count == SYNCS_IN_FLIGHT) {
        await_syncs(batch);
    }
    wr_transfer *sync = &batch->syncs[batch->count];

    memset(sync, 0, sizeof *sync);
    sync->op = WR_OP_SYNC;
    sync->fd = fd;
    batch->files[batch->count] = file;
    WR_TRACE_WRITE(StartSync, NULL, file, 0);
    const wr_status status = wr_start_transfer(batch->backend, sync);

    batch->count += status == WR_OK;
    keep_first_failure(batch, status);
}

static bool hook_refused(const wr_backend *backend, wr_status status, int system_error)
{
    return status == WR_ERR_LOCATE && backend->error.system_error == system_error;
}

/* Ends all IO on the descriptors that the host has given out, and lets it close some. */
static bool free_descriptors(sync_batch *batch, wr_file file)
{
    wr_backend *backend = batch->backend;

    await_syncs(batch);
    if (wr_release_file(backend, file) != WR_OK) {
        return false;
    }
    backend->hooks.close_descriptors(backend->hooks.context);
    return true;
}

/* Returns how many blocks that settles. *synced_fd is the descriptor of the segment before. */
static uint64_t sync_segment(sync_batch *batch, wr_file file, wr_block first, uint64_t count,
                             int *synced_fd)
{
    wr_backend *backend = batch->backend;
    wr_extent extent = {-1, 0, 0};
    wr_status status = wr_locate_span(backend, file, first, count, &extent, &backend->error);

    if (hook_refused(backend, status, EMFILE) && backend->hooks.close_descriptors != NULL) {
        *synced_fd = -1;
        status = free_descriptors(batch, file)
                     ? wr_locate_span(backend, file, first, count, &extent, &backend->error)
                     : WR_ERR_POISONED;
    }
    if (hook_refused(backend, status, ENOENT) && extent.blocks != 0 &&
        extent.blocks != UINT64_MAX) {
        return extent.blocks < count ? extent.blocks : count;
    }
    keep_first_failure(batch, status);
    if (status == WR_OK && extent.fd != *synced_fd) {
        *synced_fd = extent.fd;
        start_sync(batch, file, extent.fd);
    }
    return extent.blocks;
}

static void sync_segments(sync_batch *batch, wr_file file)
{
    const wr_file_state *state = &batch->backend->files[file];
    const wr_block end = wr_load64(&state->end, WR_RELAXED);
    wr_block block = WR_NO_BLOCK - wr_load64(&state->below_top, WR_RELAXED);
    int synced_fd = -1;

    WR_TRACE_WRITE_IF(block >= end, StartSync, NULL, file, 1); /* all of it is truncated */
    while (block < end && batch->status == WR_OK) {
        block += sync_segment(batch, file, block, end - block, &synced_fd);
    }
}

static wr_status sync_files(wr_backend *backend)
{
    const uint32_t files = files_changed(backend);
    sync_batch batch;

    WR_TRACE_WRITE_IF(files == 0, ReadCleaned, NULL, 0, 0);
    memset(&batch, 0, sizeof batch);
    batch.backend = backend;
    for (wr_file file = 0; file < files && batch.status == WR_OK; file++) {
        wr_file_state *state = &backend->files[file];

        /* Acquire: pairs with wr_note_cleaned. */
        state->syncing = wr_load64(&state->cleaned, WR_ACQUIRE);
        WR_TRACE_WRITE(ReadCleaned, &state->cleaned, file, state->syncing != state->synced);
        if (state->syncing != state->synced) {
            sync_segments(&batch, file);
        }
    }
    await_syncs(&batch);
    if (check_no_failed_sync(backend) != WR_OK) {
        return WR_ERR_SYNC;
    }
    if (batch.status != WR_OK) {
        backend->error = batch.error;
        return batch.status;
    }
    for (wr_file file = 0; file < files; file++) {
        backend->files[file].synced = backend->files[file].syncing;
    }
    return WR_OK;
}

static wr_status write_and_sync(wr_write_queue *queue)
{
    wr_backend *backend = queue->backend;
    wr_status status = check_no_failed_sync(backend);

    for (wr_buffer buffer = 0; status == WR_OK && buffer < backend->blocks; buffer++) {
        if ((wr_header_load(&backend->headers[buffer]).flags & WR_FLAG_DIRTY) != 0) {
            queue->pages[queue->listed++] = wr_item_of(backend, buffer);
            WR_TRACE_WRITE(ListPage, &backend->headers[buffer].block, buffer, 1);
        }
        WR_TRACE_WRITE_IF(queue->listed == 0 || queue->pages[queue->listed - 1].buffer != buffer,
                          ListPage, NULL, buffer, 0);
    }
    if (status == WR_OK) {
        status = wr_write_queue_finish(queue);
    }
    return status == WR_OK ? sync_files(backend) : status;
}

wr_status wr_checkpoint(wr_backend *backend, const wr_write_config *config)
{
    wr_aio *aio = &backend->aio;
    const uint64_t deadline = aio->deadline;
    wr_write_queue queue;
    wr_status status = wr_check_holds_nothing(backend, CHECKPOINTING);

    if (status == WR_OK) {
        status = wr_write_queue_init(
            &queue, backend, config,
            (wr_page_item *)wr_pool_at(backend->pool, backend->pool->layout.checkpoint_list));
    }
    if (status != WR_OK) {
        return status;
    }
    WR_TRACE_WRITE(CallCheckpoint, NULL, 0, 0);
    /* Of two syncs at once, the kernel would tell only one of a lost write. */
    aio->deadline = WR_NO_DEADLINE;
    if (!wr_aio_is_poisoned(aio) &&
        wr_lock_word_take(aio, &backend->pool->checkpoint_lock, true, true) == WR_STEP_DONE) {
        WR_TRACE_WRITE(BeginCheckpoint, &backend->pool->checkpoint_lock, 0, 0);
        status = write_and_sync(&queue);
        wr_lock_word_drop(aio, &backend->pool->checkpoint_lock);
        WR_TRACE_WRITE(EndCheckpoint, &backend->pool->checkpoint_lock, 0, status == WR_OK);
    } else {
        status = wr_fail_abandoned(aio, &backend->error, CHECKPOINTING);
    }
    aio->deadline = deadline;
    return status;
}
