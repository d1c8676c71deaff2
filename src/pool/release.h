/* Letting go of descriptors. */
#ifndef WR_POOL_RELEASE_H
#define WR_POOL_RELEASE_H

#include "pool/backend.h"

/* wr_release_file for every file, once the backend has no IO in flight. */
void wr_release_drained_files(wr_backend *backend);

#endif
