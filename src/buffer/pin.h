/* Pinning a block: spec/Pinning.tla. */
#ifndef WR_BUFFER_PIN_H
#define WR_BUFFER_PIN_H

#include "buffer/backend.h"

typedef struct wr_pinned {
    wr_buffer buffer;
    uint32_t flags; /* the header's, as the pin found them */
} wr_pinned;

/*
 * With `ahead` the pin is for look-ahead: the call never blocks, gives up sooner on a crowded
 * pool, and leaves the backend's last error alone.
 */
wr_status wr_pin(wr_backend *backend, wr_file file, wr_block block, bool ahead, wr_pinned *pinned);

/* Two hints, for a block that is about to be pinned; give the first time to work. */
void wr_prefetch_bucket(const wr_backend *backend, wr_file file, wr_block block);
void wr_prefetch_header(const wr_backend *backend, wr_file file, wr_block block);

/* Returns WR_OK, or the error for a buffer that the backend cannot have pinned. */
wr_status wr_check_pinned(wr_backend *backend, wr_buffer buffer, const char *operation);

#endif
