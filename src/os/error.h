/* Errors as values. Each function fills in *error, unless that is NULL, and returns the status. */
#ifndef WR_OS_ERROR_H
#define WR_OS_ERROR_H

#include "os/inline.h"
#include "waitref.h"

WR_SELDOM wr_status wr_fail(wr_error *error, wr_status status, const char *operation,
                            const char *reason);

/* Adds to the error that wr_fail has just set. */
void wr_error_add_block(wr_error *error, wr_file file, wr_block block);
void wr_error_add_errno(wr_error *error, int system_error);

/* wr_fail and wr_error_add_errno in one. */
wr_status wr_fail_errno(wr_error *error, wr_status status, const char *operation,
                        const char *reason, int system_error);

#endif
