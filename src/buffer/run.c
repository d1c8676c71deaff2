#include "buffer/run.h"

#include <errno.h>

#include "buffer/buffer_io.h"
#include "buffer/files.h"
#include "core/run.h"
#include "os/error.h"

/* Returns how many leading buffers were claimed. A handle is handed out exactly if any were. */
static uint32_t claim_run(wr_backend *backend, wr_run run, const wr_extent *extent, uint32_t flags,
                          uint64_t *ref)
{
    uint64_t unused = WR_NO_REF;
    wr_claiming claiming =
        wr_claiming_after(wr_claiming_begin(run.count, extent->blocks),
                          wr_claim(backend, run.buffers[0], flags | WR_IO_WITH_HANDLE, ref));

    while (claiming.open) {
        claiming = wr_claiming_after(
            claiming, wr_claim(backend, run.buffers[claiming.claimed], WR_IO_LATER_BLOCK, &unused));
    }
    if (claiming.claimed == 0) {
        wr_aio_release(&backend->aio);
    }
    return claiming.claimed;
}

static void describe_read(wr_backend *backend, const wr_buffer *buffers, uint32_t count,
                          const wr_extent *extent)
{
    wr_io_request *request = backend->aio.handed_out;

    request->fd = extent->fd;
    request->offset = extent->offset;
    request->piece_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || buffers[i] != buffers[i - 1] + 1) {
            request->pieces[request->piece_count].iov_base = wr_page_of(backend, buffers[i]);
            request->pieces[request->piece_count++].iov_len = 0;
        }
        request->pieces[request->piece_count - 1].iov_len += backend->aio.block_size;
    }
}

/* Define and Publish: the claims pass to the IO. Returns its reference. */
static uint64_t hand_claims_to_io(wr_backend *backend, wr_run run, uint32_t claimed,
                                  const wr_extent *extent)
{
    describe_read(backend, run.buffers, claimed, extent);
    const uint64_t ref = wr_aio_define(&backend->aio, run.buffers, claimed);

    for (uint32_t i = 0; i < claimed; i++) {
        wr_header *header = &backend->headers[run.buffers[i]];

        run.origins[i] = wr_origin_of_claim(header->failures);
        wr_header_publish_ref(header, ref);
        WR_TRACE(Publish, &header->state, run.buffers[i], 0);
    }
    return ref;
}

uint32_t wr_run_start(wr_backend *backend, wr_run run, const wr_extent *extent, uint32_t flags,
                      uint64_t *ref)
{
    WR_TRACE_RUN(CallStart, run.buffers, wr_claiming_begin(run.count, extent->blocks).limit,
                 flags | WR_IO_WITH_HANDLE);
    const uint32_t claimed = claim_run(backend, run, extent, flags, ref);

    if (claimed == 0) {
        /* One that cannot join has waited, and now finds the page in the pool. */
        if ((flags & WR_IO_JOIN) == 0) {
            run.origins[0] = WR_ORIGIN_HIT;
        }
        return 1;
    }
    *ref = hand_claims_to_io(backend, run, claimed, extent);
    wr_aio_stage(&backend->aio);
    return claimed;
}

static wr_status fail_read(wr_backend *backend, wr_run run, int system_error)
{
    if (system_error == 0) {
        return wr_fail_past_end(&backend->error, run.file, run.first);
    }
    (void)wr_fail(&backend->error, WR_ERR_IO, "reading",
                  system_error == EINVAL
                      ? "the read was refused (O_DIRECT needs whole, aligned sectors)"
                      : "the read failed");
    wr_error_add_block(&backend->error, run.file, run.first);
    wr_error_add_errno(&backend->error, system_error);
    return WR_ERR_IO;
}

/*
 * The read is done inline, so that if there is an error it is this waiter's own. One bad block can
 * fail a whole read, so a longer one that brings nothing only cuts the run down to its first block.
 */
static wr_status read_for_waiter(wr_backend *backend, wr_run *run, bool after_failure)
{
    wr_extent extent;
    uint64_t unused = WR_NO_REF;

    wr_aio_submit_staged(&backend->aio);
    const wr_status status = wr_locate(backend, run->file, run->first, &extent, &backend->error);

    if (status != WR_OK) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        return status;
    }
    const uint32_t claimed = claim_run(backend, *run, &extent, 0, &unused);

    if (claimed == 0) {
        return WR_OK;
    }
    if (after_failure) {
        wr_count(backend->aio.counters, WR_COUNT_RETRIES);
    }
    (void)hand_claims_to_io(backend, *run, claimed, &extent);
    const wr_io_result result = wr_aio_run_inline(&backend->aio);

    if (wr_arrived_length(result.bytes, result.at_end, backend->aio.block_size) != 0) {
        return WR_OK;
    }
    run->count = 1;
    return claimed == 1 ? fail_read(backend, *run, result.error) : WR_OK;
}

wr_status wr_run_finish_first(wr_backend *backend, wr_run run)
{
    const wr_header *header = &backend->headers[run.buffers[0]];
    wr_status status = WR_OK;

    while (status == WR_OK) {
        const uint32_t flags = wr_header_load(header).flags;

        if ((flags & WR_FLAG_VALID) != 0) {
            WR_TRACE(Deliver, NULL, run.buffers[0], 0);
            wr_count(backend->aio.counters,
                     (wr_counter)wr_origin_at_delivery(run.origins[0], header->failures));
            break;
        }
        if ((flags & WR_FLAG_IN_PROGRESS) != 0) {
            WR_TRACE(AwaitRead, NULL, run.buffers[0], 0);
            wr_wait_io(backend, run.buffers[0], false);
        } else {
            WR_TRACE(RetryRead, NULL, run.buffers[0], 0);
            status = read_for_waiter(backend, &run, (flags & WR_FLAG_ERROR) != 0);
        }
    }
    return status;
}
