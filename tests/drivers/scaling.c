/* A call costs what its own work costs, and still does all of it. Work is counted, not timed. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/device.h"
#include "support/gate.h"
#include "support/script.h"

/* ---- Files in segments ---------------------------------------------------------------------- */

enum {
    SMALL_BLOCK = 512,
    SEGMENT = 1024, /* blocks */
    MOST_SEGMENTS = 600,
    WIDE = 300,
    FEW = 8
};

static const uint64_t FAR = 1ULL << 32;

/* Nothing is stored: each has a descriptor of its own, and counts what reaches it. */
typedef struct {
    uint64_t number;
    int fd;
    shared_word writes;
    shared_word covered; /* writes that had ended when a sync began */
    shared_word syncs;
} segment;

static struct {
    segment segments[MOST_SEGMENTS];
    uint32_t count;
    bool dense; /* segments that were not added exist too, and share two descriptors */
    int spare[2];
    shared_word locates;
    shared_word syncs;
    void (*before_write)(void);
    void (*during_sync)(void);
} store;

static int new_descriptor(void)
{
    const int fd = memfd_create("segment", 0);
    AT_LEAST(fd, 0);
    return fd;
}

static segment *find_segment(uint64_t number)
{
    for (segment *each = store.segments; each < store.segments + store.count; each++) {
        if (each->number == number) {
            return each;
        }
    }
    return NULL;
}

static void add_segment(uint64_t number)
{
    CHECK(store.count < MOST_SEGMENTS);
    store.segments[store.count++] = (segment){.number = number, .fd = new_descriptor()};
}

static int locate_segment(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context, (void)file;
    AT_MOST(BUMP(store.locates), 200000); /* or a walk from 0 to FAR would take the time limit */
    const segment *found = find_segment(block / SEGMENT);
    extent->blocks = SEGMENT - (block % SEGMENT);
    extent->offset = (found != NULL ? block % SEGMENT : block) * SMALL_BLOCK;
    extent->fd = found != NULL ? found->fd : store.spare[block / SEGMENT % 2];
    return found != NULL || store.dense ? 0 : ENOENT;
}

static int64_t count_io(void *context, const wr_io *io)
{
    (void)context;
    segment unlisted = {0};
    segment *target = &unlisted;
    for (uint32_t i = 0; i < store.count; i++) {
        target = store.segments[i].fd == io->fd ? &store.segments[i] : target;
    }
    if (io->op == WR_OP_SYNC) {
        SET(target->covered, GET(target->writes));
        (void)BUMP(target->syncs);
        (void)BUMP(store.syncs);
        if (store.during_sync != NULL) {
            store.during_sync();
        }
    } else if (io->op == WR_OP_WRITE || io->op == WR_OP_ALLOCATE) {
        if (store.before_write != NULL) {
            store.before_write();
        }
        (void)BUMP(target->writes);
    }
    return io->op == WR_OP_READ || io->op == WR_OP_WRITE ? (int64_t)io->length : 0;
}

/* Segments 0 to `width` - 1 exist, and so does FAR. */
static void open_flagged_store(uint32_t frames, uint32_t width, uint32_t flags)
{
    rig_hooks.locate = locate_segment;
    rig_hooks.perform = count_io;
    RIG_OPEN(.blocks = frames, .block_size = SMALL_BLOCK, .max_files = 4, .workers = 2,
             .flags = flags);
    store.spare[0] = new_descriptor(), store.spare[1] = new_descriptor();
    for (uint64_t number = 0; number < width; number++) {
        add_segment(number);
    }
    add_segment(FAR);
}

static void open_store(uint32_t frames, uint32_t width)
{
    open_flagged_store(frames, width, 0);
}

static void close_store(void)
{
    OK(wr_release_file(rig.backend, 0));
    for (; store.count > 0; store.count--) {
        EQUAL(close(store.segments[store.count - 1].fd), 0);
    }
    CHECK(close(store.spare[0]) == 0 && close(store.spare[1]) == 0);
    rig_close_unsaved();
}

static wr_buffer dirty_and_keep(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_new_buffer(backend, 0, block, &buffer));
    OK(wr_unlock_buffer(backend, buffer));
    return buffer;
}

static void dirty_block(wr_backend *backend, wr_block block)
{
    OK(wr_unpin_buffer(backend, dirty_and_keep(backend, block)));
}

