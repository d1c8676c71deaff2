/* Sizing, creating and poisoning a pool. */
#include <assert.h>
#include <string.h>

#include "aio/roll_call.h"
#include "core/run.h"
#include "pool/method.h"
#include "pool/sized.h"

static_assert(sizeof(wr_io_handle) == WR_CACHE_LINE, "a handle is one cache line");
static_assert(WR_MAX_BACKENDS * WR_MAX_DEPTH <= WR_MAX_HANDLES, "a reference names any handle");

enum {
    DEFAULT_BLOCK_SIZE = 8192,
    DEFAULT_BACKENDS = 8,
    DEFAULT_FILES = 1024,
    DEFAULT_DEPTH = 128,
    DEFAULT_COMBINE = 64,
    DEFAULT_WORKERS = 8
};

/*@
  predicate method_fits(wr_pool_config *config) = config->method <= WR_METHOD_HOST &&
      (config->flags & 0xFFFFFFFC) == 0 && config->reserved == 0 &&
      config->workers <= WR_MAX_WORKERS && config->worker_queue <= WR_MAX_DEPTH &&
      ((config->flags & WR_POOL_LOCAL) != 0 ==> config->max_backends == 1 &&
        config->method != WR_METHOD_WORKER && config->method != WR_METHOD_HOST);
*/

const char *wr_version(void)
{
    return WR_VERSION;
}

static uint32_t or_default(uint32_t value, uint32_t fallback)
{
    return value != 0 ? value : fallback;
}

/*@
  requires \valid_read(config);
  assigns \nothing;
  ensures exact: \result == \null <==> method_fits(config);
*/
static const char *method_config_fault(const wr_pool_config *config)
{
    const bool local = (config->flags & WR_POOL_LOCAL) != 0;

    if (wr_method_name(config->method) == NULL) {
        return "method is not a wr_method";
    }
    if ((config->flags & ~(WR_POOL_LOCAL | WR_POOL_POLLABLE)) != 0 || config->reserved != 0) {
        return "a flag is unknown, or the reserved field is not zero";
    }
    if (config->workers > WR_MAX_WORKERS) {
        return "workers must be at most 64";
    }
    if (config->worker_queue > WR_MAX_DEPTH) {
        return "worker_queue must be at most 1024";
    }
    if (local && config->max_backends != 1) {
        return "a local pool has one backend";
    }
    if (local && (config->method == WR_METHOD_WORKER || config->method == WR_METHOD_HOST)) {
        return "a local pool's IO cannot be completed by other threads: use io_uring or sync";
    }
    return NULL;
}

/*@
  requires \valid_read(config);
  assigns \nothing;
  ensures exact: \result == \null <==> 1 <= config->blocks <= WR_MAX_BLOCKS &&
      WR_MIN_BLOCK_SIZE <= config->block_size <= WR_MAX_BLOCK_SIZE &&
      (config->block_size & (uint32_t)(config->block_size - 1)) == 0 &&
      config->max_backends <= WR_MAX_BACKENDS && config->max_files <= WR_MAX_FILES &&
      config->depth <= WR_MAX_DEPTH && config->combine <= WR_MAX_COMBINE && method_fits(config);
*/
static const char *pool_config_fault(const wr_pool_config *config)
{
    if (config->blocks == 0 || config->blocks > WR_MAX_BLOCKS) {
        return "blocks must be from 1 to 1073741824";
    }
    if (config->block_size < WR_MIN_BLOCK_SIZE || config->block_size > WR_MAX_BLOCK_SIZE ||
        (config->block_size & (config->block_size - 1)) != 0) {
        return "block_size must be a power of two from 512 to 65536";
    }
    if (config->max_backends > WR_MAX_BACKENDS) {
        return "max_backends must be at most 1000";
    }
    if (config->max_files > WR_MAX_FILES) {
        return "max_files must be at most 16777216";
    }
    if (config->depth > WR_MAX_DEPTH) {
        return "depth must be at most 1024";
    }
    if (config->combine > WR_MAX_COMBINE) {
        return "combine must be at most 128";
    }
    return method_config_fault(config);
}

/* Returns where the array starts, and moves *end past it. */
static uint64_t place_array(uint64_t *end, uint32_t count, uint32_t size)
{
    const uint64_t start = *end;

    *end = wr_array_after(start, wr_array_bytes(count, size));
    return start;
}

