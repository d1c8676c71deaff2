/* The write-ahead log: sharing and overlapping flushes, failures, and its refusals. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support/device.h"
#include "support/log_rig.h"

enum {
    SEGMENT_BLOCKS = 3,
    COMMITTERS = 4,
    COMMITS = 40,
    LONGEST_RECORD = 3000
};

static bool locating_fails;
static bool some_flushes_time_out;

/* The log is in segments, each followed by a block that is not the log's. */
static int locate_log(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    if (file != LOG_FILE) {
        return rig_locate(context, file, block, extent);
    }
    extent->fd = rig.files[LOG_FILE].fd;
    extent->offset = (block + block / SEGMENT_BLOCKS) * BLOCK;
    extent->blocks = SEGMENT_BLOCKS - block % SEGMENT_BLOCKS;
    return locating_fails ? EMFILE : 0;
}

#define LOG_OPEN(open_rig, ...)                                                                    \
    (rig_hooks.locate = locate_log, open_rig(.blocks = 4), create_log((wr_log_config){__VA_ARGS__}))

static void log_close(void)
{
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

/* That the file has those bytes of the log, which are records or else padding. */
static void check_stored(wr_log_position from, wr_log_position to, bool padding)
{
    _Alignas(BLOCK) uint8_t bytes[BLOCK];
    uint64_t wrong = 0;
    for (wr_log_position at = from; at < to; at++) {
        if (at == from || at % BLOCK == 0) {
            off_t offset = (off_t)(at / BLOCK + at / BLOCK / SEGMENT_BLOCKS) * BLOCK;
            AT_LEAST(pread(rig.files[LOG_FILE].fd, bytes, BLOCK, offset), at % BLOCK + 1);
        }
        wrong += bytes[at % BLOCK] != (padding ? 0 : log_byte_at(at));
    }
    EQUAL(wrong, 0);
}

static void forget_file(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
}

CASE(a_flush_pads_its_last_block_and_the_next_record_starts_another)
{
    LOG_OPEN(RIG_OPEN, .start = 2 * BLOCK);
    EQUAL(wr_log_durable(the_log), 2 * BLOCK);
    EQUAL(append(rig.backend, 100), 2 * BLOCK + 100);
    EQUAL(append(rig.backend, 0), 2 * BLOCK + 100);
    OK(wr_log_flush(the_log, rig.backend, 2 * BLOCK + 1));
    EQUAL(wr_log_durable(the_log), 3 * BLOCK);
    check_stored(2 * BLOCK, 2 * BLOCK + 100, false);
    check_stored(2 * BLOCK + 100, 3 * BLOCK, true);
    EQUAL(append(rig.backend, 7), 3 * BLOCK + 7);
    OK(wr_log_flush(the_log, rig.backend, 3 * BLOCK));
    EQUAL(log_stats().writes, 1);
    EQUAL(log_stats().records, 2);
    EQUAL(log_stats().padding, BLOCK - 100);
    log_close();
}

CASE(records_cross_segments_and_the_end_of_a_buffer_that_fills)
{
    LOG_OPEN(RIG_OPEN, .buffer_size = 5 * BLOCK);
    wr_log_position ends[12];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        ends[i] = append(rig.backend, i % 2 == 0 ? 4 * BLOCK : 1000);
    }
    OK(wr_log_flush(the_log, rig.backend, ends[COUNT_OF(ends) - 1]));
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        check_stored(ends[i] - (i % 2 == 0 ? 4 * BLOCK : 1000), ends[i], false);
    }
    log_close();
}

