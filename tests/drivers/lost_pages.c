/* The kernel's cache is dropped once for each loss, and never while the file may be read. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/faulty.h"
#include "support/log_rig.h"

enum {
    FILES_ON_RECORD = 255
};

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

static void open_and_count_drops(void)
{
    open_faulty();
    drops = 0;
}

static wr_status sync_with(wr_backend *backend, int fd, int error)
{
    wr_transfer sync = {.op = WR_OP_SYNC, .fd = fd};
    next_flush_error = error;
    OK(wr_start_transfer(backend, &sync));
    return wr_wait_transfer(backend, &sync);
}

static void meet_loss_without_waiting(wr_backend *backend, wr_transfer *sync)
{
    *sync = (wr_transfer){.op = WR_OP_SYNC, .fd = rig.files[0].fd};
    next_flush_error = EIO;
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
    open_and_count_drops();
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
        open_and_count_drops();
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

RINGLESS_CASE(a_descriptor_that_has_been_closed_leaves_the_drop_to_another)
{
    wr_transfer failed;
    open_and_count_drops();
    wr_transfer early = {.op = WR_OP_SYNC, .fd = dup(rig.files[0].fd)};
    OK(wr_start_transfer(rig.backend, &early));
    OK(wr_release_file(rig.backend, 0));
    EQUAL(close(early.fd), 0);
    meet_loss_without_waiting(rig.backend, &failed);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &early), WR_ERR_SYNC);
    EQUAL(drops, 0);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &failed), WR_ERR_SYNC);
    EQUAL(drops, 1);
    rig_close();
}

RINGLESS_CASE(a_forgotten_loss_that_has_had_its_drop_does_no_more_harm)
{
    open_and_count_drops();
    wr_backend *other = rig_attach();
    meet_loss(other, 0);
    OK(wr_forget_file(rig.backend, 0));
    put_page(rig.backend, 0, 1, 'a');
    write_block(rig.backend, 1);
    FAILS(other, sync_with(other, rig.files[0].fd, 0), WR_ERR_SYNC);
    OK(wr_backend_detach(other));
    EQUAL(first_byte(rig.backend, 0, 2), 0);
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(drops, 1);
    rig_close();
}

RINGLESS_CASE(a_drop_after_forgetting_makes_the_loss_count_again)
{
    for (int by_waiting = 0; by_waiting < 2; by_waiting++) {
        wr_buffer buffer = WR_NO_BUFFER;
        wr_transfer sync;
        open_and_count_drops();
        wr_backend *idle = rig_attach();
        meet_loss_without_waiting(idle, &sync);
        OK(wr_forget_file(rig.backend, 0));
        EQUAL(first_byte(rig.backend, 0, 1), 0);
        EQUAL(drops, 0);
        if (!by_waiting) {
            OK(wr_release_file(idle, 0));
            EQUAL(drops, 1);
        }
        FAILS(idle, wr_wait_transfer(idle, &sync), WR_ERR_SYNC);
        FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 2, &buffer), WR_ERR_SYNC);
        EQUAL(first_byte(rig.backend, 1, 2), 0);
        OK(wr_forget_file(rig.backend, 0));
        OK(wr_backend_detach(idle));
        EQUAL(first_byte(rig.backend, 0, 2), 0);
        EQUAL(drops, 1);
        rig_close();
    }
}

/* Nobody waits for the write of a page through such a descriptor, so its loss has had no drop. */
RINGLESS_CASE(a_loss_of_the_pools_own_flush_is_forgotten_with_its_drop)
{
    for (int forgets = 0; forgets < 2; forgets++) {
        char path[64];
        open_and_count_drops();
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", rig.files[0].writable);
        const int syncing = open(path, O_RDWR | O_DSYNC);
        AT_LEAST(syncing, 0);
        CHECK(dup2(syncing, rig.files[0].fd) >= 0 && close(syncing) == 0);
        put_page(rig.backend, 0, 1, 'a');
        const wr_buffer buffer = pin(rig.backend, 1);
        next_write_error = EIO;
        FAILS(rig.backend, wr_write_buffer(rig.backend, buffer), WR_ERR_IO);
        OK(wr_unpin_buffer(rig.backend, buffer));
        if (forgets) {
            OK(wr_forget_file(rig.backend, 0));
        }
        OK(wr_release_file(rig.backend, 0));
        EQUAL(drops, !forgets);
        OK(wr_forget_file(rig.backend, 0));
        EQUAL(first_byte(rig.backend, 0, 2), 0);
        rig_close();
    }
}

