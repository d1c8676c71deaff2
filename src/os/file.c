#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof(off_t) == sizeof(uint64_t), "build with -D_FILE_OFFSET_BITS=64");

static int64_t bytes_or_errno(ssize_t answer)
{
    return answer < 0 ? -errno : answer;
}

int64_t wr_os_perform(const wr_io *io)
{
    const off_t offset = (off_t)io->offset;
    const off_t length = (off_t)io->length;
    const int count = (int)io->piece_count;

    switch (io->op) {
    case WR_OP_READ:
        return bytes_or_errno(preadv(io->fd, io->pieces, count, offset));
    case WR_OP_WRITE:
        return bytes_or_errno(pwritev(io->fd, io->pieces, count, offset));
    case WR_OP_DURABLE_WRITE:
        return bytes_or_errno(pwritev2(io->fd, io->pieces, count, offset, RWF_DSYNC));
    case WR_OP_SYNC:
        return bytes_or_errno(fdatasync(io->fd));
    case WR_OP_ALLOCATE:
        return -posix_fallocate(io->fd, offset, length);
    case WR_OP_WRITE_BACK:
        /* Without the WAIT flags it cannot swallow an error that the next sync should report. */
        return bytes_or_errno(sync_file_range(io->fd, offset, length, SYNC_FILE_RANGE_WRITE));
    case WR_OP_READ_AHEAD:
        return -posix_fadvise(io->fd, offset, length, POSIX_FADV_WILLNEED);
    }
    return -EINVAL;
}

bool wr_os_file_ends_by(int fd, uint64_t offset)
{
    struct stat status;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size <= offset;
}

int wr_os_alignment(int fd, wr_alignment *alignment)
{
    const int flags = fcntl(fd, F_GETFL);

    alignment->memory = 1;
    alignment->offset = 1;
    if (flags < 0) {
        return errno;
    }
#ifdef STATX_DIOALIGN
    struct statx status;

    if ((flags & O_DIRECT) != 0 && statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0 &&
        (status.stx_mask & STATX_DIOALIGN) != 0) {
        alignment->memory = status.stx_dio_mem_align;
        alignment->offset = status.stx_dio_offset_align;
    }
#endif
    return 0;
}
