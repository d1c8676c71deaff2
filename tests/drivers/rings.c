/* Bulk-write rings, and the five conditions of eager eviction. */
#include <errno.h>

#include "support/write_rig.h"

enum {
    FRAMES = 8,
    ODD_ONE = 4
};

/* Blocks 0 to FRAMES - 1 are dirty in the ring, and covered by the log. */
static wr_buffer_ring *fill_ring(uint32_t flags)
{
    WRITE_RIG_OPEN(.blocks = 64);
    wr_buffer_ring *ring = use_new_ring(rig.backend, FRAMES, flags);
    load(rig.backend, 0, FRAMES);
    flush_whole_log();
    EQUAL(stats().writes, 0);
    return ring;
}

/* Evicts block 0. Releasing the file waits for the writes that went with it. */
static void evict_one(void)
{
    load(rig.backend, 100, 1);
    OK(wr_release_file(rig.backend, 0));
}

static void check_all_but_the_odd_one_are_written(void)
{
    evict_one();
    EQUAL(stats().log_flushes, 0);
    EQUAL(stats().blocks_written, FRAMES - 1);
    EQUAL(stats().writes, 2);
    EQUAL(count_on_disk(0, FRAMES), FRAMES - 1);
    CHECK(!is_on_disk(0, ODD_ONE));
}

CASE(eager_eviction_writes_the_whole_ring_at_once)
{
    fill_ring(WR_RING_WRITES);
    evict_one();
    EQUAL(count_on_disk(0, FRAMES), FRAMES);
    load(rig.backend, 101, FRAMES - 1);
    EQUAL(stats().writes, 1);
    EQUAL(census().valid, FRAMES);
    rig_close_unsaved();
}

CASE(lazy_eviction_writes_only_the_victim)
{
    fill_ring(WR_RING_WRITES | WR_RING_LAZY);
    evict_one();
    EQUAL(count_on_disk(0, FRAMES), 1);
    CHECK(is_on_disk(0, 0));
    EQUAL(census().valid, FRAMES);
    rig_close_unsaved();
}

SYNC_CASE(a_ring_that_is_not_for_writes_leaves_dirty_frames_to_the_pool)
{
    fill_ring(0);
    load(rig.backend, 100, FRAMES);
    EQUAL(stats().writes, 0);
    EQUAL(census().dirty, 2 * FRAMES);
    rig_close_unsaved();
}

CASE(eager_eviction_skips_a_clean_page)
{
    fill_ring(WR_RING_WRITES);
    write_block(rig.backend, ODD_ONE);
    evict_one();
    EQUAL(stats().blocks_written, FRAMES);
    EQUAL(stats().writes, 3);
    rig_close_unsaved();
}

CASE(eager_eviction_skips_a_pinned_page)
{
    fill_ring(WR_RING_WRITES);
    wr_buffer buffer = pin(rig.backend, ODD_ONE);
    check_all_but_the_odd_one_are_written();
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close_unsaved();
}

CASE(eager_eviction_skips_a_page_that_others_use)
{
    wr_buffer_ring *ring = fill_ring(WR_RING_WRITES);
    wr_use_buffer_ring(rig.backend, NULL);
    check_latest(rig.backend, 0, ODD_ONE);
    check_latest(rig.backend, 0, ODD_ONE);
    wr_use_buffer_ring(rig.backend, ring);
    check_all_but_the_odd_one_are_written();
    rig_close_unsaved();
}

CASE(eager_eviction_skips_a_page_that_the_log_does_not_cover)
{
    fill_ring(WR_RING_WRITES);
    change(rig.backend, 0, ODD_ONE);
    check_all_but_the_odd_one_are_written();
    rig_close_unsaved();
}

static wr_backend *intruder;
static wr_buffer intruded = WR_NO_BUFFER;
static void (*plain_before_write)(void *, wr_file, wr_block, void *);

/* Stands for another thread, which locks a page after it was chosen and before it is claimed. */
static void intrude(void *context, wr_file file, wr_block block, void *page)
{
    if (intruded == WR_NO_BUFFER) {
        intruded = pin(intruder, ODD_ONE);
        OK(wr_lock_buffer(intruder, intruded, WR_LOCK_EXCLUSIVE | WR_LOCK_TRY));
    }
    plain_before_write(context, file, block, page);
}

CASE(eager_eviction_skips_a_locked_page_without_waiting)
{
    WRITE_RIG_OPEN(.blocks = 64);
    intruder = rig.backend;
    plain_before_write = rig_hooks.before_write;
    rig_hooks.before_write = intrude;
    rig.backend = rig_attach();
    use_new_ring(rig.backend, FRAMES, WR_RING_WRITES);
    load(rig.backend, 0, FRAMES);
    flush_whole_log();
    check_all_but_the_odd_one_are_written();
    release(intruder, intruded);
    OK(wr_backend_detach(intruder));
    rig_close_unsaved();
}

CASE(the_log_is_flushed_for_the_victim_and_no_further)
{
    fill_ring(WR_RING_WRITES);
    SET(disk->log_durable, 0);
    evict_one();
    EQUAL(stats().log_flushes, 1);
    EQUAL(GET(disk->log_durable), 1);
    EQUAL(count_on_disk(0, FRAMES), 1);
    rig_close_unsaved();
}

CASE(a_neighbour_that_cannot_be_written_fails_only_its_own_eviction)
{
    fill_ring(WR_RING_WRITES);
    limit_file_size(ODD_ONE * BLOCK);
    load(rig.backend, 100, ODD_ONE);
    wr_buffer buffer = WR_NO_BUFFER;
    FAILS(rig.backend, wr_new_buffer(rig.backend, 0, 150, &buffer), WR_ERR_IO);
    check_last_error(rig.backend, 0, ODD_ONE, EFBIG);
    limit_file_size(UINT64_MAX);
    checkpoint_and_check(rig.backend);
    rig_close_unsaved();
}

static int (*plain_flush)(void *, wr_backend *, wr_log_position);

static int flush_everything(void *context, wr_backend *backend, wr_log_position position)
{
    (void)position;
    return plain_flush(context, backend, GET(disk->log_end));
}

/* As a real log does, this one flushes more than it is asked to. */
CASE(a_bulk_load_leaves_the_hot_set_alone_and_flushes_once_for_each_turn_of_the_ring)
{
    WRITE_RIG_OPEN(.blocks = 32);
    plain_flush = rig_hooks.flush_log;
    rig_hooks.flush_log = flush_everything;
    wr_backend *loader = rig_attach();
    for (wr_block block = 0; block < 24; block++) {
        check_latest(rig.backend, 0, block);
    }
    use_new_ring(loader, 1000, WR_RING_WRITES); /* cut to a quarter of the pool */
    load(loader, 40, 20 * FRAMES);
    EQUAL(stats().log_flushes, 19);
    EQUAL(stats().writes, 19);
    for (wr_block block = 0; block < 24; block++) {
        check_latest(rig.backend, 0, block);
    }
    EQUAL(stats().blocks_read, 24);
    OK(wr_backend_detach(loader));
    checkpoint_and_check(rig.backend);
    rig_close_unsaved();
}
