/*
 * Words as they are stored: 64 bits each, so that one compare-and-swap changes a whole word. A
 * futex watches the low 32 bits, so whatever a sleeper waits for lies there. CBMC covers these
 * functions (proofs/), because WP cannot reason about shifts mixed with arithmetic.
 */
#ifndef WR_CORE_PACKING_H
#define WR_CORE_PACKING_H

#include "core/handle_step.h"
#include "core/header_step.h"
#include "core/lock_step.h"

/* Handle indexes take the 20 bits of a reference that the generation leaves; 0 is "none". */
#define WR_MAX_HANDLES 0xFFFFFU

uint64_t wr_pack_header(wr_header_word word);
wr_header_word wr_unpack_header(uint64_t packed);

/* Keeps the generation's low 44 bits. */
uint64_t wr_pack_handle(wr_handle_word word);
wr_handle_word wr_unpack_handle(uint64_t packed);

uint64_t wr_pack_lock(wr_lock_word word);
wr_lock_word wr_unpack_lock(uint64_t packed);

/* For handle < WR_MAX_HANDLES the result is never 0, and the next two functions invert it. */
uint64_t wr_pack_ref(uint32_t handle, uint64_t generation);
uint32_t wr_ref_handle(uint64_t ref);
uint64_t wr_ref_generation(uint64_t ref);

#endif
