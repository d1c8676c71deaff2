#include "core/lock_step.h"

wr_lock_step wr_lock_acquire(wr_lock_word word, bool alone, bool wait, bool passes)
{
    wr_lock_step step = {word, WR_STEP_DONE};

    if (word.exclusive || (alone ? word.sharers > 0 : word.sharers == WR_MAX_SHARERS) ||
        (word.reserved && !(passes && word.sharers > 0))) {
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
        step.word.draining = false;
    } else if (word.sharers == 0) {
        step.outcome = WR_STEP_REFUSED;
    } else {
        step.word.sharers--;
        if (word.sharers == 1 || !word.reserved) {
            step.word.waiters = false;
            step.word.draining = false;
        }
    }
    return step;
}

wr_lock_step wr_lock_reserve(wr_lock_word word)
{
    wr_lock_step step = {word, word.reserved ? WR_STEP_REFUSED : WR_STEP_DONE};

    step.word.reserved = true;
    return step;
}

wr_lock_step wr_lock_redeem(wr_lock_word word, bool alone)
{
    wr_lock_step step = {word, WR_STEP_DONE};

    if (!word.reserved) {
        step.outcome = WR_STEP_REFUSED;
    } else if (word.exclusive || (alone ? word.sharers > 0 : word.sharers == WR_MAX_SHARERS)) {
        step.word.draining = true;
        step.outcome = WR_STEP_SLEEP;
    } else {
        step.word.reserved = false;
        step.word.draining = false;
        if (alone) {
            step.word.exclusive = true;
        } else {
            step.word.sharers++;
            step.word.waiters = false;
        }
    }
    return step;
}

wr_lock_step wr_lock_withdraw(wr_lock_word word)
{
    wr_lock_step step = {word, WR_STEP_REFUSED};

    if (word.reserved) {
        step.word.reserved = false;
        step.word.draining = false;
        step.word.waiters = false;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_lock_step wr_lock_upgrade(wr_lock_word word)
{
    wr_lock_step step = {word, WR_STEP_REFUSED};

    if (word.sharers == 1 && !word.exclusive) {
        step.word.sharers = 0;
        step.word.exclusive = true;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}

wr_lock_step wr_lock_downgrade(wr_lock_word word)
{
    wr_lock_step step = {word, WR_STEP_REFUSED};

    if (word.sharers == 0 && word.exclusive) {
        step.word.sharers = 1;
        step.word.exclusive = false;
        step.word.waiters = false;
        step.word.draining = false;
        step.outcome = WR_STEP_DONE;
    }
    return step;
}
