#include <errno.h>

#include "aio/handle_word.h"
#include "os/file.h"

/* How often a read may be cut off inside one block and start that block again. */
enum { MOST_REALIGNMENTS = 16 };

void wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result)
{
    wr_io_handle *shared = &aio->handles[handle];

    wr_handle_note_submitted(shared, false);
    (void)wr_handle_apply(shared, wr_handle_complete_io);
    if (result.error != 0) {
        wr_count(aio->counters, WR_COUNT_IO_ERRORS);
    }
    aio->terminate(aio, wr_aio_targets(aio, handle), shared->target_count, result);
    (void)wr_handle_apply(shared, wr_handle_complete_shared);
}

/* The part of a request that lies beyond its first `done` bytes. Returns the number of pieces. */
static uint32_t unread_pieces(const wr_io_request *request, uint64_t done, struct iovec *pieces)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < request->piece_count; i++) {
        const struct iovec piece = request->pieces[i];

        if (done >= piece.iov_len) {
            done -= piece.iov_len;
        } else {
            pieces[count].iov_base = (char *)piece.iov_base + done;
            pieces[count++].iov_len = piece.iov_len - done;
            done = 0;
        }
    }
    return count;
}

static wr_io_result read_fully(const wr_io_request *request, uint32_t block_size)
{
    struct iovec pieces[WR_MAX_COMBINE];
    wr_io_result result = {0, 0, false};
    uint64_t realigned_at = 0;
    uint32_t realignments = 0;
    uint32_t count = 0;

    while (result.error == 0 && !result.at_end &&
           (count = unread_pieces(request, result.bytes, pieces)) > 0) {
        const uint64_t offset = request->offset + result.bytes;
        const uint64_t into_block = result.bytes % block_size;
        const int64_t bytes = wr_os_read(request->fd, pieces, count, offset);

        if (bytes >= 0) {
            result.bytes += (uint64_t)bytes;
            result.at_end = bytes == 0;
        } else if (bytes == -EINVAL && into_block != 0) {
            /* O_DIRECT cannot resume in mid-sector, not even to say that the file ends there. */
            result.at_end = wr_os_file_ends_by(request->fd, offset);
            if (!result.at_end) {
                result.bytes -= into_block;
                realignments = result.bytes == realigned_at ? realignments + 1 : 1;
                realigned_at = result.bytes;
                result.error = realignments > MOST_REALIGNMENTS ? EIO : 0;
            }
        } else if (bytes != -EINTR) {
            result.error = (int)-bytes;
        }
    }
    return result;
}

wr_io_result wr_aio_read_inline(wr_aio *aio, const wr_io_request *request)
{
    const wr_io_result result = read_fully(request, aio->block_size);

    wr_aio_complete(aio, request->handle, result);
    return result;
}
