/* Processes that go idle, leave or are killed, and poisoned pools. */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/script.h"
#include "support/task.h"

static void drop_a_read(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_read read = start_read(backend, 0, 4);
    unpin_read(backend, &read);
}

CASE(a_process_that_detaches_finishes_its_io_first_and_leaves_its_counts)
{
    RIG_OPEN(.blocks = 8, .max_backends = 2);
    file_stall(&rig.files[0]);
    pid_t child = process_start(drop_a_read, 0);
    NAP_UNTIL(census().in_progress == 4);
    for (int i = 0; i < 10; i++) {
        nap();
    }
    EQUAL(census().backends, 2);
    file_feed(&rig.files[0], 0, 4 * BLOCK);
    process_join(child);
    CHECK(census().valid == 4 && census().pinned == 0 && stats().blocks_read == 4);
    file_mend(&rig.files[0]);
    process_join(process_start(read_block, 9)); /* in the same slot, so on the same ring */
    read_and_check(rig.backend, 0, 3);
    EQUAL(stats().ios, 2);
    rig_close();
}

static void start_a_read_and_idle(wr_backend *backend, uint64_t pipe_end)
{
    wr_read started = start_read(backend, 0, 4);
    char byte = 0;
    EQUAL(read((int)pipe_end, &byte, 1), 1);
    finish_read(backend, &started);
}

CASE(a_parent_completes_its_idle_childs_read)
{
    int ends[2];
    EQUAL(pipe(ends), 0);
    RIG_OPEN(.blocks = 8);
    file_stall(&rig.files[0]);
    pid_t child = process_start(start_a_read_and_idle, ends[0]);
    NAP_UNTIL(census().in_progress == 4);
    test_task joiner;
    task_start_blocked(&joiner, read_block, 2);
    file_feed(&rig.files[0], 0, 4 * BLOCK);
    task_join(&joiner);
    EQUAL(write(ends[1], "", 1), 1);
    process_join(child);
    CHECK(stats().ios == 1 && stats().reads == 4);
    rig_close();
}

/* What the victim holds when it is killed, by block. */
enum {
    CLAIMED,
    STAGED,
    LOCKED,
    SHARED
};

static void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static struct {
    atomic_bool ready;
    wr_wait_ref staged, in_flight;
} *victims;

static wr_buffer read_and_lock(wr_backend *backend, wr_block block, uint32_t mode)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(backend, 0, block, &buffer));
    OK(wr_lock_buffer(backend, buffer, mode));
    return buffer;
}

static void hold_everything(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_buffer changed = read_and_lock(backend, LOCKED, WR_LOCK_EXCLUSIVE);
    OK(wr_mark_dirty(backend, changed, 0));
    read_and_lock(backend, SHARED, WR_LOCK_SHARED);
    wr_read read;
    OK(wr_begin_batch(backend));
    if (setting.method != WR_METHOD_SYNC) {
        OK(wr_start_read_buffers(backend, &read, 1, 0, 1));
        victims->in_flight = read.ref;
        wr_submit_staged(backend);
        victims->staged = start_read(backend, STAGED, 1).ref;
    }
    claim(backend, CLAIMED);
    victims->ready = true;
    while (true) {
        (void)pause();
    }
}

