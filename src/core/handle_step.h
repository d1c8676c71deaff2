/*
 * The steps of a handle's state word: spec/IoHandle.tla in C. Their contracts are generated from
 * that module, so none is written here.
 */
#ifndef WR_CORE_HANDLE_STEP_H
#define WR_CORE_HANDLE_STEP_H

#include <stdbool.h>
#include <stdint.h>

#include "core/outcome.h"

/* A stored generation has 44 bits. A step may return one more, which packing wraps to zero. */
#define WR_MAX_GENERATION 0xFFFFFFFFFFFULL

typedef enum wr_handle_state {
    WR_HANDLE_IDLE,
    WR_HANDLE_HANDED_OUT,
    WR_HANDLE_DEFINED,
    WR_HANDLE_STAGED,
    WR_HANDLE_SUBMITTED,
    WR_HANDLE_COMPLETED_IO,
    WR_HANDLE_COMPLETED_SHARED
} wr_handle_state;

typedef struct wr_handle_word {
    uint64_t generation;
    wr_handle_state state;
    bool in_ring;
    bool waiters;
} wr_handle_word;

typedef struct wr_handle_step {
    wr_handle_word word;
    wr_outcome outcome;
} wr_handle_step;

wr_handle_step wr_handle_acquire(wr_handle_word word);
wr_handle_step wr_handle_release(wr_handle_word word);
wr_handle_step wr_handle_define(wr_handle_word word);
wr_handle_step wr_handle_stage(wr_handle_word word);
wr_handle_step wr_handle_submit(wr_handle_word word, bool in_ring);
wr_handle_step wr_handle_complete_io(wr_handle_word word);
wr_handle_step wr_handle_complete_shared(wr_handle_word word);
wr_handle_step wr_handle_reclaim(wr_handle_word word);
wr_handle_step wr_handle_await(wr_handle_word word, bool current);

#endif
