/* Doing an IO with system calls, through short answers and signals. */
#include <errno.h>

#include "aio/aio.h"
#include "os/file.h"

int64_t wr_perform_io(const wr_io *io)
{
    return wr_os_perform(io);
}

static int64_t perform_once(const wr_aio *aio, const wr_io *io)
{
    const wr_hooks *hooks = aio->hooks;

    return hooks->perform != NULL
               ? wr_plausible_answer(hooks->perform(hooks->context, io), io->length)
               : wr_os_perform(io);
}

/* The part of an IO that lies beyond its first `done` bytes. */
static wr_io rest_of_io(const wr_io *io, uint64_t done, struct iovec *pieces)
{
    wr_io rest = {io->op, io->fd, io->offset + done, io->length - done, pieces, 0, 0};

    for (uint32_t i = 0; i < io->piece_count; i++) {
        const struct iovec piece = io->pieces[i];

        if (done >= piece.iov_len) {
            done -= piece.iov_len;
        } else {
            pieces[rest.piece_count].iov_base = (char *)piece.iov_base + done;
            pieces[rest.piece_count++].iov_len = piece.iov_len - done;
            done = 0;
        }
    }
    return rest;
}

static wr_io_result move_fully(const wr_aio *aio, const wr_io *io, uint64_t done)
{
    struct iovec pieces[WR_MAX_COMBINE];
    wr_io_result result = {done, 0, false};
    wr_restarts restarts = {0, 0};

    while (result.error == 0 && !result.at_end && result.bytes < io->length) {
        const wr_io rest = rest_of_io(io, result.bytes, pieces);
        const uint64_t into_block = result.bytes % aio->pool.block_size;
        const int64_t answer = perform_once(aio, &rest);

        /* O_DIRECT cannot resume in mid-sector, not even to say that the file ends there. */
        if (answer != -EINVAL || into_block == 0) {
            result = wr_result_after_read(result, answer);
        } else if (io->op == WR_OP_READ && wr_os_file_ends_by(io->fd, rest.offset)) {
            result.at_end = true;
        } else {
            result.bytes -= into_block;
            restarts = wr_restart_block(restarts, result.bytes);
            result.error = restarts.count > WR_MOST_RESTARTS ? EIO : 0;
        }
    }
    if (result.at_end && io->op != WR_OP_READ) {
        result.at_end = false;
        result.error = ENOSPC;
    }
    return result;
}

wr_io_result wr_aio_perform(const wr_aio *aio, const wr_io *io, uint64_t done)
{
    wr_io_result result = {0, EINTR, false};

    if (io->piece_count != 0) {
        return move_fully(aio, io, done);
    }
    while (result.error == EINTR) {
        const int64_t answer = perform_once(aio, io);

        result.error = answer < 0 ? (int)-answer : 0;
    }
    return result;
}
