/* Attaching and detaching. */
#ifndef WR_POOL_ATTACH_H
#define WR_POOL_ATTACH_H

#include "pool/backend.h"

/* wr_backend_attach, given what the buffer layer does when an IO on pages ends. */
wr_status wr_attach(wr_pool *pool, const wr_hooks *hooks, wr_terminators terminate,
                    wr_backend **backend, wr_error *error);

#endif
