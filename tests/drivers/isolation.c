/* The trouble of one page, one file or one process stays its own. */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/device.h"
#include "support/gate.h"
#include "support/log_rig.h"

enum {
    FRAMES = 16,
    STUCK = 150, /* the first block of file 0 that cannot be written; churn stays below it */
    PAGE = 3
};

/* ---- Victims that cannot be written --------------------------------------------------------- */

typedef enum {
    DISK_FULL,
    NO_DESCRIPTOR,
    LOG_BROKEN,
    TROUBLES
} trouble;

static void set_trouble(trouble kind, bool on)
{
    for (wr_block block = STUCK; block < FILE_BLOCKS; block++) {
        SET(gate->full[0][block], on && kind == DISK_FULL);
    }
    SET(gate->unlocatable[0], on && kind == NO_DESCRIPTOR);
    SET(disk->log_error, on && kind == LOG_BROKEN ? EIO : 0);
}

/* New pages without a log position, so each must be written and none needs the log. */
static void churn(wr_file file, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        put_page(rig.backend, file, i % STUCK, 0);
    }
}

static void pin_every_frame(void)
{
    wr_buffer buffers[FRAMES];
    for (uint32_t i = 0; i < FRAMES; i++) {
        OK(wr_pin_buffer(rig.backend, 1, STUCK + i, &buffers[i]));
    }
    for (uint32_t i = 0; i < FRAMES; i++) {
        OK(wr_unpin_buffer(rig.backend, buffers[i]));
    }
}

RINGLESS_CASE(victims_that_cannot_be_written_are_passed_over_until_they_can)
{
    for (trouble kind = 0; kind < TROUBLES; kind++) {
        for (uint32_t stuck = 1; stuck < FRAMES; stuck += 7) { /* at last, one frame is left */
            GATED_RIG_OPEN(.blocks = FRAMES, .workers = 2);
            load(rig.backend, STUCK, stuck);
            set_trouble(kind, true);
            churn(1, 3 * FRAMES);
            EQUAL(count_on_disk(STUCK, stuck), 0);
            set_trouble(kind, false);
            pin_every_frame();
            EQUAL(count_on_disk(STUCK, stuck), stuck);
            rig_close_unsaved();
        }
    }
}

SYNC_CASE(stuck_frames_come_back_into_use_even_if_others_would_do)
{
    for (trouble kind = 0; kind < TROUBLES; kind++) {
        GATED_RIG_OPEN(.blocks = FRAMES);
        load(rig.backend, STUCK, FRAMES / 2);
        set_trouble(kind, true);
        churn(1, 3 * FRAMES);
        set_trouble(kind, false);
        while (count_on_disk(STUCK, FRAMES / 2) < FRAMES / 2) {
            churn(1, 3 * FRAMES);
            nap();
        }
        checkpoint_and_check(rig.backend);
        rig_close();
    }
}

SYNC_CASE(the_one_stuck_page_that_can_be_written_again_is_found_among_the_others)
{
    for (wr_block mended = STUCK; mended < STUCK + FRAMES; mended++) {
        wr_buffer buffer = WR_NO_BUFFER;
        GATED_RIG_OPEN(.blocks = FRAMES);
        load(rig.backend, STUCK, FRAMES);
        set_trouble(DISK_FULL, true);
        FAILS(rig.backend, wr_pin_buffer(rig.backend, 1, 0, &buffer), WR_ERR_IO);
        SET(gate->full[0][mended], 0);
        check_latest(rig.backend, 1, 0);
        CHECK(is_on_disk(0, mended));
        rig_close_unsaved();
    }
}

RINGLESS_CASE(one_bad_block_does_not_hold_back_its_neighbours)
{
    GATED_RIG_OPEN(.blocks = FRAMES, .workers = 2);
    SET(gate->full[0][5], 1);
    load(rig.backend, 0, 4 * FRAMES);
    wr_buffer buffers[FRAMES - 1];
    for (uint32_t i = 0; i < COUNT_OF(buffers); i++) {
        buffers[i] = pin(rig.backend, STUCK + i);
    }
    EQUAL(count_on_disk(0, 4 * FRAMES), (4 * FRAMES) - 1);
    wr_buffer last = WR_NO_BUFFER;
    FAILS(rig.backend, wr_pin_buffer(rig.backend, 1, 0, &last), WR_ERR_IO);
    check_last_error(rig.backend, 0, 5, ENOSPC);
    OK(wr_release_all(rig.backend));
    SET(gate->full[0][5], 0);
    checkpoint_and_check(rig.backend);
    rig_close();
}