static void commit_at_random(wr_backend *backend, uint64_t seed)
{
    for (int i = 0; i < COMMITS; i++) {
        uint32_t length = 1 + next_random(&seed) % LONGEST_RECORD;
        wr_log_position end = append(backend, length);
        bool hasty = some_flushes_time_out && next_random(&seed) % 2 == 0;
        wr_set_deadline(backend, hasty ? WR_NEVER_WAIT : WR_NO_DEADLINE);
        wr_status status = wr_log_flush(the_log, backend, end);
        CHECK(status == WR_OK || status == WR_ERR_TIMEOUT);
        wr_set_deadline(backend, WR_NO_DEADLINE);
        OK(wr_log_flush(the_log, backend, end));
        AT_LEAST(wr_log_durable(the_log), end);
        check_stored(end - length, end, false);
    }
}

CASE(threads_commit_together)
{
    LOG_OPEN(RIG_OPEN, .buffer_size = 3 * BLOCK);
    test_task tasks[COMMITTERS];
    some_flushes_time_out = true;
    for (uint64_t i = 0; i < COMMITTERS; i++) {
        task_start(&tasks[i], commit_at_random, i);
    }
    for (uint64_t i = 0; i < COMMITTERS; i++) {
        task_join(&tasks[i]);
    }
    EQUAL(log_stats().records, COMMITTERS * COMMITS);
    log_close();
}

/* One thread each, since ThreadSanitizer cannot see an order that runs through another process. */
CASE(processes_commit_together)
{
    LOG_OPEN(RIG_OPEN, .buffer_size = 3 * BLOCK);
    pid_t processes[COMMITTERS];
    for (uint64_t i = 0; i < COMMITTERS; i++) {
        processes[i] = process_start(commit_at_random, i);
    }
    for (uint64_t i = 0; i < COMMITTERS; i++) {
        process_join(processes[i]);
    }
    EQUAL(log_stats().records, COMMITTERS * COMMITS);
    log_close();
}

CASE(another_backend_finishes_the_flush_of_one_that_idles)
{
    LOG_OPEN(RIG_OPEN, 0);
    wr_backend *idler = rig_attach();
    wr_log_position end = append(idler, 10);
    wr_set_deadline(idler, WR_NEVER_WAIT);
    wr_status status = wr_log_flush(the_log, idler, end);
    CHECK(status == WR_OK || status == WR_ERR_TIMEOUT);
    OK(wr_log_flush(the_log, rig.backend, end));
    check_stored(0, end, false);
    EQUAL(log_stats().writes, 1);
    OK(wr_backend_detach(idler));
    log_close();
}

SYNC_CASE(the_durable_point_waits_for_the_first_of_several_writes)
{
    LOG_OPEN(DEVICE_OPEN, .max_flushes = 3);
    wr_log_position ends[4];
    for (uint32_t i = 0; i < 4; i++) {
        for (uint32_t records = 0; records < 1U << i; records++) {
            ends[i] = append(rig.backend, 10);
        }
        start_flush(rig.backend, ends[i]);
        start_flush(rig.backend, ends[i]);
        EQUAL(held_device.count, i < 3 ? i + 1 : 3);
    }
    for (uint32_t i = 0; i < 3; i++) {
        EQUAL(held_device.held[i]->op, WR_OP_DURABLE_WRITE);
        EQUAL(held_device.held[i]->offset, i * BLOCK);
        EQUAL(held_device.held[i]->length, BLOCK);
    }
    device_finish(2, DEVICE_WHOLE);
    device_finish(1, DEVICE_WHOLE);
    start_flush(rig.backend, ends[2]);
    EQUAL(wr_log_durable(the_log), 0);
    device_finish(0, DEVICE_WHOLE);
    /* Buffered, the later two could not be settled before. */
    OK(wr_log_flush(the_log, rig.backend, ends[is_really_direct(LOG_FILE) ? 0 : 2]));
    EQUAL(wr_log_durable(the_log), 3 * BLOCK);
    EQUAL(log_stats().most_in_flight, 3);
    start_flush(rig.backend, ends[3]);
    device_finish_all();
    log_close();
}

