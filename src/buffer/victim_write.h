/* Writing a dirty victim, and eagerly the pages that would be the next victims. */
#ifndef WR_BUFFER_VICTIM_WRITE_H
#define WR_BUFFER_VICTIM_WRITE_H

#include "buffer/header.h"

/* How many more eviction may start: a quarter of the handles is for reads, in case these stall. */
uint32_t wr_writes_to_spend(const wr_aio *aio);

/*
 * Waits for the victim's write alone. Those that go with it are of `ring`, or if that is NULL
 * follow it on the clock. On WR_OK it may still be dirty, if somebody has taken it up. `error` may
 * be NULL.
 */
wr_status wr_write_victim(wr_backend *backend, const wr_call *call, wr_buffer victim,
                          const wr_buffer_ring *ring, wr_error *error);

#endif
