/* Reads, writes and syncs of the host's own memory. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "support/device.h"
#include "support/write_rig.h"

enum {
    LENGTH = 8 * BLOCK
};

static _Alignas(BLOCK) char source[LENGTH];
static _Alignas(BLOCK) char target[LENGTH];
static int fd; /* of an empty file, under a number that the watching disk does not know */

static void open_file(void)
{
    file_contents(7, 0, source, LENGTH);
    EQUAL(ftruncate(rig.files[0].writable, 0), 0);
    fd = dup(rig.files[0].fd);
}

static void close_all(void)
{
    EQUAL(close(fd), 0);
    rig_close();
}

static wr_transfer transfer_of(wr_io_op op, uint32_t first, uint32_t blocks)
{
    char *memory = (op == WR_OP_READ ? target : source) + ((size_t)first * BLOCK);
    return (wr_transfer){.op = op,
                         .fd = fd,
                         .memory = memory,
                         .offset = (uint64_t)first * BLOCK,
                         .length = blocks * BLOCK};
}

static wr_status run(wr_transfer *transfer)
{
    OK(wr_start_transfer(rig.backend, transfer));
    return wr_wait_transfer(rig.backend, transfer);
}

static void check_file(void)
{
    memset(target, 0, LENGTH);
    wr_transfer read = transfer_of(WR_OP_READ, 0, 8);
    OK(run(&read));
    EQUAL(read.done, LENGTH);
    CHECK(memcmp(source, target, LENGTH) == 0);
}

static void write_sync_and_read_back(void)
{
    open_file();
    wr_transfer steps[] = {transfer_of(WR_OP_WRITE, 0, 5),
                           transfer_of(WR_OP_DURABLE_WRITE, 5, 3),
                           {.op = WR_OP_SYNC, .fd = fd}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        OK(run(&steps[i]));
        EQUAL(steps[i].done, steps[i].length);
        CHECK(wr_poll_ref(rig.backend, steps[i].ref));
    }
    check_file();
    EQUAL(stats().transfers, 3);
    EQUAL(stats().syncs, 1);
    EQUAL(stats().bytes_written + stats().bytes_read + stats().writes + stats().ios, 0);
    close_all();
}

CASE(what_is_written_is_read_back)
{
    WRITE_RIG_OPEN(.blocks = 1);
    write_sync_and_read_back();
}

LOCAL_CASE(so_it_is_in_a_local_pool)
{
    WRITE_RIG_OPEN(.blocks = 1, .flags = WR_POOL_LOCAL);
    write_sync_and_read_back();
}

CASE(a_read_is_short_only_at_the_end_of_the_file)
{
    WRITE_RIG_OPEN(.blocks = 1);
    open_file();
    EQUAL(pwrite(rig.files[0].writable, source, BLOCK + 100, 0), BLOCK + 100);
    const uint32_t expected[] = {BLOCK + 100, 100, 0};
    for (uint32_t first = 0; first < COUNT_OF(expected); first++) {
        wr_transfer read = transfer_of(WR_OP_READ, first, 3);
        OK(run(&read));
        EQUAL(read.done, expected[first]);
    }
    CHECK(memcmp(source, target, BLOCK + 100) == 0);
    close_all();
}

/* There are more transfers than handles, so results must outlast their handles. */
CASE(transfers_share_a_batch_and_may_be_waited_for_in_any_order)
{
    WRITE_RIG_OPEN(.blocks = 1, .depth = 3);
    open_file();
    wr_transfer writes[8];
    OK(wr_begin_batch(rig.backend));
    for (uint32_t i = 0; i < COUNT_OF(writes); i++) {
        writes[i] = transfer_of(WR_OP_WRITE, i, 1);
        OK(wr_start_transfer(rig.backend, &writes[i]));
        CHECK(i >= 3 || stats().submissions == 0);
    }
    OK(wr_end_batch(rig.backend));
    for (uint32_t i = 0; i < COUNT_OF(writes); i++) {
        OK(wr_wait_transfer(rig.backend, &writes[i * 3 % 8]));
        EQUAL(writes[i * 3 % 8].done, BLOCK);
    }
    check_file();
    close_all();
}

static void wait_on(wr_backend *backend, uint64_t ref)
{
    OK(wr_wait_on_ref(backend, (wr_wait_ref){ref}));
}

