/* Content locks: spec/ContentLock.tla and spec/Locking.tla. */
#ifndef WR_BUFFER_CONTENT_LOCK_H
#define WR_BUFFER_CONTENT_LOCK_H

#include "buffer/header.h"

/* How a lock is taken. */
enum {
    WR_TAKE_ALONE = 0x1,
    WR_TAKE_WAIT = 0x2,
    WR_TAKE_PASSING = 0x4, /* the library's own share, which joins others despite a reservation */
    WR_TAKE_IN_TURN = 0x8  /* its holders take long, so the first in line reserves it at once */
};

/* The only accesses to a lock's word. DONE; REFUSED, without WR_TAKE_WAIT; or ABANDONED. */
/*@
  requires ready: THE_AIO && READY && is_call(call) && is_lock(lock);
  TAKES_LOCK(lock == watched_lock);
  ensures one_plain_try_first: !GIVEN(wr_lock_acquire, wait) && !GIVEN(wr_lock_acquire, passes);
*/
wr_outcome wr_lock_word_take(wr_aio *aio, const wr_call *call, wr_atomic64 *lock, uint32_t how);
/*@
  requires locked: THE_AIO && SOUND && is_lock(lock) &&
      (lock == watched_lock ==> page_held.shares || page_held.owns);
  assigns page_now, page_held, WAKING;
  ensures unlocked: SOUND && frozen{Pre, Here} && (lock == watched_lock ? UNLOCKED : HOLDS_AS(Pre));
*/
void wr_lock_word_drop(const wr_aio *aio, wr_atomic64 *lock);

/* The same for a pinned page. With WR_TAKE_ALONE, DONE also means that it is under no IO. */
/*@
  LOCKS_PAGE;
  TAKES_LOCK(buffer == watched);
  ensures under_no_io: buffer == watched && \result == WR_STEP_DONE &&
      (how & WR_TAKE_ALONE) != 0 ==> !FLAG(IN_PROGRESS);
*/
wr_outcome wr_lock_page(wr_backend *backend, const wr_call *call, wr_buffer buffer, uint32_t how);
/*@
  requires locked: THE_BACKEND && SOUND && buffer < BLOCKS &&
      (buffer == watched ==> page_held.shares || page_held.owns);
  assigns page_now, page_held, WAKING;
  ensures unlocked: SOUND && ONLY_ON(buffer, UNLOCKED);
*/
void wr_unlock_page(wr_backend *backend, wr_buffer buffer);

/* One try for the shared lock, which fails if anybody holds it alone or waits for it. */
/*@
  requires unlocked: THE_BACKEND && SOUND && buffer < BLOCKS && (buffer == watched ==> unlocked);
  assigns page_now, page_held, WAKING;
  ensures shared_or_as_before:
      SOUND && ONLY_ON(buffer, \result ? HOLDS_BUT(Pre, shares, (_Bool)1) : HOLDS_AS(Pre));
*/
bool wr_share_calm_page(wr_backend *backend, wr_buffer buffer);

/* False, with the lock still shared, if another shares it or the page is under IO. */
/*@
  requires locked:
      THE_BACKEND && SOUND && buffer < BLOCKS && (buffer == watched ==> page_held.shares);
  assigns STEPPING;
  ensures alone_or_as_before: SOUND && (buffer != watched || !\result ? HOLDS_AS(Pre) : page_held ==
        WITH(WITH(\old(page_held), shares, (_Bool)0), owns, (_Bool)1) && !FLAG(IN_PROGRESS));
*/
bool wr_upgrade_page(wr_backend *backend, wr_buffer buffer);
/*@
  requires locked:
      THE_BACKEND && SOUND && buffer < BLOCKS && (buffer == watched ==> page_held.owns);
  assigns page_now, page_held, WAKING;
  ensures shared: SOUND &&
      ONLY_ON(buffer, page_held == WITH(WITH(\old(page_held), shares, (_Bool)1), owns, (_Bool)0));
*/
void wr_downgrade_page(wr_backend *backend, wr_buffer buffer);

/* NULL unless the host holds that buffer's lock through this backend. */
/*@
  requires attached: THE_BACKEND && attached && the_backend.lock_count <= WR_MAX_LOCKS;
  assigns \nothing;
  ensures exact: \result == \null ? (\forall integer i;
        0 <= i < the_backend.lock_count ==> the_locks[i].buffer != buffer) : \exists integer i;
      0 <= i < the_backend.lock_count && \result == &the_locks[i] && the_locks[i].buffer == buffer;
*/
wr_held_lock *wr_held_lock_on(wr_backend *backend, wr_buffer buffer);

#endif
