#include "core/origin.h"

uint8_t wr_origin_of_claim(uint32_t failures)
{
    return (uint8_t)(WR_ORIGIN_READ + failures % WR_READ_ORIGINS);
}

uint32_t wr_origin_at_delivery(uint8_t origin, uint32_t failures)
{
    if (origin < WR_ORIGIN_READ) {
        return origin;
    }
    return origin == wr_origin_of_claim(failures) ? WR_ORIGIN_READ : WR_ORIGIN_JOIN;
}
