/* The smaller or the larger of two numbers. */
#ifndef WR_AIO_MIN_MAX_H
#define WR_AIO_MIN_MAX_H

#include <stdint.h>

/*@
  assigns \nothing;
  ensures smaller: \result == \min(a, b);
*/
static inline uint64_t wr_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/*@
  assigns \nothing;
  ensures larger: \result == \max(a, b);
*/
static inline uint64_t wr_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
