/* Letting go of descriptors. */
#ifndef WR_POOL_RELEASE_H
#define WR_POOL_RELEASE_H

#include "pool/backend.h"

/* wr_release_file for every file, once the backend has no IO in flight. */
void wr_release_drained_files(wr_backend *backend);

/* Whether the backend's last error is one that wr_free_descriptors may cure. */
bool wr_lacks_descriptors(const wr_backend *backend, wr_status status);

/* Ends all IO on the descriptors that the host has given out, and lets it close some. */
wr_status wr_free_descriptors(wr_backend *backend, wr_file file);

#endif
