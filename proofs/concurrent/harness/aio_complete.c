/* Completing any backend's read, with any result: whole, short, failed or at the file's end. */
#include "buffer/buffer_io.h"
#include "frames.h"

int main(void)
{
    const wr_io_result result = {nondet_word(), (int)nondet_uint32(), nondet_bool()};

    build_world();
    backend.aio.terminate = wr_terminate_read;
    fill_frames();
    const uint8_t handle = any_io_to_complete();

    any_targets(handle);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        const uint64_t start = (uint64_t)i * BLOCK_SIZE;

        if (i < handles[handle].target_count && result.bytes > start) {
            const uint64_t bytes = result.bytes - start;

            arrived[targets[handle * COMBINE + i]] =
                bytes >= BLOCK_SIZE ? BLOCK_SIZE : FACT(result.at_end, bytes);
        }
    }
    const bool overtakes = state_of(handle) == WR_HANDLE_STAGED;

    enter_complete(handle);
    wr_aio_complete(&backend.aio, handle, result);
    leave_completed(handle);

    check_all_arrivals_are_valid();
    CHECK(shared.counts[WR_COUNT_BLOCKS_READ] == count_of(made_valid) &&
              shared.counts[WR_COUNT_IO_ERRORS] == (result.error != 0),
          "the blocks that arrived, and the errors, are counted (B18)");
    check_no_wake_owed();
    CHECK(pins_held() == 0 && me.claims == 0, "a completion takes no pin and no claim");
    if (overtakes && count_of(made_valid) == BUFFERS - 1 &&
        handles[handle].target_count == BUFFERS) {
        PROBE("a short read is completed before its owner has noted it");
    }
}
