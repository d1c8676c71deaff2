/* Content locks: spec/ContentLock.tla. */
#ifndef WR_BUFFER_CONTENT_LOCK_H
#define WR_BUFFER_CONTENT_LOCK_H

#include "buffer/header.h"

/* The only accesses to a lock's word. DONE; REFUSED, without `wait`; or ABANDONED. */
wr_outcome wr_lock_word_take(wr_aio *aio, const wr_call *call, wr_atomic64 *lock, bool alone,
                             bool wait);
void wr_lock_word_drop(const wr_aio *aio, wr_atomic64 *lock);

/* The same for a pinned page. With `alone`, DONE also means that no IO is in progress on it. */
wr_outcome wr_lock_page(wr_backend *backend, const wr_call *call, wr_buffer buffer, bool alone,
                        bool wait);
void wr_unlock_page(wr_backend *backend, wr_buffer buffer);

/* NULL unless the host holds that buffer's lock through this backend. */
wr_held_lock *wr_held_lock_on(wr_backend *backend, wr_buffer buffer);

#endif
