/* What the buffer layer gives a backend when it attaches, and takes back on an error path. */
#include "buffer/buffer_io.h"
#include "buffer/pin.h"
#include "buffer/terminate.h"
#include "buffer/undo.h"
#include "pool/attach.h"
#include "pool/grants.h"
#include "pool/guards.h"

wr_status wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                            wr_error *error)
{
    const wr_terminators terminate = {wr_terminate_read, wr_terminate_write};

    return wr_attach(pool, hooks, terminate, backend, error);
}

/* The host's structs may be gone, so no result is to be stored. Says whether there were any. */
static bool abandon_transfers(wr_aio *aio)
{
    bool any = false;

    for (uint32_t i = 0; i < aio->busy_count; i++) {
        any |= aio->busy[i]->transfer != NULL;
        aio->busy[i]->transfer = NULL;
    }
    return any;
}

static void give_up_claims(wr_backend *backend)
{
    for (uint32_t i = 0; backend->host_claims != 0; i++) {
        const wr_buffer buffer = wr_pin_entry_at(&backend->pin_list, i)->buffer;

        if (wr_host_has_claim(backend, buffer)) {
            (void)wr_terminate_buffer_io(backend, buffer, 0);
        }
    }
}

static void drop_every_pin(wr_backend *backend)
{
    for (uint32_t i = 0; backend->pins != 0; i++) {
        const wr_pin_entry entry = *wr_pin_entry_at(&backend->pin_list, i);

        for (uint32_t left = entry.counts[WR_PIN_OF_HOST]; left > 0; left--) {
            wr_unpin(backend, entry.buffer, WR_PIN_OF_HOST);
        }
        for (uint32_t left = entry.counts[WR_PIN_OF_STREAM]; left > 0; left--) {
            wr_unpin(backend, entry.buffer, WR_PIN_OF_STREAM);
        }
    }
}

wr_status wr_release_all(wr_backend *backend)
{
    const char *operation = "releasing all";
    wr_status status = wr_check_attached(backend, &backend->error, operation);

    if (status != WR_OK) {
        return status;
    }
    const bool had_transfers = abandon_transfers(&backend->aio);

    if (backend->aio.batch) {
        wr_aio_end_batch(&backend->aio);
    }
    give_up_claims(backend);
    while (backend->lock_count != 0) {
        const wr_status unlocked =
            wr_end_hold(backend, &backend->locks[backend->lock_count - 1], true);

        status = unlocked != WR_OK ? unlocked : status;
    }
    drop_every_pin(backend);
    backend->pins_ahead = 0;
    wr_return_grant(backend);
    backend->streams = 0;
    backend->era++;
    backend->ring = NULL;
    return !had_transfers || wr_aio_drain(&backend->aio)
               ? status
               : wr_fail_abandoned(&backend->aio, &backend->error, operation);
}
