/* Errors as values. Each function fills in *error, unless that is NULL, and returns the status. */
#ifndef WR_POOL_ERROR_H
#define WR_POOL_ERROR_H

#include "aio/blocking.h"

/*@
  requires error == \null || \valid(error);
  assigns *error;
  ensures reported:
      \result == status && reports(error, status) && blames(error, WR_NO_FILE, WR_NO_BLOCK);
  ensures explained: error != \null ==> error->operation == operation && error->reason == reason &&
      error->system_error == 0 && error->bytes_done == 0 && error->reserved[0] == 0;
*/
WR_SELDOM wr_status wr_fail(wr_error *error, wr_status status, const char *operation,
                            const char *reason);

/* Names a block in the error that has just been set with `status`. */
/*@
  requires error == \null || \valid(error);
  assigns error->file, error->block;
  ensures blamed: \result == status && blames(error, file, block);
*/
wr_status wr_blame(wr_error *error, wr_file file, wr_block block, wr_status status);

/* wr_fail, with a block or with an errno. */
/*@
  requires error == \null || \valid(error);
  assigns *error;
  ensures reported: \result == status && reports(error, status) && blames(error, file, block);
*/
wr_status wr_fail_at(wr_error *error, wr_status status, wr_file file, wr_block block,
                     const char *operation, const char *reason);
/*@
  requires error == \null || \valid(error);
  assigns *error;
  ensures reported:
      \result == status && reports(error, status) && blames(error, WR_NO_FILE, WR_NO_BLOCK);
  ensures cause: error != \null ==> error->system_error == system_error;
*/
wr_status wr_fail_errno(wr_error *error, wr_status status, const char *operation,
                        const char *reason, int system_error);

/* The error for a block that does not exist. */
/*@
  requires error == \null || \valid(error);
  assigns *error;
  ensures reported:
      \result == WR_ERR_END_OF_FILE && reports(error, \result) && blames(error, file, block);
*/
wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block);

/* The error for a read or a write that the kernel failed. */
/*@
  requires error == \null || \valid(error);
  assigns *error;
  ensures reported: \result == WR_ERR_IO && reports(error, \result) && blames(error, file, block);
  ensures cause: error != \null ==> error->system_error == system_error;
*/
wr_status wr_fail_io(wr_error *error, wr_io_op op, wr_file file, wr_block block, int system_error);

/* WR_ERR_POISONED or WR_ERR_TIMEOUT, for a wait that was abandoned. */
/*@
  requires attached: THE_AIO && attached && is_error(error);
  assigns *error;
  ensures reported:
      abandoned(\result) && reports(error, \result) && blames(error, WR_NO_FILE, WR_NO_BLOCK);
  ensures truly: \result == WR_ERR_POISONED ==> poisoned;
*/
wr_status wr_fail_abandoned(const wr_aio *aio, wr_error *error, const char *operation);

/* Whether it is one of wr_fail_abandoned's. */
static inline bool wr_was_abandoned(wr_status status)
{
    return status == WR_ERR_TIMEOUT || status == WR_ERR_POISONED;
}

#endif
