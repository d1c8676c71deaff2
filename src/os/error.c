#include "os/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "os/inline.h"

WR_OFF_PATH wr_status wr_fail(wr_error *error, wr_status status, const char *operation,
                              const char *reason)
{
    if (error != NULL) {
        memset(error, 0, sizeof *error);
        error->status = status;
        error->operation = operation;
        error->reason = reason;
        error->file = WR_NO_FILE;
        error->block = WR_NO_BLOCK;
    }
    return status;
}

void wr_error_add_block(wr_error *error, wr_file file, wr_block block)
{
    if (error != NULL) {
        error->file = file;
        error->block = block;
    }
}

void wr_error_add_errno(wr_error *error, int system_error)
{
    if (error != NULL) {
        error->system_error = system_error;
    }
}

wr_status wr_fail_errno(wr_error *error, wr_status status, const char *operation,
                        const char *reason, int system_error)
{
    (void)wr_fail(error, status, operation, reason);
    wr_error_add_errno(error, system_error);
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
