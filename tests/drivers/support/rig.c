#include "rig.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

test_rig rig;

static atomic_uint stalled_reads;

/* Lets a stalled file hold up workers and inline reads as it does the kernel's ring. */
static int64_t perform_or_stall(void *context, const wr_io *io)
{
    (void)context;
    int64_t result = wr_perform_io(io);
    if (result != -ESPIPE || io->op != WR_OP_READ) {
        return result;
    }
    int pipe_end = dup(io->fd);
    atomic_fetch_add_explicit(&stalled_reads, 1, memory_order_relaxed);
    result = readv(pipe_end, io->pieces, (int)io->piece_count);
    result = result < 0 ? -errno : (result == 0 ? -EIO : result);
    atomic_fetch_sub_explicit(&stalled_reads, 1, memory_order_relaxed);
    EQUAL(close(pipe_end), 0);
    return result;
}

wr_hooks rig_hooks = {.size = sizeof rig_hooks, .locate = rig_locate, .perform = perform_or_stall};

void rig_await_stalls(void)
{
    while (wr_pool_method(rig.pool) != WR_METHOD_IO_URING) {
        wr_io_info ios[64];
        uint32_t count = wr_pool_ios(rig.pool, ios, COUNT_OF(ios));
        uint32_t submitted = 0;
        AT_MOST(count, COUNT_OF(ios));
        for (uint32_t i = 0; i < count; i++) {
            submitted += ios[i].op == WR_OP_READ && strcmp(ios[i].state, "submitted") == 0;
        }
        if (submitted <= atomic_load_explicit(&stalled_reads, memory_order_relaxed)) {
            return;
        }
        nap();
    }
}

int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    CHECK(listing != NULL);
    int count = 0;
    while (readdir(listing) != NULL) {
        count++;
    }
    EQUAL(closedir(listing), 0);
    return count;
}

int open_descriptors(void)
{
    return count_entries("/proc/self/fd");
}

int rig_locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    if (file >= RIG_FILES || rig.files[file].seed == 0) {
        return ENOENT;
    }
    extent->fd = rig.files[file].fd;
    extent->offset = block * rig.block_size;
    return 0;
}

wr_backend *rig_attach_with(int (*locate)(void *, wr_file, wr_block, wr_extent *), void *context)
{
    wr_hooks hooks = rig_hooks;
    hooks.context = context;
    hooks.locate = locate;
    wr_backend *backend = NULL;
    OK(wr_backend_attach(rig.pool, &hooks, &backend, NULL));
    return backend;
}

wr_backend *rig_attach(void)
{
    return rig_attach_with(rig_hooks.locate, rig_hooks.context);
}

