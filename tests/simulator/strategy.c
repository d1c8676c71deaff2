#include "strategy.h"

typedef enum strategy_kind {
    UNIFORM,
    BURSTS,     /* one actor runs on for a while */
    PRIORITIES, /* the highest runs, and now and then drops to the bottom, as in PCT */
    AMBUSH,     /* the same, but it drops at a few lines of the source: their windows stay open */
    STALLS, /* bursts, but one on its way to an unpinned buffer is held until that is retagged */
    STRATEGY_KINDS
} strategy_kind;

/* After this many steps every strategy is fair, so that a run without end is the library's fault.
 */
enum {
    UNFAIR_STEPS = 100000,
    LONGEST_STALL = 500
};

static struct {
    sim_random random;
    strategy_kind kind;
    uint32_t patience;    /* the mean number of steps between preemptions */
    uint32_t device_odds; /* the device gets one in so many of its turns */
    uint64_t ambush_salt;
    int64_t priorities[SIM_NOBODY];
    int64_t lowest;
    sim_actor stalled; /* or SIM_NOBODY */
    uint64_t stalled_at;
    wr_tag stalled_for;
} strategy;

void sim_strategy_reset(sim_random *random)
{
    strategy.random = sim_split(random);
    strategy.kind = (strategy_kind)sim_below(random, STRATEGY_KINDS);
    if (sim.options.stalls) {
        strategy.kind = STALLS;
    }
    strategy.patience = 4U << sim_below(random, 7);
    strategy.device_odds = 1U << 2 * sim_below(random, 4);
    strategy.ambush_salt = sim_draw(random);
    strategy.lowest = 0;
    strategy.stalled = SIM_NOBODY;
    for (sim_actor actor = 0; actor < SIM_NOBODY; actor++) {
        strategy.priorities[actor] = sim_below(random, 1000);
    }
}

const char *sim_strategy_name(void)
{
    static const char *const names[] = {"uniform", "bursts", "priorities", "ambush", "stalls"};

    return names[strategy.kind];
}

static sim_actor any_of(uint32_t runnable)
{
    const uint32_t backends = runnable & ~(1U << SIM_DEVICE);

    if (backends != 0 && backends != runnable &&
        !sim_one_in(&strategy.random, strategy.device_odds)) {
        runnable = backends;
    }
    for (uint32_t skip = sim_below(&strategy.random, (uint32_t)__builtin_popcount(runnable));
         skip > 0; skip--) {
        runnable &= runnable - 1;
    }
    return (sim_actor)__builtin_ctz(runnable);
}

static sim_actor highest_of(uint32_t runnable)
{
    sim_actor best = (sim_actor)__builtin_ctz(runnable);

    for (sim_actor actor = best + 1; actor < SIM_NOBODY; actor++) {
        if ((runnable >> actor & 1) != 0 &&
            strategy.priorities[actor] > strategy.priorities[best]) {
            best = actor;
        }
    }
    return best;
}

static bool is_unpinned_state(const void *word)
{
    const wr_buffer buffer = sim_buffer_holding(word);

    return buffer < sim.shape.buffers && word == &sim.headers[buffer].state &&
           sim_header_word(buffer).pins == 0 &&
           (sim_header_word(buffer).flags & WR_FLAG_TAG_VALID) != 0;
}

static bool stall_goes_on(void)
{
    const wr_buffer buffer = sim_buffer_holding(sim_next_step(strategy.stalled)->address);
    const wr_tag tag = sim_header_tag(buffer);

    return sim.steps < strategy.stalled_at + LONGEST_STALL &&
           ((sim_header_word(buffer).flags & WR_FLAG_TAG_VALID) == 0 ||
            (tag.block == strategy.stalled_for.block && tag.file == strategy.stalled_for.file));
}

/* Returns who else may run. */
static uint32_t without_stalled(uint32_t runnable, sim_actor last)
{
    if (strategy.stalled == SIM_NOBODY && (runnable >> last & 1) != 0 &&
        is_unpinned_state(sim_next_step(last)->address) && sim_one_in(&strategy.random, 2)) {
        strategy.stalled = last;
        strategy.stalled_at = sim.steps;
        strategy.stalled_for = sim_header_tag(sim_buffer_holding(sim_next_step(last)->address));
    }
    if (strategy.stalled != SIM_NOBODY &&
        (runnable == 1U << strategy.stalled || !stall_goes_on())) {
        strategy.stalled = SIM_NOBODY;
    }
    return runnable & ~(1U << strategy.stalled);
}

static bool is_preempted(sim_actor actor)
{
    const sim_step *step = sim_next_step(actor);

    if (step->operation == SIM_BACK_OFF || step->operation == SIM_AWAIT_DISK) {
        return true;
    }
    if (strategy.kind != AMBUSH) {
        return sim_one_in(&strategy.random, actor == SIM_DEVICE ? 2 : strategy.patience);
    }
    const uint64_t site = (uint64_t)step->line << 8 | step->operation;

    return sim_mix(site ^ strategy.ambush_salt) % 8 == 0 && sim_one_in(&strategy.random, 3);
}

sim_actor sim_strategy_choose(uint32_t runnable, sim_actor last)
{
    if (strategy.kind == UNIFORM || sim.steps > UNFAIR_STEPS) {
        return any_of(runnable);
    }
    if (strategy.kind == STALLS) {
        runnable = without_stalled(runnable, last);
    }
    const bool can_go_on = (runnable >> last & 1) != 0;
    const bool preempted = can_go_on && is_preempted(last);

    if (strategy.kind == BURSTS || strategy.kind == STALLS) {
        return can_go_on && !preempted ? last : any_of(runnable);
    }
    if (preempted) {
        strategy.priorities[last] = --strategy.lowest;
    }
    return highest_of(runnable);
}