IO_URING_CASE(victims_that_the_kernel_refuses_are_passed_over)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    load(rig.backend, STUCK, FRAMES - 2);
    limit_file_size((uint64_t)STUCK * BLOCK);
    churn(0, 3 * FRAMES);
    EQUAL(count_on_disk(STUCK, FRAMES), 0);
    limit_file_size(UINT64_MAX);
    pin_every_frame();
    EQUAL(count_on_disk(STUCK, FRAMES), FRAMES - 2);
    rig_close_unsaved();
}

RINGLESS_CASE(the_cause_is_reported_when_no_frame_will_do)
{
    const wr_status statuses[TROUBLES] = {WR_ERR_IO, WR_ERR_LOCATE, WR_ERR_LOG};
    const int causes[TROUBLES] = {ENOSPC, EACCES, EIO};
    for (trouble kind = 0; kind < TROUBLES; kind++) {
        wr_buffer buffer = WR_NO_BUFFER;
        GATED_RIG_OPEN(.blocks = FRAMES, .workers = 2);
        load(rig.backend, STUCK, FRAMES);
        set_trouble(kind, true);
        for (int attempt = 0; attempt < 3; attempt++) {
            FAILS(rig.backend, wr_pin_buffer(rig.backend, 1, 0, &buffer), statuses[kind]);
            EQUAL(wr_last_error(rig.backend)->system_error, causes[kind]);
            EQUAL(wr_last_error(rig.backend)->file, 0);
        }
        EQUAL(census().dirty, FRAMES);
        set_trouble(kind, false);
        check_latest(rig.backend, 1, 0);
        checkpoint_and_check(rig.backend);
        rig_close();
    }
}

SYNC_CASE(a_ring_passes_over_frames_that_stuck_pages_of_another_file_have_taken)
{
    const uint32_t ring_frames = 4;
    GATED_RIG_OPEN(.blocks = FRAMES);
    wr_backend *other = rig_attach();
    for (wr_block block = ring_frames; block < FRAMES; block++) {
        (void)pin(other, block); /* so that both have the same few frames to choose from */
    }
    (void)use_new_ring(rig.backend, ring_frames, WR_RING_WRITES);
    churn(1, ring_frames);
    load(other, STUCK, ring_frames);
    OK(wr_release_all(other));
    OK(wr_backend_detach(other));
    set_trouble(DISK_FULL, true);
    churn(1, 3 * FRAMES);
    set_trouble(DISK_FULL, false);
    checkpoint_and_check(rig.backend);
    rig_close();
}

/* ---- Victims whose write stalls ------------------------------------------------------------- */

static void pin_many_blocks(wr_backend *backend)
{
    for (wr_block block = 0; block < 10 * FRAMES; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        OK(wr_pin_buffer(backend, 1, block, &buffer));
        OK(wr_unpin_buffer(backend, buffer));
    }
}

static void pass_over_held_writes(bool started_by_another, uint64_t deadline)
{
    WRITE_DEVICE_OPEN(.blocks = FRAMES);
    wr_backend *backend = rig_attach();
    load(rig.backend, 0, FRAMES / 2);
    if (started_by_another) {
        start_writes(rig.backend, 0, FRAMES / 2);
    }
    wr_set_deadline(backend, deadline);
    pin_many_blocks(backend);
    AT_LEAST(held_device.count, 1);
    device_finish_all();
    OK(wr_backend_detach(backend));
    rig_close_unsaved();
}

SYNC_CASE(a_victim_under_the_stalled_write_of_another_is_passed_over)
{
    pass_over_held_writes(true, WR_NO_DEADLINE);
    pass_over_held_writes(true, WR_NEVER_WAIT);
}

SYNC_CASE(a_victim_whose_write_stalls_is_passed_over_by_the_backend_that_began_it)
{
    pass_over_held_writes(false, WR_NO_DEADLINE);
    pass_over_held_writes(false, WR_NEVER_WAIT);
}

