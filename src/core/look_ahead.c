#include "core/look_ahead.h"

uint32_t wr_distance_after_wait(uint32_t distance, uint32_t limit)
{
    return distance < limit - distance ? 2 * distance : limit;
}

uint32_t wr_distance_after_deliveries(uint32_t distance, uint32_t limit, uint32_t delivered,
                                      bool missed)
{
    if (distance < WR_CRUISE_DISTANCE) {
        const uint32_t cruise = limit < WR_CRUISE_DISTANCE ? limit : WR_CRUISE_DISTANCE;

        return delivered < cruise - distance ? distance + delivered : cruise;
    }
    if (missed) {
        return distance;
    }
    const uint32_t decay = delivered / 8;

    return decay < distance - WR_CRUISE_DISTANCE ? distance - decay : WR_CRUISE_DISTANCE;
}

uint32_t wr_look_ahead_room(uint32_t distance, uint32_t pinned, uint32_t share, uint32_t held)
{
    const uint32_t by_distance = distance > pinned ? distance - pinned : 0;
    const uint32_t by_share = share > held ? share - held : 0;
    const uint32_t room = by_distance < by_share ? by_distance : by_share;

    return room == 0 && pinned == 0 ? 1 : room;
}

uint32_t wr_share_of_pool(uint32_t blocks, uint32_t backends)
{
    return blocks / 2 / backends;
}

uint32_t wr_next_look_at(uint32_t pinned)
{
    return (uint32_t)(3 * (uint64_t)pinned / 4);
}
