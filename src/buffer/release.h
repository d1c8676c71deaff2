/* Letting go of descriptors, and of all that a backend holds. */
#ifndef WR_BUFFER_RELEASE_H
#define WR_BUFFER_RELEASE_H

#include "buffer/backend.h"

/* wr_release_file for every file, once the backend has no IO in flight. */
void wr_release_drained_files(wr_backend *backend);

#endif
