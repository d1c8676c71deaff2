#include <errno.h>

#include "aio/handle_word.h"
#include "os/file.h"

void wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result)
{
    wr_io_handle *shared = &aio->handles[handle];

    if (wr_handle_try_submit(shared, false) == WR_STEP_DONE) {
        WR_TRACE(OvertakeSubmitter, &shared->word, handle, 0);
    }
    (void)wr_handle_apply(shared, wr_handle_complete_io);
    WR_TRACE(CompleteIo, &shared->word, handle, 0);
    if (result.error != 0) {
        wr_count(aio->counters, WR_COUNT_IO_ERRORS);
    }
    aio->terminate(aio, wr_aio_targets(aio, handle), shared->target_count, result);
    (void)wr_handle_apply(shared, wr_handle_complete_shared);
    WR_TRACE(CompleteShared, &shared->word, handle, 0);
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
    wr_restarts restarts = {0, 0};
    uint32_t count = 0;

    while (result.error == 0 && !result.at_end &&
           (count = unread_pieces(request, result.bytes, pieces)) > 0) {
        const uint64_t offset = request->offset + result.bytes;
        const uint64_t into_block = result.bytes % block_size;
        const int64_t answer = wr_os_read(request->fd, pieces, count, offset);

        /* O_DIRECT cannot resume in mid-sector, not even to say that the file ends there. */
        if (answer != -EINVAL || into_block == 0) {
            result = wr_result_after_read(result, answer);
        } else if (wr_os_file_ends_by(request->fd, offset)) {
            result.at_end = true;
        } else {
            result.bytes -= into_block;
            restarts = wr_restart_block(restarts, result.bytes);
            result.error = restarts.count > WR_MOST_RESTARTS ? EIO : 0;
        }
    }
    return result;
}

wr_io_result wr_aio_read_inline(wr_aio *aio, const wr_io_request *request)
{
    const wr_io_result result = read_fully(request, aio->block_size);

    WR_TRACE(ReadInline, NULL, request->handle,
             (result.bytes + (result.at_end ? aio->block_size - 1 : 0)) / aio->block_size);
    wr_aio_complete(aio, request->handle, result);
    return result;
}
