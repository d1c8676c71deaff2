/* Reads, writes and syncs on the host's own memory. */
#include <errno.h>

#include "aio/transfer_state.h"
#include "buffer/files.h"
#include "buffer/guards.h"
#include "core/extent.h"
#include "os/error.h"

static wr_io_request *request_of(const wr_aio *aio, const wr_transfer *transfer)
{
    for (uint32_t i = 0; i < aio->busy_count; i++) {
        if (aio->busy[i]->transfer == transfer) {
            return aio->busy[i];
        }
    }
    return NULL;
}

static const char *transfer_fault(const wr_transfer *transfer)
{
    if ((uint32_t)transfer->op > WR_OP_SYNC) {
        return "op must be a read, a write, a durable write or a sync";
    }
    if (transfer->fd < 0) {
        return "the descriptor is negative";
    }
    if (transfer->op == WR_OP_SYNC) {
        return NULL;
    }
    if (transfer->memory == NULL || transfer->length == 0 || transfer->length > WR_MAX_TRANSFER) {
        return "it needs memory, and a length from 1 to 1073741824";
    }
    return transfer->offset > WR_LAST_OFFSET - transfer->length ? "it ends beyond 2^63 - 1" : NULL;
}

wr_status wr_start_transfer(wr_backend *backend, wr_transfer *transfer)
{
    const char *operation = "starting a transfer";
    const wr_io_subject subject = {WR_TARGET_TRANSFER, NULL, 0, WR_NO_FILE, WR_NO_BLOCK};
    const char *fault = transfer_fault(transfer);
    wr_aio *aio = &backend->aio;

    if (wr_check_attached(backend, &backend->error, operation) != WR_OK) {
        return WR_ERR_STATE;
    }
    if (fault != NULL) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation, fault);
    }
    if (transfer->internal[WR_TRANSFER_STATE] == WR_TRANSFER_IN_FLIGHT) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation, "it is in flight already");
    }
    if (wr_aio_is_poisoned(aio) || !wr_aio_acquire(aio)) {
        return wr_fail_abandoned(aio, &backend->error, operation);
    }
    wr_aio_describe(aio, transfer->op, transfer->fd, transfer->offset);
    if (transfer->op != WR_OP_SYNC) {
        wr_aio_add_piece(aio, transfer->memory, transfer->length);
    }
    aio->handed_out->transfer = transfer;
    transfer->done = 0;
    transfer->internal[WR_TRANSFER_STATE] = WR_TRANSFER_IN_FLIGHT;
    transfer->ref.value = wr_aio_define(aio, subject);
    wr_aio_stage(aio);
    return WR_OK;
}

/*
 * The kernel reports a lost write to one sync only, so a second would succeed falsely. These three
 * errors say that it was never tried.
 */
static bool may_go_on(const wr_transfer *transfer, int error)
{
    if (transfer->op == WR_OP_READ || transfer->op == WR_OP_WRITE) {
        return error != 0 || transfer->done < transfer->length;
    }
    return error == ECANCELED || error == EAGAIN || error == EINTR ||
           (error == 0 && transfer->op != WR_OP_SYNC && transfer->done < transfer->length);
}

static void finish_inline(wr_aio *aio, wr_transfer *transfer)
{
    const struct iovec piece = {transfer->memory, transfer->length};
    const bool moves = transfer->op != WR_OP_SYNC;
    const wr_io io = {transfer->op,
                      transfer->fd,
                      transfer->offset,
                      moves ? transfer->length : 0,
                      &piece,
                      moves ? 1U : 0U,
                      0};

    wr_aio_submit_staged(aio);
    const uint64_t start = wr_os_now();
    const wr_io_result result = wr_aio_perform(aio, &io, transfer->done);

    wr_count(aio->counters, WR_COUNT_RETRIES);
    wr_count_many(aio->counters, WR_COUNT_IO_WAIT_NS, wr_os_now() - start);
    wr_count_as_completer(aio, WR_COUNT_IO_ERRORS, result.error != 0);
    transfer->done = (uint32_t)result.bytes;
    transfer->internal[WR_TRANSFER_ERRNO] = result.error;
}

static wr_status await_transfer(wr_backend *backend, wr_transfer *transfer)
{
    const char *operation = "waiting for a transfer";
    wr_io_request *request = request_of(&backend->aio, transfer);

    if (request == NULL) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation, "this backend has not started it");
    }
    if (wr_aio_wait(&backend->aio, transfer->ref.value) == WR_STEP_FINISHED) {
        wr_aio_reclaim_finished(&backend->aio);
        return WR_OK;
    }
    const wr_status status = wr_fail_abandoned(&backend->aio, &backend->error, operation);

    if (status == WR_ERR_POISONED) {
        request->transfer = NULL;
    }
    return status;
}

wr_status wr_wait_transfer(wr_backend *backend, wr_transfer *transfer)
{
    int32_t *state = &transfer->internal[WR_TRANSFER_STATE];
    const int32_t *error = &transfer->internal[WR_TRANSFER_ERRNO];
    wr_status status = wr_check_attached(backend, &backend->error, "waiting for a transfer");

    if (status == WR_OK && *state != WR_TRANSFER_RETURNED && *state != WR_TRANSFER_FINAL) {
        status = await_transfer(backend, transfer);
    }
    if (status != WR_OK) {
        return status;
    }
    if (*state == WR_TRANSFER_RETURNED && may_go_on(transfer, *error)) {
        finish_inline(&backend->aio, transfer);
    }
    *state = WR_TRANSFER_FINAL;
    if (*error == 0) {
        return WR_OK;
    }
    status = transfer->op == WR_OP_SYNC
                 ? wr_fail_errno(&backend->error, WR_ERR_SYNC, "syncing", "the sync failed", *error)
                 : wr_fail_io(&backend->error, transfer->op, WR_NO_FILE, WR_NO_BLOCK, *error);
    backend->error.bytes_done = transfer->done;
    return status;
}
