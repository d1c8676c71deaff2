/* The lock under which checkpoints run, one at a time. */
#ifndef WR_STREAM_CHECKPOINT_H
#define WR_STREAM_CHECKPOINT_H

#include "pool/backend.h"

/* `how` is as for wr_lock_word_take, and without WR_TAKE_WAIT this may be WR_BUSY. */
wr_status wr_begin_checkpoint(wr_backend *backend, uint32_t how, const char *operation);

/* Returns `status`. */
wr_status wr_end_checkpoint(wr_backend *backend, wr_status status);

#endif
