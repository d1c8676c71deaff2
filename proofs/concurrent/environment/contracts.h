/*
 * What a call needs of the backend and does to it. A harness checks the real function against its
 * contract with `enter` and `leave`; a stub, stub_NAME, stands in for it by the same contract.
 */
#ifndef WR_PROOFS_CONTRACTS_H
#define WR_PROOFS_CONTRACTS_H

#include "buffer/pin.h"
#include "buffer/run.h"
#include "environment.h"

typedef enum staging {
    STAGED_KEPT,
    STAGED_SUBMITTED,
    STAGED_KEPT_OR_SUBMITTED,
    STAGED_ONE_MORE, /* in a batch; otherwise submitted */
    STAGED_NONE,     /* before or after */
    STAGED_ANY
} staging;

/* What becomes of the number of idle handles. */
typedef enum idling {
    IDLE_ANY,
    IDLE_KEPT,
    IDLE_NO_FEWER,
    IDLE_ONE_FEWER /* at most */
} idling;

/* A state in which a call blocks less than it otherwise may. */
typedef enum exception {
    UNLESS_NOTHING,
    UNLESS_NONE_STAGED,
    UNLESS_HANDLE_IDLE,
    UNLESS_IN_BATCH,
    UNLESS_HOST_CLAIMS
} exception;

/* Pins, claims and locks stay as they were, unless the harness and the stub say otherwise. */
typedef struct contract {
    uint32_t hands;  /* in which it may be called */
    hand hand_after; /* 0 if it is unchanged, as it is after an abandoned wait */
    staging staged;
    blocking blocks;
    idling idle;
    exception unless;
    blocking otherwise;
} contract;

#define UNDEFINED (HAND_EMPTY | HAND_HANDED_OUT)

#define CONTRACT(hands, after, staged, blocks, idle)                                               \
    ((contract){hands, after, staged, blocks, idle, UNLESS_NOTHING, BLOCKS_NEVER})

#define ACQUIRE                                                                                    \
    ((contract){HAND_EMPTY, HAND_HANDED_OUT, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO,               \
                IDLE_ONE_FEWER, UNLESS_HANDLE_IDLE, BLOCKS_NEVER})
#define AWAIT_HANDLE                                                                               \
    ((contract){HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO, IDLE_NO_FEWER,              \
                UNLESS_HANDLE_IDLE, BLOCKS_NEVER})
#define SPARE_HANDLES                                                                              \
    ((contract){HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO, IDLE_NO_FEWER,              \
                UNLESS_NONE_STAGED, BLOCKS_NEVER})
#define RELEASE CONTRACT(UNDEFINED, HAND_EMPTY, STAGED_KEPT, BLOCKS_NEVER, IDLE_NO_FEWER)
#define DEFINE CONTRACT(HAND_HANDED_OUT, HAND_DEFINED, STAGED_KEPT, BLOCKS_NEVER, IDLE_KEPT)
#define STAGE                                                                                      \
    ((contract){HAND_DEFINED, HAND_EMPTY, STAGED_ONE_MORE, BLOCKS_ON_IO, IDLE_KEPT,                \
                UNLESS_IN_BATCH, BLOCKS_NEVER})
#define RUN_INLINE CONTRACT(HAND_DEFINED, HAND_EMPTY, STAGED_NONE, BLOCKS_ON_IO, IDLE_KEPT)
/* wr_aio_submit_staged and wr_aio_poll_ring. */
#define SUBMITS                                                                                    \
    ((contract){UNDEFINED, 0, STAGED_SUBMITTED, BLOCKS_ON_IO, IDLE_KEPT, UNLESS_NONE_STAGED,       \
                BLOCKS_NEVER})
#define POLLS                                                                                      \
    ((contract){UNDEFINED, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO, IDLE_KEPT,                   \
                UNLESS_NONE_STAGED, BLOCKS_NEVER})
#define WAIT_ON_REF CONTRACT(UNDEFINED, 0, STAGED_SUBMITTED, BLOCKS_ON_IO, IDLE_KEPT)
#define WAIT_IO CONTRACT(UNDEFINED, 0, STAGED_SUBMITTED, BLOCKS_ON_CLAIMS, IDLE_KEPT)
/* wr_locate, and making or ending a claim for output. */
#define ASKS_HOST                                                                                  \
    ((contract){HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO, IDLE_KEPT,                  \
                UNLESS_NONE_STAGED, BLOCKS_IN_HOOK})
/* The wait for a killed pool's writes counts as a hook's, since it waits for nothing of ours. */
#define ADMITS CONTRACT(HAND_EMPTY, 0, STAGED_NONE, BLOCKS_IN_HOOK, IDLE_KEPT)
#define AWAITS_FLUSHES CONTRACT(HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO, IDLE_KEPT)
/* wr_lock_flushes with wr_enter_flush, and wr_place_write. */
#define ENTERS_FLUSH CONTRACT(HAND_DEFINED, 0, STAGED_KEPT, BLOCKS_NEVER, IDLE_KEPT)
#define NEVER_BLOCKS CONTRACT(HAND_EMPTY, 0, STAGED_KEPT, BLOCKS_NEVER, IDLE_KEPT)
#define MAY_WAIT_ON_IO CONTRACT(HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO, IDLE_ANY)
#define MAY_WAIT_ON_CLAIMS                                                                         \
    CONTRACT(HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_CLAIMS, IDLE_ANY)
