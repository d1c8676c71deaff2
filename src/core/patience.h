/* How long one wait may last. */
#ifndef WR_CORE_PATIENCE_H
#define WR_CORE_PATIENCE_H

#include <stdint.h>

/* A killed process wakes nobody, so a waiter looks this often for the dead, and for poison. */
#define WR_LONGEST_WAIT_NS 250000000U

/* In nanoseconds; 0 means "give up". A deadline of 0 is none. */
/*@
  assigns \nothing;
  ensures no_deadline: deadline == 0 ==> \result == WR_LONGEST_WAIT_NS;
  ensures passed: 0 < deadline <= now ==> \result == 0;
  ensures to_come: deadline > now ==> \result == \min(deadline - now, WR_LONGEST_WAIT_NS);
*/
uint64_t wr_patience(uint64_t deadline, uint64_t now);

#endif
