/* The content locks that a host holds. */
#ifndef WR_BUFFER_LOCKS_H
#define WR_BUFFER_LOCKS_H

#include "buffer/header.h"

/* For a pinned buffer, with wr_lock_buffer's mode. The lock is then the last of the backend's. */
wr_status wr_lock_for_host(wr_backend *backend, wr_buffer buffer, uint32_t mode);

/* NULL, with the error set, unless the backend has the buffer's exclusive lock. */
wr_held_lock *wr_exclusive_hold(wr_backend *backend, wr_buffer buffer, const char *operation);

/* These two name the buffer's page in the backend's error. The second is WR_ERR_STATE. */
wr_status wr_fail_on_page(wr_backend *backend, wr_buffer buffer, wr_status status);
wr_status wr_refuse_on_page(wr_backend *backend, wr_buffer buffer, const char *operation,
                            const char *reason);

#endif