SYNC_CASE(a_few_records_wait_behind_a_flush_of_many)
{
    LOG_OPEN(DEVICE_OPEN, 0);
    (void)append(rig.backend, 10);
    start_flush(rig.backend, append(rig.backend, 10));
    start_flush(rig.backend, append(rig.backend, 10));
    EQUAL(held_device.count, 1);
    start_flush(rig.backend, append(rig.backend, 10));
    EQUAL(held_device.count, 2);
    FAILS(rig.backend, wr_log_destroy(the_log, rig.backend), WR_ERR_TIMEOUT);
    device_finish_all();
    log_close();
}

SYNC_CASE(a_short_write_goes_on_from_a_whole_block)
{
    LOG_OPEN(DEVICE_OPEN, 0);
    wr_log_position end = append(rig.backend, 3 * BLOCK);
    start_flush(rig.backend, end);
    device_finish(0, BLOCK + 100);
    start_flush(rig.backend, end);
    EQUAL(wr_log_durable(the_log), BLOCK);
    EQUAL(held_device.held[0]->offset, BLOCK);
    EQUAL(held_device.held[0]->length, 2 * BLOCK);
    device_finish_all();
    OK(wr_log_flush(the_log, rig.backend, end));
    log_close();
}

SYNC_CASE(a_write_that_got_nowhere_is_done_again_inline)
{
    const int64_t outcomes[] = {-ECANCELED, -EAGAIN, -EINTR, -EFAULT, 0, 512};
    LOG_OPEN(DEVICE_OPEN, 0);
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        wr_log_position end = append(rig.backend, 1000);
        start_flush(rig.backend, end);
        device_finish(0, outcomes[i]);
        OK(wr_log_flush(the_log, rig.backend, end));
        check_stored(end - 1000, end, false);
    }
    log_close();
}

static int refusals_left;

static int64_t refuse_for_a_while(void *context, const wr_io *io)
{
    (void)context;
    return refusals_left-- > 0 ? -EAGAIN : wr_perform_io(io);
}

SYNC_CASE(a_write_that_the_kernel_will_not_try_is_an_error_that_passes)
{
    rig_hooks.perform = refuse_for_a_while;
    LOG_OPEN(RIG_OPEN, 0);
    wr_log_position end = append(rig.backend, 10);
    refusals_left = 2;
    for (int i = 0; i < 2; i++) {
        FAILS(rig.backend, wr_log_flush(the_log, rig.backend, end), WR_ERR_IO);
        check_last_error(rig.backend, LOG_FILE, 0, EAGAIN);
    }
    OK(wr_log_flush(the_log, rig.backend, append(rig.backend, 10)));
    check_stored(0, end, false);
    log_close();
}

/* Either could have taken the other's error, unless the descriptor has no cache. */
SYNC_CASE(a_buffered_write_is_acknowledged_only_with_those_that_overlapped_it)
{
    for (int second_fails = 0; second_fails < 2; second_fails++) {
        LOG_OPEN(DEVICE_OPEN, 0);
        wr_log_position first = append(rig.backend, 10);
        start_flush(rig.backend, first);
        start_flush(rig.backend, append(rig.backend, 10));
        EQUAL(held_device.count, 2);
        device_finish(0, DEVICE_WHOLE);
        EQUAL(wr_log_flush(the_log, rig.backend, first),
              is_really_direct(LOG_FILE) ? WR_OK : WR_ERR_TIMEOUT);
        device_finish(0, second_fails ? -EIO : DEVICE_WHOLE);
        const bool lost = second_fails && !is_really_direct(LOG_FILE);
        EQUAL(wr_log_flush(the_log, rig.backend, first), lost ? WR_ERR_LOG : WR_OK);
        EQUAL(wr_log_durable(the_log), lost ? 0 : BLOCK);
        EQUAL(wr_log_destroy(the_log, rig.backend), second_fails && !lost ? WR_ERR_LOG : WR_OK);
        rig_close();
    }
}

