/*
 * The steps of a content lock's word: spec/ContentLock.tla in C. Their contracts are generated from
 * that module, so none is written here.
 */
#ifndef WR_CORE_LOCK_STEP_H
#define WR_CORE_LOCK_STEP_H

#include <stdbool.h>
#include <stdint.h>

#include "core/outcome.h"

#define WR_MAX_SHARERS 0xFFFFFFFFU

typedef struct wr_lock_word {
    uint32_t sharers;
    bool exclusive;
    bool waiters;
    bool reserved;
    bool draining;
} wr_lock_word;

typedef struct wr_lock_step {
    wr_lock_word word;
    wr_outcome outcome;
} wr_lock_step;

wr_lock_step wr_lock_acquire(wr_lock_word word, bool alone, bool wait, bool passes);
wr_lock_step wr_lock_release(wr_lock_word word);
wr_lock_step wr_lock_reserve(wr_lock_word word);
wr_lock_step wr_lock_redeem(wr_lock_word word, bool alone);
wr_lock_step wr_lock_withdraw(wr_lock_word word);
wr_lock_step wr_lock_upgrade(wr_lock_word word);
wr_lock_step wr_lock_downgrade(wr_lock_word word);

#endif
