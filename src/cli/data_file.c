#include "data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"
#include "mapped_pool.h"

bool data_file_prepare(data_file *file)
{
    /* This also clears O_NONBLOCK, under which io_uring could fail an IO with EAGAIN. */
    if (fcntl(file->fd, F_SETFL, file->direct ? O_DIRECT : 0) != 0) {
        return file->direct && errno == EINVAL
                   ? complain("cannot %s %s: its file system refuses O_DIRECT; leave out --direct",
                              file->verb, file->path)
                   : complain_errno(errno, "cannot set the flags of %s", file->path);
    }
    off_t bytes = lseek(file->fd, 0, SEEK_END); /* st_size is 0 for a block device */
    if (bytes < 0) {
        return complain_errno(errno, "cannot find the size of %s", file->path);
    }
    file->bytes = (uint64_t)bytes;
    file->blocks = (file->bytes + file->block_size - 1) / file->block_size;
    return true;
}

static bool holds_blocks(data_file *file)
{
    if (fstat(file->fd, &file->identity) != 0) {
        return complain_errno(errno, "cannot examine %s", file->path);
    }
    if (S_ISDIR(file->identity.st_mode)) {
        return complain_errno(EISDIR, "cannot read %s", file->path);
    }
    return S_ISREG(file->identity.st_mode) || S_ISBLK(file->identity.st_mode) ||
           complain("cannot read %s: not a regular file or a block device", file->path);
}

bool data_file_open(data_file *file, const char *path, const common_options *common)
{
    *file = (data_file){
        .path = path, .verb = "read", .block_size = common->block_size, .direct = common->direct};
    /* Without O_NONBLOCK, a FIFO would hang here before it could be refused. */
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file->fd < 0) {
        return complain_errno(errno, "cannot open %s", path);
    }
    if (!holds_blocks(file) || !data_file_prepare(file)) {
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

bool data_file_suits(const data_file *file, const wr_pool *pool)
{
    wr_error error;
    return wr_check_descriptor(pool, file->fd, 0, &error) == WR_OK ||
           complain("cannot %s %s with --direct and --block-size %u: %s", file->verb, file->path,
                    file->block_size, error.reason);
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

void data_file_fail(const data_file *files, const team_pass *pass)
{
    if (!team_fail(pass->team)) {
        return;
    }
    const wr_error *error = wr_last_error(pass->backend);
    if (error->file == WR_NO_FILE) {
        complain_of_pool(error);
        return;
    }
    const data_file *file = &files[error->file];
    if (error->block == WR_NO_BLOCK) {
        complain_errno(error->system_error, "%s: %s: %s", file->path, error->operation,
                       error->reason);
        return;
    }
    complain("cannot %s block %" PRIu64 " of %s: %s", file->verb, error->block, file->path,
             error->system_error != 0 ? strerror(error->system_error) : error->reason);
}

bool same_storage(const struct stat *one, const struct stat *other)
{
    if (S_ISBLK(one->st_mode) && S_ISBLK(other->st_mode)) {
        return one->st_rdev == other->st_rdev;
    }
    return S_ISREG(one->st_mode) && one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}
