#include "pool/release.h"

#include <errno.h>

#include "core/retry.h"
#include "pool/agreement.h"
#include "pool/descriptors.h"
#include "pool/files.h"
#include "pool/guards.h"
#include "pool/lost_pages.h"
#include "pool/segments.h"
#include "pool/transfer.h"

static bool holds_own_writes(const wr_file_state *state, const wr_descriptor *descriptor)
{
    return descriptor->written &&
           wr_load64(&state->cleaned, WR_RELAXED) != wr_load64(&state->synced, WR_RELAXED);
}

/* Only recovery counts on what an earlier pool left cached, so a mere reader syncs nothing. */
static bool holds_inherited_writes(const wr_pool *pool, const wr_file_state *state,
                                   const wr_descriptor *descriptor)
{
    return descriptor->inherits &&
           (wr_pool_has_log(pool) || wr_load32(&pool->had_replay, WR_RELAXED) != 0) &&
           wr_segment_has_inheritance(state, descriptor->segment);
}

/* Returns 0 or an errno; EBADF if the host has closed it already. */
static int sync_descriptor(wr_backend *backend, const wr_descriptor *descriptor)
{
    const wr_error last_error = backend->error;
    wr_file_facts facts;
    wr_transfer sync;
    const int refusal = wr_os_inspect(descriptor->fd, &facts);

    if (facts.identity != descriptor->facts.identity) {
        return refusal != 0 ? refusal : EBADF;
    }
    wr_status status =
        wr_start_sync(backend, &WR_PATIENT_CALL, &sync, descriptor->file, descriptor->fd, true);

    status = status == WR_OK ? wr_await_transfer(backend, &WR_PATIENT_CALL, &sync) : status;
    const int failure = status == WR_OK ? 0 : backend->error.system_error;

    backend->error = last_error;
    return failure;
}

/* The kernel promises to report a lost write only to descriptors that were open at the time. */
static void sync_and_drop_descriptors(wr_backend *backend, wr_file file)
{
    const wr_file_state *state = &backend->files[file];
    wr_descriptor descriptor;

    while (wr_take_descriptor(backend, file, &descriptor)) {
        const bool own = holds_own_writes(state, &descriptor);

        if (!descriptor.facts.cached || descriptor.incarnation != wr_file_incarnation(state) ||
            !(own || holds_inherited_writes(backend->pool, state, &descriptor))) {
            continue;
        }
        const int failure = sync_descriptor(backend, &descriptor);

        if (own ? failure != 0 : wr_judge_attempt(true, true, failure) == WR_ATTEMPT_LOSS) {
            wr_note_failed_sync(backend, file, descriptor.incarnation, failure);
        }
    }
}

wr_status wr_release_file(wr_backend *backend, wr_file file)
{
    const wr_status status = wr_check_file(backend, &backend->error, "releasing", file);

    if (status != WR_OK) {
        return status;
    }
    WR_TRACE(CallCloseFile, NULL, 0, 0);
    if (!wr_aio_drain(&backend->aio)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, "releasing a file");
    }
    WR_TRACE(CloseFile, NULL, 0, 0);
    backend->last_location.file = WR_NO_FILE;
    backend->last_read_fd = -1;
    wr_drop_lost_pages(backend);
    sync_and_drop_descriptors(backend, file);
    return WR_OK;
}

void wr_release_drained_files(wr_backend *backend)
{
    wr_drop_lost_pages(backend);
    for (uint32_t i = 0; i < backend->descriptors.used; i++) {
        if (backend->descriptors.entries[i].fd >= 0) {
            sync_and_drop_descriptors(backend, backend->descriptors.entries[i].file);
        }
    }
}

bool wr_lacks_descriptors(const wr_backend *backend, wr_status status)
{
    return status == WR_ERR_LOCATE && backend->error.system_error == EMFILE &&
           backend->hooks.close_descriptors != NULL;
}

wr_status wr_free_descriptors(wr_backend *backend, wr_file file)
{
    const wr_status status = wr_release_file(backend, file);

    if (status == WR_OK) {
        wr_release_drained_files(backend);
        backend->hooks.close_descriptors(backend->hooks.context);
    }
    return status;
}
