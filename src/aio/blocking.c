#include "aio/blocking.h"

#include "core/patience.h"

uint64_t wr_aio_patience(const wr_aio *aio, const wr_call *call, uint64_t now)
{
    return wr_aio_is_poisoned(aio) && !call->outlasts_poison ? 0 : wr_patience(call->deadline, now);
}

bool wr_aio_sleep(wr_aio *aio, const wr_call *call, wr_atomic64 *word, uint64_t seen,
                  wr_counter counter)
{
    const uint64_t start = wr_os_now();
    const uint64_t patience = wr_aio_patience(aio, call, start);

    if (patience == 0) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        return false;
    }
    wr_sleep(word, seen, patience);
    wr_count_many(aio->counters, counter, wr_os_now() - start);
    return true;
}
