#include "pool/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

WR_OFF_PATH wr_status wr_fail(wr_error *error, wr_status status, const char *operation,
                              const char *reason)
{
    if (error != NULL) {
        const wr_error fresh = {status, 0, operation, reason, WR_NO_BLOCK, WR_NO_FILE, 0, {0}};

        *error = fresh;
    }
    return status;
}

wr_status wr_blame(wr_error *error, wr_file file, wr_block block, wr_status status)
{
    if (error != NULL) {
        error->file = file;
        error->block = block;
    }
    return status;
}

wr_status wr_fail_at(wr_error *error, wr_status status, wr_file file, wr_block block,
                     const char *operation, const char *reason)
{
    return wr_blame(error, file, block, wr_fail(error, status, operation, reason));
}

wr_status wr_fail_errno(wr_error *error, wr_status status, const char *operation,
                        const char *reason, int system_error)
{
    (void)wr_fail(error, status, operation, reason);
    if (error != NULL) {
        error->system_error = system_error;
    }
    return status;
}

const char *wr_format_error(const wr_error *error, char *text, size_t size)
{
    char place[64] = "";
    char cause[128] = "";

    if (error->status >= WR_OK) {
        (void)snprintf(text, size, "no error");
        return text;
    }
    if (error->block != WR_NO_BLOCK) {
        (void)snprintf(place, sizeof place, " block %" PRIu64 " of file %" PRIu32, error->block,
                       error->file);
    } else if (error->file != WR_NO_FILE) {
        (void)snprintf(place, sizeof place, " file %" PRIu32, error->file);
    }
    if (error->system_error != 0) {
        (void)snprintf(cause, sizeof cause, ": %s", strerror(error->system_error));
    }
    (void)snprintf(text, size, "%s%s: %s%s", error->operation, place, error->reason, cause);
    return text;
}

wr_status wr_fail_abandoned(const wr_aio *aio, wr_error *error, const char *operation)
{
    return wr_aio_is_poisoned(aio)
               ? wr_fail(error, WR_ERR_POISONED, operation,
                         "the pool is poisoned, since a process died while attached")
               : wr_fail(error, WR_ERR_TIMEOUT, operation, "the deadline has passed");
}

wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block)
{
    return wr_fail_at(error, WR_ERR_END_OF_FILE, file, block, "reading",
                      "it is past the end of the file");
}

wr_status wr_fail_io(wr_error *error, wr_io_op op, wr_file file, wr_block block, int system_error)
{
    const bool reading = op == WR_OP_READ;
    const char *failed = reading ? "the read failed" : "the write failed";
    const char *refused = reading ? "the read was refused (O_DIRECT needs whole, aligned sectors)"
                                  : "the write was refused (O_DIRECT needs whole, aligned sectors)";

    (void)wr_fail_errno(error, WR_ERR_IO, reading ? "reading" : "writing",
                        system_error == EINVAL ? refused : failed, system_error);
    return wr_blame(error, file, block, WR_ERR_IO);
}
