/* Pinning a block: spec/Pinning.tla. */
#ifndef WR_BUFFER_PIN_H
#define WR_BUFFER_PIN_H

#include "buffer/victim.h"

typedef struct wr_pinned {
    wr_buffer buffer;
    uint32_t flags; /* the header's, as the pin found them */
} wr_pinned;

/* It goes through the backend's ring, if there is one. */
wr_status wr_pin(wr_backend *backend, wr_file file, wr_block block, wr_pin_mode mode,
                 wr_pin_owner owner, wr_pinned *pinned);

/* Drops a pin that wr_pin took, and that no claim or lock needs. */
void wr_unpin(wr_backend *backend, wr_buffer buffer, wr_pin_owner owner);

/* A brief pin, as wr_pin_frame takes, on whichever buffer has the block. Else WR_ABSENT. */
wr_status wr_pin_listed(wr_backend *backend, const wr_call *call, wr_file file, wr_block block,
                        wr_buffer *buffer);

/* Whether the block seems to be valid or on its way. It takes no pin and no lock. */
bool wr_seems_present(const wr_backend *backend, wr_file file, wr_block block);

/* Sets or clears WR_PREFETCHED on a pinned buffer, and counts that if it changes. */
void wr_note_prefetch(wr_backend *backend, wr_buffer buffer, bool used);

/* Two hints, for a block that is about to be pinned; give the first time to work. */
void wr_prefetch_bucket(const wr_backend *backend, wr_file file, wr_block block);
void wr_prefetch_header(const wr_backend *backend, wr_file file, wr_block block);

#endif
