#include "stream/sync.h"

#include <errno.h>
#include <string.h>

#include "aio/transfer_state.h"
#include "core/retry.h"
#include "pool/files.h"
#include "pool/leaf_lock.h"
#include "pool/locate.h"
#include "pool/release.h"
#include "pool/segments.h"
#include "pool/transfer.h"

#define SYNCING "syncing"

enum {
    SYNCS_IN_FLIGHT = 16
};

typedef struct sync_target {
    wr_segment *segment;
    uint64_t incarnation;
    uint64_t writes; /* the segment's count, before the sync */
    wr_file file;
    /* Otherwise the pool has only read there, and one that is gone or cannot be synced is no error.
     */
    bool written;
} sync_target;

typedef struct sync_batch {
    wr_backend *backend;
    wr_status status; /* the first failure */
    wr_error error;
    int last_fd; /* that the present walk has synced, or -1 */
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
            return wr_report_failed_sync(&backend->files[file], file, SYNCING, &backend->error);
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

static void keep_abandonment(sync_batch *batch)
{
    keep_first_failure(batch,
                       wr_fail_abandoned(&batch->backend->aio, &batch->backend->error, SYNCING));
}

/* False, without the lock, if the file has been forgotten or the pool is poisoned. */
static bool lock_file(sync_batch *batch, const sync_target *target)
{
    wr_file_state *state = &batch->backend->files[target->file];

    wr_aio_submit_staged(&batch->backend->aio);
    if (!wr_leaf_lock(&batch->backend->aio, &WR_PATIENT_CALL, &state->lock)) {
        keep_abandonment(batch);
        return false;
    }
    if (wr_file_incarnation(state) != target->incarnation) {
        WR_TRACE(SkipSync, NULL, target->file, 0);
        wr_leaf_unlock(&state->lock);
        return false;
    }
    return true;
}

static void unlock_file(const sync_batch *batch, const sync_target *target)
{
    wr_leaf_unlock(&batch->backend->files[target->file].lock);
}

/* Under the file's lock. */
static void note_synced(const sync_target *target)
{
    wr_store64(&target->segment->writes_synced, target->writes, WR_RELAXED);
    wr_store64(&target->segment->ever_synced, 1, WR_RELAXED);
}

/* Its first blocks may be gone, or another's, if the host has used a dropped segment's inode again.
 */
static bool is_targets(const sync_target *target, const wr_transfer *sync)
{
    return wr_load64(&target->segment->key, WR_RELAXED) == sync->reserved[WR_TRANSFER_IDENTITY] &&
           sync->reserved[WR_TRANSFER_IDENTITY] != WR_NO_IDENTITY;
}

static wr_status judge_failed_sync(wr_backend *backend, const sync_target *target)
{
    const int failure = backend->error.system_error;
    const wr_attempt attempt = wr_judge_attempt(true, true, failure);

    if (attempt != WR_ATTEMPT_UNFINISHED && attempt != WR_ATTEMPT_LOSS && !target->written) {
        return WR_OK;
    }
    backend->error.file = target->file;
    if (attempt == WR_ATTEMPT_UNFINISHED) {
        return WR_ERR_IO;
    }
    wr_note_failed_sync(backend, target->file, target->incarnation, failure);
    return WR_ERR_SYNC;
}

/* The wait itself is without the file's lock. What follows it may use the descriptor again. */
static void await_sync(sync_batch *batch, const sync_target *target, wr_transfer *sync)
{
    wr_backend *backend = batch->backend;
    wr_status status = wr_await_return(backend, &WR_PATIENT_CALL, sync);

    if (status == WR_OK && lock_file(batch, target)) {
        status = wr_await_transfer(backend, &WR_PATIENT_CALL, sync);
        WR_TRACE(EndSync, NULL, target->file, status == WR_OK);
        status = status == WR_ERR_SYNC ? judge_failed_sync(backend, target) : status;
        if (status == WR_OK && is_targets(target, sync)) {
            note_synced(target);
        }
        unlock_file(batch, target);
    }
    keep_first_failure(batch, status);
}

static void await_syncs(sync_batch *batch)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        await_sync(batch, &batch->targets[i], &batch->syncs[i]);
    }
    batch->count = 0;
}

static bool hook_refused(const wr_backend *backend, wr_status status, int system_error)
{
    return status == WR_ERR_LOCATE && backend->error.system_error == system_error;
}

