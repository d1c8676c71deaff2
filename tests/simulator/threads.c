/* Stands in for src/os/thread.c and src/os/process.c, and supplies the host method's threads. */
#include <errno.h>
#include <string.h>

#include "kernel.h"
#include "os/process.h"
#include "os/thread.h"
#include "scheduler.h"

enum {
    ALLOCATIONS = 64,
    ALLOCATION_BYTES = 8192 + WR_MAX_LOCKS * SIM_BLOCK_SIZE + 4096
};

/* Handed out in turn, so that what is freed stays junk for a long time. */
static _Alignas(WR_CACHE_LINE) char allocations[ALLOCATIONS][ALLOCATION_BYTES];
static uint64_t allocated;
static uint32_t last_allocation;

void sim_memory_reset(void)
{
    allocated = 0;
    last_allocation = 0;
}

bool sim_memory_is_freed(void)
{
    return allocated == 0;
}

void *wr_os_allocate(size_t size)
{
    SIM_REQUIRE(size <= ALLOCATION_BYTES, SIM_MISDIRECTED, "a backend needs %zu bytes", size);
    do {
        last_allocation = (last_allocation + 1) % ALLOCATIONS;
    } while ((allocated >> last_allocation & 1) != 0);
    allocated |= 1ULL << last_allocation;
    return memset(allocations[last_allocation], 0, size);
}

void wr_os_free(void *memory, size_t size)
{
    allocated &= ~(1ULL << ((char *)memory - allocations[0]) / ALLOCATION_BYTES);
    memset(memory, SIM_JUNK, size);
}

int wr_os_process_id(void)
{
    const uint32_t in_engine = sim.current == SIM_NOBODY ? 0 : sim_owner_of(sim.current) + 1;

    return (int)(sim.generation * (SIM_MAX_BACKENDS + 1) + in_engine);
}

bool wr_os_is_private(void *region, size_t size)
{
    (void)region;
    (void)size;
    return false;
}

int wr_os_start_thread(wr_thread *thread, void *(*run)(void *), void *argument)
{
    const bool setting_up = sim.current == SIM_NOBODY;

    if (!setting_up && !sim.options.small && sim_injects(SIM_REFUSED_SUBMITS)) {
        return EAGAIN;
    }
    *thread = sim_start_thread(setting_up ? sim.attaching : sim.current, run, argument);
    SIM_REQUIRE(*thread != SIM_NOBODY, SIM_UNBALANCED, "a backend has too many workers");
    return 0;
}

void wr_os_join_thread(wr_thread thread)
{
    sim_system_call(SIM_JOIN, sim_thread_of((sim_actor)thread));
    if (sim_thread_of((sim_actor)thread)->state != SIM_FINISHED) {
        sim_block(SIM_JOINING);
    }
}

static void *do_for_host(void *argument)
{
    wr_io *io = argument;
    sim_request request = sim_request_of(io);

    request.once = true;
    sim_system_call(SIM_PERFORM, NULL);
    wr_finish_io(io, sim_storage_finish(&request));
    return NULL;
}

/* Each IO gets a thread, while there are any. Now and then one is finished in the hook itself. */
uint32_t sim_submit_hook(void *context, wr_io *const *ios, uint32_t count)
{
    uint32_t taken = 0;

    (void)context;
    for (; taken < count && !sim_injects(SIM_REFUSED_SUBMITS); taken++) {
        if (sim_one_in(&sim.faults, 8)) {
            (void)do_for_host(ios[taken]);
        } else if (sim_start_thread(sim.current, do_for_host, ios[taken]) == SIM_NOBODY) {
            break;
        }
    }
    return taken;
}