static wr_layout lay_out(const wr_pool_config *config)
{
    const uint32_t handles = config->max_backends * config->depth;
    wr_layout layout;

    layout.table = wr_size_table(config->blocks);
    layout.size = wr_array_after(0, sizeof(wr_pool));
    layout.slots = place_array(&layout.size, config->max_backends, sizeof(wr_slot));
    layout.seats = place_array(&layout.size, config->max_backends, sizeof(wr_seat));
    layout.rings = place_array(&layout.size, config->max_backends, sizeof(wr_ring));
    layout.handles = place_array(&layout.size, handles, sizeof(wr_io_handle));
    layout.targets = place_array(&layout.size, handles * config->combine, sizeof(uint32_t));
    layout.flush_records = place_array(&layout.size, handles, sizeof(wr_flush_record));
    layout.epochs = place_array(&layout.size, config->max_files, sizeof(wr_atomic64));
    layout.files = place_array(&layout.size, config->max_files, sizeof(wr_file_state));
    layout.buckets = place_array(&layout.size, layout.table.buckets, sizeof(wr_atomic32));
    layout.headers = place_array(&layout.size, config->blocks, WR_CACHE_LINE);
    layout.log_positions = place_array(&layout.size, config->blocks, sizeof(wr_atomic64));
    layout.dirty_groups =
        place_array(&layout.size, config->blocks / WR_GROUP_FRAMES + 1, sizeof(wr_atomic64));
    layout.dirty_areas =
        place_array(&layout.size, config->blocks / WR_AREA_FRAMES + 1, sizeof(wr_atomic64));
    layout.checkpoint_list = place_array(&layout.size, config->blocks, sizeof(wr_page_item));
    layout.dirty_notes = place_array(&layout.size, config->blocks, sizeof(wr_dirty_note));
    layout.segments =
        place_array(&layout.size, config->max_files + WR_SPARE_SEGMENTS, sizeof(wr_segment));
    layout.pages = place_array(&layout.size, config->blocks, config->block_size);
    return layout;
}

static wr_status plan_pool(const wr_pool_config *given, wr_pool_config *config, wr_layout *layout,
                           wr_error *error)
{
    const char *operation = "configuring the pool";
    const wr_status status = wr_sized_import(
        config, sizeof *config, WR_SIZE_THROUGH(wr_pool_config, method), given, operation, error);

    if (status != WR_OK) {
        return status;
    }
    config->block_size = or_default(config->block_size, DEFAULT_BLOCK_SIZE);
    config->max_backends = or_default(config->max_backends,
                                      (config->flags & WR_POOL_LOCAL) != 0 ? 1 : DEFAULT_BACKENDS);
    config->max_files = or_default(config->max_files, DEFAULT_FILES);
    config->depth = or_default(config->depth, DEFAULT_DEPTH);
    config->combine = or_default(config->combine, DEFAULT_COMBINE);
    config->workers = or_default(config->workers, DEFAULT_WORKERS);
    config->worker_queue = or_default(config->worker_queue, config->depth);
    const char *fault = pool_config_fault(config);

    if (fault == NULL) {
        *layout = lay_out(config);
        fault = layout->size > PTRDIFF_MAX ? "the pool is larger than the address space" : NULL;
    }
    return fault != NULL ? wr_fail(error, WR_ERR_ARGUMENT, operation, fault) : WR_OK;
}

size_t wr_pool_size(const wr_pool_config *config, wr_error *error)
{
    wr_pool_config settled;
    wr_layout layout = {0};

    return plan_pool(config, &settled, &layout, error) == WR_OK ? (size_t)layout.size : 0;
}

/* Zero is the first state of everything but a handle. */
static void init_region(wr_pool *pool, const wr_pool_config *config, const wr_layout *layout)
{
    const wr_handle_word fresh = {1, WR_HANDLE_IDLE, false, false};
    wr_io_handle *handles = (wr_io_handle *)wr_pool_at(pool, layout->handles);

    memset(pool, 0, layout->checkpoint_list);
    pool->creator = wr_os_process_id();
    pool->config = *config;
    pool->layout = *layout;
    wr_store64(&pool->company.last_roll_call, wr_os_now(), WR_RELAXED);
    for (uint32_t i = 0; i < config->max_backends * config->depth; i++) {
        wr_store64(&handles[i].word, wr_pack_handle(fresh), WR_RELAXED);
    }
}

wr_status wr_pool_create(const wr_pool_config *config, void *region, size_t region_size,
                         wr_pool **pool, wr_error *error)
{
    const char *operation = "creating the pool";
    wr_pool_config settled;
    wr_layout layout = {0};
    wr_status status = plan_pool(config, &settled, &layout, error);

    *pool = NULL;
    if (status != WR_OK) {
        return status;
    }
    if (region == NULL || (uintptr_t)region % WR_REGION_ALIGNMENT != 0) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation,
                       "the region is NULL, or not aligned to 4096 bytes");
    }
    if (region_size < layout.size) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation,
                       "the region is smaller than wr_pool_size asks for");
    }
    init_region((wr_pool *)region, &settled, &layout);
    status = wr_open_method((wr_pool *)region, error);
    if (status == WR_OK) {
        *pool = (wr_pool *)region;
        (*pool)->stamp = WR_REGION_STAMP;
    }
    return status;
}

void wr_pool_poison(wr_pool *pool)
{
    wr_poison(&pool->poisoned, pool->events);
}

void wr_pool_settings(const wr_pool *pool, wr_pool_config *config)
{
    wr_sized_export(config, &pool->config, sizeof pool->config,
                    WR_SIZE_THROUGH(wr_pool_config, reserved));
}
