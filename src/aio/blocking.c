#include "aio/blocking.h"

#include "core/patience.h"
#include "os/error.h"

uint64_t wr_aio_patience(const wr_aio *aio, uint64_t now)
{
    return wr_aio_is_poisoned(aio) && !aio->outlasts_poison ? 0 : wr_patience(aio->deadline, now);
}

bool wr_aio_sleep(wr_aio *aio, wr_atomic64 *word, uint64_t seen, wr_counter counter)
{
    const uint64_t start = wr_os_now();
    const uint64_t patience = wr_aio_patience(aio, start);

    if (patience == 0) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        return false;
    }
    wr_sleep(word, seen, patience);
    wr_count_many(aio->counters, counter, wr_os_now() - start);
    return true;
}

wr_status wr_fail_abandoned(const wr_aio *aio, wr_error *error, const char *operation)
{
    return wr_aio_is_poisoned(aio)
               ? wr_fail(error, WR_ERR_POISONED, operation,
                         "the pool is poisoned, since a process died while attached")
               : wr_fail(error, WR_ERR_TIMEOUT, operation, "the deadline has passed");
}
