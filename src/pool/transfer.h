/* The library's own syncs, which are transfers on a descriptor of one of the pool's files. */
#ifndef WR_POOL_TRANSFER_H
#define WR_POOL_TRANSFER_H

#include "pool/backend.h"

/* Fills *sync in and starts it, or with `now` does it inline. */
wr_status wr_start_sync(wr_backend *backend, const wr_call *call, wr_transfer *sync, wr_file file,
                        int fd, bool now);

/* The first part of wr_await_transfer: the wait for its IO, which uses no descriptor. */
wr_status wr_await_return(wr_backend *backend, const wr_call *call, wr_transfer *transfer);

/* wr_wait_transfer, for any call. */
wr_status wr_await_transfer(wr_backend *backend, const wr_call *call, wr_transfer *transfer);

#endif
