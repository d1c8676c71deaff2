/* All look-ahead together has half of the pool, from which each backend is granted frames. */
#ifndef WR_POOL_GRANTS_H
#define WR_POOL_GRANTS_H

#include "pool/backend.h"

/*
 * The most that a backend is granted. It goes by the backends that are attached, and leaves room
 * for as many newcomers, since a stream that is idle gives nothing back.
 */
uint32_t wr_fair_share(const wr_backend *backend);

/* Returns how many frames the backend's streams may pin ahead now, of `wanted` that they could. */
uint32_t wr_renew_grant(wr_backend *backend, uint32_t wanted);

/* Gives back all that is not pinned ahead. */
void wr_return_grant(wr_backend *backend);

#endif