static void dirty_segment(wr_backend *backend, uint64_t number)
{
    dirty_block(backend, (number * SEGMENT) + (number % SEGMENT));
}

static void checkpoint_covers_every_write(wr_backend *backend)
{
    OK(wr_checkpoint(backend, NULL));
    EQUAL(census().dirty, 0);
    for (uint32_t i = 0; i < store.count; i++) {
        EQUAL(GET(store.segments[i].covered), GET(store.segments[i].writes));
    }
}

/* Each of `scattered` dirty pages needs a write, and so a lookup, of its own. */
static void scattered_checkpoint_costs(uint64_t scattered, uint64_t fewest_syncs,
                                       uint64_t most_syncs)
{
    SET(store.locates, 0);
    SET(store.syncs, 0);
    checkpoint_covers_every_write(rig.backend);
    AT_LEAST(GET(store.syncs), fewest_syncs);
    AT_MOST(GET(store.syncs), most_syncs);
    AT_MOST(GET(store.locates), scattered + (FEW * most_syncs));
}

static void checkpoint_costs(uint64_t fewest_syncs, uint64_t most_syncs)
{
    scattered_checkpoint_costs(0, fewest_syncs, most_syncs);
}

RINGLESS_CASE(a_checkpoint_syncs_only_the_segments_written_since_the_last)
{
    open_store(16, WIDE);
    for (uint64_t number = 0; number < WIDE; number++) {
        dirty_segment(rig.backend, number);
    }
    checkpoint_covers_every_write(rig.backend);
    checkpoint_costs(0, 0);
    dirty_segment(rig.backend, WIDE / 2);
    checkpoint_costs(1, 1);
    dirty_segment(rig.backend, 0);
    dirty_segment(rig.backend, WIDE - 1);
    checkpoint_costs(2, 2);
    for (wr_block block = 0; block < SEGMENT; block += 7) {
        dirty_block(rig.backend, SEGMENT + block);
    }
    scattered_checkpoint_costs(census().dirty, 1, 1); /* timing decides what eviction leaves */
    close_store();
}

SYNC_CASE(a_checkpoint_does_not_walk_the_gap_of_a_sparse_file)
{
    open_store(16, 1);
    for (int round = 0; round < 2; round++) {
        dirty_segment(rig.backend, 0);
        dirty_segment(rig.backend, FAR);
        checkpoint_costs(2, 2);
        dirty_segment(rig.backend, FAR);
        checkpoint_costs(1, 1);
    }
    close_store();
}

static void read_segment(uint64_t number)
{
    OK(wr_unpin_buffer(rig.backend, pin_valid(rig.backend, number * SEGMENT)));
}

SYNC_CASE(nor_that_of_one_which_was_only_read)
{
    open_store(16, 3);
    read_segment(0);
    read_segment(FAR);
    checkpoint_costs(2, 2);
    checkpoint_costs(0, 0);
    read_segment(2); /* it lies between two that have been synced, and is not */
    checkpoint_costs(1, 1);
    EQUAL(GET(find_segment(2)->syncs), 1);
    EQUAL(GET(find_segment(1)->syncs), 0);
    close_store();
}

SYNC_CASE(reading_a_segment_again_costs_no_second_sync)
{
    open_store(4, 20);
    for (int round = 0; round < 3; round++) {
        for (uint64_t number = 0; number < 20; number++) {
            read_segment(number);
        }
        checkpoint_costs(round == 0 ? 20 : 0, round == 0 ? 20 : 0);
    }
    close_store();
}

static void write_by_call(wr_backend *backend, uint64_t number)
{
    const wr_buffer buffer = dirty_and_keep(backend, number * SEGMENT);
    OK(wr_write_buffer(backend, buffer));
    OK(wr_unpin_buffer(backend, buffer));
}

/* By a loop, since a scan would never evict a page that is hot. */
static void write_by_eviction(wr_backend *backend, uint64_t number)
{
    dirty_segment(backend, number);
    for (wr_block block = 0; census().dirty != 0; block++) {
        OK(wr_unpin_buffer(backend, pin(backend, 2 + block % 12)));
    }
}

