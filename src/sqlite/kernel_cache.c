#include "sqlite/kernel_cache.h"

#include <errno.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* Well above a copy from the cache, and below most disks. A faster disk needs no prefetching. */
#define SLOW_READ_NS 15000U

bool kernel_cache_read(struct kernel_cache *cache, void *bytes, uint32_t amount, uint64_t offset)
{
    if (cache->must_time) {
        return false;
    }
    struct iovec piece = {bytes, amount};
    ssize_t done = preadv2(cache->fd, &piece, 1, (off_t)offset, RWF_NOWAIT);
    cache->must_time = done < 0 && errno != EAGAIN && errno != EIO && errno != EINTR;
    return done == (ssize_t)amount;
}

uint64_t kernel_cache_before(const struct kernel_cache *cache)
{
    struct timespec now = {0};
    if (cache->must_time) {
        clock_gettime(CLOCK_MONOTONIC, &now);
    }
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

bool kernel_cache_missed(struct kernel_cache *cache, uint64_t before, uint32_t amount)
{
    if (cache->must_time && kernel_cache_before(cache) - before <= SLOW_READ_NS + amount / 2) {
        return false;
    }
    cache->warm_streak = 0;
    return true;
}

bool kernel_cache_holds(struct kernel_cache *cache, uint64_t offset)
{
    char byte;
    if (kernel_cache_read(cache, &byte, 1, offset)) {
        return true;
    }
    uint64_t before = kernel_cache_before(cache);
    return cache->must_time && pread(cache->fd, &byte, 1, (off_t)offset) == 1 &&
           !kernel_cache_missed(cache, before, 1);
}
