#include "file.h"

#include "os/file.h"

file_progress file;

static const wr_io_request *reading;
static uint64_t wanted;

uint64_t any_request(wr_io_request *request)
{
    const size_t first = (size_t)(1 + any_up_to(BUFFERS - 1)) * BLOCK_SIZE;
    const size_t second = (size_t)any_up_to((uint8_t)(BUFFERS - first / BLOCK_SIZE)) * BLOCK_SIZE;

    request->fd = (int)nondet_uint32();
    request->offset = nondet_word() >> 2;
    request->piece_count = second > 0 ? 2 : 1;
    request->pieces[0] = (struct iovec){&pages[sizeof pages - first], first};
    request->pieces[1] = (struct iovec){pages, second};
    reading = request;
    file.end = UINT64_MAX;
    return wanted = first + second;
}

/* Where in the frames a byte of a read goes. */
static size_t place_of(const struct iovec *pieces, uint64_t byte)
{
    return byte < pieces[0].iov_len
               ? __CPROVER_POINTER_OFFSET(pieces[0].iov_base) + byte
               : __CPROVER_POINTER_OFFSET(pieces[1].iov_base) + byte - pieces[0].iov_len;
}

int64_t wr_os_read(int fd, const struct iovec *pieces, uint32_t count, uint64_t offset)
{
    const uint64_t start = offset - reading->offset;
    const uint8_t byte = nondet_byte();

    check_blocks_now(BLOCKS_ON_IO);
    CHECK(fd == reading->fd && start <= file.filled && start < wanted && count >= 1 && count <= 2 &&
              pieces[0].iov_len + (count == 2 ? pieces[1].iov_len : 0) == wanted - start,
          "a short read goes on with the rest of its request, and leaves no gap");
    CHECK(start + byte >= wanted ||
              place_of(pieces, byte) == place_of(reading->pieces, start + byte),
          "each byte is read into its own place");
    file.restarted |= start < file.filled;
    if (nondet_bool()) {
        file.error = any_errno();
        return -file.error;
    }
    const uint8_t bytes = any_up_to((uint8_t)(wanted - start));

    file.filled = start + bytes;
    file.end = bytes == 0 ? start : file.end;
    return bytes;
}

bool wr_os_file_ends_by(int fd, uint64_t offset)
{
    const bool ends = nondet_bool();

    CHECK(fd == reading->fd, "the file that is measured is the one being read");
    file.end = ends ? offset - reading->offset : file.end;
    return ends;
}
