/* For the harnesses whose code defines IO on pages. */
#ifndef WR_PROOFS_PIECES_H
#define WR_PROOFS_PIECES_H

#include "../environment/contracts.h"

static void check_pieces(wr_io_subject subject, wr_io_op op, wr_extent extent)
{
    const wr_io_request *request = &requests[0];
    uint8_t piece = 0;
    uint8_t into_piece = 0;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        if (i < subject.count) {
            const struct iovec current = request->pieces[piece];

            CHECK(IS_IN(current.iov_base, pages) &&
                      __CPROVER_POINTER_OFFSET(current.iov_base) + into_piece ==
                          subject.targets[i] * BLOCK_SIZE,
                  "each block is moved to or from its own frame");
            into_piece += BLOCK_SIZE;
            if (into_piece == current.iov_len) {
                piece++;
                into_piece = 0;
            }
        }
    }
    CHECK(piece == request->io.piece_count && into_piece == 0 &&
              request->io.length == (uint64_t)subject.count * BLOCK_SIZE,
          "an IO covers no more than its frames");
    CHECK(request->io.op == op && request->io.fd == extent.fd &&
              request->io.offset == extent.offset && subject.count <= extent.blocks,
          "an IO is of the place that the host named");
}

#endif
