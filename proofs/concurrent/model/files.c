/* Accesses to a file's state: the counts of its pages, and the bounds of its known blocks. */
#include "../environment/environment.h"

#define IS_FILE_FIELD(word, field)                                                                 \
    (IS_IN(word, files) && FIELD_OF(word, files) == offsetof(wr_file_state, field))

static bool is_count(const wr_atomic64 *word)
{
    return IS_FILE_FIELD(word, dirtied) || IS_FILE_FIELD(word, cleaned);
}

/* The model keeps none of these, so each load may give anything. */
static bool is_unknown(const wr_atomic64 *word)
{
    return IS_FILE_FIELD(word, incarnation) || IS_FILE_FIELD(word, losses_before) ||
           IS_FILE_FIELD(word, failed_sync);
}

static uint64_t bound_at(const wr_atomic64 *word)
{
    if (!IS_IN(word, files)) {
        return shared.files_changed;
    }
    const uint8_t index = INDEX_OF(word, files);

    return IS_FILE_FIELD(word, known.end) ? shared.end[index] : shared.below_top[index];
}

static void set_bound(const wr_atomic64 *word, uint64_t value)
{
    if (!IS_IN(word, files)) {
        shared.files_changed = value;
    } else if (IS_FILE_FIELD(word, known.end)) {
        shared.end[INDEX_OF(word, files)] = value;
    } else if (!is_unknown(word)) {
        CHECK(IS_FILE_FIELD(word, known.below_top),
              "the model knows this access to a file's state");
        shared.below_top[INDEX_OF(word, files)] = value;
    }
}

/* Only a local pool loads a count, to add to it, so 0 will do. */
uint64_t file_load(const wr_atomic64 *word)
{
    if (WITH_LOCAL && is_count(word)) {
        return 0;
    }
    if (is_unknown(word)) {
        return nondet_word();
    }
    set_bound(word, others_raise(bound_at(word)));
    return bound_at(word);
}

void file_store(const wr_atomic64 *word, uint64_t value)
{
    if (WITH_LOCAL && is_count(word)) {
        file_add(word, value);
    } else {
        CHECK(WITH_LOCAL || IS_FILE_FIELD(word, failed_sync), "a file's bounds only rise");
        set_bound(word, value);
    }
}

uint64_t file_cas(const wr_atomic64 *word, uint64_t expected, uint64_t value)
{
    const uint64_t found = file_load(word);

    if (found == expected) {
        CHECK(value >= found, "a file's bounds only rise");
        set_bound(word, value);
    }
    return found;
}

void file_add(const wr_atomic64 *word, uint64_t amount)
{
    const uint8_t index = INDEX_OF(word, files);

    CHECK(is_count(word) && amount <= BUFFERS, "a file's counts are of the pages in hand");
    if (IS_FILE_FIELD(word, dirtied)) {
        me.dirtied_ahead[index] = (int8_t)(me.dirtied_ahead[index] + (int8_t)amount);
    } else {
        me.cleaned_ahead[index] = (int8_t)(me.cleaned_ahead[index] + (int8_t)amount);
    }
}

uint32_t file_load32(const wr_atomic32 *word)
{
    if (IS_FILE_FIELD(word, had_changes)) {
        shared.changed_files = nondet_byte();
        return HAS(shared.changed_files, INDEX_OF(word, files));
    }
    CHECK(IS_FILE_FIELD(word, has_log), "the model knows this access to a file's state");
    shared.logs_files = nondet_byte();
    return HAS(shared.logs_files, INDEX_OF(word, files));
}

void file_store32(const wr_atomic32 *word, uint32_t value)
{
    CHECK(IS_FILE_FIELD(word, had_changes) && value == 1,
          "the model knows this access to a file's state");
    shared.changed_files |= ONLY(INDEX_OF(word, files));
}

void files_note_step(uint8_t buffer, wr_header_word old, wr_header_word new)
{
    const bool changed = ((old.flags ^ new.flags) & WR_FLAG_DIRTY) != 0;

    if (!WITH_FILES) {
        CHECK(!changed, "each page that turns dirty or clean is counted once, for its own file");
    } else if (changed && (new.flags &WR_FLAG_DIRTY) != 0) {
        me.dirtied_ahead[FILE_OF(buffer)]--;
    } else if (changed) {
        CHECK(me.cleaned_ahead[FILE_OF(buffer)] > 0 || (new.flags &WR_FLAG_OUTDATED) != 0,
              "a written page is counted before it turns clean");
        me.cleaned_ahead[FILE_OF(buffer)]--;
    }
}

void check_files_balance(void)
{
    for (uint8_t index = 0; WITH_FILES && index < FILES; index++) {
        CHECK(me.dirtied_ahead[index] == 0 && me.cleaned_ahead[index] == 0,
              "each page that turns dirty or clean is counted once, for its own file");
    }
}
