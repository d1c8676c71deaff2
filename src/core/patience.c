#include "core/patience.h"

uint64_t wr_patience(uint64_t deadline, uint64_t now)
{
    if (deadline == 0) {
        return WR_LONGEST_WAIT_NS;
    }
    if (deadline <= now) {
        return 0;
    }
    return deadline - now < WR_LONGEST_WAIT_NS ? deadline - now : WR_LONGEST_WAIT_NS;
}
