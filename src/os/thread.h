/* Threads, for the worker method. Trusted; a checker links its own. */
#ifndef WR_OS_THREAD_H
#define WR_OS_THREAD_H

#include <stdint.h>

typedef uintptr_t wr_thread;

/* The thread has every signal blocked. Returns 0 or an errno. */
int wr_os_start_thread(wr_thread *thread, void *(*run)(void *), void *argument);

void wr_os_join_thread(wr_thread thread);

#endif