static void write_by_claim(wr_backend *backend, uint64_t number)
{
    wr_start_result result = WR_IN_PROGRESS;
    const wr_buffer buffer = dirty_and_keep(backend, number * SEGMENT);
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_SHARED));
    OK(wr_start_buffer_io(backend, buffer, WR_IO_OUTPUT, NULL, &result));
    EQUAL(result, WR_READY_FOR_IO);
    (void)BUMP(find_segment(number)->writes);
    OK(wr_terminate_buffer_io(backend, buffer, SMALL_BLOCK));
    release(backend, buffer);
}

/* These two cross into the next segment. */
static void write_by_extension(wr_backend *backend, uint64_t number)
{
    OK(wr_extend_file(backend, 0, ((number + 1) * SEGMENT) - 2, 4));
}

static void write_by_stream(wr_backend *backend, uint64_t number)
{
    const test_writer writer = writer_begin(backend, 0);
    for (wr_block block = ((number + 1) * SEGMENT) - 2; block < ((number + 1) * SEGMENT) + 2;
         block++) {
        dirty_block(backend, block);
        OK(writer_add(&writer, block));
    }
    OK(wr_write_stream_finish(writer.stream));
    writer_end(&writer);
}

static task_body *const WAYS_TO_WRITE[] = {write_by_call, write_by_eviction, write_by_claim,
                                           write_by_extension, write_by_stream};

/* Twice to each segment, since a backend may remember that it has noted one already. */
RINGLESS_CASE(a_segment_is_synced_whoever_wrote_it_and_however)
{
    open_store(8, 2 * COUNT_OF(WAYS_TO_WRITE));
    wr_backend *backends[] = {rig_attach(), rig.backend};
    for (uint64_t way = 0; way < COUNT_OF(WAYS_TO_WRITE); way++) {
        for (size_t round = 0; round < 4; round++) {
            WAYS_TO_WRITE[way](backends[round / 2], 2 * way);
            AT_LEAST(GET(find_segment(2 * way)->writes), round + 1);
            checkpoint_costs(1, 2);
        }
    }
    OK(wr_backend_detach(backends[0]));
    close_store();
}

static struct {
    wr_backend *backend;
    task_body *write;
    uint64_t number;
    uint64_t at_sync;
} intruder;

static void intrude(void)
{
    if (GET(store.syncs) == intruder.at_sync) {
        intruder.write(intruder.backend, intruder.number);
    }
}

/* To a segment that has been synced, is being synced, is yet to be, or was not to be at all. */
SYNC_CASE(a_write_during_the_syncs_of_one_checkpoint_is_synced_by_the_next)
{
    open_store(8, 6);
    intruder.backend = rig_attach();
    intruder.at_sync = 2;
    for (uint64_t way = 0; way < COUNT_OF(WAYS_TO_WRITE); way++) {
        for (intruder.number = 0; intruder.number < 5; intruder.number++) {
            intruder.write = WAYS_TO_WRITE[way];
            for (uint64_t number = 0; number < 3; number++) {
                write_by_call(intruder.backend, number);
            }
            SET(store.syncs, 0);
            store.during_sync = intrude;
            OK(wr_checkpoint(rig.backend, NULL));
            store.during_sync = NULL;
            AT_LEAST(GET(store.syncs), 3);
            checkpoint_costs(0, 2);
        }
    }
    OK(wr_backend_detach(intruder.backend));
    close_store();
}

static void checkpoint_meanwhile(void)
{
    store.before_write = NULL;
    OK(wr_checkpoint(intruder.backend, NULL));
}

/* No page stands for it, so that checkpoint does not wait. */
SYNC_CASE(so_is_an_extension_that_began_before_one_and_ended_after_it)
{
    open_store(8, 2);
    intruder.backend = rig_attach();
    write_by_call(rig.backend, 0);
    store.before_write = checkpoint_meanwhile;
    OK(wr_extend_file(rig.backend, 0, 4, 4));
    CHECK(store.before_write == NULL);
    checkpoint_costs(1, 1);
    OK(wr_backend_detach(intruder.backend));
    close_store();
}

/* A host may rename a segment that it has dropped, and a file system may reuse its inode. */
SYNC_CASE(a_segment_that_takes_over_the_inode_of_a_dropped_one_is_synced)
{
    open_store(8, 2);
    for (uint64_t oldest = 0; oldest < 3; oldest++) {
        write_by_call(rig.backend, oldest);
        checkpoint_costs(1, 1);
        OK(wr_invalidate_range(rig.backend, 0, oldest * SEGMENT, SEGMENT));
        OK(wr_release_file(rig.backend, 0));
        find_segment(oldest)->number = oldest + 2;
    }
    close_store();
}

