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
    return !from->sized ||
           (fcntl(from->fd, F_SETFL, 0) == 0 && lseek(from->fd, (off_t)offset, SEEK_SET) >= 0) ||
           complain_errno(errno, "cannot read %s", from->path);
}

bool sequential_copy(const data_file *from, destination *to, team_result *totals)
{
    uint64_t blocks_before = data_file_blocks_in(from, to->bytes);
    if (!get_ready(from, to->bytes)) {
        return false;
    }
    for (size_t length = CHUNK; length == CHUNK;) {
        if (!read_chunk(from, &length, &totals->ios) || (!to->begun && !destination_begin(to)) ||
            !destination_write(to, chunk, length, to->bytes)) {
            return false;
        }
        to->bytes += length;
    }
    uint64_t blocks = data_file_blocks_in(from, to->bytes) - blocks_before;
    totals->blocks += blocks;
    totals->blocks_read += blocks;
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
