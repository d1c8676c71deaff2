/* The registry of flushes. What it means is spec/Durability.tla's; this is its list and its lock.
 */
#ifndef WR_PROOFS_REGISTRY_H
#define WR_PROOFS_REGISTRY_H

#include "world.h"

extern wr_flush_record registry_records[HANDLES];

/* How many tickets had been given out when it was first locked. */
extern uint64_t tickets_at_first_lock;

/* The handles whose records are listed. Clears *sound if the list or one of them is ill formed. */
set walk_registry(bool *sound);

uint32_t registry_load(void);
uint32_t registry_cas(uint32_t expected, uint32_t value);
void registry_store(uint32_t value);

#endif
