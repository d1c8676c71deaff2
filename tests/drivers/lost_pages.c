/* The kernel's cache is dropped once for each loss, and never after a forgotten file is reused. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/write_rig.h"

enum {
    FILES_ON_RECORD = 255
};

static atomic_int next_sync_error;
static atomic_int drops;
static atomic_bool hold_next_drop;
static atomic_bool holding;

/* In place of the C library's. No page is really lost here, so there is nothing to drop. */
int posix_fadvise(int fd, off_t offset, off_t len, int advise)
{
    (void)fd, (void)offset, (void)len;
    drops += advise == POSIX_FADV_DONTNEED;
    if (advise == POSIX_FADV_DONTNEED && atomic_exchange(&hold_next_drop, false)) {
        holding = true;
        NAP_UNTIL(!holding);
    }
    return 0;
}

static int64_t fail_one_sync(void *context, const wr_io *io)
{
    (void)context;
    const int error = io->op == WR_OP_SYNC ? atomic_exchange(&next_sync_error, 0) : 0;
    return error != 0 ? -error : wr_perform_io(io);
}

static void open_faulty(void)
{
    rig_hooks.perform = fail_one_sync;
    RIG_OPEN(.blocks = 4);
    add_file(0);
    add_file(1);
    drops = 0;
}

static wr_status sync_with(wr_backend *backend, int fd, int error)
{
    wr_transfer sync = {.op = WR_OP_SYNC, .fd = fd};
    next_sync_error = error;
    OK(wr_start_transfer(backend, &sync));
    return wr_wait_transfer(backend, &sync);
}

static void meet_loss_without_waiting(wr_backend *backend, wr_transfer *sync)
{
    *sync = (wr_transfer){.op = WR_OP_SYNC, .fd = rig.files[0].fd};
    next_sync_error = EIO;
    OK(wr_start_transfer(backend, sync));
    NAP_UNTIL(wr_reap(backend) == 0);
}

static void meet_loss(wr_backend *backend, uint64_t file)
{
    FAILS(backend, sync_with(backend, rig.files[file].fd, EIO), WR_ERR_SYNC);
}

static void start_slow_drop(test_task *dropper)
{
    hold_next_drop = true;
    task_start(dropper, meet_loss, 0);
    NAP_UNTIL(holding);
}

static void finish_slow_drop(test_task *dropper)
{
    holding = false;
    task_join(dropper);
}

RINGLESS_CASE(each_loss_has_one_drop)
{
    wr_buffer buffer = WR_NO_BUFFER;
    open_faulty();
    for (int losses = 1; losses <= 3; losses++) {
        meet_loss(rig.backend, 0);
        EQUAL(drops, losses);
        FAILS(rig.backend, sync_with(rig.backend, rig.files[0].fd, 0), WR_ERR_SYNC);
        FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 2, &buffer), WR_ERR_SYNC);
        EQUAL(first_byte(rig.backend, 1, 2), 0);
        OK(wr_release_file(rig.backend, 0));
        EQUAL(drops, losses);
    }
    rig_close();
}

RINGLESS_CASE(a_loss_that_nobody_waits_for_is_dropped_by_a_reader_or_at_release)
{
    for (int by_reading = 0; by_reading < 2; by_reading++) {
        wr_buffer buffer = WR_NO_BUFFER;
        wr_transfer sync;
        open_faulty();
        meet_loss_without_waiting(rig.backend, &sync);
        OK(sync_with(rig.backend, rig.files[1].fd, 0));
        EQUAL(drops, 0);
        if (by_reading) {
            FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 2, &buffer), WR_ERR_SYNC);
        } else {
            OK(wr_release_file(rig.backend, 0));
        }
        EQUAL(drops, 1);
        FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_SYNC);
        EQUAL(drops, 1);
        rig_close();
    }
}

RINGLESS_CASE(a_drop_that_is_owed_comes_before_a_forgotten_file_is_used_again)
{
    wr_transfer sync;
    open_faulty();
    wr_backend *idle = rig_attach();
    meet_loss_without_waiting(idle, &sync);
    OK(wr_forget_file(rig.backend, 0));
    put_page(rig.backend, 0, 1, 'a');
    write_block(rig.backend, 1);
    EQUAL(drops, 1);
    FAILS(idle, wr_wait_transfer(idle, &sync), WR_ERR_SYNC);
    FAILS(idle, sync_with(idle, rig.files[0].fd, 0), WR_ERR_SYNC);
    OK(wr_backend_detach(idle));
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(drops, 1);
    rig_close();
}

RINGLESS_CASE(a_drop_under_way_holds_up_reuse_and_reports_but_no_other_files_flush)
{
    test_task dropper;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_transfer sync = {.op = WR_OP_SYNC};
    open_faulty();
    start_slow_drop(&dropper);
    OK(sync_with(rig.backend, rig.files[1].fd, 0));
    EQUAL(first_byte(rig.backend, 1, 2), 0);
    sync.fd = rig.files[0].fd;
    OK(wr_start_transfer(rig.backend, &sync));
    NAP_UNTIL(wr_reap(rig.backend) == 0);
    wr_set_deadline(rig.backend, monotonic_time());
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_TIMEOUT);
    FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 2, &buffer), WR_ERR_TIMEOUT);
    OK(wr_forget_file(rig.backend, 0));
    FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 2, &buffer), WR_ERR_TIMEOUT);
    finish_slow_drop(&dropper);
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_SYNC);
    EQUAL(first_byte(rig.backend, 0, 2), 0);
    EQUAL(drops, 1);
    rig_close();
}

SYNC_CASE(a_poisoned_pool_does_not_count_on_a_drop_under_way)
{
    test_task dropper;
    wr_transfer sync;
    open_faulty();
    start_slow_drop(&dropper);
    meet_loss_without_waiting(rig.backend, &sync);
    wr_pool_poison(rig.pool);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_SYNC);
    EQUAL(drops, 2);
    finish_slow_drop(&dropper);
    rig_close_poisoned();
}

SYNC_CASE(forgetting_clears_no_loss_once_the_record_is_full)
{
    int files[FILES_ON_RECORD];
    wr_buffer buffer = WR_NO_BUFFER;
    open_faulty();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        meet_loss(rig.backend, 0);
        OK(wr_forget_file(rig.backend, 0));
        EQUAL(first_byte(rig.backend, 0, 2), 0);
        files[i] = memfd_create("lost", 0);
        FAILS(rig.backend, sync_with(rig.backend, files[i], EIO), WR_ERR_SYNC);
    }
    OK(wr_forget_file(rig.backend, 1));
    FAILS(rig.backend, wr_read_buffer(rig.backend, 1, 2, &buffer), WR_ERR_SYNC);
    drops = 0;
    for (int losses = 1; losses <= 2; losses++) {
        FAILS(rig.backend, sync_with(rig.backend, rig.files[1].fd, 0), WR_ERR_SYNC);
        EQUAL(drops, losses);
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        EQUAL(close(files[i]), 0);
    }
    rig_close();
}
