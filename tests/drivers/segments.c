/* A checkpoint syncs each segment that needs it, and asks for no others. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/gate.h"
#include "support/segment_store.h"

enum {
    WIDE = 300,
    FEW = 8
};

static void dirty_segment(wr_backend *backend, uint64_t number)
{
    dirty_block(backend, (number * SEGMENT) + (number % SEGMENT));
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
