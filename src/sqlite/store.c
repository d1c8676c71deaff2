#include "sqlite/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define QUEUE_BLOCKS 4096U
#define DEPTH 320U /* above the default window, so that a batch is submitted whole */
/* Making and ending a pool takes as long as several reads, so the first pages are only advised. */
#define PAGES_WITHOUT_POOL 256U
#define WORKERS 16U
#define HUGE_PAGE ((size_t)2 << 20)

/*
 * This heads the mapping that holds the pool, and a fork leaves the child all of it zeroed. So a
 * child never touches its parent's ring, threads or reads in flight: it finds no pool, and makes
 * one.
 */
struct running {
    wr_pool *pool;
    wr_backend *backend;
    uint32_t queued;
    wr_block queue[QUEUE_BLOCKS];
};

static wr_backend *backend_of(const struct store *store)
{
    return store->running ? store->running->backend : NULL;
}

const wr_pool *store_pool(const struct store *store)
{
    return store->running ? store->running->pool : NULL;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)file;
    extent->fd = ((const struct store *)context)->pool_fd;
    extent->offset = block * STORE_BLOCK_SIZE;
    return 0;
}

/*
 * Faulting the frames in one by one would take a twentieth of a scan of some thousand pages, so a
 * pool that is made for a long scan gets the huge pages that it fills. The kernel aligns a mapping
 * of whole ones.
 */
static bool map_region(struct store *store, size_t size, wr_error *error)
{
    size_t mapped = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *region = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region != MAP_FAILED) {
        store->running = region;
        store->running_size = mapped;
        if (store->prefetched >= PAGES_WITHOUT_POOL) {
            madvise(region, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
        }
        if (madvise(region, mapped, MADV_WIPEONFORK) == 0) {
            return true;
        }
    }
    *error = (wr_error){.status = WR_ERR_SYSTEM,
                        .system_error = errno,
                        .operation = "map the pool",
                        .reason = "the kernel refused",
                        .block = WR_NO_BLOCK,
                        .file = WR_NO_FILE};
    return false;
}

static bool make_pool(struct store *store, wr_error *error)
{
    const wr_pool_config config = {.size = sizeof config,
                                   .blocks = store->settings.pool_size / STORE_BLOCK_SIZE,
                                   .block_size = STORE_BLOCK_SIZE,
                                   .max_backends = 1,
                                   .max_files = 1,
                                   .depth = DEPTH,
                                   .method = store->settings.method,
                                   .workers = WORKERS};
    const wr_hooks hooks = {.size = sizeof hooks, .context = store, .locate = locate};
    const size_t head = (sizeof(struct running) / WR_REGION_ALIGNMENT + 1) * WR_REGION_ALIGNMENT;
    size_t size = wr_pool_size(&config, error);
    if (size == 0 || !map_region(store, head + size, error)) {
        return false;
    }
    struct running *running = store->running;
    return wr_pool_create(&config, (char *)running + head, size, &running->pool, error) == WR_OK &&
           wr_check_descriptor(running->pool, store->pool_fd, 0, error) == WR_OK &&
           wr_backend_attach(running->pool, &hooks, &running->backend, error) == WR_OK;
}

bool store_start(struct store *store, wr_error *error)
{
    if (backend_of(store)) {
        return true;
    }
    if (store->disabled) {
        *error = (wr_error){.status = WR_ERR_STATE,
                            .operation = "prefetch",
                            .reason = store->disabled,
                            .block = WR_NO_BLOCK,
                            .file = WR_NO_FILE};
        return false;
    }
    store_stop(store);
    store->failed = !make_pool(store, error);
    if (store->failed) {
        store_stop(store);
        return false;
    }
    store->advises = wr_pool_method(store->running->pool) == WR_METHOD_SYNC;
    return true;
}

void store_stop(struct store *store)
{
    struct running *running = store->running;
    if (!running) {
        return;
    }
    if (running->backend) {
        wr_backend_detach(running->backend);
    }
    if (running->pool) {
        wr_pool_destroy(running->pool, NULL);
    }
    munmap(running, store->running_size);
    store->running = NULL;
}

void store_disable(struct store *store, const char *why)
{
    store_stop(store);
    store->disabled = why;
    store->pool_fd = store->kernel.fd = -1;
    store->settings.prefetch = PREFETCH_OFF;
}

/* Anything but the first leaves the bytes as junk. */
enum copy {
    COPIED,
    NOT_IN_POOL,
    IN_FLIGHT
};

static enum copy copy_from_block(wr_backend *backend, uint8_t *bytes, uint32_t amount,
                                 uint64_t offset, bool may_wait)
{
    uint32_t start = offset % STORE_BLOCK_SIZE;
    enum copy outcome = NOT_IN_POOL;
    wr_buffer buffer;
    if (wr_pin_if_present(backend, 0, offset / STORE_BLOCK_SIZE, &buffer) != WR_OK) {
        return outcome;
    }
    if (!may_wait && !wr_buffer_is_valid(backend, buffer)) {
        outcome = IN_FLIGHT;
    } else if (wr_wait_buffer(backend, buffer) == WR_OK &&
               wr_buffer_length(backend, buffer) >= start + amount) {
        memcpy(bytes, (const uint8_t *)wr_buffer_page(backend, buffer) + start, amount);
        outcome = COPIED;
    }
    wr_unpin_buffer(backend, buffer);
    return outcome;
}

