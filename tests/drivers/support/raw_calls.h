/* Watches the library's futex calls and answers its statx, in place of the C library's syscall().
 */
#ifndef WAITREF_TESTS_RAW_CALLS_H
#define WAITREF_TESTS_RAW_CALLS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "os/kernel.h"

extern atomic_int futex_calls;
extern bool futexes_sleep_until_woken;

/* What statx says while this is set, to stand for disks that this machine lacks. */
extern const wr_statx *pretended_disk;

/*
 * A sleeper looks for poison four times a second, which would hide a lost wake-up. In a driver that
 * says this and poisons nothing, it sleeps until it is woken, or until a deadline closer than that.
 */
#define SLEEP_UNTIL_WOKEN                                                                          \
    __attribute__((constructor)) static void sleep_until_woken(void)                               \
    {                                                                                              \
        futexes_sleep_until_woken = true;                                                          \
    }

#endif
