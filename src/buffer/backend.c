/* Attaching and detaching. */
#include "buffer/backend.h"

#include <errno.h>

#include "aio/workers.h"
#include "buffer/guards.h"
#include "buffer/pool_method.h"
#include "buffer/terminate.h"
#include "os/error.h"
#include "os/process.h"
#include "os/sized.h"

#define ATTACHING "attaching a backend"

static wr_slot *slots_of(const wr_pool *pool)
{
    return (wr_slot *)wr_pool_at(pool, pool->layout.slots);
}

/* Returns max_backends if there is none. */
static uint32_t take_slot(wr_pool *pool)
{
    uint32_t slot = 0;

    /* Acquire: the slot's ring and counters, as its last backend left them. */
    while (slot < pool->config.max_backends &&
           wr_cas32(&slots_of(pool)[slot].taken, 0, 1, WR_ACQUIRE, WR_RELAXED) != 0) {
        slot++;
    }
    return slot;
}

static void init_backend(wr_backend *backend, wr_pool *pool, uint32_t slot)
{
    const wr_pool_config *config = &pool->config;
    const wr_layout *layout = &pool->layout;
    wr_aio *aio = &backend->aio;

    aio->method = wr_method_of(config->method);
    aio->hooks = &backend->hooks;
    aio->terminate_read = wr_terminate_read;
    aio->terminate_write = wr_terminate_write;
    aio->handles = (wr_io_handle *)wr_pool_at(pool, layout->handles);
    aio->targets = (uint32_t *)wr_pool_at(pool, layout->targets);
    aio->rings = (wr_ring *)wr_pool_at(pool, layout->rings);
    aio->outcomes = pool->outcomes;
    aio->counters = &slots_of(pool)[slot].counters;
    aio->poisoned = &pool->poisoned;
    aio->handle_count = config->max_backends * config->depth;
    aio->depth = config->depth;
    aio->combine = config->combine;
    aio->block_size = config->block_size;
    aio->slot = slot;
    aio->events = pool->events;
    aio->local = (config->flags & WR_POOL_LOCAL) != 0;
    aio->max_ios = backend->hooks.max_ios;
    wr_aio_init_supply(aio, backend + 1);

    backend->pool = pool;
    backend->headers = (wr_header *)wr_pool_at(pool, layout->headers);
    backend->pages = (char *)wr_pool_at(pool, layout->pages);
    backend->buckets = (wr_atomic32 *)wr_pool_at(pool, layout->buckets);
    backend->epochs = (wr_atomic64 *)wr_pool_at(pool, layout->epochs);
    backend->files = (wr_file_state *)wr_pool_at(pool, layout->files);
    backend->blocks = config->blocks;
    backend->max_files = config->max_files;
    backend->bucket_bits = layout->table.bits;
    backend->last_location.file = WR_NO_FILE;
    backend->watch = WR_NO_EVENTS;
}

static const char *hooks_fault(const wr_hooks *hooks, const wr_pool_config *config)
{
    if (hooks->locate == NULL) {
        return "the locate hook is required";
    }
    if ((hooks->durable_log == NULL) != (hooks->flush_log == NULL)) {
        return "give both of the durable_log and flush_log hooks, or neither";
    }
    if ((hooks->submit != NULL) != (config->method == WR_METHOD_HOST)) {
        return "the submit hook is required under the host method, and of no use under another";
    }
    if (hooks->max_ios > config->depth) {
        return "max_ios must be at most the pool's depth";
    }
    return hooks->reserved != 0 ? "the reserved field is not zero" : NULL;
}

static wr_status check_attachable(wr_pool *pool, const wr_hooks *hooks, wr_error *error)
{
    if (pool->stamp != WR_REGION_STAMP) {
        return wr_fail(error, WR_ERR_STATE, ATTACHING,
                       "the pool is destroyed, or was made by another version of the library");
    }
    if (pool->creator != wr_os_process_id() && wr_os_is_private(pool)) {
        return wr_fail(error, WR_ERR_STATE, ATTACHING,
                       "a fork has copied the pool: to share it, map its region MAP_SHARED");
    }
    if (wr_load32(&pool->poisoned, WR_RELAXED) != 0) {
        return wr_fail(error, WR_ERR_POISONED, ATTACHING, "the pool is poisoned");
    }
    const char *fault = hooks_fault(hooks, &pool->config);

    return fault != NULL ? wr_fail(error, WR_ERR_ARGUMENT, ATTACHING, fault) : WR_OK;
}

