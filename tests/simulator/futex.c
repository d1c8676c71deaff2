/* Stands in for src/os/sleep.c. */
#include "kernel.h"
#include "monitor.h"
#include "os/sleep.h"
#include "scheduler.h"

static uint32_t slept_on[SIM_DEVICE];

static void futex_call(sim_operation operation, const wr_atomic64 *word)
{
    sim_take_turn((sim_step){.operation = operation, .address = word, .width = sizeof *word});
    sim_record_value(word->unsafe_value);
    sim_monitor_sharing("a futex call");
}

uint64_t wr_os_now(void)
{
    return sim.now;
}

void wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns)
{
    futex_call(SIM_FUTEX_WAIT, word);
    const bool asleep = (uint32_t)word->unsafe_value == (uint32_t)seen;

    sim_monitor_sleep(word, longest_ns);
    SIM_NOTIFY(futex_wait, sim.current, word, asleep);
    if (asleep) {
        slept_on[sim.current] = (uint32_t)seen;
        sim_block_until(SIM_ASLEEP, longest_ns == WR_FOR_EVER ? WR_FOR_EVER : sim.now + longest_ns);
    }
}

void wr_os_wake_all(wr_atomic64 *word)
{
    futex_call(SIM_FUTEX_WAKE, word);
    const uint32_t woken = sim_unblock_all(SIM_ASLEEP, word);

    SIM_NOTIFY(futex_wake, sim.current, word, woken);
}

void wr_os_back_off(uint32_t attempts)
{
    (void)attempts;
    sim_system_call(SIM_BACK_OFF, NULL);
    if (sim.current == SIM_NOBODY) {
        SIM_REQUIRE(sim_device_is_busy(), SIM_HANG, "the supervisor waits for an idle device");
        sim_device_step();
    }
}

void sim_wake_spuriously(sim_actor sleeper)
{
    SIM_REQUIRE(sleeper < SIM_DEVICE && sim_thread_of(sleeper)->state == SIM_ASLEEP,
                SIM_MISDIRECTED, "actor %u is to be woken, and is not asleep", sleeper);
    sim_unblock(sleeper);
    SIM_NOTIFY(spurious_wake, sleeper);
}

void sim_futex_disturb(void)
{
    const sim_actor actor = sim_below(&sim.faults, 8 * SIM_MAX_BACKENDS);

    if (actor < SIM_DEVICE && sim_thread_of(actor)->state == SIM_ASLEEP) {
        const wr_atomic64 *word = sim_thread_of(actor)->awaited.address;

        /* Workers sleep most of the time, and would otherwise do little but wake for nothing. */
        if ((uint32_t)word->unsafe_value == slept_on[actor] &&
            (actor < SIM_MAX_BACKENDS || sim_one_in(&sim.faults, 16))) {
            sim_wake_spuriously(actor);
        }
    }
}
