#include "file.h"

#include "os/file.h"

file_progress file;

static const wr_io *asked;

static int64_t perform_any(const wr_io *io);

static int64_t perform_hook(void *context, const wr_io *io)
{
    (void)context;
    return perform_any(io);
}

uint64_t any_request(wr_io_request *request)
{
    const size_t first = (size_t)(1 + any_up_to(BUFFERS - 1)) * BLOCK_SIZE;
    const size_t second = (size_t)any_up_to((uint8_t)(BUFFERS - first / BLOCK_SIZE)) * BLOCK_SIZE;
    const bool moves = nondet_bool();

    request->pieces[0] = (struct iovec){&pages[sizeof pages - first], first};
    request->pieces[1] = (struct iovec){pages, second};
    request->io = (wr_io){.op = !moves          ? WR_OP_SYNC
                                : nondet_bool() ? WR_OP_READ
                                                : WR_OP_WRITE,
                          .fd = (int)nondet_uint32(),
                          .offset = nondet_word() >> 2,
                          .length = moves ? first + second : 0,
                          .pieces = request->pieces,
                          .piece_count = FACT(moves, second > 0 ? 2 : 1)};
    backend.hooks.perform = nondet_bool() ? perform_hook : NULL;
    asked = &request->io;
    file.end = UINT64_MAX;
    return asked->length;
}

/* Where in the frames a byte of a read goes. */
static size_t place_of(const struct iovec *pieces, uint64_t byte)
{
    return byte < pieces[0].iov_len
               ? __CPROVER_POINTER_OFFSET(pieces[0].iov_base) + byte
               : __CPROVER_POINTER_OFFSET(pieces[1].iov_base) + byte - pieces[0].iov_len;
}

static int64_t move_any(const wr_io *io)
{
    const uint64_t start = io->offset - asked->offset;
    const uint32_t count = io->piece_count;
    const uint8_t byte = nondet_byte();

    CHECK(start <= file.filled && start < asked->length && count >= 1 && count <= 2 &&
              io->length == asked->length - start &&
              io->pieces[0].iov_len + (count == 2 ? io->pieces[1].iov_len : 0) == io->length,
          "a short IO goes on with the rest of its request, and leaves no gap");
    CHECK(byte >= io->length || place_of(io->pieces, byte) == place_of(asked->pieces, start + byte),
          "each byte is moved to or from its own place");
    file.restarted |= start < file.filled;
    if (nondet_bool()) {
        return -(file.error = any_errno());
    }
    const uint8_t bytes = any_up_to((uint8_t)io->length);

    file.filled = start + bytes;
    file.end = bytes == 0 ? start : file.end;
    return bytes;
}

static int64_t perform_any(const wr_io *io)
{
    check_blocks_now(BLOCKS_ON_IO);
    CHECK(io->op == asked->op && io->fd == asked->fd, "the IO that is done is the one asked for");
    if (io != asked) {
        return move_any(io);
    }
    file.error = nondet_bool() ? any_errno() : 0;
    file.synced = file.error == 0 && io->op == WR_OP_SYNC;
    return -file.error;
}

int64_t wr_os_perform(const wr_io *io)
{
    CHECK(backend.hooks.perform == NULL, "the perform hook stands in for every system call");
    return perform_any(io);
}

bool wr_os_file_ends_by(int fd, uint64_t offset)
{
    const bool ends = nondet_bool();

    CHECK(fd == asked->fd && asked->op == WR_OP_READ, "the file that is measured is being read");
    file.end = ends ? offset - asked->offset : file.end;
    return ends;
}
