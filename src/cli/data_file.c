#include "data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"

static bool prepare(data_file *file)
{
    if (fstat(file->fd, &file->identity) != 0) {
        return complain_errno(errno, "cannot examine %s", file->path);
    }
    if (S_ISDIR(file->identity.st_mode)) {
        return complain_errno(EISDIR, "cannot read %s", file->path);
    }
    if (!S_ISREG(file->identity.st_mode) && !S_ISBLK(file->identity.st_mode)) {
        return complain("cannot read %s: not a regular file or a block device", file->path);
    }
    /* This also clears O_NONBLOCK, under which io_uring could fail a read with EAGAIN. */
    if (fcntl(file->fd, F_SETFL, file->direct ? O_DIRECT : 0) != 0) {
        return file->direct && errno == EINVAL
                   ? complain(
                         "cannot read %s: its file system refuses O_DIRECT; leave out --direct",
                         file->path)
                   : complain_errno(errno, "cannot set the flags of %s", file->path);
    }
    off_t bytes = lseek(file->fd, 0, SEEK_END); /* st_size is 0 for a block device */
    if (bytes < 0) {
        return complain_errno(errno, "cannot find the size of %s", file->path);
    }
    file->blocks = ((uint64_t)bytes + file->block_size - 1) / file->block_size;
    return true;
}

bool data_file_open(data_file *file, const char *path, const common_options *common)
{
    *file = (data_file){.path = path, .block_size = common->block_size, .direct = common->direct};
    /* Without O_NONBLOCK, a FIFO would hang here before it could be refused. */
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file->fd < 0) {
        return complain_errno(errno, "cannot open %s", path);
    }
    if (!prepare(file)) {
        data_file_close(file);
        return false;
    }
    return true;
}

void data_file_close(data_file *file)
{
    (void)close(file->fd);
    file->fd = -1;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    const data_file *files = context;
    extent->fd = files[file].fd;
    extent->offset = block * files[file].block_size;
    return 0;
}

wr_hooks data_file_hooks(data_file *files)
{
    return (wr_hooks){.size = sizeof(wr_hooks), .context = files, .locate = locate};
}

bool data_file_complain(const data_file *file, const wr_error *error)
{
    if (error->block == WR_NO_BLOCK) {
        return complain_errno(error->system_error, "%s: %s: %s", file->path, error->operation,
                              error->reason);
    }
    bool misaligned = file->direct && error->system_error == EINVAL;
    return complain("cannot read block %" PRIu64 " of %s: %s%s", error->block, file->path,
                    error->system_error != 0 ? strerror(error->system_error) : error->reason,
                    misaligned ? " (--direct needs a --block-size of at least one sector)" : "");
}

bool same_storage(const struct stat *one, const struct stat *other)
{
    if (S_ISBLK(one->st_mode) && S_ISBLK(other->st_mode)) {
        return one->st_rdev == other->st_rdev;
    }
    return S_ISREG(one->st_mode) && one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}
