/* Extending, truncating, invalidating and forgetting files that have dirty pages. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/device.h"
#include "support/write_rig.h"

static struct stat status_of_file(void)
{
    struct stat status;
    EQUAL(fstat(rig.files[0].writable, &status), 0);
    return status;
}

CASE(an_extension_reserves_zeros_and_the_next_checkpoint_syncs_it)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    EQUAL(ftruncate(rig.files[0].writable, 0), 0);
    load(backend, 0, 2);
    checkpoint_and_check(backend);
    OK(wr_extend_file(backend, 0, 1, 0));
    OK(wr_extend_file(backend, 0, 1, 49));
    EQUAL(status_of_file().st_size, 50 * BLOCK);
    AT_LEAST(status_of_file().st_blocks * 512, 50 * BLOCK);
    check_latest(backend, 0, 49);
    checkpoint_and_check(backend);
    EQUAL(stats().syncs, 2);

    limit_file_size(60 * BLOCK);
    FAILS(backend, wr_extend_file(backend, 0, 50, 11), WR_ERR_IO);
    check_last_error(backend, 0, 50, EFBIG);
    FAILS(backend, wr_extend_file(backend, 1, 0, 1), WR_ERR_LOCATE);
    FAILS(backend, wr_extend_file(backend, 0, 2, UINT64_MAX), WR_ERR_ARGUMENT);
    rig_close();
}

SYNC_CASE(dirty_pages_are_not_invalidated_and_outlive_their_backend)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig_attach();
    check_latest(backend, 0, 2);
    load(backend, 3, 1);
    check_latest(backend, 0, 4);
    FAILS(backend, wr_invalidate_file(backend, 0), WR_ERR_STATE);
    const uint64_t counts[] = {3, 100}; /* by looking up, and by visiting every buffer */
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        FAILS(backend, wr_invalidate_range(backend, 0, 2, counts[i]), WR_ERR_STATE);
        check_last_error(backend, 0, 3, 0);
    }
    wr_buffer buffer = WR_NO_BUFFER;
    EQUAL(wr_pin_if_present(backend, 0, 2, &buffer), WR_ABSENT);
    EQUAL(wr_pin_if_present(backend, 0, 4, &buffer), WR_ABSENT);
    OK(wr_release_file(backend, 0));
    OK(wr_backend_detach(backend));
    EQUAL(stats().writes, 0);
    check_latest(rig.backend, 0, 3);
    checkpoint_and_check(rig.backend);
    OK(wr_invalidate_file(rig.backend, 0));
    rig_close();
}

static void cut(wr_backend *backend, uint64_t blocks)
{
    OK(wr_truncate_file(backend, 0, blocks));
    EQUAL(ftruncate(rig.files[0].writable, (off_t)(blocks * BLOCK)), 0);
    for (wr_block block = blocks; block < FILE_BLOCKS; block++) {
        SET(disk->latest[0][block], 0);
    }
}

CASE(truncation_discards_dirty_pages_even_pinned_or_under_an_idle_issuers_write)
{
    WRITE_RIG_OPEN(.blocks = 32);
    wr_backend *backend = rig.backend;
    add_file(1);
    change(backend, 1, 7);
    load(backend, 0, 12);
    wr_buffer pinned = pin(backend, 11);
    start_writes(backend, 2, 6);
    test_task task;
    task_start(&task, cut, 4);
    task_join(&task);

    OK(wr_write_buffer(backend, pinned));
    OK(wr_lock_buffer(backend, pinned, WR_LOCK_EXCLUSIVE));
    FAILS(backend, wr_mark_dirty(backend, pinned, 0), WR_ERR_STATE);
    release(backend, pinned);
    checkpoint_and_check(backend);
    EQUAL(status_of_file().st_size, 4 * BLOCK);
    FAILS(backend, wr_read_buffer(backend, 0, 4, &pinned), WR_ERR_END_OF_FILE);
    OK(wr_invalidate_file(backend, 0)); /* which it would refuse if it still counted a dirty page */
    rig_close();
}

static void forget(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
    EQUAL(ftruncate(rig.files[file].writable, 0), 0);
}

SYNC_CASE(no_write_lands_after_truncating_or_forgetting_returns)
{
    const int64_t outcomes[] = {DEVICE_WHOLE, BLOCK, -EIO};
    WRITE_DEVICE_OPEN(.blocks = 8);
    for (size_t i = 0; i < 2 * COUNT_OF(outcomes); i++) {
        load(rig.backend, 0, 4);
        start_writes(rig.backend, 0, 3);
        test_task task;
        task_start_blocked(&task, i % 2 == 0 ? cut : forget, 0);
        device_finish(0, outcomes[i / 2]);
        task_join(&task);
        EQUAL(census().dirty, 0);
        held_device.room = 0;
        OK(wr_checkpoint(rig.backend, NULL));
        held_device.room = DEVICE_ROOM;
        EQUAL(status_of_file().st_size, 0);
    }
    rig_close();
}

SYNC_CASE(truncation_waits_for_a_claim_for_output)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_buffer buffer = change_and_keep(rig.backend, 0, 5);
    wr_start_result result = WR_IN_PROGRESS;
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_SHARED));
    OK(wr_start_buffer_io(rig.backend, buffer, WR_IO_OUTPUT, NULL, &result));
    OK(wr_unlock_buffer(rig.backend, buffer));
    test_task task;
    task_start_blocked(&task, cut, 5);
    OK(wr_terminate_buffer_io(rig.backend, buffer, 0));
    task_join(&task);
    EQUAL(census().dirty, 0);
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close();
}

CASE(a_forgotten_file_is_neither_written_nor_synced_and_its_number_is_free)
{
    WRITE_RIG_OPEN(.blocks = 8);
    load(rig.backend, 0, 6);
    start_writes(rig.backend, 0, 2);
    OK(wr_forget_file(rig.backend, 0));
    SET(disk->locate_error, ENOENT);
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(stats().blocks_written, 2);
    EQUAL(stats().syncs, 0);

    SET(disk->locate_error, 0);
    add_file(0);
    for (wr_block block = 0; block < 6; block++) {
        SET(disk->latest[0][block], 0);
        change(rig.backend, 0, block);
    }
    checkpoint_and_check(rig.backend);
    rig_close();
}
