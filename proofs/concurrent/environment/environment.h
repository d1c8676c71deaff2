/* All that is outside the code under test. Only the files of this folder assume anything. */
#ifndef WR_PROOFS_ENVIRONMENT_H
#define WR_PROOFS_ENVIRONMENT_H

#include "../model/world.h"

#ifndef __CPROVER__
void __CPROVER_assume(bool condition);
#endif

bool nondet_bool(void);
uint8_t nondet_byte(void);
uint32_t nondet_uint32(void);

/* ---- interference.c: the other backends ---- */

void others_change_buffer(uint8_t buffer);
void others_change_handle(uint8_t handle);
void others_change_ring(uint8_t ring);

/* Fills in the chain of the bucket that has just been locked. */
void others_left_a_chain(void);

uint32_t any_other_claimant(void);

/* ---- start.c: the states in which a call can begin ---- */

uint8_t any_up_to(uint8_t most);
uint8_t any_member(set members);
int any_errno(void);

typedef enum hand {
    HAND_EMPTY = 1,
    HAND_HANDED_OUT = 2,
    HAND_DEFINED = 4
} hand;

/* Any state of the backend and the pool, with one of these `hands`. */
void any_state(uint32_t hands);

/* Whether each own handle is where its state says that it should be. */
bool supply_is_sound(void);

uint32_t pins_held(void);
uint32_t count_of(set members);

/* One that the host has pinned, or one that the library can tell that it has not. */
wr_buffer any_named_buffer(void);
wr_buffer any_buffer_to_unpin(void);

/* Distinct buffers, all pinned, in any order. Returns how many: at least 1. */
uint32_t any_pinned_run(wr_buffer *buffers);

/* Takes custody of any handle whose IO has been read or reaped, and returns it. */
uint8_t any_io_to_complete(void);

/* Gives that IO any distinct buffers, published and in custody. */
void any_targets(uint8_t handle);

/* ---- host.c: the locate hook ---- */

/* Installs the hook, and any answer that the backend may remember. */
void any_host(void);

/* One that wr_locate may give. */
wr_extent any_extent(void);

bool remembers_a_sound_location(void);

/* Whether this is the extent that the hook's last good answer gives a block. */
bool is_located(wr_file file, wr_block block, const wr_extent *extent);

/* ---- method.c: an IO method, by its contract ---- */

extern const wr_io_method any_method;
extern bool completion_ready;
extern wr_io_completion last_reaped;
extern uint8_t handed_over;
extern uint8_t kernel_waits;

/* ---- contracts.c ---- */

/* The read that wr_aio_define's stub was last given. */
typedef struct read_record {
    uint8_t ref;
    set buffers;
    uint32_t count;
    uint32_t ios;
} read_record;

extern read_record defined_read;

#endif
