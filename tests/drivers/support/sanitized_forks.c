/* The sanitizers do not expect a process that has workers to fork one that starts its own. */
#include "harness.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_NAPS = 2000, /* for a case that forks while its other threads are busy */
    STACK_STEP = 65536
};

const char *__tsan_default_options(void);

const char *__tsan_default_options(void)
{
    return "die_after_fork=0:atexit_sleep_ms=0";
}

static size_t threads_awake(void)
{
    glob_t threads;
    size_t awake = 0;
    EQUAL(glob("/proc/self/task/*/stat", GLOB_NOSORT, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char line[64];
        FILE *file = fopen(threads.gl_pathv[i], "r");
        if (file != NULL) {
            awake += fgets(line, sizeof line, file) != NULL && strstr(line, ") S ") == NULL;
            EQUAL(fclose(file), 0);
        }
    }
    globfree(&threads);
    return awake;
}

/* A thread that is starting holds the sanitizer's locks, which the child would then never get. */
static void let_threads_settle(void)
{
    for (int naps = 0; naps < MOST_NAPS && threads_awake() + threads_awake() > 2; naps++) {
        nap();
    }
}

/* If a child's thread reused the stack of one of its parent's, it would be taken for that thread.
 */
static void outgrow_the_parents_stacks(void)
{
    pthread_attr_t defaults;
    size_t size = 0;
    EQUAL(pthread_getattr_default_np(&defaults), 0);
    EQUAL(pthread_attr_getstacksize(&defaults, &size), 0);
    EQUAL(pthread_attr_setstacksize(&defaults, size + STACK_STEP), 0);
    EQUAL(pthread_setattr_default_np(&defaults), 0);
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    EQUAL(pthread_atfork(let_threads_settle, NULL, outgrow_the_parents_stacks), 0);
}

#endif
