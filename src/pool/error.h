/* Errors as values. Each function fills in *error, unless that is NULL, and returns the status. */
#ifndef WR_POOL_ERROR_H
#define WR_POOL_ERROR_H

#include "aio/blocking.h"

WR_SELDOM wr_status wr_fail(wr_error *error, wr_status status, const char *operation,
                            const char *reason);

/* Names a block in the error that has just been set with `status`. */
wr_status wr_blame(wr_error *error, wr_file file, wr_block block, wr_status status);

/* wr_fail, with a block or with an errno. */
wr_status wr_fail_at(wr_error *error, wr_status status, wr_file file, wr_block block,
                     const char *operation, const char *reason);
wr_status wr_fail_errno(wr_error *error, wr_status status, const char *operation,
                        const char *reason, int system_error);

/* The error for a block that does not exist. */
wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block);

/* The error for a read or a write that the kernel failed. */
wr_status wr_fail_io(wr_error *error, wr_io_op op, wr_file file, wr_block block, int system_error);

/* WR_ERR_POISONED or WR_ERR_TIMEOUT, for a wait that was abandoned. */
wr_status wr_fail_abandoned(const wr_aio *aio, wr_error *error, const char *operation);

/* Whether it is one of wr_fail_abandoned's. */
static inline bool wr_was_abandoned(wr_status status)
{
    return status == WR_ERR_TIMEOUT || status == WR_ERR_POISONED;
}

#endif
