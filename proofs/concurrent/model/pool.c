/* Accesses to the pool's own words. It may come to have a log, and then keeps it. */
#include "../environment/environment.h"

enum {
    LOG_HOOKS = 0x4 /* as in pool/agreement.c */
};

uint64_t pool_load(const wr_atomic64 *word)
{
    if (word == &pool.hooks) {
        shared.log_hooks |= nondet_bool();
        return (nondet_word() & ~(uint64_t)LOG_HOOKS) | FACT(shared.log_hooks, LOG_HOOKS);
    }
    if (word == &pool.logs || word == &pool.clock_hand) {
        return nondet_word();
    }
    if (word == &pool.checkpoints) {
        return shared.checkpoints = nondet_word();
    }
    CHECK(word == &pool.log_durable, "the model knows this shared access");
    return any_position_known_durable();
}

static bool is_hint(const wr_atomic32 *word)
{
    return word == &pool.rereading || word == &pool.recent_misses[0];
}

uint32_t pool_load32(const wr_atomic32 *word)
{
    if (word == &pool.had_log) {
        return shared.had_log |= nondet_bool();
    }
    if (is_hint(word)) {
        return nondet_uint32();
    }
    CHECK(word == &pool.unlogged_change, "the model knows this shared access");
    return nondet_bool();
}

void pool_store32(const wr_atomic32 *word, uint32_t value)
{
    CHECK(is_hint(word) ||
              ((word == &pool.must_recover || word == &pool.unlogged_change) && value == 1),
          "the model knows this shared access");
    shared.must_recover |= word == &pool.must_recover;
}
