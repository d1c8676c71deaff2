/* Content locks, dirtying and new pages. */
#include <string.h>
#include <unistd.h>

#include "support/device.h"
#include "support/write_rig.h"

static wr_buffer valid(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(backend, 0, block, &buffer));
    return buffer;
}

SYNC_CASE(only_shared_locks_go_together)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_backend *other = rig_attach();
    wr_buffer buffer = valid(rig.backend, 0);
    EQUAL(valid(other, 0), buffer);
    for (uint32_t held = WR_LOCK_SHARED; held <= WR_LOCK_EXCLUSIVE; held++) {
        for (uint32_t wanted = WR_LOCK_SHARED; wanted <= WR_LOCK_EXCLUSIVE; wanted++) {
            bool fits = held == WR_LOCK_SHARED && wanted == WR_LOCK_SHARED;
            OK(wr_lock_buffer(rig.backend, buffer, held));
            EQUAL(census().locked, 1);
            EQUAL(wr_lock_buffer(other, buffer, wanted | WR_LOCK_TRY), fits ? WR_OK : WR_BUSY);
            EQUAL(wr_unlock_buffer(other, buffer), fits ? WR_OK : WR_ERR_STATE);
            FAILS(rig.backend, wr_lock_buffer(rig.backend, buffer, wanted), WR_ERR_STATE);
            OK(wr_unlock_buffer(rig.backend, buffer));
            EQUAL(census().locked, 0);
        }
    }
    OK(wr_unpin_buffer(rig.backend, buffer));
    OK(wr_unpin_buffer(other, buffer));
    OK(wr_backend_detach(other));
    rig_close();
}

SYNC_CASE(a_lock_needs_a_valid_page_and_no_claim_unless_it_is_tried)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = valid(backend, 0);
    wr_buffer claimed = claim(backend, 1);
    FAILS(backend, wr_lock_buffer(backend, buffer, WR_LOCK_SHARED), WR_ERR_STATE);
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE | WR_LOCK_TRY));
    OK(wr_unlock_buffer(backend, buffer));
    OK(wr_terminate_buffer_io(backend, claimed, 0));
    FAILS(backend, wr_lock_buffer(backend, claimed, WR_LOCK_SHARED), WR_ERR_STATE);
    FAILS(backend, wr_lock_buffer(backend, buffer, 0x4), WR_ERR_ARGUMENT);
    FAILS(backend, wr_lock_buffer(backend, 8, WR_LOCK_SHARED), WR_ERR_ARGUMENT);
    FAILS(backend, wr_unlock_buffer(backend, buffer), WR_ERR_STATE);
    EQUAL(census().locked, 0);
    OK(wr_unpin_buffer(backend, claimed));
    OK(wr_unpin_buffer(backend, buffer));
    rig_close();
}

SYNC_CASE(a_backend_holds_only_so_many_locks)
{
    WRITE_RIG_OPEN(.blocks = 256);
    wr_backend *backend = rig.backend;
    wr_buffer buffers[WR_MAX_LOCKS];
    for (uint32_t i = 0; i < WR_MAX_LOCKS; i++) {
        buffers[i] = valid(backend, i);
        OK(wr_lock_buffer(backend, buffers[i], i % 2));
    }
    wr_buffer extra = valid(backend, WR_MAX_LOCKS);
    FAILS(backend, wr_lock_buffer(backend, extra, WR_LOCK_SHARED), WR_ERR_LIMIT);
    OK(wr_unpin_buffer(backend, extra));
    FAILS(backend, wr_new_buffer(backend, 0, 199, &extra), WR_ERR_LIMIT);
    EQUAL(census().pinned, WR_MAX_LOCKS);
    EQUAL(census().dirty, 0);
    for (uint32_t i = 0; i < WR_MAX_LOCKS; i++) {
        release(backend, buffers[i * 37 % WR_MAX_LOCKS]);
    }
    EQUAL(census().locked, 0);
    rig_close();
}

static void look_at_block(wr_backend *backend, uint64_t block)
{
    check_latest(backend, 0, block);
}

