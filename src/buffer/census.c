/* What the buffers and the handles hold now. It only reads. */
#include <string.h>

#include "aio/handle_word.h"
#include "buffer/header.h"
#include "pool/sized.h"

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
        all.dirty += (word.flags & WR_FLAG_DIRTY) != 0;
        all.locked += wr_load64(&headers[i].content_lock, WR_RELAXED) != 0;
    }
    for (uint32_t i = 0; i < wr_slots_used(&pool->company) * pool->config.depth; i++) {
        const wr_handle_state state = wr_handle_load(&handles[i]).state;

        all.busy_handles += state != WR_HANDLE_IDLE && state != WR_HANDLE_COMPLETED_SHARED;
    }
    wr_sized_export(census, &all, sizeof all, WR_SIZE_THROUGH(wr_census, locked));
}
