#include "supervisor.h"

#include "kernel.h"
#include "scheduler.h"

static sim_actor doomed;
static bool kills_all;
static uint64_t kill_step;
static uint64_t poison_step;

void sim_supervisor_reset(sim_random *random)
{
    doomed = sim_below(random, sim.shape.backends);
    kill_step = sim_between(random, 1, 32 * sim.shape.moves * sim.shape.backends);
    poison_step = kill_step + sim_below(random, 1U << sim_below(random, 10));
    kills_all = sim_has(SIM_SUCCESSOR) && sim_one_in(random, 2);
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
    if (sim.steps == poison_step) {
        sim_notice_death();
    }
}

void sim_notice_death(void)
{
    if (sim.killed != SIM_NOBODY && !sim.poisoned && !sim.abandoned) {
        sim_suspend_switching();
        wr_pool_poison(sim.pool);
        sim_resume_switching();
        sim.poisoned = true;
    }
}