WORKER_CASE(a_healthy_file_is_written_and_read_while_the_writes_of_another_stall)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    for (wr_block block = 0; block < 6; block += 2) {
        load(rig.backend, block, 1);
    }
    gate_close(0, WR_OP_WRITE);
    for (wr_block block = 0; block < 4 * FRAMES; block++) {
        change(rig.backend, 1, block);
    }
    NAP_UNTIL(GET(gate->waiting) > 0);
    gate_open(0);
    checkpoint_and_check(rig.backend);
    rig_close();
}

/* Scattered pages do not share a write, so they could take every worker or every handle. */
static void read_beside_scattered_stalls(uint32_t workers, uint32_t depth)
{
    GATED_RIG_OPEN(.blocks = FRAMES, .workers = workers, .depth = depth);
    for (wr_block block = 0; block < FRAMES; block += 2) {
        load(rig.backend, block, 1);
    }
    flush_whole_log(); /* so that all may go with the first victim */
    gate_close(0, WR_OP_WRITE);
    for (wr_block block = 0; block < 4 * FRAMES; block++) {
        check_latest(rig.backend, 1, block);
    }
    gate_open(0);
    checkpoint_and_check(rig.backend);
    rig_close();
}

WORKER_CASE(eviction_does_not_spend_every_worker_on_a_file_that_stalls)
{
    read_beside_scattered_stalls(FRAMES / 2, 0);
}

WORKER_CASE(eviction_does_not_spend_every_handle_on_a_file_that_stalls)
{
    read_beside_scattered_stalls(FRAMES, FRAMES / 2);
}

static void read_while_the_device_holds_writes(wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = WR_OK;
    for (int tries = 0; (status = wr_read_buffer(rig.backend, 1, block, &buffer)) == WR_ERR_TIMEOUT;
         tries++) {
        AT_MOST(tries, FRAMES);
        for (uint32_t i = held_device.count; i > 0; i--) {
            if (held_device.held[i - 1]->op == WR_OP_READ) {
                device_finish(i - 1, DEVICE_WHOLE);
            }
        }
    }
    OK(status);
    OK(wr_unpin_buffer(rig.backend, buffer));
}

SYNC_CASE(nor_does_it_for_a_backend_that_never_waits)
{
    WRITE_DEVICE_OPEN(.blocks = 2 * FRAMES, .depth = FRAMES / 2);
    add_file(1);
    for (wr_block block = 0; block < FRAMES; block++) {
        load(rig.backend, 2 * block, 1);
        read_while_the_device_holds_writes(block);
    }
    for (wr_block block = FRAMES; block < FILE_BLOCKS; block++) {
        read_while_the_device_holds_writes(block);
    }
    AT_LEAST(held_device.count, 1);
    device_finish_all();
    rig_close_unsaved();
}

static void pin_in_other_file(wr_backend *backend, uint64_t block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_pin_buffer(backend, 1, block, &buffer));
    OK(wr_unpin_buffer(backend, buffer));
}

WORKER_CASE(a_stalled_victim_is_waited_for_when_it_is_the_only_one)
{
    test_task pinner;
    GATED_RIG_OPEN(.blocks = FRAMES);
    load(rig.backend, STUCK, 1);
    for (wr_block block = 1; block < FRAMES; block++) {
        (void)pin(rig.backend, block);
    }
    gate_close(0, WR_OP_WRITE);
    task_start_blocked(&pinner, pin_in_other_file, 0);
    gate_open(0);
    task_join(&pinner);
    CHECK(is_on_disk(0, STUCK));
    OK(wr_release_all(rig.backend));
    rig_close_unsaved();
}

RINGLESS_CASE(a_process_stopped_in_a_write_holds_up_no_other_frame)
{
    GATED_RIG_OPEN(.blocks = FRAMES, .workers = 1);
    load(rig.backend, 0, 4);
    gate_close(0, WR_OP_WRITE);
    const pid_t process = process_start(checkpoint_task, 0);
    NAP_UNTIL(GET(gate->waiting) > 0);
    process_stop(process);
    for (wr_block block = 0; block < 4 * FRAMES; block++) {
        change(rig.backend, 1, block);
    }
    gate_open(0);
    EQUAL(kill(process, SIGCONT), 0);
    process_join(process);
    checkpoint_and_check(rig.backend);
    rig_close();
}

/* ---- A checkpoint that is busy with another file -------------------------------------------- */

static void forget_task(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
}

