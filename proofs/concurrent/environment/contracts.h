/*
 * What a call needs of the backend and does to it. A harness checks the real function against its
 * contract with `enter` and `leave`; a stub, stub_NAME, stands in for it by the same contract.
 */
#ifndef WR_PROOFS_CONTRACTS_H
#define WR_PROOFS_CONTRACTS_H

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

/* Pins and claims stay as they were, unless the harness and the stub say otherwise. */
typedef struct contract {
    uint32_t hands;  /* in which it may be called */
    hand hand_after; /* 0 if it is unchanged */
    staging staged;
    blocking blocks;
} contract;

#define UNDEFINED (HAND_EMPTY | HAND_HANDED_OUT)

#define ACQUIRE ((contract){HAND_EMPTY, HAND_HANDED_OUT, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO})
#define RELEASE ((contract){UNDEFINED, HAND_EMPTY, STAGED_KEPT, BLOCKS_NEVER})
#define DEFINE ((contract){HAND_HANDED_OUT, HAND_DEFINED, STAGED_KEPT, BLOCKS_NEVER})
#define STAGE ((contract){HAND_DEFINED, HAND_EMPTY, STAGED_ONE_MORE, BLOCKS_ON_IO})
#define RUN_INLINE ((contract){HAND_DEFINED, HAND_EMPTY, STAGED_NONE, BLOCKS_ON_IO})
/* wr_aio_submit_staged, wr_aio_wait and wr_aio_poll_ring. */
#define SUBMITS ((contract){UNDEFINED, 0, STAGED_SUBMITTED, BLOCKS_ON_IO})
#define POLLS ((contract){UNDEFINED, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO})
#define WAIT_IO ((contract){UNDEFINED, 0, STAGED_SUBMITTED, BLOCKS_ON_CLAIMS})
#define NEVER_BLOCKS ((contract){HAND_EMPTY, 0, STAGED_KEPT, BLOCKS_NEVER})
#define MAY_WAIT_ON_IO ((contract){HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_IO})
#define MAY_WAIT_ON_CLAIMS ((contract){HAND_EMPTY, 0, STAGED_KEPT_OR_SUBMITTED, BLOCKS_ON_CLAIMS})
#define STARTS_READS ((contract){HAND_EMPTY, 0, STAGED_ANY, BLOCKS_ON_IO})
#define RUN_START(flags)                                                                           \
    ((contract){HAND_EMPTY, 0, STAGED_ANY,                                                         \
                ((flags) & WR_IO_WAIT) != 0 ? BLOCKS_ON_CLAIMS : BLOCKS_ON_IO})

/* Starts in any state that the contract admits. */
void enter(contract call);
void leave(contract call);

/* For a function that counts on its caller to have refused a host that holds a claim. */
void without_host_claims(void);

/* What `leave` expects to be held. A harness changes it by what its call says that it did. */
extern uint8_t expected_pins[BUFFERS];
extern set expected_claims;

/* wr_aio_complete and wr_aio_read_inline. The first two restrict the state to their needs. */
void enter_complete(uint8_t handle);
void enter_read_inline(uint8_t handle);
void leave_completed(uint8_t handle);

/* For wr_table_unlink, after `enter`. */
wr_buffer enter_with_linked_victim(void);

/* What the stubs of wr_aio_complete and of the inline reads were last given, or gave. */
extern wr_io_result last_result;
extern uint8_t completions;

extern wr_buffer last_victim;

/* How often a stub has stood for a wait on a published IO. */
extern uint8_t reference_waits;

/*
 * What is promised on success by, in turn, wr_find_victim, wr_pin, wr_run_finish_first,
 * wr_run_start and wr_async_read_buffers.
 */
bool is_victim(wr_buffer buffer);
bool is_pinned_block(wr_buffer buffer);
bool is_deliverable(wr_buffer buffer);
bool may_settle(wr_run run, const wr_extent *extent, uint32_t settled);
bool has_advanced(uint32_t started, const wr_read *read);

/* A harness that uses one of these stubs supplies its function, to check what the stub is given. */
void read_was_defined(const uint32_t *buffers, uint32_t count);
void block_was_located(wr_file file, wr_block block, const wr_extent *extent);
void run_was_started(wr_run run, const wr_extent *extent, uint32_t settled, uint64_t ref);
void run_was_awaited(wr_run run);

#endif
