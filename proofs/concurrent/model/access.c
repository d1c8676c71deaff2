/* Sends each shared access to the model of the word that it names. */
#include "../environment/environment.h"
#include "table.h"

static uint64_t unknown_word(void)
{
    CHECK(false, "the model knows this shared access");
    return 0;
}

static uint8_t counter_at(const wr_atomic64 *word)
{
    return INDEX_OF(word, counters.values);
}

uint64_t model_load64(const wr_atomic64 *word)
{
    if (IS_IN(word, counters)) {
        return shared.counts[counter_at(word)];
    }
    if (WITH_TABLE && IS_IN(word, epochs)) {
        return shared.epoch[INDEX_OF(word, epochs)] |= nondet_bool();
    }
    if (WITH_HEADERS && IS_IN(word, headers)) {
        return header_load(word);
    }
    return WITH_HANDLES && IS_IN(word, handles) ? handle_load(word) : unknown_word();
}

void model_store64(wr_atomic64 *word, uint64_t value)
{
    if (IS_IN(word, counters)) {
        shared.counts[counter_at(word)] = value;
    } else if (WITH_HEADERS && IS_IN(word, headers)) {
        header_store(word, value);
    } else {
        (void)unknown_word();
    }
}

uint64_t model_cas64(wr_atomic64 *word, uint64_t expected, uint64_t value)
{
    uint64_t found = 0;

    if (WITH_HEADERS && IS_IN(word, headers)) {
        found = header_cas(word, expected, value);
    } else if (WITH_HANDLES && IS_IN(word, handles)) {
        found = handle_load(word);
        if (found == expected) {
            handle_store(word, value);
        }
    } else if (WITH_RINGS && IS_IN(word, rings)) {
        found = ring_load(word);
        if (found == expected) {
            ring_store(word, value);
        }
    } else {
        (void)unknown_word();
    }
    return found;
}

uint64_t model_exchange64(wr_atomic64 *word, uint64_t value)
{
    if (!WITH_RINGS || !IS_IN(word, rings)) {
        return unknown_word();
    }
    const uint64_t found = ring_load(word);

    ring_store(word, value);
    return found;
}

uint64_t model_fetch_add64(wr_atomic64 *word, uint64_t amount)
{
    (void)amount;
    return word == &pool.clock_hand ? nondet_word() : unknown_word();
}

uint32_t model_load32(const wr_atomic32 *word)
{
    if (WITH_TABLE && IS_IN(word, buckets)) {
        return bucket_load(INDEX_OF(word, buckets));
    }
    return WITH_HEADERS && IS_IN(word, headers) ? header_load32(word) : (uint32_t)unknown_word();
}

void model_store32(wr_atomic32 *word, uint32_t value)
{
    if (WITH_TABLE && IS_IN(word, buckets)) {
        bucket_store(INDEX_OF(word, buckets), value);
    } else if (WITH_HEADERS && IS_IN(word, headers)) {
        header_store32(word, value);
    } else {
        (void)unknown_word();
    }
}

uint32_t model_cas32(wr_atomic32 *word, uint32_t expected, uint32_t value)
{
    return WITH_TABLE && IS_IN(word, buckets) ? bucket_cas(INDEX_OF(word, buckets), expected, value)
                                              : (uint32_t)unknown_word();
}
