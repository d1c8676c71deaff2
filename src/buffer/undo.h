/*
 * A change that the log has no record of must never reach the file. It is backed out if the old
 * page can be had. Otherwise the page is spoilt: nobody can read, lock or write it any more.
 */
#ifndef WR_BUFFER_UNDO_H
#define WR_BUFFER_UNDO_H

#include "buffer/header.h"

/* These two are for a page that is locked exclusively. */
void wr_keep_copy(wr_backend *backend, wr_held_lock *held);
void wr_back_out(wr_backend *backend, wr_held_lock *held);

/* The change stays, and can no longer be backed out. */
void wr_close_change(wr_held_lock *held);

/* Not while the page has a change that its log position does not cover. */
/*@
  requires attached: THE_BACKEND && attached && \valid_read(held);
  assigns \nothing;
  ensures exact: \result <==> held->change == WR_CHANGE_NONE ||
      (held->change == WR_CHANGE_OPEN && !ANSWER(wr_pool_has_log));
*/
bool wr_host_may_write(const wr_backend *backend, const wr_held_lock *held);

/* An append has succeeded, ending at `end`, or with 0 failed. It may be for any open change. */
void wr_note_append(wr_backend *backend, wr_log_position end);

/* The host says that the record of the page's change ends at `position`, which is not 0. */
void wr_note_logged(wr_backend *backend, wr_held_lock *held, wr_log_position position);

/* Whether a record was appended for the change, as far as the host's marks let the pool tell. */
bool wr_may_have_record(const wr_backend *backend, const wr_held_lock *held);

/* For an open change: either one that the host does not log, or one that it forgot to mark again.
 */
void wr_keep_change(wr_backend *backend, wr_held_lock *held);

/*
 * Settles the hold's change and unlocks. With `abandoned`, an open change may be half made.
 * WR_ERR_LOG if the page is spoilt by that, and WR_ERR_STATE if a filled image is taken back.
 */
wr_status wr_end_hold(wr_backend *backend, wr_held_lock *held, bool abandoned);

/* The error for a pinned page that has WR_SPOILT. `error` may be NULL. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS && is_error(error);
  assigns LOOKING, *error;
  ensures sound: SOUND && looked{Pre, Here};
  ensures reported: (\result == WR_ERR_STATE || \result == WR_ERR_LOG) && reports(error, \result);
  ensures why: buffer == watched && is_pinned ==> (\result == WR_ERR_STATE <==> FLAG(OUTDATED)) &&
      blames(error, page_now.tag.file, page_now.tag.block);
*/
wr_status wr_fail_spoilt(const wr_backend *backend, wr_buffer buffer, const char *operation,
                         wr_error *error);

#endif
