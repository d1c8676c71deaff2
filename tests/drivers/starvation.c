/* Nobody waits for ever behind rivals that never stop. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/gate.h"
#include "support/log_rig.h"
#include "support/raw_calls.h"

SLEEP_UNTIL_WOKEN

enum {
    PAGE = 3,
    MOST_OVERTAKES = 100,
    NAPS_OF_A_STUCK_RIVAL = 25
};

/* ---- The unluckiest schedule ---------------------------------------------------------------- */

/*
 * The waiter is a process that runs only while its rival has what it wants, so it never wins by
 * luck. It runs freely only once the rival is stuck. A slow machine just makes that come sooner.
 */
static struct {
    pid_t waiter;
    task_body *wait;
    shared_word *served;
    shared_word looks;
} race;

static void give_the_waiter_a_look(void)
{
    EQUAL(kill(race.waiter, SIGCONT), 0);
    (void)usleep(200);
    NAP_UNTIL(strchr("SZ", process_state(race.waiter)) != NULL);
    process_stop(race.waiter);
    (void)BUMP(race.looks);
}

static void *watch_the_rival(void *unused)
{
    for (uint64_t seen = 0, naps = 0; process_state(race.waiter) != 'Z'; nap()) {
        naps = GET(race.looks) == seen ? naps + 1 : 0;
        seen = GET(race.looks);
        CHECK(naps < NAPS_OF_A_STUCK_RIVAL || kill(race.waiter, SIGCONT) == 0);
    }
    return unused;
}

static void wait_once(wr_backend *backend, uint64_t argument)
{
    EQUAL(raise(SIGSTOP), 0);
    race.wait(backend, argument);
    SET(*race.served, 1);
}

static void run_race(task_body *wait, void (*overtake)(void), void (*on_io)(const wr_io *))
{
    pthread_t watcher;
    race.wait = wait;
    race.served = new_shared_words(1);
    race.waiter = process_start(wait_once, PAGE);
    NAP_UNTIL(process_state(race.waiter) == 'T');
    gate_on_io = on_io;
    EQUAL(pthread_create(&watcher, NULL, watch_the_rival, NULL), 0);
    for (int overtakes = 0; GET(*race.served) == 0; overtakes++) {
        AT_MOST(overtakes, MOST_OVERTAKES);
        overtake();
    }
    gate_on_io = NULL;
    EQUAL(pthread_join(watcher, NULL), 0);
    process_join(race.waiter);
}

static void look_during_a_write(const wr_io *io)
{
    if (io->op == WR_OP_WRITE) {
        give_the_waiter_a_look();
    }
}

static void look_during_a_sync(const wr_io *io)
{
    if (io->op == WR_OP_SYNC) {
        give_the_waiter_a_look();
    }
}

static void hold_the_page(uint32_t mode)
{
    const wr_buffer buffer = pin_valid(rig.backend, PAGE);
    OK(wr_lock_buffer(rig.backend, buffer, mode));
    if (mode == WR_LOCK_EXCLUSIVE) {
        change_locked(rig.backend, buffer, 0, PAGE);
    }
    give_the_waiter_a_look();
    release(rig.backend, buffer);
}

static void read_slowly(void)
{
    hold_the_page(WR_LOCK_SHARED);
}

static void change_slowly(void)
{
    hold_the_page(WR_LOCK_EXCLUSIVE);
}

static void change_and_write(void)
{
    change(rig.backend, 0, PAGE);
    write_block(rig.backend, PAGE);
}

static void change_and_checkpoint(void)
{
    change(rig.backend, 0, PAGE);
    OK(wr_checkpoint(rig.backend, NULL));
}

static void share_block(wr_backend *backend, uint64_t block)
{
    check_latest(backend, 0, block);
}

static void checkpoint_block(wr_backend *backend, uint64_t block)
{
    const uint64_t version = GET(disk->latest[0][block]);
    OK(wr_checkpoint(backend, NULL));
    AT_LEAST(GET(disk->synced[0][block]), version);
}

static void forget_other_file(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    OK(wr_forget_file(backend, 1));
}

static void race_for_the_page(task_body *wait, void (*overtake)(void), void (*on_io)(const wr_io *))
{
    GATED_RIG_OPEN(.blocks = 8);
    change(rig.backend, 0, PAGE);
    run_race(wait, overtake, on_io);
    checkpoint_and_check(rig.backend);
    rig_close();
}

SYNC_CASE(a_writer_gets_past_an_endless_reader)
{
    race_for_the_page(change_block, read_slowly, NULL);
}

SYNC_CASE(a_writer_gets_past_an_endless_writer)
{
    race_for_the_page(change_block, change_slowly, NULL);
}

