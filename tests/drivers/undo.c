/* No page reaches its file ahead of its record, or without one, on any path. */
#include <string.h>

#include "support/log_rig.h"

static char *page_of(wr_buffer buffer)
{
    return wr_buffer_page(rig.backend, buffer);
}

/* Blocks 0 to 3 of the file hold 'o'. */
static void open_logged(bool hooks)
{
    if (hooks) {
        use_log_hooks();
    }
    RIG_OPEN(.blocks = 8);
    add_file(0);
    create_log((wr_log_config){.buffer_size = 2 * BLOCK});
    for (wr_block block = 0; block < 4; block++) {
        put_page(rig.backend, 0, block, 'o');
    }
    OK(wr_checkpoint(rig.backend, NULL));
}

static wr_buffer lock_block(wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, block, &buffer));
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    return buffer;
}

static wr_buffer begin_change(wr_block block, char byte)
{
    wr_buffer buffer = lock_block(block);
    OK(wr_begin_change(rig.backend, buffer));
    *page_of(buffer) = byte;
    return buffer;
}

static wr_buffer change_without_copy(wr_block block, char byte)
{
    wr_buffer buffer = lock_block(block);
    OK(wr_mark_dirty(rig.backend, buffer, 0));
    *page_of(buffer) = byte;
    return buffer;
}

static wr_log_position change_and_log(wr_block block, char byte)
{
    wr_buffer buffer = begin_change(block, byte);
    wr_log_position end = append(rig.backend, 10);
    OK(wr_mark_dirty(rig.backend, buffer, end));
    release(rig.backend, buffer);
    return end;
}

static void fail_to_append(void)
{
    wr_log_position end = 0;
    FAILS(rig.backend, try_append(rig.backend, 2 * BLOCK, &end), WR_ERR_ARGUMENT);
}

static void checkpoint_and_expect(const char *bytes)
{
    OK(wr_checkpoint(rig.backend, NULL));
    for (wr_block block = 0; bytes[block] != 0; block++) {
        EQUAL(first_byte(rig.backend, 0, block), bytes[block]);
        EQUAL(stored_byte(rig.files[0].fd, block), bytes[block]);
    }
}

CASE(a_change_whose_append_fails_is_backed_out_and_earlier_ones_stay)
{
    open_logged(true);
    (void)change_and_log(1, 'a');
    wr_buffer cancelled = begin_change(1, 'x');
    wr_buffer only_unlocked = begin_change(2, 'x');
    fail_to_append();
    OK(wr_cancel_change(rig.backend, cancelled));
    EQUAL(*page_of(cancelled), 'a');
    release(rig.backend, cancelled);
    OK(wr_mark_dirty(rig.backend, only_unlocked, 1)); /* as a host that ignores the error does */
    release(rig.backend, only_unlocked);
    checkpoint_and_expect("oaoo");
    rig_close();
}

CASE(a_new_page_whose_append_fails_gives_the_old_one_back)
{
    open_logged(true);
    wr_backend *other = rig_attach();
    wr_buffer absent = WR_NO_BUFFER;
    wr_buffer present = WR_NO_BUFFER;
    (void)change_and_log(1, 'a');
    OK(wr_invalidate_range(rig.backend, 0, 0, 1));
    OK(wr_new_buffer(rig.backend, 0, 0, &absent));
    OK(wr_new_buffer(rig.backend, 0, 1, &present));
    EQUAL(pin(other, 0), absent);
    fail_to_append();
    release(rig.backend, absent);
    release(rig.backend, present);
    FAILS(other, wr_lock_buffer(other, absent, WR_LOCK_SHARED), WR_ERR_STATE);
    FAILS(other, wr_wait_buffer(other, absent), WR_ERR_STATE);
    OK(wr_unpin_buffer(other, absent));
    checkpoint_and_expect("oaoo");
    for (wr_block block = 4; block < 40; block++) { /* its frame serves again */
        EQUAL(first_byte(other, 0, block), 0);
    }
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(an_append_that_is_repeated_with_success_keeps_the_change)
{
    open_logged(true);
    wr_buffer buffer = change_without_copy(0, 'a');
    fail_to_append();
    OK(wr_mark_dirty(rig.backend, buffer, append(rig.backend, 10)));
    fail_to_append(); /* another record's */
    release(rig.backend, buffer);
    checkpoint_and_expect("aooo");
    rig_close();
}

CASE(an_aborts_record_does_not_rescue_the_change)
{
    open_logged(true);
    wr_buffer buffer = begin_change(0, 'x');
    fail_to_append();
    OK(wr_log_flush(the_log, rig.backend, append(rig.backend, 10)));
    release(rig.backend, buffer);
    checkpoint_and_expect("oooo");
    rig_close();
}

CASE(a_record_that_one_page_has_claimed_does_not_hold_back_anothers_undo)
{
    open_logged(true);
    wr_buffer logged = begin_change(0, 'a');
    wr_buffer cancelled = begin_change(1, 'x');
    wr_buffer refused = begin_change(2, 'x');
    OK(wr_mark_dirty(rig.backend, logged, append(rig.backend, 10)));
    OK(wr_cancel_change(rig.backend, cancelled));
    fail_to_append();
    release(rig.backend, refused);
    release(rig.backend, cancelled);
    release(rig.backend, logged);
    checkpoint_and_expect("aooo");
    rig_close();
}

CASE(a_change_of_which_the_log_may_have_a_part_is_left_to_recovery)
{
    open_logged(true);
    wr_buffer buffer = begin_change(0, 'x');
    (void)append(rig.backend, 10);
    fail_to_append();
    FAILS(rig.backend, wr_unlock_buffer(rig.backend, buffer), WR_ERR_LOG);
    OK(wr_unpin_buffer(rig.backend, buffer));
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_LOG);
    EQUAL(stored_byte(rig.files[0].fd, 0), 'o');
    rig_close();
}

