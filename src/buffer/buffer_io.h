/* Claims on one buffer: StartBufferIO and WaitIO. */
#ifndef WR_BUFFER_BUFFER_IO_H
#define WR_BUFFER_BUFFER_IO_H

#include "buffer/header.h"

/* With WR_IO_OUTPUT and WR_IO_WAIT: the caller can take a reference. */
#define WR_IO_JOIN 0x100U
/* The claim is for a read of the library's, so a handle is acquired before it is made. */
#define WR_IO_WITH_HANDLE 0x200U
/* Used alone. A later block of a run never waits: nobody else could end the claims held (B21). */
#define WR_IO_LATER_BLOCK 0x400U
/* The caller may not claim: where the table says READY, it is REFUSED. */
#define WR_IO_LOOK_ONLY 0x800U

static inline bool wr_host_has_claim(const wr_backend *backend, wr_buffer buffer)
{
    return wr_load32_as(claimant, &backend->headers[buffer].host_claimant, WR_RELAXED) ==
           backend->aio.slot + 1;
}

/*
 * The decision table, for a pinned buffer. Returns READY, ALREADY_DONE, JOINED, IN_PROGRESS or
 * ABANDONED, and sets *ref, to WR_NO_REF unless JOINED. A handle may be left handed out.
 */
/*@
  requires ready: THE_BACKEND && READY && is_call(call) && buffer < BLOCKS && OUT(ref) &&
      BASE(ref) != BASE(call);
  requires pinned: buffer == watched ==> is_pinned;
  requires locked_to_write: buffer == watched && WITH_FLAG(OUTPUT) && !WITH_FLAG(LOOK_ONLY) ==>
      page_held.shares || page_held.owns;
  requires no_wait_with_a_claim: page_held.claimed ==>
      !WITH_FLAG(WAIT) && (WITH_FLAG(WITH_HANDLE) ==> page_held.marked);
  assigns ACQUIRING, *ref;
  ensures ready: READY && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures claim: ONLY_ON(buffer, \result != WR_STEP_READY ? HOLDS_AS(Pre) :
        !\old(page_held.claimed) && CLAIMED_SINCE(Pre) && (FLAG(VALID) <==> WITH_FLAG(OUTPUT)));
  ensures outcomes: \result \in {WR_STEP_READY, WR_STEP_ALREADY_DONE, WR_STEP_JOINED,
        WR_STEP_IN_PROGRESS, WR_STEP_REFUSED, WR_STEP_ABANDONED} &&
      (WITH_FLAG(LOOK_ONLY) ? \result != WR_STEP_READY : \result != WR_STEP_REFUSED);
  ensures table: buffer == watched && \result != WR_STEP_ABANDONED ==>
      (!SAW(IN_PROGRESS) ? (SAW_WORK ? \result == WR_STEP_READY || \result == WR_STEP_REFUSED :
          \result == WR_STEP_ALREADY_DONE) : SAW(PUBLISHED) && WITH_FLAG(JOIN) ?
        \result == WR_STEP_JOINED && *ref == page_seen.ref && *ref != WR_NO_REF :
        \result == WR_STEP_IN_PROGRESS && !WITH_FLAG(WAIT));
  ensures no_other_reference: \result != WR_STEP_JOINED ==> *ref == WR_NO_REF;
  ensures handle: WITH_FLAG(WITH_HANDLE) ? \result == WR_STEP_READY ==>
      the_aio.handed_out != \null : the_aio.handed_out == \old(the_aio.handed_out) &&
      the_aio.idle_count == \old(the_aio.idle_count);
  ensures never_blocks: !WITH_FLAG(WAIT) && !WITH_FLAG(WITH_HANDLE) ==>
      \result != WR_STEP_ABANDONED && the_aio.staged_count == \old(the_aio.staged_count);
  ensures with_reason: \result == WR_STEP_ABANDONED ==> may_give_up(call);
*/
wr_outcome wr_claim(wr_backend *backend, const wr_call *call, wr_buffer buffer, uint32_t flags,
                    uint64_t *ref);

/*
 * One pass of WaitIO; look at the buffer again afterwards. With `join` it waits for no IO. False if
 * the wait is abandoned.
 */
/*@
  requires ready: THE_BACKEND && READY && is_call(call) && buffer < BLOCKS;
  requires nobody_waits_for_it: !page_held.claimed;
  assigns WAITING;
  ensures waited: WAITED;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures waits_for_the_io: (CALLED(wr_aio_wait) <==>
        !join && ANSWER(wr_header_await).outcome == WR_STEP_JOINED) && (!\result <==>
        CALLED(wr_aio_sleep, !\result) || CALLED(wr_aio_wait, \result == WR_STEP_ABANDONED));
*/
bool wr_wait_io(wr_backend *backend, const wr_call *call, wr_buffer buffer, bool join);

/*
 * Define and Publish: the claims on consecutive blocks pass to handed_out's IO, which the caller
 * then stages. Returns its reference.
 */
/*@
  requires has_a_handle: THE_BACKEND && READY && the_aio.handed_out != \null;
  requires claimed: are_claimed(pages);
  requires at_their_place:
      OUT(extent) && lie_at(pages.file, pages.first, pages.count, extent->fd, extent->offset);
  requires log_goes_first: pages.kind == WR_TARGET_PAGES_WRITTEN &&
      in_run(pages.targets, pages.count, pages.first) ==> log_is_ahead;
  assigns STEPPING, handle_now, handle_held, page_target, DESCRIBED, the_aio.handed_out->flushes,
      ALL(the_pieces, PIECES), ALL(the_handles, HANDLES), ALL(the_targets, TARGETS);
  ensures defined: SUPPLIED && frozen{Pre, Here};
  ensures with_its_targets: io_defined;
  ensures in_order: same_targets(TARGETS_OF(HANDED_OUT), pages.targets, pages.count);
  ensures described: moves(pages, *extent);
  ensures its_reference: \result != WR_NO_REF && handle_in(\result) == HANDED_OUT;
  ensures published: \old(in_run(pages.targets, pages.count, pages.first)) ? PUBLISHED_AS(\result) :
      HOLDS_AS(Pre);
*/
uint64_t wr_hand_claims_to_io(wr_backend *backend, wr_io_subject pages, const wr_extent *extent);

#endif
