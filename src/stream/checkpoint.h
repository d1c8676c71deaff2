/* The lock under which checkpoints run, one at a time. */
#ifndef WR_STREAM_CHECKPOINT_H
#define WR_STREAM_CHECKPOINT_H

#include "pool/backend.h"

/* `how` is as for wr_lock_word_take, and without WR_TAKE_WAIT this may be WR_BUSY. */
/*@
  requires ready:
      THE_BACKEND && READY && (watched >= BLOCKS ==> unlocked) && (how & WR_TAKE_PASSING) == 0;
  assigns WAITING, the_backend.error;
  ensures ready: READY && the_aio.staged_count <= \old(the_aio.staged_count) && frozen{Pre, Here};
  ensures alone: watched >= BLOCKS && \result == WR_OK ? HOLDS_BUT(Pre, owns, (_Bool)1) :
      HOLDS_AS(Pre);
  ensures outcomes: \result == WR_OK || \result == WR_BUSY ||
      (abandoned(\result) && reports(&the_backend.error, \result));
  ensures waits_if_told: watched >= BLOCKS && (how & WR_TAKE_WAIT) != 0 ==> \result != WR_BUSY;
  ensures looks_for_the_dead: CALLED(wr_call_roll) <==> \result == WR_BUSY;
*/
wr_status wr_begin_checkpoint(wr_backend *backend, uint32_t how, const char *operation);

/* Returns `status`. */
/*@
  requires locked: THE_BACKEND && SOUND && (watched >= BLOCKS ==> page_held.owns);
  assigns page_now, page_held, WAKING;
  ensures unlocked: SOUND && \result == status && (watched >= BLOCKS ? UNLOCKED : HOLDS_AS(Pre));
*/
wr_status wr_end_checkpoint(wr_backend *backend, wr_status status);

#endif
