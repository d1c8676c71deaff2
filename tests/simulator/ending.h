/* The end of a pool. */
#ifndef SIM_ENDING_H
#define SIM_ENDING_H

/*
 * It must be refused if that would lose something in silence, and not without cause. After a
 * refusal the pool is discarded.
 */
void sim_destroy_pool(void);

#endif
