/*
 * Tells reads that wait for the disk from those that the kernel's cache answers. It goes by the
 * time taken. RWF_NOWAIT alone would not do: a virtual disk often finishes the read that such a
 * call starts before the call returns.
 */
#ifndef WAITREF_SQLITE_KERNEL_CACHE_H
#define WAITREF_SQLITE_KERNEL_CACHE_H

#include <stdbool.h>
#include <stdint.h>

struct kernel_cache {
    int fd;
    bool lacks_nowait;        /* the file system has no RWF_NOWAIT */
    uint64_t warm_streak;     /* reads since the last that was seen to wait */
    uint64_t waits;           /* seen lately, with few reads between them */
    uint64_t sleepy_reads;    /* slow ones in a row, before each of which the thread has slept */
    long blocks_read, sleeps; /* the thread's counts, when they were last looked at */
};

void kernel_cache_init(struct kernel_cache *cache, int fd);

/* Telling costs a few percent of a warm read, so in a long streak of those only a sample is told.
 */
static inline bool kernel_cache_skip(struct kernel_cache *cache)
{
    cache->warm_streak++;
    return cache->warm_streak > 64 && cache->warm_streak % 11 != 0;
}

/* Call these around a read. The second says whether it had to wait. */
uint64_t kernel_cache_before(void);
bool kernel_cache_missed(struct kernel_cache *cache, uint64_t before, uint32_t amount);

/* Reads all of the bytes, unless the kernel says that this would wait. Asking brings them in. */
bool kernel_cache_read(struct kernel_cache *cache, void *bytes, uint32_t amount, uint64_t offset);

/* Whether the byte at `offset` was cached. Asking brings it in. */
bool kernel_cache_holds(struct kernel_cache *cache, uint64_t offset);

#endif
