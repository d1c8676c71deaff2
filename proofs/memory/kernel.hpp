/* The kernel's model: futexes, threads, memory, one disk, and rings. */
#ifndef MEMORY_KERNEL_HPP
#define MEMORY_KERNEL_HPP

#include "checker.hpp"
#include "waitref.h"

constexpr uint32_t BLOCK_SIZE = 512;
constexpr uint32_t DISK_BLOCKS = 16;
constexpr uint32_t SEGMENT_BLOCKS = 4; /* that one descriptor, and so one sync, covers */
constexpr size_t BACKEND_SIZE = 8192;  /* without its copies of pages, which no scenario makes */

/* IO touches only the named fields. */
struct page {
    uint32_t block; /* of the disk */
    uint32_t checksum;
    unsigned char untouched[BLOCK_SIZE - 3 * sizeof(uint32_t)];
    uint32_t version;
};

struct region_contents {
    unsigned char pool[20 * WR_REGION_ALIGNMENT];
    unsigned char logs[2][2 * WR_REGION_ALIGNMENT];
    unsigned char first_backend[BACKEND_SIZE]; /* if other threads complete its IO */
    page transferred;
    wr_atomic64 file_version; /* of unwritten blocks; only the library and the host order it */
    wr_atomic64 thread_ended[MOST_THREADS];
};

inline region_contents &checked()
{
    static_assert(sizeof(region_contents) <= REGION_SIZE);
    return *reinterpret_cast<region_contents *>(region);
}

struct kernel_settings {
    wr_method method;
    bool refuses_submissions; /* so that all IO is done inline */
    unsigned failing_reads;   /* the first this many */
    bool loses_a_write;       /* the first sync reports that, whoever's it is */
};

constexpr kernel_settings RING = {WR_METHOD_IO_URING, false, 0};
constexpr kernel_settings INLINE = {WR_METHOD_IO_URING, true, 0};
constexpr kernel_settings RING_FAILS = {WR_METHOD_IO_URING, false, 1};
constexpr kernel_settings INLINE_FAILS = {WR_METHOD_IO_URING, true, 1};
constexpr kernel_settings RING_LOSES = {WR_METHOD_IO_URING, false, 0, true};
constexpr kernel_settings INLINE_LOSES = {WR_METHOD_IO_URING, true, 0, true};
constexpr kernel_settings WORKERS = {WR_METHOD_WORKER, false, 0};
constexpr kernel_settings HOSTS_OWN = {WR_METHOD_HOST, false, 0};

void reset_kernel(const kernel_settings &settings);

/* The versions that have reached it, or 0. It is outside the region, and orders nothing. */
struct disk_state {
    uint32_t written[DISK_BLOCKS];
    uint32_t durable[DISK_BLOCKS];
    uint64_t logged; /* no later version of a page may be written */
};

extern disk_state disk;

/* Defined by process.cpp, for reset_kernel. */
void reset_process(bool watch_first_backend);

#endif