SYNC_CASE(an_unlock_wakes_threads_and_processes)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_buffer buffer = valid(rig.backend, 3);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    pid_t process = process_start(change_block, 3);
    test_task tasks[2];
    task_start_blocked(&tasks[0], change_block, 3);
    task_start_blocked(&tasks[1], look_at_block, 3);
    EQUAL(change_locked(rig.backend, buffer, 0, 3), 1);
    release(rig.backend, buffer);
    task_join(&tasks[0]);
    task_join(&tasks[1]);
    process_join(process);
    EQUAL(GET(disk->latest[0][3]), 3);
    checkpoint_and_check(rig.backend);
    rig_close();
}

static shared_word pinned;

static void lock_in_vain(wr_backend *backend, uint64_t block)
{
    wr_buffer buffer = pin(backend, block);
    SET(pinned, 1);
    FAILS(backend, wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE), WR_ERR_POISONED);
    OK(wr_unpin_buffer(backend, buffer));
}

SYNC_CASE(a_wait_for_a_lock_ends_at_the_deadline_or_in_poison)
{
    WRITE_RIG_OPEN(.blocks = 8);
    wr_backend *other = rig_attach();
    wr_buffer buffer = valid(rig.backend, 0);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_SHARED));
    EQUAL(pin(other, 0), buffer);
    while (stats().lock_wait_ns == 0) {
        wr_set_deadline(other, monotonic_time() + 2000000);
        FAILS(other, wr_lock_buffer(other, buffer, WR_LOCK_EXCLUSIVE), WR_ERR_TIMEOUT);
    }
    wr_buffer fresh = WR_NO_BUFFER;
    FAILS(other, wr_new_buffer(other, 0, 0, &fresh), WR_ERR_TIMEOUT);
    OK(wr_unpin_buffer(other, buffer));
    OK(wr_backend_detach(other));

    test_task task;
    task_start_blocked(&task, lock_in_vain, 0);
    NAP_UNTIL(GET(pinned) != 0);
    wr_pool_poison(rig.pool);
    task_join(&task);
    release(rig.backend, buffer);
    rig_close();
}

SYNC_CASE(dirtying_needs_the_exclusive_lock_and_keeps_the_highest_position)
{
    WRITE_RIG_OPEN(.blocks = 1);
    wr_backend *backend = rig.backend;
    SET(disk->log_end, 100);
    wr_buffer buffer = valid(backend, 0);
    FAILS(backend, wr_mark_dirty(backend, buffer, 1), WR_ERR_STATE);
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_SHARED));
    FAILS(backend, wr_mark_dirty(backend, buffer, 1), WR_ERR_STATE);
    OK(wr_unlock_buffer(backend, buffer));
    EQUAL(census().dirty, 0);

    OK(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE));
    EQUAL(wr_buffer_log_position(backend, buffer), 0);
    OK(wr_mark_dirty(backend, buffer, 70));
    OK(wr_mark_dirty(backend, buffer, 30));
    EQUAL(wr_buffer_log_position(backend, buffer), 70);
    EQUAL(stats().dirtied, 1);
    EQUAL(census().dirty, 1);
    OK(wr_unlock_buffer(backend, buffer));
    OK(wr_write_buffer(backend, buffer));
    EQUAL(GET(disk->log_durable), 70);
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_SHARED));
    EQUAL(wr_buffer_log_position(backend, buffer), 70);
    release(backend, buffer);

    EQUAL(valid(backend, 1), buffer);
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE));
    EQUAL(wr_buffer_log_position(backend, buffer), 0);
    OK(wr_invalidate_range(backend, 0, 1, 1));
    FAILS(backend, wr_mark_dirty(backend, buffer, 1), WR_ERR_STATE);
    release(backend, buffer);
    buffer = valid(backend, 2);
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE));
    OK(wr_invalidate_file(backend, 0));
    FAILS(backend, wr_mark_dirty(backend, buffer, 1), WR_ERR_STATE);
    release(backend, buffer);
    EQUAL(census().dirty, 0);
    rig_close();
}

