/* Watches a thread's real system calls, liburing's included, and makes chosen ones fail. */
#ifndef WAITREF_TESTS_INTERCEPT_H
#define WAITREF_TESTS_INTERCEPT_H

#include "harness.h"

/* Returns an errno for the call to fail with, or 0 to let it go ahead. It runs in another thread.
 */
typedef int intercept_judge(int number, const uint64_t *arguments);

/*
 * Runs `body` in a new thread. Between intercept_on and intercept_off, the judge sees each system
 * call of that thread and of those that it starts, except calls that cannot fail. Under a
 * sanitizer, whose own calls must succeed, it sees only those that concern IO.
 */
void intercept_run(void (*body)(void), intercept_judge *judge);
void intercept_on(void);
void intercept_off(void);

#endif
