#include "os/file.h"

#include <errno.h>
#include <sys/stat.h>

_Static_assert(sizeof(off_t) == sizeof(uint64_t), "build with -D_FILE_OFFSET_BITS=64");

int64_t wr_os_read(int fd, const struct iovec *pieces, uint32_t count, uint64_t offset)
{
    const ssize_t bytes = preadv(fd, pieces, (int)count, (off_t)offset);

    return bytes < 0 ? -errno : bytes;
}

bool wr_os_file_ends_by(int fd, uint64_t offset)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size <= offset;
}
