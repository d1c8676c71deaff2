#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "complain.h"

static bool cannot_write(const destination *to, int cause)
{
    return complain_errno(cause, "cannot write to %s", to->file->path);
}

static bool is_regular(const destination *to)
{
    return S_ISREG(to->file->identity.st_mode);
}

static bool is_other_file(const data_file *file, const data_file *source)
{
    return !same_storage(&file->identity, &source->identity) ||
           complain("will not copy %s to %s: they are the same file", source->path, file->path);
}

/* The most that it can hold, as far as is known without trying. */
static uint64_t capacity(const destination *to)
{
    struct rlimit limit;
    if (is_regular(to) && getrlimit(RLIMIT_FSIZE, &limit) == 0) {
        return limit.rlim_cur;
    }
    return S_ISBLK(to->file->identity.st_mode) ? to->file->bytes : UINT64_MAX;
}

static bool examine(destination *to, const data_file *source)
{
    data_file *file = to->file;
    if (fstat(file->fd, &file->identity) != 0) {
        return cannot_write(to, errno);
    }
    if (lseek(file->fd, 0, SEEK_CUR) < 0) {
        return complain("cannot write to %s: not a file or a device that can seek; try "
                        "'waitref read --out'",
                        file->path);
    }
    if (!is_other_file(file, source) || !data_file_prepare(file)) {
        return false;
    }
    if (to->bytes > capacity(to)) {
        return cannot_write(to, is_regular(to) ? EFBIG : ENOSPC);
    }
    bool can_pad = is_regular(to) && source->blocks * file->block_size <= capacity(to);
    to->blocks = can_pad ? source->blocks : to->bytes / file->block_size;
    return true;
}

bool destination_open(destination *to, data_file *file, const char *path, const data_file *source)
{
    *file = (data_file){.path = path,
                        .verb = "write to",
                        .block_size = source->block_size,
                        .direct = source->direct};
    *to = (destination){.file = file, .bytes = source->bytes};
    /* By name first, or a read-only source would be refused for the wrong reason. */
    if (stat(path, &file->identity) == 0 && !is_other_file(file, source)) {
        return false;
    }
    /* Without O_NONBLOCK, a FIFO would hang here before it could be refused. */
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    mode_t mode = source->identity.st_mode & ACCESSPERMS;
    file->fd = open(path, flags | O_EXCL, mode);
    to->created = file->fd >= 0;
    if (!to->created && errno == EEXIST) {
        file->fd = open(path, flags, mode);
    }
    if (file->fd < 0) {
        return cannot_write(to, errno);
    }
    if (!examine(to, source)) {
        destination_close(to);
        return false;
    }
    return true;
}

/* Returns an errno. Where the file system cannot reserve, a write finds a full disk out. */
static int reserve(const destination *to, int mode)
{
    bool done = to->bytes == 0 || fallocate(to->file->fd, mode, 0, (off_t)to->bytes) == 0;
    return done || errno == EOPNOTSUPP ? 0 : errno;
}

bool destination_begin(destination *to)
{
    const data_file *file = to->file;
    if (!is_regular(to)) {
        return true;
    }
    int refusal = reserve(to, FALLOC_FL_KEEP_SIZE);
    if (refusal != 0) {
        /* Gives back what was reserved beyond the end. */
        int ignored = ftruncate(file->fd, (off_t)file->bytes);
        (void)ignored;
        return cannot_write(to, refusal);
    }
    to->begun = true;
    /* It grows at once, since direct writes that extend a file run one at a time. */
    refusal = file->bytes > 0 && ftruncate(file->fd, 0) != 0 ? errno : reserve(to, 0);
    return refusal == 0 || cannot_write(to, refusal);
}

bool destination_write_tail(const destination *to, const void *tail)
{
    const data_file *file = to->file;
    if (fcntl(file->fd, F_SETFL, 0) != 0) { /* O_DIRECT takes only whole sectors */
        return cannot_write(to, errno);
    }
    uint64_t start = to->blocks * file->block_size;
    for (uint64_t offset = start; offset < to->bytes;) {
        ssize_t written = pwrite(file->fd, (const char *)tail + (offset - start),
                                 to->bytes - offset, (off_t)offset);
        if (written <= 0) {
            return cannot_write(to, written < 0 ? errno : ENOSPC);
        }
        offset += (uint64_t)written;
    }
    return true;
}

/* A directory that we may write to but not read cannot be opened, and is left to the kernel. */
static bool sync_directory(const destination *to)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", to->file->path);
    int directory = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        return errno == EACCES || cannot_write(to, errno);
    }
    bool ok = fsync(directory) == 0 || errno == EINVAL || cannot_write(to, errno);
    (void)close(directory);
    return ok;
}

bool destination_finish(const destination *to)
{
    int fd = to->file->fd;
    if (S_ISCHR(to->file->identity.st_mode)) { /* nothing to sync */
        return true;
    }
    if ((is_regular(to) && ftruncate(fd, (off_t)to->bytes) != 0) || fsync(fd) != 0) {
        return cannot_write(to, errno);
    }
    return !to->created || sync_directory(to);
}

void destination_abandon(const destination *to)
{
    if (to->begun) {
        int ignored = ftruncate(to->file->fd, 0);
        (void)ignored;
    }
}

void destination_close(const destination *to)
{
    if (to->created && !to->begun) {
        (void)unlink(to->file->path);
    }
    data_file_close(to->file);
}
