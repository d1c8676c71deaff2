#include "core/packing.h"

#define HANDLE_STATE_MASK 0x07U
#define HANDLE_IN_RING 0x08U
#define HANDLE_WAITERS 0x10U
#define HANDLE_GENERATION_SHIFT 5
#define LOCK_EXCLUSIVE 0x01U
#define LOCK_WAITERS 0x02U
#define LOCK_RESERVED 0x04U
#define LOCK_DRAINING 0x08U
#define REF_GENERATION_SHIFT 20

uint64_t wr_pack_header(wr_header_word word)
{
    return (uint64_t)word.pins << 32 | word.flags;
}

wr_header_word wr_unpack_header(uint64_t packed)
{
    const wr_header_word word = {(uint32_t)(packed >> 32), (uint32_t)(packed & UINT32_MAX)};

    return word;
}

uint64_t wr_pack_handle(wr_handle_word word)
{
    return (word.generation & WR_MAX_GENERATION) << HANDLE_GENERATION_SHIFT |
           (word.waiters ? HANDLE_WAITERS : 0) | (word.in_ring ? HANDLE_IN_RING : 0) |
           (uint32_t)word.state;
}

wr_handle_word wr_unpack_handle(uint64_t packed)
{
    const wr_handle_word word = {packed >> HANDLE_GENERATION_SHIFT & WR_MAX_GENERATION,
                                 (wr_handle_state)(packed & HANDLE_STATE_MASK),
                                 (packed & HANDLE_IN_RING) != 0, (packed & HANDLE_WAITERS) != 0};

    return word;
}

uint64_t wr_pack_lock(wr_lock_word word)
{
    return (uint64_t)word.sharers << 32 | (word.waiters ? LOCK_WAITERS : 0) |
           (word.exclusive ? LOCK_EXCLUSIVE : 0) | (word.reserved ? LOCK_RESERVED : 0) |
           (word.draining ? LOCK_DRAINING : 0);
}

wr_lock_word wr_unpack_lock(uint64_t packed)
{
    const wr_lock_word word = {(uint32_t)(packed >> 32), (packed & LOCK_EXCLUSIVE) != 0,
                               (packed & LOCK_WAITERS) != 0, (packed & LOCK_RESERVED) != 0,
                               (packed & LOCK_DRAINING) != 0};

    return word;
}

uint64_t wr_pack_ref(uint32_t handle, uint64_t generation)
{
    return (generation & WR_MAX_GENERATION) << REF_GENERATION_SHIFT | (handle + 1);
}

uint32_t wr_ref_handle(uint64_t ref)
{
    return (uint32_t)(ref & WR_MAX_HANDLES) - 1;
}

uint64_t wr_ref_generation(uint64_t ref)
{
    return ref >> REF_GENERATION_SHIFT;
}
