/* A log's life, and what can be asked of it. */
#include <assert.h>
#include <string.h>

#include "log/access.h"
#include "pool/sized.h"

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

static const char *region_fault(const wr_pool *pool, const void *region, size_t size, size_t needed)
{
    const uintptr_t start = (uintptr_t)region;

    if (region == NULL || start % WR_REGION_ALIGNMENT != 0 || size < needed) {
        return "its region is NULL, misaligned, or smaller than wr_log_size asks for";
    }
    return start < (uintptr_t)pool + pool->layout.size && (uintptr_t)pool < start + needed
               ? "its region overlaps the pool's"
               : NULL;
}

/* A file number has one user: pages that change, or one log. */
static wr_status take_file_number(wr_file_state *state, wr_file file, wr_error *error)
{
    const bool has_pages = wr_load32(&state->had_changes, WR_RELAXED) != 0;

    if (!has_pages && wr_cas32(&state->has_log, 0, 1, WR_RELAXED, WR_RELAXED) == 0) {
        return WR_OK;
    }
    return wr_fail_at(error, WR_ERR_STATE, file, WR_NO_BLOCK, "creating a log in",
                      has_pages
                          ? "the file's pages have been changed, and it has not been forgotten"
                          : "the file has a log already");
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
    const size_t size = (size_t)WR_LOG_RING_OFFSET + settled.buffer_size;
    const char *fault = region_fault(pool, region, region_size, size);
    wr_file_state *state = (wr_file_state *)wr_pool_at(pool, pool->layout.files) + settled.file;

    if (fault != NULL) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation, fault);
    }
    if (take_file_number(state, settled.file, error) != WR_OK) {
        return WR_ERR_STATE;
    }
    memset(region, 0, sizeof *fresh);
    fresh->config = settled;
    fresh->to_pool = (uintptr_t)pool - (uintptr_t)region;
    fresh->incarnation = wr_file_incarnation(state);
    fresh->sole_process = wr_os_is_private(region, size) ? wr_os_process_id() : 0;
    fresh->window.appended = fresh->window.sealed = fresh->window.durable = settled.start;
    fresh->window.slots = settled.max_flushes;
    wr_store64(&fresh->durable, settled.start, WR_RELAXED);
    if (!take_outcome_slots(pool, fresh)) {
        wr_store32(&state->has_log, 0, WR_RELAXED);
        return wr_fail(error, WR_ERR_LIMIT, operation,
                       "the max_flushes of a pool's logs must add up to at most 64");
    }
    /* With several logs, the pool cannot tell which one a page's position is in. */
    wr_store64(&pool->log_durable,
               wr_fetch_add64(&pool->logs, 1, WR_RELAXED) == 0 ? settled.start : 0, WR_RELAXED);
    wr_store32(&pool->had_log, 1, WR_RELAXED);
    *log = fresh;
    return WR_OK;
}

/* On success the lock is held. *loss is WR_ERR_LOG if nobody has heard of a failure before. */
static wr_status flush_all_and_lock(wr_log *log, wr_backend *backend, wr_status *loss,
                                    const char *operation)
{
    wr_status status = wr_log_lock(log, backend, operation);

    if (status != WR_OK || wr_log_is_orphan(log, backend)) {
        return status;
    }
    const wr_log_position end = log->window.appended;
    const bool heard = log->reported;
    const wr_error last_error = backend->error;

    wr_log_unlock(log);
    const wr_status flushed = wr_log_flush(log, backend, end);

    status =
        flushed == WR_OK || flushed == WR_ERR_LOG ? wr_log_lock(log, backend, operation) : flushed;
    if (status == WR_OK && heard) {
        backend->error = last_error;
    }
    *loss = heard ? WR_OK : flushed;
    return status;
}

wr_status wr_log_destroy(wr_log *log, wr_backend *backend)
{
    const char *operation = "destroying a log";
    wr_pool *pool = backend->pool;
    wr_status loss = WR_OK;
    const wr_status status = flush_all_and_lock(log, backend, &loss, operation);
    uint64_t slots = 0;

    if (status != WR_OK) {
        return status;
    }
    const wr_log_window window = log->window;

    wr_log_unlock(log);
    if (!wr_log_await_writes(backend, &window)) {
        /* This error takes the failure's place, so the repeated call has that still to report. */
        if (loss != WR_OK && wr_log_lock(log, backend, operation) == WR_OK) {
            log->reported = false;
            wr_log_unlock(log);
        }
        return wr_fail_abandoned(&backend->aio, &backend->error, operation);
    }
    for (uint32_t slot = 0; slot < window.slots; slot++) {
        slots |= (uint64_t)1 << log->outcomes[slot];
    }
    /* Release: pairs with take_outcome_slots. */
    (void)wr_fetch_add64(&pool->outcomes_taken, 0 - slots, WR_RELEASE);
    (void)wr_fetch_add64(&pool->logs, UINT64_MAX, WR_RELAXED);
    if (!wr_log_is_orphan(log, backend)) {
        wr_store32(&backend->files[log->config.file].has_log, 0, WR_RELAXED);
    } else if (window.durable != window.appended) {
        (void)wr_aio_add(&backend->aio, &pool->logs_unflushed, UINT64_MAX);
    }
    log->to_pool = 0;
    return loss;
}

void wr_log_statistics(const wr_log *log, wr_log_stats *stats)
{
    const wr_log_stats ours = {
        sizeof ours, (uint32_t)wr_load64(&log->counters[WR_LOG_MOST_IN_FLIGHT], WR_RELAXED),
        wr_load64(&log->counters[WR_LOG_RECORDS], WR_RELAXED),
        wr_load64(&log->counters[WR_LOG_WRITES], WR_RELAXED),
        wr_load64(&log->counters[WR_LOG_PADDING], WR_RELAXED)};

    wr_sized_export(stats, &ours, sizeof ours, WR_SIZE_THROUGH(wr_log_stats, padding));
}