SYNC_CASE(a_reader_gets_past_an_endless_writer)
{
    race_for_the_page(share_block, change_slowly, NULL);
}

SYNC_CASE(a_writer_gets_past_endless_writes_of_the_page)
{
    race_for_the_page(change_block, change_and_write, look_during_a_write);
}

SYNC_CASE(a_write_gets_past_an_endless_writer)
{
    race_for_the_page(write_block, change_slowly, NULL);
}

SYNC_CASE(a_write_gets_past_endless_writes_of_the_page)
{
    race_for_the_page(write_block, change_and_write, look_during_a_write);
}

SYNC_CASE(a_checkpoint_gets_past_an_endless_writer)
{
    race_for_the_page(checkpoint_block, change_slowly, NULL);
}

SYNC_CASE(a_checkpoint_gets_past_endless_writes_of_the_page)
{
    race_for_the_page(checkpoint_block, change_and_write, look_during_a_write);
}

SYNC_CASE(a_checkpoint_gets_past_endless_checkpoints)
{
    race_for_the_page(checkpoint_block, change_and_checkpoint, look_during_a_sync);
}

SYNC_CASE(forgetting_a_file_gets_past_endless_checkpoints)
{
    race_for_the_page(forget_other_file, change_and_checkpoint, look_during_a_sync);
}

static uint32_t stamp_slowly(void *context, void *record, wr_log_position start)
{
    give_the_waiter_a_look();
    return fill_record(context, record, start);
}

static void append_slowly(void)
{
    uint8_t record[16];
    uint32_t length = sizeof record;
    wr_log_position end = 0;
    OK(wr_log_append(the_log, rig.backend, record, length, stamp_slowly, &length, &end));
}

static void commit(wr_backend *backend, uint64_t length)
{
    const wr_log_position end = append(backend, (uint32_t)length);
    OK(wr_log_flush(the_log, backend, end));
    AT_LEAST(wr_log_durable(the_log), end);
}

static void append_once(wr_backend *backend, uint64_t length)
{
    AT_LEAST(append(backend, (uint32_t)length), length);
}

static void race_for_the_log(task_body *wait)
{
    RIG_OPEN(.blocks = 8);
    create_log((wr_log_config){.buffer_size = 16 * BLOCK});
    run_race(wait, append_slowly, NULL);
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

SYNC_CASE(an_append_gets_past_endless_slow_stamps)
{
    race_for_the_log(append_once);
}

SYNC_CASE(a_commit_gets_past_endless_slow_stamps)
{
    race_for_the_log(commit);
}

/* ---- Reservations --------------------------------------------------------------------------- */

SYNC_CASE(a_writer_gets_past_readers_who_never_leave_the_lock_free)
{
    test_task writer;
    GATED_RIG_OPEN(.blocks = 8);
    wr_backend *readers[2] = {rig.backend, rig_attach()};
    const wr_buffer buffer = pin_valid(readers[0], PAGE);
    EQUAL(pin_valid(readers[1], PAGE), buffer);
    OK(wr_lock_buffer(readers[0], buffer, WR_LOCK_SHARED));
    task_start(&writer, change_block, PAGE);
    size_t holder = 0;
    while (wr_lock_buffer(readers[1 - holder], buffer, WR_LOCK_SHARED | WR_LOCK_TRY) == WR_OK) {
        OK(wr_unlock_buffer(readers[holder], buffer));
        holder = 1 - holder;
        nap();
    }
    EQUAL(GET(disk->latest[0][PAGE]), 0);
    OK(wr_unlock_buffer(readers[holder], buffer));
    OK(wr_lock_buffer(readers[holder], buffer, WR_LOCK_SHARED));
    EQUAL(page_version(wr_buffer_page(readers[holder], buffer), 0, PAGE), 1);
    OK(wr_unlock_buffer(readers[holder], buffer));
    task_join(&writer);
    OK(wr_unpin_buffer(readers[0], buffer));
    OK(wr_unpin_buffer(readers[1], buffer));
    OK(wr_backend_detach(readers[1]));
    rig_close_unsaved();
}

/* The first backend shares a dirty page, which the writer has reserved. */
static wr_buffer share_before(test_task *writer, task_body *body)
{
    GATED_RIG_OPEN(.blocks = 8);
    const wr_buffer buffer = change_and_keep(rig.backend, 0, PAGE);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_SHARED));
    task_start(writer, body, PAGE);
    await_reservation(PAGE);
    return buffer;
}

