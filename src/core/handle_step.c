#include "core/handle_step.h"

wr_handle_step wr_handle_acquire(wr_handle_word word)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_IDLE) {
        step.word.state = WR_HANDLE_HANDED_OUT;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_release(wr_handle_word word)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_HANDED_OUT) {
        step.word.state = WR_HANDLE_IDLE;
        step.word.generation++;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_define(wr_handle_word word)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_HANDED_OUT) {
        step.word.state = WR_HANDLE_DEFINED;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_stage(wr_handle_word word)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_DEFINED) {
        step.word.state = WR_HANDLE_STAGED;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_submit(wr_handle_word word, bool in_ring)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_STAGED) {
        step.word.state = WR_HANDLE_SUBMITTED;
        step.word.in_ring = in_ring;
        step.word.waiters = false;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_complete_io(wr_handle_word word)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_SUBMITTED) {
        step.word.state = WR_HANDLE_COMPLETED_IO;
        step.word.in_ring = false;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_complete_shared(wr_handle_word word)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_COMPLETED_IO) {
        step.word.state = WR_HANDLE_COMPLETED_SHARED;
        step.word.waiters = false;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_reclaim(wr_handle_word word)
{
    wr_handle_step step = {word, WR_STEP_REFUSED};

    if (word.state == WR_HANDLE_COMPLETED_SHARED) {
        step.word.state = WR_HANDLE_IDLE;
        step.word.generation++;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_handle_step wr_handle_await(wr_handle_word word, bool current)
{
    wr_handle_step step = {word, WR_STEP_SLEEP};

    if (!current || word.state == WR_HANDLE_COMPLETED_SHARED) {
        step.outcome = WR_STEP_FINISHED;
    } else if (word.state == WR_HANDLE_IDLE || word.state == WR_HANDLE_HANDED_OUT) {
        step.outcome = WR_STEP_REFUSED;
    } else if (word.in_ring) {
        step.outcome = WR_STEP_REAP;
    } else {
        step.word.waiters = true;
    }
    return step;
}
