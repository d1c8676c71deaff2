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
wr_outcome wr_lock_word_take(wr_aio *aio, const wr_call *call, wr_atomic64 *lock, uint32_t how);
void wr_lock_word_drop(const wr_aio *aio, wr_atomic64 *lock);

/* The same for a pinned page. With WR_TAKE_ALONE, DONE also means that it is under no IO. */
wr_outcome wr_lock_page(wr_backend *backend, const wr_call *call, wr_buffer buffer, uint32_t how);
void wr_unlock_page(wr_backend *backend, wr_buffer buffer);

/* False, with the lock still shared, if another shares it or the page is under IO. */
bool wr_upgrade_page(wr_backend *backend, wr_buffer buffer);
void wr_downgrade_page(wr_backend *backend, wr_buffer buffer);

/* NULL unless the host holds that buffer's lock through this backend. */
wr_held_lock *wr_held_lock_on(wr_backend *backend, wr_buffer buffer);

#endif