static void renew_and_check(wr_block block)
{
    static const char zeros[BLOCK];
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_new_buffer(rig.backend, 0, block, &buffer));
    CHECK(wr_buffer_is_valid(rig.backend, buffer));
    EQUAL(wr_buffer_length(rig.backend, buffer), BLOCK);
    CHECK(memcmp(wr_buffer_page(rig.backend, buffer), zeros, BLOCK) == 0);
    EQUAL(census().locked, 1);
    SET(disk->latest[0][block], 0);
    release(rig.backend, buffer);
}

CASE(a_new_page_is_zeros_in_place_of_whatever_was_there)
{
    WRITE_RIG_OPEN(.blocks = 8);
    load(rig.backend, 0, 4);
    checkpoint_and_check(rig.backend);
    OK(wr_invalidate_range(rig.backend, 0, 2, 2));
    load(rig.backend, 1, 1);
    for (wr_block block = 0; block < 3; block++) { /* clean, dirty and absent */
        renew_and_check(block);
    }
    EQUAL(stats().ios, 0);
    wr_read read = start_read(rig.backend, 3, 1);
    renew_and_check(3); /* being read */
    OK(wr_wait_read_buffers(rig.backend, &read));
    unpin_read(rig.backend, &read);
    EQUAL(census().dirty, 4);
    OK(wr_checkpoint(rig.backend, NULL));
    for (wr_block block = 0; block < 4; block++) {
        EQUAL(version_on_disk(0, block), 0);
    }
    rig_close();
}

CASE(a_partial_last_block_becomes_whole_when_it_is_dirtied)
{
    WRITE_RIG_OPEN(.blocks = 8);
    EQUAL(ftruncate(rig.files[0].writable, BLOCK + 100), 0);
    wr_buffer buffer = valid(rig.backend, 1);
    EQUAL(wr_buffer_length(rig.backend, buffer), 100);
    change(rig.backend, 0, 1);
    EQUAL(wr_buffer_length(rig.backend, buffer), BLOCK);
    OK(wr_unpin_buffer(rig.backend, buffer));
    checkpoint_and_check(rig.backend);
    EQUAL(lseek(rig.files[0].writable, 0, SEEK_END), 2 * BLOCK);
    rig_close();
}

SYNC_CASE(a_page_under_a_write_can_be_read_but_not_changed)
{
    WRITE_DEVICE_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    load(backend, 0, 1);
    start_writes(backend, 0, 1);
    check_latest(backend, 0, 0);
    wr_buffer buffer = pin(backend, 0);
    wr_buffer fresh = WR_NO_BUFFER;
    EQUAL(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE | WR_LOCK_TRY), WR_BUSY);
    FAILS(backend, wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE), WR_ERR_TIMEOUT);
    FAILS(backend, wr_new_buffer(backend, 0, 0, &fresh), WR_ERR_TIMEOUT);
    EQUAL(census().locked, 0);
    test_task task;
    task_start_blocked(&task, change_block, 0);
    device_finish_all();
    task_join(&task);
    EQUAL(version_on_disk(0, 0), 1);
    EQUAL(census().dirty, 1);
    OK(wr_unpin_buffer(backend, buffer));
    rig_close_unsaved();
}

/* The issuer makes no call from the start of its write until the other has finished. */
ASYNC_CASE(an_exclusive_locker_completes_an_idle_issuers_write)
{
    WRITE_RIG_OPEN(.blocks = 16);
    load(rig.backend, 0, 4);
    start_writes(rig.backend, 0, 4);
    test_task task;
    task_start(&task, change_block, 2);
    task_join(&task);
    EQUAL(version_on_disk(0, 2), 3);
    checkpoint_and_check(rig.backend);
    rig_close();
}

IO_URING_CASE(so_does_one_in_another_process)
{
    WRITE_RIG_OPEN(.blocks = 16);
    load(rig.backend, 0, 4);
    start_writes(rig.backend, 0, 4);
    process_join(process_start(change_block, 2));
    EQUAL(version_on_disk(0, 2), 3);
    checkpoint_and_check(rig.backend);
    rig_close();
}
