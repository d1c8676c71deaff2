/* What a public call checks of its backend and its arguments. Each returns WR_OK or the error. */
#ifndef WR_POOL_GUARDS_H
#define WR_POOL_GUARDS_H

#include <stdalign.h>

#include "pool/backend.h"

/* That the backend is this process's own. `error` may be NULL, here and in wr_check_file. */
wr_status wr_check_attached(const wr_backend *backend, wr_error *error, const char *operation);

wr_status wr_check_file(const wr_backend *backend, wr_error *error, const char *operation,
                        wr_file file);

/* That the host has pinned the buffer through this backend. */
wr_status wr_check_pinned(wr_backend *backend, wr_buffer buffer, const char *operation);

/* For a call that could wait on a claim. */
wr_status wr_check_no_claims(wr_backend *backend, const char *operation);

/* For a call that could wait on a claim, or for locks that the host did not choose. */
wr_status wr_check_holds_nothing(wr_backend *backend, const char *operation);

/* For a stream, which notes the backend's era when it begins and WR_ENDED when it ends. */
#define WR_ENDED UINT64_MAX
wr_status wr_check_not_ended(wr_backend *backend, uint64_t era, const char *operation);

static inline uint64_t wr_aligned_for_any(uint64_t bytes)
{
    return (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

/* For memory that the host supplies to a stream or a ring. */
wr_status wr_check_memory(wr_backend *backend, const char *operation, const void *memory,
                          size_t size, uint64_t needed);

#endif
