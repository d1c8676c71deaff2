/* Statistics and the census. They only read. */
#include <string.h>

#include "aio/handle_word.h"
#include "buffer/pool.h"
#include "os/sized.h"

static uint64_t total_of(const wr_pool *pool, wr_counter counter)
{
    const wr_slot *slots = (const wr_slot *)wr_pool_at(pool, pool->layout.slots);
    uint64_t total = 0;

    for (uint32_t i = 0; i < pool->config.max_backends; i++) {
        total += wr_load64(&slots[i].counters.values[counter], WR_RELAXED);
    }
    return total;
}

void wr_pool_stats(const wr_pool *pool, wr_stats *stats)
{
    wr_stats all;

    memset(&all, 0, sizeof all);
    all.hits = total_of(pool, WR_COUNT_HITS);
    all.joins = total_of(pool, WR_COUNT_JOINS);
    all.reads = total_of(pool, WR_COUNT_READS);
    all.blocks_read = total_of(pool, WR_COUNT_BLOCKS_READ);
    all.ios = total_of(pool, WR_COUNT_IOS);
    all.submissions = total_of(pool, WR_COUNT_SUBMISSIONS);
    all.retries = total_of(pool, WR_COUNT_RETRIES);
    all.io_errors = total_of(pool, WR_COUNT_IO_ERRORS);
    wr_sized_export(stats, &all, sizeof all);
}

void wr_pool_census(const wr_pool *pool, wr_census *census)
{
    const wr_header *headers = (const wr_header *)wr_pool_at(pool, pool->layout.headers);
    const wr_io_handle *handles = (const wr_io_handle *)wr_pool_at(pool, pool->layout.handles);
    wr_census all;

    memset(&all, 0, sizeof all);
    all.backends = (uint32_t)wr_load64(&pool->attached, WR_RELAXED);
    for (uint32_t i = 0; i < pool->config.blocks; i++) {
        const wr_header_word word = wr_header_load(&headers[i]);

        all.valid += (word.flags & WR_FLAG_VALID) != 0;
        all.pinned += word.pins != 0;
        all.in_progress += (word.flags & WR_FLAG_IN_PROGRESS) != 0;
    }
    for (uint32_t i = 0; i < pool->config.max_backends * pool->config.depth; i++) {
        const wr_handle_state state = wr_handle_load(&handles[i]).state;

        all.busy_handles += state != WR_HANDLE_IDLE && state != WR_HANDLE_COMPLETED_SHARED;
    }
    wr_sized_export(census, &all, sizeof all);
}
