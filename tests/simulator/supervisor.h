/*
 * Under SIM_KILL one process dies, and some steps later its supervisor poisons the pool. Under
 * SIM_SUCCESSOR all may die at once instead.
 */
#ifndef SIM_SUPERVISOR_H
#define SIM_SUPERVISOR_H

#include "world.h"

void sim_supervisor_reset(sim_random *random);

/* Before each step. */
void sim_supervise(void);

/* Poisons the pool now, if a process has died. */
void sim_notice_death(void);

#endif
