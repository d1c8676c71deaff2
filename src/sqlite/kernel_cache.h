/* Tells reads that wait for the disk from those that the kernel's cache answers. */
#ifndef WAITREF_SQLITE_KERNEL_CACHE_H
#define WAITREF_SQLITE_KERNEL_CACHE_H

#include <stdbool.h>
#include <stdint.h>

struct kernel_cache {
    int fd;
    bool must_time;       /* the file system has no RWF_NOWAIT */
    uint64_t warm_streak; /* reads since the last that was seen to wait */
};

/* Telling costs a few percent of a warm read, so in a long streak of those only a sample is told.
 */
static inline bool kernel_cache_skip(struct kernel_cache *cache)
{
    cache->warm_streak++;
    return cache->warm_streak > 64 && cache->warm_streak % 11 != 0;
}

/* Reads all of the bytes if that needs no waiting. After false, the caller must read them. */
bool kernel_cache_read(struct kernel_cache *cache, void *bytes, uint32_t amount, uint64_t offset);

/* Call these around the read that follows. The second says whether it had to wait. */
uint64_t kernel_cache_before(const struct kernel_cache *cache);
bool kernel_cache_missed(struct kernel_cache *cache, uint64_t before, uint32_t amount);

/* Whether the byte at `offset` was cached. Asking brings it in. */
bool kernel_cache_holds(struct kernel_cache *cache, uint64_t offset);

#endif