static void forget_file(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
}

RINGLESS_CASE(a_drop_under_way_holds_up_reports_and_forgetting_but_no_other_files_io)
{
    test_task dropper, forgetter;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_transfer sync = {.op = WR_OP_SYNC};
    open_and_count_drops();
    start_slow_drop(&dropper);
    OK(sync_with(rig.backend, rig.files[1].fd, 0));
    EQUAL(first_byte(rig.backend, 1, 2), 0);
    sync.fd = rig.files[0].fd;
    OK(wr_start_transfer(rig.backend, &sync));
    NAP_UNTIL(wr_reap(rig.backend) == 0);
    wr_set_deadline(rig.backend, monotonic_time());
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_TIMEOUT);
    FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 2, &buffer), WR_ERR_TIMEOUT);
    task_start_blocked(&forgetter, forget_file, 0);
    finish_slow_drop(&dropper);
    task_join(&forgetter);
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_SYNC);
    EQUAL(first_byte(rig.backend, 0, 2), 0);
    EQUAL(drops, 1);
    rig_close();
}

static void fail_to_commit_without_waiting(wr_backend *backend, uint64_t position)
{
    wr_status status = WR_OK;
    wr_set_deadline(backend, WR_NEVER_WAIT);
    NAP_UNTIL((status = wr_log_flush(the_log, backend, position)) != WR_ERR_TIMEOUT);
    EQUAL(status, WR_ERR_LOG);
    EQUAL(drops, 2);
}

SYNC_CASE(a_log_waits_past_its_deadline_to_drop_what_it_has_lost)
{
    test_task dropper, committer;
    open_and_count_drops();
    file_close(&rig.files[LOG_FILE]); /* create_log makes its own */
    create_log((wr_log_config){0});
    const wr_log_position end = append(rig.backend, 10);
    start_slow_drop(&dropper);
    next_flush_error = EIO;
    task_start_blocked(&committer, fail_to_commit_without_waiting, end);
    finish_slow_drop(&dropper);
    task_join(&committer);
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

SYNC_CASE(a_poisoned_pool_does_not_count_on_a_drop_under_way)
{
    test_task dropper;
    wr_transfer sync;
    open_and_count_drops();
    start_slow_drop(&dropper);
    meet_loss_without_waiting(rig.backend, &sync);
    wr_pool_poison(rig.pool);
    OK(wr_release_file(rig.backend, 0));
    EQUAL(drops, 2);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &sync), WR_ERR_SYNC);
    EQUAL(drops, 3);
    finish_slow_drop(&dropper);
    rig_close_poisoned();
}

SYNC_CASE(files_that_share_the_last_entry_are_dropped_each_time)
{
    int files[FILES_ON_RECORD];
    wr_buffer buffer = WR_NO_BUFFER;
    open_and_count_drops();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        files[i] = memfd_create("lost", 0);
        FAILS(rig.backend, sync_with(rig.backend, files[i], EIO), WR_ERR_SYNC);
    }
    EQUAL(first_byte(rig.backend, 1, 1), 0);
    meet_loss(rig.backend, 0);
    for (int round = 1; round <= 2; round++) {
        OK(wr_forget_file(rig.backend, 1));
        EQUAL(first_byte(rig.backend, 1, 1), 0);
        drops = 0;
        FAILS(rig.backend, sync_with(rig.backend, rig.files[1].fd, 0), WR_ERR_SYNC);
        EQUAL(drops, 1);
        FAILS(rig.backend, wr_read_buffer(rig.backend, 1, 2, &buffer), WR_ERR_SYNC);
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        EQUAL(close(files[i]), 0);
    }
    rig_close();
}
