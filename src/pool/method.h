/* Choosing, opening and closing a pool's IO method. */
#ifndef WR_POOL_METHOD_H
#define WR_POOL_METHOD_H

#include "pool/region.h"

/* NULL if it was left out of this build. */
const wr_io_method *wr_method_of(wr_method method);

/* Settles config.method. An error leaves nothing open. */
wr_status wr_open_method(wr_pool *pool, wr_error *error);

void wr_close_method(wr_pool *pool);

#endif
