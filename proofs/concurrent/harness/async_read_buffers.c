/* Finding where to start. harness/run_start.c has the rest. */
#include "range.h"

static uint32_t starts;
static uint32_t start_index;
static uint32_t last_settled;
static uint64_t expected_ref;
static wr_extent located_at;
static wr_block located_block;

void block_was_located(wr_io_op op, wr_file file, wr_block block, const wr_extent *extent)
{
    CHECK(op == WR_OP_READ && file == range.file, "a read is of the place that the host named");
    located_block = block;
    located_at = *extent;
}

void run_was_started(wr_run run, const wr_extent *extent, uint32_t settled, uint64_t ref)
{
    CHECK(is_rest_of_range(run, range.started), "a start is at the first block not yet started");
    CHECK(run.first == located_block && extent->fd == located_at.fd &&
              extent->offset == located_at.offset && extent->blocks == located_at.blocks,
          "a read is of the place that the host named");
    starts++;
    start_index = range.started;
    last_settled = settled;
    expected_ref = ref != WR_NO_REF ? ref : expected_ref;
}

int main(void)
{
    enter(STARTS_READS);
    any_range();
    const uint32_t started = range.started;
    const bool pinned = is_still_pinned(started);

    expected_ref = range.ref.value;
    const wr_status status = wr_async_read_buffers(&backend, &range);
    const uint32_t skipped_to = starts > 0 ? start_index : range.started;

    CHECK(pinned == (status != WR_ERR_STATE), "a range is refused exactly if it has lost a pin");
    CHECK(status != WR_OK || (!abandoned && has_advanced(started, &range)), "a start advances");
    CHECK(starts == (status == WR_OK && skipped_to < range.count) &&
              range.started == skipped_to + last_settled && range.started <= range.count,
          "a call starts one run, and reports what that settled");
    CHECK(range.ref.value == expected_ref, "the range keeps the last live reference (B19)");
    for (uint32_t i = 0; i < BUFFERS; i++) {
        CHECK(i < started || i >= skipped_to || is_deliverable(range_buffers[i]),
              "only valid blocks are skipped");
    }
    if (starts > 0 && skipped_to == started + BUFFERS - 1) {
        PROBE("the last block is started, after valid ones");
    }
    if (status != WR_OK && pinned) {
        CHECK(!abandoned || reports_abandonment(status), "an abandoned wait is reported as one");
        PROBE("the hook fails, or the wait for a handle is abandoned");
    }
    leave(STARTS_READS);
}
