#include "aio/workers.h"

#include "core/queue.h"
#include "os/sleep.h"

/*@
  requires not_held: crew == &the_workers && !queue_held;
  assigns QUEUEING;
  ensures locked: queue_held && queue_sound;
*/
static void lock_queue(wr_workers *crew)
{
    /*@
      loop invariant retries: !queue_held;
      loop invariant backs_off_further: attempts == \min(CALLS(wr_os_back_off), UINT32_MAX);
      loop assigns attempts, QUEUEING;
    */
    /* Acquire: the queue and its requests, as the last holder left them. */
    for (uint32_t attempts = 0; wr_cas32_as(queue, &crew->lock, 0, 1, WR_ACQUIRE, WR_RELAXED) != 0;
         attempts += attempts < UINT32_MAX) {
        wr_os_back_off(attempts);
    }
}

/*@
  predicate are_busy(integer count) = \forall integer i;
      0 <= i < count ==> value_at(&the_workers.members[i].idle) == 0;
*/

/* Always the first, so that a light load stays with a few warm threads. */
/*@
  requires a_crew: crew == &the_workers && the_workers.started <= WR_MAX_WORKERS;
  assigns \nothing;
  ensures the_first_idle: steady ==> \exists integer i;
      0 <= i <= the_workers.started && are_busy(i) && (i == the_workers.started ? \result == \null :
        \result == &the_workers.members[i] && value_at(&\result->idle) != 0);
  ensures idle_no_more: \result != \null ==> STORES(&\result->idle, 0);
*/
static wr_worker *rouse_one(wr_workers *crew)
{
    /*@
      loop invariant i <= the_workers.started;
      loop invariant steady ==> are_busy(i);
      loop assigns i;
      loop variant the_workers.started - i;
    */
    for (uint32_t i = 0; i < crew->started; i++) {
        if (wr_load64(&crew->members[i].idle, WR_RELAXED) != 0) {
            wr_store64(&crew->members[i].idle, 0, WR_RELAXED);
            return &crew->members[i];
        }
    }
    return NULL;
}

/* Whoever leaves something to do takes one worker out of the idle set, and then wakes it (B14). */
/*@
  requires a_crew: crew == &the_workers && the_workers.started <= WR_MAX_WORKERS;
  assigns \nothing;
  ensures if_there_is_work: the_workers.queued > 0 || the_workers.stopping ?
      \result == ANSWER(rouse_one) : \result == \null;
*/
static wr_worker *choose_successor(wr_workers *crew)
{
    return crew->queued > 0 || crew->stopping ? rouse_one(crew) : NULL;
}

/*@
  requires locked: crew == &the_workers && queue_held && queue_sound && wake_owed == \null;
  assigns queue_held, wake_owed;
  ensures unlocked: !queue_held && wake_owed == \null;
  ensures wakes: CALLED(wr_os_wake_all) <==> woken != \null;
*/
static void unlock_queue(wr_workers *crew, wr_worker *woken)
{
    /* Release: pairs with lock_queue. */
    wr_store32_as(queue, &crew->lock, 0, WR_RELEASE);
    if (woken != NULL) {
        wr_wake_all(&woken->idle);
    }
}

uint32_t wr_workers_enqueue(wr_workers *crew, wr_io_request *const *requests, uint32_t count)
{
    uint32_t taken = 0;

    lock_queue(crew);
    /*@
      loop invariant taken <= count && queue_sound && (the_workers.started == 0 ==> taken == 0);
      loop invariant the_workers.queued == \at(the_workers.queued, LoopEntry) + taken;
      loop assigns taken, the_workers.queued, ALL(the_queue, QUEUE);
      loop variant count - taken;
    */
    for (; taken < count && crew->queued < crew->capacity && crew->started > 0; taken++) {
        crew->queue[wr_queue_slot(crew->head, crew->queued++, crew->capacity)] = requests[taken];
    }
    wr_worker *woken = choose_successor(crew);

    WR_TRACE(SubmitStaged, NULL, taken, woken != NULL ? woken - crew->members + 1 : 0);
    unlock_queue(crew, woken);
    return taken;
}