static void kill_process(pid_t process)
{
    int status = 0;
    EQUAL(kill(process, SIGKILL), 0);
    EQUAL(waitpid(process, &status, 0), process);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

typedef enum {
    READ_CLAIMED,
    WAIT_CLAIMED,
    CLAIM_CLAIMED,
    RANGE_OVER_CLAIMED,
    STREAM_JOINING,
    STREAM_WAITING,
    LOCK_SHARED,
    LOCK_EXCLUSIVE,
    NEW_BUFFER,
    CHECKPOINT,
    SECOND_CHECKPOINT,
    FIRST_ASYNC_WAIT,
    READ_STAGED = FIRST_ASYNC_WAIT,
    REF_STAGED,
    KINDS_OF_WAIT
} kind_of_wait;

static wr_status wait_at_a_pinned_buffer(wr_backend *backend, kind_of_wait kind)
{
    wr_block block = kind == LOCK_SHARED ? LOCKED : (kind == LOCK_EXCLUSIVE ? SHARED : CLAIMED);
    wr_buffer buffer = WR_NO_BUFFER;
    wr_start_result result = WR_IN_PROGRESS;
    wr_status status = wr_pin_buffer(backend, 0, block, &buffer);
    if (status != WR_OK) {
        return status;
    }
    if (kind == WAIT_CLAIMED) {
        status = wr_wait_buffer(backend, buffer);
    } else if (kind == CLAIM_CLAIMED) {
        status = wr_start_buffer_io(backend, buffer, WR_IO_WAIT, NULL, &result);
    } else {
        status =
            wr_lock_buffer(backend, buffer, block == LOCKED ? WR_LOCK_SHARED : WR_LOCK_EXCLUSIVE);
    }
    OK(wr_unpin_buffer(backend, buffer));
    return status;
}

static wr_status wait_in_a_stream(wr_backend *backend, uint32_t flags)
{
    test_script script = {ENTRIES(CLAIMED, 20, 21), .flags = flags};
    script_begin(&script, backend);
    wr_status status = script_next(&script, NULL);
    script_end(&script);
    return status;
}

static wr_status wait_somehow(wr_backend *backend, kind_of_wait kind)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_read read;
    wr_status status = WR_OK;
    switch (kind) {
    case READ_CLAIMED:
    case READ_STAGED:
        return wr_read_buffer(backend, 0, kind == READ_STAGED ? STAGED : CLAIMED, &buffer);
    case RANGE_OVER_CLAIMED:
        status = wr_start_read_buffers(backend, &read, 0, CLAIMED, 1);
        if (status == WR_OK) {
            status = wr_wait_read_buffers(backend, &read);
            unpin_read(backend, &read);
        }
        return status;
    case STREAM_JOINING:
    case STREAM_WAITING:
        return wait_in_a_stream(backend, kind == STREAM_WAITING ? WR_STREAM_WAIT_ON_BUSY : 0);
    case NEW_BUFFER:
        return wr_new_buffer(backend, 0, SHARED, &buffer);
    case CHECKPOINT:
    case SECOND_CHECKPOINT:
        return wr_checkpoint(backend, NULL);
    case REF_STAGED:
        return wr_wait_on_ref(backend, victims->staged);
    default:
        return wait_at_a_pinned_buffer(backend, kind);
    }
}

static void wait_until_poisoned(wr_backend *backend, uint64_t kind)
{
    FAILS(backend, wait_somehow(backend, (kind_of_wait)kind), WR_ERR_POISONED);
}

static void poison_the_pool(int signal_number)
{
    (void)signal_number;
    wr_pool_poison(rig.pool); // NOLINT(bugprone-signal-handler): the header says that it may
}

static pid_t start_the_victim(void)
{
    victims = shared_memory(sizeof *victims);
    RIG_OPEN(.blocks = 256, .max_backends = KINDS_OF_WAIT + 3, .workers = 1, .depth = 4);
    file_create(&rig.files[1], BLOCK, 2);
    file_stall(&rig.files[1]);
    pid_t victim = process_start(hold_everything, 0);
    NAP_UNTIL(victims->ready);
    return victim;
}

CASE(poison_ends_every_kind_of_wait_for_a_killed_process)
{
    pid_t victim = start_the_victim();
    const size_t kinds = setting.method == WR_METHOD_SYNC ? FIRST_ASYNC_WAIT : KINDS_OF_WAIT;
    pid_t bystander = process_start(wait_until_poisoned, READ_CLAIMED);
    NAP_UNTIL(census().backends == 3);
    test_task waiters[KINDS_OF_WAIT];
    for (size_t kind = 0; kind < kinds; kind++) {
        task_start_blocked(&waiters[kind], wait_until_poisoned, kind);
    }
    CHECK(signal(SIGUSR1, poison_the_pool) != SIG_ERR);
    kill_process(victim);
    EQUAL(raise(SIGUSR1), 0);
    for (size_t kind = 0; kind < kinds; kind++) {
        task_join(&waiters[kind]);
    }
    process_join(bystander);
    file_feed(&rig.files[1], 0, BLOCK);
    rig_close_poisoned();
}

static void read_the_stalled_file(wr_backend *backend, uint64_t way)
{
    wr_buffer buffer = WR_NO_BUFFER;
    const bool by_ref = way == 1;
    if (way >= 2) { /* the second of these waits for the first */
        FAILS(backend, wr_forget_file(backend, 1), WR_ERR_POISONED);
        return;
    }
    FAILS(backend,
          by_ref ? wr_wait_on_ref(backend, victims->in_flight)
                 : wr_read_buffer(backend, 1, 0, &buffer),
          WR_ERR_POISONED);
}

/* Under io_uring the first is in the kernel with the ring's lock, and the second waits for that. */
ASYNC_CASE(poison_ends_waits_for_a_read_that_never_finishes)
{
    pid_t victim = start_the_victim();
    test_task waiters[4];
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_start_blocked(&waiters[i], read_the_stalled_file, i);
    }
    wr_pool_poison(rig.pool);
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_join(&waiters[i]);
    }
    kill_process(victim);
    file_feed(&rig.files[1], 0, BLOCK);
    rig_close_poisoned();
}

