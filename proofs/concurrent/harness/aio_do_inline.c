/* An IO done by its issuer or by a worker, on a file that gives any answer to each system call. */
#include <errno.h>

#include "../environment/contracts.h"
#include "../environment/file.h"

int main(void)
{
    wr_io_request *request = &requests[0];
    const uint8_t handle = nondet_bool() ? MY_SLOT * DEPTH : 0;

    build_world();
    request->handle = handle;
    me.may_block = BLOCKS_ON_IO;
    me.handle_custody = ONLY(handle);
    shared.handle[handle] = wr_pack_handle(wr_unpack_handle(nondet_word()));
    enter_do_inline(handle);
    const uint64_t wanted = any_request(request);
    const wr_inline_result done = wr_aio_do_inline(&backend.aio, request);
    const wr_io_result result = done.io;
    const bool reading = request->io.op == WR_OP_READ;
    const bool no_room = !reading && result.error == ENOSPC && file.end == result.bytes;

    leave_completed(handle);
    CHECK(completions == 1 && last_result.io.bytes == result.bytes &&
              last_result.io.error == result.error && last_result.io.at_end == result.at_end &&
              last_result.rejection == done.rejection,
          "an inline IO is completed once, with the result that it returns");
    CHECK(result.bytes <= file.filled && (!result.at_end || (reading && file.end == result.bytes)),
          "a result claims only bytes that were moved, and only an end that a read saw (B18)");
    CHECK(result.error != 0
              ? no_room || (result.error == file.error && result.error != EINTR)
              : result.at_end || (result.bytes == wanted && (wanted > 0 || file.synced)),
          "an inline IO stops only when it is done, at the end or at an error");
    if (result.bytes == wanted && file.restarted) {
        PROBE("an IO is finished after going back to a block's start");
    }
    if (result.at_end && result.bytes % BLOCK_SIZE != 0) {
        PROBE("the file ends inside a block");
    }
    if (file.synced) {
        PROBE("a file is synced");
    }
}
