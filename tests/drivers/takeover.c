/* A pool keeps off a file until a killed pool's writes to it have ended, and off nothing else. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/write_rig.h"

enum {
    WRITES = 64,
    WRITE_BLOCKS = 64,
    ROUNDS = 4
};

_Alignas(BLOCK) static char bytes[WRITE_BLOCKS * BLOCK];

/* In a forked process: another engine, with a pool of its own on the same files. */
static void become_another_engine(void)
{
    const test_rig first = rig;
    RIG_OPEN(.blocks = 4, .method = WR_METHOD_IO_URING);
    memcpy(rig.files, first.files, sizeof rig.files);
}

static void write_and_die(void)
{
    static wr_transfer writes[WRITES];
    become_another_engine();
    OK(wr_begin_batch(rig.backend));
    for (uint64_t i = 0; i < WRITES; i++) {
        writes[i] = (wr_transfer){WR_OP_WRITE, rig.files[0].fd, bytes, i * sizeof bytes,
                                  .length = sizeof bytes};
        OK(wr_start_transfer(rig.backend, &writes[i]));
    }
    OK(wr_end_batch(rig.backend));
}

static void run_and_kill(void (*engine)(void))
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        engine();
        (void)raise(SIGKILL);
    }
    EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFSIGNALED(status));
}

/* Only direct overwrites go on without a thread of their process. It is a race. */
IO_URING_CASE(no_write_lands_after_the_successor_has_checked_its_descriptor)
{
    RIG_OPEN(.blocks = 4);
    add_file(0);
    for (off_t i = 0; i < WRITES; i++) {
        EQUAL(pwrite(rig.files[0].fd, bytes, sizeof bytes, i * (off_t)sizeof bytes), sizeof bytes);
    }
    for (int round = 0; round < ROUNDS; round++) {
        char seen[WRITES];
        memset(bytes, 'a' + round, sizeof bytes);
        run_and_kill(write_and_die);
        OK(wr_check_descriptor(rig.pool, rig.files[0].fd, 0, NULL));
        for (int pass = 0; pass < 2; pass++, (void)usleep(20000)) {
            for (wr_block i = WRITES; i-- > 0;) {
                const char byte = stored_byte(rig.files[0].fd, (i + 1) * WRITE_BLOCKS - 1);
                CHECK(pass == 0 || byte == seen[i]);
                seen[i] = byte;
            }
        }
    }
    rig_close();
}

static int lifeline[2];

static void await_lifelines_end(void)
{
    char byte = 0;
    EQUAL(close(lifeline[1]), 0);
    EQUAL(read(lifeline[0], &byte, 1), 0);
    _exit(0);
}

static void write_a_page(void)
{
    put_page(rig.backend, 0, 0, 'a');
    OK(wr_checkpoint(rig.backend, NULL));
}

/* The child keeps the rings open, as IO in flight would, for as long as the case likes. */
static void write_and_leave_a_child(void)
{
    become_another_engine();
    OK(wr_backend_detach(rig.backend));
    if (fork() == 0) {
        await_lifelines_end();
    }
    rig.backend = rig_attach();
    write_a_page();
}

/* This child inherits the backend's descriptors too, as one that saves a snapshot would. */
static void write_and_fork(void)
{
    become_another_engine();
    write_a_page();
    if (fork() == 0) {
        await_lifelines_end();
    }
}

static void use_the_file(wr_backend *backend, uint64_t how)
{
    wr_transfer read = {WR_OP_READ, rig.files[0].fd, bytes, 0, .length = BLOCK};
    if (how == 0) {
        OK(wr_check_descriptor(rig.pool, rig.files[0].fd, 0, NULL));
    } else if (how == 1) {
        EQUAL(first_byte(backend, 0, 0), 'a');
    } else if (how == 2) {
        put_page(backend, 0, 1, 'b');
        write_block(backend, 1);
    } else {
        OK(wr_start_transfer(backend, &read));
        OK(wr_wait_transfer(backend, &read));
    }
}

static void check_that_every_first_use_waits(void (*engine)(void))
{
    test_task users[4];
    RIG_OPEN(.blocks = 4, .method = WR_METHOD_SYNC);
    add_file(0);
    EQUAL(pipe(lifeline), 0);
    run_and_kill(engine);
    for (uint64_t how = 0; how < COUNT_OF(users); how++) {
        task_start_blocked(&users[how], use_the_file, how);
    }
    CHECK(close(lifeline[0]) == 0 && close(lifeline[1]) == 0);
    for (uint64_t how = 0; how < COUNT_OF(users); how++) {
        task_join(&users[how]);
    }
    rig_close();
}

