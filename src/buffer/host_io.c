/* The public calls with which a host claims a buffer, and does its IO itself. */
#include "aio/roll_call.h"
#include "buffer/buffer_io.h"
#include "buffer/content_lock.h"
#include "buffer/dirty.h"
#include "buffer/terminate.h"
#include "buffer/undo.h"
#include "pool/agreement.h"
#include "pool/descriptors.h"
#include "pool/guards.h"
#include "pool/locate.h"

/*
 * So that releasing the descriptor syncs the host's write, as it does the pool's own. *fd is -1 for
 * a page that cannot be located. False if the deadline passes first.
 */
static bool expect_hosts_write(wr_backend *backend, wr_buffer buffer, int *fd)
{
    const wr_header *header = &backend->headers[buffer];
    wr_extent extent = {-1, 0, 0};
    wr_status status = WR_OK;

    if ((wr_header_load(header).flags & WR_FLAG_DIRTY) != 0) {
        const wr_tag tag = wr_header_tag(header);

        status = wr_locate(backend, wr_hosts_call(backend), WR_OP_WRITE, tag.file, tag.block, 1,
                           &extent, NULL);
    }
    *fd = extent.fd;
    return !wr_was_abandoned(status);
}

static wr_status claim_for_host(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                                uint64_t *ref, wr_start_result *result)
{
    const char *operation = "starting buffer IO";
    wr_held_lock *held = wr_held_lock_on(backend, buffer);
    int fd = -1;

    if ((flags & WR_IO_OUTPUT) != 0 && (held == NULL || !wr_host_may_write(backend, held))) {
        flags |= WR_IO_LOOK_ONLY;
    } else if ((flags & WR_IO_OUTPUT) != 0 && !expect_hosts_write(backend, buffer, &fd)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, operation);
    }
    WR_TRACE_RUN(CallStart, &buffer, 1, flags);
    const wr_outcome outcome = wr_claim(backend, wr_hosts_call(backend), buffer, flags, ref);

    if (outcome == WR_STEP_ABANDONED) {
        return wr_fail_abandoned(&backend->aio, &backend->error, operation);
    }
    if (outcome == WR_STEP_REFUSED) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       held == NULL ? "a dirty page is claimed only under its content lock"
                                    : "its change is open: mark it with its position, or unlock");
    }
    if (outcome == WR_STEP_READY) {
        /* The file may get the change now, so the old page must not come back. */
        if (held != NULL) {
            wr_close_change(held);
        }
        if ((flags & WR_IO_OUTPUT) != 0) {
            const wr_tag tag = wr_header_tag(&backend->headers[buffer]);

            backend->dirty_notes[buffer].segment =
                wr_place_write(backend, tag.file, tag.block, fd).segment;
        }
        wr_store32(&backend->headers[buffer].host_claimant, backend->aio.slot + 1, WR_RELAXED);
        backend->host_claims++;
        *result = WR_READY_FOR_IO;
        return WR_OK;
    }
    *result = outcome == WR_STEP_ALREADY_DONE ? WR_ALREADY_DONE : WR_IN_PROGRESS;
    /* The claimant may be dead, and a host that keeps trying would hang. */
    if (outcome == WR_STEP_IN_PROGRESS) {
        wr_call_roll(&backend->aio);
    }
    return outcome == WR_STEP_IN_PROGRESS && wr_aio_is_poisoned(&backend->aio)
               ? wr_fail_abandoned(&backend->aio, &backend->error, operation)
               : WR_OK;
}

wr_status wr_start_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                             wr_wait_ref *ref, wr_start_result *result)
{
    const char *operation = "starting buffer IO";
    uint64_t joined = WR_NO_REF;
    wr_status status = wr_check_pinned(backend, buffer, operation);

    if (status == WR_OK && (flags & ~(WR_IO_OUTPUT | WR_IO_WAIT)) != 0) {
        status = wr_fail(&backend->error, WR_ERR_ARGUMENT, operation, "a flag is unknown");
    }
    if (status == WR_OK && (flags & WR_IO_WAIT) != 0) {
        status = wr_check_no_claims(backend, operation);
    }
    if (status == WR_OK) {
        status = claim_for_host(backend, buffer, flags | (ref != NULL ? WR_IO_JOIN : 0), &joined,
                                result);
    }
    if (ref != NULL) {
        ref->value = joined;
    }
    return status;
}

wr_status wr_terminate_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    const char *operation = "terminating buffer IO";
    const wr_status status = wr_check_pinned(backend, buffer, operation);

    if (status != WR_OK) {
        return status;
    }
    wr_header *header = &backend->headers[buffer];

    if (!wr_host_has_claim(backend, buffer)) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "the backend has no claim on the buffer");
    }
    const bool output = (wr_header_load(header).flags & WR_FLAG_DIRTY) != 0;

    if (length > wr_block_size(backend)) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "the length is more than a block");
    }
    if (output && length != 0 && length != wr_block_size(backend)) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "a page is written whole, or not at all");
    }
    if (output && length != 0 && !wr_log_covers(backend, wr_buffer_log_position(backend, buffer))) {
        return wr_fail(&backend->error, WR_ERR_LOG, operation,
                       "the page was written ahead of its log: flush the log now");
    }
    wr_store32(&header->host_claimant, 0, WR_RELAXED);
    backend->host_claims--;
    if (output) {
        WR_TRACE(HostWrite, NULL, buffer, length != 0);
        if (length != 0) {
            wr_count_written(backend, buffer, 1);
        }
        wr_end_claim(backend, buffer, length != 0);
        WR_TRACE(EndOutputClaim, &header->state, buffer, length != 0);
        if (length != 0) {
            wr_uncount_dirty(backend, buffer);
        }
    } else {
        wr_end_input_claim(backend, buffer, length);
        WR_TRACE(EndClaim, &header->state, buffer, 0);
    }
    return WR_OK;
}
