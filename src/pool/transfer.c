/* Reads, writes and syncs on the host's own memory. */
#include "pool/transfer.h"

#include <string.h>

#include "aio/transfer_state.h"
#include "core/extent.h"
#include "core/retry.h"
#include "pool/descriptors.h"
#include "pool/flushes.h"
#include "pool/guards.h"
#include "pool/lost_pages.h"

#define STARTING_TRANSFER "starting a transfer"
#define AWAITING_TRANSFER "waiting for a transfer"
/* As a transfer's `since`: it is no flush, or has no cache, so its result is the whole truth. */
#define NEEDS_NO_SETTLING UINT64_MAX

static wr_io_request *request_of(const wr_aio *aio, const wr_transfer *transfer)
{
    for (uint32_t i = 0; i < aio->busy_count; i++) {
        if (aio->busy[i]->transfer == transfer) {
            return aio->busy[i];
        }
    }
    return NULL;
}

/*@
  requires \valid_read(transfer);
  assigns \nothing;
  ensures exact: \result == \null <==> transfer->op <= WR_OP_SYNC && transfer->fd >= 0 &&
      (transfer->op == WR_OP_SYNC || (transfer->memory != \null && 1 <= transfer->length <=
          WR_MAX_TRANSFER && transfer->offset + transfer->length <= WR_LAST_OFFSET));
*/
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

/* For one that has been started. A plain write is a flush where its descriptor syncs. */
static bool is_flush(const wr_transfer *transfer)
{
    return wr_op_flushes(transfer->op) ||
           transfer->reserved[WR_TRANSFER_SINCE] != NEEDS_NO_SETTLING;
}

static wr_attempt judge_transfer(const wr_transfer *transfer)
{
    return wr_judge_attempt(is_flush(transfer),
                            transfer->op == WR_OP_SYNC || transfer->done == transfer->length,
                            transfer->internal[WR_TRANSFER_ERRNO]);
}

/* Starting it again would overwrite what only the wait can find out. */
static const char *restart_fault(const wr_aio *aio, const wr_transfer *transfer)
{
    const int32_t state = transfer->internal[WR_TRANSFER_STATE];

    if (state == WR_TRANSFER_IN_FLIGHT || request_of(aio, transfer) != NULL) {
        return "it is in flight already";
    }
    if (state != WR_TRANSFER_RETURNED && state != WR_TRANSFER_RETRIED) {
        return NULL;
    }
    return is_flush(transfer) || judge_transfer(transfer) != WR_ATTEMPT_WHOLE
               ? "its last start has not been waited for, and may have failed"
               : NULL;
}

static wr_status issue_transfer(wr_backend *backend, const wr_call *call, wr_transfer *transfer,
                                wr_file file, bool now)
{
    const wr_io_subject subject = {WR_TARGET_TRANSFER, NULL, 0, WR_NO_FILE, WR_NO_BLOCK};
    wr_aio *aio = &backend->aio;

    if (now) {
        wr_aio_submit_staged(aio);
    }
    if (wr_aio_is_poisoned(aio) || !wr_aio_acquire(aio, call)) {
        return wr_fail_abandoned(aio, &backend->error, STARTING_TRANSFER);
    }
    if (is_flush(transfer) && !wr_lock_flushes(backend, call)) {
        wr_aio_release(aio);
        return wr_fail_abandoned(aio, &backend->error, STARTING_TRANSFER);
    }
    wr_aio_describe(aio, transfer->op, transfer->fd, transfer->offset);
    if (transfer->op != WR_OP_SYNC) {
        wr_aio_add_piece(aio, transfer->memory, transfer->length);
    }
    aio->handed_out->transfer = transfer;
    transfer->done = 0;
    transfer->internal[WR_TRANSFER_STATE] = WR_TRANSFER_IN_FLIGHT;
    transfer->ref.value = wr_aio_define(aio, subject);
    if (is_flush(transfer)) {
        wr_enter_flush(backend, transfer->ref.value, transfer->reserved[WR_TRANSFER_IDENTITY],
                       file);
    }
    if (now) {
        (void)wr_aio_run_inline(aio);
        wr_aio_reclaim_finished(aio);
        transfer->internal[WR_TRANSFER_STATE] = WR_TRANSFER_RETRIED;
    } else {
        wr_aio_stage(aio);
    }
    return WR_OK;
}

static wr_status admit_and_issue(wr_backend *backend, const wr_call *call, wr_transfer *transfer,
                                 wr_file file, bool now)
{
    wr_file_facts facts = wr_no_facts();
    uint64_t *since = &transfer->reserved[WR_TRANSFER_SINCE];
    const wr_status status =
        wr_admit_transfer(backend, call, transfer->op, transfer->fd, &facts, &backend->error);

    if (status != WR_OK) {
        return status;
    }
    /* A sync answers for every earlier write, and a durable write for its own bytes. */
    if (transfer->op == WR_OP_SYNC) {
        *since =
            file != WR_NO_FILE ? wr_load64(&backend->files[file].losses_before, WR_RELAXED) : 0;
    } else {
        const bool flushes_cache = transfer->op == WR_OP_WRITE
                                       ? facts.syncs
                                       : facts.cached && transfer->op == WR_OP_DURABLE_WRITE;

        *since = flushes_cache ? wr_losses_so_far(backend->pool) : NEEDS_NO_SETTLING;
    }
    transfer->reserved[WR_TRANSFER_IDENTITY] = facts.identity;
    return issue_transfer(backend, call, transfer, file, now);
}

