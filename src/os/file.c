#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/kernel.h"

enum {
    ZEROS_SIZE = 65536,
    /* The most that is filled in before the first block asked for. */
    LONGEST_GAP = 1 << 30
};

_Static_assert(sizeof(off_t) == sizeof(uint64_t), "build with -D_FILE_OFFSET_BITS=64");

static int64_t bytes_or_errno(ssize_t answer)
{
    return answer < 0 ? -errno : answer;
}

/* musl has pwritev2 only since 1.2.5. The kernel takes the offset in two halves. */
static ssize_t write_with_flags(int fd, const struct iovec *pieces, int count, off_t offset,
                                int flags)
{
#ifdef __GLIBC__
    return pwritev2(fd, pieces, count, offset, flags);
#else
    return syscall(SYS_pwritev2, fd, pieces, count, (long)offset, (long)(offset >> 32), flags);
#endif
}

/*
 * Appending is the one way to grow a file that can neither overwrite nor cut off what others write
 * meanwhile. posix_fallocate's emulation overwrites.
 */
static int append_zeros(int fd, off_t offset, off_t end)
{
    static _Alignas(WR_REGION_ALIGNMENT) char zeros[ZEROS_SIZE];
    struct stat status;

    while (fstat(fd, &status) == 0) {
        const off_t missing = end - status.st_size;
        const struct iovec piece = {zeros, (size_t)(missing < ZEROS_SIZE ? missing : ZEROS_SIZE)};

        if (!S_ISREG(status.st_mode) || offset - status.st_size > LONGEST_GAP) {
            return -EOPNOTSUPP;
        }
        if (missing <= 0) {
            return 0;
        }
        const ssize_t written = write_with_flags(fd, &piece, 1, 0, WR_RWF_APPEND);

        if (written <= 0) {
            return written == 0 ? -ENOSPC : -errno;
        }
    }
    return -errno;
}

static int allocate_extent(int fd, off_t offset, off_t length)
{
    if (fallocate(fd, 0, offset, length) == 0) {
        return 0;
    }
    return errno == EOPNOTSUPP ? append_zeros(fd, offset, offset + length) : -errno;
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
        return bytes_or_errno(write_with_flags(io->fd, io->pieces, count, offset, WR_RWF_DSYNC));
    case WR_OP_SYNC:
        return bytes_or_errno(fdatasync(io->fd));
    case WR_OP_ALLOCATE:
        return allocate_extent(io->fd, offset, length);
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

static uint64_t mix_into(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    return hash ^ hash >> 32;
}

/* The time of birth tells a new file from a deleted one that had its inode's number. */
static uint64_t identity_of(const wr_statx *status)
{
    if (S_ISBLK(status->stx_mode)) {
        return mix_into(mix_into(0, status->stx_rdev_major), status->stx_rdev_minor) | 1;
    }
    uint64_t hash = mix_into(mix_into(1, status->stx_dev_major), status->stx_dev_minor);

    if ((status->stx_mask & WR_STATX_BTIME) != 0) {
        hash = mix_into(hash, (uint64_t)status->stx_btime.tv_sec);
        hash = mix_into(hash, status->stx_btime.tv_nsec);
    }
    return mix_into(hash, status->stx_ino) | 1;
}

/* A seccomp filter may refuse statx. Files that cannot be told apart at all count as one. */
static wr_statx status_of(int fd)
{
    const unsigned wanted = WR_STATX_TYPE | WR_STATX_INO | WR_STATX_BTIME | WR_STATX_DIOALIGN;
    struct stat plain = {.st_mode = S_IFREG};
    wr_statx status = {0};

    if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | WR_AT_STATX_DONT_SYNC, wanted, &status) == 0) {
        return status;
    }
    (void)fstat(fd, &plain);
    return (wr_statx){.stx_mode = (uint16_t)plain.st_mode,
                      .stx_ino = plain.st_ino,
                      .stx_dev_major = major(plain.st_dev),
                      .stx_dev_minor = minor(plain.st_dev),
                      .stx_rdev_major = major(plain.st_rdev),
                      .stx_rdev_minor = minor(plain.st_rdev)};
}

/* As `mount -o sync` and `chattr +S` have it. */
static bool file_is_synchronous(int fd)
{
    struct statvfs mount;
    int attributes[2] = {0, 0}; /* the request is declared with a long */

    return (fstatvfs(fd, &mount) == 0 && (mount.f_flag & ST_SYNCHRONOUS) != 0) ||
           (syscall(SYS_ioctl, fd, WR_FS_IOC_GETFLAGS, attributes) == 0 &&
            (attributes[0] & WR_FS_SYNC_FL) != 0);
}

int wr_os_inspect(int fd, wr_file_facts *facts)
{
    const int flags = fcntl(fd, F_GETFL);

    *facts = wr_no_facts();
    if (flags < 0) {
        return errno;
    }
    const wr_statx status = status_of(fd);
    const bool stores = S_ISREG(status.stx_mode) || S_ISBLK(status.stx_mode);

    facts->identity = identity_of(&status);
    facts->unique = stores && status.stx_ino != 0;
    facts->cached = stores;
    facts->writable = stores && (flags & O_ACCMODE) != O_RDONLY;
    facts->read_only = (flags & O_ACCMODE) == O_RDONLY;
    facts->appends = facts->writable && (flags & O_APPEND) != 0;
    /* A file system that does not say so may take O_DIRECT and use its cache all the same. */
    if ((flags & O_DIRECT) != 0 && (status.stx_mask & WR_STATX_DIOALIGN) != 0) {
        facts->alignment.memory = status.stx_dio_mem_align;
        facts->alignment.offset = status.stx_dio_offset_align;
        facts->cached = stores && status.stx_dio_offset_align == 0;
    }
    facts->syncs =
        facts->cached && facts->writable &&
        ((flags & O_DSYNC) != 0 || (S_ISREG(status.stx_mode) && file_is_synchronous(fd)));
    return 0;
}

void wr_os_drop_cache(int fd)
{
    (void)posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}
