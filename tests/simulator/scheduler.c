#include "scheduler.h"

#include <string.h>

#include "coroutine.h"
#include "kernel.h"
#include "monitor.h"
#include "strategy.h"
#include "supervisor.h"

enum {
    MOST_STEPS = 1000000,
    /* Left alone, a call returns, sleeps or backs off long before this. */
    MOST_STEPS_ALONE = 50000,
    POISONED_STEP_NS = 5000000
};

static struct {
    sim_thread threads[SIM_NOBODY];
    uint32_t runnable; /* without the device */
    uint32_t timed;    /* those whose wait has a limit */
    uint32_t suspensions;
    uint32_t steps_alone;
    sim_record records[SIM_RECORDS];
    void (*body)(sim_actor actor);
    void (*all_idle)(void);
} scheduler;

void sim_scheduler_reset(void)
{
    memset(&scheduler, 0, sizeof scheduler);
    scheduler.threads[SIM_DEVICE].next.operation = SIM_DEVICE_STEP;
    sim.current = SIM_NOBODY;
    sim.now = WR_NS_PER_SECOND;
}

const sim_thread *sim_thread_of(sim_actor actor)
{
    return &scheduler.threads[actor];
}

const sim_step *sim_next_step(sim_actor actor)
{
    return &scheduler.threads[actor].next;
}

const sim_record *sim_record_of(uint64_t step)
{
    return &scheduler.records[step % SIM_RECORDS];
}

void sim_suspend_switching(void)
{
    scheduler.suspensions++;
}

void sim_resume_switching(void)
{
    scheduler.suspensions--;
}

static bool is_switching(void)
{
    return sim.current < SIM_DEVICE && scheduler.suspensions == 0;
}

static uint32_t backends_in(sim_state state)
{
    uint32_t mask = 0;

    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        mask |= (uint32_t)(scheduler.threads[actor].state == state) << actor;
    }
    return mask;
}

static uint32_t runnable_actors(void)
{
    /* What is in flight when the survivors have left is for wr_pool_destroy to wait for. */
    const bool deserted =
        (sim.poisoned || sim.abandoned) &&
        (backends_in(SIM_FINISHED) | backends_in(SIM_DEAD)) + 1 == 1U << sim.shape.backends;

    return scheduler.runnable | (uint32_t)(sim_device_is_busy() && !deserted) << SIM_DEVICE;
}

static void end_expired_waits(void)
{
    for (uint32_t left = scheduler.timed; left != 0; left &= left - 1) {
        if (scheduler.threads[__builtin_ctz(left)].expires <= sim.now) {
            sim_unblock((sim_actor)__builtin_ctz(left));
        }
    }
}

/* With no thread able to run: a hang, the end of idling, or nothing. */
static void resolve_standstill(void)
{
    sim_notice_death(scheduler.timed != 0);
    if (sim.poisoned || sim_death_is_unnoticed()) {
        sim.now += WR_NS_PER_SECOND / 4;
        end_expired_waits();
    }
    if (scheduler.runnable != 0) {
        return;
    }
    if ((backends_in(SIM_ASLEEP) | backends_in(SIM_IN_KERNEL) | backends_in(SIM_JOINING) |
         backends_in(SIM_POLLING)) != 0) {
        SIM_REQUIRE(sim_device_is_busy(), SIM_HANG, "a backend waits, and nothing can wake it");
    } else if (backends_in(SIM_IDLE) != 0) {
        sim.current = SIM_NOBODY;
        scheduler.all_idle();
        (void)sim_unblock_all(SIM_IDLE, NULL);
    }
}

static sim_actor choose(void)
{
    sim_actor chosen = SIM_NOBODY;

    if (sim_has(SIM_KILL)) {
        sim_supervise();
    }
    end_expired_waits();
    if (scheduler.runnable == 0) {
        resolve_standstill();
    }
    if (runnable_actors() == 0) {
        return SIM_NOBODY;
    }
    if (sim_has(SIM_SPURIOUS_WAKES)) {
        sim_futex_disturb();
    }
    if (sim_has(SIM_WRITE_BACK)) {
        sim_page_cache_disturb();
    }
    SIM_CONSULT(chosen, choose_actor, runnable_actors());
    if (chosen == SIM_NOBODY) {
        return sim_strategy_choose(runnable_actors(), sim.current);
    }
    SIM_REQUIRE(chosen < SIM_NOBODY && (runnable_actors() >> chosen & 1) != 0, SIM_MISDIRECTED,
                "actor %u was chosen, and cannot run", chosen);
    return chosen;
}

