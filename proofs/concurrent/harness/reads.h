/* For the harnesses whose code defines reads: checks each against the run that it was given. */
#ifndef WR_PROOFS_READS_H
#define WR_PROOFS_READS_H

#include "../environment/contracts.h"

static wr_buffer run_buffers[BUFFERS];
static uint8_t run_origins[BUFFERS];
static wr_run given;
static wr_extent given_extent;

static void any_run(void)
{
    given = (wr_run){run_buffers, run_origins, nondet_word(), nondet_uint32(),
                     any_pinned_run(run_buffers)};
}

static bool was_seen_unclaimable(wr_buffer buffer)
{
    return (FLAGS_OF(me.seen_state[buffer]) & (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)) != 0;
}

static void check_pieces(const wr_io_request *request, uint32_t count)
{
    uint8_t piece = 0;
    uint8_t into_piece = 0;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        if (i < count) {
            const struct iovec current = request->pieces[piece];

            CHECK(IS_IN(current.iov_base, pages) &&
                      __CPROVER_POINTER_OFFSET(current.iov_base) + into_piece ==
                          run_buffers[i] * BLOCK_SIZE,
                  "each block is read into its own frame");
            into_piece += BLOCK_SIZE;
            if (into_piece == current.iov_len) {
                piece++;
                into_piece = 0;
            }
        }
    }
    CHECK(piece == request->piece_count && into_piece == 0, "a read fills no more than its frames");
}

void read_was_defined(const uint32_t *buffers, uint32_t count)
{
    const wr_io_request *request = &requests[0];

    for (uint32_t i = 0; i < BUFFERS; i++) {
        CHECK(i >= count || buffers[i] == run_buffers[i], "a read is of the start of its run");
    }
    CHECK(may_settle(given, &given_extent, count) && request->fd == given_extent.fd &&
              request->offset == given_extent.offset,
          "a read is of the place that the host named");
    CHECK(count == given.count || count == given_extent.blocks ||
              was_seen_unclaimable(run_buffers[count]),
          "the IO covers the longest claimable run (B17)");
    check_pieces(request, count);
}

#endif
