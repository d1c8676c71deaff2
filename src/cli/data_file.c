#include "data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"
#include "mapped_pool.h"
#include "storage.h"

bool data_file_refuse_direct(const data_file *file)
{
    return complain("cannot %s %s: its file system refuses O_DIRECT; leave out --direct",
                    file->verb, file->path);
}

bool data_file_refuse_shrunk(const data_file *file, wr_block block)
{
    return complain("cannot read block %" PRIu64 " of %s: the file has shrunk, and ends there",
                    block, file->path);
}

bool data_file_prepare(data_file *file)
{
    /* This also clears O_NONBLOCK, under which io_uring could fail an IO with EAGAIN. */
    if (fcntl(file->fd, F_SETFL, file->direct ? O_DIRECT : 0) != 0) {
        return file->direct && errno == EINVAL
                   ? data_file_refuse_direct(file)
                   : complain_errno(errno, "cannot set the flags of %s", file->path);
    }
    off_t bytes = lseek(file->fd, 0, SEEK_END); /* st_size is 0 for a block device */
    if (bytes < 0) {
        return complain_errno(errno, "cannot find the size of %s", file->path);
    }
    file->bytes = (uint64_t)bytes;
    file->blocks = data_file_blocks_in(file, file->bytes);
    return true;
}

/* Files of /proc say that they are empty, and those of /sys that they fill a page. */
static bool size_is_true(const data_file *file)
{
    const struct stat *stated = &file->identity;
    char byte = 0;
    if (!S_ISREG(stated->st_mode) || stated->st_blocks > 0) {
        return S_ISREG(stated->st_mode) || S_ISBLK(stated->st_mode);
    }
    if (stated->st_size > 0) {
        return pread(file->fd, &byte, 1, stated->st_size - 1) == 1;
    }
    /* A probe could consume a byte of a virtual one. */
    return !storage_is_virtual(file->fd, stated) && pread(file->fd, &byte, 1, 0) == 0;
}

static bool examine(data_file *file)
{
    if (fstat(file->fd, &file->identity) != 0) {
        return complain_errno(errno, "cannot examine %s", file->path);
    }
    if (S_ISDIR(file->identity.st_mode)) {
        return complain_errno(EISDIR, "cannot read %s", file->path);
    }
    file->sized = size_is_true(file);
    return !file->sized || data_file_prepare(file);
}

bool data_file_open(data_file *file, const char *path, const common_options *common)
{
    *file = (data_file){
        .path = path, .verb = "read", .block_size = common->block_size, .direct = common->direct};
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | storage_open_flags(path));
    if (file->fd < 0) {
        return complain_errno(errno, "cannot open %s", path);
    }
    if (!examine(file)) {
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
    if (!file->sized || wr_check_descriptor(pool, file->fd, 0, &error) == WR_OK) {
        return true;
    }
    return file->direct && error.status == WR_ERR_ARGUMENT
               ? complain("cannot %s %s with --direct and --block-size %u: %s", file->verb,
                          file->path, file->block_size, error.reason)
               : complain("cannot %s %s: %s", file->verb, file->path, error.reason);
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

bool data_file_page_is_whole(const data_file *input, const team_pass *pass, wr_buffer buffer,
                             wr_block block)
{
    uint32_t length = wr_buffer_length(pass->backend, buffer);
    if (length == input->block_size || (block * input->block_size) + length >= input->bytes) {
        return true;
    }
    if (team_fail(pass->team)) {
        data_file_refuse_shrunk(input, block);
    }
    return false;
}
