#include "os/sleep.h"

#include <limits.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/kernel.h"

/* What SYS_futex takes, however wide time_t is. Only 32-bit systems have a second futex call. */
#ifdef SYS_futex_time64
typedef int32_t wr_futex_time;
#else
typedef int64_t wr_futex_time;
#endif

enum {
    SPINS_BEFORE_YIELD = 100,
    YIELDS_BEFORE_NAP = 100,
    NAP_NANOSECONDS = 100000
};

uint64_t wr_os_now(void)
{
    struct timespec time = {0, 0};

    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * WR_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static void *low_half(wr_atomic64 *word)
{
    return (char *)word + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(uint32_t) : 0);
}

/* Not FUTEX_PRIVATE: the pool may be shared by processes. */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns)
{
    const wr_futex_time limit[] = {(wr_futex_time)(longest_ns / WR_NS_PER_SECOND),
                                   (wr_futex_time)(longest_ns % WR_NS_PER_SECOND)};

    (void)syscall(SYS_futex, low_half(word), WR_FUTEX_WAIT, (uint32_t)seen,
                  longest_ns == WR_FOR_EVER ? NULL : limit, NULL, 0);
}

void wr_os_wake_all(wr_atomic64 *word)
{
    (void)syscall(SYS_futex, low_half(word), WR_FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void wr_os_back_off(uint32_t attempts)
{
    if (attempts >= SPINS_BEFORE_YIELD + YIELDS_BEFORE_NAP) {
        /* Yielding never lets in a holder of lower priority. */
        const struct timespec nap = {0, NAP_NANOSECONDS};

        (void)nanosleep(&nap, NULL);
    } else if (attempts >= SPINS_BEFORE_YIELD) {
        (void)sched_yield();
    }
}
