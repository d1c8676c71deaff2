/* What a public call checks of its backend and its arguments. Each returns WR_OK or the error. */
#ifndef WR_POOL_GUARDS_H
#define WR_POOL_GUARDS_H

#include <stdalign.h>

#include "pool/backend.h"

/* That the backend is this process's own. `error` may be NULL, here and in wr_check_file. */
/*@
  requires THE_BACKEND && is_error(error);
  assigns *error;
  ensures judged: \result == (the_backend.pool != \null ? WR_OK : WR_ERR_STATE);
  ensures reported: \result != WR_OK ==> reports(error, \result);
*/
wr_status wr_check_attached(const wr_backend *backend, wr_error *error, const char *operation);

/*@
  requires THE_BACKEND && is_error(error);
  assigns *error;
  ensures judged: \result == (file < the_backend.max_files ? WR_OK :
        the_backend.pool == \null ? WR_ERR_STATE : WR_ERR_ARGUMENT);
  ensures reported: \result != WR_OK ==> reports(error, \result);
*/
wr_status wr_check_file(const wr_backend *backend, wr_error *error, const char *operation,
                        wr_file file);

/* That the host has pinned the buffer through this backend. */
/*@
  requires THE_BACKEND &&
      (the_backend.pool != \null ? the_backend.blocks == BLOCKS : the_backend.blocks == 0);
  assigns the_backend.error;
  ensures in_the_pool: buffer >= the_backend.blocks ==>
      \result == (the_backend.pool != \null ? WR_ERR_ARGUMENT : WR_ERR_STATE);
  ensures pinned: buffer == watched < the_backend.blocks ==>
      (\result == WR_OK <==> page_held.hosts_pins > 0);
  ensures reported: \result <= WR_OK && (\result != WR_OK ==> the_backend.error.status == \result);
*/
wr_status wr_check_pinned(wr_backend *backend, wr_buffer buffer, const char *operation);

/* For a call that could wait on a claim. */
/*@
  requires THE_BACKEND;
  assigns the_backend.error;
  ensures judged:
      \result == (the_backend.host_claims == 0 && the_backend.pool != \null ? WR_OK : WR_ERR_STATE);
  ensures reported: \result != WR_OK ==> the_backend.error.status == \result;
*/
wr_status wr_check_no_claims(wr_backend *backend, const char *operation);

/* For a call that could wait on a claim, or for locks that the host did not choose. */
/*@
  requires THE_BACKEND;
  assigns the_backend.error;
  ensures judged: \result == (the_backend.lock_count == 0 && the_backend.host_claims == 0 &&
        the_backend.pool != \null ? WR_OK : WR_ERR_STATE);
  ensures reported: \result != WR_OK ==> the_backend.error.status == \result;
*/
wr_status wr_check_holds_nothing(wr_backend *backend, const char *operation);

/* For a stream, which notes the backend's era when it begins and WR_ENDED when it ends. */
#define WR_ENDED UINT64_MAX
/*@
  requires THE_BACKEND;
  assigns the_backend.error;
  ensures judged: \result == (era == the_backend.era ? WR_OK : WR_ERR_STATE);
  ensures reported: \result != WR_OK ==> the_backend.error.status == \result;
*/
wr_status wr_check_not_ended(wr_backend *backend, uint64_t era, const char *operation);

static inline uint64_t wr_aligned_for_any(uint64_t bytes)
{
    return (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

/* For memory that the host supplies to a stream or a ring. */
wr_status wr_check_memory(wr_backend *backend, const char *operation, const void *memory,
                          size_t size, uint64_t needed);

#endif
