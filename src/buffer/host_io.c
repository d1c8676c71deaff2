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

#define STARTING "starting buffer IO"

/*
 * So that releasing the descriptor syncs the host's write, as it does the pool's own. *fd is -1 for
 * a page that cannot be located. False if the deadline passes first.
 */
/*@
  requires working: THE_BACKEND && WORKING && buffer < BLOCKS && OUT(fd);
  assigns WAITING, LOCATED, *fd;
  ensures working: WORKING && undisturbed{Pre, Here};
  ensures not_for_a_clean_page: buffer == watched && *fd >= 0 && page_held.pins > 0 ==> FLAG(VALID);
  ensures if_dirty: (CALLED(wr_locate, count == 1) <==> FOUND(DIRTY)) &&
      (!\result <==> CALLED(wr_locate, abandoned(\result)));
*/
static bool expect_hosts_write(wr_backend *backend, wr_buffer buffer, int *fd)
{
    const wr_header *header = &backend->headers[buffer];
    wr_extent extent = WR_NO_EXTENT;
    wr_status status = WR_OK;

    if ((wr_header_load(header).flags & WR_FLAG_DIRTY) != 0) {
        const wr_tag tag = wr_header_tag(header);

        status = wr_locate(backend, wr_hosts_call(backend), WR_OP_WRITE, tag.file, tag.block, 1,
                           &extent, NULL);
    }
    *fd = extent.fd;
    return !wr_was_abandoned(status);
}

/*@
  requires claimed: THE_BACKEND && WORKING && buffer < BLOCKS && marks == the_backend.host_claims &&
      (buffer == watched ==> page_held.claimed && !page_held.marked);
  requires its_hold: held == \null || \exists integer i;
      0 <= i < WR_MAX_LOCKS && held == &the_locks[i];
  assigns page_now, page_held, marks, the_backend.host_claims, PLACING,
      ALL(the_dirty_notes, BLOCKS), HOLDS;
  ensures still_listed: \old(locks_listed) ==> locks_listed;
  ensures working: WORKING;
  ensures marked: ONLY_ON(buffer, HOLDS_BUT(Pre, marked, (_Bool)1));
  ensures counted: marks == \old(marks) + 1 == the_backend.host_claims && page_held.marked <= marks;
  ensures change_stays: held != \null ==> held->change == WR_CHANGE_NONE &&
      held->undo == WR_UNDO_NONE && held->record_end == 0 && !held->split;
*/
static void give_claim_to_host(wr_backend *backend, wr_buffer buffer, wr_held_lock *held,
                               bool output, int fd)
{
    /* The file may get the change now, so the old page must not come back. */
    if (held != NULL) {
        wr_close_change(held);
    }
    if (output) {
        const wr_tag tag = wr_header_tag(&backend->headers[buffer]);

        backend->dirty_notes[buffer].segment =
            wr_place_write(backend, tag.file, tag.block, fd).segment;
    }
    wr_store32_as(claimant, &backend->headers[buffer].host_claimant, backend->aio.slot + 1,
                  WR_RELAXED);
    backend->host_claims++;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST && OUT(result);
  assigns WAKING, the_backend.error, *result;
  ensures at_rest: AT_REST;
  ensures refused: \result == WR_ERR_STATE <==> outcome == WR_STEP_REFUSED;
  ensures abandoned: outcome == WR_STEP_ABANDONED ==> \result != WR_OK;
  ensures failed: \result != WR_OK ==> \result == the_backend.error.status < WR_OK &&
      outcome \in {WR_STEP_REFUSED, WR_STEP_ABANDONED, WR_STEP_IN_PROGRESS};
  ensures answered: \result == WR_OK ==> *result == (outcome == WR_STEP_READY ? WR_READY_FOR_IO :
        outcome == WR_STEP_ALREADY_DONE ? WR_ALREADY_DONE : WR_IN_PROGRESS);
*/
static wr_status answer_host(wr_backend *backend, wr_outcome outcome, bool locked,
                             wr_start_result *result)
{
    if (outcome == WR_STEP_ABANDONED) {
        return wr_fail_abandoned(&backend->aio, &backend->error, STARTING);
    }
    if (outcome == WR_STEP_REFUSED) {
        return wr_fail(&backend->error, WR_ERR_STATE, STARTING,
                       locked ? "its change is open: mark it with its position, or unlock"
                              : "a dirty page is claimed only under its content lock");
    }
    *result = outcome == WR_STEP_READY          ? WR_READY_FOR_IO
              : outcome == WR_STEP_ALREADY_DONE ? WR_ALREADY_DONE
                                                : WR_IN_PROGRESS;
    if (outcome != WR_STEP_IN_PROGRESS) {
        return WR_OK;
    }
    /* The claimant may be dead, and a host that keeps trying would hang. */
    wr_call_roll(&backend->aio);
    return wr_aio_is_poisoned(&backend->aio)
               ? wr_fail_abandoned(&backend->aio, &backend->error, STARTING)
               : WR_OK;
}

/*@
  requires at_rest:
      THE_BACKEND && AT_REST && buffer < BLOCKS && (buffer == watched ==> page_held.hosts_pins > 0);
  requires OUT(result) && OUT(ref) && *ref == WR_NO_REF && !WITH_FLAG(WITH_HANDLE) &&
      !WITH_FLAG(LOOK_ONLY);
  requires no_wait_with_a_claim: WITH_FLAG(WAIT) ==> marks == 0;
  STARTS_BUFFER_IO(WITH_FLAG(JOIN), *ref);
  ensures refused_only_to_write: \result == WR_ERR_STATE ==> WITH_FLAG(OUTPUT);
  ensures writes_only_what_it_may: \let locked = ANSWER(wr_held_lock_on) != \null;
      (CALLED(expect_hosts_write) <==> WITH_FLAG(OUTPUT) && locked && ANSWER(wr_host_may_write)) &&
      (CALLED(wr_claim) <==> !CALLED(expect_hosts_write, !\result)) && (CALLED(wr_claim,
          WITH_FLAG(LOOK_ONLY)) <==> WITH_FLAG(OUTPUT) && !CALLED(expect_hosts_write)) &&
      (CALLED(answer_host) ==> (GIVEN(answer_host, locked) <==> locked)) &&
      (CALLED(give_claim_to_host) ==> (GIVEN(give_claim_to_host, output) <==> WITH_FLAG(OUTPUT)));
*/
static wr_status claim_for_host(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                                uint64_t *ref, wr_start_result *result)
{
    wr_held_lock *held = wr_held_lock_on(backend, buffer);
    int fd = WR_NO_FD;

    if ((flags & WR_IO_OUTPUT) != 0 && (held == NULL || !wr_host_may_write(backend, held))) {
        flags |= WR_IO_LOOK_ONLY;
    } else if ((flags & WR_IO_OUTPUT) != 0 && !expect_hosts_write(backend, buffer, &fd)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, STARTING);
    }
    WR_TRACE_RUN(CallStart, &buffer, 1, flags);
    const wr_outcome outcome = wr_claim(backend, wr_hosts_call(backend), buffer, flags, ref);

    if (outcome == WR_STEP_READY) {
        give_claim_to_host(backend, buffer, held, (flags & WR_IO_OUTPUT) != 0, fd);
    }
    return answer_host(backend, outcome, held != NULL, result);
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns the_backend.error;
  ensures at_rest: AT_REST;
  ensures slips_are_refused: \result == WR_OK ==> buffer < BLOCKS && (buffer == watched ==>
        page_held.hosts_pins > 0) && (flags & 0xFFFFFFFC) == 0 && (WITH_FLAG(WAIT) ==> marks == 0);
  ensures and_nothing_else:
      buffer == watched < BLOCKS && page_held.hosts_pins > 0 && (!WITH_FLAG(WAIT) || marks == 0) ==>
      \result == ((flags & 0xFFFFFFFC) == 0 ? WR_OK : WR_ERR_ARGUMENT);
  ensures reported: FAILS_ALOUD;
*/
static wr_status check_start(wr_backend *backend, wr_buffer buffer, uint32_t flags)
{
    const wr_status status = wr_check_pinned(backend, buffer, STARTING);

    if (status != WR_OK) {
        return status;
    }
    if ((flags & ~(WR_IO_OUTPUT | WR_IO_WAIT)) != 0) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, STARTING, "a flag is unknown");
    }
    return (flags & WR_IO_WAIT) != 0 ? wr_check_no_claims(backend, STARTING) : WR_OK;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST && OUT(result) && (ref == \null || OUT(ref));
  STARTS_BUFFER_IO(ref != \null, ref->value);
  ensures slips_are_refused:
      buffer >= BLOCKS || (buffer == watched && \old(page_held.hosts_pins) == 0) ||
      (flags & 0xFFFFFFFC) != 0 || (WITH_FLAG(WAIT) && \old(marks) > 0) ==> \result != WR_OK;
  ensures and_nothing_else: buffer == watched < BLOCKS && page_held.hosts_pins > 0 &&
      !WITH_FLAG(OUTPUT) && (!WITH_FLAG(WAIT) || \old(marks) == 0) ==> \result != WR_ERR_STATE;
