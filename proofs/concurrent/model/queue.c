/* The guarantee for the workers' queue. environment/interference.c has the matching rely. */
#include "queue.h"

#include "../environment/environment.h"

wr_workers crew;
wr_io_request *crew_queue[DEPTH];
set idle_workers;
set own_worker;
bool queue_is_locked;

static queue_view at_lock;

static queue_view view_queue(void)
{
    queue_view view = {{NULL}, crew.queued, idle_workers, crew.stopping};

    for (uint32_t i = 0; i < DEPTH; i++) {
        view.entries[i] = crew_queue[(crew.head + i) % DEPTH];
    }
    return view;
}

uint8_t worker_of(const wr_atomic64 *word)
{
    const uint16_t place =
        (uint16_t)(__CPROVER_POINTER_OFFSET(word) - offsetof(wr_workers, members));
    const uint8_t worker = (uint8_t)(place / (uint16_t)sizeof(wr_worker));

    CHECK(worker < crew.started && word == &crew.members[worker].idle,
          "the model knows this access to a worker");
    return worker;
}

uint64_t idle_load(const wr_atomic64 *word)
{
    CHECK(queue_is_locked, "the idle set is used only under the queue's lock");
    return HAS(idle_workers, worker_of(word));
}

void idle_store(const wr_atomic64 *word, uint64_t value)
{
    const set worker = ONLY(worker_of(word));

    CHECK(queue_is_locked, "the idle set is used only under the queue's lock");
    CHECK(value == 0 || (value == 1 && worker == own_worker), "a worker is idle by its own choice");
    idle_workers = (set)((idle_workers & ~worker) | FACT(value != 0, worker));
}

uint32_t queue_try_lock(uint32_t expected, uint32_t value)
{
    CHECK(!queue_is_locked && expected == 0 && value == 1, "the queue is locked when it is free");
    if (nondet_bool()) {
        return 1;
    }
    queue_is_locked = true;
    others_left_a_queue();
    at_lock = view_queue();
    return 0;
}

void queue_unlock(uint32_t value)
{
    const queue_view after = view_queue();
    const set asleep = at_lock.idle & ~own_worker;
    const set roused = asleep & ~after.idle;
    const bool work_left = after.count > 0 || after.stopping;

    CHECK(queue_is_locked && value == 0, "only its holder unlocks the queue");
    CHECK(crew.head < DEPTH && crew.queued <= DEPTH, "the queue stays inside its array");
    CHECK(count_of(roused) == (work_left && asleep != 0),
          "whoever leaves work takes one worker out of the idle set (B14)");
    CHECK((after.idle & own_worker) == 0 || !work_left,
          "a worker goes idle only with nothing to do");
    me.worker_wakes |= roused;
    queue_is_locked = false;
    queue_was_left(at_lock, after);
}

void check_worker_may_sleep(const wr_atomic64 *word, uint64_t seen)
{
    CHECK(ONLY(worker_of(word)) == (own_worker & idle_workers) && seen == 1,
          "a worker sleeps only on its own word, once it is in the idle set");
}
