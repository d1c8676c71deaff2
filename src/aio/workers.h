/* The worker method: one backend's queue, and the threads that serve it. spec/WorkerQueue.tla. */
#ifndef WR_AIO_WORKERS_H
#define WR_AIO_WORKERS_H

#include "aio/aio.h"
#include "os/thread.h"

typedef struct wr_worker {
    wr_atomic64 idle; /* changes under the lock; the worker sleeps on it while it is 1 */
    struct wr_workers *crew;
    wr_thread thread;
} wr_worker;

typedef struct wr_workers {
    wr_aio *aio;
    wr_io_request **queue;
    uint32_t capacity;
    uint32_t started;
    wr_atomic32 lock; /* a leaf lock, over the next three */
    uint32_t head;
    uint32_t queued;
    bool stopping;
    wr_worker members[WR_MAX_WORKERS];
} wr_workers;

/* The zeroed memory that wr_workers_start needs, aligned for any type. */
size_t wr_workers_size(uint32_t capacity);

/* Sets aio->workers. Returns the errno of the first thread that is refused; the others run. */
int wr_workers_start(wr_aio *aio, void *memory, uint32_t count, uint32_t capacity);

/* Returns how many leading requests there was room for. */
/*@
  requires sound: crew == &the_workers && SOUND && queue_fixed && !queue_held;
  requires staged: AMONG(requests, count, the_busy, MAX_IOS) && \forall integer i;
      0 <= i < count ==> is_request(requests[i]);
  assigns QUEUEING, WAKING;
  ensures sound: SOUND && !queue_held;
  ensures as_many_as_fit: \result <= count &&
      (the_workers.started == 0 ? \result == 0 : \result == count || the_workers.queued == QUEUE);
*/
uint32_t wr_workers_enqueue(wr_workers *crew, wr_io_request *const *requests, uint32_t count);

/* Blocks until every thread has ended. The backend's IO has been drained. */
/*@
  requires sound: crew == &the_workers && SOUND && queue_fixed && !queue_held;
  assigns QUEUEING, WAKING;
  ensures told_to_stop: SOUND && !queue_held && the_workers.stopping;
  ensures all_have_ended: CALLS(wr_os_join_thread) == the_workers.started;
*/
void wr_workers_stop(wr_workers *crew);

#endif
