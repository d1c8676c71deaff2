#include "sqlite/kernel_cache.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* Well above a copy from the cache, and below most disks. A faster disk needs no prefetching. */
#define SLOW_READ_NS 10000U
#define SLEEPY_READS_TO_TRUST 4U
#define WAITS_TO_TRUST 2U
#define LONGEST_LULL 8U

uint64_t kernel_cache_before(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/*
 * A page fault or a busy machine makes a read slow too, but starts no IO. Where IO is not counted,
 * as under FUSE, only sleeping shows it; and a thread sleeps for many reasons, so that takes
 * longer.
 */
static bool has_signs_of_io(struct kernel_cache *cache)
{
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0) {
        return false;
    }
    bool has_read = usage.ru_inblock != cache->blocks_read;
    cache->sleepy_reads = usage.ru_nvcsw != cache->sleeps ? cache->sleepy_reads + 1 : 0;
    cache->blocks_read = usage.ru_inblock;
    cache->sleeps = usage.ru_nvcsw;
    return has_read || cache->sleepy_reads >= SLEEPY_READS_TO_TRUST;
}

void kernel_cache_init(struct kernel_cache *cache, int fd)
{
    *cache = (struct kernel_cache){.fd = fd};
    has_signs_of_io(cache);
}

bool kernel_cache_missed(struct kernel_cache *cache, uint64_t before, uint32_t amount)
{
    if (kernel_cache_before() - before <= SLOW_READ_NS + amount / 2) {
        cache->sleepy_reads = 0;
        return false;
    }
    /* Making sure costs 2% of a wait, so it is not done among other waits. */
    bool is_among_waits = cache->waits >= WAITS_TO_TRUST && cache->warm_streak <= LONGEST_LULL;
    if (!is_among_waits && !has_signs_of_io(cache)) {
        return false;
    }
    cache->waits = cache->warm_streak <= LONGEST_LULL ? cache->waits + 1 : 1;
    cache->warm_streak = 0;
    return true;
}

/* musl has preadv2 only since 1.2.5. The kernel takes the offset in two halves. */
static ssize_t read_without_waiting(int fd, const struct iovec *piece, off_t offset)
{
#ifdef RWF_NOWAIT
    return preadv2(fd, piece, 1, offset, RWF_NOWAIT);
#else
    const int nowait = 0x8;
    return syscall(SYS_preadv2, fd, piece, 1, (long)offset, (long)(offset >> 32), nowait);
#endif
}

bool kernel_cache_read(struct kernel_cache *cache, void *bytes, uint32_t amount, uint64_t offset)
{
    if (!cache->lacks_nowait) {
        struct iovec piece = {bytes, amount};
        ssize_t done = read_without_waiting(cache->fd, &piece, (off_t)offset);
        if (done >= 0 || errno == EAGAIN || errno == EIO || errno == EINTR) {
            return done == (ssize_t)amount;
        }
        cache->lacks_nowait = true;
    }
    return pread(cache->fd, bytes, amount, (off_t)offset) == (ssize_t)amount;
}

bool kernel_cache_holds(struct kernel_cache *cache, uint64_t offset)
{
    char byte;
    uint64_t before = kernel_cache_before();
    return kernel_cache_read(cache, &byte, 1, offset) && !kernel_cache_missed(cache, before, 1);
}