CASE(a_page_marked_with_too_low_a_position_waits_for_its_whole_record)
{
    open_logged(true);
    const wr_log_position start = append(rig.backend, 10);
    OK(wr_log_flush(the_log, rig.backend, start));
    wr_buffer buffer = begin_change(0, 'a');
    const wr_log_position end = append(rig.backend, 10);
    OK(wr_mark_dirty(rig.backend, buffer, start));
    release(rig.backend, buffer);
    checkpoint_and_expect("aooo");
    AT_LEAST(wr_log_durable(the_log), end);
    rig_close();
}

CASE(a_first_mark_that_comes_after_both_the_record_and_a_checkpoint_is_an_error)
{
    open_logged(true);
    wr_backend *other = rig_attach();
    wr_buffer buffer = lock_block(0);
    *page_of(buffer) = 'a';
    const wr_log_position end = append(rig.backend, 10);
    OK(wr_checkpoint(other, NULL));
    FAILS(rig.backend, wr_mark_dirty(rig.backend, buffer, end), WR_ERR_STATE);
    release(rig.backend, buffer);
    buffer = lock_block(1);
    *page_of(buffer) = 'b';
    OK(wr_mark_dirty(rig.backend, buffer, append(rig.backend, 10)));
    release(rig.backend, buffer);
    checkpoint_and_expect("aboo");
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(a_change_that_cannot_be_backed_out_is_never_seen_or_written)
{
    open_logged(true);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = change_without_copy(0, 'x');
    wr_buffer other = WR_NO_BUFFER;
    fail_to_append();
    FAILS(backend, wr_cancel_change(backend, buffer), WR_ERR_STATE);
    FAILS(backend, wr_begin_change(backend, buffer), WR_ERR_STATE);
    FAILS(backend, wr_unlock_buffer(backend, buffer), WR_ERR_LOG);
    check_last_error(backend, 0, 0, 0);
    EQUAL(census().locked, 0);
    FAILS(backend, wr_lock_buffer(backend, buffer, WR_LOCK_SHARED), WR_ERR_LOG);
    FAILS(backend, wr_read_buffer(backend, 0, 0, &other), WR_ERR_LOG);
    FAILS(backend, wr_write_buffer(backend, buffer), WR_ERR_LOG);
    OK(wr_unpin_buffer(backend, buffer));
    FAILS(backend, wr_checkpoint(backend, NULL), WR_ERR_LOG);
    check_last_error(backend, 0, 0, 0);
    for (wr_block block = 4; block < 40; block++) {
        EQUAL(first_byte(backend, 0, block), 0);
    }
    EQUAL(stored_byte(rig.files[0].fd, 0), 'o');
    rig_close();
}

CASE(a_logged_change_cannot_be_cancelled_and_needs_no_second_mark)
{
    open_logged(true);
    wr_buffer buffer = begin_change(0, 'a');
    wr_log_position end = append(rig.backend, 10);
    FAILS(rig.backend, wr_cancel_change(rig.backend, buffer), WR_ERR_STATE);
    release(rig.backend, buffer);
    checkpoint_and_expect("aooo");
    AT_LEAST(wr_log_durable(the_log), end);
    rig_close();
}

SYNC_CASE(every_lock_has_a_copy_of_its_own)
{
    wr_buffer held[WR_MAX_LOCKS];
    RIG_OPEN(.blocks = WR_MAX_LOCKS);
    reopen_file(0);
    for (uint32_t i = 0; i < WR_MAX_LOCKS; i++) {
        held[i] = begin_change(i, 'x');
    }
    for (uint32_t step = 0; step < 2 * WR_MAX_LOCKS; step++) {
        const uint32_t i = step * 37 % WR_MAX_LOCKS;
        OK(wr_cancel_change(rig.backend, held[i]));
        check_page(rig.backend, held[i], 0, i);
        release(rig.backend, held[i]);
        held[i] = step < WR_MAX_LOCKS ? begin_change(i, 'y') : WR_NO_BUFFER;
    }
    rig_close_unsaved();
}

CASE(releasing_all_backs_out_what_is_half_made)
{
    open_logged(true);
    wr_buffer logged = begin_change(0, 'a');
    OK(wr_mark_dirty(rig.backend, logged, append(rig.backend, 10)));
    (void)begin_change(1, 'x');
    OK(wr_release_all(rig.backend));
    checkpoint_and_expect("aooo");
    (void)change_without_copy(2, 'x');
    FAILS(rig.backend, wr_release_all(rig.backend), WR_ERR_LOG);
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_LOG);
    EQUAL(stored_byte(rig.files[0].fd, 2), 'o');
    rig_close();
}

