/* The oracles that watch the pool from outside, whatever program runs on it. */
#ifndef SIM_MONITOR_H
#define SIM_MONITOR_H

#include "world.h"

/* What has really happened, for the pool's statistics to be compared with. */
typedef struct sim_tally {
    uint64_t deliveries;
    /* Those deliveries that can only have been of one kind. */
    uint64_t sure_hits;
    uint64_t sure_joins;
    uint64_t sure_reads;
    uint64_t sure_retries;
    uint64_t pages_read;
    uint64_t claims_failed;
    uint64_t pages_rejected;
    uint64_t pages_dirtied;
    uint64_t pages_written;
    uint64_t reads_finished;
    uint64_t writes_finished;
    uint64_t transfers_finished; /* syncs too */
    uint64_t log_flushes;
    uint64_t submit_calls;
    uint64_t io_errors;
    uint64_t hopeless_restarts; /* each may have ended an IO in an error */
} sim_tally;

extern sim_tally sim_totals;

/* When a public call may sleep, as waitref.h has it. */
typedef enum sim_patience {
    SIM_OUTLASTS_DEADLINE,
    SIM_MAY_SLEEP,
    SIM_SLEEPS_FOR_HANDLE, /* only while all of the backend's handles are in flight */
    SIM_NEVER_SLEEPS
} sim_patience;

typedef struct sim_call {
    const char *function; /* NULL outside the library, and in a caller's own program */
    sim_patience patience;
    uint64_t number;             /* from 1, over all backends */
    uint64_t began;              /* the step */
    uint64_t began_at;           /* the time */
    uint64_t deadline;           /* that it must heed */
    wr_log_position log_durable; /* as the library's log had it then */
    bool flushing;               /* it is in the flush_log hook */
    bool read_inline;
    /* Masks of buffers, since then. */
    uint64_t seen_held;  /* pinned by some backend */
    uint64_t seen_taken; /* valid or claimed */
    uint64_t seen_outdated;
    uint64_t stayed_failed; /* marked as failed all along */
    uint64_t published;     /* put under a read by this call */
} sim_call;

void sim_monitor_reset(void);

/* The call under way, or else the last. */
const sim_call *sim_call_of(sim_actor actor);
void sim_monitor_call(const char *function, sim_patience patience, uint64_t deadline);
void sim_monitor_return(bool in_batch);
/* Runs host code that makes calls of its own from inside a call. */
void sim_monitor_reenter(void (*body)(void *context), void *context);

void sim_monitor_store(const void *word, uint64_t before);
/* The current actor does something that only a shared pool needs. */
void sim_monitor_sharing(const char *what);
/* It is about to sleep, or would be but for luck: on a word, or if that is NULL in the kernel. */
void sim_monitor_sleep(const void *word, uint64_t longest_ns);
/* It runs something that may take any time. */
void sim_monitor_callback(const char *what);
void sim_monitor_inline_io(wr_io_op op);
void sim_monitor_begin_flush(void);
void sim_monitor_end_flush(void);

/* The verify and before_write hooks are given a page. */
void sim_monitor_verified(const char *frame, wr_file file, wr_block block, bool rejected);
void sim_monitor_prepared(const char *frame, wr_file file, wr_block block);

/*
 * The kernel moves a block to or from a frame, with `whole` up to its last byte. If io->handle is
 * UINT32_MAX it is filled in.
 */
void sim_monitor_frame(sim_io *io, const char *frame, wr_block block, bool whole);

/* When the call began that is reading into the frame, or the batch that it was part of. */
uint64_t sim_read_asked_at(const char *frame);

/* Whether `ref` has been published on the buffer at some time since that step. */
bool sim_was_published(wr_buffer buffer, uint64_t ref, uint64_t since);
bool sim_ref_is_finished(uint64_t ref);
/* The step that last made the buffer valid. */
uint64_t sim_valid_since(wr_buffer buffer);
/* The step that outdated its page, or UINT64_MAX. */
uint64_t sim_outdated_since(wr_buffer buffer);
/* The number of the call whose read made it valid, or 0 if a host filled the page. */
uint64_t sim_filled_by(wr_buffer buffer);

#endif