SYNC_CASE(segments_whose_descriptors_only_stand_in_for_them_are_each_synced)
{
    open_store(8, 2);
    for (uint64_t number = 0; number < 2; number++) {
        EQUAL(close(find_segment(number)->fd), 0);
        find_segment(number)->fd = open("/dev/null", O_RDWR); /* one inode for both */
        write_by_call(rig.backend, number);
    }
    checkpoint_costs(2, 2);
    close_store();
}

static const segment *behind_the_handle;

/* The host has one handle, which is no descriptor, for one segment at a time. */
static int locate_by_handle(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    const segment *wanted = find_segment(block / SEGMENT);
    if (behind_the_handle != NULL && behind_the_handle != wanted) {
        return EMFILE;
    }
    const int refusal = locate_segment(context, file, block, extent);
    behind_the_handle = wanted;
    extent->fd = INT32_MAX;
    return refusal;
}

static int64_t count_io_by_handle(void *context, const wr_io *io)
{
    CHECK(behind_the_handle != NULL);
    wr_io real = *io;
    real.fd = behind_the_handle->fd;
    return count_io(context, &real);
}

static void close_the_handle(void *context)
{
    (void)context;
    behind_the_handle = NULL;
}

SYNC_CASE(so_are_segments_that_take_turns_at_one_handle)
{
    open_store(8, 2);
    rig_hooks.perform = count_io_by_handle;
    rig_hooks.close_descriptors = close_the_handle;
    wr_backend *backend = rig_attach_with(locate_by_handle, NULL);
    for (uint64_t number = 0; number < 2; number++) {
        write_by_call(backend, number);
        EQUAL(GET(find_segment(number)->writes), 1);
        OK(wr_release_file(backend, 0));
        close_the_handle(NULL);
    }
    checkpoint_covers_every_write(backend);
    OK(wr_backend_detach(backend));
    close_store();
}

SYNC_CASE(what_is_left_of_a_truncated_segment_is_still_synced)
{
    open_store(8, 2);
    for (uint64_t round = 0; round < 2; round++) { /* written, and then only read */
        const wr_block start = round * SEGMENT;
        const wr_block blocks[] = {start + 900, start + 5};
        for (size_t i = 0; i < COUNT_OF(blocks); i++) {
            const wr_buffer buffer = round == 0 ? dirty_and_keep(rig.backend, blocks[i])
                                                : pin_valid(rig.backend, blocks[i]);
            OK(wr_write_buffer(rig.backend, buffer));
            OK(wr_unpin_buffer(rig.backend, buffer));
        }
        OK(wr_truncate_file(rig.backend, 0, start + 500));
        checkpoint_costs(1, 1);
    }
    close_store();
}

SYNC_CASE(finding_the_oldest_position_syncs_only_the_segments_written_since_it_last_did)
{
    wr_log_position oldest = 0;
    open_store(8, 40);
    for (uint64_t number = 0; number < 40; number++) {
        write_by_call(rig.backend, number);
        SET(store.syncs, 0);
        OK(wr_oldest_needed(rig.backend, 1, &oldest));
        EQUAL(GET(find_segment(number)->covered), 1);
        AT_MOST(GET(store.syncs), 2);
    }
    close_store();
}

static int locate_all_but_one(void *number, wr_file file, wr_block block, wr_extent *extent)
{
    return block / SEGMENT == *(uint64_t *)number ? EACCES
                                                  : locate_segment(NULL, file, block, extent);
}

SYNC_CASE(a_checkpoint_that_fails_leaves_its_segments_to_the_next)
{
    open_store(8, 5);
    for (uint64_t refused = 0; refused < 5; refused++) {
        wr_backend *backend = rig_attach_with(locate_all_but_one, &refused);
        for (uint64_t number = 0; number < 5; number++) {
            write_by_call(rig.backend, number);
        }
        FAILS(backend, wr_checkpoint(backend, NULL), WR_ERR_LOCATE);
        OK(wr_backend_detach(backend));
        checkpoint_costs(1, 5);
    }
    close_store();
}

