/* Adding records to a log. */
#include <string.h>

#include "buffer/undo.h"
#include "log/access.h"

#define APPENDING "appending to the log"

/* A log is made without a descriptor, so this is the first chance to refuse a useless one. */
static wr_status probe_descriptor(wr_log *log, wr_backend *backend)
{
    wr_log_place place = {wr_no_facts(), 0, 0, -1};
    wr_error error;
    const wr_status status = wr_log_check_user(log, backend, APPENDING);

    if (status != WR_OK) {
        return status;
    }
    if (wr_log_locate(log, backend, log->config.start, 1, &place, &error) == WR_ERR_ARGUMENT) {
        backend->error = error;
        return WR_ERR_ARGUMENT;
    }
    if (place.facts.read_only && backend->hooks.perform == NULL && backend->hooks.submit == NULL) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, APPENDING,
                       "its descriptor is not open for writing");
    }
    wr_store32(&log->probed, 1, WR_RELAXED);
    return WR_OK;
}

/* On success the lock is held, and `length` more bytes fit in the ring. */
static wr_status lock_log_with_room(wr_log *log, wr_backend *backend, uint32_t length)
{
    wr_status status =
        wr_load32(&log->probed, WR_RELAXED) == 0 ? probe_descriptor(log, backend) : WR_OK;

    while (status == WR_OK) {
        status = wr_log_lock(log, backend, APPENDING);
        if (status != WR_OK) {
            return status;
        }
        if (log->failure != 0) {
            return wr_log_unlock_failed(log, backend, APPENDING);
        }
        if (wr_log_is_orphan(log, backend)) {
            wr_log_unlock(log);
            return wr_fail(&backend->error, WR_ERR_STATE, APPENDING, WR_LOG_ORPHANED);
        }
        const uint64_t end = log->window.appended + length;

        if (end <= log->window.durable + log->config.buffer_size) {
            return WR_OK;
        }
        wr_log_unlock(log);
        status = wr_log_flush(log, backend, end - log->config.buffer_size);
    }
    return status;
}

static void copy_into_ring(wr_log *log, const char *record, uint32_t length)
{
    const uint32_t index = wr_log_ring_index(log, log->window.appended);
    const uint32_t to_end = log->config.buffer_size - index;
    const uint32_t first = length < to_end ? length : to_end;

    memcpy(wr_log_ring(log) + index, record, first);
    memcpy(wr_log_ring(log), record + first, length - first);
    log->window.appended += length;
    WR_TRACE_LOG(AppendRecord, 0, 0);
    log->unsealed_records++;
    wr_log_count(log, WR_LOG_RECORDS, 1);
}

static wr_status append_record(wr_log *log, wr_backend *backend, void *record, uint32_t length,
                               wr_log_stamp *stamp, void *context, wr_log_position *end)
{
    if (length > log->config.buffer_size - log->config.write_size) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, APPENDING,
                       "the record is longer than buffer_size less write_size");
    }
    if (record == NULL && length != 0) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, APPENDING, "the record is NULL");
    }
    if (stamp != NULL) {
        wr_aio_submit_staged(&backend->aio);
    }
    const wr_status status = lock_log_with_room(log, backend, length);

    if (status != WR_OK) {
        return status;
    }
    const uint32_t stamped = stamp != NULL ? stamp(context, record, log->window.appended) : length;

    if (stamped > length) {
        wr_log_unlock(log);
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, APPENDING,
                       "the stamp made the record longer");
    }
    if (stamped != 0) {
        if (log->window.appended == log->window.durable) {
            (void)wr_aio_add(&backend->aio, &backend->pool->logs_unflushed, 1);
        }
        copy_into_ring(log, (const char *)record, stamped);
    }
    *end = log->window.appended;
    const uint64_t checkpoints = wr_load64(&backend->pool->checkpoints, WR_RELAXED);

    wr_log_unlock(log);
    if (stamped != 0) {
        backend->last_appended = *end;
        backend->checkpoints_before = checkpoints;
        wr_note_append(backend, *end);
    }
    return WR_OK;
}

wr_status wr_log_append(wr_log *log, wr_backend *backend, void *record, uint32_t length,
                        wr_log_stamp *stamp, void *context, wr_log_position *end)
{
    const wr_status status = append_record(log, backend, record, length, stamp, context, end);

    if (status != WR_OK && length != 0) {
        wr_note_append(backend, 0);
    }
    return status;
}
