/* Sleeping and waking, between threads or processes. Trusted; a checker links its own. */
#ifndef WR_OS_SLEEP_H
#define WR_OS_SLEEP_H

#include "os/atomic.h"

/* Sleeps unless the word's low 32 bits differ from those of `seen`. May return for no reason. */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen);

void wr_os_wake_all(wr_atomic64 *word);

/* Waits a moment for a leaf lock that this caller has found taken `attempts` times. */
void wr_os_back_off(uint32_t attempts);

#endif
