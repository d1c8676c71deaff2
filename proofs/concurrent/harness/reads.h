/* For the harnesses whose code defines reads: checks each against the run that it was given. */
#ifndef WR_PROOFS_READS_H
#define WR_PROOFS_READS_H

#include "pieces.h"

static wr_buffer run_buffers[BUFFERS];
static uint8_t run_origins[BUFFERS];
static wr_run given;
static wr_extent given_extent;

static void any_run(void)
{
    given = (wr_run){run_buffers, run_origins, nondet_word(), any_up_to(FILES - 1),
                     any_pinned_run(run_buffers)};
}

static bool was_seen_unclaimable(wr_buffer buffer)
{
    return (FLAGS_OF(me.seen_state[buffer]) & (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)) != 0;
}

void io_was_defined(wr_io_subject subject)
{
    const uint32_t count = subject.count;

    CHECK(subject.kind == WR_TARGET_PAGES_READ && may_settle(given, &given_extent, count),
          "a read is of the start of its run");
    for (uint32_t i = 0; i < BUFFERS; i++) {
        CHECK(i >= count || subject.targets[i] == run_buffers[i],
              "a read is of the start of its run");
    }
    CHECK(count == given.count || count == given_extent.blocks ||
              was_seen_unclaimable(run_buffers[count]),
          "the IO covers the longest claimable run (B17)");
    check_pieces(subject, WR_OP_READ, given_extent);
}

#endif
