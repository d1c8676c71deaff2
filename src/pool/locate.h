/* Asking the host where blocks are. In this file `error` may be NULL. */
#ifndef WR_POOL_LOCATE_H
#define WR_POOL_LOCATE_H

#include "pool/backend.h"

/*
 * For reading or writing `count` blocks. On success extent->blocks is from 1 to the most of them
 * that one IO may cover. Submits what is staged if it has to run the hook.
 */
/*@
  requires ready:
      THE_BACKEND && READY && TABLES && location_sound && is_call(call) && is_error(error);
  requires some_blocks: file < FILES && count >= 1 && OUT(extent) && BASE(extent) != BASE(error);
  assigns WAITING, LOCATED, *extent, *error;
  GOT_THROUGH(READY && TABLES && location_sound);
  ensures found: \result == WR_OK ==>
      is_extent(*extent, file, first) && extent->blocks <= \min(count, COMBINE);
  ensures as_far_as_known: \result == WR_OK ==>
      extent->blocks == \min(\min(count, COMBINE), LAST.block + LAST.extent.blocks - first);
  ensures blamed: \result != WR_OK ==> blames(error, file, first);
  ensures asks_unless_it_would_cut_a_batch: !CALLED(ask_host) <==>
      op == WR_OP_READ && \old(the_aio.staged_count > 0 && LAST.file == file && LAST.block <=
        first < LAST.block + LAST.extent.blocks) && \old(LAST.epoch) == ANSWER(wr_load64);
  ensures admitted: CALLED(ask_host) ==>
      (\result == WR_OK <==> CALLED(wr_admit_descriptor, \result == WR_OK));
*/
wr_status wr_locate(wr_backend *backend, const wr_call *call, wr_io_op op, wr_file file,
                    wr_block first, uint32_t count, wr_extent *extent, wr_error *error);

/*
 * For as many of `count` blocks as lie together. It always runs the hook, an error leaves that
 * hook's answer in *extent, and the descriptor is not admitted.
 */
/*@
  requires ready: THE_BACKEND && READY && is_error(error);
  requires some_blocks: file < FILES && count >= 1 && OUT(extent) && BASE(extent) != BASE(error);
  assigns WAITING, the_backend.asked_incarnation, *extent, *error;
  GOT_THROUGH(READY);
  ensures found: \result == WR_OK ==> is_extent(*extent, file, first) && extent->blocks <= count;
*/
wr_status wr_locate_span(wr_backend *backend, wr_file file, wr_block first, uint64_t count,
                         wr_extent *extent, wr_error *error);

/* Does one of the operations that move no bytes, inline, on each extent of those blocks. */
wr_status wr_perform_on_blocks(wr_backend *backend, wr_io_op op, wr_file file, wr_block first,
                               uint64_t count, wr_error *error);

#endif