SYNC_CASE(forgetting_or_truncating_its_file_waits_for_a_write)
{
    LOG_OPEN(DEVICE_OPEN, 0);
    test_task forgetter;
    start_flush(rig.backend, append(rig.backend, 10));
    FAILS(rig.backend, wr_truncate_file(rig.backend, LOG_FILE, 0), WR_ERR_TIMEOUT);
    OK(wr_forget_file(rig.backend, 0));
    task_start_blocked(&forgetter, forget_file, LOG_FILE);
    device_finish_all();
    task_join(&forgetter);
    log_close();
}

CASE(destroying_it_flushes_what_was_appended)
{
    LOG_OPEN(RIG_OPEN, 0);
    wr_error error;
    wr_log_position end = append(rig.backend, 10);
    OK(wr_backend_detach(rig.backend));
    EQUAL(wr_pool_destroy(rig.pool, &error), WR_ERR_STATE);
    CHECK(strstr(error.reason, "records would be lost") != NULL);
    rig.backend = rig_attach();
    OK(wr_log_destroy(the_log, rig.backend));
    check_stored(0, end, false);
    rig_close();
}

CASE(its_file_read_through_the_pool_is_never_stale)
{
    LOG_OPEN(RIG_OPEN, 0);
    read_and_check(rig.backend, LOG_FILE, 0);
    OK(wr_log_flush(the_log, rig.backend, append(rig.backend, 10)));
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, LOG_FILE, 0, &buffer));
    EQUAL(((uint8_t *)wr_buffer_page(rig.backend, buffer))[9], log_byte_at(9));
    OK(wr_unpin_buffer(rig.backend, buffer));
    log_close();
}

static void check_failure_is_final(int64_t outcome, int system_error)
{
    LOG_OPEN(DEVICE_OPEN, 0);
    wr_log_position first = append(rig.backend, 10);
    start_flush(rig.backend, first);
    wr_log_position second = append(rig.backend, 10);
    start_flush(rig.backend, second);
    device_finish(0, outcome);
    device_finish(0, DEVICE_WHOLE);
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, second), WR_ERR_LOG);
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, first), WR_ERR_LOG);
    FAILS(rig.backend, try_append(rig.backend, 1, &second), WR_ERR_LOG);
    check_last_error(rig.backend, LOG_FILE, WR_NO_BLOCK, system_error);
    OK(wr_log_flush(the_log, rig.backend, 0));
    EQUAL(wr_log_durable(the_log), 0);
    EQUAL(log_stats().writes, 2);
    log_close();
}

SYNC_CASE(a_failed_write_is_final_whatever_later_ones_do)
{
    check_failure_is_final(-EIO, EIO);
    check_failure_is_final(-ENOSPC, ENOSPC);
}

CASE(a_write_that_the_kernel_will_not_try_may_be_repeated)
{
    LOG_OPEN(RIG_OPEN, 0);
    wr_log_position end = append(rig.backend, 10);
    int fd = rig.files[LOG_FILE].fd;
    rig.files[LOG_FILE].fd = 999;
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, end), WR_ERR_IO);
    check_last_error(rig.backend, LOG_FILE, 0, EBADF);
    EQUAL(wr_log_durable(the_log), 0);
    rig.files[LOG_FILE].fd = fd;
    OK(wr_log_flush(the_log, rig.backend, end));
    check_stored(0, 10, false);
    log_close();
}

CASE(a_flush_that_could_not_be_located_is_started_by_the_next_committer)
{
    LOG_OPEN(RIG_OPEN, 0);
    locating_fails = true;
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, append(rig.backend, 10)), WR_ERR_LOCATE);
    locating_fails = false;
    OK(wr_log_flush(the_log, rig.backend, append(rig.backend, 10)));
    check_stored(0, 10, false);
    check_stored(BLOCK, BLOCK + 10, false);
    log_close();
}