static wr_status start_helpers(wr_backend *backend, void *crew_memory, wr_error *error)
{
    const wr_pool *pool = backend->pool;

    if (pool->events != WR_NO_EVENTS) {
        const int watch = wr_os_watch_events(pool->events);

        if (watch < 0) {
            return wr_fail_errno(error, WR_ERR_SYSTEM, ATTACHING,
                                 "the kernel refused an epoll descriptor", -watch);
        }
        backend->watch = watch;
    }
    if (pool->config.method == WR_METHOD_WORKER) {
        const int refusal = wr_workers_start(&backend->aio, crew_memory, pool->config.workers,
                                             pool->config.worker_queue);

        /* Auto makes do with fewer, or with none, and then every IO is done inline. */
        if (refusal != 0 && pool->asked_method != WR_METHOD_AUTO) {
            return wr_fail_errno(error, WR_ERR_SYSTEM, ATTACHING,
                                 "a worker thread could not be started", refusal);
        }
    }
    return WR_OK;
}

static void free_backend(wr_backend *backend)
{
    wr_pool *pool = backend->pool;

    if (backend->aio.workers != NULL) {
        wr_workers_stop(backend->aio.workers);
    }
    wr_os_close_events(backend->watch);
    /* Release, twice: to the slot's next backend, and to wr_pool_destroy. */
    wr_store32(&slots_of(pool)[backend->aio.slot].taken, 0, WR_RELEASE);
    (void)wr_fetch_add64(&pool->attached, UINT64_MAX, WR_RELEASE);
    wr_os_free(backend, backend->size);
}

wr_status wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                            wr_error *error)
{
    wr_hooks settled;
    wr_status status = wr_sized_import(&settled, sizeof settled, WR_SIZE_THROUGH(wr_hooks, locate),
                                       hooks, ATTACHING, error);

    *backend = NULL;
    if (status == WR_OK) {
        status = check_attachable(pool, &settled, error);
    }
    if (status != WR_OK) {
        return status;
    }
    settled.max_ios = settled.max_ios != 0 ? settled.max_ios : pool->config.depth;
    const size_t crew_at =
        sizeof(wr_backend) + wr_aio_supply_size(settled.max_ios, pool->config.combine);
    const size_t size = crew_at + wr_workers_size(pool->config.worker_queue);
    wr_backend *fresh = (wr_backend *)wr_os_allocate(size);

    if (fresh == NULL) {
        return wr_fail_errno(error, WR_ERR_SYSTEM, ATTACHING, "there is no memory for it", ENOMEM);
    }
    const uint32_t slot = take_slot(pool);

    if (slot == pool->config.max_backends) {
        wr_os_free(fresh, size);
        return wr_fail(error, WR_ERR_LIMIT, ATTACHING, "all max_backends slots are taken");
    }
    (void)wr_fetch_add64(&pool->attached, 1, WR_RELAXED);
    fresh->size = size;
    fresh->hooks = settled;
    init_backend(fresh, pool, slot);
    WR_TRACE(Attach, NULL, slot, 0);
    status = start_helpers(fresh, (char *)fresh + crew_at, error);
    if (status != WR_OK) {
        free_backend(fresh);
        return status;
    }
    *backend = fresh;
    return WR_OK;
}

wr_status wr_backend_detach(wr_backend *backend)
{
    const char *operation = "detaching a backend";

    if (wr_check_attached(backend, &backend->error, operation) != WR_OK) {
        return WR_ERR_STATE;
    }
    if (backend->streams != 0 || backend->pins != 0) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       backend->streams != 0 ? "it has a stream open" : "it holds a pin");
    }
    WR_TRACE(Exit, NULL, 0, 0);
    wr_aio_submit_staged(&backend->aio);
    /* What poison leaves in a ring needs none of this memory, and wr_pool_destroy waits for it. */
    (void)wr_aio_drain(&backend->aio);
    free_backend(backend);
    return WR_OK;
}

const wr_error *wr_last_error(const wr_backend *backend)
{
    return &backend->error;
}