SYNC_CASE(segments_that_were_truncated_or_forgotten_are_not_asked_for)
{
    open_store(8, 4);
    for (uint64_t number = 0; number < 4; number++) {
        write_by_call(rig.backend, number);
    }
    OK(wr_truncate_file(rig.backend, 0, SEGMENT + 1));
    SET(find_segment(2)->writes, 0);
    SET(find_segment(3)->writes, 0);
    checkpoint_costs(2, 2);
    write_by_call(rig.backend, FAR);
    OK(wr_forget_file(rig.backend, 0));
    SET(find_segment(FAR)->writes, 0);
    checkpoint_costs(0, 0);
    write_by_call(rig.backend, FAR);
    checkpoint_costs(1, 1);
    close_store();
}

static void rewrite_a_forgotten_file(uint32_t flags)
{
    open_flagged_store(8, 4, flags);
    write_by_call(rig.backend, 0);
    write_by_call(rig.backend, 1);
    checkpoint_costs(2, 2);
    OK(wr_forget_file(rig.backend, 0));
    write_by_call(rig.backend, 3);
    write_by_call(rig.backend, FAR);
    checkpoint_costs(2, 2);
    write_by_call(rig.backend, 3);
    checkpoint_costs(1, 1);
    close_store();
}

SYNC_CASE(the_next_segments_of_a_forgotten_file_are_told_apart)
{
    rewrite_a_forgotten_file(0);
}

SYNC_CASE(so_they_are_in_a_local_pool)
{
    rewrite_a_forgotten_file(WR_POOL_LOCAL);
}

/* A sample of them has descriptors of its own, which stays within a small RLIMIT_NOFILE. */
SYNC_CASE(more_segments_than_the_pool_can_list_are_all_synced)
{
    const uint64_t written = 4 + 4096 + 400;
    open_store(16, 0);
    store.dense = true;
    for (uint64_t number = 0; number < written; number += number < 4090 ? 67 : 5) {
        add_segment(number);
    }
    for (uint64_t i = 0; i < written; i++) {
        dirty_segment(rig.backend, i < 4000 ? 3999 - i : i);
    }
    checkpoint_covers_every_write(rig.backend);
    for (uint32_t i = 1; i < store.count; i++) {
        AT_LEAST(GET(store.segments[i].syncs), 1);
    }
    dirty_segment(rig.backend, 67);
    checkpoint_costs(1, 1);
    close_store();
}

/* ---- Large pools ---------------------------------------------------------------------------- */

enum {
    LARGE = 16384 + 4096 + 37
};

/* Every frame is used, and those of a pattern with runs, gaps and both ends are dirty. */
SYNC_CASE(a_checkpoint_finds_every_dirty_page_of_a_large_pool)
{
    static wr_buffer buffers[LARGE];
    open_store(LARGE, (LARGE / SEGMENT) + 1);
    for (wr_block block = 0; block < LARGE; block++) {
        buffers[block] = pin(rig.backend, block);
    }
    OK(wr_release_all(rig.backend));
    uint64_t seed = 1;
    for (uint64_t round = 0, odds = 2; round < 4; round++, odds *= 16) {
        uint64_t dirtied = 0;
        const uint64_t before = stats().blocks_written;
        for (wr_block block = 0; block < LARGE; block++) {
            const wr_buffer frame = buffers[block];
            if (frame == LARGE - 1 || frame % 4096 == (4095 + round) % 4096 ||
                next_random(&seed) % (16 * odds) == 0) {
                dirty_block(rig.backend, block);
                dirtied++;
            }
        }
        checkpoint_covers_every_write(rig.backend);
        EQUAL(stats().blocks_written - before, dirtied);
    }
    close_store();
}

static bool is_present(wr_file file, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_status status = wr_pin_if_present(rig.backend, file, block, &buffer);
    CHECK(status == WR_ABSENT || wr_unpin_buffer(rig.backend, buffer) == WR_OK);
    return status == WR_OK;
}

