/*
 * The stretch of a log that is not yet durable, and the flushes that cover it: the window of
 * spec/LogFlush.tla. Positions count bytes.
 */
#ifndef WR_CORE_LOG_WINDOW_H
#define WR_CORE_LOG_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#define WR_LOG_SLOTS 16U
#define WR_LOG_LAST_POSITION 0x7fff000000000000ULL

/* What a flush has yet to make durable. Its slot is free once that is nothing. */
typedef struct wr_flush {
    uint64_t from;
    uint64_t to;
    uint64_t ref; /* of its write, or 0 while none is in flight */
} wr_flush;

typedef struct wr_log_window {
    uint64_t appended;
    uint64_t sealed; /* everything before it has been given to a flush */
    uint64_t durable;
    uint32_t slots;
    wr_flush flushes[WR_LOG_SLOTS];
} wr_log_window;

/*@
  predicate unfinished(wr_log_window window, integer slot) =
      0 <= slot < window.slots && window.flushes[slot].from < window.flushes[slot].to;

  predicate needed(wr_log_window window, integer slot, integer position) =
      unfinished(window, slot) && window.flushes[slot].from < position;

  predicate in_order(wr_log_window window) =
      1 <= window.slots <= WR_LOG_SLOTS &&
      window.durable <= window.sealed <= window.appended;

  // So the durable point is never past a gap.
  predicate beyond_durable(wr_log_window window) =
      \forall integer slot; unfinished(window, slot) ==>
          window.durable <= window.flushes[slot].from &&
          window.flushes[slot].to <= window.sealed;

  predicate disjoint(wr_log_window window) =
      \forall integer a, b; unfinished(window, a) && unfinished(window, b) && a != b ==>
          window.flushes[a].to <= window.flushes[b].from ||
          window.flushes[b].to <= window.flushes[a].from;

  // So it never lags either: whoever finds it short has a flush to wait for, or bytes to seal.
  predicate held_back_by_a_flush(wr_log_window window) =
      window.durable == window.sealed ||
      \exists integer slot; unfinished(window, slot) &&
          window.flushes[slot].from == window.durable;

  predicate sound_window(wr_log_window window) =
      in_order(window) && beyond_durable(window) && disjoint(window) &&
      held_back_by_a_flush(window);

  predicate same_but(wr_log_window a, wr_log_window b, integer changed) =
      a.slots == b.slots && \forall integer slot; 0 <= slot < a.slots && slot != changed ==>
          a.flushes[slot] == b.flushes[slot];
*/

/*@
  requires some: block_size >= 1;
  assigns \nothing;
  ensures whole_blocks: \result == position / block_size * block_size;
  ensures nearest: \result <= position < \result + block_size;
*/
uint64_t wr_log_round_down(uint64_t position, uint32_t block_size);

/* The first free slot, or `slots`. */
/*@
  requires ordered: in_order(window);
  assigns \nothing;
  ensures is_free: \result <= window.slots && !unfinished(window, \result);
  ensures first: \forall integer slot; 0 <= slot < \result ==> unfinished(window, slot);
*/
uint32_t wr_log_free_slot(wr_log_window window);

/* Of the flushes that `position` needs, the one that begins first, or `slots` if there is none. */
/*@
  requires ordered: in_order(window);
  assigns \nothing;
  ensures found: \result == window.slots || needed(window, \result, position);
  ensures oldest: \forall integer slot; needed(window, slot, position) ==>
      \result < window.slots && window.flushes[\result].from <= window.flushes[slot].from;
*/
uint32_t wr_log_oldest(wr_log_window window, uint64_t position);

/*
 * The flush that a committer attends to: one whose write has to be started, or else the one that
 * begins last, since the others will probably have finished by then.
 */
/*@
  requires ordered: in_order(window);
  assigns \nothing;
  ensures found: \result == window.slots || needed(window, \result, position);
  ensures none_missed: \forall integer slot; needed(window, slot, position) ==>
      \result < window.slots &&
      (window.flushes[\result].ref == 0 ||
       (window.flushes[slot].ref != 0 &&
        window.flushes[slot].from <= window.flushes[\result].from));
*/
uint32_t wr_log_next_flush(wr_log_window window, uint64_t position);

/* WindowSeal: gives a free slot all that is not sealed, padded up to `end`. */
/*@
  requires sound: sound_window(window);
  requires is_free: slot < window.slots && !unfinished(window, slot);
  requires something: window.sealed < window.appended <= end;
  assigns \nothing;
  ensures in_order: in_order(\result);
  ensures beyond_durable: beyond_durable(\result);
  ensures disjoint: disjoint(\result);
  ensures held_back: held_back_by_a_flush(\result);
  ensures sealed: \result.appended == end && \result.sealed == end;
  ensures covered: \result.flushes[slot].from == window.sealed &&
      \result.flushes[slot].to == end && \result.flushes[slot].ref == 0;
  ensures same_rest: \result.durable == window.durable && same_but(window, \result, slot);
*/
wr_log_window wr_log_seal(wr_log_window window, uint32_t slot, uint64_t end);

/* WindowAdvance: a slot's write has ended, having made `bytes` durable. */
/*@
  requires sound: sound_window(window);
  requires within: unfinished(window, slot) &&
      window.flushes[slot].from + bytes <= window.flushes[slot].to;
  assigns \nothing;
  ensures in_order: in_order(\result);
  ensures beyond_durable: beyond_durable(\result);
  ensures disjoint: disjoint(\result);
  ensures held_back: held_back_by_a_flush(\result);
  ensures only_rises: \result.durable >= window.durable;
  ensures rest_is_left: \result.flushes[slot].from == window.flushes[slot].from + bytes &&
      \result.flushes[slot].to == window.flushes[slot].to && \result.flushes[slot].ref == 0;
  ensures same_rest: \result.appended == window.appended && \result.sealed == window.sealed &&
      same_but(window, \result, slot);
*/
wr_log_window wr_log_advance(wr_log_window window, uint32_t slot, uint64_t bytes);

#endif
