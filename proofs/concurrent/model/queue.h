/* The workers' queue. Each section under its lock is one step of spec/WorkerQueue.tla. */
#ifndef WR_PROOFS_QUEUE_H
#define WR_PROOFS_QUEUE_H

#include "aio/workers.h"
#include "world.h"

#ifndef WORKERS
#define WORKERS 2
#endif

/* What the lock guards. */
typedef struct queue_view {
    const wr_io_request *entries[DEPTH]; /* oldest first */
    uint32_t count;
    set idle;
    bool stopping;
} queue_view;

extern wr_workers crew;
extern wr_io_request *crew_queue[DEPTH];
extern set idle_workers;
extern set own_worker; /* empty in the backend's own thread */
extern bool queue_is_locked;

uint8_t worker_of(const wr_atomic64 *word);
uint64_t idle_load(const wr_atomic64 *word);
void idle_store(const wr_atomic64 *word, uint64_t value);
uint32_t queue_try_lock(uint32_t expected, uint32_t value);
void queue_unlock(uint32_t value);
void check_worker_may_sleep(const wr_atomic64 *word, uint64_t seen);

/* A harness WITH_QUEUE supplies this, to check what a section did to the entries. */
void queue_was_left(queue_view before, queue_view after);

#endif
