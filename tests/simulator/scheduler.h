/* Who runs, who waits for what, and the record of the last steps. */
#ifndef SIM_SCHEDULER_H
#define SIM_SCHEDULER_H

#include "world.h"

typedef enum sim_state {
    SIM_FINISHED, /* or not started */
    SIM_RUNNABLE,
    SIM_ASLEEP,    /* on a futex */
    SIM_IN_KERNEL, /* until a ring has a completion */
    SIM_IDLE,      /* outside the library, until every backend is */
    SIM_JOINING,
    SIM_POLLING,
    SIM_DEAD
} sim_state;

typedef struct sim_thread {
    sim_state state;
    sim_step next;
    sim_step awaited; /* the step that blocked it */
    uint64_t expires; /* the time at which that wait ends by itself, or WR_FOR_EVER */
    void *(*run)(void *argument);
    void *argument;
} sim_thread;

typedef struct sim_record {
    sim_actor actor;
    sim_step step;
    uint64_t value; /* of the word afterwards, or what a system call returned */
} sim_record;

enum {
    SIM_RECORDS = 64
};

const sim_thread *sim_thread_of(sim_actor actor);
/* Steps count from 1, and the last SIM_RECORDS are kept. */
const sim_record *sim_record_of(uint64_t step);

void sim_scheduler_reset(void);

/* Runs `body` in every backend until all have returned. `all_idle` runs when all are idle. */
void sim_schedule(void (*body)(sim_actor actor), void (*all_idle)(void));

/* Returns the new actor, or SIM_NOBODY if that backend has all that it may. */
sim_actor sim_start_thread(sim_actor owner, void *(*run)(void *), void *argument);

/* Stops a backend and its threads for good, wherever they are. */
void sim_kill(sim_actor backend);

/* Returns when the current actor is chosen to take this step. */
void sim_take_turn(sim_step step);
void sim_system_call(sim_operation operation, const void *address);
void sim_record_value(uint64_t value);

/* Blocks the current actor on the address of the step that it has just taken. */
void sim_block(sim_state state);
/*
 * The same with a time limit. A step takes a nanosecond until the pool is poisoned, and no time
 * passes while nobody can run, so only a deadline brings a limit within reach.
 */
void sim_block_until(sim_state state, uint64_t expires);
void sim_unblock(sim_actor actor);
/* Returns who was blocked there, as a mask. */
uint32_t sim_unblock_all(sim_state state, const void *address);

#endif