static void let_the_writer_in(test_task *writer, wr_buffer buffer)
{
    EQUAL(GET(disk->latest[0][PAGE]), 1);
    release(rig.backend, buffer);
    task_join(writer);
    EQUAL(GET(disk->latest[0][PAGE]), 2);
    checkpoint_and_check(rig.backend);
    rig_close();
}

SYNC_CASE(sharing_a_page_twice_is_refused_while_a_writer_waits)
{
    test_task writer;
    const wr_buffer buffer = share_before(&writer, change_block);
    FAILS(rig.backend, wr_lock_buffer(rig.backend, buffer, WR_LOCK_SHARED), WR_ERR_STATE);
    FAILS(rig.backend, wr_lock_buffer(rig.backend, buffer, WR_LOCK_TRY), WR_ERR_STATE);
    let_the_writer_in(&writer, buffer);
}

static void stream_block(wr_backend *backend, uint64_t block)
{
    const test_writer stream = writer_begin(backend, 0);
    OK(writer_add(&stream, block));
    OK(wr_write_stream_finish(stream.stream));
    writer_end(&stream);
}

CASE(a_page_goes_out_while_its_reader_holds_on_and_a_writer_waits)
{
    task_body *const ways[] = {checkpoint_task, write_block, stream_block};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        test_task writer, cleaner;
        const wr_buffer buffer = share_before(&writer, change_block);
        task_start(&cleaner, ways[way], PAGE);
        task_join(&cleaner);
        EQUAL(version_on_disk(0, PAGE), 1);
        let_the_writer_in(&writer, buffer);
    }
}

/* If the second write waited under the lock, the writer's reservation would keep readers out. */
SYNC_CASE(readers_get_past_a_stalled_write_that_another_write_and_a_writer_wait_for)
{
    test_task first, second, writer;
    GATED_RIG_OPEN(.blocks = 8);
    change(rig.backend, 0, PAGE);
    gate_close(0, WR_OP_WRITE);
    task_start(&first, write_block, PAGE);
    NAP_UNTIL(GET(gate->waiting) > 0);
    task_start_blocked(&second, write_block, PAGE);
    task_start_blocked(&writer, change_block, PAGE);
    for (int naps = 0; naps < NAPS_OF_A_STUCK_RIVAL; naps++) {
        share_block(rig.backend, PAGE);
        nap();
    }
    gate_open(0);
    task_join(&first);
    task_join(&second);
    task_join(&writer);
    checkpoint_and_check(rig.backend);
    rig_close();
}

static shared_word enough;

static void give_up_again_and_again(wr_backend *backend, uint64_t block)
{
    const wr_buffer buffer = pin_valid(backend, block);
    /* Ever longer, so that even a slow machine sees a reservation. */
    for (uint64_t milliseconds = 30; GET(enough) == 0; milliseconds *= 2) {
        allow_milliseconds(backend, milliseconds);
        FAILS(backend, wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE), WR_ERR_TIMEOUT);
    }
    OK(wr_unpin_buffer(backend, buffer));
}

SYNC_CASE(a_reservation_ends_with_its_deadline)
{
    test_task writer, reader;
    const wr_buffer buffer = share_before(&writer, give_up_again_and_again);
    SET(enough, 1);
    task_start(&reader, share_block, PAGE);
    task_join(&reader); /* nobody unlocks: only the writer's leaving can wake it */
    task_join(&writer);
    OK(wr_unlock_buffer(rig.backend, buffer));
    for (uint32_t mode = WR_LOCK_SHARED; mode <= WR_LOCK_EXCLUSIVE; mode++) {
        OK(wr_lock_buffer(rig.backend, buffer, mode | WR_LOCK_TRY));
        OK(wr_unlock_buffer(rig.backend, buffer));
    }
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close_unsaved();
}

SYNC_CASE(the_next_in_line_takes_over_from_a_waiter_that_gives_up)
{
    test_task first, second;
    const wr_buffer buffer = share_before(&first, give_up_again_and_again);
    task_start_blocked(&second, change_block, PAGE);
    SET(enough, 1);
    task_join(&first);
    await_reservation(PAGE);
    let_the_writer_in(&second, buffer);
}

/* ---- Crowds --------------------------------------------------------------------------------- */

enum {
    CROWD = 7,
    TURNS = 60
};

static shared_word satisfied;

