#include "pool/sized.h"

#include <string.h>

#include "pool/error.h"

/* Anything larger was never set. */
enum {
    LARGEST_STRUCT = 4096
};

/* The struct's size, or 0 if it cannot be one. */
static size_t declared_size(const void *theirs)
{
    uint32_t size = 0;

    if (theirs != NULL) {
        memcpy(&size, theirs, sizeof size);
    }
    return size >= sizeof size && size <= LARGEST_STRUCT ? size : 0;
}

wr_status wr_sized_import(void *ours, size_t our_size, size_t first_size, const void *theirs,
                          const char *operation, wr_error *error)
{
    const size_t size = declared_size(theirs);

    memset(ours, 0, our_size);
    if (size < first_size) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation,
                       "the struct is missing, or its size field is not set to its sizeof");
    }
    for (size_t i = our_size; i < size; i++) {
        if (((const unsigned char *)theirs)[i] != 0) {
            return wr_fail(error, WR_ERR_ARGUMENT, operation,
                           "the struct sets a field that this version of the library lacks");
        }
    }
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return WR_OK;
}

void wr_sized_export(void *theirs, const void *ours, size_t our_size, size_t first_size)
{
    const uint32_t unset = 0;
    const size_t skip = sizeof unset;
    const size_t size =
        theirs != NULL && memcmp(theirs, &unset, skip) == 0 ? first_size : declared_size(theirs);

    if (size != 0) {
        memset((char *)theirs + skip, 0, size - skip);
        memcpy((char *)theirs + skip, (const char *)ours + skip,
               (size < our_size ? size : our_size) - skip);
    }
}
