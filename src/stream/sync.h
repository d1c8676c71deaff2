/*
 * A checkpoint's second half: syncing what has been written. Its caller holds the checkpoint lock.
 */
#ifndef WR_STREAM_SYNC_H
#define WR_STREAM_SYNC_H

#include "pool/backend.h"

/* The kernel may have dropped the pages that it could not write, so trying again proves nothing. */
wr_status wr_check_no_failed_sync(wr_backend *backend);

wr_status wr_sync_files(wr_backend *backend);

#endif
