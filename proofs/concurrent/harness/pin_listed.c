/* The library's own lookup of a block, which evicts nothing and is not counted. */
#include "../environment/contracts.h"

int main(void)
{
    const wr_file file = any_up_to(FILES - 1);
    const wr_block block = any_up_to(1);
    wr_buffer buffer = WR_NO_BUFFER;

    enter(NEVER_BLOCKS);
    const wr_status status = wr_pin_listed(&backend, own_call(), file, block, &buffer);

    if (status == WR_OK) {
        CHECK(is_pin_of(buffer, file, block),
              "a pin is of the block that was asked for, in its file's epoch");
        expected_pins[buffer]++;
        PROBE("the block is found");
    }
    for (uint8_t other = 0; other < BUFFERS; other++) {
        CHECK(status != WR_ABSENT || !is_pin_of(other, file, block) ||
                  (FLAGS_OF(shared.state[other]) & WR_FLAG_OUTDATED) != 0,
              "a block that stays in the pool is not missed");
    }
    leave(NEVER_BLOCKS);
}
