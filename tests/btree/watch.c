/* Linked between the tree and the library: counts calls, and widens the races around them. */
#include <time.h>

#include "rig.h"

#define WATCH(type, name, ...)                                                                     \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

/* Relaxed, so that the counting hides no race from the thread sanitizer. */
static uint32_t count(_Atomic uint32_t *counter, uint32_t more)
{
    return atomic_fetch_add_explicit(counter, more, memory_order_relaxed);
}

/* Even on one core, others then run while this backend has its lock. */
static void dawdle(void)
{
    if (atomic_load_explicit(&rig->working, memory_order_relaxed) > 1) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
}

WATCH(wr_status, wr_upgrade_lock, wr_backend *backend, wr_buffer buffer)
{
    static _Thread_local uint32_t calls;
    if (++calls % 4 == 0) {
        dawdle();
    }
    const wr_status status = __real_wr_upgrade_lock(backend, buffer);
    count(status == WR_OK ? &rig->upgrades : &rig->refused_upgrades, 1);
    return status;
}

WATCH(wr_status, wr_downgrade_lock, wr_backend *backend, wr_buffer buffer)
{
    count(&rig->downgrades, 1);
    return __real_wr_downgrade_lock(backend, buffer);
}

WATCH(wr_status, wr_lock_for_cleanup, wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    const wr_status status = __real_wr_lock_for_cleanup(backend, buffer, mode);
    count(&rig->cleanups, status == WR_OK);
    return status;
}

WATCH(uint32_t, wr_prefetch_blocks, wr_backend *backend, wr_file file, const wr_block *blocks,
      uint32_t length)
{
    const uint32_t done = __real_wr_prefetch_blocks(backend, file, blocks, length);
    count(&rig->prefetched, done);
    return done;
}

WATCH(wr_status, wr_mark_dirty, wr_backend *backend, wr_buffer buffer, wr_log_position position)
{
    if (position != 0) {
        const node *changed = wr_buffer_page(backend, buffer);
        AT_MOST(position, MOST_CHANGES - 1);
        atomic_store_explicit(&rig->changed[position], changed->block + 1, memory_order_relaxed);
        if (position % 16 == 0) {
            dawdle(); /* the change has its number, and the pool does not know it yet */
        }
    }
    return __real_wr_mark_dirty(backend, buffer, position);
}

/* Before the check a change breaks the peek, and after it the child that was named may split. */
WATCH(bool, wr_peek_holds, const wr_backend *backend, const wr_peek *peek)
{
    static _Thread_local uint32_t calls;
    if (++calls % 64 == 0) {
        dawdle();
    }
    const bool holds = __real_wr_peek_holds(backend, peek);
    if (calls % 64 == 32) {
        dawdle();
    }
    count(&rig->broken_peeks, !holds);
    return holds;
}
