/* How a seed chooses among the runnable actors. */
#ifndef SIM_STRATEGY_H
#define SIM_STRATEGY_H

#include "world.h"

void sim_strategy_reset(sim_random *random);
const char *sim_strategy_name(void);

/* `last` took the previous step, or is SIM_NOBODY. `runnable` is not empty. */
sim_actor sim_strategy_choose(uint32_t runnable, sim_actor last);

#endif
