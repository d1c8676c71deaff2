/*
 * Under SIM_KILL one process dies, and some steps later its supervisor poisons the pool, or in half
 * the runs leaves that to the library. Under SIM_SUCCESSOR all may die at once instead.
 */
#ifndef SIM_SUPERVISOR_H
#define SIM_SUPERVISOR_H

#include "world.h"

void sim_supervisor_reset(sim_random *random);

/* Before each step. */
void sim_supervise(void);

bool sim_death_is_unnoticed(void);

/* Poisons the pool now if a process has died, unless the library can find out and is to. */
void sim_notice_death(bool library_can);

#endif
