/*
 * Reads a file through a read stream, and adds up its bytes.
 * Build: cc -D_FILE_OFFSET_BITS=64 scan.c $(pkg-config --cflags --libs waitref)
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <waitref.h>

enum {
    BLOCK_SIZE = 8192
};

_Noreturn static void fail(const wr_error *error)
{
    char text[256];

    errx(1, "%s", wr_format_error(error, text, sizeof text));
}

static void check(wr_status status, const wr_error *error)
{
    if (status < 0) {
        fail(error);
    }
}

/* `size` comes from one of the library's size calls, which return 0 after an error. */
static void *allocate(size_t size, const wr_error *error)
{
    if (size == 0) {
        fail(error);
    }
    void *memory = NULL;

    if (posix_memalign(&memory, WR_REGION_ALIGNMENT, size) != 0) {
        errx(1, "out of memory for %zu bytes", size);
    }
    return memory;
}

/* Tells the pool where a block is stored. */
static int locate(void *descriptors, wr_file file, wr_block block, wr_extent *extent)
{
    extent->fd = ((const int *)descriptors)[file];
    extent->offset = block * BLOCK_SIZE;
    return 0;
}

/* Asks for the blocks in order. The stream itself reports the end of the file. */
static wr_next next_block(void *context, wr_file *file, wr_block *block, void *data)
{
    wr_block *next = context;

    (void)file;
    (void)data;
    *block = (*next)++;
    return WR_NEXT_BLOCK;
}

static void scan(wr_backend *backend)
{
    wr_block next = 0;
    const wr_stream_config config = {
        .size = sizeof config, .next_block = next_block, .context = &next};
    wr_error error;
    const size_t size = wr_stream_size(&config, &error);
    void *memory = allocate(size, &error);
    wr_stream *stream = NULL;

    check(wr_stream_begin(backend, &config, memory, size, &stream), wr_last_error(backend));

    uint64_t blocks = 0;
    uint64_t bytes = 0;
    uint64_t sum = 0;
    wr_buffer buffer;
    wr_status status;

    while ((status = wr_stream_next(stream, &buffer, NULL)) == WR_OK) {
        const unsigned char *page = wr_buffer_page(backend, buffer);
        const uint32_t length = wr_buffer_length(backend, buffer); /* the last may be short */

        for (uint32_t i = 0; i < length; i++) {
            sum += page[i];
        }
        blocks++;
        bytes += length;
        check(wr_unpin_buffer(backend, buffer), wr_last_error(backend));
    }
    if (status != WR_ERR_END_OF_FILE) {
        fail(wr_last_error(backend));
    }
    wr_stream_end(stream);
    free(memory);
    printf("%" PRIu64 " blocks, %" PRIu64 " bytes, checksum %" PRIu64 "\n", blocks, bytes, sum);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        err(1, "standard output");
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        errx(2, "usage: scan FILE");
    }
    int fd = open(argv[1], O_RDONLY);

    if (fd < 0) {
        err(1, "%s", argv[1]);
    }
    const wr_pool_config config = {
        .size = sizeof config, .blocks = 1024, .block_size = BLOCK_SIZE, .max_backends = 1};
    const wr_hooks hooks = {.size = sizeof hooks, .context = &fd, .locate = locate};
    wr_error error;
    const size_t size = wr_pool_size(&config, &error);
    void *region = allocate(size, &error);
    wr_pool *pool = NULL;
    wr_backend *backend = NULL;

    check(wr_pool_create(&config, region, size, &pool, &error), &error);
    check(wr_backend_attach(pool, &hooks, &backend, &error), &error);
    scan(backend);
    check(wr_backend_detach(backend), wr_last_error(backend));
    check(wr_pool_destroy(pool, &error), &error);
    free(region);
    return 0;
}