static enum copy copy_from_pool(struct store *store, void *bytes, uint32_t amount, uint64_t offset,
                                bool may_wait)
{
    wr_backend *backend = store->in_use && !store->advises ? backend_of(store) : NULL;
    enum copy outcome = backend ? COPIED : NOT_IN_POOL;
    for (uint32_t done = 0, part; outcome == COPIED && done < amount; done += part) {
        uint32_t room = STORE_BLOCK_SIZE - (offset + done) % STORE_BLOCK_SIZE;
        part = amount - done < room ? amount - done : room;
        outcome = copy_from_block(backend, (uint8_t *)bytes + done, part, offset + done, may_wait);
    }
    return outcome;
}

/* A pool that could not forget must not be used again. */
static void stop_unless_ok(struct store *store, wr_status status)
{
    if (status != WR_OK) {
        store_stop(store);
    }
}

void store_forget_all(struct store *store)
{
    if (store->in_use && backend_of(store)) {
        store->running->queued = 0;
        stop_unless_ok(store, wr_invalidate_file(backend_of(store), 0));
    }
    store->in_use = false;
    store->in_kernel = 0;
    store->failed = false;
}

void store_forget(struct store *store, uint32_t amount, uint64_t offset)
{
    if (store->in_use && backend_of(store)) {
        wr_block first = offset / STORE_BLOCK_SIZE;
        wr_block end = (offset + amount + STORE_BLOCK_SIZE - 1) / STORE_BLOCK_SIZE;
        stop_unless_ok(store, wr_invalidate_range(backend_of(store), 0, first, end - first));
    }
}

bool store_read(struct store *store, void *bytes, uint32_t amount, uint64_t offset)
{
    if (copy_from_pool(store, bytes, amount, offset, true) != COPIED) {
        return false;
    }
    /* SQLite caches it now. Kept as recently used, it would push out pages that are yet to be read.
     */
    if (amount >= STORE_BLOCK_SIZE) {
        store_forget(store, amount, offset);
    }
    return true;
}

static uint64_t offset_of(const struct store *store, uint32_t page)
{
    return (uint64_t)(page - 1) * store->geometry.page_size;
}

static void give_advice(struct store *store)
{
    if (store->advice_length > 0) {
        posix_fadvise(store->kernel.fd, (off_t)store->advice_offset, store->advice_length,
                      POSIX_FADV_WILLNEED);
        store->advice_length = 0;
    }
}

static void advise_page(struct store *store, uint32_t page)
{
    if (offset_of(store, page) != store->advice_offset + store->advice_length ||
        store->advice_length >= STORE_LONGEST_ADVICE) {
        give_advice(store);
        store->advice_offset = offset_of(store, page);
    }
    store->advice_length += store->geometry.page_size;
    store->in_kernel++;
    store->prefetched++;
}

void store_ask(struct store *store, uint32_t page)
{
    wr_error ignored;
    if (!store->running && store->prefetched < PAGES_WITHOUT_POOL && store_trusts_kernel(store) &&
        store->settings.method == WR_METHOD_AUTO) {
        advise_page(store, page);
        return;
    }
    if (store->failed || !store_start(store, &ignored)) {
        return;
    }
    struct running *running = store->running;
    uint64_t offset = offset_of(store, page);
    wr_block first = offset / STORE_BLOCK_SIZE;
    wr_block last = (offset + store->geometry.page_size - 1) / STORE_BLOCK_SIZE;
    if (running->queued + (last - first) >= QUEUE_BLOCKS) {
        return;
    }
    for (wr_block block = first; block <= last; block++) {
        if (running->queued == 0 || running->queue[running->queued - 1] != block) {
            running->queue[running->queued++] = block;
        }
    }
    store->in_use = true;
    store->in_kernel += store->advises;
    store->prefetched++;
}

void store_submit(struct store *store)
{
    struct running *running = store->running;
    give_advice(store);
    if (!running || running->queued == 0) {
        return;
    }
    uint32_t taken = wr_prefetch_blocks(running->backend, 0, running->queue, running->queued);
    running->queued -= taken;
    memmove(running->queue, running->queue + taken, running->queued * sizeof *running->queue);
}

bool store_load(struct store *store, uint32_t page, uint8_t *bytes)
{
    uint32_t size = store->geometry.page_size;
    uint64_t offset = offset_of(store, page);
    store_submit(store);
    return copy_from_pool(store, bytes, size, offset, true) == COPIED ||
           pread(store->kernel.fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

void store_collect(struct store *store)
{
    if (store->in_use && backend_of(store)) {
        wr_reap(backend_of(store));
    }
}

bool store_load_now(struct store *store, uint32_t page, uint8_t *bytes)
{
    uint32_t size = store->geometry.page_size;
    uint64_t offset = offset_of(store, page);
    enum copy outcome = copy_from_pool(store, bytes, size, offset, false);
    return outcome == NOT_IN_POOL ? kernel_cache_read(&store->kernel, bytes, size, offset)
                                  : outcome == COPIED;
}

bool store_kernel_holds(struct store *store, uint32_t page)
{
    return kernel_cache_holds(&store->kernel, offset_of(store, page));
}

void store_advise(struct store *store, uint32_t amount, uint64_t offset)
{
    posix_fadvise(store->kernel.fd, (off_t)offset, amount, POSIX_FADV_WILLNEED);
    store->advised += amount;
}
