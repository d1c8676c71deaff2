#include "aio/blocking.h"

#include "aio/roll_call.h"
#include "core/patience.h"

/* Ordinary contention is over after both, so that it is no reason for WR_ERR_TIMEOUT. */
#ifndef WR_SPINS_BEFORE_CLOCK
#define WR_SPINS_BEFORE_CLOCK 100U
#endif
#ifndef WR_SPIN_GRACE_NS
#define WR_SPIN_GRACE_NS 1000000U
#endif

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
    } else {
        wr_sleep(word, seen, patience);
    }
    wr_aio_end_wait(aio, start, patience, counter);
    return patience != 0;
}

void wr_aio_end_wait(const wr_aio *aio, uint64_t start, uint64_t patience, wr_counter counter)
{
    const uint64_t waited = patience != 0 ? wr_os_now() - start : 0;

    wr_count_many(aio->counters, counter, waited);
    if (waited >= patience) {
        wr_call_roll(aio);
    }
}

bool wr_aio_spin(const wr_aio *aio, const wr_call *call, wr_spin *spin)
{
    if (wr_aio_is_poisoned(aio)) {
        return false;
    }
    if (spin->attempts >= WR_SPINS_BEFORE_CLOCK) {
        const uint64_t now = wr_os_now();

        spin->since = spin->attempts == WR_SPINS_BEFORE_CLOCK ? now : spin->since;
        spin->is_long = now - spin->since >= WR_SPIN_GRACE_NS;
        const bool late = spin->is_long && wr_patience(call->deadline, now) == 0;

        if (late || now - spin->since >= WR_LONGEST_WAIT_NS) {
            wr_call_roll(aio);
        }
        if (late) {
            /* Nobody will announce the end of what it waits for. */
            wr_raise_event(aio->pool.events);
            return false;
        }
    }
    wr_os_back_off(spin->attempts);
    spin->attempts += spin->attempts < UINT32_MAX;
    return true;
}
