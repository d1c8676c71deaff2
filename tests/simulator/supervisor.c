#include "supervisor.h"

#include "kernel.h"
#include "os/process.h"
#include "pool/region.h"
#include "scheduler.h"

static sim_actor doomed;
static bool kills_all;
static bool unsupervised;
static uint64_t kill_step;
static uint64_t poison_step;

void sim_supervisor_reset(sim_random *random)
{
    doomed = sim_below(random, sim.shape.backends);
    kill_step = sim_between(random, 1, 32 * sim.shape.moves * sim.shape.backends);
    poison_step = kill_step + sim_below(random, 1U << sim_below(random, 10));
    kills_all = sim_has(SIM_SUCCESSOR) && sim_one_in(random, 2);
    unsupervised = sim_has(SIM_KILL) && poison_step % 2 == 0;
    sim.killed = SIM_NOBODY;
}

/* With a write in a ring, if that comes soon. */
static void kill_all(void)
{
    if (sim.steps >= kill_step / 4 && !sim.abandoned &&
        (sim_rings_have_writes() || sim.steps >= 2 * kill_step)) {
        for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
            sim_kill(actor);
        }
        sim.killed = doomed;
        sim.abandoned = true;
    }
}

void sim_supervise(void)
{
    if (kills_all) {
        kill_all();
        return;
    }
    if (sim.steps == kill_step && sim_thread_of(doomed)->state != SIM_FINISHED) {
        sim_kill(doomed);
        sim.killed = doomed;
    }
    if (!sim.poisoned && sim.pool->poisoned.unsafe_value != 0) {
        SIM_REQUIRE(sim.killed != SIM_NOBODY, SIM_WRONG_ERROR,
                    "the pool is poisoned, and nobody has died");
        sim.poisoned = true;
    }
    if (sim.steps == poison_step) {
        sim_notice_death(true);
    }
}

bool sim_death_is_unnoticed(void)
{
    return sim.killed != SIM_NOBODY && !sim.poisoned && !sim.abandoned;
}

void sim_notice_death(bool library_can)
{
    if (sim_death_is_unnoticed() && !(unsupervised && library_can)) {
        sim_suspend_switching();
        wr_pool_poison(sim.pool);
        sim_resume_switching();
        sim.poisoned = true;
    }
}

/* In any other run a backend has no name, and so looks for nobody. */
wr_process wr_os_this_process(void)
{
    const sim_actor actor = sim.current == SIM_NOBODY ? sim.attaching : sim_owner_of(sim.current);

    return (wr_process){unsupervised && sim_has(SIM_KILL) ? actor + 1 : 0, 1};
}

bool wr_os_process_has_ended(uint64_t name)
{
    return name == (uint64_t)sim.killed + 1;
}