/* The search of a full pool waits for a dirty buffer's writer, if the host holds no claim. */
#define SEARCHES_POOL(staged)                                                                      \
    ((contract){HAND_EMPTY, 0, staged, BLOCKS_ON_CLAIMS, IDLE_ANY, UNLESS_HOST_CLAIMS,             \
                BLOCKS_ON_IO})
/* wr_pin and wr_find_victim. */
#define PINS(mode)                                                                                 \
    ((mode) == WR_PIN_NOW     ? SEARCHES_POOL(STAGED_KEPT_OR_SUBMITTED)                            \
     : (mode) == WR_PIN_AHEAD ? MAY_WAIT_ON_IO                                                     \
                              : NEVER_BLOCKS)
#define STARTS_READS CONTRACT(HAND_EMPTY, 0, STAGED_ANY, BLOCKS_ON_IO, IDLE_ANY)
#define RUN_START(flags)                                                                           \
    CONTRACT(HAND_EMPTY, 0, STAGED_ANY,                                                            \
             ((flags) & WR_IO_WAIT) != 0 ? BLOCKS_ON_CLAIMS : BLOCKS_ON_IO, IDLE_ANY)
#define STARTS_WRITES CONTRACT(HAND_EMPTY, 0, STAGED_SUBMITTED, BLOCKS_ON_IO, IDLE_ANY)
#define CONFIRMS(wait) ((wait) ? MAY_WAIT_ON_CLAIMS : MAY_WAIT_ON_IO)

/* ---- contracts.c ---- */

/* Starts in any state that the contract admits. */
void enter(contract call);
void leave(contract call);

/* For a function that is given its call: the deadline that the host has set may be any other. */
const wr_call *own_call(void);

/* What a stub does: checks that the call may be made, and has any effect that it may have. */
void stand_in(contract call);

/* The same, for a call that may give up its wait. Says whether it went through with it. */
bool stand_in_patiently(contract call, const wr_call *given);
void check_patience(const wr_call *given);

/* Checks that, and says whether a wait under it ends so. */
bool may_give_up(const wr_call *given);

/* Set when a stub gives up on a spin lock. */
extern bool spin_abandoned;

/* Set when a stub gives up a wait. A harness sets it when its own call says that it has. */
extern bool abandoned;

/* Whether this is the error for that. */
bool reports_abandonment(wr_status status);

/* For a function that counts on its caller to have refused a host that holds a claim. */
void without_host_claims(void);

/* What `leave` expects to be held. A harness changes it by what its call says that it did. */
extern uint8_t expected_pins[BUFFERS];
extern uint8_t expected_streams_pins[BUFFERS];
extern set expected_claims;
extern set expected_locks;

/* ---- aio_stubs.c ---- */

/* wr_aio_complete and wr_aio_do_inline. The first two restrict the state to their needs. */
void enter_complete(uint8_t handle);
void enter_do_inline(uint8_t handle);
void leave_completed(uint8_t handle);

/* What the stubs of wr_aio_complete and of the inline IOs were last given, or gave. */
extern wr_inline_result last_result;
extern uint8_t completions;

/* How often a stub has stood for a wait on a published IO. */
extern uint8_t reference_waits;

/* ---- buffer_stubs.c ---- */

/* For wr_table_unlink, after `enter`. */
wr_buffer enter_with_linked_victim(void);

/* What wr_write_victim needs of its victim, and the other writers of each page. */
void enter_with_unlocked(wr_buffer buffer);

extern wr_buffer last_victim;
extern set victims_written;
extern set found_by_lookup;
extern set blocks_looked_up;
extern set blocks_noted;    /* by tag, without its epoch */
extern set writes_noted;    /* by file */
extern set flushes_awaited; /* by file */

/*
 * What is promised on success by, in turn, wr_find_victim, wr_pin, wr_pin_listed,
 * wr_run_finish_first, wr_run_start and read.c's start_next_io.
 */
bool is_victim(wr_buffer buffer);
bool is_pinned_block(wr_buffer buffer);
bool is_pin_of(wr_buffer buffer, wr_file file, wr_block block);
bool is_deliverable(wr_buffer buffer);
bool may_settle(wr_run run, const wr_extent *extent, uint32_t settled);
bool has_advanced(uint32_t started, const wr_read *read);

/* One with which a write may fail, or a descriptor be refused, or a block not be located. */
bool is_write_error(wr_status status);
bool is_admission_error(wr_status status);
bool is_locate_error(wr_status status);

/* A harness that uses one of these stubs supplies its function, to check what the stub is given. */
void io_was_defined(wr_io_subject subject);
void block_was_located(wr_io_op op, wr_file file, wr_block block, const wr_extent *extent);
void run_was_started(wr_run run, const wr_extent *extent, uint32_t settled, uint64_t ref);

#endif