/* Narrow files are looked up block by block, and wide ones by visiting the pool. */
SYNC_CASE(truncating_and_forgetting_in_a_large_pool_discard_all_they_must_and_no_more)
{
    const wr_block ends[] = {9, 100, 1200, 5000, FAR * SEGMENT};
    open_store(LARGE, 5);
    wr_backend *other = rig_attach();
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        dirty_block(other, 4);
        dirty_block(other, 5);
        dirty_block(other, ends[i] - 1);
        OK(wr_unpin_buffer(other, pin_valid(other, 6)));
        OK(wr_unpin_buffer(other, pin_valid(other, ends[i])));
        OK(wr_truncate_file(rig.backend, 0, 5));
        EQUAL(census().dirty, 1);
        CHECK(is_present(0, 4) && !is_present(0, 5) && !is_present(0, 6));
        CHECK(!is_present(0, ends[i] - 1) && !is_present(0, ends[i]));
        dirty_block(other, ends[i]);
        OK(wr_forget_file(rig.backend, 0));
        EQUAL(census().dirty, 0);
        CHECK(!is_present(0, 4) && !is_present(0, ends[i]));
    }
    OK(wr_backend_detach(other));
    close_store();
}

static void forget_task(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
}

static void forgetting_waits_for_the_device(void)
{
    test_task forgetter;
    EQUAL(held_device.count, 1);
    task_start_blocked(&forgetter, forget_task, 0);
    device_finish_all();
    task_join(&forgetter);
}

SYNC_CASE(truncating_and_forgetting_in_a_large_pool_wait_for_all_they_must)
{
    WRITE_DEVICE_OPEN(.blocks = LARGE);
    load(rig.backend, 30, 1);
    start_writes(rig.backend, 30, 1);
    FAILS(rig.backend, wr_truncate_file(rig.backend, 0, 30), WR_ERR_TIMEOUT);
    OK(wr_truncate_file(rig.backend, 0, 31));
    forgetting_waits_for_the_device();

    /* A read is still IO on the file when its page can no longer be looked up. */
    for (int way = 0; way < 4; way++) {
        const wr_block block = 40;
        EQUAL(wr_prefetch_blocks(rig.backend, 0, &block, 1), 1);
        OK(way == 1 ? wr_invalidate_file(rig.backend, 0) : WR_OK);
        OK(way == 2 ? wr_invalidate_range(rig.backend, 0, block, 1) : WR_OK);
        OK(way == 3 ? wr_truncate_file(rig.backend, 0, 0) : WR_OK);
        forgetting_waits_for_the_device();
    }
    rig_close();
}

/* ---- Past invalidations --------------------------------------------------------------------- */

SYNC_CASE(a_block_that_is_read_and_outdated_over_and_over_takes_few_frames)
{
    open_store(1024, 1);
    for (int round = 0; round < 400; round++) {
        read_segment(0);
        OK(round < 200 ? wr_invalidate_range(rig.backend, 0, 0, 1)
                       : wr_truncate_file(rig.backend, 0, 0));
    }
    EQUAL(stats().blocks_read, 400);
    AT_MOST(census().valid, FEW);
    close_store();
}

SYNC_CASE(an_outdated_page_stays_while_it_is_pinned_and_goes_afterwards)
{
    RIG_OPEN(.blocks = 256);
    for (uint64_t seed = 2; seed < 40; seed++) {
        const test_file before = rig.files[0];
        const wr_buffer old = pin_valid(rig.backend, 0);
        file_rewrite(&rig.files[0], BLOCK, seed);
        OK(wr_invalidate_range(rig.backend, 0, 0, 1));
        read_and_check(rig.backend, 0, 0);
        check_page_of(rig.backend, old, &before, 0);
        OK(wr_unpin_buffer(rig.backend, old));
    }
    AT_MOST(census().valid, FEW);
    rig_close();
}

/* ---- Slots that nobody uses ----------------------------------------------------------------- */

static void take_from_the_device(test_script *script)
{
    wr_status status = WR_OK;
    while ((status = script_next(script, NULL)) == WR_ERR_TIMEOUT) {
        device_finish(0, DEVICE_WHOLE);
    }
    OK(status);
}

static uint64_t deepest_look_ahead(void)
{
    test_script script = {.count = FILE_BLOCKS};
    uint64_t deepest = 0;
    OK(wr_invalidate_file(rig.backend, 0));
    script_begin(&script, rig.backend);
    while (script.position < script.count) {
        take_from_the_device(&script);
        deepest =
            script.asked - script.position > deepest ? script.asked - script.position : deepest;
    }
    script_end(&script);
    return deepest;
}

