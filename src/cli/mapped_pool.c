#include "mapped_pool.h"

#include <errno.h>
#include <sys/mman.h>

#include "complain.h"

enum {
    FEWEST_DEFAULT_BLOCKS = 1024,
    MOST_DEFAULT_BLOCKS = 16384,
    HUGE_PAGE = 2 << 20
};

bool complain_of_pool(const wr_error *error)
{
    char text[256];
    return complain("%s", wr_format_error(error, text, sizeof text));
}

static uint32_t default_blocks(uint64_t file_blocks)
{
    if (file_blocks < FEWEST_DEFAULT_BLOCKS) {
        return FEWEST_DEFAULT_BLOCKS;
    }
    return file_blocks < MOST_DEFAULT_BLOCKS ? (uint32_t)file_blocks : MOST_DEFAULT_BLOCKS;
}

/* Both are advice: a kernel that refuses either is only slower. */
static void advise(const mapped_pool *mapped, bool populate)
{
    (void)madvise(mapped->region, mapped->region_size, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
    if (populate) {
        (void)madvise(mapped->region, mapped->region_size, MADV_POPULATE_WRITE);
    }
#else
    (void)populate;
#endif
}

bool mapped_pool_create(mapped_pool *mapped, const common_options *common, uint64_t file_blocks,
                        uint64_t wanted_blocks)
{
    wr_pool_config config = {
        .size = sizeof config,
        .blocks = common->pool_blocks != 0 ? common->pool_blocks : default_blocks(file_blocks),
        .block_size = common->block_size,
        .max_backends = common->backends,
        .depth = common->depth,
        .combine = common->combine,
        .method = common->method,
    };
    wr_error error;
    size_t size = wr_pool_size(&config, &error);
    if (size == 0) {
        return complain_of_pool(&error);
    }
    /* The kernel aligns a mapping for huge pages only if its size is a multiple of theirs. */
    mapped->region_size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    mapped->region =
        mmap(NULL, mapped->region_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped->region == MAP_FAILED) {
        return complain_errno(errno, "cannot get %zu MiB for a pool of %u blocks (--pool-blocks)",
                              mapped->region_size >> 20, config.blocks);
    }
    /* Faulting memory in is set-up, and stays out of the timing when a pass may use all of it. */
    advise(mapped, wanted_blocks >= config.blocks && file_blocks >= config.blocks / 2);
    if (wr_pool_create(&config, mapped->region, size, &mapped->pool, &error) != WR_OK) {
        (void)munmap(mapped->region, mapped->region_size);
        return complain_of_pool(&error);
    }
    return true;
}

bool mapped_pool_destroy(mapped_pool *mapped)
{
    wr_error error;
    if (wr_pool_destroy(mapped->pool, &error) != WR_OK) {
        return complain_of_pool(&error);
    }
    (void)munmap(mapped->region, mapped->region_size);
    return true;
}
