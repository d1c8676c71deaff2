#include "core/retry.h"

wr_attempt wr_judge_attempt(bool flushes, bool whole, int error)
{
    if (error == 0) {
        return whole ? WR_ATTEMPT_WHOLE : WR_ATTEMPT_UNFINISHED;
    }
    if (!flushes || error == ECANCELED || error == EAGAIN || error == EINTR || error == EFAULT) {
        return WR_ATTEMPT_UNFINISHED;
    }
    return error == EBADF || error == EINVAL || error == EFBIG || error == ESPIPE
               ? WR_ATTEMPT_REFUSED
               : WR_ATTEMPT_LOSS;
}
