#include "mapped_pool.h"

#include <errno.h>
#include <sys/mman.h>

#include "complain.h"

#ifndef MADV_POPULATE_WRITE /* not every C library has these two */
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
    FEWEST_DEFAULT_BLOCKS = 1024,
    MOST_DEFAULT_BLOCKS = 16384,
    HUGE_PAGE_BITS = 21,
    HUGE_PAGE = 1 << HUGE_PAGE_BITS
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

/* Transparent huge pages need an aligned address, which the kernel does not pick for shared memory.
 */
static void *map_aligned(size_t size, int flags)
{
    char *room = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) {
        return MAP_FAILED;
    }
    size_t before = HUGE_PAGE - ((uintptr_t)room % HUGE_PAGE);
    (void)munmap(room, before);
    (void)munmap(room + before + size, HUGE_PAGE - before);
    return mmap(room + before, size, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0);
}

/* Shared memory is often denied transparent huge pages, so it first tries the reserved ones. */
static void *map_region(size_t size, bool shared)
{
    int flags = MAP_ANONYMOUS | (shared ? MAP_SHARED : MAP_PRIVATE);
    int reserved = flags | MAP_HUGETLB | HUGE_PAGE_BITS << MAP_HUGE_SHIFT;
    void *region = shared ? mmap(NULL, size, PROT_READ | PROT_WRITE, reserved, -1, 0) : MAP_FAILED;
    return region != MAP_FAILED ? region : map_aligned(size, flags);
}

/* All of it is advice: a kernel that refuses any is only slower. */
static void advise(const mapped_pool *mapped, bool populate)
{
    (void)madvise(mapped->region, mapped->region_size, MADV_HUGEPAGE);
    if (!populate) {
        return;
    }
    (void)madvise(mapped->region, mapped->region_size, MADV_POPULATE_WRITE);
    (void)madvise(mapped->region, mapped->region_size, MADV_COLLAPSE);
}

bool mapped_pool_create(mapped_pool *mapped, const common_options *common, uint64_t file_blocks,
                        uint64_t frames_filled)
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
    mapped->region_size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    mapped->region = map_region(mapped->region_size, common->processes);
    if (mapped->region == MAP_FAILED) {
        return complain_errno(errno, "cannot get %zu MiB for a pool of %u blocks (--pool-blocks)",
                              mapped->region_size >> 20, config.blocks);
    }
    /* Faulting memory in is set-up, and stays out of the timing when a run may use much of it. */
    advise(mapped, frames_filled >= config.blocks / 4);
    if (wr_pool_create(&config, mapped->region, size, &mapped->pool, &error) != WR_OK) {
        (void)munmap(mapped->region, mapped->region_size);
        return complain_of_pool(&error);
    }
    return true;
}

bool mapped_pool_destroy(mapped_pool *mapped, bool ok)
{
    if (!ok) {
        wr_pool_poison(mapped->pool);
    }
    wr_error error;
    if (wr_pool_destroy(mapped->pool, &error) != WR_OK) {
        return ok && complain_of_pool(&error);
    }
    (void)munmap(mapped->region, mapped->region_size);
    return ok;
}
