#include "pool/attach.h"

#include <errno.h>

#include "aio/roll_call.h"
#include "aio/workers.h"
#include "pool/agreement.h"
#include "pool/descriptors.h"
#include "pool/files.h"
#include "pool/guards.h"
#include "pool/method.h"
#include "pool/release.h"
#include "pool/sized.h"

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

/* Where each part lies in a backend's allocation. Most of the last four is never touched. */
typedef struct backend_layout {
    uint64_t crew;
    uint64_t locks;
    uint64_t pins;
    uint64_t descriptors;
    uint64_t copies;
    uint64_t size;
} backend_layout;

static backend_layout lay_out_backend(const wr_pool_config *config, uint32_t max_ios)
{
    backend_layout parts;

    parts.crew =
        wr_aligned_for_any(sizeof(wr_backend) + wr_aio_supply_size(max_ios, config->combine));
    parts.locks = wr_aligned_for_any(parts.crew + wr_workers_size(config->worker_queue));
    parts.pins = parts.locks + WR_MAX_LOCKS * sizeof(wr_held_lock);
    parts.descriptors = parts.pins + wr_pin_list_size(config->blocks);
    parts.copies = parts.descriptors + wr_descriptor_table_size(config->max_files);
    parts.size = parts.copies + (uint64_t)WR_MAX_LOCKS * config->block_size;
    return parts;
}

/* A ring would pass the perform hook by. */
static wr_method own_method_of(const wr_pool_config *config, const wr_hooks *hooks)
{
    if (config->method != WR_METHOD_IO_URING || hooks->perform == NULL) {
        return config->method;
    }
    return (config->flags & WR_POOL_LOCAL) != 0 ? WR_METHOD_SYNC : WR_METHOD_WORKER;
}

