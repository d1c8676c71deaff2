/*
 * Prints how many atomic read-modify-writes the same work costs in a local pool and in a shared
 * one. The library is compiled with -fno-inline-atomics, so that each of them is a call of a
 * function here.
 */
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "waitref.h"

static unsigned long updates;

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses
#define NAMED(type, name, size, parameters)                                                        \
    type name##size parameters __asm__("__atomic_" #name "_" #size);                               \
    type name##size parameters

#define UPDATE(type, name, size, result)                                                           \
    NAMED(type, name, size, (type * word, type given))                                             \
    {                                                                                              \
        const type old = *word;                                                                    \
        updates++;                                                                                 \
        *word = result;                                                                            \
        return old;                                                                                \
    }

/* An operation that is missing here fails the link. */
#define OPERATIONS(type, size)                                                                     \
    NAMED(type, load, size, (const type *word))                                                    \
    {                                                                                              \
        return *word;                                                                              \
    }                                                                                              \
    NAMED(void, store, size, (type * word, type given))                                            \
    {                                                                                              \
        *word = given;                                                                             \
    }                                                                                              \
    NAMED(bool, compare_exchange, size, (type * word, type * expected, type given))                \
    {                                                                                              \
        const bool same = *word == *expected;                                                      \
        updates++;                                                                                 \
        *expected = *word;                                                                         \
        *word = same ? given : *word;                                                              \
        return same;                                                                               \
    }                                                                                              \
    UPDATE(type, exchange, size, given)                                                            \
    UPDATE(type, fetch_add, size, old + given)
// NOLINTEND(bugprone-macro-parentheses)

OPERATIONS(uint32_t, 4)
OPERATIONS(uint64_t, 8)

enum {
    BLOCKS = 100,
    BLOCK = 512
};

static int locate(void *fd, wr_file file, wr_block block, wr_extent *extent)
{
    (void)file;
    extent->fd = *(int *)fd;
    extent->offset = block * BLOCK;
    return 0;
}

static wr_next each_block_twice(void *asked, wr_file *file, wr_block *block, void *data)
{
    (void)file;
    (void)data;
    *block = (*(wr_block *)asked)++ / 2;
    return *block < BLOCKS ? WR_NEXT_BLOCK : WR_NEXT_END;
}

static void succeed(wr_status status)
{
    assert(status == WR_OK);
}

static void work(wr_backend *backend)
{
    static _Alignas(max_align_t) char memory[1 << 20];
    wr_buffer buffer = WR_NO_BUFFER;
    for (wr_block block = 0; block < BLOCKS; block++) {
        succeed(wr_new_buffer(backend, 0, block, &buffer));
        succeed(wr_mark_dirty(backend, buffer, 0));
        succeed(wr_unlock_buffer(backend, buffer));
        succeed(wr_unpin_buffer(backend, buffer));
    }
    succeed(wr_checkpoint(backend, NULL));
    succeed(wr_invalidate_range(backend, 0, BLOCKS - 3, 2));
    succeed(wr_invalidate_file(backend, 0));
    (void)wr_prefetch_blocks(backend, 0, (wr_block[]){1, 2, 50}, 3);
    succeed(wr_read_buffer(backend, 0, 7, &buffer));
    succeed(wr_unpin_buffer(backend, buffer));

    wr_block asked = 0;
    wr_stream_config scan = {
        .size = sizeof scan, .next_block = each_block_twice, .context = &asked};
    wr_stream *stream = NULL;
    succeed(wr_stream_begin(backend, &scan, memory, sizeof memory, &stream));
    for (int i = 0; i < 2 * BLOCKS; i++) {
        succeed(wr_stream_next(stream, &buffer, NULL));
        succeed(wr_lock_buffer(backend, buffer, WR_LOCK_SHARED));
        succeed(wr_unlock_buffer(backend, buffer));
        succeed(wr_unpin_buffer(backend, buffer));
    }
    wr_stream_end(stream);
    succeed(wr_truncate_file(backend, 0, BLOCKS - 2));
    succeed(wr_forget_file(backend, 0));
}

static unsigned long count_updates(int fd, wr_method method, uint32_t flags)
{
    static _Alignas(WR_REGION_ALIGNMENT) char region[4 << 20];
    wr_pool_config config = {.size = sizeof config,
                             .blocks = 32,
                             .block_size = BLOCK,
                             .max_backends = 1,
                             .method = method,
                             .flags = flags};
    wr_hooks hooks = {.size = sizeof hooks, .context = &fd, .locate = locate};
    wr_pool *pool = NULL;
    wr_backend *backend = NULL;
    succeed(wr_pool_create(&config, region, sizeof region, &pool, NULL));
    succeed(wr_backend_attach(pool, &hooks, &backend, NULL));
    updates = 0;
    work(backend);
    const unsigned long counted = updates;
    succeed(wr_backend_detach(backend));
    succeed(wr_pool_destroy(pool, NULL));
    return counted;
}

int main(int argc, char **argv)
{
    assert(argc == 3);
    const wr_method method = strcmp(argv[1], "sync") == 0 ? WR_METHOD_SYNC : WR_METHOD_IO_URING;
    const int fd = open(argv[2], O_RDWR | O_CREAT, 0600);
    printf("%lu\n", count_updates(fd, method, WR_POOL_LOCAL));
    printf("%lu\n", count_updates(fd, method, 0));
    return 0;
}
