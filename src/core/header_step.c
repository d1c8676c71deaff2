#include "core/header_step.h"

wr_header_step wr_header_pin(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_DONE};

    if ((word.flags & WR_FLAG_TAG_VALID) == 0) {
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
        step.word.flags &= ~(WR_FLAG_TAG_VALID | WR_FLAG_VALID | WR_FLAG_ERROR);
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_header_step wr_header_install(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_REFUSED};

    if (word.pins == 1 && (word.flags & WR_FLAG_TAG_VALID) == 0) {
        step.word.flags |= WR_FLAG_TAG_VALID;
        step.outcome = WR_STEP_DONE;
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
        step.word.flags |= WR_FLAG_IN_PROGRESS;
    }
    return step;
}

wr_header_step wr_header_publish(wr_header_word word)
{
    wr_header_step step = {word, WR_STEP_REFUSED};

    if ((word.flags & WR_FLAG_IN_PROGRESS) != 0 && (word.flags & WR_FLAG_PUBLISHED) == 0 &&
        word.pins < WR_MAX_PINS) {
        step.word.pins++;
        step.word.flags = (word.flags & ~WR_FLAG_WAITERS) | WR_FLAG_PUBLISHED;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_header_step wr_header_terminate(wr_header_word word, bool good)
{
    wr_header_step step = {word, WR_STEP_REFUSED};

    if ((word.flags & WR_FLAG_IN_PROGRESS) != 0 && word.pins > 0) {
        if ((word.flags & WR_FLAG_PUBLISHED) != 0) {
            step.word.pins--;
        }
        step.word.flags &=
            ~(WR_FLAG_IN_PROGRESS | WR_FLAG_PUBLISHED | WR_FLAG_WAITERS | WR_FLAG_ERROR);
        if (good) {
            step.word.flags |= WR_FLAG_VALID;
        } else {
            step.word.flags |= WR_FLAG_ERROR;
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
        step.word.flags |= WR_FLAG_WAITERS;
    }
    return step;
}
