#include "core/usage.h"

uint32_t wr_usage_raise(uint32_t flags)
{
    if ((flags & WR_USAGE_1) == 0 || (flags & WR_FLAG_VALID) == 0 || (flags & WR_PREFETCHED) != 0) {
        return flags | WR_USAGE_1;
    }
    return (flags & WR_USAGE_2) == 0 ? flags | WR_USAGE_2 : flags | WR_USAGE_3;
}

uint32_t wr_usage_lower(uint32_t flags)
{
    if ((flags & WR_USAGE_3) != 0) {
        return flags & ~WR_USAGE_3;
    }
    return (flags & WR_USAGE_2) != 0 ? flags & ~WR_USAGE_2 : flags & ~WR_USAGE_1;
}
