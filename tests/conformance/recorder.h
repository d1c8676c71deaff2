/*
 * Writes a run to standard output, for tools/conformance/ to put before TLC. The caller makes sure
 * that one thread runs at a time, and that each runs on from a shared access to its next.
 *
 *   run METHOD BACKENDS BUFFERS DEPTH QUEUE COMBINE
 *   state CLOCK WORD...                      the pool after access number CLOCK, if it has changed
 *   action CLOCK SLOT NAME SUBJECT DETAIL [BUFFER...]
 */
#ifndef CONFORMANCE_RECORDER_H
#define CONFORMANCE_RECORDER_H

#include "waitref.h"

enum {
    RECORDER_MAX_BACKENDS = 4,
    RECORDER_WORKERS = 2, /* of each; they are numbered after the backends, as in the simulator */
    RECORDER_MAX_THREADS = RECORDER_MAX_BACKENDS * (1 + RECORDER_WORKERS)
};

/* Threads 0, 1, ... are attached in the slots of the same numbers, and have done nothing else.
 * `durable_log` is NULL in a run that writes nothing. */
void recorder_begin(const wr_pool *pool, uint32_t (*durable_log)(void));
void recorder_end(void);

/* The current thread is about to make a shared access, or a system call if `word` is NULL. */
void recorder_access(const void *word);

/* How many actions a thread has taken, not counting wake-ups. */
uint32_t recorder_actions_of(uint32_t thread);

/* Supplied by the program. */
uint32_t recorder_current_thread(void);

#endif
