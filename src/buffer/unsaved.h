/* What destroying a pool would lose. */
#ifndef WR_BUFFER_UNSAVED_H
#define WR_BUFFER_UNSAVED_H

#include "buffer/pool.h"

/* With no backend attached. WR_OK if nothing is lost that the host has not been told of. */
wr_status wr_check_nothing_unsaved(wr_pool *pool, wr_error *error);

#endif
