/* A log's life, its lock, and appending to it. */
#include "log/log.h"

#include <assert.h>
#include <string.h>

#include "buffer/page_table.h"
#include "os/error.h"
#include "os/sized.h"

enum {
    DEFAULT_LOG_WRITE_SIZE = 4096,
    DEFAULT_LOG_BUFFER_SIZE = 1 << 20,
    DEFAULT_LOG_FLUSHES = 4
};

static_assert(sizeof(wr_log) <= WR_LOG_RING_OFFSET, "the ring follows the struct");
static_assert(WR_MAX_FLUSHES == WR_LOG_SLOTS, "each flush has a slot");

static const char *log_config_fault(const wr_log_config *config, const wr_pool_config *pool)
{
    const uint32_t write_size = config->write_size;

    if (config->file >= pool->max_files) {
        return "the file's number is not below max_files";
    }
    if (write_size < WR_MIN_BLOCK_SIZE || write_size > pool->block_size ||
        (write_size & (write_size - 1)) != 0) {
        return "write_size must be a power of two from 512 to the pool's block size";
    }
    if (config->buffer_size % write_size != 0 || config->buffer_size < 2 * write_size ||
        config->buffer_size > WR_MAX_TRANSFER) {
        return "buffer_size must be a multiple of write_size, from twice that to 1 GiB";
    }
    if (config->start % write_size != 0 || config->start > WR_LOG_LAST_POSITION) {
        return "start must be a multiple of write_size, and at most 2^63 - 2^48";
    }
    if (config->max_flushes > WR_MAX_FLUSHES) {
        return "max_flushes must be at most 16";
    }
    return config->reserved != 0 ? "the reserved field is not zero" : NULL;
}

static wr_status plan_log(const wr_pool *pool, const wr_log_config *given, wr_log_config *config,
                          wr_error *error)
{
    const char *operation = "configuring a log";
    const uint32_t block_size = pool->config.block_size;
    const wr_status status = wr_sized_import(
        config, sizeof *config, WR_SIZE_THROUGH(wr_log_config, reserved), given, operation, error);

    if (status != WR_OK) {
        return status;
    }
    if (config->write_size == 0) {
        config->write_size =
            block_size < DEFAULT_LOG_WRITE_SIZE ? block_size : (uint32_t)DEFAULT_LOG_WRITE_SIZE;
    }
    if (config->buffer_size == 0) {
        config->buffer_size = DEFAULT_LOG_BUFFER_SIZE;
    }
    if (config->max_flushes == 0) {
        config->max_flushes = DEFAULT_LOG_FLUSHES;
    }
    const char *fault = log_config_fault(config, &pool->config);

    return fault != NULL ? wr_fail(error, WR_ERR_ARGUMENT, operation, fault) : WR_OK;
}

size_t wr_log_size(const wr_pool *pool, const wr_log_config *config, wr_error *error)
{
    wr_log_config settled;

    return plan_log(pool, config, &settled, error) == WR_OK
               ? (size_t)WR_LOG_RING_OFFSET + settled.buffer_size
               : 0;
}

/* Takes one for each flush, or none. */
static bool take_outcome_slots(wr_pool *pool, wr_log *log)
{
    for (;;) {
        const uint64_t seen = wr_load64(&pool->outcomes_taken, WR_RELAXED);
        uint64_t taken = seen;
        uint32_t count = 0;

        for (uint32_t slot = 0; slot < WR_OUTCOME_SLOTS && count < log->config.max_flushes;
             slot++) {
            if ((seen >> slot & 1) == 0) {
                taken |= (uint64_t)1 << slot;
                log->outcomes[count++] = slot;
            }
        }
        if (count < log->config.max_flushes) {
            return false;
        }
        /* Acquire: the last log that had these slots is done with them. */
        if (wr_cas64(&pool->outcomes_taken, seen, taken, WR_ACQUIRE, WR_RELAXED) == seen) {
            return true;
        }
    }
}

wr_status wr_log_create(wr_pool *pool, const wr_log_config *config, void *region,
                        size_t region_size, wr_log **log, wr_error *error)
{
    const char *operation = "creating a log";
    wr_log_config settled;
    const wr_status status = plan_log(pool, config, &settled, error);
    wr_log *fresh = (wr_log *)region;

    *log = NULL;
    if (status != WR_OK) {
        return status;
    }
    if (region == NULL || (uintptr_t)region % WR_REGION_ALIGNMENT != 0 ||
        region_size < (size_t)WR_LOG_RING_OFFSET + settled.buffer_size) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation,
                       "its region is NULL, misaligned, or smaller than wr_log_size asks for");
    }
    memset(region, 0, sizeof *fresh);
    fresh->config = settled;
    fresh->to_pool = (uintptr_t)pool - (uintptr_t)region;
    fresh->window.appended = fresh->window.sealed = fresh->window.durable = settled.start;
    fresh->window.slots = settled.max_flushes;
    wr_store64(&fresh->durable, settled.start, WR_RELAXED);
    if (!take_outcome_slots(pool, fresh)) {
        return wr_fail(error, WR_ERR_LIMIT, operation,
                       "the max_flushes of a pool's logs must add up to at most 64");
    }
    *log = fresh;
    return WR_OK;
}

