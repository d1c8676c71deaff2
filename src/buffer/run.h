/* Reading a run: pinned buffers that stand for consecutive blocks. spec/Reading.tla. */
#ifndef WR_BUFFER_RUN_H
#define WR_BUFFER_RUN_H

#include "buffer/header.h"
#include "core/origin.h"

typedef struct wr_run {
    const wr_buffer *buffers;
    uint8_t *origins; /* for each, as in core/origin.h */
    wr_block first;
    wr_file file;
    uint32_t count;
} wr_run;

static inline wr_run wr_run_after(wr_run run, uint32_t skipped)
{
    run.buffers += skipped;
    run.origins += skipped;
    run.first += skipped;
    run.count -= skipped;
    return run;
}

/* A page that is not valid when it is pinned counts as joined, unless this request reads it. */
/*@
  assigns \nothing;
  ensures exact: \result == ((flags & WR_FLAG_VALID) != 0 ? WR_ORIGIN_HIT : WR_ORIGIN_JOIN);
*/
static inline uint8_t wr_origin_at_pin(uint32_t flags)
{
    return (flags & WR_FLAG_VALID) != 0 ? WR_ORIGIN_HIT : WR_ORIGIN_JOIN;
}

/*
 * AsyncReadBuffers: starts one IO over the longest claimable start of the run, or leaves the first
 * block to whoever has it. Returns how many blocks that settles: 0 only if a wait is abandoned.
 * `extent` locates the first block, and `flags` is WR_IO_WAIT, WR_IO_JOIN or both.
 */
/*@
  requires working: THE_BACKEND && WORKING && is_call(call) && is_read(run) && locates(extent, run);
  requires OUT(ref) && BASE(ref) != BASE(call) && BASE(ref) != BASE(extent);
  requires to_read: !WITH_FLAG(OUTPUT) && !WITH_FLAG(LOOK_ONLY);
  requires no_wait_with_a_claim:
      (page_held.claimed <==> page_held.marked) && (WITH_FLAG(WAIT) ==> !page_held.claimed);
  assigns ISSUING, *ref, ALL(run.origins, run.count);
  ensures working: WORKING;
  ensures no_claim_is_left: undisturbed{Pre, Here};
  ensures one_io: \result <= \min(run.count, extent->blocks) && (\result > 1 ==> *ref != WR_NO_REF);
  ensures read_joined_or_there: \result > 0 && *ref == WR_NO_REF && run.buffers[0] == watched ==>
      SAW(VALID) || (SAW(IN_PROGRESS) && !(SAW(PUBLISHED) && WITH_FLAG(JOIN)));
  ensures with_reason: \result == 0 ==> may_give_up(call);
  ensures a_hit_after_waiting: \result > 0 && !CALLED(define_read) ==>
      run.origins[0] == (WITH_FLAG(JOIN) ? \old(run.origins[0]) : WR_ORIGIN_HIT);
*/
uint32_t wr_run_start(wr_backend *backend, const wr_call *call, wr_run run, const wr_extent *extent,
                      uint32_t flags, uint64_t *ref);

/* WaitReadBuffers for the first block: on WR_OK it is valid, and counted as delivered. */
/*@
  FINISHES_FIRST;
  ensures at_once_if_fit: CALLED(make_first_valid) <==> !FOUND(VALID) || HAS(LAST_WORD, WR_SPOILT);
  ensures counted_once: TOTAL(wr_count_many, amount) == (\result == WR_OK ? 1 : 0);
*/
wr_status wr_run_finish_first(wr_backend *backend, wr_run run);

#endif