CASE(evicting_a_page_flushes_its_record_first)
{
    use_log_hooks();
    LOG_OPEN(RIG_OPEN, 0);
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 0, &buffer));
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    OK(wr_mark_dirty(rig.backend, buffer, append(rig.backend, 10)));
    OK(wr_unlock_buffer(rig.backend, buffer));
    OK(wr_unpin_buffer(rig.backend, buffer));
    for (wr_block block = 1; stats().blocks_written == 0; block++) {
        EQUAL(wr_log_durable(the_log), 0);
        read_and_check(rig.backend, 0, block);
    }
    check_stored(0, 10, false);
    log_close();
}

SYNC_CASE(poison_ends_appends_and_flushes)
{
    LOG_OPEN(RIG_OPEN, 0);
    wr_log_position end = append(rig.backend, 10);
    wr_pool_poison(rig.pool);
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, end), WR_ERR_POISONED);
    FAILS(rig.backend, try_append(rig.backend, 1, &end), WR_ERR_POISONED);
    rig_close_poisoned();
}

SYNC_CASE(bad_calls_are_refused_and_change_nothing)
{
    LOG_OPEN(RIG_OPEN, .buffer_size = 2 * BLOCK);
    wr_backend *backend = rig.backend;
    wr_log_position end = 0;
    uint32_t longer = 9;
    char record[9];
    FAILS(backend, try_append(backend, BLOCK + 1, &end), WR_ERR_ARGUMENT);
    FAILS(backend, wr_log_append(the_log, backend, NULL, 1, NULL, NULL, &end), WR_ERR_ARGUMENT);
    FAILS(backend, wr_log_append(the_log, backend, record, 8, fill_record, &longer, &end),
          WR_ERR_ARGUMENT);
    FAILS(backend, wr_log_flush(the_log, backend, 1), WR_ERR_ARGUMENT);
    OK(wr_log_append(the_log, backend, record, 8, NULL, NULL, &end));
    EQUAL(end, 8);
    OK(wr_log_destroy(the_log, backend));
    FAILS(backend, wr_log_flush(the_log, backend, 8), WR_ERR_ARGUMENT);
    rig_close();
}

SYNC_CASE(bad_settings_are_refused_by_name)
{
    static const struct {
        wr_log_config config;
        const char *named;
    } BAD[] = {{{.file = 1024}, "max_files"},
               {{.write_size = 256}, "write_size"},
               {{.write_size = 1536}, "write_size"},
               {{.write_size = 2 * BLOCK}, "write_size"},
               {{.buffer_size = BLOCK}, "buffer_size"},
               {{.buffer_size = 3 * BLOCK + 1}, "buffer_size"},
               {{.buffer_size = 1U << 31}, "buffer_size"},
               {{.start = 512}, "start"},
               {{.start = 1ULL << 63}, "start"},
               {{.max_flushes = WR_MAX_FLUSHES + 1}, "max_flushes"},
               {{.reserved = 1}, "reserved"}};
    RIG_OPEN(.blocks = 4);
    wr_error error;
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        EQUAL(try_create_log(BAD[i].config, &the_log, &error), WR_ERR_ARGUMENT);
        CHECK(the_log == NULL && strstr(error.reason, BAD[i].named) != NULL);
    }
    wr_log_config plain = {.size = sizeof plain};
    EQUAL(wr_log_create(rig.pool, &plain, rig.region, 1, &the_log, &error), WR_ERR_ARGUMENT);
    rig_close();
}

SYNC_CASE(a_pools_logs_share_its_outcome_slots)
{
    RIG_OPEN(.blocks = 4);
    wr_log *logs[5];
    wr_log_config widest = {.max_flushes = WR_MAX_FLUSHES, .buffer_size = 2 * BLOCK};
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        widest.file = (wr_file)i + 1;
        EQUAL(try_create_log(widest, &logs[i], NULL), i < 4 ? WR_OK : WR_ERR_LIMIT);
    }
    OK(wr_log_destroy(logs[1], rig.backend));
    OK(try_create_log(widest, &logs[4], NULL));
    rig_close();
}