CASE(after_poison_nothing_is_pinned_and_everything_can_be_let_go)
{
    RIG_OPEN(.blocks = 256);
    wr_backend *backend = rig.backend;
    wr_buffer locked = read_and_lock(backend, 100, WR_LOCK_EXCLUSIVE);
    test_script script = {.count = 50};
    script_begin(&script, backend);
    script_take(&script, 10);
    wr_pool_poison(rig.pool);
    wr_pool_poison(rig.pool);

    wr_buffer buffer = WR_NO_BUFFER;
    wr_read read;
    FAILS(backend, wr_read_buffer(backend, 0, 0, &buffer), WR_ERR_POISONED);
    FAILS(backend, wr_pin_buffer(backend, 0, 150, &buffer), WR_ERR_POISONED);
    FAILS(backend, wr_pin_if_present(backend, 0, 0, &buffer), WR_ERR_POISONED);
    FAILS(backend, wr_start_read_buffers(backend, &read, 0, 0, 2), WR_ERR_POISONED);
    const uint64_t ios = stats().ios;
    (void)wr_prefetch_blocks(backend, 0, (wr_block[]){150}, 1);
    EQUAL(stats().ios, ios);
    wr_backend *late = NULL;
    EQUAL(wr_backend_attach(rig.pool, &rig_hooks, &late, NULL), WR_ERR_POISONED);
    wr_status status = WR_OK;
    while ((status = script_next(&script, NULL)) == WR_OK) { /* these were pinned before */
    }
    EQUAL(status, WR_ERR_POISONED);
    script_end(&script);
    check_page(backend, locked, 0, 100);
    OK(wr_unlock_buffer(backend, locked));
    OK(wr_unpin_buffer(backend, locked));
    rig_close_poisoned();
}

static void read_for_ever(wr_backend *backend, uint64_t seed)
{
    wr_status status = WR_OK;
    while (status != WR_ERR_POISONED) {
        wr_read read;
        status = wr_start_read_buffers(backend, &read, 0, next_random(&seed) % 190, 8);
        if (status == WR_OK) {
            status = seed % 4 == 0 ? wr_wait_read_buffers(backend, &read) : WR_OK;
            unpin_read(backend, &read);
        }
        CHECK(status == WR_OK || status == WR_ERR_POOL_FULL || status == WR_ERR_POISONED);
    }
}

/* The kernel goes on writing to a dead process's frames, so only the destroyed pool is free. */
CASE(a_process_may_be_killed_at_any_moment_and_the_memory_then_reused)
{
    for (uint64_t round = 0; round < 4; round++) {
        RIG_OPEN(.blocks = 64, .max_backends = 4, .workers = 2, .combine = 4);
        pid_t readers[3];
        for (size_t i = 0; i < COUNT_OF(readers); i++) {
            readers[i] = process_start(read_for_ever, (10 * round) + i);
        }
        NAP_UNTIL(census().backends == 4 && stats().ios > 50);
        kill_process(readers[0]);
        wr_pool_poison(rig.pool);
        process_join(readers[1]);
        process_join(readers[2]);
        OK(wr_backend_detach(rig.backend));
        wr_pool_config config = {.size = sizeof config};
        wr_pool_settings(rig.pool, &config);
        OK(wr_pool_destroy(rig.pool, NULL));

        unsigned char *bytes = memset(rig.region, 0x5A, rig.region_size);
        for (int i = 0; i < 10; i++) {
            nap();
        }
        CHECK(memcmp(bytes, bytes + 1, rig.region_size - 1) == 0);
        OK(wr_pool_create(&config, rig.region, rig.region_size, &rig.pool, NULL));
        rig.backend = rig_attach();
        read_and_check(rig.backend, 0, 0);
        rig_close();
    }
}

static atomic_bool destroyed;

static void *destroy_the_pool(void *unused)
{
    OK(wr_pool_destroy(rig.pool, NULL));
    destroyed = true;
    return unused;
}

IO_URING_CASE(destroying_a_poisoned_pool_waits_for_the_kernel)
{
    RIG_OPEN(.blocks = 8);
    file_stall(&rig.files[0]);
    drop_a_read(rig.backend, 0);
    wr_pool_poison(rig.pool);
    FAILS(rig.backend, wr_release_file(rig.backend, 0), WR_ERR_POISONED);
    OK(wr_backend_detach(rig.backend));
    pthread_t supervisor;
    EQUAL(pthread_create(&supervisor, NULL, destroy_the_pool, NULL), 0);
    for (int i = 0; i < 20; i++) {
        nap();
    }
    CHECK(!destroyed);
    file_feed(&rig.files[0], 0, 4 * BLOCK);
    EQUAL(pthread_join(supervisor, NULL), 0);
    file_close(&rig.files[0]);
    EQUAL(open_descriptors(), rig.descriptors_before);
}
