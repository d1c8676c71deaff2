/*
 * A request's origin: one byte that says how its page is getting into the pool, so that its
 * delivery can be counted once, as a hit, a join or a read.
 */
#ifndef WR_CORE_ORIGIN_H
#define WR_CORE_ORIGIN_H

#include <stdint.h>

#define WR_ORIGIN_HIT 0U
#define WR_ORIGIN_JOIN 1U
#define WR_ORIGIN_READ 2U
#define WR_READ_ORIGINS 254U

/* For a request that has claimed a buffer on which IO has failed this many times. */
/*@
  assigns \nothing;
  ensures stamped: \result == WR_ORIGIN_READ + failures % WR_READ_ORIGINS;
*/
uint8_t wr_origin_of_claim(uint32_t failures);

/* If there has been a failure since the claim, somebody else's IO made the page valid. */
/*@
  assigns \nothing;
  ensures never_claimed: origin < WR_ORIGIN_READ ==> \result == origin;
  ensures own_io: origin == WR_ORIGIN_READ + failures % WR_READ_ORIGINS ==>
      \result == WR_ORIGIN_READ;
  ensures others_io: origin >= WR_ORIGIN_READ &&
      origin != WR_ORIGIN_READ + failures % WR_READ_ORIGINS ==> \result == WR_ORIGIN_JOIN;
*/
uint32_t wr_origin_at_delivery(uint8_t origin, uint32_t failures);

#endif
