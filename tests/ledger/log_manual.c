/* Calls the functions that docs/log.md shows. tests/test_examples.py links the two. */
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

#include "waitref.h"

#define REQUIRE(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))

enum {
    TABLE,
    LOG,
    BLOCK = 4096
};

typedef struct {
    wr_block block;
    uint64_t counter;
} record;

wr_status commit(wr_backend *backend, wr_log *log, record change);
wr_status recover(wr_backend *backend, const wr_replay_config *config, void *memory, size_t size);

static int files[2];
static wr_pool *pool;
static wr_log *the_log;
static wr_backend *backend;

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    extent->fd = files[file];
    extent->offset = block * BLOCK;
    return 0;
}

/* A new pool, which knows nothing of the last one's dirty pages. */
static void start(int log_mode)
{
    static _Alignas(WR_REGION_ALIGNMENT) char pool_region[4 << 20];
    static _Alignas(WR_REGION_ALIGNMENT) char log_region[2 << 20];
    const wr_pool_config config = {.size = sizeof config,
                                   .blocks = 16,
                                   .block_size = BLOCK,
                                   .max_backends = 1,
                                   .method = WR_METHOD_SYNC};
    const wr_log_config log_config = {.size = sizeof log_config, .file = LOG};
    const wr_hooks hooks = {.size = sizeof hooks, .locate = locate};

    files[LOG] = open("log", log_mode | O_CREAT, 0600);
    REQUIRE(files[LOG] >= 0);
    REQUIRE(wr_pool_create(&config, pool_region, sizeof pool_region, &pool, NULL) == WR_OK);
    REQUIRE(wr_log_create(pool, &log_config, log_region, sizeof log_region, &the_log, NULL) == 0);
    REQUIRE(wr_backend_attach(pool, &hooks, &backend, NULL) == WR_OK);
}

/* Detaching is refused while the backend holds a pin, or has a replay open. */
static void crash(void)
{
    REQUIRE(wr_backend_detach(backend) == WR_OK);
    wr_pool_poison(pool);
    REQUIRE(wr_pool_destroy(pool, NULL) == WR_OK);
    REQUIRE(close(files[LOG]) == 0);
}

static uint64_t counter_of(wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;

    REQUIRE(wr_read_buffer(backend, TABLE, block, &buffer) == WR_OK);
    const uint64_t counter = *(uint64_t *)wr_buffer_page(backend, buffer);

    REQUIRE(wr_unpin_buffer(backend, buffer) == WR_OK);
    return counter;
}

/* Each commit had a flush to itself, so each record starts a block of the log. */
static wr_next next_record(void *context, wr_replay_target *target, void *data)
{
    off_t *offset = context;
    record *change = data;

    if (pread(files[LOG], change, sizeof *change, *offset) != sizeof *change) {
        return WR_NEXT_END;
    }
    *offset += BLOCK;
    target->block = change->block;
    return WR_NEXT_BLOCK;
}

static wr_status recover_from_the_start(void)
{
    static _Alignas(max_align_t) char memory[1 << 20];
    off_t offset = 0;
    const wr_replay_config config = {.size = sizeof config,
                                     .next_record = next_record,
                                     .context = &offset,
                                     .data_size = sizeof(record)};

    return recover(backend, &config, memory, sizeof memory);
}

int main(void)
{
    files[TABLE] = open("table", O_RDWR | O_CREAT, 0600);
    REQUIRE(files[TABLE] >= 0 && ftruncate(files[TABLE], 2 * BLOCK) == 0);

    start(O_RDONLY); /* so that the append fails */
    REQUIRE(commit(backend, the_log, (record){0, 5}) == WR_ERR_ARGUMENT);
    REQUIRE(counter_of(0) == 0);
    crash();

    start(O_RDWR);
    REQUIRE(commit(backend, the_log, (record){0, 7}) == WR_OK);
    REQUIRE(commit(backend, the_log, (record){1, 8}) == WR_OK);
    REQUIRE(commit(backend, the_log, (record){2, 9}) == WR_ERR_END_OF_FILE);
    crash();

    start(O_RDWR);
    REQUIRE(counter_of(0) == 0);
    REQUIRE(recover_from_the_start() == WR_OK);
    REQUIRE(counter_of(0) == 7 && counter_of(1) == 8);
    crash();

    REQUIRE(ftruncate(files[TABLE], BLOCK) == 0); /* so that the second record fails */
    start(O_RDWR);
    REQUIRE(recover_from_the_start() == WR_ERR_END_OF_FILE);
    crash();
    return 0;
}
