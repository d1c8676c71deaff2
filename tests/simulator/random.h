/* SplitMix64. Each part of a run draws from its own sequence. */
#ifndef SIM_RANDOM_H
#define SIM_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct sim_random {
    uint64_t state;
} sim_random;

static inline uint64_t sim_mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9ULL;
    value = (value ^ value >> 27) * 0x94D049BB133111EBULL;
    return value ^ value >> 31;
}

static inline uint64_t sim_draw(sim_random *random)
{
    random->state += 0x9E3779B97F4A7C15ULL;
    return sim_mix(random->state);
}

static inline sim_random sim_split(sim_random *random)
{
    return (sim_random){sim_draw(random)};
}

static inline uint32_t sim_below(sim_random *random, uint32_t limit)
{
    return (uint32_t)((sim_draw(random) >> 32) * limit >> 32);
}

static inline uint32_t sim_between(sim_random *random, uint32_t low, uint32_t high)
{
    return low + sim_below(random, high - low + 1);
}

static inline bool sim_one_in(sim_random *random, uint32_t odds)
{
    return sim_below(random, odds) == 0;
}

#endif
