#include "raw_calls.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/patience.h"

enum {
    SYSCALL_ARGUMENTS = 6,
    TIME_LIMIT = 3,
    STATUS = 4
};

atomic_int futex_calls;
bool futexes_sleep_until_woken;
const wr_statx *pretended_disk;
static long (*real_syscall)(long, ...);

__attribute__((constructor)) static void find_the_real_one(void)
{
    real_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
}

/*
 * qemu-user passes on statx's mask, but zeroes every field from the mount's number on, which says
 * that no file takes direct IO. Without the bit, the library acts as it does before Linux 6.1.
 */
static void disown_lost_fields(wr_statx *status)
{
    const uint64_t mount_number = status->unused_before_dio;
    if (mount_number == 0) {
        status->stx_mask &= ~(uint32_t)WR_STATX_DIOALIGN;
    }
}

/* It reads six arguments, however many there are. */
__attribute__((no_sanitize("address"))) long syscall(long number, ...) // NOLINT(readability-*)
{
    void *given[SYSCALL_ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
        given[i] = va_arg(rest, void *); // NOLINT(clang-analyzer-valist.Uninitialized)
    }
    va_end(rest);
    if (number == SYS_statx && pretended_disk != NULL) {
        *(wr_statx *)given[STATUS] = *pretended_disk;
        return 0;
    }
    if (number == SYS_futex) {
        /* Relaxed, or ThreadSanitizer would credit the library with this ordering. */
        atomic_fetch_add_explicit(&futex_calls, 1, memory_order_relaxed);
        const long *limit = (int)(long)given[1] == FUTEX_WAIT ? given[TIME_LIMIT] : NULL;
        if (futexes_sleep_until_woken && limit != NULL && limit[1] == WR_LONGEST_WAIT_NS) {
            given[TIME_LIMIT] = NULL;
        }
    }
    const long answer =
        real_syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    if (number == SYS_statx && answer == 0) {
        disown_lost_fields(given[STATUS]);
    }
    return answer;
}
