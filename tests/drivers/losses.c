/* A flush's error may be any write's, and is reported once. None goes missing. */
#include <errno.h>
#include <unistd.h>

#include "support/device.h"
#include "support/faulty.h"
#include "support/log_rig.h"

static wr_transfer sync_of(wr_file file)
{
    return (wr_transfer){.op = WR_OP_SYNC, .fd = rig.files[file].fd};
}

static wr_transfer durable_write(wr_file file, wr_block block)
{
    static _Alignas(BLOCK) char bytes[BLOCK];
    return (wr_transfer){WR_OP_DURABLE_WRITE, rig.files[file].fd, bytes, block * BLOCK,
                         .length = BLOCK};
}

static wr_status run(wr_transfer transfer)
{
    OK(wr_start_transfer(rig.backend, &transfer));
    return wr_wait_transfer(rig.backend, &transfer);
}

static void start_and_reap(wr_transfer *transfer)
{
    OK(wr_start_transfer(rig.backend, transfer));
    NAP_UNTIL(wr_reap(rig.backend) == 0);
}

RINGLESS_CASE(a_sync_that_is_started_again_keeps_its_failure)
{
    open_faulty();
    wr_transfer sync = sync_of(0);
    next_flush_error = EIO;
    start_and_reap(&sync);
    FAILS(rig.backend, wr_start_transfer(rig.backend, &sync), WR_ERR_STATE);
    for (int i = 0; i < 2; i++) {
        FAILS(rig.backend, run(sync_of(0)), WR_ERR_SYNC);
        EQUAL(wr_last_error(rig.backend)->system_error, EIO);
    }
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_SYNC);
    OK(run(sync_of(1)));
    OK(run(durable_write(0, 0)));
    rig_close();
}

RINGLESS_CASE(a_loss_that_nobody_waited_for_is_reported_by_the_pools_end)
{
    open_faulty();
    wr_transfer sync = sync_of(0);
    wr_error error;
    next_flush_error = ENOSPC;
    start_and_reap(&sync);
    OK(wr_backend_detach(rig.backend));
    EQUAL(wr_pool_destroy(rig.pool, &error), WR_ERR_SYNC);
    EQUAL(error.system_error, ENOSPC);
    OK(wr_pool_destroy(rig.pool, NULL));
}

RINGLESS_CASE(a_transfer_that_takes_a_checkpoints_error_does_not_hide_it)
{
    open_faulty();
    wr_buffer buffer = WR_NO_BUFFER;
    put_page(rig.backend, 0, 1, 'a');
    write_block(rig.backend, 1);
    next_flush_error = EIO;
    FAILS(rig.backend, run(durable_write(0, 9)), WR_ERR_IO);
    FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 2, &buffer), WR_ERR_SYNC);
    EQUAL(first_byte(rig.backend, 1, 2), 0);
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_SYNC);
    check_last_error(rig.backend, 0, WR_NO_BLOCK, EIO);
    OK(wr_forget_file(rig.backend, 0));
    put_page(rig.backend, 0, 1, 'b');
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(first_byte(rig.backend, 0, 2), 0);
    rig_close();
}

SYNC_CASE(a_flush_waits_for_those_of_its_file_and_no_others)
{
    DEVICE_OPEN(.blocks = 4);
    add_file(0);
    add_file(1);
    wr_transfer flushes[] = {durable_write(0, 0), sync_of(0), sync_of(1), durable_write(0, 1)};
    for (size_t i = 0; i < COUNT_OF(flushes); i++) {
        OK(wr_start_transfer(rig.backend, &flushes[i]));
    }
    for (int i = 0; i < 3; i++) {
        device_finish(0, DEVICE_WHOLE);
    }
    OK(wr_wait_transfer(rig.backend, &flushes[2]));
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &flushes[1]), WR_ERR_TIMEOUT);
    device_finish(0, -EIO);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &flushes[1]), WR_ERR_SYNC);
    EQUAL(wr_wait_transfer(rig.backend, &flushes[0]), is_really_direct(0) ? WR_OK : WR_ERR_IO);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &flushes[3]), WR_ERR_IO);
    rig_close();
}

/* The kernel has not tried it, so it cannot have taken another flush's error. */
SYNC_CASE(a_flush_that_is_refused_waits_for_no_other)
{
    DEVICE_OPEN(.blocks = 4);
    add_file(0);
    wr_transfer refused = sync_of(0);
    wr_transfer slow = sync_of(0);
    OK(wr_start_transfer(rig.backend, &refused));
    OK(wr_start_transfer(rig.backend, &slow));
    device_finish(0, -EINVAL);
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &refused), WR_ERR_SYNC);
    EQUAL(wr_last_error(rig.backend)->system_error, EINVAL);
    device_finish_all();
    OK(wr_wait_transfer(rig.backend, &slow));
    rig_close();
}

