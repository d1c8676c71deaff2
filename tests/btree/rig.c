#include "rig.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

shared_rig *rig;

static void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    (void)file;
    extent->fd = rig->fd;
    extent->offset = block * BLOCK;
    return 0;
}

btree_user rig_attach(void)
{
    const wr_hooks hooks = {.size = sizeof hooks, .locate = locate};
    btree_user user = {.tree = &rig->tree};
    OK(wr_backend_attach(rig->pool, &hooks, &user.backend, NULL));
    return user;
}

btree_user rig_begin(void)
{
    const wr_pool_config config = {.size = sizeof config,
                                   .blocks = POOL_BLOCKS,
                                   .block_size = BLOCK,
                                   .max_backends = 6,
                                   .method = setting.method,
                                   .workers = 2};
    const size_t size = wr_pool_size(&config, NULL);
    rig = shared_memory(sizeof *rig);
    rig->fd = open(setting.directory, O_RDWR | O_TMPFILE | (setting.direct ? O_DIRECT : 0), 0600);
    AT_LEAST(rig->fd, 0);
    OK(wr_pool_create(&config, shared_memory(size), size, &rig->pool, NULL));
    const btree_user user = rig_attach();
    OK(btree_create(user, 0, FANOUT));
    return user;
}

void rig_end(btree_user user)
{
    wr_census census = {.size = sizeof census};
    OK(btree_checkpoint(user, 0));
    (void)file_check_tree();
    OK(wr_backend_detach(user.backend));
    wr_pool_census(rig->pool, &census);
    EQUAL(census.pinned + census.locked + census.dirty, 0);
    OK(wr_pool_destroy(rig->pool, NULL));
}

uint64_t rig_seed(void)
{
    const char *text = getenv("BTREE_SEED");
    return text == NULL ? 1 : strtoull(text, NULL, 10);
}
