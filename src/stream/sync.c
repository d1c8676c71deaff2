#include "stream/sync.h"

#include <errno.h>
#include <string.h>

#include "core/retry.h"
#include "pool/files.h"
#include "pool/locate.h"
#include "pool/release.h"
#include "pool/transfer.h"

enum {
    SYNCS_IN_FLIGHT = 16
};

typedef struct sync_target {
    wr_file file;
    /* The pool has only read there, so a file that is gone, or cannot be synced, is no error. */
    bool inherited;
} sync_target;

typedef struct sync_batch {
    wr_backend *backend;
    wr_status status; /* the first failure that does not stay with its file */
    wr_error error;
    int last_fd; /* of the present file */
    uint32_t count;
    sync_target targets[SYNCS_IN_FLIGHT];
    wr_transfer syncs[SYNCS_IN_FLIGHT];
} sync_batch;

static uint32_t files_changed(const wr_backend *backend)
{
    return (uint32_t)wr_load64(&backend->pool->files_changed, WR_RELAXED);
}

wr_status wr_check_no_failed_sync(wr_backend *backend)
{
    for (wr_file file = 0; file < files_changed(backend); file++) {
        if (wr_failed_sync(&backend->files[file]) != 0) {
            return wr_report_failed_sync(&backend->files[file], file, "syncing", &backend->error);
        }
    }
    return WR_OK;
}

static void keep_first_failure(sync_batch *batch, wr_status status)
{
    if (batch->status == WR_OK && status != WR_OK) {
        batch->error = batch->backend->error;
        batch->error.status = batch->status = status;
    }
}

static void note_failed_sync(sync_batch *batch, sync_target target)
{
    wr_backend *backend = batch->backend;
    const int failure = backend->error.system_error;
    const wr_attempt attempt = wr_judge_attempt(true, true, failure);

    if (attempt == WR_ATTEMPT_UNFINISHED) {
        backend->error.file = target.file;
        keep_first_failure(batch, WR_ERR_IO);
    } else if (attempt == WR_ATTEMPT_LOSS || !target.inherited) {
        wr_note_failed_sync(backend, target.file, wr_file_incarnation(&backend->files[target.file]),
                            failure);
    }
}

static void await_syncs(sync_batch *batch)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        const wr_status status =
            wr_await_transfer(batch->backend, &WR_PATIENT_CALL, &batch->syncs[i]);

        WR_TRACE(EndSync, NULL, batch->targets[i].file, status == WR_OK);
        if (status == WR_ERR_SYNC) {
            note_failed_sync(batch, batch->targets[i]);
        } else {
            keep_first_failure(batch, status);
        }
    }
    batch->count = 0;
}

static void start_sync(sync_batch *batch, sync_target target, int fd)
{
    if (batch->count == SYNCS_IN_FLIGHT) {
        await_syncs(batch);
    }
    batch->targets[batch->count] = target;
    WR_TRACE(StartSync, NULL, target.file, 0);
    const wr_status status = wr_start_sync(batch->backend, &WR_PATIENT_CALL,
                                           &batch->syncs[batch->count], target.file, fd, false);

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
    wr_release_drained_files(backend);
    backend->hooks.close_descriptors(backend->hooks.context);
    return true;
}

/* Returns how many blocks that settles. */
static uint64_t sync_segment(sync_batch *batch, sync_target target, wr_block first, uint64_t count)
{
    wr_backend *backend = batch->backend;
    wr_extent extent = {-1, 0, 0};
    wr_status status = wr_locate_span(backend, target.file, first, count, &extent, &backend->error);

    if (hook_refused(backend, status, EMFILE) && backend->hooks.close_descriptors != NULL) {
        batch->last_fd = -1;
        status = free_descriptors(batch, target.file)
                     ? wr_locate_span(backend, target.file, first, count, &extent, &backend->error)
                     : WR_ERR_POISONED;
    }
    if (hook_refused(backend, status, ENOENT) && extent.blocks != 0 &&
        extent.blocks != UINT64_MAX) {
        return extent.blocks < count ? extent.blocks : count;
    }
    if (target.inherited &&
        (hook_refused(backend, status, ENOENT) || hook_refused(backend, status, EBADF) ||
         hook_refused(backend, status, 0))) {
        return count;
    }
    keep_first_failure(batch, status);
    if (status == WR_OK && extent.fd != batch->last_fd) {
        batch->last_fd = extent.fd;
        start_sync(batch, target, extent.fd);
    }
    return extent.blocks;
}

static void sync_segments(sync_batch *batch, sync_target target, wr_block block, wr_block end)
{
    while (block < end && batch->status == WR_OK) {
        block += sync_segment(batch, target, block, end - block);
    }
}

static void sync_changes(sync_batch *batch, wr_file file)
{
    wr_file_state *state = &batch->backend->files[file];
    const sync_target target = {file, false};

    /* Acquire: pairs with wr_note_cleaned. */
    state->syncing = wr_load64(&state->cleaned, WR_ACQUIRE);
    const bool needed = state->syncing != wr_load64(&state->synced, WR_RELAXED);

    WR_TRACE(ReadCleaned, &state->cleaned, file, needed);
    if (needed) {
        const wr_block end = wr_span_end(&state->changed);
        const wr_block first = wr_span_start(&state->changed);

        WR_TRACE_IF(first >= end, StartSync, NULL, file, 1); /* all of it is truncated */
        sync_segments(batch, target, first, end);
    }
}

/*
 * Recovery skips a page that looks up to date, although a killed pool may have left it in the
 * kernel's cache alone. So what the pool has read is synced too, once.
 */
static void sync_inheritance(sync_batch *batch, wr_file file)
{
    wr_file_state *state = &batch->backend->files[file];
    const sync_target target = {file, true};
    const wr_block first = wr_span_start(&state->inherited);
    const wr_block end = wr_span_end(&state->inherited);
    const wr_block synced_first = wr_span_start(&state->inherited_synced);
    const wr_block synced_end = wr_span_end(&state->inherited_synced);

    wr_set_span(&state->inherited_syncing, first, end);
    if (synced_first >= synced_end) {
        sync_segments(batch, target, first, end);
    } else {
        sync_segments(batch, target, first, synced_first < end ? synced_first : end);
        sync_segments(batch, target, synced_end, end);
    }
}

wr_status wr_sync_files(wr_backend *backend)
{
    const uint32_t files = files_changed(backend);
    sync_batch batch;

    WR_TRACE_IF(files == 0, ReadCleaned, NULL, 0, 0);
    memset(&batch, 0, sizeof batch);
    batch.backend = backend;
    for (wr_file file = 0; file < files && batch.status == WR_OK; file++) {
        batch.last_fd = -1;
        sync_changes(&batch, file);
        sync_inheritance(&batch, file);
    }
    await_syncs(&batch);
    if (wr_check_no_failed_sync(backend) != WR_OK) {
        return WR_ERR_SYNC;
    }
    if (batch.status != WR_OK) {
        backend->error = batch.error;
        return batch.status;
    }
    for (wr_file_state *state = backend->files; state < backend->files + files; state++) {
        wr_store64(&state->synced, state->syncing, WR_RELAXED);
        wr_set_span(&state->inherited_synced, wr_span_start(&state->inherited_syncing),
                    wr_span_end(&state->inherited_syncing));
    }
    return WR_OK;
}
