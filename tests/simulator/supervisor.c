#include "supervisor.h"

#include "scheduler.h"

static sim_actor doomed;
static uint64_t kill_step;
static uint64_t poison_step;

void sim_supervisor_reset(sim_random *random)
{
    doomed = sim_below(random, sim.shape.backends);
    kill_step = sim_between(random, 1, 32 * sim.shape.moves * sim.shape.backends);
    poison_step = kill_step + sim_below(random, 1U << sim_below(random, 10));
    sim.killed = SIM_NOBODY;
}

void sim_supervise(void)
{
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
    if (sim.killed != SIM_NOBODY && !sim.poisoned) {
        sim_suspend_switching();
        wr_pool_poison(sim.pool);
        sim_resume_switching();
        sim.poisoned = true;
    }
}