void rig_open(wr_pool_config config)
{
    config.size = sizeof config;
    config.method = config.method != WR_METHOD_AUTO ? config.method : setting.method;
    config.block_size = config.block_size != 0 ? config.block_size : BLOCK;
    rig = (test_rig){.region_size = wr_pool_size(&config, NULL),
                     .block_size = config.block_size,
                     .descriptors_before = open_descriptors()};
    rig.region =
        mmap(NULL, rig.region_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(rig.region != MAP_FAILED);
    if (config.blocks <= 64) { /* it need not be zeroed; a large one is left so, for speed */
        memset(rig.region, 0xA5, rig.region_size);
    }
    OK(wr_pool_create(&config, rig.region, rig.region_size, &rig.pool, NULL));
    EQUAL(wr_pool_method(rig.pool), config.method);
    file_create(&rig.files[0], (uint64_t)FILE_BLOCKS * rig.block_size, 1);
    if (config.method == WR_METHOD_IO_URING) {
        rig_hooks.perform = NULL; /* or the case would not meet the ring */
    }
    rig.backend = rig_attach();
}

static void take_down(void)
{
    OK(wr_pool_destroy(rig.pool, NULL));
    EQUAL(munmap(rig.region, rig.region_size), 0);
    for (size_t i = 0; i < RIG_FILES; i++) {
        if (rig.files[i].seed != 0) {
            file_close(&rig.files[i]);
        }
    }
    EQUAL(open_descriptors(), rig.descriptors_before);
}

static void detach_and_find_nothing_held(void)
{
    OK(wr_backend_detach(rig.backend));
    EQUAL(census().backends, 0);
    EQUAL(census().pinned, 0);
    EQUAL(census().in_progress, 0);
    EQUAL(census().busy_handles, 0);
}

void rig_close(void)
{
    detach_and_find_nothing_held();
    take_down();
}

void rig_close_unsaved(void)
{
    detach_and_find_nothing_held();
    wr_pool_poison(rig.pool);
    take_down();
}

void rig_close_poisoned(void)
{
    OK(wr_backend_detach(rig.backend));
    take_down();
}

wr_stats stats(void)
{
    wr_stats totals = {.size = sizeof totals};
    wr_pool_stats(rig.pool, &totals);
    return totals;
}

wr_census census(void)
{
    wr_census counts = {.size = sizeof counts};
    wr_pool_census(rig.pool, &counts);
    return counts;
}

void check_page_of(wr_backend *backend, wr_buffer buffer, const test_file *file, wr_block block)
{
    uint64_t offset = block * rig.block_size;
    CHECK(offset < file->bytes);
    size_t length = file->bytes - offset < rig.block_size ? file->bytes - offset : rig.block_size;
    uint64_t expected[WR_MAX_BLOCK_SIZE / 8];
    file_contents(file->seed, offset, expected, rig.block_size);
    memset((char *)expected + length, 0, rig.block_size - length);
    CHECK(wr_buffer_is_valid(backend, buffer));
    EQUAL(wr_buffer_length(backend, buffer), length);
    CHECK(memcmp(wr_buffer_page(backend, buffer), expected, rig.block_size) == 0);
}

void check_page(wr_backend *backend, wr_buffer buffer, wr_file file, wr_block block)
{
    check_page_of(backend, buffer, &rig.files[file], block);
}

void read_and_check(wr_backend *backend, wr_file file, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(backend, file, block, &buffer));
    check_page(backend, buffer, file, block);
    OK(wr_unpin_buffer(backend, buffer));
}

wr_buffer pin(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_pin_buffer(backend, 0, block, &buffer));
    return buffer;
}

wr_read start_read(wr_backend *backend, wr_block first, uint32_t count)
{
    wr_read read;
    OK(wr_start_read_buffers(backend, &read, 0, first, count));
    return read;
}

wr_buffer claim(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = pin(backend, block);
    wr_start_result result = WR_IN_PROGRESS;
    OK(wr_start_buffer_io(backend, buffer, 0, NULL, &result));
    EQUAL(result, WR_READY_FOR_IO);
    return buffer;
}

void fill_claim(wr_backend *backend, wr_buffer buffer, wr_block block)
{
    file_contents(rig.files[0].seed, block * rig.block_size, wr_buffer_page(backend, buffer),
                  rig.block_size);
    OK(wr_terminate_buffer_io(backend, buffer, rig.block_size));
    OK(wr_unpin_buffer(backend, buffer));
}

void unpin_read(wr_backend *backend, const wr_read *read)
{
    for (uint32_t i = 0; i < read->count; i++) {
        OK(wr_unpin_buffer(backend, read->buffers[i]));
    }
}

void finish_read(wr_backend *backend, wr_read *read)
{
    OK(wr_wait_read_buffers(backend, read));
    EQUAL(read->done, read->count);
    for (uint32_t i = 0; i < read->count; i++) {
        check_page(backend, read->buffers[i], read->file, read->first + i);
    }
    unpin_read(backend, read);
}

bool is_explained(const wr_error *error)
{
    return error->operation != NULL && error->operation[0] != '\0' && error->reason != NULL &&
           error->reason[0] != '\0';
}

void check_last_error(const wr_backend *backend, wr_file file, wr_block block, int system_error)
{
    EQUAL(wr_last_error(backend)->file, file);
    EQUAL(wr_last_error(backend)->block, block);
    EQUAL(wr_last_error(backend)->system_error, system_error);
}
