/*
 * Seeded backends do anything at all to a small pool, and every page that they see is checked
 * against the shadow copy. The disk checks each write, and fails or tears some, as the log does its
 * flushes.
 */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/write_rig.h"

enum {
    FILES = 2,
    BLOCKS = 24,
    BACKENDS = 4,
    DEFAULT_STEPS = 250
};

typedef struct {
    wr_backend *backend;
    uint64_t random;
    wr_buffer_ring *rings[3];
    test_writer writer;
    bool alone;
} player;

static uint64_t below(player *self, uint64_t limit)
{
    return next_random(&self->random) % limit;
}

/* False for a failure that the disk or other backends may cause. */
static bool succeeds(const player *self, wr_status status)
{
    if (status == WR_ERR_IO || status == WR_ERR_LOG) {
        EQUAL(wr_last_error(self->backend)->system_error, EIO);
        AT_LEAST(GET(disk->trouble), 1);
    } else if (status != WR_ERR_POOL_FULL) {
        OK(status);
    }
    return status == WR_OK;
}

static bool take(const player *self, wr_file file, wr_block block, uint32_t mode, wr_buffer *buffer)
{
    if (!succeeds(self, wr_read_buffer(self->backend, file, block, buffer))) {
        return false;
    }
    OK(wr_lock_buffer(self->backend, *buffer, mode));
    EQUAL(page_version(wr_buffer_page(self->backend, *buffer), file, block),
          GET(disk->latest[file][block]));
    return true;
}

/* Holds up to three locks at once, taken in block order, and reads and evicts under them. */
static void lock_several(player *self, wr_file file, wr_block block)
{
    wr_buffer buffers[3];
    uint32_t held = 0;
    for (uint64_t wanted = 1 + below(self, 3); held < wanted && block < BLOCKS; held++) {
        uint32_t mode = below(self, 3) == 0 ? WR_LOCK_SHARED : WR_LOCK_EXCLUSIVE;
        if (!take(self, file, block, mode, &buffers[held])) {
            break;
        }
        if (mode == WR_LOCK_EXCLUSIVE) {
            change_locked(self->backend, buffers[held], file, block);
        }
        block += 1 + below(self, 3);
    }
    while (held > 0) {
        release(self->backend, buffers[--held]);
    }
}

static void renew(player *self, wr_file file, wr_block block)
{
    for (wr_block end = block + below(self, 6); block <= end && block < BLOCKS; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        if (succeeds(self, wr_new_buffer(self->backend, file, block, &buffer))) {
            change_locked(self->backend, buffer, file, block);
            release(self->backend, buffer);
        }
    }
}

static uint64_t latest_of(wr_file file, wr_block block)
{
    return atomic_load_explicit(&disk->latest[file][block], memory_order_acquire);
}

/* Others may be writing the block, and a read of the file could then be torn. */
static void check_written(const player *self, wr_file file, wr_block block, uint64_t version)
{
    if (setting.method != WR_METHOD_IO_URING) {
        AT_LEAST(GET(disk->written[file][block]), version);
    } else if (self->alone && version != 0) {
        AT_LEAST(version_on_disk(file, block), version);
    }
}

static void write_one(player *self, wr_file file, wr_block block)
{
    uint64_t version = latest_of(file, block);
    wr_buffer buffer = WR_NO_BUFFER;
    if (wr_pin_if_present(self->backend, file, block, &buffer) != WR_OK) {
        return;
    }
    if (below(self, 3) != 0) {
        succeeds(self, wr_write_stream_add(self->writer.stream, buffer));
    } else if (succeeds(self, wr_write_buffer(self->backend, buffer))) {
        check_written(self, file, block, version);
    }
    OK(wr_unpin_buffer(self->backend, buffer));
}

static void checkpoint(const player *self)
{
    uint64_t at_start[FILES][BLOCKS];
    for (size_t i = 0; i < FILES * BLOCKS; i++) {
        at_start[i / BLOCKS][i % BLOCKS] = latest_of(i / BLOCKS, i % BLOCKS);
    }
    if (!succeeds(self, wr_checkpoint(self->backend, NULL))) {
        return;
    }
    for (size_t i = 0; i < FILES * BLOCKS; i++) {
        uint64_t version = at_start[i / BLOCKS][i % BLOCKS];
        check_written(self, i / BLOCKS, i % BLOCKS, version);
        if (setting.method != WR_METHOD_IO_URING) {
            AT_LEAST(GET(disk->synced[i / BLOCKS][i % BLOCKS]), version);
        }
    }
}