/* Each file has a page that is written but not synced, and one that is dirty. */
static void hold_a_checkpoint(test_task *checkpoint, wr_file file, wr_io_op op)
{
    GATED_RIG_OPEN(.blocks = FRAMES, .workers = 3);
    for (wr_file each = 0; each < 2; each++) {
        const wr_buffer buffer = change_and_keep(rig.backend, each, 0);
        OK(wr_write_buffer(rig.backend, buffer));
        OK(wr_unpin_buffer(rig.backend, buffer));
        change(rig.backend, each, PAGE);
    }
    gate_close(file, op);
    task_start(checkpoint, checkpoint_task, 0);
    NAP_UNTIL(GET(gate->waiting) > 0);
}

static void forget_beside_a_checkpoint(wr_file held, wr_io_op op)
{
    test_task checkpoint;
    const wr_file dropped = 1 - held;
    hold_a_checkpoint(&checkpoint, held, op);
    OK(wr_forget_file(rig.backend, dropped));
    SET(gate->unlocatable[dropped], 1);
    gate_close(dropped, WR_OP_WRITE); /* any later IO on it would hang */
    gate_close(dropped, WR_OP_SYNC);
    gate_open(held);
    task_join(&checkpoint);
    EQUAL(GET(disk->synced[held][0]), GET(disk->latest[held][0]));
    EQUAL(GET(disk->synced[held][PAGE]), GET(disk->latest[held][PAGE]));
    OK(wr_checkpoint(rig.backend, NULL));
    rig_close();
}

RINGLESS_CASE(a_file_is_forgotten_while_a_checkpoint_writes_another)
{
    forget_beside_a_checkpoint(1, WR_OP_WRITE);
}

/* Its own write must not be queued behind the one that stalls. */
RINGLESS_CASE(so_is_one_that_the_checkpoint_would_write_next)
{
    forget_beside_a_checkpoint(0, WR_OP_WRITE);
}

RINGLESS_CASE(a_file_is_forgotten_while_a_checkpoint_syncs_another)
{
    forget_beside_a_checkpoint(0, WR_OP_SYNC);
    forget_beside_a_checkpoint(1, WR_OP_SYNC);
}

RINGLESS_CASE(forgetting_waits_for_a_write_or_a_sync_of_its_own_file)
{
    const wr_io_op ops[] = {WR_OP_WRITE, WR_OP_SYNC};
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        test_task checkpoint, forgetter;
        hold_a_checkpoint(&checkpoint, 1, ops[i]);
        task_start_blocked(&forgetter, forget_task, 1);
        gate_open(1);
        task_join(&forgetter);
        task_join(&checkpoint);
        EQUAL(GET(disk->synced[0][PAGE]), GET(disk->latest[0][PAGE]));
        rig_close();
    }
}

static void checkpoint_with_write_back(wr_backend *backend, uint64_t blocks)
{
    const wr_write_config config = {.size = sizeof config, .write_back_after = (uint32_t)blocks};
    OK(wr_checkpoint(backend, &config));
}

/* The host may close the descriptor as soon as the file is forgotten. */
SYNC_CASE(forgetting_waits_for_a_write_back_of_its_own_file)
{
    test_task checkpoint, forgetter;
    setting.direct = false; /* or there would be nothing to write back */
    GATED_RIG_OPEN(.blocks = FRAMES);
    change(rig.backend, 0, PAGE);
    gate_close(0, WR_OP_WRITE_BACK);
    task_start(&checkpoint, checkpoint_with_write_back, 1);
    NAP_UNTIL(GET(gate->waiting) > 0);
    task_start_blocked(&forgetter, forget_task, 0);
    gate_open(0);
    task_join(&forgetter);
    task_join(&checkpoint);
    rig_close();
}

static int locate_and_be_overtaken(void *forgetter, wr_file file, wr_block block, wr_extent *extent)
{
    wr_backend **once = (wr_backend **)forgetter;
    const int refusal = rig_locate(NULL, file, block, extent);
    if (*once != NULL) {
        OK(wr_forget_file(*once, file));
        file_close(&rig.files[file]);
        *once = NULL;
    }
    return refusal;
}

