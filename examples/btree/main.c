/* Four processes fill a tree through a small pool. Then their parent scans and vacuums it. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "btree.h"

enum {
    TREE_FILE = 0,
    BLOCK_SIZE = 4096,
    POOL_BLOCKS = 128,
    WRITERS = 4,
    KEYS = 100000,
    SCRAMBLE = 7, /* has no factor in common with KEYS, so each key comes once */
    PATIENCE_NS = 1000000,
    BLOCKS_PER_SECOND = 2000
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

static void must(btree_user user, wr_status status)
{
    check(status, wr_last_error(user.backend));
}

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

        must(user, btree_insert(user, key, key * key, &done));
    }
    for (uint64_t i = writer; i < KEYS; i += WRITERS) {
        const uint64_t key = i * SCRAMBLE % KEYS;
        bool done = false;

        if (key % 2 == 1) {
            must(user, btree_delete(user, key, &done));
        }
    }
}

/* A writer that dies may leave locks held. Poisoning the pool ends the others' waits for them. */
static void wait_for_writers(wr_pool *pool)
{
    bool failed = false;
    int status = 0;

    while (wait(&status) > 0) {
        if (WIFSIGNALED(status)) {
            warnx("a writer was ended by a signal: %s", strsignal(WTERMSIG(status)));
        }
        if (status != 0) {
            wr_pool_poison(pool);
            failed = true;
        }
    }
    if (errno != ECHILD) {
        err(1, "wait");
    }
    if (failed) {
        errx(1, "a writer failed");
    }
}

static void fill(wr_pool *pool, btree *tree, int *fd)
{
    /* If we were started with SIGCHLD ignored, wait would not report a writer's end. */
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR) {
        err(1, "signal");
    }
    for (uint64_t writer = 0; writer < WRITERS; writer++) {
        const pid_t child = fork();

        if (child < 0) {
            wr_pool_poison(pool); /* stops the writers that have started */
            err(1, "fork");
        }
        if (child == 0) {
            const btree_user user = attach(pool, tree, fd);

            write_share(user, writer);
            must(user, wr_backend_detach(user.backend));
            _exit(0);
        }
    }
    wait_for_writers(pool);
}

static void show_oldest_needed(btree_user user, const char *when)
{
    wr_log_position oldest = 0;

    must(user, btree_oldest_needed(user, &oldest));
    printf("after %s, a log could be trimmed to change %" PRIu64 " of %" PRIu64 "\n", when, oldest,
           atomic_load(&user.tree->position));
}

static void scan_and_vacuum(btree_user user)
{
    btree_cursor cursor = btree_scan(user, 10, 15);
    btree_vacuumed vacuumed;
    uint64_t key = 0;
    uint64_t value = 0;
    wr_status status;

    while ((status = btree_next(&cursor, &key, &value)) == WR_OK) {
        printf("%" PRIu64 " -> %" PRIu64 "\n", key, value);
    }
    must(user, status);
    must(user, btree_checkpoint(user, BLOCKS_PER_SECOND));
    show_oldest_needed(user, "a checkpoint");
    must(user, btree_vacuum(user, PATIENCE_NS, &vacuumed));
    printf("vacuumed %" PRIu64 " entries\n", vacuumed.removed);
    show_oldest_needed(user, "the vacuum"); /* eviction has written most of its changes */
    must(user, btree_checkpoint(user, 0));
}

static wr_pool *make_pool(void)
{
    const wr_pool_config config = {
        .size = sizeof config, .blocks = POOL_BLOCKS, .block_size = BLOCK_SIZE};
    wr_error error;
    const size_t size = wr_pool_size(&config, &error);
    wr_pool *pool = NULL;

    if (size == 0) {
        fail(&error);
    }
    check(wr_pool_create(&config, shared_memory(size), size, &pool, &error), &error);
    return pool;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        errx(2, "usage: btree NEW-FILE");
    }
    /* If standard output is closed, the tree's file would get its number, and then its text. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
        err(1, "standard output");
    }
    int fd = open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0600);

    if (fd < 0) {
        err(1, "%s", argv[1]);
    }
    wr_pool *pool = make_pool();
    btree *tree = shared_memory(sizeof *tree);
    wr_error error;

    check(wr_check_descriptor(pool, fd, 0, &error), &error);
    const btree_user user = attach(pool, tree, &fd);

    must(user, btree_create(user, TREE_FILE, btree_max_fanout(BLOCK_SIZE)));
    fill(pool, tree, &fd);
    scan_and_vacuum(user);
    must(user, wr_backend_detach(user.backend));
    check(wr_pool_destroy(pool, &error), &error);
    if (close(fd) != 0) {
        err(1, "closing %s", argv[1]);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        err(1, "standard output");
    }
    return 0;
}
