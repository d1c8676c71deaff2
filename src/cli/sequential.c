#include "sequential.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "complain.h"
#include "interrupt.h"

enum {
    CHUNK = 1 << 20,
    MOST_SNAPSHOT_MIB = 256
};

static _Alignas(WR_MAX_BLOCK_SIZE) char chunk[CHUNK]; /* aligned for O_DIRECT */

/* Only the last chunk is short. */
static bool read_chunk(const data_file *file, size_t *length, uint64_t *reads)
{
    for (*length = 0; *length < CHUNK && !interrupt_is_pending();) {
        ssize_t got = read(file->fd, chunk + *length, CHUNK - *length);
        if (got == 0) {
            break;
        }
        if (got > 0) {
            *length += (size_t)got;
            ++*reads;
        } else if (errno == EAGAIN) {
            interrupt_await_input(file->fd);
        } else if (errno == EINVAL && (fcntl(file->fd, F_GETFL) & O_DIRECT) != 0 &&
                   fcntl(file->fd, F_SETFL, 0) == 0) {
            continue; /* a short read has left the offset unaligned */
        } else if (errno != EINTR) {
            return complain_errno(errno, "cannot read %s", file->path);
        }
    }
    return !interrupt_is_pending();
}

static bool get_ready(const data_file *from, uint64_t offset)
{
    if (S_ISFIFO(from->identity.st_mode)) { /* it reads as empty until its writer has come */
        interrupt_await_input(from->fd);
    }
    return !from->sized || lseek(from->fd, (off_t)offset, SEEK_SET) >= 0 ||
           complain_errno(errno, "cannot read %s", from->path);
}

static void count_blocks(const destination *to, uint64_t end, team_result *totals)
{
    uint64_t blocks = data_file_blocks_in(to->file, end);
    totals->blocks += blocks - to->blocks;
    totals->blocks_read += blocks - to->blocks;
    /* The summary's rule: a partial block counts as written only if a whole one would have fitted.
     */
    uint64_t written = destination_fits(to, blocks) ? blocks : end / to->file->block_size;
    totals->blocks_written += written - to->blocks;
}

bool sequential_copy(const data_file *from, destination *to, team_result *totals)
{
    uint64_t offset = to->blocks * from->block_size;
    if (!get_ready(from, offset)) {
        return false;
    }
    for (size_t length = CHUNK; length == CHUNK; offset += length) {
        if (!read_chunk(from, &length, &totals->ios)) {
            return false;
        }
        if (offset + length < to->bytes) {
            return data_file_refuse_shrunk(from, to->blocks);
        }
        if ((!to->begun && !destination_begin(to)) ||
            !destination_write(to, chunk, length, offset)) {
            return false;
        }
        totals->writes += length > 0;
    }
    count_blocks(to, offset, totals);
    return true;
}

static bool fill_snapshot(const data_file *file, int snapshot)
{
    uint64_t reads = 0;
    for (int mebibytes = 0; mebibytes < MOST_SNAPSHOT_MIB; mebibytes++) {
        size_t length = 0;
        if (!read_chunk(file, &length, &reads)) {
            return false;
        }
        errno = ENOSPC; /* for a short write */
        if (write(snapshot, chunk, length) != (ssize_t)length) {
            return complain_errno(errno, "cannot hold %s in memory", file->path);
        }
        if (length < CHUNK) {
            return true;
        }
    }
    return complain(
        "cannot read %s: it does not know its size, and has %d MiB or more; make a file "
        "of it with 'waitref copy'",
        file->path, MOST_SNAPSHOT_MIB);
}

bool sequential_snapshot(data_file *file)
{
    if (file->direct) {
        return data_file_refuse_direct(file);
    }
    int snapshot = memfd_create("snapshot", MFD_CLOEXEC);
    if (snapshot < 0) {
        return complain_errno(errno, "cannot hold %s in memory", file->path);
    }
    bool ok = fill_snapshot(file, snapshot);
    data_file_close(file);
    file->fd = snapshot;
    file->sized = true;
    return ok && data_file_prepare(file);
}
