#include "pool/grants.h"

#include "core/look_ahead.h"

uint32_t wr_fair_share(const wr_backend *backend)
{
    const uint32_t slots = backend->pool->config.max_backends;
    const uint32_t expected = 2 * (uint32_t)wr_load64(&backend->pool->attached, WR_RELAXED);

    return wr_share_of_pool(backend->blocks, expected < slots ? expected : slots);
}

static void shrink_grant(wr_backend *backend, uint32_t frames)
{
    if (frames < backend->frames_ahead) {
        (void)wr_aio_add(&backend->aio, &backend->pool->frames_ahead,
                         (uint64_t)frames - backend->frames_ahead);
        backend->frames_ahead = frames;
    }
}

/* It takes first and then gives back the excess, so a race can only make a grant too small. */
static void grow_grant(wr_backend *backend, uint32_t frames)
{
    const uint64_t half = backend->blocks / 2;
    const uint32_t had = backend->frames_ahead;

    if (wr_load64(&backend->pool->frames_ahead, WR_RELAXED) >= half) {
        return;
    }
    const uint64_t granted = wr_aio_add(&backend->aio, &backend->pool->frames_ahead, frames - had);

    backend->frames_ahead = frames;
    shrink_grant(backend, had + (uint32_t)(granted < half ? half - granted : 0));
}

uint32_t wr_renew_grant(wr_backend *backend, uint32_t wanted)
{
    const uint32_t share = wr_fair_share(backend);

    wanted = wanted < share ? wanted : share;
    if (wanted > backend->frames_ahead) {
        grow_grant(backend, wanted);
    } else {
        shrink_grant(backend, share > backend->pins_ahead ? share : backend->pins_ahead);
    }
    return backend->frames_ahead < share ? backend->frames_ahead : share;
}

void wr_return_grant(wr_backend *backend)
{
    shrink_grant(backend, backend->pins_ahead);
}
