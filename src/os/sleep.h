/* Time, sleeping and waking, between threads or processes. Trusted; a checker links its own. */
#ifndef WR_OS_SLEEP_H
#define WR_OS_SLEEP_H

#include "os/atomic.h"
#include "os/trace.h"

#define WR_FOR_EVER UINT64_MAX
#define WR_NS_PER_SECOND 1000000000U

/* Nanoseconds of CLOCK_MONOTONIC. */
uint64_t wr_os_now(void);

/* Sleeps unless the word's low 32 bits differ from those of `seen`. May return for no reason. */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns);

void wr_os_wake_all(wr_atomic64 *word);

/* Waits a moment for a leaf lock that this caller has found taken `attempts` times. */
void wr_os_back_off(uint32_t attempts);

/* What the protocol calls: the same two, as actions of spec/Sleeping.tla. */
static inline void wr_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns)
{
    WR_TRACE(Sleep, NULL, 0, 0);
    wr_os_sleep(word, seen, longest_ns);
    WR_TRACE(WakeSpuriously, NULL, 0, 0); /* unless a Wake has come first */
}

static inline void wr_wake_all(wr_atomic64 *word)
{
    wr_os_wake_all(word);
    WR_TRACE(Wake, NULL, 0, 0);
}

#endif
