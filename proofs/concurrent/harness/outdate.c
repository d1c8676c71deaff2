/* Invalidating a range, and truncating a file, with any IO in flight. */
#include "../environment/contracts.h"
#include "pool/files.h"

static wr_file named_file;
static wr_block first_block;
static wr_block last_block;

static bool is_in_range(uint8_t buffer)
{
    return FILE_OF(buffer) == named_file && first_block <= BLOCK_OF(buffer) &&
           BLOCK_OF(buffer) <= last_block;
}

/* The host's pin stands for any reason why a buffer keeps its block throughout the call. */
static void check_buffer(uint8_t buffer, wr_status status)
{
    const uint32_t flags = FLAGS_OF(shared.state[buffer]);
    const bool met = HAS(found_by_lookup, buffer) || (me.pins[buffer] > 0 && is_in_range(buffer) &&
                                                      !HAS(blocks_looked_up, BLOCK_OF(buffer)));

    CHECK(!HAS(me.outdated, buffer) || is_in_range(buffer), "only pages of the range are outdated");
    CHECK(status != WR_OK || !met || (flags & WR_FLAG_OUTDATED) != 0,
          "each page of the range is outdated, and so no write of it is in flight");
}

int main(void)
{
    const bool truncates = nondet_bool();
    const contract call = truncates ? MAY_WAIT_ON_CLAIMS : NEVER_BLOCKS;
    const uint8_t count = 1 + any_up_to(1);

    enter(call);
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        if (me.pins[buffer] > 0) {
            wr_note_blocks(&backend, FILE_OF(buffer), BLOCK_OF(buffer), BLOCK_OF(buffer));
        }
    }
    named_file = any_up_to(FILES);
    first_block = any_up_to(2);
    last_block = truncates ? WR_NO_BLOCK : first_block + count - 1;
    const wr_status status = truncates
                                 ? wr_truncate_file(&backend, named_file, first_block)
                                 : wr_invalidate_range(&backend, named_file, first_block, count);

    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        check_buffer(buffer, status);
    }
    CHECK(truncates || me.discarded == 0, "only a truncation discards a change");
    CHECK(!truncates || status != WR_OK ||
              (ONLY(named_file) & shared.logs_files & ~flushes_awaited) == 0,
          "truncating a log's file waits for its writes");
    CHECK(!abandoned || reports_abandonment(status), "an abandoned wait is reported as one");
    if (me.discarded != 0 && reference_waits > 0) {
        PROBE("a truncation waits for a write, and discards the page");
    }
    if (!truncates && status == WR_ERR_STATE) {
        PROBE("a dirty page is kept, and reported");
    }
    if (found_by_lookup != 0 && me.outdated != 0) {
        PROBE("a block is looked up, and outdated");
    }
    leave(call);
}
