#include "write_rig.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device.h"
#include "os/kernel.h"

static void replace_descriptor(wr_file file, const char *path, int flags)
{
    int fd = open(path, O_RDWR | flags);
    AT_LEAST(fd, 0);
    EQUAL(dup2(fd, rig.files[file].fd), rig.files[file].fd);
    EQUAL(close(fd), 0);
}

void reopen_file(wr_file file)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", rig.files[file].writable);
    replace_descriptor(file, path, setting.direct ? O_DIRECT : 0);
}

bool is_really_direct(wr_file file)
{
    wr_statx status;
    EQUAL(syscall(SYS_statx, rig.files[file].fd, "", AT_EMPTY_PATH, WR_STATX_DIOALIGN, &status), 0);
    return setting.direct && (status.stx_mask & WR_STATX_DIOALIGN) != 0 &&
           status.stx_dio_offset_align != 0;
}

void put_page(wr_backend *backend, wr_file file, wr_block block, char byte)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_new_buffer(backend, file, block, &buffer));
    memset(wr_buffer_page(backend, buffer), byte, BLOCK);
    release(backend, buffer);
}

char first_byte(wr_backend *backend, wr_file file, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(backend, file, block, &buffer));
    const char byte = *(char *)wr_buffer_page(backend, buffer);
    OK(wr_unpin_buffer(backend, buffer));
    return byte;
}

char stored_byte(int fd, wr_block block)
{
    _Alignas(BLOCK) char page[BLOCK];
    EQUAL(pread(fd, page, BLOCK, (off_t)(block * BLOCK)), BLOCK);
    return page[0];
}

void break_syncs(wr_file file)
{
    replace_descriptor(file, "/dev/null", 0);
}

/* A new file, since ext4 flushes one that was cut to nothing when it is closed. */
void add_file(wr_file file)
{
    if (rig.files[file].seed != 0) {
        file_close(&rig.files[file]);
    }
    file_create(&rig.files[file], 0, 1);
    EQUAL(ftruncate(rig.files[file].writable, (off_t)FILE_BLOCKS * BLOCK), 0);
    reopen_file(file);
}

void write_rig_open(wr_pool_config config)
{
    disk_install();
    rig_open(config);
    add_file(0);
}

void write_device_open(wr_pool_config config)
{
    disk_install();
    device_open(config);
    add_file(0);
}

uint64_t change_locked(wr_backend *backend, wr_buffer buffer, wr_file file, wr_block block)
{
    OK(wr_mark_dirty(backend, buffer, 0));
    /* Ordered as a real log's lock would order it, for a checkpoint that starts after the record.
     */
    uint64_t version = atomic_fetch_add(&disk->log_end, 1) + 1;
    page_fill(wr_buffer_page(backend, buffer), file, block, version);
    OK(wr_mark_dirty(backend, buffer, version));
    atomic_store_explicit(&disk->latest[file][block], version, memory_order_release);
    return version;
}

static wr_buffer lock_and_check(wr_backend *backend, wr_file file, wr_block block, uint32_t mode)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(backend, file, block, &buffer));
    OK(wr_lock_buffer(backend, buffer, mode));
    EQUAL(page_version(wr_buffer_page(backend, buffer), file, block),
          GET(disk->latest[file][block]));
    return buffer;
}

wr_buffer change_and_keep(wr_backend *backend, wr_file file, wr_block block)
{
    wr_buffer buffer = lock_and_check(backend, file, block, WR_LOCK_EXCLUSIVE);
    change_locked(backend, buffer, file, block);
    OK(wr_unlock_buffer(backend, buffer));
    return buffer;
}

void change(wr_backend *backend, wr_file file, wr_block block)
{
    OK(wr_unpin_buffer(backend, change_and_keep(backend, file, block)));
}

void release(wr_backend *backend, wr_buffer buffer)
{
    OK(wr_unlock_buffer(backend, buffer));
    OK(wr_unpin_buffer(backend, buffer));
}

