#include "core/lock_step.h"

wr_lock_step wr_lock_acquire(wr_lock_word word, bool alone, bool wait)
{
    wr_lock_step step = {word, WR_STEP_DONE};

    if (word.exclusive || (alone ? word.sharers > 0 : word.sharers == WR_MAX_SHARERS)) {
        if (wait) {
            step.word.waiters = true;
        }
        step.outcome = wait ? WR_STEP_SLEEP : WR_STEP_REFUSED;
    } else if (alone) {
        step.word.exclusive = true;
    } else {
        step.word.sharers++;
    }
    return step;
}

wr_lock_step wr_lock_release(wr_lock_word word)
{
    wr_lock_step step = {word, WR_STEP_DONE};

    if (word.exclusive) {
        step.word.exclusive = false;
        step.word.waiters = false;
    } else if (word.sharers == 0) {
        step.outcome = WR_STEP_REFUSED;
    } else {
        step.word.sharers--;
        if (word.sharers == 1) {
            step.word.waiters = false;
        }
    }
    return step;
}
