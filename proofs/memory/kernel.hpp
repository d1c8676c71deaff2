/* The kernel's model: futexes, one file, and rings. */
#ifndef MEMORY_KERNEL_HPP
#define MEMORY_KERNEL_HPP

#include "checker.hpp"

constexpr uint32_t BLOCK_SIZE = 512;

/* A read fills in the two ends of a page. */
struct page {
    uint32_t block;
    unsigned char untouched[BLOCK_SIZE - 2 * sizeof(uint32_t)];
    uint32_t version;
};

struct kernel_settings {
    bool refuses_submissions; /* so that every read is done inline */
    unsigned failing_reads;   /* the first this many */
};

void reset_kernel(const kernel_settings &settings);

/* The whole file's. Nothing orders it but the library and the host. It ends the region. */
wr_atomic64 *file_version();

#endif