IO_URING_CASE(every_first_use_waits_while_a_killed_pools_rings_are_open)
{
    check_that_every_first_use_waits(write_and_leave_a_child);
}

IO_URING_CASE(a_child_does_not_make_its_killed_parents_backend_look_alive)
{
    check_that_every_first_use_waits(write_and_fork);
}

static wr_status read_by_transfer(wr_backend *backend)
{
    static wr_transfer read;
    read = (wr_transfer){WR_OP_READ, rig.files[0].fd, bytes, 0, .length = BLOCK};
    const wr_status status = wr_start_transfer(backend, &read);
    return status == WR_OK ? wr_wait_transfer(backend, &read) : status;
}

IO_URING_CASE(the_wait_for_a_killed_pools_writes_ends_at_the_deadline)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_buffer dirty = WR_NO_BUFFER;
    wr_start_result result = WR_ALREADY_DONE;
    wr_stats stats = {.size = sizeof stats};
    wr_read read;
    RIG_OPEN(.blocks = 4, .method = WR_METHOD_IO_URING);
    add_file(0);
    EQUAL(pipe(lifeline), 0);
    run_and_kill(write_and_fork);
    put_page(rig.backend, 0, 1, 'b');
    OK(wr_read_buffer(rig.backend, 0, 1, &dirty));
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    EQUAL(wr_read_buffer(rig.backend, 0, 0, &buffer), WR_ERR_TIMEOUT);
    CHECK(strstr(wr_last_error(rig.backend)->reason, "lost a process") != NULL);
    EQUAL(wr_start_read_buffers(rig.backend, &read, 0, 0, 1), WR_ERR_TIMEOUT);
    EQUAL(read_by_transfer(rig.backend), WR_ERR_TIMEOUT);
    EQUAL(wr_extend_file(rig.backend, 0, 8, 1), WR_ERR_TIMEOUT);
    EQUAL(wr_write_buffer(rig.backend, dirty), WR_ERR_TIMEOUT);
    OK(wr_lock_buffer(rig.backend, dirty, WR_LOCK_SHARED));
    EQUAL(wr_start_buffer_io(rig.backend, dirty, WR_IO_OUTPUT, NULL, &result), WR_ERR_TIMEOUT);
    OK(wr_unlock_buffer(rig.backend, dirty));
    CHECK(close(lifeline[0]) == 0 && close(lifeline[1]) == 0);
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    EQUAL(first_byte(rig.backend, 0, 0), 'a');
    OK(wr_write_buffer(rig.backend, dirty));
    EQUAL(stored_byte(rig.files[0].fd, 1), 'b');
    wr_pool_stats(rig.pool, &stats);
    EQUAL(stats.retries, 0);
    OK(wr_unpin_buffer(rig.backend, dirty));
    rig_close();
}

IO_URING_CASE(a_process_without_the_pools_descriptors_cannot_attach)
{
    wr_backend *backend = NULL;
    wr_error error;
    RIG_OPEN(.blocks = 4);
    const pid_t child = fork();
    if (child == 0) {
        EQUAL(syscall(SYS_close_range, 3, ~0U, 0), 0);
        for (int i = 0; i < 64; i++) {
            CHECK(open("/dev/null", O_RDWR) >= 0);
        }
        EQUAL(wr_backend_attach(rig.pool, &rig_hooks, &backend, &error), WR_ERR_SYSTEM);
        CHECK(strstr(error.reason, "inherited") != NULL);
        _exit(0);
    }
    process_join(child);
    rig_close();
}

IO_URING_CASE(a_healthy_pool_keeps_nobody_waiting_and_the_files_locks_stay_the_hosts)
{
    const struct flock whole = {.l_type = F_WRLCK};
    char path[64];
    RIG_OPEN(.blocks = 4);
    add_file(0);
    write_a_page();
    const pid_t child = fork();
    if (child == 0) {
        become_another_engine();
        for (uint64_t how = 0; how < 4; how++) {
            use_the_file(rig.backend, how);
        }
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", rig.files[0].fd);
        const int own = open(path, O_RDWR);
        CHECK(flock(own, LOCK_EX | LOCK_NB) == 0 && fcntl(own, F_OFD_SETLK, &whole) == 0);
        _exit(0);
    }
    process_join(child);
    rig_close();
}
