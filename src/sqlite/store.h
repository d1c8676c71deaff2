/*
 * One connection's pool, as a read-only cache of prefetched bytes. It is made when first needed. A
 * failure in it is silent: SQLite then reads for itself, and meets the error or not as it would
 * have.
 */
#ifndef WAITREF_SQLITE_STORE_H
#define WAITREF_SQLITE_STORE_H

#include "sqlite/kernel_cache.h"
#include "sqlite/page.h"
#include "sqlite/settings.h"

/* Whatever the page size, which VACUUM can change and O_DIRECT may be unable to read. */
#define STORE_BLOCK_SIZE 4096U
/* The kernel cuts advice short at the disk's read-ahead size, and this is the usual one. */
#define STORE_LONGEST_ADVICE (128U << 10)

struct store {
    struct settings settings;
    struct geometry geometry;
    struct kernel_cache kernel;
    int pool_fd;
    const char *disabled; /* why it has no descriptors to use; or NULL */
    bool in_use;          /* something has been asked for since the last store_forget_all */
    bool advises; /* the method leaves prefetched pages in the kernel's cache, not in the pool */
    bool failed;  /* to start; it is tried again after the next store_forget_all */
    struct running *running; /* or NULL */
    size_t running_size;
    uint64_t advice_offset; /* of neighbouring pages that the kernel is yet to be told of */
    uint32_t advice_length;
    uint64_t in_kernel;  /* pages prefetched into its cache, and not yet read */
    uint64_t prefetched; /* pages */
    uint64_t advised;    /* bytes */
};

/* Whether reads in the order of the file are left to the kernel's own read-ahead. */
static inline bool store_trusts_kernel(const struct store *store)
{
    return store->settings.prefetch == PREFETCH_AUTO && !store->settings.direct;
}

/* Makes the pool if there is none. */
bool store_start(struct store *store, wr_error *error);

/* Blocks until no read is in flight. */
void store_stop(struct store *store);

/* Stops it for good. Nothing that it does later touches a descriptor. `why` is static text. */
void store_disable(struct store *store, const char *why);

/* NULL unless it has been started, by this process. */
const wr_pool *store_pool(const struct store *store);

/* Copies bytes that were prefetched, waiting for them if need be. After false, `bytes` is junk. */
bool store_read(struct store *store, void *bytes, uint32_t amount, uint64_t offset);

/* After these, nothing is delivered from a read that began before them. */
void store_forget_all(struct store *store);
void store_forget(struct store *store, uint32_t amount, uint64_t offset);

/* ---- For the look-ahead, which counts in pages, from 1. The geometry is known. -------------- */

/* Queues a page for prefetching. */
void store_ask(struct store *store, uint32_t page);

/* Starts reading as much of the queue as the pool has room for. */
void store_submit(struct store *store);

/* Reads a page for its hints, from wherever it is. */
bool store_load(struct store *store, uint32_t page, uint8_t *bytes);

/* Completes the pool's reads that have ended, so that store_load_now finds them. */
void store_collect(struct store *store);

/* Like store_load, but false if the pool or the kernel says that it would wait. That starts the
 * read. */
bool store_load_now(struct store *store, uint32_t page, uint8_t *bytes);

bool store_kernel_holds(struct store *store, uint32_t page);

/* Has the kernel start reading these bytes into its own cache. */
void store_advise(struct store *store, uint32_t amount, uint64_t offset);

#endif
