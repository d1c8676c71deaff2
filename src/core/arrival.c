#include "core/arrival.h"

int32_t wr_plausible_answer(int64_t answer, uint64_t length)
{
    if (answer < -WR_LARGEST_ERRNO || answer > WR_MOST_BYTES ||
        (answer > 0 && (uint64_t)answer > length)) {
        return -EIO;
    }
    return (int32_t)answer;
}

wr_io_result wr_result_of_completion(int32_t answer)
{
    const wr_io_result result = {answer < 0 ? 0 : (uint64_t)answer, answer < 0 ? -answer : 0,
                                 false};

    return result;
}

wr_io_result wr_result_after_read(wr_io_result so_far, int64_t answer)
{
    wr_io_result result = so_far;

    if (answer >= 0) {
        result.bytes += (uint64_t)answer;
        result.at_end = answer == 0;
    } else if (answer != -EINTR) {
        result.error = (int)-answer;
    }
    return result;
}

wr_restarts wr_restart_block(wr_restarts restarts, uint64_t block_start)
{
    const wr_restarts next = {block_start, block_start == restarts.at ? restarts.count + 1 : 1};

    return next;
}

uint32_t wr_arrived_length(uint64_t bytes, bool at_end, uint32_t block_size)
{
    if (bytes >= block_size) {
        return block_size;
    }
    return at_end ? (uint32_t)bytes : 0;
}
