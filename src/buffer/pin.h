/* Pinning a block: spec/Pinning.tla. */
#ifndef WR_BUFFER_PIN_H
#define WR_BUFFER_PIN_H

#include "buffer/backend.h"
#include "core/run.h"

/* What a pin is for, and so how hard it tries. Only the first two set the backend's last error. */
typedef enum wr_pin_mode {
    WR_PIN_NOW,     /* reports a full pool only after seeing every buffer pinned by a backend */
    WR_PIN_PRESENT, /* evicts nothing: a miss is WR_ABSENT */
    WR_PIN_AHEAD,   /* gives up sooner on a crowded pool; blocks only to write a victim */
    WR_PIN_HINT     /* never blocks, and does not make the page hot */
} wr_pin_mode;

typedef struct wr_pinned {
    wr_buffer buffer;
    uint32_t flags; /* the header's, as the pin found them */
} wr_pinned;

/* It goes through the backend's ring, if there is one. */
wr_status wr_pin(wr_backend *backend, wr_file file, wr_block block, wr_pin_mode mode,
                 wr_pin_owner owner, wr_pinned *pinned);

/* Drops a pin that wr_pin took, and that no claim or lock needs. */
void wr_unpin(wr_backend *backend, wr_buffer buffer, wr_pin_owner owner);

/*
 * The library's own brief pins, which are no use of the page and are not counted as the backend's.
 * The first finds a block; the second takes a buffer if it still has that block. Else WR_ABSENT.
 */
wr_status wr_pin_listed(wr_backend *backend, wr_file file, wr_block block, wr_buffer *buffer);
wr_status wr_pin_frame(wr_backend *backend, const wr_page_item *page, wr_error *error);
void wr_unpin_frame(wr_backend *backend, wr_buffer buffer);

/* Whether the block seems to be valid or on its way. It takes no pin and no lock. */
bool wr_seems_present(const wr_backend *backend, wr_file file, wr_block block);

/* Sets or clears WR_PREFETCHED on a pinned buffer, and counts that if it changes. */
void wr_note_prefetch(wr_backend *backend, wr_buffer buffer, bool used);

/* Two hints, for a block that is about to be pinned; give the first time to work. */
void wr_prefetch_bucket(const wr_backend *backend, wr_file file, wr_block block);
void wr_prefetch_header(const wr_backend *backend, wr_file file, wr_block block);

#endif