SYNC_CASE(a_read_that_a_loss_overtakes_is_not_delivered)
{
    DEVICE_OPEN(.blocks = 4);
    add_file(0);
    add_file(1);
    wr_read reads[2];
    wr_transfer sync = sync_of(0);
    OK(wr_start_transfer(rig.backend, &sync));
    for (wr_file file = 0; file < 2; file++) {
        OK(wr_start_read_buffers(rig.backend, &reads[file], file, 3, 1));
    }
    device_finish(0, -EIO);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_SYNC);
    device_finish_all();
    FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &reads[0]), WR_ERR_SYNC);
    OK(wr_wait_read_buffers(rig.backend, &reads[1]));
    OK(wr_release_all(rig.backend));
    rig_close();
}

SYNC_CASE(a_transfer_in_flight_is_not_started_again_although_zeroed)
{
    DEVICE_OPEN(.blocks = 4);
    wr_transfer sync = sync_of(0);
    OK(wr_start_transfer(rig.backend, &sync));
    const wr_transfer started = sync;
    sync = sync_of(0);
    FAILS(rig.backend, wr_start_transfer(rig.backend, &sync), WR_ERR_STATE);
    sync = started;
    device_finish_all();
    OK(wr_wait_transfer(rig.backend, &sync));
    rig_close();
}

RINGLESS_CASE(a_sync_that_was_never_tried_loses_nothing)
{
    open_faulty();
    put_page(rig.backend, 0, 1, 'a');
    next_flush_error = ECANCELED;
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(stats().retries, 1);
    rig_close();
}

RINGLESS_CASE(a_buffered_descriptor_is_synced_before_the_host_may_close_it)
{
    for (int by_detaching = 0; by_detaching < 2; by_detaching++) {
        open_faulty();
        put_page(rig.backend, 0, 1, 'a');
        write_block(rig.backend, 1);
        EQUAL(first_byte(rig.backend, 1, 0), 0);
        OK(wr_release_file(rig.backend, 1));
        EQUAL(stats().syncs, 0);
        next_flush_error = is_really_direct(0) ? 0 : EIO;
        OK(by_detaching ? wr_backend_detach(rig.backend) : wr_release_file(rig.backend, 0));
        EQUAL(stats().syncs, !is_really_direct(0));
        if (by_detaching) {
            rig.backend = rig_attach();
        }
        EQUAL(wr_checkpoint(rig.backend, NULL), is_really_direct(0) ? WR_OK : WR_ERR_SYNC);
        rig_close();
    }
}

SYNC_CASE(a_poisoned_pool_starts_no_sync_at_a_release_and_vouches_for_nothing)
{
    open_faulty();
    put_page(rig.backend, 0, 1, 'a');
    write_block(rig.backend, 1);
    FAILS(rig.backend, wr_release_file(rig.backend, WR_NO_FILE), WR_ERR_ARGUMENT);
    wr_pool_poison(rig.pool);
    OK(wr_release_file(rig.backend, 0));
    EQUAL(wr_last_error(rig.backend)->status, WR_ERR_ARGUMENT);
    EQUAL(stats().syncs, 0);
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_POISONED);
    rig_close_poisoned();
}

CASE(a_descriptor_that_a_checkpoint_has_synced_is_not_synced_again)
{
    RIG_OPEN(.blocks = 4);
    add_file(0);
    put_page(rig.backend, 0, 1, 'a');
    OK(wr_checkpoint(rig.backend, NULL));
    OK(wr_release_file(rig.backend, 0));
    EQUAL(stats().syncs, 1);
    rig_close();
}

CASE(one_that_was_closed_without_a_release_cannot_vouch_for_its_writes)
{
    RIG_OPEN(.blocks = 4);
    add_file(0);
    const bool direct = is_really_direct(0);
    put_page(rig.backend, 0, 1, 'a');
    write_block(rig.backend, 1);
    AT_LEAST(dup(rig.files[0].fd), 0); /* the old file lives on, under another number */
    add_file(0);
    OK(wr_backend_detach(rig.backend));
    EQUAL(wr_pool_destroy(rig.pool, NULL), direct ? WR_OK : WR_ERR_SYNC);
}

RINGLESS_CASE(a_checkpoint_syncs_what_the_pool_has_only_read)
{
    open_faulty();
    EQUAL(first_byte(rig.backend, 0, 5), 0);
    next_flush_error = EIO;
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_SYNC);
    rig_close();
}

RINGLESS_CASE(so_does_its_release_in_a_pool_that_may_be_recovering)
{
    wr_log *log = NULL;
    open_faulty();
    OK(try_create_log((wr_log_config){0}, &log, NULL));
    EQUAL(first_byte(rig.backend, 0, 5), 0);
    next_flush_error = is_really_direct(0) ? 0 : EIO;
    OK(wr_release_file(rig.backend, 0));
    EQUAL(stats().syncs, !is_really_direct(0));
    EQUAL(wr_checkpoint(rig.backend, NULL), is_really_direct(0) ? WR_OK : WR_ERR_SYNC);
    rig_close();
}

CASE(a_checkpoint_passes_over_what_was_only_read_if_it_is_gone_or_cannot_be_written)
{
    RIG_OPEN(.blocks = 4);
    add_file(1);
    read_and_check(rig.backend, 0, 5);
    EQUAL(first_byte(rig.backend, 1, 5), 0);
    OK(wr_release_file(rig.backend, 1));
    file_close(&rig.files[1]);
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(stats().syncs, 0);
    rig_close();
}
