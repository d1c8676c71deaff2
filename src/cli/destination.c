#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "complain.h"
#include "file_name.h"
#include "interrupt.h"
#include "storage.h"

/* Each extension waits for the writes in flight, so they are few. */
enum {
    MOST_STRETCHES = 16,
    LEAST_STRETCH_BYTES = 4 << 20
};

static bool cannot_write(const destination *to, int cause)
{
    return complain_errno(cause, "cannot write to %s", to->file->path);
}

static bool is_stored_file(const destination *to)
{
    return S_ISREG(to->file->identity.st_mode) && to->file->sized;
}

static bool spares_source(const data_file *file, const data_file *source)
{
    if (storage_is_shared(&file->identity, &source->identity)) {
        return complain("will not copy %s to %s: they are the same file", source->path, file->path);
    }
    return !storage_holds(&file->identity, &source->identity) ||
           complain("will not copy %s to %s, which holds its file system", source->path,
                    file->path);
}

/* The most that it can hold, as far as is known without trying. */
static uint64_t capacity(const destination *to)
{
    struct rlimit limit;
    if (is_stored_file(to) && getrlimit(RLIMIT_FSIZE, &limit) == 0) {
        return limit.rlim_cur;
    }
    return S_ISBLK(to->file->identity.st_mode) ? to->file->bytes : UINT64_MAX;
}

bool destination_fits(const destination *to, uint64_t blocks)
{
    return is_stored_file(to) && blocks * to->file->block_size <= capacity(to);
}

static bool examine(destination *to, const data_file *source)
{
    data_file *file = to->file;
    if (fstat(file->fd, &file->identity) != 0) {
        return cannot_write(to, errno);
    }
    file->sized = !storage_is_virtual(file->fd, &file->identity);
    if (file->sized && lseek(file->fd, 0, SEEK_CUR) < 0) {
        return complain("cannot write to %s: not a file or a device that can seek; try "
                        "'waitref read --out'",
                        file->path);
    }
    if (!spares_source(file, source) || (file->sized && !data_file_prepare(file))) {
        return false;
    }
    to->bytes = file->sized ? source->bytes : 0;
    if (to->bytes > capacity(to)) {
        return cannot_write(to, is_stored_file(to) ? EFBIG : ENOSPC);
    }
    to->blocks = to->bytes > 0 ? source->blocks - 1 : 0;
    return true;
}

bool destination_open(destination *to, data_file *file, const char *path, const data_file *source)
{
    *file = (data_file){.path = path,
                        .verb = "write to",
                        .block_size = source->block_size,
                        .direct = source->direct};
    *to = (destination){.file = file};
    /* By name first, or a read-only source would be refused for the wrong reason. */
    bool exists = stat(path, &file->identity) == 0;
    if (exists && !spares_source(file, source)) {
        return false;
    }
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | storage_open_flags(path);
    mode_t mode = source->identity.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    file->fd = open(path, flags | O_EXCL, mode);
    to->created = file->fd >= 0;
    if (!to->created && errno == EEXIST) {
        struct stat target;
        to->created = stat(path, &target) != 0; /* through a dangling link */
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
static int reserve(const destination *to)
{
    uint64_t bytes = to->bytes;
    bool done = bytes == 0 || fallocate(to->file->fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes) == 0;
    return done || errno == EOPNOTSUPP ? 0 : errno;
}

/* Gives back what was reserved beyond the end. A new time would make it look up to date. */
static void unreserve(const destination *to)
{
    const data_file *file = to->file;
    if (ftruncate(file->fd, (off_t)file->bytes) == 0) {
        struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, file->identity.st_mtim};
        (void)futimens(file->fd, times);
    }
}

bool destination_begin(destination *to)
{
    const data_file *file = to->file;
    if (is_stored_file(to)) {
        int refusal = reserve(to);
        if (refusal != 0 || interrupt_is_pending()) {
            unreserve(to);
            return cannot_write(to, refusal);
        }
    }
    to->begun = true;
    if (!S_ISREG(file->identity.st_mode)) {
        return true;
    }
    int refusal = ftruncate(file->fd, 0) != 0 ? errno : reserve(to);
    return refusal == 0 || cannot_write(to, refusal);
}

wr_block destination_extend(const destination *to, wr_block block, wr_block end)
{
    const data_file *file = to->file;
    if (!file->direct || !is_stored_file(to)) {
        return end;
    }
    uint64_t count = (to->blocks / MOST_STRETCHES) + (LEAST_STRETCH_BYTES / file->block_size);
    count = count < end - block ? count : end - block;
    /* Unlike ftruncate, it never undoes another backend's. If it fails, writes are only slower. */
    (void)fallocate(file->fd, 0, (off_t)(block * file->block_size),
                    (off_t)(count * file->block_size));
    return block + count;
}

bool destination_write(const destination *to, const void *bytes, size_t length, uint64_t offset)
{
    const data_file *file = to->file;
    bool suits_direct = (offset | length | (uintptr_t)bytes) % file->block_size == 0;
    if (!suits_direct && fcntl(file->fd, F_SETFL, 0) != 0) {
        return cannot_write(to, errno);
    }
    for (size_t done = 0; done < length;) {
        const char *rest = (const char *)bytes + done;
        ssize_t written = file->sized
                              ? pwrite(file->fd, rest, length - done, (off_t)(offset + done))
                              : write(file->fd, rest, length - done);
        if (written <= 0) {
            return cannot_write(to, written < 0 ? errno : ENOSPC);
        }
        done += (size_t)written;
    }
    return true;
}

bool destination_finish(destination *to)
{
    const data_file *file = to->file;
    if ((is_stored_file(to) || S_ISBLK(file->identity.st_mode)) && fsync(file->fd) != 0) {
        return cannot_write(to, errno);
    }
    /* Also a name that was there before, which a shell may have made a moment ago. */
    int failure = is_stored_file(to) ? file_name_sync(file->path, file->fd) : 0;
    to->finished = failure == 0;
    return to->finished || cannot_write(to, failure);
}

void destination_close(const destination *to)
{
    if (!to->finished && to->begun && is_stored_file(to)) {
        int ignored = ftruncate(to->file->fd, 0);
        (void)ignored;
    }
    if (!to->finished && to->created) {
        file_name_remove(to->file->path, to->file->fd);
    }
    data_file_close(to->file);
}