/* Under the file's lock. extent->blocks is then how many of the `count` it has settled. */
static wr_status start_sync(sync_batch *batch, const sync_target *target, wr_block first,
                            uint64_t count, wr_extent *extent)
{
    wr_backend *backend = batch->backend;
    wr_status status = wr_locate_span(backend, target->file, first, count, extent, &backend->error);

    if (status == WR_OK && extent->fd == batch->last_fd) {
        return WR_OK;
    }
    if (status == WR_OK) {
        batch->last_fd = extent->fd;
        batch->targets[batch->count] = *target;
        WR_TRACE(StartSync, NULL, target->file, 0);
        status = wr_start_sync(backend, &WR_PATIENT_CALL, &batch->syncs[batch->count], target->file,
                               extent->fd, false);
        if (status == WR_OK && is_targets(target, &batch->syncs[batch->count++])) {
            extent->blocks = count;
        }
        return status;
    }
    if (hook_refused(backend, status, ENOENT) && extent->blocks != 0 &&
        extent->blocks != UINT64_MAX) {
        extent->blocks = extent->blocks < count ? extent->blocks : count;
    } else if (!target->written &&
               (hook_refused(backend, status, ENOENT) || hook_refused(backend, status, EBADF) ||
                hook_refused(backend, status, 0))) {
        extent->blocks = count;
    } else {
        return status;
    }
    return WR_OK;
}

/* Returns how many blocks that settles. It waits for other files' syncs only without the lock. */
static uint64_t sync_extent(sync_batch *batch, const sync_target *target, wr_block first,
                            uint64_t count)
{
    wr_backend *backend = batch->backend;
    wr_extent extent = WR_NO_EXTENT;

    if (batch->count == SYNCS_IN_FLIGHT || batch->count == backend->aio.max_ios) {
        await_syncs(batch);
    }
    for (bool freed = false; lock_file(batch, target); freed = true) {
        wr_status status = start_sync(batch, target, first, count, &extent);
        const bool curable = !freed && wr_lacks_descriptors(backend, status);

        unlock_file(batch, target);
        if (curable) {
            await_syncs(batch);
            batch->last_fd = -1;
            status = wr_free_descriptors(backend, target->file);
        }
        keep_first_failure(batch, status);
        if (!curable || status != WR_OK) {
            return extent.blocks;
        }
    }
    return count;
}

/*
 * Says whether it needed a sync. Recovery skips a page that looks up to date, although a killed
 * pool may have left it in the kernel's cache alone. So what the pool has read is synced too, once.
 */
static bool sync_segment(sync_batch *batch, sync_target target, bool file_changed)
{
    wr_file_state *state = &batch->backend->files[target.file];
    const bool is_rest = target.segment == &state->rest;

    target.writes = wr_load64(&target.segment->writes, WR_RELAXED);
    target.written =
        file_changed &&
        target.writes != (is_rest ? 0 : wr_load64(&target.segment->writes_synced, WR_RELAXED));
    if (!target.written && !wr_segment_has_inheritance(state, target.segment)) {
        return false;
    }
    const wr_block start = wr_span_start(&target.segment->blocks);
    const wr_block end = wr_span_end(&target.segment->blocks);

    batch->last_fd = -1;
    /* As a rule its first block leads to it. No descriptor is the rest's, so all of that is walked.
     */
    for (wr_block block = start; block < end && batch->status == WR_OK;) {
        block += sync_extent(batch, &target, block, end - block);
    }
    if (is_rest) {
        await_syncs(batch);
    }
    if (is_rest && batch->status == WR_OK && lock_file(batch, &target)) {
        wr_set_span(&state->rest_synced, start, end);
        unlock_file(batch, &target);
    }
    return start < end;
}

static void sync_file(sync_batch *batch, wr_file file)
{
    wr_file_state *state = &batch->backend->files[file];
    sync_target target = {&state->rest, 0, 0, file, false};
    bool any = false;

    /* The count and the incarnation are read as of one moment. */
    do {
        target.incarnation = wr_file_incarnation(state);
        /* Acquire: pairs with wr_note_cleaned. */
        state->syncing = wr_load64(&state->cleaned, WR_ACQUIRE);
    } while (target.incarnation != wr_file_incarnation(state));
    const bool changed = state->syncing != wr_load64(&state->synced, WR_RELAXED);

    WR_TRACE(ReadCleaned, &state->cleaned, file, changed);
    while (target.segment != NULL && batch->status == WR_OK) {
        any |= sync_segment(batch, target, changed);
        target.segment = wr_next_segment(batch->backend, file, target.segment);
    }
    if (changed && !any) {
        WR_TRACE(StartSync, NULL, file, 1); /* what was cleaned has been discarded, or synced */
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
        sync_file(&batch, file);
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
    }
    return WR_OK;
}
