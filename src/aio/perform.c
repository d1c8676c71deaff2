/* Doing an IO with system calls, through short answers and signals. */
#include <errno.h>

#include "aio/aio.h"
#include "os/file.h"

/*@
  requires is_io: \valid_read(io) && is_io(io) && nothing_staged;
  assigns ALL(the_pages, PAGE_BYTES);
  ensures plausible: -WR_LARGEST_ERRNO <= \result <= io->length;
*/
int64_t wr_perform_io(const wr_io *io)
{
    return wr_os_perform(io);
}

/*@
  requires attached: THE_AIO && attached && nothing_staged && \valid_read(io) && is_io(io);
  assigns ALL(the_pages, PAGE_BYTES);
  ensures plausible: -WR_LARGEST_ERRNO <= \result <= \min(io->length, WR_MOST_BYTES);
  ensures by_the_hook: CALLED(host_perform) <==> the_backend.hooks.perform != \null;
*/
static int64_t perform_once(const wr_aio *aio, const wr_io *io)
{
    /*@ calls host_perform; */
    const wr_hooks *hooks = aio->hooks;

    return hooks->perform != NULL
               ? wr_plausible_answer(hooks->perform(hooks->context, io), io->length)
               : wr_os_perform(io);
}

/* The part of an IO that lies beyond its first `done` bytes. */
/*@
  requires is_io: \valid_read(io) && is_io(io) && sized && done <= io->length;
  requires has_room: OWN_ARRAY(pieces, WR_MAX_COMBINE) && BASE(pieces) != BASE(io) &&
      BASE(pieces) != BASE(io->pieces);
  assigns ALL(pieces, WR_MAX_COMBINE);
  ensures same_io: \result.op == io->op && \result.fd == io->fd && \result.reserved == 0;
  ensures the_rest:
      \result.offset == (uint64_t)(io->offset + done) && \result.length == io->length - done;
  ensures its_pieces: \result.pieces == pieces && \result.piece_count <= io->piece_count;
  ensures resumes: io->piece_count > 0 && done < io->pieces[0].iov_len ==> \result.piece_count >
      0 && pieces[0].iov_base == (void *)((char *)io->pieces[0].iov_base + done) &&
      pieces[0].iov_len == io->pieces[0].iov_len - done;
*/
static wr_io rest_of_io(const wr_io *io, uint64_t done, struct iovec *pieces)
{
    wr_io rest = {io->op, io->fd, io->offset + done, io->length - done, pieces, 0, 0};

    /*@
      loop invariant rest.piece_count <= i <= io->piece_count;
      loop invariant i == 0 ==> done == \at(done, Pre);
      loop invariant rest.piece_count > 0 ==> done == 0;
      loop invariant resumes: i > 0 && \at(done, Pre) < io->pieces[0].iov_len ==> rest.piece_count >
          0 && pieces[0].iov_base == (void *)((char *)io->pieces[0].iov_base + \at(done, Pre)) &&
          pieces[0].iov_len == io->pieces[0].iov_len - \at(done, Pre);
      loop invariant no_piece_is_empty: done <= \at(done, Pre) &&
          (rest.piece_count > 0 ==> pieces[rest.piece_count - 1].iov_len > 0);
      loop assigns i, done, rest.piece_count, ALL(pieces, WR_MAX_COMBINE);
      loop variant io->piece_count - i;
    */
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

/* O_DIRECT cannot resume in mid-sector, not even to say that the file ends there. */
/*@
  requires going: THE_AIO && attached && \valid_read(io) && OUT(restarts) &&
      BASE(restarts) != BASE(io) && restarts->count <= WR_MOST_RESTARTS;
  requires in_range: so_far.error == 0 && !so_far.at_end && so_far.bytes <= WR_MOST_BYTES &&
      -WR_LARGEST_ERRNO <= answer <= WR_MOST_BYTES;
  assigns *restarts;
  ensures as_answered: answer != -EINVAL || so_far.bytes % BLOCK_SIZE == 0 ==>
      \result.bytes == so_far.bytes + \max(answer, 0) && (\result.at_end <==> answer == 0) &&
      \result.error == (answer < 0 && answer != -EINTR ? -answer : 0) &&
      restarts->count == \old(restarts->count);
  ensures or_again: answer == -EINVAL && so_far.bytes % BLOCK_SIZE != 0 ==>
      (\result.at_end ? \result.bytes == so_far.bytes && \result.error == 0 && restarts->count ==
        \old(restarts->count) : \result.bytes == so_far.bytes - so_far.bytes % BLOCK_SIZE &&
        \result.error == (restarts->count > WR_MOST_RESTARTS ? EIO : 0));
  ensures unless_it_ends: answer == -EINVAL && so_far.bytes % BLOCK_SIZE != 0 ==>
      (\result.at_end <==> io->op == WR_OP_READ && CALLED(wr_os_file_ends_by, \result &&
          offset == (uint64_t)(OWN(io)->offset + OWN(so_far).bytes))) &&
      (io->op == WR_OP_READ <==> CALLED(wr_os_file_ends_by));
*/
static wr_io_result add_answer(const wr_aio *aio, const wr_io *io, wr_io_result so_far,
                               int64_t answer, wr_restarts *restarts)
{
    const uint64_t into_block = so_far.bytes % aio->pool.block_size;

    if (answer != -EINVAL || into_block == 0) {
        return wr_result_after_read(so_far, answer);
    }
    if (io->op == WR_OP_READ && wr_os_file_ends_by(io->fd, io->offset + so_far.bytes)) {
        so_far.at_end = true;
    } else {
        so_far.bytes -= into_block;
        *restarts = wr_restart_block(*restarts, so_far.bytes);
        so_far.error = restarts->count > WR_MOST_RESTARTS ? EIO : 0;
    }
    return so_far;
}

static wr_io_result move_fully(const wr_aio *aio, const wr_io *io, uint64_t done)
{
    struct iovec pieces[WR_MAX_COMBINE];
    wr_io_result result = {done, 0, false};
    wr_restarts restarts = {0, 0};

    /*@
      loop invariant retries: result.bytes <= io->length && 0 <= result.error <= WR_LARGEST_ERRNO &&
          (result.at_end ==> result.error == 0 && result.bytes < io->length) &&
          (result.error != 0 ==> result.bytes < io->length) &&
          (result.error == 0 ==> restarts.count <= WR_MOST_RESTARTS);
      loop invariant CALLED(add_answer) || (restarts.at == 0 && restarts.count == 0);
      loop assigns result, restarts, ALL(pieces, WR_MAX_COMBINE), ALL(the_pages, PAGE_BYTES);
    */
    while (result.error == 0 && !result.at_end && result.bytes < io->length) {
        const wr_io rest = rest_of_io(io, result.bytes, pieces);

        result = add_answer(aio, io, result, perform_once(aio, &rest), &restarts);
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
    /*@
      loop invariant retries: 0 <= result.error <= WR_LARGEST_ERRNO;
      loop assigns result.error, ALL(the_pages, PAGE_BYTES);
    */
    while (result.error == EINTR) {
        result.error = wr_result_of_completion((int32_t)perform_once(aio, io)).error;
    }
    return result;
}
