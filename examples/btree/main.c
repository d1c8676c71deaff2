/* A tour of the tree: some processes fill it through a small pool, and then their parent tidies. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "btree.h"

enum {
    BLOCK_SIZE = 4096,
    POOL_BLOCKS = 128,
    WRITERS = 4,
    KEYS = 100000,
    SCRAMBLE = 7, /* has no factor in common with KEYS, so each key comes once */
    PATIENCE_NS = 1000000,
    BLOCKS_PER_SECOND = 2000
};

static void check(wr_status status, const wr_error *error)
{
    char text[256];

    if (status < 0) {
        errx(1, "%s", wr_format_error(error, text, sizeof text));
    }
}
#define MUST(call) check(call, wr_last_error(user.backend))

static void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED) {
        err(1, "mmap");
    }
    return memory;
}

static int locate(void *fd, wr_file file, wr_block block, wr_extent *extent)
{
    (void)file;
    extent->fd = *(int *)fd;
    extent->offset = block * BLOCK_SIZE;
    return 0;
}

static btree_user attach(wr_pool *pool, btree *tree, int *fd)
{
    const wr_hooks hooks = {.size = sizeof hooks, .context = fd, .locate = locate};
    btree_user user = {.tree = tree};
    wr_error error;

    check(wr_backend_attach(pool, &hooks, &user.backend, &error), &error);
    return user;
}

/* Inserts this writer's share of the keys, and deletes the odd ones again. */
static void write_share(btree_user user, uint64_t writer)
{
    for (uint64_t i = writer; i < KEYS; i += WRITERS) {
        const uint64_t key = i * SCRAMBLE % KEYS;
        bool done = false;

        MUST(btree_insert(user, key, key * key, &done));
    }
    for (uint64_t i = writer; i < KEYS; i += WRITERS) {
        const uint64_t key = i * SCRAMBLE % KEYS;
        bool done = false;

        MUST(key % 2 == 1 ? btree_delete(user, key, &done) : WR_OK);
    }
}

static void fill(wr_pool *pool, btree *tree, int *fd)
{
    for (uint64_t writer = 0; writer < WRITERS; writer++) {
        const pid_t child = fork();

        if (child < 0) {
            err(1, "fork");
        }
        if (child == 0) {
            const btree_user user = attach(pool, tree, fd);

            write_share(user, writer);
            MUST(wr_backend_detach(user.backend));
            _exit(0);
        }
    }
    for (int status = 0; wait(&status) > 0;) {
        if (status != 0) {
            wr_pool_poison(pool);
            errx(1, "a writer failed");
        }
    }
}

static void show_oldest_needed(btree_user user, const char *when)
{
    wr_log_position oldest = 0;

    MUST(btree_oldest_needed(user, &oldest));
    printf("after %s, a log could be trimmed to change %" PRIu64 " of %" PRIu64 "\n", when, oldest,
           atomic_load(&user.tree->position));
}

static void tidy(btree_user user)
{
    btree_cursor cursor = btree_scan(user, 10, 15);
    btree_vacuumed vacuumed;
    uint64_t key = 0;
    uint64_t value = 0;
    wr_status status;

    while ((status = btree_next(&cursor, &key, &value)) == WR_OK) {
        printf("%" PRIu64 " -> %" PRIu64 "\n", key, value);
    }
    MUST(status);
    MUST(btree_checkpoint(user, BLOCKS_PER_SECOND));
    show_oldest_needed(user, "a checkpoint");
    MUST(btree_vacuum(user, PATIENCE_NS, &vacuumed));
    printf("vacuumed %" PRIu64 " entries\n", vacuumed.removed);
    show_oldest_needed(user, "the vacuum"); /* eviction has written most of its changes */
    MUST(btree_checkpoint(user, 0));
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        errx(2, "usage: btree NEW-FILE");
    }
    int fd = open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0600);

    if (fd < 0) {
        err(1, "%s", argv[1]);
    }
    const wr_pool_config config = {
        .size = sizeof config, .blocks = POOL_BLOCKS, .block_size = BLOCK_SIZE};
    const size_t size = wr_pool_size(&config, NULL);
    btree *tree = shared_memory(sizeof *tree);
    wr_pool *pool = NULL;
    wr_error error;

    check(wr_pool_create(&config, shared_memory(size), size, &pool, &error), &error);
    const btree_user user = attach(pool, tree, &fd);

    MUST(btree_create(user, 0, 0));
    fill(pool, tree, &fd);
    tidy(user);
    MUST(wr_backend_detach(user.backend));
    check(wr_pool_destroy(pool, &error), &error);
    return 0;
}
