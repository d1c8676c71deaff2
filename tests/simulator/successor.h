/* Recovery in a new pool, over whatever the last one has left in the kernel. */
#ifndef SIM_SUCCESSOR_H
#define SIM_SUCCESSOR_H

#include "world.h"

/* Ends the old engine's processes, and leaves one backend and few faults for the new pool. */
void sim_clear_for_successor(sim_random *random);

/* Redoes what looks out of date, makes some changes of its own, and checkpoints. */
void sim_successor_program(sim_actor actor);

/* If not, it has met a failed sync, and needs a successor of its own. */
bool sim_has_recovered(void);

#endif