/* Blocks for the next request. NULL when it is time to stop. */
/*@
  requires a_worker: SOUND && is_worker(self) && may_block && !handle_held.ring;
  assigns QUEUEING, WAKING;
  ensures sound: SOUND && !queue_held;
  ensures next: \result == \null ? the_workers.stopping && the_workers.queued == 0 :
      is_request(\result);
  ensures the_oldest: \result != \null ==>
      \result == the_queue[GIVEN(wr_queue_slot, head)] && GIVEN(wr_queue_slot, offset) == 1;
  ensures idle_no_more: GIVEN(wr_store64, value) == 0;
*/
static const wr_io_request *dequeue(wr_worker *self)
{
    wr_workers *crew = self->crew;
    const wr_io_request *request = NULL;

    lock_queue(crew);
    /*@
      loop invariant retries: queue_held && queue_sound && nothing_owed;
      loop invariant sleeps_only_idle: CALLS(wr_os_sleep, seen == 1 &&
            GIVEN(wr_store64, value) == 1) == CALLS(lock_queue, the_workers.queued == 0 &&
            !the_workers.stopping) - (the_workers.queued == 0 && !the_workers.stopping ? 1 : 0);
      loop assigns QUEUEING, WAKING;
    */
    while (crew->queued == 0 && !crew->stopping) {
        wr_store64(&self->idle, 1, WR_RELAXED);
        WR_TRACE(GoIdle, NULL, 0, 0);
        unlock_queue(crew, NULL);
        wr_sleep(&self->idle, 1, WR_FOR_EVER);
        lock_queue(crew);
    }
    wr_store64(&self->idle, 0, WR_RELAXED);
    if (crew->queued > 0) {
        request = crew->queue[crew->head];
        crew->head = wr_queue_slot(crew->head, 1, crew->capacity);
        crew->queued--;
    }
    wr_worker *woken = choose_successor(crew);

    WR_TRACE_IF(request != NULL, Dequeue, NULL, request->handle,
                woken != NULL ? woken - crew->members + 1 : 0);
    WR_TRACE_IF(request == NULL, Retire, NULL, 0, woken != NULL ? woken - crew->members + 1 : 0);
    unlock_queue(crew, woken);
    return request;
}

/*@
  requires a_worker:
      SOUND && requests_sound && is_worker((wr_worker *)argument) && may_block && !handle_held.ring;
  assigns COMPLETING, QUEUEING;
  ensures leaves_nothing: SOUND && may_block && the_workers.stopping && the_workers.queued == 0;
*/
static void *serve_queue(void *argument)
{
    wr_worker *self = (wr_worker *)argument;
    const wr_io_request *request = NULL;

    /*@
      loop invariant retries: SOUND && may_block && !handle_held.ring;
      loop assigns request, COMPLETING, QUEUEING;
    */
    while ((request = dequeue(self)) != NULL) {
        WR_TAKE(io, request->handle);
        (void)wr_aio_do_inline(self->crew->aio, request);
    }
    return NULL;
}

size_t wr_workers_size(uint32_t capacity)
{
    return sizeof(wr_workers) + capacity * sizeof(wr_io_request *);
}

/* A worker reads `started` only when there is something to do, which comes later. */
/*@
  requires a_crew: crew == &the_workers && the_workers.started == 0 && count <= WR_MAX_WORKERS;
  assigns the_workers.started, ALL(the_workers.members, WR_MAX_WORKERS);
  ensures all_or_why_not:
      the_workers.started <= count && (\result == 0 <==> the_workers.started == count);
  ensures counted: throughout: the_workers.started == CALLS(wr_os_start_thread, \result == 0);
*/
static int start_threads(wr_workers *crew, uint32_t count)
{
    /*@
      loop invariant the_workers.started <= count;
      loop assigns the_workers.started, ALL(the_workers.members, WR_MAX_WORKERS);
      loop variant count - the_workers.started;
    */
    for (; crew->started < count; crew->started++) {
        wr_worker *next = &crew->members[crew->started];

        next->crew = crew;
        const int refusal = wr_os_start_thread(&next->thread, serve_queue, next);

        if (refusal != 0) {
            return refusal;
        }
    }
    return 0;
}

int wr_workers_start(wr_aio *aio, void *memory, uint32_t count, uint32_t capacity)
{
    wr_workers *crew = (wr_workers *)memory;

    crew->aio = aio;
    crew->queue = (wr_io_request **)(crew + 1);
    crew->capacity = capacity;
    aio->workers = crew;
    return start_threads(crew, count);
}

void wr_workers_stop(wr_workers *crew)
{
    lock_queue(crew);
    crew->stopping = true;
    unlock_queue(crew, choose_successor(crew));
    /*@
      loop invariant i <= the_workers.started;
      loop invariant CALLS(wr_os_join_thread) == i;
      loop assigns i;
      loop variant the_workers.started - i;
    */
    for (uint32_t i = 0; i < crew->started; i++) {
        wr_os_join_thread(crew->members[i].thread);
    }
}
