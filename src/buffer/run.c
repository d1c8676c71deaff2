#include "buffer/run.h"

#include "buffer/buffer_io.h"
#include "buffer/undo.h"
#include "core/run.h"
#include "core/usage.h"
#include "pool/locate.h"

/*
 * Returns the first buffer's outcome, and how many leading buffers were claimed. A handle is handed
 * out exactly if any were.
 */
static wr_outcome claim_run(wr_backend *backend, const wr_call *call, wr_run run,
                            const wr_extent *extent, uint32_t flags, uint64_t *ref,
                            uint32_t *claimed)
{
    uint64_t unused = WR_NO_REF;
    const wr_outcome first =
        wr_claim(backend, call, run.buffers[0], flags | WR_IO_WITH_HANDLE, ref);
    wr_claiming claiming = wr_claiming_after(wr_claiming_begin(run.count, extent->blocks), first);

    while (claiming.open) {
        claiming =
            wr_claiming_after(claiming, wr_claim(backend, call, run.buffers[claiming.claimed],
                                                 WR_IO_LATER_BLOCK, &unused));
    }
    if (claiming.claimed == 0) {
        wr_aio_release(&backend->aio);
    }
    *claimed = claiming.claimed;
    return first;
}

static uint64_t define_read(wr_backend *backend, wr_run run, uint32_t claimed,
                            const wr_extent *extent)
{
    const wr_io_subject pages = {WR_TARGET_PAGES_READ, run.buffers, claimed, run.file, run.first};

    for (uint32_t i = 0; i < claimed; i++) {
        run.origins[i] = wr_origin_of_claim(backend->headers[run.buffers[i]].failures);
    }
    return wr_hand_claims_to_io(backend, pages, extent);
}

uint32_t wr_run_start(wr_backend *backend, const wr_call *call, wr_run run, const wr_extent *extent,
                      uint32_t flags, uint64_t *ref)
{
    uint32_t claimed = 0;

    WR_TRACE_RUN(CallStart, run.buffers, wr_claiming_begin(run.count, extent->blocks).limit,
                 flags | WR_IO_WITH_HANDLE);
    if (claim_run(backend, call, run, extent, flags, ref, &claimed) == WR_STEP_ABANDONED) {
        return 0;
    }
    if (claimed == 0) {
        /* One that cannot join has waited, and now finds the page in the pool. */
        if ((flags & WR_IO_JOIN) == 0) {
            run.origins[0] = WR_ORIGIN_HIT;
        }
        return 1;
    }
    *ref = define_read(backend, run, claimed, extent);
    wr_aio_stage(&backend->aio);
    return claimed;
}

static wr_status fail_waiting(wr_backend *backend, wr_run run)
{
    const wr_status status = wr_fail_abandoned(&backend->aio, &backend->error, "waiting for");

    return wr_blame(&backend->error, run.file, run.first, status);
}

/* One bad block can fail a whole read, so a longer one that brings nothing only cuts the run. */
static wr_status judge_own_read(wr_backend *backend, wr_run *run, uint32_t claimed,
                                wr_inline_result result)
{
    if (result.rejection != 0) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        (void)wr_fail_errno(&backend->error, WR_ERR_CORRUPT, "verifying",
                            "the host's hook rejected the page", result.rejection);
        return wr_blame(&backend->error, run->file, run->first, WR_ERR_CORRUPT);
    }
    if (wr_arrived_length(result.io.bytes, result.io.at_end, wr_block_size(backend)) != 0) {
        return WR_OK;
    }
    run->count = 1;
    if (claimed > 1) {
        return WR_OK;
    }
    return result.io.error == 0
               ? wr_fail_past_end(&backend->error, run->file, run->first)
               : wr_fail_io(&backend->error, WR_OP_READ, run->file, run->first, result.io.error);
}

/*
 * The read is done inline, so that if there is an error it is this waiter's own. Only a first try
 * under a deadline goes to the background, where the wait for it can be cut short.
 */
static wr_status read_for_waiter(wr_backend *backend, wr_run *run, bool after_failure)
{
    const bool in_background = !after_failure && wr_hosts_call(backend)->deadline != WR_NO_DEADLINE;
    wr_extent extent;
    uint64_t unused = WR_NO_REF;
    uint32_t claimed = 0;

    WR_TRACE(RetryRead, NULL, run->buffers[0], in_background);
    wr_aio_submit_staged(&backend->aio);
    const wr_status status = wr_locate(backend, wr_hosts_call(backend), WR_OP_READ, run->file,
                                       run->first, run->count, &extent, &backend->error);

    if (status != WR_OK) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        return status;
    }
    if (claim_run(backend, wr_hosts_call(backend), *run, &extent, 0, &unused, &claimed) ==
        WR_STEP_ABANDONED) {
        return fail_waiting(backend, *run);
    }
    if (claimed == 0) {
        return WR_OK;
    }
    if (after_failure) {
        wr_count(backend->aio.counters, WR_COUNT_RETRIES);
    }
    (void)define_read(backend, *run, claimed, &extent);
    if (in_background) {
        wr_aio_stage(&backend->aio);
        return WR_OK;
    }
    return judge_own_read(backend, run, claimed, wr_aio_run_inline(&backend->aio));
}

WR_OFF_PATH static wr_status make_first_valid(wr_backend *backend, wr_run run, uint32_t flags)
{
    wr_status status = WR_OK;

    while (status == WR_OK && (flags & WR_FLAG_VALID) == 0) {
        if ((flags & WR_FLAG_IN_PROGRESS) != 0) {
            WR_TRACE(AwaitRead, NULL, run.buffers[0], 0);
            status = wr_wait_io(backend, wr_hosts_call(backend), run.buffers[0], false)
                         ? WR_OK
                         : fail_waiting(backend, run);
        } else {
            status = read_for_waiter(backend, &run, (flags & WR_FLAG_ERROR) != 0);
        }
        flags = wr_header_load(&backend->headers[run.buffers[0]]).flags;
    }
    return status == WR_OK && (flags & WR_SPOILT) != 0
               ? wr_fail_spoilt(backend, run.buffers[0], "reading", &backend->error)
               : status;
}

wr_status wr_run_finish_first(wr_backend *backend, wr_run run)
{
    const wr_header *header = &backend->headers[run.buffers[0]];
    const uint32_t flags = wr_header_load(header).flags;
    const wr_status status = (flags & (WR_FLAG_VALID | WR_SPOILT)) == WR_FLAG_VALID
                                 ? WR_OK
                                 : make_first_valid(backend, run, flags);

    if (status == WR_OK) {
        WR_TRACE(Deliver, NULL, run.buffers[0], 0);
        wr_count(backend->aio.counters,
                 (wr_counter)wr_origin_at_delivery(run.origins[0], header->failures));
    }
    return status;
}
