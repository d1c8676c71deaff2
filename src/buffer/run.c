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
/*@
  requires working: THE_BACKEND && WORKING && is_call(call) && is_read(run) && locates(extent, run);
  requires OUT(ref) && OUT(claimed) && BASE(ref) != BASE(call) && BASE(ref) != BASE(extent) &&
      BASE(claimed) != BASE(run.buffers);
  requires to_read: !WITH_FLAG(OUTPUT) && !WITH_FLAG(LOOK_ONLY);
  requires no_wait_with_a_claim: page_held.claimed ==> page_held.marked && !WITH_FLAG(WAIT);
  assigns ACQUIRING, *ref, *claimed;
  ensures ready: READY && frozen{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures within_both:
      *claimed <= \min(run.count, extent->blocks) && (*claimed > 0 <==> \result == WR_STEP_READY);
  ensures handle: the_aio.handed_out != \null <==> *claimed > 0;
  ensures claims: in_run(run.buffers, *claimed, run.first) ?
      !\old(page_held.claimed) && CLAIMED_SINCE(Pre) && !FLAG(VALID) : HOLDS_AS(Pre);
  ensures longest: *claimed < \min(run.count, extent->blocks) && run.buffers[*claimed] == watched &&
      \result != WR_STEP_ABANDONED ==> SAW(IN_PROGRESS) || SAW(VALID);
  ensures joined: run.buffers[0] == watched && *claimed == 0 && \result != WR_STEP_ABANDONED ==>
      (SAW_AN_IO && WITH_FLAG(JOIN) ? *ref == page_seen.ref && *ref != WR_NO_REF :
        *ref == WR_NO_REF);
  ensures with_reason: \result == WR_STEP_ABANDONED ==> may_give_up(call);
*/
static wr_outcome claim_run(wr_backend *backend, const wr_call *call, wr_run run,
                            const wr_extent *extent, uint32_t flags, uint64_t *ref,
                            uint32_t *claimed)
{
    uint64_t unused = WR_NO_REF;
    const wr_outcome first =
        wr_claim(backend, call, run.buffers[0], flags | WR_IO_WITH_HANDLE, ref);
    wr_claiming claiming = wr_claiming_after(wr_claiming_begin(run.count, extent->blocks), first);

    /*@
      loop invariant READY && frozen{Pre, Here} &&
          the_aio.staged_count <= \at(the_aio.staged_count, Pre);
      loop invariant claiming.claimed <= claiming.limit == \min(run.count, extent->blocks) &&
          (claiming.open ==> 0 < claiming.claimed < claiming.limit) &&
          (claiming.claimed > 0 <==> first == WR_STEP_READY);
      loop invariant the_aio.handed_out == \at(the_aio.handed_out, LoopEntry);
      loop invariant claims: in_run(run.buffers, claiming.claimed, run.first) ?
          !\at(page_held.claimed, Pre) && CLAIMED_SINCE(Pre) && !FLAG(VALID) : HOLDS_AS(Pre);
      loop invariant longest: !claiming.open && claiming.claimed < claiming.limit &&
          first != WR_STEP_ABANDONED && run.buffers[claiming.claimed] == watched ==>
          SAW(IN_PROGRESS) || SAW(VALID);
      loop invariant claiming.claimed == 0 ==> page_seen == \at(page_seen, LoopEntry);
      loop assigns claiming, unused, ACQUIRING;
      loop variant claiming.limit - claiming.claimed + (claiming.open ? 1 : 0);
    */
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

/*@
  requires has_a_handle:
      THE_BACKEND && READY && the_aio.handed_out != \null && is_read(run) && locates(extent, run);
  requires claimed: 1 <= claimed <= \min(run.count, extent->blocks) && (in_run(run.buffers, claimed,
          run.first) ==> page_held.claimed && !page_held.marked && !FLAG(VALID));
  assigns STEPPING, handle_now, handle_held, page_target, ALL(the_requests, MAX_IOS),
      ALL(the_pieces, PIECES), ALL(the_handles, HANDLES), ALL(the_targets, TARGETS),
      ALL(run.origins, claimed);
  ensures defined: SUPPLIED && io_defined && frozen{Pre, Here};
  ensures a_read_of_them: DESCRIBED.op == WR_OP_READ && DESCRIBED.fd == extent->fd &&
      DESCRIBED.offset == extent->offset && DESCRIBED.length == claimed * BLOCK_SIZE;
  ensures its_reference: \result != WR_NO_REF && handle_in(\result) == HANDED_OUT;
  ensures published: \old(in_run(run.buffers, claimed, run.first)) ? page_now.ref == \result &&
      page_held == WITH(WITH(\old(page_held), claimed, (_Bool)0), custody, (_Bool)1) :
      HOLDS_AS(Pre);
  ensures counted_as_reads: \forall integer i;
      0 <= i < claimed ==> run.origins[i] >= WR_ORIGIN_READ;
*/
static uint64_t define_read(wr_backend *backend, wr_run run, uint32_t claimed,
                            const wr_extent *extent)
{
    const wr_io_subject pages = {WR_TARGET_PAGES_READ, run.buffers, claimed, run.file, run.first};

    /*@
      loop invariant i <= claimed && \forall integer k;
          0 <= k < i ==> run.origins[k] >= WR_ORIGIN_READ;
      loop assigns i, ALL(run.origins, claimed);
      loop variant claimed - i;
    */
    for (uint32_t i = 0; i < claimed; i++) {
        run.origins[i] = wr_origin_of_claim(backend->headers[run.buffers[i]].failures);
    }
    return wr_hand_claims_to_io(backend, pages, extent);
}

uint32_t wr_run_start(wr_backend *backend, const wr_call *call, wr_run run, const wr_extent *extent,
                      uint32_t flags, uint64_t *ref)
{
    uint32_t claimed;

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
/*@
  requires THE_BACKEND && attached && OUT(run);
  assigns run->count, the_backend.error;
  ensures rejected: result.rejection != 0 <==> \result == WR_ERR_CORRUPT;
  ensures arrived: result.rejection == 0 ==>
      (result.io.bytes >= BLOCK_SIZE || (result.io.at_end && result.io.bytes > 0) ?
        \result == WR_OK && run->count == \old(run->count) : run->count == 1 &&
        \result == (claimed > 1 ? WR_OK : result.io.error == 0 ? WR_ERR_END_OF_FILE : WR_ERR_IO));
  ensures only_cut: run->count == 1 || run->count == \old(run->count);
  ensures reported: \result != WR_OK ==>
      reports(&the_backend.error, \result) && blames(&the_backend.error, run->file, run->first);
*/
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
/*@
  ATTEMPTS_FIRST;
  ensures reported: \result <= WR_OK && (\result != WR_OK ==>
        reports(&the_backend.error, \result) && blames(&the_backend.error, run->file, run->first));
  ensures inline_unless_hurried: CALLED(define_read) ==> (CALLED(wr_aio_stage) <==>
        !after_failure && HAS_DEADLINE) && COUNTS_IF(after_failure, RETRIES);
*/
static wr_status read_for_waiter(wr_backend *backend, wr_run *run, bool after_failure)
{
    const bool in_background = !after_failure && wr_hosts_call(backend)->deadline != WR_NO_DEADLINE;
    wr_extent extent;
    uint64_t unused = WR_NO_REF;
    uint32_t claimed;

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

/* One attempt for a first page that is not valid, and that was seen with those flags. */
/*@
  ATTEMPTS_FIRST;
  ensures reported: FAILS_ALOUD;
  ensures waits_or_reads: (flags & WR_FLAG_IN_PROGRESS) != 0 ?
      CALLED(wr_wait_io, !join) && (\result == WR_OK <==> ANSWER(wr_wait_io)) :
      CALLED(read_for_waiter, after_failure <==> (OWN(flags) & WR_FLAG_ERROR) != 0);
*/
static wr_status wait_or_read(wr_backend *backend, wr_run *run, uint32_t flags)
{
    if ((flags & WR_FLAG_IN_PROGRESS) == 0) {
        return read_for_waiter(backend, run, (flags & WR_FLAG_ERROR) != 0);
    }
    WR_TRACE(AwaitRead, NULL, run->buffers[0], 0);
    return wr_wait_io(backend, wr_hosts_call(backend), run->buffers[0], false)
               ? WR_OK
               : fail_waiting(backend, *run);
}

/*@
  requires seen: run.buffers[0] == watched && (flags & WR_FLAG_VALID) != 0 ==> FLAG(VALID);
  FINISHES_FIRST;
  ensures unless_spoilt: CALLED(wr_fail_spoilt) <==> (CALLED(wait_or_read) ?
        ANSWER(wait_or_read) == WR_OK && HAS(LAST_WORD, WR_SPOILT) : (flags & WR_SPOILT) != 0);
*/
WR_OFF_PATH static wr_status make_first_valid(wr_backend *backend, wr_run run, uint32_t flags)
{
    wr_status status = WR_OK;

    /*@
      loop invariant retries:
          WORKING && undisturbed{Pre, Here} && 1 <= run.count <= \at(run.count, Pre);
      loop invariant run.buffers[0] == watched && (flags & WR_FLAG_VALID) != 0 ==> FLAG(VALID);
      loop invariant status <= WR_OK && (status != WR_OK ==> reports(&the_backend.error, status));
      loop invariant (CALLED(wait_or_read) ? status == ANSWER(wait_or_read) &&
            flags == LAST_WORD.flags : status == WR_OK && flags == \at(flags, Pre));
      loop assigns status, flags, run.count, READING,
          \at(run.origins, Pre)[0 .. \at(run.count, Pre) - 1];
    */
    while (status == WR_OK && (flags & WR_FLAG_VALID) == 0) {
        status = wait_or_read(backend, &run, flags);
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
