/* Sends each shared access to the model of the word that it names. */
#include "../environment/environment.h"
#include "queue.h"
#include "registry.h"
#include "table.h"

typedef enum word_kind {
    HEADER_FIELD,
    LOG_POSITION,
    CONTENT_LOCK,
    HANDLE_WORD,
    LEAF_LOCK, /* of the workers' queue */
    BUCKET,
    OTHER_WORD
} word_kind;

size_t header_field;

static uint64_t unknown_word(void)
{
    CHECK(false, "the model knows this shared access");
    return 0;
}

#define IF_SPELT(field) spelling == SPELLING(->field) ? offsetof(wr_header, field)

/* A word that this cannot place is OTHER_WORD, and an access to one that is not then fails. */
static word_kind kind_of(const void *word, uint64_t spelling)
{
    /* clang-format off */
    header_field = IF_SPELT(state) : IF_SPELT(ref) : IF_SPELT(block) : IF_SPELT(epoch) :
                   IF_SPELT(file) : IF_SPELT(next) : IF_SPELT(host_claimant) :
                   IF_SPELT(version) : sizeof(wr_header);
    /* clang-format on */
    if (WITH_HEADERS && header_field < sizeof(wr_header)) {
        CHECK(IS_IN(word, headers) && FIELD_OF(word, headers) == header_field,
              "a shared word is what its name says");
        return HEADER_FIELD;
    }
    if (WITH_HEADERS && (spelling == SPELLING(position) || spelling == SPELLING(needed))) {
        CHECK(IS_IN(word, log_positions), "a shared word is what its name says");
        return LOG_POSITION;
    }
    if (WITH_LOCKS && spelling == SPELLING(lock)) {
        CHECK(IS_IN(word, headers) && IS_AT(word, content_lock),
              "a shared word is what its name says");
        return CONTENT_LOCK;
    }
    if (WITH_HANDLES && spelling == SPELLING(->word)) {
        CHECK(IS_IN(word, handles) && FIELD_OF(word, handles) == offsetof(wr_io_handle, word),
              "a shared word is what its name says");
        return HANDLE_WORD;
    }
    if (WITH_QUEUE && spelling == SPELLING(->lock)) {
        CHECK(word == &crew.lock, "a shared word is what its name says");
        return LEAF_LOCK;
    }
    if (WITH_TABLE && (spelling == SPELLING(bucket) || spelling == SPELLING(leaf))) {
        CHECK(IS_IN(word, buckets), "a shared word is what its name says");
        return BUCKET;
    }
    return OTHER_WORD;
}

static void check_pool_is_shared(void)
{
    CHECK(!WITH_LOCAL, "a local pool needs no read-modify-write");
}

static uint8_t counter_at(const wr_atomic64 *word)
{
    return INDEX_OF(word, counters.values);
}

static bool is_file_word(const wr_atomic64 *word)
{
    return WITH_FILES && (IS_IN(word, files) || word == &pool.files_changed);
}

static uint64_t other_load(const wr_atomic64 *word)
{
    if (IS_IN(word, counters)) {
        return shared.counts[counter_at(word)];
    }
    if (IS_IN(word, epochs)) {
        return shared.epoch[INDEX_OF(word, epochs)] |= nondet_bool();
    }
    if (is_file_word(word)) {
        return file_load(word);
    }
    if (word == &pool.flushes.loss_count) {
        return WITH_REGISTRY && !table.locked ? nondet_word() : shared.losses;
    }
    return WITH_QUEUE && IS_IN(word, crew) ? idle_load(word) : pool_load(word);
}

static void other_store(const wr_atomic64 *word, uint64_t value)
{
    if (IS_IN(word, counters)) {
        shared.counts[counter_at(word)] = value;
    } else if (is_file_word(word)) {
        file_store(word, value);
    } else if (WITH_QUEUE && IS_IN(word, crew)) {
        idle_store(word, value);
    } else if (WITH_HANDLES && IS_IN(word, handles)) {
        listing_store(word);
    } else if (WITH_REGISTRY && word == &pool.flushes.loss_count && table.locked) {
        shared.losses = value;
    } else {
        (void)unknown_word();
    }
}

