/* How far ahead a stream looks. No step of it can overflow (B13). */
#ifndef WR_CORE_LOOK_AHEAD_H
#define WR_CORE_LOOK_AHEAD_H

#include <stdbool.h>
#include <stdint.h>

/* Far enough to overlap cache misses and to merge runs, even if the consumer never waits. */
#define WR_CRUISE_DISTANCE 128U

/*@
  requires in_range: 1 <= distance <= limit;
  assigns \nothing;
  ensures doubles: \result == \min(2 * distance, limit);
*/
uint32_t wr_distance_after_wait(uint32_t distance, uint32_t limit);

/*
 * After `delivered` blocks. A short stream earns its look-ahead a block at a time; a long distance
 * shrinks only while nothing is missed, and slowly.
 */
/*@
  requires in_range: 1 <= distance <= limit;
  assigns \nothing;
  ensures in_range: 1 <= \result <= limit;
  ensures ramps_up: distance < WR_CRUISE_DISTANCE ==>
      \result == \min(distance + delivered, \min(limit, WR_CRUISE_DISTANCE));
  ensures holds: distance >= WR_CRUISE_DISTANCE && missed ==> \result == distance;
  ensures decays: distance >= WR_CRUISE_DISTANCE && !missed ==>
      \result == \max(distance - delivered / 8, WR_CRUISE_DISTANCE);
*/
uint32_t wr_distance_after_deliveries(uint32_t distance, uint32_t limit, uint32_t delivered,
                                      bool missed);

/*
 * How many more blocks a stream may pin, when it holds `pinned` and its backend's streams hold
 * `held` of their `share` of the pool. The block that the consumer is asking for is always allowed.
 */
/*@
  assigns \nothing;
  ensures within_both: \result ==
      \max(pinned == 0 ? 1 : 0, \min(distance - pinned, share - held));
*/
uint32_t wr_look_ahead_room(uint32_t distance, uint32_t pinned, uint32_t share, uint32_t held);

/*
 * All look-ahead together leaves half of the pool for the work that it looks ahead of (B9). It is
 * shared among every slot, attached or not, because an idle stream never gives its pins back.
 */
/*@
  requires some: backends >= 1;
  assigns \nothing;
  ensures half_shared_out: \result == blocks / 2 / backends;
*/
uint32_t wr_share_of_pool(uint32_t blocks, uint32_t backends);

/*
 * How many are still pinned when the stream next looks ahead. A quarter at a time keeps windows
 * wide enough to merge, and the device busy.
 */
/*@
  assigns \nothing;
  ensures three_quarters: \result == 3 * pinned / 4;
*/
uint32_t wr_next_look_at(uint32_t pinned);

#endif