/* The new file has the old one's number, and so has its descriptor. */
SYNC_CASE(a_file_that_is_forgotten_while_it_is_located_is_not_taken_for_its_successor)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    const int fd = rig.files[0].fd;
    wr_backend *forgetter = rig.backend;
    wr_backend *backend = rig_attach_with(locate_and_be_overtaken, (void *)&forgetter);
    put_page(rig.backend, 0, PAGE, 0);
    OK(wr_checkpoint(backend, NULL));
    CHECK(forgetter == NULL);
    add_file(0);
    EQUAL(rig.files[0].fd, fd);
    SET(disk->calls[WR_OP_SYNC], 0);
    check_latest(backend, 0, 0);
    OK(wr_checkpoint(backend, NULL));
    EQUAL(GET(disk->calls[WR_OP_SYNC]), 1); /* for what was read */
    change(backend, 0, PAGE);
    checkpoint_and_check(backend);
    OK(wr_backend_detach(backend));
    rig_close();
}

/* The running checkpoint must not take its sync of the old file for one of the new. */
RINGLESS_CASE(a_number_that_is_reused_during_a_checkpoint_is_synced_by_the_next)
{
    for (wr_file held = 0; held < 2; held++) {
        test_task checkpoint;
        const wr_file reused = 1 - held;
        hold_a_checkpoint(&checkpoint, held, WR_OP_SYNC);
        OK(wr_forget_file(rig.backend, reused));
        const wr_buffer buffer = change_and_keep(rig.backend, reused, STUCK);
        OK(wr_write_buffer(rig.backend, buffer));
        OK(wr_unpin_buffer(rig.backend, buffer));
        gate_open(held);
        task_join(&checkpoint);
        checkpoint_and_check(rig.backend);
        rig_close();
    }
}

RINGLESS_CASE(other_work_on_a_file_goes_on_while_a_checkpoint_syncs_another)
{
    test_task checkpoint;
    hold_a_checkpoint(&checkpoint, 0, WR_OP_SYNC);
    for (wr_block block = 0; block < 2 * FRAMES; block++) {
        change(rig.backend, 1, block);
    }
    OK(wr_extend_file(rig.backend, 1, FILE_BLOCKS, 4));
    OK(wr_truncate_file(rig.backend, 1, 0));
    OK(wr_invalidate_file(rig.backend, 1));
    OK(wr_release_file(rig.backend, 1));
    CHECK(!checkpoint.finished);
    gate_open(0);
    task_join(&checkpoint);
    rig_close();
}

/* ---- Processes that end while attached ------------------------------------------------------ */

typedef struct {
    void (*hold)(wr_backend *backend); /* in the child; it calls meet_the_end */
    wr_status (*want)(wr_backend *backend);
} dependence;

typedef enum {
    BLOCKING,
    SHORT_DEADLINES,
    NEVER_WAITING,
    MANNERS
} manner;

static bool by_signal;

static void meet_the_end(void)
{
    CHECK(!by_signal || raise(SIGKILL) == 0);
    _exit(0);
}

static void end_in_io(const wr_io *io)
{
    (void)io;
    meet_the_end();
}

static uint32_t end_in_stamp(void *context, void *record, wr_log_position start)
{
    (void)context, (void)record, (void)start;
    meet_the_end();
    return 0;
}

static void hold_exclusive(wr_backend *backend)
{
    OK(wr_lock_buffer(backend, pin_valid(backend, PAGE), WR_LOCK_EXCLUSIVE));
    meet_the_end();
}

static void hold_shared(wr_backend *backend)
{
    OK(wr_lock_buffer(backend, pin_valid(backend, PAGE), WR_LOCK_SHARED));
    meet_the_end();
}

static void hold_claim(wr_backend *backend)
{
    (void)claim(backend, PAGE);
    meet_the_end();
}

static void never_return(const wr_io *io)
{
    (void)io;
    for (;;) {
        (void)pause();
    }
}

/* The one stalls the kernel's ring, the other a worker, and both in this process alone. */
static void hold_read(wr_backend *backend)
{
    file_stall(&rig.files[0]);
    gate_on_io = never_return;
    (void)start_read(backend, PAGE, 1);
    meet_the_end();
}

static void hold_write(wr_backend *backend)
{
    change(backend, 0, PAGE);
    gate_on_io = end_in_io;
    write_block(backend, PAGE);
}

static void hold_checkpoint(wr_backend *backend)
{
    OK(wr_extend_file(backend, 0, FILE_BLOCKS, 1));
    gate_on_io = end_in_io;
    checkpoint_task(backend, 0);
}

static void hold_log(wr_backend *backend)
{
    char record[8] = {0};
    wr_log_position end = 0;
    OK(wr_log_append(the_log, backend, record, sizeof record, end_in_stamp, NULL, &end));
}