SYNC_CASE(look_ahead_is_as_deep_with_a_thousand_slots_as_with_eight)
{
    const uint32_t slots[] = {8, WR_MAX_BACKENDS};
    uint64_t depths[COUNT_OF(slots)];
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        DEVICE_OPEN(.blocks = 128, .max_backends = slots[i], .depth = 8, .combine = 8);
        depths[i] = deepest_look_ahead();
        AT_LEAST(depths[i], 24);
        EQUAL(depths[i], depths[0]);
        rig_close();
    }
}

enum {
    IDLERS = 12,
    SCAN = 100,
    SHARED_FRAMES = 96
};

/* Each comes when those before it have already taken what they could. */
SYNC_CASE(idle_streams_pin_at_most_half_of_the_pool)
{
    static uint64_t entries[IDLERS][SCAN];
    test_script scripts[IDLERS];
    DEVICE_OPEN(.blocks = SHARED_FRAMES, .block_size = SMALL_BLOCK, .max_backends = 64, .depth = 8);
    file_rewrite(&rig.files[0], (uint64_t)IDLERS * SCAN * SMALL_BLOCK, 1);
    for (size_t i = 0; i < IDLERS; i++) {
        for (size_t j = 0; j < SCAN; j++) {
            entries[i][j] = ((IDLERS - 1 - i) * SCAN) + j;
        }
        scripts[i] = (test_script){.entries = entries[i], .count = SCAN};
        script_begin(&scripts[i], rig_attach());
        wr_set_deadline(scripts[i].backend, WR_NEVER_WAIT);
        while (scripts[i].position < SCAN / 3) {
            take_from_the_device(&scripts[i]);
        }
        device_finish_all();
        AT_MOST(census().pinned, SHARED_FRAMES / 2);
    }
    for (size_t i = 0; i < IDLERS; i++) {
        script_end(&scripts[i]);
        OK(wr_backend_detach(scripts[i].backend));
    }
    rig_close();
}

SYNC_CASE(a_stream_gives_its_share_back_however_it_ends)
{
    DEVICE_OPEN(.blocks = SHARED_FRAMES, .max_backends = 2, .depth = 8);
    const uint64_t before = deepest_look_ahead();
    for (int round = 0; round < 6; round++) {
        test_script script = {.count = SCAN};
        OK(wr_invalidate_file(rig.backend, 0));
        script_begin(&script, rig_attach());
        wr_set_deadline(script.backend, WR_NEVER_WAIT);
        while (script.position < SCAN / 2) {
            take_from_the_device(&script);
        }
        device_finish_all();
        if (round % 2 == 0) {
            script_end(&script);
        } else {
            OK(wr_release_all(script.backend));
            free(script.memory);
        }
        OK(wr_backend_detach(script.backend));
    }
    EQUAL(deepest_look_ahead(), before);
    rig_close();
}

/* Early backends have large shares, which together would leave nothing for the last. */
SYNC_CASE(a_stream_that_has_run_out_gives_its_share_back_before_it_is_ended)
{
    test_script scripts[5];
    DEVICE_OPEN(.blocks = 256, .max_backends = 64, .depth = 8);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        scripts[i] = (test_script){.count = FILE_BLOCKS};
        OK(wr_invalidate_file(rig.backend, 0));
        script_begin(&scripts[i], rig.backend);
        while (scripts[i].position < scripts[i].count) {
            take_from_the_device(&scripts[i]);
        }
        EQUAL(script_next(&scripts[i], NULL), WR_END);
        rig.backend = rig_attach();
        wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    }
    const uint64_t before_they_end = deepest_look_ahead();
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        script_end(&scripts[i]);
    }
    EQUAL(deepest_look_ahead(), before_they_end);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        OK(wr_backend_detach(scripts[i].backend));
    }
    rig_close();
}

SYNC_CASE(backends_that_have_come_and_gone_take_nothing_from_look_ahead)
{
    wr_backend *visitors[IDLERS];
    DEVICE_OPEN(.blocks = SHARED_FRAMES, .max_backends = 64, .depth = 8);
    const uint64_t before = deepest_look_ahead();
    for (size_t i = 0; i < IDLERS; i++) {
        visitors[i] = rig_attach();
    }
    for (size_t i = 0; i < IDLERS; i++) {
        OK(wr_backend_detach(visitors[i]));
    }
    EQUAL(deepest_look_ahead(), before);
    rig_close();
}