*/
wr_status wr_start_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                             wr_wait_ref *ref, wr_start_result *result)
{
    uint64_t joined = WR_NO_REF;
    wr_status status = check_start(backend, buffer, flags);

    if (status == WR_OK) {
        status = claim_for_host(backend, buffer, flags | (ref != NULL ? WR_IO_JOIN : 0), &joined,
                                result);
    }
    if (ref != NULL) {
        ref->value = joined;
    }
    return status;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WAITING, known_durable, marks, the_backend.host_claims, the_backend.error;
  ensures at_rest: AT_REST && marks == \old(marks) - (\result == WR_OK ? 1 : 0);
  ensures claim: ONLY_ON(buffer, \result != WR_OK ? HOLDS_AS(Pre) : \old(page_held.marked) &&
        page_held == WITH(WITH(\old(page_held), claimed, (_Bool)0), marked, (_Bool)0));
  ensures verdict: buffer == watched && \result == WR_OK ==>
      (page_verdict <==> length != 0) && (length != 0 ==> FLAG(VALID));
  ensures written_whole_and_after_its_log: buffer == watched && \result == WR_OK &&
      \old(FLAG(VALID)) && length != 0 ==> length == BLOCK_SIZE &&
      (\old(page_now.position) == 0 || \old(page_now.position) <= known_durable);
  ensures read_in_part: buffer == watched && \result == WR_OK && !\old(FLAG(VALID)) &&
      length != 0 ==> the_headers[buffer].missing == BLOCK_SIZE - length;
  ensures accepted: buffer == watched < BLOCKS && \old(page_held.marked) &&
      (length == 0 || (\old(FLAG(VALID)) ? length == BLOCK_SIZE && ANSWER(wr_log_covers) :
          length <= BLOCK_SIZE)) ==> \result == WR_OK;
  ensures counted_clean: buffer == watched ==> \let pages = \result == WR_OK && \old(FLAG(VALID)) &&
      length != 0 ? 1 : 0; TOTAL(wr_count_written, pages) == pages && CALLS(add_to_counts) == pages;
  ensures reported: \result != WR_OK ==> \result == the_backend.error.status < WR_OK;
*/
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
    wr_store32_as(claimant, &header->host_claimant, 0, WR_RELAXED);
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