wr_status wr_log_destroy(wr_log *log, wr_backend *backend)
{
    const char *operation = "destroying a log";
    const wr_status status = wr_log_lock(log, backend, operation);
    uint64_t slots = 0;

    if (status != WR_OK) {
        return status;
    }
    const wr_log_window window = log->window;

    wr_log_unlock(log);
    for (uint32_t slot = 0; slot < window.slots; slot++) {
        const uint64_t ref = window.flushes[slot].ref;

        if (ref != WR_NO_REF && wr_aio_wait(&backend->aio, ref) == WR_STEP_ABANDONED) {
            return wr_fail_abandoned(&backend->aio, &backend->error, operation);
        }
        slots |= (uint64_t)1 << log->outcomes[slot];
    }
    /* Release: pairs with take_outcome_slots. */
    (void)wr_fetch_add64(&backend->pool->outcomes_taken, 0 - slots, WR_RELEASE);
    log->to_pool = 0;
    return WR_OK;
}

wr_status wr_log_lock(wr_log *log, wr_backend *backend, const char *operation)
{
    if (log->to_pool != (uintptr_t)backend->pool - (uintptr_t)log) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "the log is another pool's, or has been destroyed");
    }
    return !wr_aio_is_poisoned(&backend->aio) && wr_bucket_lock(&backend->aio, &log->lock)
               ? WR_OK
               : wr_fail_abandoned(&backend->aio, &backend->error, operation);
}

void wr_log_unlock(wr_log *log)
{
    wr_bucket_unlock(&log->lock);
}

wr_status wr_log_unlock_failed(wr_log *log, wr_backend *backend, const char *operation)
{
    const int failure = log->failure;

    wr_log_unlock(log);
    (void)wr_fail_errno(&backend->error, WR_ERR_LOG, operation,
                        "a write of the log has failed, now or earlier", failure);
    wr_error_add_block(&backend->error, log->config.file, WR_NO_BLOCK);
    return WR_ERR_LOG;
}

/* On success the lock is held, and `length` more bytes fit in the ring. */
static wr_status lock_log_with_room(wr_log *log, wr_backend *backend, uint32_t length,
                                    const char *operation)
{
    for (;;) {
        wr_status status = wr_log_lock(log, backend, operation);

        if (status != WR_OK) {
            return status;
        }
        if (log->failure != 0) {
            return wr_log_unlock_failed(log, backend, operation);
        }
        const uint64_t end = log->window.appended + length;

        if (end <= log->window.durable + log->config.buffer_size) {
            return WR_OK;
        }
        wr_log_unlock(log);
        status = wr_log_flush(log, backend, end - log->config.buffer_size);
        if (status != WR_OK) {
            return status;
        }
    }
}

static void copy_into_ring(wr_log *log, const char *record, uint32_t length)
{
    const uint32_t index = wr_log_ring_index(log, log->window.appended);
    const uint32_t to_end = log->config.buffer_size - index;
    const uint32_t first = length < to_end ? length : to_end;

    memcpy(wr_log_ring(log) + index, record, first);
    memcpy(wr_log_ring(log), record + first, length - first);
    log->window.appended += length;
    log->unsealed_records++;
    wr_log_count(log, WR_LOG_RECORDS, 1);
}

wr_status wr_log_append(wr_log *log, wr_backend *backend, void *record, uint32_t length,
                        wr_log_stamp *stamp, void *context, wr_log_position *end)
{
    const char *operation = "appending to the log";

    if (length > log->config.buffer_size - log->config.write_size) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "the record is longer than buffer_size less write_size");
    }
    if (record == NULL && length != 0) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation, "the record is NULL");
    }
    if (stamp != NULL) {
        wr_aio_submit_staged(&backend->aio);
    }
    const wr_status status = lock_log_with_room(log, backend, length, operation);

    if (status != WR_OK) {
        return status;
    }
    const uint32_t stamped = stamp != NULL ? stamp(context, record, log->window.appended) : length;

    if (stamped > length) {
        wr_log_unlock(log);
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "the stamp made the record longer");
    }
    if (stamped != 0) {
        copy_into_ring(log, (const char *)record, stamped);
    }
    *end = log->window.appended;
    wr_log_unlock(log);
    return WR_OK;
}

wr_log_position wr_log_durable(const wr_log *log)
{
    return wr_load64(&log->durable, WR_RELAXED);
}

void wr_log_statistics(const wr_log *log, wr_log_stats *stats)
{
    const wr_log_stats ours = {
        sizeof ours, (uint32_t)wr_load64(&log->counters[WR_LOG_MOST_IN_FLIGHT], WR_RELAXED),
        wr_load64(&log->counters[WR_LOG_RECORDS], WR_RELAXED),
        wr_load64(&log->counters[WR_LOG_WRITES], WR_RELAXED),
        wr_load64(&log->counters[WR_LOG_PADDING], WR_RELAXED)};

    wr_sized_export(stats, &ours, sizeof ours);
}
