/* The content locks that a host holds. */
#ifndef WR_BUFFER_LOCKS_H
#define WR_BUFFER_LOCKS_H

#include "buffer/header.h"

/* For a pinned buffer, with wr_lock_buffer's mode. The lock is then the last of the backend's. */
/*@
  requires at_rest:
      THE_BACKEND && AT_REST && buffer < BLOCKS && (buffer == watched ==> page_held.hosts_pins > 0);
  requires no_wait_with_a_claim: !WITH_MODE(TRY) ==> marks == 0;
  LOCKS_FOR_HOST;
  ensures unless_spoilt: (\result == WR_OK <==>
        CALLED(take_for_host, \result == WR_STEP_DONE) && !HAS(LAST_WORD, WR_SPOILT)) &&
      (CALLED(report_busy) <==> CALLED(take_for_host, \result == WR_STEP_REFUSED));
*/
wr_status wr_lock_for_host(wr_backend *backend, wr_buffer buffer, uint32_t mode);

/* NULL, with the error set, unless the backend has the buffer's exclusive lock. */
/*@
  requires attached: THE_BACKEND && attached && the_backend.lock_count <= WR_MAX_LOCKS;
  assigns the_backend.error;
  ensures held_or_reported: \result == \null ? reports(&the_backend.error, WR_ERR_STATE) :
      \result->buffer == buffer && \result->exclusive && \exists integer i;
      0 <= i < the_backend.lock_count && \result == &the_locks[i];
*/
wr_held_lock *wr_exclusive_hold(wr_backend *backend, wr_buffer buffer, const char *operation);

/* These two name the buffer's page in the backend's error. The second is WR_ERR_STATE. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns page_now, the_backend.error.file, the_backend.error.block;
  ensures sound: SOUND && looked{Pre, Here} && \result == status;
  ensures blamed: buffer == watched && is_pinned ==>
      blames(&the_backend.error, page_now.tag.file, page_now.tag.block);
*/
wr_status wr_fail_on_page(wr_backend *backend, wr_buffer buffer, wr_status status);
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns page_now, the_backend.error;
  ensures sound: SOUND && looked{Pre, Here};
  ensures reported: \result == WR_ERR_STATE && reports(&the_backend.error, \result);
*/
wr_status wr_refuse_on_page(wr_backend *backend, wr_buffer buffer, const char *operation,
                            const char *reason);

#endif
