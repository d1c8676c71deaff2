/* Attaching and detaching, and the public face of batches and wait references. */
#include "buffer/backend.h"

#include <errno.h>
#include <stdlib.h>

#include "buffer/buffer_io.h"
#include "os/error.h"
#include "os/sized.h"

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
    aio->terminate = wr_terminate_read;
    aio->handles = (wr_io_handle *)wr_pool_at(pool, layout->handles);
    aio->targets = (uint32_t *)wr_pool_at(pool, layout->targets);
    aio->rings = (wr_ring *)wr_pool_at(pool, layout->rings);
    aio->counters = &slots_of(pool)[slot].counters;
    aio->handle_count = config->max_backends * config->depth;
    aio->depth = config->depth;
    aio->combine = config->combine;
    aio->block_size = config->block_size;
    aio->slot = slot;
    wr_aio_init_supply(aio, backend + 1);

    backend->pool = pool;
    backend->headers = (wr_header *)wr_pool_at(pool, layout->headers);
    backend->pages = (char *)wr_pool_at(pool, layout->pages);
    backend->buckets = (wr_atomic32 *)wr_pool_at(pool, layout->buckets);
    backend->epochs = (wr_atomic64 *)wr_pool_at(pool, layout->epochs);
    backend->blocks = config->blocks;
    backend->max_files = config->max_files;
    backend->bucket_bits = layout->table.bits;
    backend->last_location.file = WR_NO_FILE;
}

wr_status wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                            wr_error *error)
{
    const char *operation = "attaching a backend";
    wr_hooks settled;
    const wr_status status = wr_sized_import(
        &settled, sizeof settled, WR_SIZE_THROUGH(wr_hooks, locate), hooks, operation, error);

    *backend = NULL;
    if (status != WR_OK) {
        return status;
    }
    if (settled.locate == NULL) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation, "the locate hook is required");
    }
    wr_backend *fresh = (wr_backend *)calloc(
        1, sizeof *fresh + wr_aio_supply_size(pool->config.depth, pool->config.combine));

    if (fresh == NULL) {
        (void)wr_fail(error, WR_ERR_SYSTEM, operation, "there is no memory for it");
        wr_error_add_errno(error, ENOMEM);
        return WR_ERR_SYSTEM;
    }
    const uint32_t slot = take_slot(pool);

    if (slot == pool->config.max_backends) {
        free(fresh);
        return wr_fail(error, WR_ERR_LIMIT, operation, "all max_backends slots are taken");
    }
    (void)wr_fetch_add64(&pool->attached, 1, WR_RELAXED);
    init_backend(fresh, pool, slot);
    fresh->hooks = settled;
    WR_TRACE(Attach, NULL, slot, 0);
    *backend = fresh;
    return WR_OK;
}

wr_status wr_backend_detach(wr_backend *backend)
{
    wr_pool *pool = backend->pool;

    if (backend->streams != 0 || backend->pins != 0) {
        return wr_fail(&backend->error, WR_ERR_STATE, "detaching a backend",
                       backend->streams != 0 ? "it has a stream open" : "it holds a pin");
    }
    WR_TRACE(Exit, NULL, 0, 0);
    wr_aio_submit_staged(&backend->aio);
    wr_aio_drain(&backend->aio);
    /* Release, twice: to the slot's next backend, and to wr_pool_destroy. */
    wr_store32(&slots_of(pool)[backend->aio.slot].taken, 0, WR_RELEASE);
    (void)wr_fetch_add64(&pool->attached, UINT64_MAX, WR_RELEASE);
    free(backend);
    return WR_OK;
}

const wr_error *wr_last_error(const wr_backend *backend)
{
    return &backend->error;
}

wr_status wr_wait_on_ref(wr_backend *backend, wr_wait_ref ref)
{
    if (ref.value == WR_NO_REF) {
        return WR_OK;
    }
    WR_TRACE(CallWaitRef, NULL, wr_ref_handle(ref.value), wr_ref_generation(ref.value));
    if (!wr_aio_wait(&backend->aio, ref.value)) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, "waiting on a reference",
                       "this pool never gave it out");
    }
    return WR_OK;
}

bool wr_poll_ref(wr_backend *backend, wr_wait_ref ref)
{
    return wr_aio_poll(&backend->aio, ref.value);
}

wr_status wr_begin_batch(wr_backend *backend)
{
    if (backend->aio.batch) {
        return wr_fail(&backend->error, WR_ERR_STATE, "beginning a batch", "batches do not nest");
    }
    wr_aio_begin_batch(&backend->aio);
    return WR_OK;
}

wr_status wr_end_batch(wr_backend *backend)
{
    if (!backend->aio.batch) {
        return wr_fail(&backend->error, WR_ERR_STATE, "ending a batch", "none was begun");
    }
    wr_aio_end_batch(&backend->aio);
    return WR_OK;
}

void wr_submit_staged(wr_backend *backend)
{
    wr_aio_submit_staged(&backend->aio);
}