uint64_t model_load64(const wr_atomic64 *word, uint64_t spelling)
{
    switch (kind_of(word, spelling)) {
    case HEADER_FIELD:
        return header_load(word);
    case LOG_POSITION:
        return position_load(INDEX_OF(word, log_positions));
    case CONTENT_LOCK:
        return lock_load(word);
    case HANDLE_WORD:
        return handle_load(word);
    default:
        return other_load(word);
    }
}

void model_store64(wr_atomic64 *word, uint64_t spelling, uint64_t value)
{
    const word_kind kind = kind_of(word, spelling);

    if (kind == HEADER_FIELD) {
        header_store(word, value);
    } else if ((WITH_LOCKS || WITH_FRAMES) && kind == LOG_POSITION) {
        position_store(INDEX_OF(word, log_positions), value);
    } else if (WITH_LOCAL && kind == CONTENT_LOCK) {
        lock_store(word, value);
    } else if (WITH_LOCAL && kind == HANDLE_WORD) {
        handle_store(word, value);
    } else {
        other_store(word, value);
    }
}

uint64_t model_cas64(wr_atomic64 *word, uint64_t spelling, uint64_t expected, uint64_t value)
{
    const word_kind kind = kind_of(word, spelling);
    uint64_t found = 0;

    check_pool_is_shared();
    if (kind == HEADER_FIELD) {
        found = header_cas(word, expected, value);
    } else if (kind == CONTENT_LOCK) {
        found = lock_load(word);
        if (found == expected) {
            lock_store(word, value);
        }
    } else if (kind == HANDLE_WORD) {
        found = handle_load(word);
        if (found == expected) {
            handle_store(word, value);
        }
    } else {
        found = is_file_word(word) ? file_cas(word, expected, value) : unknown_word();
    }
    return found;
}

uint64_t model_exchange64(wr_atomic64 *word, uint64_t value)
{
    (void)word;
    (void)value;
    return unknown_word();
}

uint64_t model_fetch_add64(wr_atomic64 *word, uint64_t amount)
{
    check_pool_is_shared();
    if (IS_IN(word, counters)) {
        shared.counts[counter_at(word)] += amount;
    } else if (is_file_word(word)) {
        file_add(word, amount);
    } else if (word != &pool.clock_hand) {
        return unknown_word();
    }
    return nondet_word();
}

uint32_t model_load32(const wr_atomic32 *word, uint64_t spelling)
{
    switch (kind_of(word, spelling)) {
    case HEADER_FIELD:
        return header_load32(word);
    case BUCKET:
        return bucket_load(INDEX_OF(word, buckets));
    default:
        if (WITH_FILES && IS_IN(word, files)) {
            return file_load32(word);
        }
        if (WITH_REGISTRY && word == &pool.flushes.lock) {
            return registry_load();
        }
        return word == &pool.poisoned ? poison_may_come() : pool_load32(word);
    }
}

void model_store32(wr_atomic32 *word, uint64_t spelling, uint32_t value)
{
    const word_kind kind = kind_of(word, spelling);

    if (kind == HEADER_FIELD) {
        header_store32(word, value);
    } else if (kind == BUCKET) {
        bucket_store(INDEX_OF(word, buckets), value);
    } else if (WITH_QUEUE && kind == LEAF_LOCK) {
        queue_unlock(value);
    } else if (WITH_REGISTRY && word == &pool.flushes.lock) {
        registry_store(value);
    } else if (WITH_FILES && IS_IN(word, files)) {
        file_store32(word, value);
    } else {
        pool_store32(word, value);
    }
}

uint32_t model_cas32(wr_atomic32 *word, uint32_t expected, uint32_t value)
{
    if (WITH_QUEUE && word == &crew.lock) {
        return queue_try_lock(expected, value);
    }
    if (WITH_REGISTRY && word == &pool.flushes.lock) {
        return registry_cas(expected, value);
    }
    return WITH_TABLE && IS_IN(word, buckets) ? bucket_cas(INDEX_OF(word, buckets), expected, value)
                                              : (uint32_t)unknown_word();
}
