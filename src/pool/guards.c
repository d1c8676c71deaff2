#include "pool/guards.h"

wr_status wr_check_attached(const wr_backend *backend, wr_error *error, const char *operation)
{
    if (backend->pool == NULL) {
        return wr_fail(error, WR_ERR_STATE, operation,
                       "the backend belongs to the process that this one was forked from");
    }
    return WR_OK;
}

wr_status wr_check_file(const wr_backend *backend, wr_error *error, const char *operation,
                        wr_file file)
{
    if (file < backend->max_files) {
        return WR_OK;
    }
    if (wr_check_attached(backend, error, operation) != WR_OK) {
        return WR_ERR_STATE;
    }
    return wr_fail_at(error, WR_ERR_ARGUMENT, file, WR_NO_BLOCK, operation,
                      "the file's number is not below max_files");
}

wr_status wr_check_pinned(wr_backend *backend, wr_buffer buffer, const char *operation)
{
    if (buffer >= backend->blocks) {
        return wr_check_attached(backend, &backend->error, operation) != WR_OK
                   ? WR_ERR_STATE
                   : wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                             "the pool has no such buffer");
    }
    if (wr_hosts_pins(&backend->pin_list, buffer) == 0) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "this backend has not pinned the buffer");
    }
    return WR_OK;
}

wr_status wr_check_no_claims(wr_backend *backend, const char *operation)
{
    if (backend->host_claims != 0) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "the backend holds a claim, and waiting could deadlock");
    }
    return wr_check_attached(backend, &backend->error, operation);
}

wr_status wr_check_not_ended(wr_backend *backend, uint64_t era, const char *operation)
{
    if (era == backend->era) {
        return WR_OK;
    }
    return wr_check_attached(backend, &backend->error, operation) != WR_OK
               ? WR_ERR_STATE
               : wr_fail(&backend->error, WR_ERR_STATE, operation,
                         "it has been ended, by its own call or by wr_release_all");
}

wr_status wr_check_holds_nothing(wr_backend *backend, const char *operation)
{
    if (backend->lock_count != 0) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "the backend holds a content lock, and waiting could deadlock");
    }
    return wr_check_no_claims(backend, operation);
}

wr_status wr_check_memory(wr_backend *backend, const char *operation, const void *memory,
                          size_t size, uint64_t needed)
{
    if (memory == NULL || (uintptr_t)memory % alignof(max_align_t) != 0 || size < needed) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "its memory is NULL, misaligned, or smaller than was asked for");
    }
    return wr_check_attached(backend, &backend->error, operation);
}
