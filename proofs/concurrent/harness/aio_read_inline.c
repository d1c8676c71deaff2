/* A read done by its issuer, from a file that gives any answer to each system call. */
#include <errno.h>

#include "../environment/contracts.h"
#include "../environment/file.h"

int main(void)
{
    const wr_io_request *request = &requests[0];
    const uint8_t handle = MY_SLOT * DEPTH;

    build_world();
    me.may_block = BLOCKS_ON_IO;
    me.handle_custody = ONLY(handle);
    shared.handle[handle] = wr_pack_handle(wr_unpack_handle(nondet_word()));
    enter_read_inline(handle);
    const uint64_t wanted = any_request(&requests[0]);
    const wr_io_result result = wr_aio_read_inline(&backend.aio, request);

    leave_completed(handle);
    CHECK(completions == 1 && last_result.bytes == result.bytes &&
              last_result.error == result.error && last_result.at_end == result.at_end,
          "an inline read is completed once, with the result that it returns");
    CHECK(result.bytes <= file.filled && (!result.at_end || file.end == result.bytes),
          "a result claims only bytes that arrived, and only an end that was seen (B18)");
    CHECK(result.error != 0 ? result.error == file.error && result.error != EINTR
                            : result.at_end || result.bytes == wanted,
          "an inline read stops only when it is filled, at the end or at an error");
    if (result.bytes == wanted && file.restarted) {
        PROBE("a read is filled after going back to a block's start");
    }
    if (result.at_end && result.bytes % BLOCK_SIZE != 0) {
        PROBE("the file ends inside a block");
    }
}
