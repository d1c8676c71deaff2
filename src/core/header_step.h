/*
 * The steps of a buffer's state word: spec/BufferHeader.tla in C. Their contracts are generated
 * from that module, so none is written here.
 */
#ifndef WR_CORE_HEADER_STEP_H
#define WR_CORE_HEADER_STEP_H

#include <stdbool.h>
#include <stdint.h>

#include "core/outcome.h"

#define WR_MAX_PINS 0xFFFFFFFFU

#define WR_FLAG_TAG_VALID 0x01U
#define WR_FLAG_VALID 0x02U
#define WR_FLAG_DIRTY 0x04U
#define WR_FLAG_IN_PROGRESS 0x08U
#define WR_FLAG_ERROR 0x10U
#define WR_FLAG_PUBLISHED 0x20U
#define WR_FLAG_WAITERS 0x40U
#define WR_FLAG_OUTDATED 0x80U

typedef struct wr_header_word {
    uint32_t pins;
    uint32_t flags;
} wr_header_word;

typedef struct wr_header_step {
    wr_header_word word;
    wr_outcome outcome;
} wr_header_step;

wr_header_step wr_header_pin(wr_header_word word);
wr_header_step wr_header_unpin(wr_header_word word);
wr_header_step wr_header_evict(wr_header_word word);
wr_header_step wr_header_install(wr_header_word word);
wr_header_step wr_header_mark_dirty(wr_header_word word);
wr_header_step wr_header_outdate(wr_header_word word, bool discard);
wr_header_step wr_header_start_io(wr_header_word word, bool output, bool wait, bool join);
wr_header_step wr_header_publish(wr_header_word word);
wr_header_step wr_header_terminate(wr_header_word word, bool good);
wr_header_step wr_header_await(wr_header_word word);

#endif