static void hold_every_frame(wr_backend *backend)
{
    for (wr_block block = 0; block < FRAMES; block++) {
        (void)pin(backend, STUCK + block);
    }
    meet_the_end();
}

static wr_status want_in_mode(wr_backend *backend, uint32_t mode)
{
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_status status = wr_read_buffer(backend, 0, PAGE, &buffer);
    return status == WR_OK ? wr_lock_buffer(backend, buffer, mode) : status;
}

static wr_status want_page(wr_backend *backend)
{
    return want_in_mode(backend, WR_LOCK_EXCLUSIVE);
}

static wr_status try_page(wr_backend *backend)
{
    return want_in_mode(backend, WR_LOCK_EXCLUSIVE | WR_LOCK_TRY);
}

static wr_status try_claim(wr_backend *backend)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_start_result result = WR_IN_PROGRESS;
    wr_status status = wr_pin_buffer(backend, 0, PAGE, &buffer);
    status = status == WR_OK ? wr_start_buffer_io(backend, buffer, 0, NULL, &result) : status;
    return status == WR_OK && result == WR_IN_PROGRESS ? WR_BUSY : status;
}

static wr_status poll_for_page(wr_backend *backend)
{
    wr_read read;
    const wr_status status = wr_start_read_buffers(backend, &read, 0, PAGE, 1);
    NAP_UNTIL(status != WR_OK || wr_poll_ref(backend, read.ref));
    return status == WR_OK ? wr_wait_read_buffers(backend, &read) : status;
}

static wr_status try_trimming(wr_backend *backend)
{
    wr_log_position oldest = 0;
    return wr_oldest_needed(backend, 1, &oldest);
}

static wr_status want_checkpoint(wr_backend *backend)
{
    return wr_checkpoint(backend, NULL);
}

static wr_status want_log(wr_backend *backend)
{
    wr_log_position end = 0;
    return try_append(backend, 8, &end);
}

static dependence chosen;

static void hold_task(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    chosen.hold(backend);
    CHECK(false);
}

static void outlive(manner how, bool reaped)
{
    siginfo_t ending;
    GATED_RIG_OPEN(.blocks = FRAMES, .workers = 1);
    OK(try_create_log((wr_log_config){.buffer_size = 2 * BLOCK}, &the_log, NULL));
    const pid_t process = process_start(hold_task, 0);
    EQUAL(waitid(P_PID, (id_t)process, &ending, WEXITED | (reaped ? 0 : WNOWAIT)), 0);
    EQUAL(ending.si_status, by_signal ? SIGKILL : 0);
    wr_status status = WR_BUSY;
    while (status == WR_BUSY || status == WR_ERR_POOL_FULL ||
           (status == WR_ERR_TIMEOUT && how != BLOCKING)) {
        (void)usleep(5000);
        wr_set_deadline(rig.backend, how == BLOCKING ? WR_NO_DEADLINE : WR_NEVER_WAIT);
        if (how == SHORT_DEADLINES) {
            allow_milliseconds(rig.backend, 10);
        }
        status = chosen.want(rig.backend);
        (void)wr_release_all(rig.backend);
    }
    CHECK(status == WR_OK || status == WR_ERR_POISONED);
    wr_pool_poison(rig.pool);
    rig_close_poisoned();
}

/* Side by side, since each sleeps for a quarter of a second. Each manner meets both kinds of end.
 */
static void outlive_in_every_way(void (*hold)(wr_backend *), wr_status (*want)(wr_backend *))
{
    pid_t runs[2 * MANNERS];
    chosen = (dependence){hold, want};
    for (uint32_t i = 0; i < COUNT_OF(runs); i++) {
        runs[i] = fork();
        AT_LEAST(runs[i], 0);
        if (runs[i] == 0) {
            EQUAL(prctl(PR_SET_PDEATHSIG, SIGKILL), 0);
            by_signal = i % 2 == 0;
            outlive(i / 2, (i + (i / 2)) % 2 == 0);
            _exit(0);
        }
    }
    for (uint32_t i = 0; i < COUNT_OF(runs); i++) {
        process_join(runs[i]);
    }
}

SYNC_CASE(the_end_of_a_writer_is_noticed)
{
    outlive_in_every_way(hold_exclusive, want_page);
}

