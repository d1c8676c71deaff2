/*
 * Futexes, threads and private memory. A futex orders no memory, and time stands still, so that no
 * sleeper is rescued by its time limit. Starting and joining a thread order what POSIX says.
 */
#include "os/process.h"

#include <errno.h>

#include "aio/workers.h"
#include "kernel.hpp"
#include "os/event.h"
#include "os/sleep.h"
#include "os/takeover.h"

namespace
{

constexpr unsigned MOST_ALLOCATIONS = 3;
constexpr size_t COPIES_SIZE = size_t{WR_MAX_LOCKS} * BLOCK_SIZE; /* they end a backend */

struct worker_thread {
    void *(*run)(void *);
    void *argument;
    wr_atomic64 *ended;
};

struct process_state {
    bool watches_first_backend;
    bool woke_spuriously;
    unsigned allocations;
    unsigned thread_count;
    worker_thread threads[MOST_THREADS];
};

process_state process;
alignas(WR_CACHE_LINE) unsigned char unwatched[MOST_ALLOCATIONS][BACKEND_SIZE];

void run_worker(void *argument)
{
    const worker_thread &thread = *static_cast<worker_thread *>(argument);

    (void)thread.run(thread.argument);
    wr_store64(thread.ended, 1, WR_RELEASE);
    wr_os_wake_all(thread.ended);
}

} // namespace

void reset_process(bool watch_first_backend)
{
    process = {watch_first_backend, false, 0, 0, {}};
}

uint64_t wr_os_now()
{
    return 1;
}

/* The kernel's barriers make the comparison and the going to sleep one step to a waker. */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t /*longest_ns*/)
{
    switch_point();
    if (static_cast<uint32_t>(latest(word)) != static_cast<uint32_t>(seen)) {
        give_way();
    } else if (!process.woke_spuriously && choose(2) == 0) {
        process.woke_spuriously = true;
    } else {
        park_on(word);
    }
}

void wr_os_wake_all(wr_atomic64 *word)
{
    switch_point();
    unpark_all(word);
}

void wr_os_back_off(uint32_t /*attempts*/)
{
    give_way();
}

int wr_os_start_thread(wr_thread *thread, void *(*run)(void *), void *argument)
{
    wr_worker *worker = static_cast<wr_worker *>(argument);
    worker_thread &started = process.threads[process.thread_count];

    REQUIRE(can_spawn(), "there is a thread for each worker");
    started = {run, argument, &checked().thread_ended[process.thread_count]};
    make_word(started.ended);
    make_word(&worker->idle);
    make_word(&worker->crew->lock);
    spawn(run_worker, &started);
    *thread = process.thread_count++;
    return 0;
}

void wr_os_join_thread(wr_thread thread)
{
    wr_atomic64 *ended = process.threads[thread].ended;

    while (latest(ended) == 0) {
        park_on(ended);
    }
    (void)wr_fetch_add64(ended, 0, WR_ACQUIRE);
}

void *wr_os_allocate(size_t size)
{
    size -= COPIES_SIZE;
    REQUIRE(size <= BACKEND_SIZE && process.allocations < MOST_ALLOCATIONS, "a backend has room");
    const unsigned index = process.allocations++;

    return memset(index == 0 && process.watches_first_backend ? checked().first_backend
                                                              : unwatched[index],
                  0, size);
}

/* A store, so that it races with any use that has not come before. */
void wr_os_free(void *memory, size_t size)
{
    memset(memory, 0, size - COPIES_SIZE);
}

int wr_os_process_id()
{
    return 1;
}

/* No process dies here, and without a name no backend looks for one. */
wr_process wr_os_this_process()
{
    return {0, 0};
}

bool wr_os_process_has_ended(uint64_t /*name*/)
{
    return false;
}

bool wr_os_is_private(void * /*region*/, size_t /*size*/)
{
    return false;
}

/* No pool here is pollable. */

int wr_os_open_events()
{
    return -ENOSYS;
}

int wr_os_watch_events(int /*source*/)
{
    return -ENOSYS;
}

void wr_os_raise_event(int /*source*/)
{
}

void wr_os_clear_watch(int /*watch*/)
{
}

void wr_os_close_events(int /*descriptor*/)
{
}

/* No pool here has a predecessor. */

int wr_os_open_guard(wr_guard *guard)
{
    *guard = {0, 0};
    return 0;
}

void wr_os_close_guard(wr_guard /*guard*/, bool /*unmark*/)
{
}

int wr_os_test_guard(wr_guard /*guard*/)
{
    return 0;
}

int wr_os_enlist(wr_guard /*guard*/, uint32_t /*slot*/)
{
    return 0;
}

void wr_os_discharge(wr_guard /*guard*/, uint32_t /*slot*/, int /*enlisted*/)
{
}

int wr_os_mark_written(wr_guard /*guard*/, uint64_t /*identity*/)
{
    return 0;
}

bool wr_os_await_dead_writers(wr_guard /*guard*/, uint64_t /*identity*/, uint64_t /*deadline*/)
{
    return true;
}