CASE(another_backend_can_wait_for_an_idle_issuers_transfer)
{
    WRITE_RIG_OPEN(.blocks = 1);
    open_file();
    wr_transfer write = transfer_of(WR_OP_WRITE, 0, 8);
    OK(wr_start_transfer(rig.backend, &write));
    if (setting.method == WR_METHOD_IO_URING) {
        process_join(process_start(wait_on, write.ref.value));
    } else {
        test_task task;
        task_start(&task, wait_on, write.ref.value);
        task_join(&task);
    }
    EQUAL(lseek(fd, 0, SEEK_END), LENGTH);
    OK(wr_wait_transfer(rig.backend, &write));
    EQUAL(write.done, LENGTH);
    close_all();
}

CASE(a_failure_gives_its_cause_and_how_far_it_got)
{
    WRITE_RIG_OPEN(.blocks = 1);
    open_file();
    limit_file_size(3 * BLOCK);
    wr_transfer write = transfer_of(WR_OP_WRITE, 0, 8);
    FAILS(rig.backend, run(&write), WR_ERR_IO);
    check_last_error(rig.backend, WR_NO_FILE, WR_NO_BLOCK, EFBIG);
    EQUAL(wr_last_error(rig.backend)->bytes_done, 3 * BLOCK);

    wr_transfer read = transfer_of(WR_OP_READ, 0, 1);
    read.fd = rig.files[0].writable;
    FAILS(rig.backend, run(&read), WR_ERR_IO);
    EQUAL(wr_last_error(rig.backend)->system_error, EBADF);

    wr_transfer sync = {.op = WR_OP_SYNC, .fd = open("/dev/null", O_WRONLY)};
    FAILS(rig.backend, run(&sync), WR_ERR_SYNC);
    EQUAL(wr_last_error(rig.backend)->system_error, EINVAL);
    EQUAL(close(sync.fd), 0);
    close_all();
}

SYNC_CASE(the_wait_does_what_was_left_undone_but_never_repeats_a_failed_sync)
{
    WRITE_DEVICE_OPEN(.blocks = 1);
    open_file();
    const struct {
        wr_io_op op;
        int64_t outcome;
        wr_status status;
    } trials[] = {{WR_OP_WRITE, -EIO, WR_OK},          {WR_OP_WRITE, 3 * BLOCK, WR_OK},
                  {WR_OP_READ, BLOCK, WR_OK},          {WR_OP_READ, -EAGAIN, WR_OK},
                  {WR_OP_DURABLE_WRITE, BLOCK, WR_OK}, {WR_OP_DURABLE_WRITE, -EIO, WR_ERR_IO},
                  {WR_OP_SYNC, -EIO, WR_ERR_SYNC}};
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        wr_io_op op = trials[i].op;
        wr_transfer transfer =
            op == WR_OP_SYNC ? (wr_transfer){.op = op, .fd = fd} : transfer_of(op, 0, 8);
        FAILS(rig.backend, run(&transfer), WR_ERR_TIMEOUT);
        wr_io_info io;
        EQUAL(wr_pool_ios(rig.pool, &io, 1), 1);
        CHECK(io.op == op && io.file == WR_NO_FILE && io.first == WR_NO_BLOCK);
        EQUAL(io.ref.value, transfer.ref.value);
        device_finish(0, trials[i].outcome);
        uint64_t calls = GET(disk->calls[op]);
        for (int again = 0; again < 2; again++) {
            EQUAL(wr_wait_transfer(rig.backend, &transfer), trials[i].status);
            EQUAL(GET(disk->calls[op]) - calls, trials[i].status == WR_OK);
        }
        CHECK(trials[i].status != WR_OK || transfer.done == LENGTH);
        CHECK(op != WR_OP_READ || memcmp(source, target, LENGTH) == 0);
    }
    close_all();
}

SYNC_CASE(a_wrong_transfer_starts_nothing)
{
    WRITE_RIG_OPEN(.blocks = 1);
    open_file();
    wr_transfer wrong[] = {
        {.op = WR_OP_ALLOCATE, .fd = fd, .memory = source, .length = BLOCK},
        {.op = (wr_io_op)99, .fd = fd, .memory = source, .length = BLOCK},
        {.op = WR_OP_WRITE, .fd = fd, .memory = source, .length = WR_MAX_TRANSFER + 1},
        {.op = WR_OP_WRITE, .fd = fd, .memory = source, .length = BLOCK, .offset = UINT64_MAX},
        {.op = WR_OP_WRITE, .fd = -1, .memory = source, .length = BLOCK},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        FAILS(rig.backend, wr_start_transfer(rig.backend, &wrong[i]), WR_ERR_ARGUMENT);
    }
    wr_transfer never_started = transfer_of(WR_OP_WRITE, 0, 1);
    FAILS(rig.backend, wr_wait_transfer(rig.backend, &never_started), WR_ERR_STATE);
    EQUAL(stats().transfers, 0);
    EQUAL(lseek(fd, 0, SEEK_END), 0);
    close_all();
}
