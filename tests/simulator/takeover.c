/* Stands in for src/os/takeover.c. A guard lasts as long as a ring that holds it has IO left. */
#include <errno.h>

#include "kernel.h"
#include "os/event.h"
#include "os/sleep.h"
#include "os/takeover.h"

enum {
    GUARD_FD = 50
};

typedef struct guard_state {
    bool open;
    bool in_rings;
    uint32_t enlisted; /* a bit for each slot */
    uint64_t written;  /* and for each identity */
} guard_state;

static guard_state present;
static guard_state killed;

void sim_guards_reset(void)
{
    present = (guard_state){0};
    killed = present;
}

void sim_abandon_guard(void)
{
    if (present.open) {
        killed = present;
    }
    present = (guard_state){0};
}

bool sim_guard_is_closed(void)
{
    return !present.open && (present.enlisted == 0 || sim.poisoned);
}

void sim_register_with_ring(int fd)
{
    present.in_rings |= fd == GUARD_FD;
}

int wr_os_open_guard(wr_guard *guard)
{
    *guard = (wr_guard){GUARD_FD, sim.generation};
    present.open = true;
    return 0;
}

void wr_os_close_guard(wr_guard guard, bool unmark)
{
    (void)guard;
    (void)unmark;
    present.open = false;
}

int wr_os_test_guard(wr_guard guard)
{
    (void)guard;
    return 0;
}

int wr_os_enlist(wr_guard guard, uint32_t slot)
{
    (void)guard;
    if (sim.current != SIM_NOBODY && !sim.options.small && sim_injects(SIM_REFUSED_SUBMITS)) {
        return -EMFILE;
    }
    present.enlisted |= 1U << slot;
    return sim_open_event_descriptor();
}

void wr_os_discharge(wr_guard guard, uint32_t slot, int enlisted)
{
    (void)guard;
    wr_os_close_events(enlisted);
    present.enlisted &= ~(1U << slot);
}

int wr_os_mark_written(wr_guard guard, uint64_t identity)
{
    (void)guard;
    present.written |= 1ULL << identity;
    return 0;
}

bool wr_os_await_dead_writers(wr_guard guard, uint64_t identity, uint64_t deadline)
{
    (void)guard;
    while (killed.in_rings && sim_has_orphans() && killed.enlisted != 0 &&
           (killed.written >> identity & 1) != 0) {
        if (deadline != WR_NO_DEADLINE && deadline <= sim.now) {
            return false;
        }
        wr_os_back_off(0);
    }
    return true;
}
