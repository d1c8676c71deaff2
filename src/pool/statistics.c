/* Statistics and the listing of IO. They only read. */
#include <assert.h>
#include <string.h>

#include "aio/handle_word.h"
#include "pool/region.h"
#include "pool/sized.h"

static_assert(sizeof(wr_stats) == offsetof(wr_stats, hits) + WR_COUNTER_KINDS * sizeof(uint64_t),
              "wr_counter follows wr_stats");

void wr_pool_stats(const wr_pool *pool, wr_stats *stats)
{
    const wr_slot *slots = (const wr_slot *)wr_pool_at(pool, pool->layout.slots);
    uint64_t totals[WR_COUNTER_KINDS] = {0};
    wr_stats all;

    for (uint32_t slot = 0; slot < wr_slots_used(&pool->company); slot++) {
        for (uint32_t kind = 0; kind < WR_COUNTER_KINDS; kind++) {
            totals[kind] += wr_load64(&slots[slot].counters.values[kind], WR_RELAXED);
        }
    }
    memset(&all, 0, sizeof all);
    memcpy((char *)&all + offsetof(wr_stats, hits), totals, sizeof totals);
    wr_sized_export(stats, &all, sizeof all, WR_SIZE_THROUGH(wr_stats, transfers));
}

/* NULL unless it is in flight. */
static const char *flight_state(wr_handle_state state)
{
    switch (state) {
    case WR_HANDLE_DEFINED:
        return "defined";
    case WR_HANDLE_STAGED:
        return "staged";
    case WR_HANDLE_SUBMITTED:
        return "submitted";
    case WR_HANDLE_COMPLETED_IO:
        return "completing";
    default:
        return NULL;
    }
}

/* If the generation is the same afterwards, the fields were this use's (B7). If not, it is over. */
static bool observe_io(const wr_io_handle *handle, uint32_t index, wr_io_info *info)
{
    const wr_handle_word word = wr_handle_load(handle);
    uint64_t fields[WR_LISTED_FIELDS];

    if (flight_state(word.state) == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < WR_LISTED_FIELDS; i++) {
        /* Acquire: pairs with the stores in wr_aio_define. */
        fields[i] = wr_load64(&handle->listed[i], WR_ACQUIRE);
    }
    memset(info, 0, sizeof *info);
    info->ref.value = wr_pack_ref(index, word.generation);
    info->first = fields[WR_LISTED_FIRST];
    info->file = (wr_file)fields[WR_LISTED_FILE];
    info->blocks = (uint32_t)(fields[WR_LISTED_COUNT_AND_OP] >> 8);
    info->op = (wr_io_op)(fields[WR_LISTED_COUNT_AND_OP] & UINT8_MAX);
    info->state = flight_state(word.state);
    return wr_handle_load(handle).generation == word.generation;
}

uint32_t wr_pool_ios(const wr_pool *pool, wr_io_info *ios, uint32_t capacity)
{
    const wr_io_handle *handles = (const wr_io_handle *)wr_pool_at(pool, pool->layout.handles);
    uint32_t count = 0;
    wr_io_info info;

    for (uint32_t i = 0; i < wr_slots_used(&pool->company) * pool->config.depth; i++) {
        if (observe_io(&handles[i], i, &info) && count++ < capacity) {
            info.slot = i / pool->config.depth;
            ios[count - 1] = info;
        }
    }
    return count;
}
