/* Sizing, creating and destroying a pool. */
#include "buffer/pool.h"

#include <assert.h>
#include <string.h>

#include "os/error.h"
#include "os/sized.h"

static_assert(sizeof(wr_header) == WR_CACHE_LINE, "a header is one cache line");
static_assert(WR_MAX_BACKENDS * WR_MAX_DEPTH <= WR_MAX_HANDLES, "a reference names any handle");

enum {
    DEFAULT_BLOCK_SIZE = 8192,
    DEFAULT_BACKENDS = 8,
    DEFAULT_FILES = 1024,
    DEFAULT_DEPTH = 128,
    DEFAULT_COMBINE = 32
};

const char *wr_version(void)
{
    return WR_VERSION;
}

const char *wr_method_name(wr_method method)
{
    switch (method) {
    case WR_METHOD_AUTO:
        return "auto";
    case WR_METHOD_IO_URING:
        return "io_uring";
    case WR_METHOD_SYNC:
        return "sync";
    }
    return NULL;
}

const wr_io_method *wr_method_of(wr_method method)
{
    return method == WR_METHOD_IO_URING ? wr_io_uring_method() : wr_sync_method();
}

wr_method wr_pool_method(const wr_pool *pool)
{
    return pool->config.method;
}

static uint32_t or_default(uint32_t value, uint32_t fallback)
{
    return value != 0 ? value : fallback;
}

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
    return wr_method_name(config->method) == NULL ? "method is not a wr_method" : NULL;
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
    layout.rings = place_array(&layout.size, config->max_backends, sizeof(wr_ring));
    layout.handles = place_array(&layout.size, handles, sizeof(wr_io_handle));
    layout.targets = place_array(&layout.size, handles * config->combine, sizeof(uint32_t));
    layout.epochs = place_array(&layout.size, config->max_files, sizeof(wr_atomic64));
    layout.buckets = place_array(&layout.size, layout.table.buckets, sizeof(wr_atomic32));
    layout.headers = place_array(&layout.size, config->blocks, sizeof(wr_header));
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
    config->max_backends = or_default(config->max_backends, DEFAULT_BACKENDS);
    config->max_files = or_default(config->max_files, DEFAULT_FILES);
    config->depth = or_default(config->depth, DEFAULT_DEPTH);
    config->combine = or_default(config->combine, DEFAULT_COMBINE);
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

static void close_rings(wr_pool *pool, uint32_t count)
{
    wr_ring *rings = (wr_ring *)wr_pool_at(pool, pool->layout.rings);

    for (uint32_t i = 0; i < count; i++) {
        wr_method_of(pool->config.method)->close(&rings[i]);
    }
}

/* All are made now, so that every process forked later inherits every ring. */
static wr_status open_rings(wr_pool *pool, wr_method method, wr_error *error)
{
    const char *operation = "setting up io_uring";
    wr_ring *rings = (wr_ring *)wr_pool_at(pool, pool->layout.rings);

    pool->config.method = method;
    if (wr_method_of(method) == NULL) {
        return wr_fail(error, WR_ERR_SYSTEM, operation, "the library was built without liburing");
    }
    for (uint32_t i = 0; i < pool->config.max_backends; i++) {
        const int refusal = wr_method_of(method)->open(&rings[i], pool->config.depth);

        if (refusal != 0) {
            close_rings(pool, i);
            (void)wr_fail(error, WR_ERR_SYSTEM, operation, "the kernel refused a ring");
            wr_error_add_errno(error, refusal);
            return WR_ERR_SYSTEM;
        }
    }
    return WR_OK;
}

static wr_status open_method(wr_pool *pool, wr_error *error)
{
    if (pool->config.method != WR_METHOD_AUTO) {
        return open_rings(pool, pool->config.method, error);
    }
    return open_rings(pool, WR_METHOD_IO_URING, NULL) == WR_OK
               ? WR_OK
               : open_rings(pool, WR_METHOD_SYNC, error);
}

/* Zero is the first state of everything but a handle. The pages are left untouched. */
static void init_region(wr_pool *pool, const wr_pool_config *config, const wr_layout *layout)
{
    const wr_handle_word fresh = {1, WR_HANDLE_IDLE, false, false};
    wr_io_handle *handles = (wr_io_handle *)wr_pool_at(pool, layout->handles);

    memset(pool, 0, layout->pages);
    pool->config = *config;
    pool->layout = *layout;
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
    status = open_method((wr_pool *)region, error);
    if (status == WR_OK) {
        *pool = (wr_pool *)region;
    }
    return status;
}

wr_status wr_pool_destroy(wr_pool *pool, wr_error *error)
{
    /* Acquire: each backend is done with the region before the host reuses it. */
    if (wr_load64(&pool->attached, WR_ACQUIRE) != 0) {
        return wr_fail(error, WR_ERR_STATE, "destroying the pool", "a backend is still attached");
    }
    close_rings(pool, pool->config.max_backends);
    return WR_OK;
}
