// Streams a file and sums its bytes. Build: cc scan.c $(pkg-config --cflags --libs waitref)
// clang-format off
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <waitref.h>

static int locate(void *fds, wr_file file, wr_block block, wr_extent *extent) {
    *extent = (wr_extent){.fd = ((int *)fds)[file], .offset = block * 8192, .blocks = UINT64_MAX};
    return 0;
}
static wr_next next_block(void *next, wr_file *file, wr_block *block, void *data) {
    (void)file, (void)data;
    *block = (*(wr_block *)next)++;
    return WR_NEXT_BLOCK; // until the stream reports the end of the file
}
int main(int argc, char **argv) {
    static _Alignas(WR_REGION_ALIGNMENT) char region[16 << 20], memory[1 << 20], text[256];
    int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0) { argc == 2 ? err(1, "%s", argv[1]) : errx(2, "usage: scan FILE"); }
    wr_block next = 0; size_t blocks = 0, bytes = 0, sum = 0;
    wr_pool_config config = {.size = sizeof config, .blocks = 1024, .max_backends = 1};
    wr_hooks hooks = {.size = sizeof hooks, .context = &fd, .locate = locate};
    wr_stream_config scan = {.size = sizeof scan, .next_block = next_block, .context = &next};
    wr_pool *pool; wr_backend *backend; wr_stream *stream; wr_buffer buffer; wr_error error;
    if (wr_pool_create(&config, region, sizeof region, &pool, &error) != WR_OK ||
        wr_backend_attach(pool, &hooks, &backend, &error) != WR_OK) { errx(1, "%s", error.reason); }
    wr_status status = wr_stream_begin(backend, &scan, memory, sizeof memory, &stream);
    for (; status == WR_OK && wr_stream_next(stream, &buffer, NULL) == WR_OK; blocks++) {
        const unsigned char *page = wr_buffer_page(backend, buffer);
        for (size_t i = 0, n = wr_buffer_length(backend, buffer); i < n; i++) { sum += page[i]; }
        bytes += wr_buffer_length(backend, buffer);
        status = wr_unpin_buffer(backend, buffer);
    }
    error = *wr_last_error(backend);
    if (error.status != WR_ERR_END_OF_FILE) { errx(1, "%s", wr_format_error(&error, text, 256)); }
    printf("%zu blocks, %zu bytes, checksum %zu\n", blocks, bytes, sum);
    wr_stream_end(stream);
    return wr_backend_detach(backend) != WR_OK || wr_pool_destroy(pool, NULL) != WR_OK;
}