static void take_a_turn(wr_backend *backend, uint64_t member, uint64_t *seed)
{
    const wr_block block = next_random(seed) % 2;
    const wr_buffer buffer = pin_valid(backend, block);
    const uint32_t mode = member % 2 == 0 ? WR_LOCK_SHARED : WR_LOCK_EXCLUSIVE;
    const bool hasty = next_random(seed) % 4 == 0;
    wr_set_deadline(backend, hasty ? monotonic_time() + (next_random(seed) % 2000000) : 0);
    const wr_status status = wr_lock_buffer(backend, buffer, mode);
    wr_set_deadline(backend, WR_NO_DEADLINE);
    CHECK(status == WR_OK || (hasty && status == WR_ERR_TIMEOUT));
    if (status == WR_OK) {
        const uint64_t version = mode == WR_LOCK_SHARED ? GET(disk->latest[0][block])
                                                        : change_locked(backend, buffer, 0, block);
        (void)usleep(50);
        EQUAL(page_version(wr_buffer_page(backend, buffer), 0, block), version);
        OK(wr_unlock_buffer(backend, buffer));
    }
    OK(wr_unpin_buffer(backend, buffer));
}

/* Nobody stops until the last has had all its turns. */
static void jostle(wr_backend *backend, uint64_t member)
{
    uint64_t seed = member;
    for (int turn = 1; GET(satisfied) < CROWD; turn++) {
        if (member == 0) {
            checkpoint_block(backend, 0);
            (void)usleep(50);
        } else {
            take_a_turn(backend, member, &seed);
        }
        if (turn == TURNS) {
            (void)BUMP(satisfied);
        }
    }
}

RINGLESS_CASE(everybody_in_a_crowd_gets_its_turns_though_some_give_up)
{
    test_task crowd[CROWD];
    GATED_RIG_OPEN(.blocks = 8, .workers = 1);
    for (uint64_t i = 0; i < CROWD; i++) {
        task_start(&crowd[i], jostle, i);
    }
    for (uint64_t i = 0; i < CROWD; i++) {
        task_join(&crowd[i]);
    }
    EQUAL(census().locked, 0);
    checkpoint_and_check(rig.backend);
    rig_close();
}

/* ---- Too few descriptors -------------------------------------------------------------------- */

static struct {
    uint32_t most_open;
    uint32_t open; /* a bit for each file */
    uint32_t closings;
    wr_backend *dirtier;
} budget;

static int locate_within_budget(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    if ((uint32_t)__builtin_popcount(budget.open | (1U << file)) > budget.most_open) {
        return EMFILE;
    }
    budget.open |= 1U << file;
    return rig_locate(context, file, block, extent);
}

static void change_every_file(void)
{
    for (wr_file file = 0; file < RIG_FILES; file++) {
        for (wr_block block = 0; block < 6; block += 2) {
            change(budget.dirtier, file, block);
        }
    }
}

/* Each time, the files that were just dealt with are dirty again. */
static void close_and_be_overtaken(void *context)
{
    (void)context;
    EQUAL(census().busy_handles, 0);
    budget.open = 0;
    AT_MOST(++budget.closings, 4 * RIG_FILES);
    change_every_file();
}

CASE(a_checkpoint_with_too_few_descriptors_ends_while_others_keep_dirtying)
{
    GATED_RIG_OPEN(.blocks = 32, .workers = 2);
    add_file(2);
    add_file(3);
    budget.dirtier = rig.backend;
    rig_hooks.close_descriptors = close_and_be_overtaken;
    for (budget.most_open = 1; budget.most_open < RIG_FILES; budget.most_open++) {
        wr_backend *backend = rig_attach_with(locate_within_budget, NULL);
        budget.open = budget.closings = 0;
        change_every_file();
        uint64_t wanted[RIG_FILES];
        for (wr_file file = 0; file < RIG_FILES; file++) {
            wanted[file] = GET(disk->latest[file][4]);
        }
        OK(wr_checkpoint(backend, NULL));
        AT_LEAST(budget.closings, 1);
        for (wr_file file = 0; file < RIG_FILES; file++) {
            AT_LEAST(version_on_disk(file, 4), wanted[file]);
            CHECK(rig_hooks.perform == NULL || GET(disk->synced[file][4]) >= wanted[file]);
        }
        OK(wr_backend_detach(backend));
    }
    rig_close_unsaved();
}

SYNC_CASE(a_checkpoint_gives_up_if_closing_descriptors_frees_none)
{
    GATED_RIG_OPEN(.blocks = 32);
    add_file(2);
    add_file(3);
    budget.dirtier = rig.backend;
    rig_hooks.close_descriptors = close_and_be_overtaken;
    wr_backend *backend = rig_attach_with(locate_within_budget, NULL);
    change_every_file();
    FAILS(backend, wr_checkpoint(backend, NULL), WR_ERR_LOCATE);
    EQUAL(wr_last_error(backend)->system_error, EMFILE);
    OK(wr_backend_detach(backend));
    checkpoint_and_check(rig.backend);
    rig_close();
}
