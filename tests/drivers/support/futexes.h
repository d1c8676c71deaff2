/* Watches the library's futex calls, by taking the place of the C library's syscall(). */
#ifndef WAITREF_TESTS_FUTEXES_H
#define WAITREF_TESTS_FUTEXES_H

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_int futex_calls;
extern bool futexes_sleep_until_woken;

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