wr_status wr_start_transfer(wr_backend *backend, wr_transfer *transfer)
{
    const char *fault = transfer_fault(transfer);

    if (wr_check_attached(backend, &backend->error, STARTING_TRANSFER) != WR_OK) {
        return WR_ERR_STATE;
    }
    if (fault != NULL) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, STARTING_TRANSFER, fault);
    }
    fault = restart_fault(&backend->aio, transfer);
    return fault != NULL
               ? wr_fail(&backend->error, WR_ERR_STATE, STARTING_TRANSFER, fault)
               : admit_and_issue(backend, wr_hosts_call(backend), transfer, WR_NO_FILE, false);
}

wr_status wr_start_sync(wr_backend *backend, const wr_call *call, wr_transfer *sync, wr_file file,
                        int fd, bool now)
{
    memset(sync, 0, sizeof *sync);
    sync->op = WR_OP_SYNC;
    sync->fd = fd;
    return admit_and_issue(backend, call, sync, file, now);
}

static void finish_inline(wr_aio *aio, wr_transfer *transfer)
{
    const struct iovec piece = {transfer->memory, transfer->length};
    const wr_io io = {transfer->op, transfer->fd, transfer->offset, transfer->length, &piece, 1, 0};

    wr_aio_submit_staged(aio);
    const uint64_t start = wr_os_now();
    const wr_io_result result = wr_aio_perform(aio, &io, transfer->done);

    wr_count_many(aio->counters, WR_COUNT_IO_WAIT_NS, wr_os_now() - start);
    wr_count_as_completer(aio, WR_COUNT_IO_ERRORS, result.error != 0);
    transfer->done = (uint32_t)result.bytes;
    transfer->internal[WR_TRANSFER_ERRNO] = result.error;
    transfer->internal[WR_TRANSFER_STATE] = WR_TRANSFER_RETRIED;
}

wr_status wr_await_return(wr_backend *backend, const wr_call *call, wr_transfer *transfer)
{
    const char *operation = AWAITING_TRANSFER;
    const int32_t state = transfer->internal[WR_TRANSFER_STATE];

    if (state >= WR_TRANSFER_RETURNED && state <= WR_TRANSFER_FINAL) {
        return WR_OK;
    }
    wr_io_request *request = request_of(&backend->aio, transfer);

    if (request == NULL) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation, "this backend has not started it");
    }
    if (wr_aio_wait(&backend->aio, call, transfer->ref.value) == WR_STEP_FINISHED) {
        wr_aio_reclaim_finished(&backend->aio);
        return WR_OK;
    }
    const wr_status status = wr_fail_abandoned(&backend->aio, &backend->error, operation);

    if (status == WR_ERR_POISONED) {
        request->transfer = NULL;
    }
    return status;
}

static wr_status retry_transfer(wr_backend *backend, const wr_call *call, wr_transfer *transfer)
{
    wr_count(backend->aio.counters, WR_COUNT_RETRIES);
    /* A flush needs a handle again, so that others can settle theirs with it. */
    if (is_flush(transfer)) {
        return issue_transfer(backend, call, transfer, WR_NO_FILE, true);
    }
    finish_inline(&backend->aio, transfer);
    return WR_OK;
}

/* Gives a flush that has succeeded the loss that another may have taken from it. */
static wr_status settle_transfer(wr_backend *backend, const wr_call *call, wr_transfer *transfer)
{
    const wr_attempt own = judge_transfer(transfer);
    const uint64_t since = own == WR_ATTEMPT_LOSS ? 0 : transfer->reserved[WR_TRANSFER_SINCE];
    int loss = 0;

    if ((own != WR_ATTEMPT_WHOLE && own != WR_ATTEMPT_LOSS) || since == NEEDS_NO_SETTLING) {
        return WR_OK;
    }
    if (!wr_settle_flushes(backend, call, transfer->reserved[WR_TRANSFER_IDENTITY], since, &loss) &&
        own == WR_ATTEMPT_WHOLE) {
        return wr_fail_abandoned(&backend->aio, &backend->error, AWAITING_TRANSFER);
    }
    if (own == WR_ATTEMPT_WHOLE) {
        transfer->internal[WR_TRANSFER_ERRNO] = loss;
    }
    if (transfer->internal[WR_TRANSFER_ERRNO] != 0 &&
        !wr_drop_lost_pages_of(backend, call, transfer->reserved[WR_TRANSFER_IDENTITY],
                               transfer->fd)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, AWAITING_TRANSFER);
    }
    return WR_OK;
}

wr_status wr_await_transfer(wr_backend *backend, const wr_call *call, wr_transfer *transfer)
{
    int32_t *state = &transfer->internal[WR_TRANSFER_STATE];
    const int32_t *error = &transfer->internal[WR_TRANSFER_ERRNO];
    wr_status status = wr_check_attached(backend, &backend->error, AWAITING_TRANSFER);

    if (status == WR_OK) {
        status = wr_await_return(backend, call, transfer);
    }
    if (status == WR_OK && *state == WR_TRANSFER_RETURNED &&
        judge_transfer(transfer) == WR_ATTEMPT_UNFINISHED) {
        status = retry_transfer(backend, call, transfer);
    }
    if (status == WR_OK && *state != WR_TRANSFER_FINAL && is_flush(transfer)) {
        status = settle_transfer(backend, call, transfer);
    }
    if (status != WR_OK) {
        return status;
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

wr_status wr_wait_transfer(wr_backend *backend, wr_transfer *transfer)
{
    return wr_await_transfer(backend, wr_hosts_call(backend), transfer);
}
