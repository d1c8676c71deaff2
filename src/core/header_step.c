#include "core/header_step.h"

/*
 * Every change of flags goes through this function. WP works out a constant mask only in
 * straight-line code, so the contract hands each branch of a step the result bit by bit.
 */
/* clang-format off */
#define FLAG_CHANGED(bit) \
    ((\result & (bit)) != 0 <==> \
     (set & (bit)) != 0 || ((flags & (bit)) != 0 && (clear & (bit)) == 0))
/* clang-format on */
#define FOUR_FLAGS_CHANGED(bit)                                                                    \
    (FLAG_CHANGED(bit) && FLAG_CHANGED(2 * (bit)) && FLAG_CHANGED(4 * (bit)) &&                    \
     FLAG_CHANGED(8 * (bit)))
#define BYTE_CHANGED(bit) (FOUR_FLAGS_CHANGED(bit) && FOUR_FLAGS_CHANGED(16 * (bit)))

/*@ assigns \nothing;
    ensures byte_0: BYTE_CHANGED(0x1);
    ensures byte_1: BYTE_CHANGED(0x100);
    ensures byte_2: BYTE_CHANGED(0x10000);
    ensures byte_3: BYTE_CHANGED(0x1000000);
*/
static inline uint32_t changed_flags(uint32_t flags, uint32_t set, uint32_t clear)
{
    return (flags & ~clear) | set;
}

wr_header_step wr_header_pin(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_DONE};

    if ((word.flags & WR_FLAG_TAG_VALID) == 0 || (word.flags & WR_FLAG_OUTDATED) != 0) {
        step.outcome = WR_STEP_REFUSED;
    } else if (word.pins >= WR_MAX_PINS - 1) {
        step.outcome = WR_STEP_PIN_LIMIT;
    } else {
        step.word.pins++;
    }
    return step;
}

wr_header_step wr_header_unpin(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_REFUSED};
    const uint32_t kept = (word.flags & WR_FLAG_IN_PROGRESS) != 0 ? 1 : 0;

    if (word.pins > kept) {
        step.word.pins--;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_header_step wr_header_evict(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_REFUSED};

    if (word.pins == 0 && (word.flags & WR_FLAG_DIRTY) == 0) {
        step.word.pins = 1;
        step.word.flags = changed_flags(
            word.flags, 0, WR_FLAG_TAG_VALID | WR_FLAG_VALID | WR_FLAG_ERROR | WR_FLAG_OUTDATED);
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_header_step wr_header_install(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_REFUSED};

    if (word.pins == 1 && (word.flags & WR_FLAG_TAG_VALID) == 0) {
        step.word.flags = changed_flags(word.flags, WR_FLAG_TAG_VALID, 0);
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_header_step wr_header_mark_dirty(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_DONE};

    if ((word.flags & WR_FLAG_VALID) == 0 || (word.flags & WR_FLAG_IN_PROGRESS) != 0 ||
        (word.flags & WR_FLAG_OUTDATED) != 0) {
        step.outcome = WR_STEP_REFUSED;
    } else if ((word.flags & WR_FLAG_DIRTY) != 0) {
        step.outcome = WR_STEP_ALREADY_DONE;
    } else {
        step.word.flags = changed_flags(word.flags, WR_FLAG_DIRTY, 0);
    }
    return step;
}

wr_header_step wr_header_outdate(wr_header_word word, bool discard)
{
    wr_header_step step = {word, WR_STEP_DONE};

    if ((word.flags & WR_FLAG_DIRTY) != 0 && !discard) {
        step.outcome = WR_STEP_REFUSED;
    } else if ((word.flags & WR_FLAG_DIRTY) != 0 && (word.flags & WR_FLAG_IN_PROGRESS) != 0) {
        step.outcome = WR_STEP_MUST_WAIT;
    } else {
        step.word.flags = changed_flags(word.flags, WR_FLAG_OUTDATED, WR_FLAG_DIRTY);
    }
    return step;
}

wr_header_step wr_header_start_io(wr_header_word word, bool output, bool wait, bool join)
{
    wr_header_step step = {word, WR_STEP_READY};

    if ((word.flags & WR_FLAG_IN_PROGRESS) != 0) {
        if ((word.flags & WR_FLAG_PUBLISHED) != 0 && join) {
            step.outcome = WR_STEP_JOINED;
        } else {
            step.outcome = wait ? WR_STEP_MUST_WAIT : WR_STEP_IN_PROGRESS;
        }
    } else if (output ? (word.flags & WR_FLAG_DIRTY) == 0 : (word.flags & WR_FLAG_VALID) != 0) {
        step.outcome = WR_STEP_ALREADY_DONE;
    } else {
        step.word.flags = changed_flags(word.flags, WR_FLAG_IN_PROGRESS, 0);
    }
    return step;
}

wr_header_step wr_header_publish(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_REFUSED};

    if ((word.flags & WR_FLAG_IN_PROGRESS) != 0 && (word.flags & WR_FLAG_PUBLISHED) == 0 &&
        word.pins < WR_MAX_PINS) {
        step.word.pins++;
        step.word.flags = changed_flags(word.flags, WR_FLAG_PUBLISHED, WR_FLAG_WAITERS);
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_header_step wr_header_terminate(wr_header_word word, bool good)
{
    const uint32_t ended = WR_FLAG_IN_PROGRESS | WR_FLAG_PUBLISHED | WR_FLAG_WAITERS;
    wr_header_step step = {word, WR_STEP_REFUSED};

    if ((word.flags & WR_FLAG_IN_PROGRESS) != 0 && word.pins > 0) {
        if ((word.flags & WR_FLAG_PUBLISHED) != 0) {
            step.word.pins--;
        }
        if (good) {
            step.word.flags =
                changed_flags(word.flags, WR_FLAG_VALID, ended | WR_FLAG_ERROR | WR_FLAG_DIRTY);
        } else {
            step.word.flags = changed_flags(word.flags, WR_FLAG_ERROR, ended);
        }
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_header_step wr_header_await(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_SLEEP};

    if ((word.flags & WR_FLAG_IN_PROGRESS) == 0) {
        step.outcome = WR_STEP_FINISHED;
    } else if ((word.flags & WR_FLAG_PUBLISHED) != 0) {
        step.outcome = WR_STEP_JOINED;
    } else {
        step.word.flags = changed_flags(word.flags, WR_FLAG_WAITERS, 0);
    }
    return step;
}