SYNC_CASE(the_end_of_a_reader_is_noticed_even_by_one_who_only_tries)
{
    outlive_in_every_way(hold_shared, try_page);
}

SYNC_CASE(the_end_of_a_claimant_is_noticed)
{
    outlive_in_every_way(hold_claim, want_page);
}

SYNC_CASE(so_it_is_by_one_who_only_tries_to_claim)
{
    outlive_in_every_way(hold_claim, try_claim);
}

ASYNC_CASE(an_end_with_a_read_in_flight_is_noticed)
{
    outlive_in_every_way(hold_read, want_page);
}

ASYNC_CASE(so_it_is_by_one_who_only_polls)
{
    outlive_in_every_way(hold_read, poll_for_page);
}

SYNC_CASE(an_end_in_a_write_is_noticed)
{
    outlive_in_every_way(hold_write, want_page);
}

SYNC_CASE(an_end_in_a_checkpoint_is_noticed)
{
    outlive_in_every_way(hold_checkpoint, want_checkpoint);
    outlive_in_every_way(hold_checkpoint, try_trimming);
}

SYNC_CASE(an_end_in_a_stamp_is_noticed)
{
    outlive_in_every_way(hold_log, want_log);
}

/* WR_ERR_POOL_FULL says to try again after an unpin, which would never come. */
SYNC_CASE(an_end_with_every_frame_pinned_is_noticed)
{
    outlive_in_every_way(hold_every_frame, want_page);
}

SYNC_CASE(the_end_of_a_waiter_that_has_reserved_a_lock_is_noticed)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    const wr_buffer buffer = pin_valid(rig.backend, PAGE);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_SHARED));
    const pid_t process = process_start(change_block, PAGE);
    await_reservation(PAGE);
    EQUAL(kill(process, SIGKILL), 0);
    EQUAL(waitpid(process, NULL, 0), process);
    release(rig.backend, buffer);
    const wr_status status = want_page(rig.backend);
    CHECK(status == WR_OK || status == WR_ERR_POISONED);
    (void)wr_release_all(rig.backend);
    wr_pool_poison(rig.pool);
    rig_close_poisoned();
}

/* ---- Processes that only seem to have ended ------------------------------------------------- */

static void wait_in_vain_and_unharmed(void)
{
    allow_milliseconds(rig.backend, 700);
    FAILS(rig.backend, want_page(rig.backend), WR_ERR_TIMEOUT);
    OK(wr_release_all(rig.backend));
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    check_latest(rig.backend, 1, 0);
}

static void stop_under_the_lock(wr_backend *backend, uint64_t block)
{
    const wr_buffer buffer = pin_valid(backend, block);
    OK(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE));
    EQUAL(raise(SIGSTOP), 0);
    change_locked(backend, buffer, 0, block);
    release(backend, buffer);
}

SYNC_CASE(neither_a_stopped_process_nor_one_that_detached_poisons_the_pool)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    const pid_t stopped = process_start(stop_under_the_lock, PAGE);
    NAP_UNTIL(process_state(stopped) == 'T');
    process_join(process_start(change_block, 0));
    wait_in_vain_and_unharmed();
    EQUAL(kill(stopped, SIGCONT), 0);
    process_join(stopped);
    checkpoint_and_check(rig.backend);
    rig_close();
}

static void *attach_and_lock(void *unused)
{
    (void)unused;
    wr_backend *backend = rig_attach();
    OK(want_page(backend));
    return backend;
}

static shared_word *stage;

static void inherit_from_a_thread(wr_backend *unused, uint64_t also_unused)
{
    (void)unused, (void)also_unused;
    pthread_t thread;
    void *backend = NULL;
    EQUAL(pthread_create(&thread, NULL, attach_and_lock, NULL), 0);
    EQUAL(pthread_join(thread, &backend), 0);
    SET(*stage, 1);
    NAP_UNTIL(GET(*stage) == 2);
    OK(wr_release_all(backend));
    OK(wr_backend_detach(backend));
}

SYNC_CASE(nor_does_the_end_of_the_thread_that_attached)
{
    GATED_RIG_OPEN(.blocks = FRAMES);
    stage = new_shared_words(1);
    const pid_t process = process_start(inherit_from_a_thread, 0);
    NAP_UNTIL(GET(*stage) == 1);
    wait_in_vain_and_unharmed();
    SET(*stage, 2);
    process_join(process);
    rig_close();
}
