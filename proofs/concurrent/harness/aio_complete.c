/* Completing any backend's read, with any result: whole, short, failed or at the file's end. */
#include "buffer/terminate.h"
#include "frames.h"

void page_was_shown(uint8_t buffer, uint32_t length)
{
    CHECK(length > 0 && length == arrived[buffer] && has_what_arrived(buffer),
          "the verify hook is shown a page that arrived, with its length, and then zeros");
}

int main(void)
{
    const wr_io_result result = {nondet_word(), (int)nondet_uint32(), nondet_bool()};

    build_world();
    backend.aio.terminate.read = wr_terminate_read;
    any_verifier();
    fill_frames();
    const uint8_t handle = any_io_to_complete();

    any_targets(handle, WR_TARGET_PAGES_READ);
    /* After a loss that its issuer did not know of, nothing counts as having arrived. */
    shared.losses = nondet_word();
    handles[handle].losses = (uint16_t)nondet_uint32();
    const bool suspect = handles[handle].losses != (uint16_t)shared.losses;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        const uint64_t start = (uint64_t)i * BLOCK_SIZE;

        if (!suspect && i < handles[handle].target_count && result.bytes > start) {
            const uint64_t bytes = result.bytes - start;

            arrived[targets[handle * COMBINE + i]] =
                bytes >= BLOCK_SIZE ? BLOCK_SIZE : FACT(result.at_end, bytes);
        }
    }
    const bool overtakes = state_of(handle) == WR_HANDLE_STAGED;

    enter_complete(handle);
    const int rejection = wr_aio_complete(&backend.aio, handle, result);

    leave_completed(handle);
    check_all_arrivals_are_valid();
    CHECK(rejection == hooked.verdicts[targets[handle * COMBINE]],
          "a completion reports the verdict on its first page");
    CHECK(shared.counts[WR_COUNT_BLOCKS_READ] == count_of(made_valid) &&
              shared.counts[WR_COUNT_REJECTED] == count_of(hooked.verified & ~made_valid) &&
              shared.counts[WR_COUNT_IO_ERRORS] == (result.error != 0),
          "the blocks that arrived, and the errors, are counted (B18)");
    check_no_wake_owed();
    CHECK(pins_held() == 0 && me.claims == 0, "a completion takes no pin and no claim");
    if (overtakes && count_of(made_valid) == BUFFERS - 1 &&
        handles[handle].target_count == BUFFERS && rejection == 0) {
        PROBE("a short read is completed before its owner has noted it");
    }
    if (rejection != 0 && count_of(made_valid) == BUFFERS - 1) {
        PROBE("one page is rejected, and its neighbours are not");
    }
}