static void begin_step(sim_actor actor)
{
    const sim_step *step = &scheduler.threads[actor].next;
    const bool alone = actor == sim.current && step->operation != SIM_BACK_OFF;

    sim.current = actor;
    sim.now += sim.poisoned || sim_death_is_unnoticed() ? POISONED_STEP_NS : 1;
    scheduler.records[++sim.steps % SIM_RECORDS] = (sim_record){actor, *step, 0};
    sim.digest = (sim.digest ^ (actor << 8 | step->operation)) * 0x100000001B3ULL;
    scheduler.steps_alone = alone ? scheduler.steps_alone + 1 : 0;
    SIM_REQUIRE(scheduler.steps_alone < MOST_STEPS_ALONE, SIM_LIVELOCK,
                "%s spins without backing off", sim_actor_name(actor));
    SIM_REQUIRE(sim.steps < MOST_STEPS, SIM_LIVELOCK, "the run has not ended after %d steps",
                MOST_STEPS);
    SIM_NOTIFY(stepping, actor, step);
}

/* The device needs no stack of its own: each of its steps runs to its end on the caller's. */
static void pass_control(void)
{
    sim_actor next = SIM_NOBODY;

    while ((next = choose()) == SIM_DEVICE) {
        begin_step(SIM_DEVICE);
        sim_device_step();
    }
    if (next != SIM_NOBODY) {
        begin_step(next);
    }
    sim.current = next;
    sim_coroutine_switch(next);
}

static void run_backend(void)
{
    scheduler.body(sim.current);
    sim_block(SIM_FINISHED);
}

static void run_thread(void)
{
    const sim_thread *self = &scheduler.threads[sim.current];

    (void)self->run(self->argument);
    (void)sim_unblock_all(SIM_JOINING, self);
    sim_block(SIM_FINISHED);
}

static sim_actor first_thread_of(sim_actor backend)
{
    return SIM_MAX_BACKENDS + backend * SIM_MAX_WORKERS;
}

sim_actor sim_start_thread(sim_actor owner, void *(*run)(void *), void *argument)
{
    for (sim_actor actor = first_thread_of(owner); actor < first_thread_of(owner + 1); actor++) {
        if (scheduler.threads[actor].state == SIM_FINISHED) {
            scheduler.threads[actor] = (sim_thread){.run = run, .argument = argument};
            sim_coroutine_restart(actor, run_thread);
            sim_unblock(actor);
            return actor;
        }
    }
    return SIM_NOBODY;
}

void sim_kill(sim_actor backend)
{
    for (sim_actor actor = 0; actor < SIM_DEVICE; actor++) {
        if (sim_owner_of(actor) == backend) {
            scheduler.threads[actor].state = SIM_DEAD;
            scheduler.runnable &= ~(1U << actor);
            scheduler.timed &= ~(1U << actor);
        }
    }
}

void sim_schedule(void (*body)(sim_actor actor), void (*all_idle)(void))
{
    scheduler.body = body;
    scheduler.all_idle = all_idle;
    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        sim_coroutine_restart(actor, run_backend);
        sim_unblock(actor);
    }
    pass_control();
}

void sim_take_turn(sim_step step)
{
    if (is_switching()) {
        scheduler.threads[sim.current].next = step;
        pass_control();
    }
}

void sim_system_call(sim_operation operation, const void *address)
{
    sim_take_turn((sim_step){.operation = operation, .address = address});
}

void sim_record_value(uint64_t value)
{
    if (sim.current != SIM_NOBODY && scheduler.suspensions == 0) {
        scheduler.records[sim.steps % SIM_RECORDS].value = value;
        sim.digest = (sim.digest ^ value) * 0x100000001B3ULL;
    }
}

void sim_block(sim_state state)
{
    sim_block_until(state, WR_FOR_EVER);
}

void sim_block_until(sim_state state, uint64_t expires)
{
    SIM_REQUIRE(is_switching(), SIM_MISDIRECTED, "a call blocks while switching is suspended");
    sim_thread *thread = &scheduler.threads[sim.current];

    thread->state = state;
    thread->awaited = state == SIM_IDLE ? (sim_step){0} : thread->next;
    thread->next = (sim_step){.operation = SIM_RESUME};
    thread->expires = expires;
    scheduler.runnable &= ~(1U << sim.current);
    scheduler.timed |= (uint32_t)(expires != WR_FOR_EVER) << sim.current;
    pass_control();
}

void sim_unblock(sim_actor actor)
{
    scheduler.threads[actor].state = SIM_RUNNABLE;
    scheduler.runnable |= 1U << actor;
    scheduler.timed &= ~(1U << actor);
}

uint32_t sim_unblock_all(sim_state state, const void *address)
{
    uint32_t woken = 0;

    for (sim_actor actor = 0; actor < SIM_DEVICE; actor++) {
        const sim_thread *thread = &scheduler.threads[actor];

        if (thread->state == state && thread->awaited.address == address) {
            sim_unblock(actor);
            woken |= 1U << actor;
        }
    }
    return woken;
}
