/* Completing any backend's write, or an IO of the host's own memory, with any result. */
#include "../environment/contracts.h"
#include "buffer/terminate.h"

static wr_io_result outcomes[2];

static bool is_result(wr_io_result stored, wr_io_result result)
{
    return stored.bytes == result.bytes && stored.error == result.error &&
           stored.at_end == result.at_end;
}

static void check_write(uint8_t handle, wr_io_result result)
{
    uint32_t cleaned = 0;

    backend.aio.terminate.write = wr_terminate_write;
    any_targets(handle, WR_TARGET_PAGES_WRITTEN);
    (void)wr_aio_complete(&backend.aio, handle, result);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        if (i < handles[handle].target_count) {
            const uint32_t flags = FLAGS_OF(shared.state[targets[handle * COMBINE + i]]);
            const bool whole = result.bytes >= (uint64_t)(i + 1) * BLOCK_SIZE;

            CHECK(
                (flags & (WR_FLAG_DIRTY | WR_FLAG_ERROR)) ==
                    FACT(!whole, WR_FLAG_DIRTY | WR_FLAG_ERROR),
                "a write cleans exactly its whole blocks, and leaves the rest dirty and in error");
            cleaned += whole;
        }
    }
    CHECK(shared.counts[WR_COUNT_BLOCKS_WRITTEN] == cleaned,
          "the blocks that were written are counted");
    if (cleaned == BUFFERS - 1 && handles[handle].target_count == BUFFERS &&
        result.bytes % BLOCK_SIZE != 0) {
        PROBE("a write falls short inside its last block");
    }
}

static void check_other(uint8_t handle, wr_io_result result)
{
    const bool transfer = nondet_bool();
    const bool flushes = nondet_bool();
    const int earlier_error = (int)nondet_uint32();

    handles[handle].flushes = flushes;
    handles[handle].flush_error = earlier_error;
    handles[handle].kind = transfer ? WR_TARGET_TRANSFER : WR_TARGET_OUTCOME;
    backend.aio.pool.outcomes = outcomes;
    targets[handle * COMBINE] = 1;
    (void)wr_aio_complete(&backend.aio, handle, result);
    CHECK(is_result(transfer ? handles[handle].result : outcomes[1], result),
          "a result is left where its reader will look");
    CHECK(handles[handle].flush_error == (flushes ? result.error : earlier_error),
          "a handle keeps the error of its last flush");
    PROBE("the host's own IO is completed");
}

int main(void)
{
    const wr_io_result result = {nondet_word(), (int)nondet_uint32(), nondet_bool()};

    build_world();
    const uint8_t handle = any_io_to_complete();

    enter_complete(handle);
    if (nondet_bool()) {
        check_write(handle, result);
    } else {
        check_other(handle, result);
    }
    leave_completed(handle);
    check_no_wake_owed();
    check_files_balance();
    CHECK(pins_held() == 0 && me.claims == 0, "a completion takes no pin and no claim");
}
