/* The random programs, and the books that must balance when they stop. */
#ifndef SIM_WORKLOAD_H
#define SIM_WORKLOAD_H

#include "world.h"

void sim_workload_reset(sim_random *random);

/* Makes its moves, idles with whatever it holds until every backend does, and then leaves. */
void sim_random_program(sim_actor actor);

/* When no backend is inside a call. */
void sim_check_balance(void);
/* When all have left. */
void sim_check_statistics(void);

#endif
