/* Destroying a pool, unless that would lose what the host has not been told of. */
#include "buffer/header.h"
#include "pool/files.h"
#include "pool/flushes.h"
#include "pool/method.h"

#define DESTROYING "destroying the pool"

/* Each is reported once. *reported says whether one was before. */
static wr_status check_failed_syncs(wr_pool *pool, bool *reported, wr_error *error)
{
    wr_file_state *files = (wr_file_state *)wr_pool_at(pool, pool->layout.files);
    wr_file unreported = WR_NO_FILE;

    for (wr_file file = 0; file < wr_load64(&pool->files_changed, WR_RELAXED); file++) {
        if (wr_failed_sync(&files[file]) != 0) {
            *reported |= wr_failed_sync_is_reported(&files[file]);
            unreported = file;
        }
    }
    if (*reported) {
        return WR_OK;
    }
    if (unreported != WR_NO_FILE) {
        return wr_report_failed_sync(&files[unreported], unreported, "destroying the pool of",
                                     error);
    }
    const int loss = wr_take_unheard_loss(pool);

    return loss == 0
               ? WR_OK
               : wr_fail_errno(error, WR_ERR_SYNC, DESTROYING,
                               "a transfer that nobody waited for has found writes lost", loss);
}

/* A dirty page may go if recovery can redo all of its changes. */
static wr_status check_dirty_pages(const wr_pool *pool, wr_error *error)
{
    const wr_header *headers = (const wr_header *)wr_pool_at(pool, pool->layout.headers);
    const wr_atomic64 *positions =
        (const wr_atomic64 *)wr_pool_at(pool, pool->layout.log_positions);
    const wr_log_position durable = wr_load32(&pool->unlogged_change, WR_RELAXED) != 0
                                        ? 0
                                        : wr_load64(&pool->log_durable, WR_RELAXED);

    for (wr_buffer buffer = 0; buffer < pool->config.blocks; buffer++) {
        const wr_log_position position = wr_load64(&positions[buffer], WR_RELAXED);

        if ((wr_header_load(&headers[buffer]).flags & WR_FLAG_DIRTY) != 0 &&
            (position == 0 || position > durable)) {
            const wr_tag tag = wr_header_tag(&headers[buffer]);

            return wr_fail_at(
                error, WR_ERR_STATE, tag.file, tag.block, "destroying the pool of",
                "a change would be lost: make a checkpoint, or poison the pool to discard it");
        }
    }
    return WR_OK;
}

/* With no backend attached. */
static wr_status check_nothing_unsaved(wr_pool *pool, wr_error *error)
{
    bool told = (pool->config.flags & WR_POOL_LOCAL) != 0 ||
                wr_load32(&pool->must_recover, WR_RELAXED) != 0;
    wr_error unwanted;
    const wr_status status = check_failed_syncs(pool, &told, error != NULL ? error : &unwanted);

    if (status != WR_OK || told) {
        return status;
    }
    if (wr_load64(&pool->logs_unflushed, WR_RELAXED) != 0) {
        return wr_fail(
            error, WR_ERR_STATE, DESTROYING,
            "records would be lost: destroy the log first, or poison the pool to discard them");
    }
    return wr_has_dirty_pages(pool) ? check_dirty_pages(pool, error) : WR_OK;
}

wr_status wr_pool_destroy(wr_pool *pool, wr_error *error)
{
    if (pool->stamp != WR_REGION_STAMP) {
        return wr_fail(error, WR_ERR_STATE, DESTROYING,
                       "it was never made, or is destroyed already");
    }
    /* Acquire: each backend is done with the region before the host reuses it. */
    const bool attached = wr_load64(&pool->attached, WR_ACQUIRE) != 0;

    if (wr_load32(&pool->poisoned, WR_RELAXED) == 0) {
        const wr_status status =
            attached ? wr_fail(error, WR_ERR_STATE, DESTROYING, "a backend is still attached")
                     : check_nothing_unsaved(pool, error);

        if (status != WR_OK) {
            return status;
        }
    }
    wr_close_method(pool);
    pool->stamp = 0;
    return WR_OK;
}
