/* What every call on a log needs: its lock, its place in the files, and its failure. */
#include "log/access.h"

#include "pool/descriptors.h"
#include "pool/leaf_lock.h"
#include "pool/locate.h"
#include "pool/lost_pages.h"

wr_status wr_log_check_user(const wr_log *log, wr_backend *backend, const char *operation)
{
    if (log->to_pool != (uintptr_t)backend->pool - (uintptr_t)log) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "the log is another pool's, or has been destroyed");
    }
    if (log->sole_process != 0 && log->sole_process != backend->process) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "a fork has copied the log: to share it, map its region MAP_SHARED");
    }
    return WR_OK;
}

wr_status wr_log_lock(wr_log *log, wr_backend *backend, const char *operation)
{
    const wr_status status = wr_log_check_user(log, backend, operation);

    if (status != WR_OK) {
        return status;
    }
    if (wr_aio_is_poisoned(&backend->aio) ||
        !wr_leaf_lock(&backend->aio, wr_hosts_call(backend), &log->lock)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, operation);
    }
    WR_TAKE(log, log);
    return WR_OK;
}

void wr_log_unlock(wr_log *log)
{
    wr_leaf_unlock(&log->lock);
}

wr_status wr_log_locate(const wr_log *log, wr_backend *backend, wr_log_position position,
                        uint64_t length, wr_log_place *place, wr_error *error)
{
    const uint32_t block_size = wr_block_size(backend);
    const uint32_t into_block = (uint32_t)(position % block_size);
    const wr_block block = position / block_size;
    wr_extent extent = WR_NO_EXTENT;

    if (wr_log_is_orphan(log, backend)) {
        return wr_fail(error, WR_ERR_STATE, "writing the log", WR_LOG_ORPHANED);
    }
    wr_status status =
        wr_locate_span(backend, log->config.file, block,
                       (into_block + length + block_size - 1) / block_size, &extent, error);

    if (status == WR_OK) {
        status = wr_admit_descriptor(backend, wr_hosts_call(backend), WR_OP_DURABLE_WRITE,
                                     log->config.file, block, extent.fd, &place->facts, error);
    }
    if (status != WR_OK) {
        return status;
    }
    const char *fault =
        wr_alignment_fault(place->facts.alignment, log->config.write_size, extent.offset);
    const uint64_t in_file = extent.blocks * block_size - into_block;

    if (fault != NULL) {
        return wr_fail_at(error, WR_ERR_ARGUMENT, log->config.file, block,
                          "using the log's descriptor for", fault);
    }
    place->fd = extent.fd;
    place->offset = extent.offset + into_block;
    place->length = wr_min(length, in_file);
    return WR_OK;
}

bool wr_log_await_writes(wr_backend *backend, const wr_log_window *window)
{
    for (uint32_t slot = 0; slot < window->slots; slot++) {
        const uint64_t ref = window->flushes[slot].ref;

        if (ref != WR_NO_REF &&
            wr_aio_wait(&backend->aio, wr_hosts_call(backend), ref) == WR_STEP_ABANDONED) {
            return false;
        }
    }
    return true;
}

/*
 * Recovery would redo cached records that the disk lacks. False if some may be left, since a write
 * is still in flight or the hook has failed.
 */
static bool drop_lost_records(const wr_log *log, wr_backend *backend, const wr_log_window *window)
{
    const bool ended = wr_log_await_writes(backend, window);
    wr_log_place place = {wr_no_facts(), 0, 0, -1};

    for (wr_log_position at = window->durable; at < window->sealed; at += place.length) {
        if (wr_log_locate(log, backend, at, window->sealed - at, &place, NULL) != WR_OK) {
            return false;
        }
        /* Whatever the deadline, since the failure is reported next. */
        (void)wr_drop_lost_pages_of(backend, &WR_PATIENT_CALL, place.facts.identity, place.fd);
    }
    return ended;
}

wr_status wr_log_unlock_failed(wr_log *log, wr_backend *backend, const char *operation)
{
    const wr_log_window window = log->window;
    const int failure = log->failure;
    const bool uncached = log->uncached;

    log->reported = true;
    wr_log_unlock(log);
    wr_store32(&backend->pool->must_recover, 1, WR_RELAXED);
    if (!uncached && drop_lost_records(log, backend, &window) &&
        wr_log_lock(log, backend, operation) == WR_OK) {
        log->uncached = true;
        wr_log_unlock(log);
    }
    (void)wr_fail_errno(&backend->error, WR_ERR_LOG, operation,
                        "a write of the log has failed, now or earlier", failure);
    return wr_blame(&backend->error, log->config.file, WR_NO_BLOCK, WR_ERR_LOG);
}

wr_log_position wr_log_durable(const wr_log *log)
{
    /* Acquire: pairs with publish_durable. */
    return wr_load64(&log->durable, WR_ACQUIRE);
}
