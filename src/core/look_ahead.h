/* A stream's arithmetic: places in its queue, and how far ahead it looks. */
#ifndef WR_CORE_LOOK_AHEAD_H
#define WR_CORE_LOOK_AHEAD_H

#include <stdbool.h>
#include <stdint.h>

/* Far enough to overlap cache misses and to merge runs, even if the consumer never waits. */
#define WR_CRUISE_DISTANCE 128U

/*@
  requires in_queue: head < capacity && offset <= capacity;
  terminates \true;
  assigns \nothing;
  ensures in_range: \result < capacity;
  ensures wraps_once: \result == head + offset || \result == head + offset - capacity;
*/
uint32_t wr_queue_slot(uint32_t head, uint32_t offset, uint32_t capacity);

/*@
  requires in_range: 1 <= distance <= limit;
  terminates \true;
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
  terminates \true;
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
  terminates \true;
  assigns \nothing;
  ensures within_both: \result ==
      \max(pinned == 0 ? 1 : 0, \min(distance - pinned, share - held));
*/
uint32_t wr_look_ahead_room(uint32_t distance, uint32_t pinned, uint32_t share, uint32_t held);

#endif
