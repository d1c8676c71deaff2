/* All that is outside the code under test. Only the files of this folder assume anything. */
#ifndef WR_PROOFS_ENVIRONMENT_H
#define WR_PROOFS_ENVIRONMENT_H

#include "../model/world.h"
#include "core/run.h"

#ifndef __CPROVER__
void __CPROVER_assume(bool condition);
#endif

bool nondet_bool(void);
uint8_t nondet_byte(void);
uint32_t nondet_uint32(void);

/* ---- interference.c: the other backends ---- */

void others_change_buffer(uint8_t buffer);
void others_change_handle(uint8_t handle);
void others_change_lock(uint8_t buffer);

/* Whether others may take a header from one state to the other, as far as WR_SPOILT goes. */
bool spoilt_rely(uint8_t buffer, uint64_t before, uint64_t after);

/* For a word that only rises. */
uint64_t others_raise(uint64_t value);

/* Fills in the chain of the bucket that has just been locked. */
void others_left_a_chain(void);

/* Fills in the workers' queue, which has just been locked. */
void others_left_a_queue(void);

/* The same for the registry of flushes. */
void others_left_a_registry(void);

uint32_t any_other_claimant(void);

/* Whether the pool is poisoned by now. */
bool poison_may_come(void);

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

/* Whether the backend lists exactly its content locks, each on a valid page, with a sound change.
 */
bool locks_are_listed(void);

/* The entry for a lock that is listed. */
wr_held_lock listed_lock(wr_buffer buffer);

/* Whether it lists and counts exactly its pins, as it does unless the library has a brief one. */
bool pins_are_listed(void);

/* Whether each claim and each content lock has a pin of the host's. */
bool holders_are_pinned(void);

/* For any number that a host may give. */
bool host_has_pinned(wr_buffer buffer);

uint32_t pins_held(void);
uint32_t count_of(set members);

/* Distinct buffers in any order, all pinned for the second. Each returns how many: at least 1. */
uint32_t any_buffers_in_a_row(wr_buffer *buffers);
uint32_t any_pinned_run(wr_buffer *buffers);

/* Takes custody of any handle whose IO has been read or reaped, and returns it. */
uint8_t any_io_to_complete(void);

/* Gives that IO any distinct buffers of one file, published for a read or a write, and in custody.
 */
void any_targets(uint8_t handle, wr_target_kind kind);

/* An item for any page, which the buffer may or may not hold by now. */
wr_page_item any_item(wr_buffer buffer);

/* ---- host.c: the hooks ---- */

/* Each of these installs its hooks, or leaves them out. */
void any_verifier(void);
void any_log(void);

/* What the hooks were given, and said. */
typedef struct hook_record {
    set verified;
    int verdicts[BUFFERS];
    set prepared; /* by before_write */
    uint8_t durable;
    uint8_t flushes;
    int flush_error;
    bool fell_short; /* a flush did, whatever it returned */
    bool asked;      /* durable_log was */
} hook_record;

extern hook_record hooked;

bool is_durable(uint64_t position);

/* What the pool may have on record, for a backend without the log's hooks. */
uint64_t any_position_known_durable(void);

/* Whether the log has given a write cause to fail. */
bool log_has_failed(void);

/* A harness that has a verifier supplies this, to check the page that the hook is shown. */
void page_was_shown(uint8_t buffer, uint32_t length);

/* One that wr_locate may give. */
wr_extent any_extent(void);

/* ---- method.c: IO methods, with or without rings ---- */

extern wr_io_method any_method;
extern wr_io_method
    own_method; /* takes this backend's IO, and may have no ring in a pool of rings */

void any_methods(void);

/* ---- aio_stubs.c ---- */

/* The IO that wr_aio_define's stub was last given. */
typedef struct io_record {
    uint8_t ref;
    set buffers;
    uint32_t count;
    uint32_t ios;
    bool ran_inline;
} io_record;

extern io_record defined_io;

#endif
