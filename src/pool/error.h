/* Errors as values. Each function fills in *error, unless that is NULL, and returns the status. */
#ifndef WR_POOL_ERROR_H
#define WR_POOL_ERROR_H

#include "aio/blocking.h"

WR_SELDOM wr_status wr_fail(wr_error *error, wr_status status, const char *operation,
                            const char *reason);

/* Adds to the error that wr_fail has just set. */
void wr_error_add_block(wr_error *error, wr_file file, wr_block block);
void wr_error_add_errno(wr_error *error, int system_error);

/* wr_fail and wr_error_add_errno in one. */
wr_status wr_fail_errno(wr_error *error, wr_status status, const char *operation,
                        const char *reason, int system_error);

/* The error for a block that does not exist. */
wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block);

/* The error for a read or a write that the kernel failed. */
wr_status wr_fail_io(wr_error *error, wr_io_op op, wr_file file, wr_block block, int system_error);

/* WR_ERR_POISONED or WR_ERR_TIMEOUT, for a wait that was abandoned. */
wr_status wr_fail_abandoned(const wr_aio *aio, wr_error *error, const char *operation);

#endif
