/* The host's files: where their blocks are, and which of their pages are current. */
#ifndef WR_BUFFER_FILES_H
#define WR_BUFFER_FILES_H

#include "buffer/backend.h"

static inline uint64_t wr_file_epoch(const wr_backend *backend, wr_file file)
{
    /* Acquire: a read for the new epoch is issued after the change that called for it. */
    return wr_load64(&backend->epochs[file], WR_ACQUIRE);
}

/*
 * On success extent->blocks is from 1 to the most that one IO may cover. Submits what is staged if
 * it has to run the hook. `error` may be NULL.
 */
wr_status wr_locate(wr_backend *backend, wr_file file, wr_block block, wr_extent *extent,
                    wr_error *error);

/* The error for a block that does not exist. */
wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block);

/* The error for a file number that is too large. */
wr_status wr_fail_no_such_file(wr_error *error, const char *operation, wr_file file);

#endif