void load(wr_backend *backend, wr_block first, uint32_t count)
{
    for (wr_block block = first; block < first + count; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        OK(wr_new_buffer(backend, 0, block, &buffer));
        change_locked(backend, buffer, 0, block);
        release(backend, buffer);
    }
}

void check_latest(wr_backend *backend, wr_file file, wr_block block)
{
    release(backend, lock_and_check(backend, file, block, WR_LOCK_SHARED));
}

bool is_on_disk(wr_file file, wr_block block)
{
    return version_on_disk(file, block) == GET(disk->latest[file][block]);
}

uint32_t count_on_disk(wr_block first, uint32_t count)
{
    uint32_t found = 0;
    for (wr_block block = first; block < first + count; block++) {
        found += GET(disk->latest[0][block]) != 0 && is_on_disk(0, block);
    }
    return found;
}

void checkpoint_and_check(wr_backend *backend)
{
    OK(wr_checkpoint(backend, NULL));
    EQUAL(census().dirty, 0);
    for (wr_file file = 0; file < RIG_FILES; file++) {
        for (wr_block block = 0; block < FILE_BLOCKS; block++) {
            uint64_t latest = GET(disk->latest[file][block]);
            CHECK(latest == 0 || is_on_disk(file, block));
            if (wr_pool_method(rig.pool) != WR_METHOD_IO_URING) {
                AT_LEAST(GET(disk->synced[file][block]), latest);
            }
        }
    }
}

void flush_whole_log(void)
{
    SET(disk->log_durable, GET(disk->log_end));
}

test_writer writer_begin(wr_backend *backend, uint32_t max_ios)
{
    wr_write_config config = {.size = sizeof config, .max_ios = max_ios};
    size_t size = wr_write_stream_size();
    test_writer writer = {.backend = backend, .memory = malloc(size)};
    OK(wr_write_stream_begin(backend, &config, writer.memory, size, &writer.stream));
    return writer;
}

wr_status writer_add(const test_writer *writer, wr_block block)
{
    wr_buffer buffer = pin(writer->backend, block);
    wr_status status = wr_write_stream_add(writer->stream, buffer);
    OK(wr_unpin_buffer(writer->backend, buffer));
    return status;
}

void writer_end(const test_writer *writer)
{
    wr_write_stream_end(writer->stream);
    free(writer->memory);
}

void start_writes(wr_backend *backend, wr_block first, uint32_t count)
{
    uint64_t writes = stats().writes;
    test_writer writer = writer_begin(backend, 0);
    wr_set_deadline(backend, WR_NEVER_WAIT);
    for (wr_block block = first; block < first + count; block++) {
        OK(writer_add(&writer, block));
    }
    wr_status status = wr_write_stream_finish(writer.stream);
    CHECK(status == WR_OK || status == WR_ERR_TIMEOUT);
    writer_end(&writer);
    AT_LEAST(stats().writes, writes + 1);
    if (wr_pool_method(rig.pool) != WR_METHOD_HOST) {
        wr_set_deadline(backend, WR_NO_DEADLINE);
    }
}

wr_buffer_ring *use_new_ring(wr_backend *backend, uint32_t frames, uint32_t flags)
{
    size_t size = wr_buffer_ring_size(frames);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    wr_buffer_ring *ring = NULL;
    OK(wr_buffer_ring_begin(backend, frames, flags, memory, size, &ring));
    wr_use_buffer_ring(backend, ring);
    return ring;
}

void change_block(wr_backend *backend, uint64_t argument)
{
    change(backend, 0, argument);
}

void write_block(wr_backend *backend, uint64_t argument)
{
    wr_buffer buffer = pin(backend, argument);
    OK(wr_write_buffer(backend, buffer));
    OK(wr_unpin_buffer(backend, buffer));
}

void checkpoint_task(wr_backend *backend, uint64_t argument)
{
    (void)argument;
    OK(wr_checkpoint(backend, NULL));
}