/* A write that landed late would put a version where zeros are now expected. */
static void truncate_and_regrow(const player *self, wr_file file, wr_block blocks)
{
    OK(wr_truncate_file(self->backend, file, blocks));
    EQUAL(ftruncate(rig.files[file].writable, (off_t)(blocks * BLOCK)), 0);
    EQUAL(ftruncate(rig.files[file].writable, (off_t)BLOCKS * BLOCK), 0);
    OK(wr_truncate_file(self->backend, file, blocks));
    for (wr_block block = blocks; block < BLOCKS; block++) {
        SET(disk->latest[file][block], 0);
    }
}

static void take_a_step(player *self)
{
    wr_file file = (wr_file)below(self, FILES);
    wr_block block = below(self, BLOCKS);
    uint64_t choice = below(self, 100);
    if (choice < 45) {
        lock_several(self, file, block);
    } else if (choice < 60) {
        renew(self, file, block);
    } else if (choice < 80) {
        write_one(self, file, block);
    } else if (choice < 85) {
        wr_use_buffer_ring(self->backend, self->rings[below(self, COUNT_OF(self->rings))]);
    } else if (choice < 89) {
        const wr_block blocks[] = {block, (block + 1) % BLOCKS, below(self, BLOCKS)};
        wr_prefetch_blocks(self->backend, file, blocks, COUNT_OF(blocks));
    } else if (choice < 93) {
        succeeds(self, wr_clean_ahead(self->backend, (uint32_t)block, NULL));
    } else if (choice < 96) {
        succeeds(self, wr_write_stream_finish(self->writer.stream));
    } else if (choice < 98) {
        checkpoint(self);
    } else if (self->alone) {
        truncate_and_regrow(self, file, block);
    } else {
        (void)sched_yield();
    }
}

/* WRITE_STEPS=100000 in the environment makes a soak of it. */
static void play(wr_backend *backend, uint64_t seed, bool alone)
{
    player self = {.backend = backend, .random = seed, .alone = alone};
    self.rings[1] = use_new_ring(backend, 4, WR_RING_WRITES);
    self.rings[2] = use_new_ring(backend, 4, WR_RING_WRITES | WR_RING_LAZY);
    self.writer = writer_begin(backend, 1 + (uint32_t)(seed % 2));
    const char *steps = getenv("WRITE_STEPS");
    for (long left = steps != NULL ? strtol(steps, NULL, 10) : DEFAULT_STEPS; left > 0; left--) {
        take_a_step(&self);
    }
    writer_end(&self.writer);
    wr_use_buffer_ring(backend, NULL);
}

static void play_with_others(wr_backend *backend, uint64_t seed)
{
    play(backend, seed, false);
}

static void set_up(uint32_t blocks, uint32_t depth)
{
    WRITE_RIG_OPEN(.blocks = blocks, .depth = depth, .combine = 4, .workers = 2);
    add_file(1);
    SET(disk->pretend_to_sync, 1);
    SET(disk->trouble, 12);
}

static void check_the_end(void)
{
    SET(disk->trouble, 0);
    checkpoint_and_check(rig.backend);
    for (size_t i = 0; i < FILES * BLOCKS; i++) {
        CHECK(is_on_disk(i / BLOCKS, i % BLOCKS));
        check_latest(rig.backend, i / BLOCKS, i % BLOCKS);
    }
    AT_LEAST(stats().evictions, 50);
    EQUAL(census().locked, 0);
    rig_close();
}

CASE(one_backend_agrees_with_the_shadow_copy)
{
    set_up(16, 3);
    play(rig.backend, 1, true);
    check_the_end();
}

CASE(threads_agree_with_the_shadow_copy)
{
    set_up(10, 2);
    test_task tasks[BACKENDS];
    for (size_t i = 0; i < BACKENDS; i++) {
        task_start(&tasks[i], play_with_others, 10 + i);
    }
    for (size_t i = 0; i < BACKENDS; i++) {
        task_join(&tasks[i]);
    }
    check_the_end();
}

/* ThreadSanitizer lets a process start threads only if its parent had none. */
CASE(processes_agree_with_the_shadow_copy)
{
    set_up(24, 8);
    OK(wr_backend_detach(rig.backend));
    pid_t processes[BACKENDS - 1];
    for (size_t i = 0; i < COUNT_OF(processes); i++) {
        processes[i] = process_start(play_with_others, 20 + i);
    }
    for (size_t i = 0; i < COUNT_OF(processes); i++) {
        process_join(processes[i]);
    }
    rig.backend = rig_attach();
    check_the_end();
}
