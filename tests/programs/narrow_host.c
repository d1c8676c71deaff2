/* narrow_host FILE BLOCK writes that block, from a host whose off_t is no wider than a long. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "waitref.h"

enum {
    BLOCK = 8192
};

_Static_assert(sizeof(off_t) == sizeof(long), "the host has not asked for 64-bit offsets");

static int locate(void *fd, wr_file file, wr_block block, wr_extent *extent)
{
    (void)file;
    extent->fd = *(int *)fd;
    extent->offset = block * BLOCK;
    return 0;
}

static void check(wr_status status, const wr_error *error)
{
    char text[256];
    if (status != WR_OK) {
        (void)fprintf(stderr, "%s\n", wr_format_error(error, text, sizeof text));
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        return 2;
    }
    int fd = open(argv[1], O_RDWR | O_CREAT | O_LARGEFILE, 0600);
    const wr_pool_config config = {.size = sizeof config, .blocks = 4};
    const wr_hooks hooks = {.size = sizeof hooks, .context = &fd, .locate = locate};
    const size_t size = wr_pool_size(&config, NULL);
    void *region = aligned_alloc(WR_REGION_ALIGNMENT, size);
    wr_pool *pool = NULL;
    wr_backend *backend = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_error error;

    check(wr_pool_create(&config, region, size, &pool, &error), &error);
    check(wr_backend_attach(pool, &hooks, &backend, &error), &error);
    const wr_error *last = wr_last_error(backend);

    check(wr_new_buffer(backend, 0, strtoull(argv[2], NULL, 10), &buffer), last);
    memset(wr_buffer_page(backend, buffer), 'w', BLOCK);
    check(wr_unlock_buffer(backend, buffer), last);
    check(wr_unpin_buffer(backend, buffer), last);
    check(wr_checkpoint(backend, NULL), last);
    check(wr_backend_detach(backend), last);
    check(wr_pool_destroy(pool, &error), &error);
    free(region);
    return 0;
}
