/* What the ledger's recovery asks of the kernel: a flock lasts until a killed process's writes
 * land. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/task.h"

enum {
    WRITES = 64,
    WRITE_SIZE = 64 * BLOCK
};

_Alignas(BLOCK) static uint8_t bytes[WRITE_SIZE];

/* Another open file description, so that its lock is another's. */
static int open_again(void)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", rig.files[0].fd);
    int fd = open(path, O_RDWR | (setting.direct ? O_DIRECT : 0));
    AT_LEAST(fd, 0);
    return fd;
}

static void write_and_die(wr_backend *backend, uint64_t unused)
{
    static wr_transfer writes[WRITES];
    int fd = open_again();
    EQUAL(flock(fd, LOCK_EX), 0);
    (void)unused;
    OK(wr_begin_batch(backend));
    for (uint64_t i = 0; i < WRITES; i++) {
        writes[i] = (wr_transfer){WR_OP_WRITE, fd, bytes, i * WRITE_SIZE, .length = WRITE_SIZE};
        OK(wr_start_transfer(backend, &writes[i]));
    }
    OK(wr_end_batch(backend));
    (void)raise(SIGKILL);
}

IO_URING_CASE(no_write_is_in_flight_once_a_killed_process_has_lost_its_lock)
{
    RIG_OPEN(.blocks = 2);
    int fd = open_again();
    int status = 0;
    wr_io_info ios[WRITES];
    /* Only direct overwrites go on without a thread of the process, and so outlive it. */
    for (off_t i = 0; i < WRITES; i++) {
        EQUAL(pwrite(fd, bytes, WRITE_SIZE, i * WRITE_SIZE), WRITE_SIZE);
    }
    AT_LEAST(waitpid(process_start(write_and_die, 0), &status, 0), 0);
    CHECK(WIFSIGNALED(status));
    EQUAL(flock(fd, LOCK_EX), 0);
    EQUAL(wr_pool_ios(rig.pool, ios, WRITES), WRITES);
    for (size_t i = 0; i < WRITES; i++) {
        CHECK(wr_poll_ref(rig.backend, ios[i].ref));
    }
    EQUAL(close(fd), 0);
    wr_pool_poison(rig.pool);
    rig_close_poisoned();
}