static void init_backend(wr_backend *backend, wr_pool *pool, uint32_t slot, backend_layout parts)
{
    const wr_pool_config *config = &pool->config;
    const wr_layout *layout = &pool->layout;
    wr_aio *aio = &backend->aio;

    aio->pool.method = wr_method_of(config->method);
    aio->own_method = wr_method_of(own_method_of(config, &backend->hooks));
    aio->hooks = &backend->hooks;
    aio->pool.handles = (wr_io_handle *)wr_pool_at(pool, layout->handles);
    aio->pool.targets = (uint32_t *)wr_pool_at(pool, layout->targets);
    aio->pool.rings = (wr_ring *)wr_pool_at(pool, layout->rings);
    aio->pool.outcomes = pool->outcomes;
    aio->counters = &slots_of(pool)[slot].counters;
    aio->pool.seats = (wr_seat *)wr_pool_at(pool, layout->seats);
    aio->pool.company = &pool->company;
    aio->pool.poisoned = &pool->poisoned;
    aio->pool.loss_count = &pool->flushes.loss_count;
    aio->pool.handle_count = config->max_backends * config->depth;
    aio->pool.depth = config->depth;
    aio->pool.combine = config->combine;
    aio->pool.block_size = config->block_size;
    aio->slot = slot;
    aio->cached_fd = WR_NO_FD;
    aio->pool.events = pool->events;
    aio->pool.local = (config->flags & WR_POOL_LOCAL) != 0;
    aio->max_ios = backend->hooks.max_ios;
    wr_aio_init_supply(aio, backend + 1);

    backend->pool = pool;
    backend->headers = (struct wr_header *)wr_pool_at(pool, layout->headers);
    backend->pages = (char *)wr_pool_at(pool, layout->pages);
    backend->buckets = (wr_atomic32 *)wr_pool_at(pool, layout->buckets);
    backend->epochs = (wr_atomic64 *)wr_pool_at(pool, layout->epochs);
    backend->files = (wr_file_state *)wr_pool_at(pool, layout->files);
    backend->dirty_notes = (wr_dirty_note *)wr_pool_at(pool, layout->dirty_notes);
    backend->log_positions = (wr_atomic64 *)wr_pool_at(pool, layout->log_positions);
    backend->blocks = config->blocks;
    backend->max_files = config->max_files;
    backend->bucket_bits = layout->table.bits;
    backend->hot_spared = slots_of(pool)[slot].hot_spared;
    backend->last_location.file = WR_NO_FILE;
    backend->watch = WR_NO_EVENTS;
    backend->era = 1; /* so that a forked child, which finds 0, has no streams */
    backend->enlisted = WR_NOT_ENLISTED;
    backend->process = wr_os_process_id();
    backend->last_read_fd = -1;
    backend->size = (size_t)parts.size;
    backend->locks = (wr_held_lock *)((char *)backend + parts.locks);
    backend->copies = (char *)backend + parts.copies;
    wr_pin_list_init(&backend->pin_list, config->blocks, (char *)backend + parts.pins);
    wr_descriptor_table_init(&backend->descriptors, config->max_files,
                             (char *)backend + parts.descriptors);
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

/* On success the backend is counted in the agreement on hooks. */
static wr_status accept_backend(wr_pool *pool, const wr_hooks *hooks, wr_error *error)
{
    if (pool->stamp != WR_REGION_STAMP) {
        return wr_fail(error, WR_ERR_STATE, ATTACHING,
                       "the pool is destroyed, or was made by another version of the library");
    }
    if (wr_pool_is_copy(pool)) {
        return wr_fail(error, WR_ERR_STATE, ATTACHING,
                       "a fork has copied the pool: to share it, map its region MAP_SHARED");
    }
    if (wr_load32(&pool->poisoned, WR_RELAXED) != 0) {
        return wr_fail(error, WR_ERR_POISONED, ATTACHING, "the pool is poisoned");
    }
    const char *fault = hooks_fault(hooks, &pool->config);

    fault = fault != NULL ? fault : wr_join_agreement(pool, hooks);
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
    if (backend->aio.own_method->has_ring) {
        const int enlisted = wr_os_enlist(pool->guard, backend->aio.slot);

        if (enlisted < 0) {
            return wr_fail_errno(
                error, WR_ERR_SYSTEM, ATTACHING,
                enlisted == -ENOLCK
                    ? "this process has not inherited the pool's descriptors, or is out of locks"
                    : "the kernel refused an eventfd, or a lock on it",
                -enlisted);
        }
        backend->enlisted = enlisted;
    }
    if (own_method_of(&pool->config, &backend->hooks) == WR_METHOD_WORKER) {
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
    /* What poison has left in its ring may still land, so other pools go on seeing it as dead. */
    if (backend->enlisted != WR_NOT_ENLISTED && backend->aio.busy_count != 0) {
        wr_os_close_events(backend->enlisted);
    } else if (backend->enlisted != WR_NOT_ENLISTED) {
        wr_os_discharge(pool->guard, backend->aio.slot, backend->enlisted);
    }
    wr_leave_agreement(pool);
    wr_leave_seat(&backend->aio);
    slots_of(pool)[backend->aio.slot].hot_spared = backend->hot_spared;
    /* Release, twice: to the slot's next backend, and to wr_pool_destroy. */
    wr_store32(&slots_of(pool)[backend->aio.slot].taken, 0, WR_RELEASE);
    (void)wr_fetch_add64(&pool->attached, UINT64_MAX, WR_RELEASE);
    wr_os_free(backend, backend->size);
}

wr_status wr_attach(wr_pool *pool, const wr_hooks *hooks, wr_terminators terminate,
                    wr_backend **backend, wr_error *error)
{
    wr_hooks settled;
    wr_status status = wr_sized_import(&settled, sizeof settled, WR_SIZE_THROUGH(wr_hooks, locate),
                                       hooks, ATTACHING, error);

    *backend = NULL;
    if (status == WR_OK) {
        status = accept_backend(pool, &settled, error);
    }
    if (status != WR_OK) {
        return status;
    }
    settled.max_ios = settled.max_ios != 0 ? settled.max_ios : pool->config.depth;
    const backend_layout parts = lay_out_backend(&pool->config, settled.max_ios);
    wr_backend *fresh = (wr_backend *)wr_os_allocate((size_t)parts.size);

    if (fresh == NULL) {
        wr_leave_agreement(pool);
        return wr_fail_errno(error, WR_ERR_SYSTEM, ATTACHING, "there is no memory for it", ENOMEM);
    }
    const uint32_t slot = take_slot(pool);

    if (slot == pool->config.max_backends) {
        wr_leave_agreement(pool);
        wr_os_free(fresh, (size_t)parts.size);
        return wr_fail(error, WR_ERR_LIMIT, ATTACHING, "all max_backends slots are taken");
    }
    (void)wr_fetch_add64(&pool->attached, 1, WR_RELAXED);
    fresh->hooks = settled;
    fresh->aio.terminate = terminate;
    init_backend(fresh, pool, slot, parts);
    wr_raise_to(&fresh->aio, &pool->company.slots_used, slot + 1);
    wr_take_seat(&fresh->aio);
    WR_TRACE(Attach, NULL, slot, 0);
    status = start_helpers(fresh, (char *)fresh + parts.crew, error);
    if (status != WR_OK) {
        free_backend(fresh);
        return status;
    }
    *backend = fresh;
    return WR_OK;
}

/* For wr_pool_destroy, which has no hooks to ask. A log of the library's tells the pool itself. */
static void leave_durable_position(wr_backend *backend)
{
    wr_pool *pool = backend->pool;

    if (backend->hooks.durable_log != NULL && wr_load32(&pool->had_log, WR_RELAXED) == 0 &&
        wr_has_dirty_pages(pool)) {
        wr_raise_to(&backend->aio, &pool->log_durable, wr_durable_position(backend));
    }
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
    if (wr_aio_drain(&backend->aio) && !wr_aio_is_poisoned(&backend->aio)) {
        wr_release_drained_files(backend);
        leave_durable_position(backend);
    }
    free_backend(backend);
    return WR_OK;
}

const wr_error *wr_last_error(const wr_backend *backend)
{
    return &backend->error;
}