CASE(without_hooks_a_page_still_waits_for_the_pools_log)
{
    open_logged(false);
    wr_log_position end = change_and_log(0, 'a');
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_LOG);
    CHECK(strstr(wr_last_error(rig.backend)->reason, "flush_log") != NULL);
    for (wr_block block = 4; block < 40; block++) {
        EQUAL(first_byte(rig.backend, 0, block), 0);
    }
    EQUAL(stored_byte(rig.files[0].fd, 0), 'o');
    OK(wr_log_flush(the_log, rig.backend, end));
    checkpoint_and_expect("aooo");
    rig_close();
}

CASE(a_backend_that_attached_before_the_hooks_is_held_to_their_log)
{
    RIG_OPEN(.blocks = 4);
    add_file(0);
    wr_backend *early = rig.backend;
    disk_install();
    rig_hooks.before_write = NULL;
    rig.backend = rig_attach();
    wr_buffer buffer = change_without_copy(0, 'a');
    OK(wr_mark_dirty(rig.backend, buffer, 7));
    release(rig.backend, buffer);
    FAILS(early, wr_checkpoint(early, NULL), WR_ERR_LOG);
    EQUAL(stored_byte(rig.files[0].fd, 0), 0);
    OK(wr_backend_detach(early));
    rig_close_unsaved();
}

static int pretend_to_flush(void *context, wr_backend *backend, wr_log_position position)
{
    (void)context, (void)backend, (void)position;
    return 0;
}

CASE(a_flush_hook_that_has_not_flushed_is_not_believed)
{
    use_log_hooks();
    rig_hooks.flush_log = pretend_to_flush;
    open_logged(false);
    (void)change_and_log(0, 'a');
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_LOG);
    EQUAL(stored_byte(rig.files[0].fd, 0), 'o');
    rig_close_unsaved();
}

CASE(a_host_that_writes_a_page_itself_must_have_flushed_the_log)
{
    open_logged(true);
    wr_start_result result = WR_IN_PROGRESS;
    wr_log_position end = change_and_log(0, 'a');
    wr_buffer buffer = lock_block(0);
    OK(wr_start_buffer_io(rig.backend, buffer, WR_IO_OUTPUT, NULL, &result));
    FAILS(rig.backend, wr_terminate_buffer_io(rig.backend, buffer, BLOCK), WR_ERR_LOG);
    OK(wr_log_flush(the_log, rig.backend, end));
    OK(wr_terminate_buffer_io(rig.backend, buffer, BLOCK));
    release(rig.backend, buffer);
    rig_close();
}

CASE(nor_may_it_write_a_change_that_has_no_record)
{
    open_logged(true);
    wr_start_result result = WR_IN_PROGRESS;
    wr_buffer buffer = begin_change(0, 'x');
    FAILS(rig.backend, wr_start_buffer_io(rig.backend, buffer, WR_IO_OUTPUT, NULL, &result),
          WR_ERR_STATE);
    OK(wr_cancel_change(rig.backend, buffer));
    release(rig.backend, buffer);
    checkpoint_and_expect("oooo");
    rig_close();
}

static wr_status destroy_and_see(void)
{
    OK(wr_backend_detach(rig.backend));
    const wr_status status = wr_pool_destroy(rig.pool, NULL);
    rig.backend = status != WR_OK ? rig_attach() : NULL;
    return status;
}

CASE(a_pool_is_destroyed_with_dirty_pages_only_if_the_log_has_all_their_changes)
{
    open_logged(true);
    OK(wr_log_flush(the_log, rig.backend, change_and_log(0, 'a')));
    release(rig.backend, change_without_copy(0, 'u'));
    EQUAL(destroy_and_see(), WR_ERR_STATE);
    OK(wr_checkpoint(rig.backend, NULL));
    OK(wr_log_flush(the_log, rig.backend, change_and_log(0, 'b')));
    OK(destroy_and_see());
}

CASE(so_it_is_with_a_log_of_the_hosts)
{
    WRITE_RIG_OPEN(.blocks = 4);
    change(rig.backend, 0, 1);
    EQUAL(destroy_and_see(), WR_ERR_STATE);
    flush_whole_log();
    OK(destroy_and_see());
}

CASE(a_refusal_to_destroy_names_the_page_and_loses_nothing)
{
    wr_error error;
    RIG_OPEN(.blocks = 4);
    add_file(0);
    put_page(rig.backend, 0, 2, 'a');
    OK(wr_backend_detach(rig.backend));
    EQUAL(wr_pool_destroy(rig.pool, &error), WR_ERR_STATE);
    CHECK(error.file == 0 && error.block == 2);
    rig.backend = rig_attach();
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(stored_byte(rig.files[0].fd, 2), 'a');
    put_page(rig.backend, 0, 2, 'b');
    OK(wr_forget_file(rig.backend, 0));
    rig_close();
}
