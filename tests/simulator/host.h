/* A random program's own books: what it holds, and what the library has promised it. */
#ifndef SIM_HOST_H
#define SIM_HOST_H

#include "kernel.h"
#include "monitor.h"
#include "versions.h"

enum {
    SIM_MAX_PINS = 8,
    SIM_MAX_RANGES = 2,
    SIM_MAX_STREAMS = 2,
    SIM_MAX_LOOK_AHEAD = 32,
    SIM_STREAM_BYTES = 32768
};

/* A block as it was asked for. */
typedef struct sim_wish {
    wr_file file;
    wr_block block;
    uint64_t step;
    uint32_t oldest; /* the version last invalidated by then: nothing older may be delivered */
} sim_wish;

typedef enum sim_lock {
    SIM_UNLOCKED,
    SIM_SHARED,
    SIM_EXCLUSIVE
} sim_lock;

typedef struct sim_pin {
    sim_wish wish;
    wr_buffer buffer;
    uint64_t pinned_by; /* a step */
    uint64_t io_call;   /* the number of its request's last call to start an IO on the buffer */
    bool claimed;
    bool seen_valid;
    sim_lock lock;
    bool settled; /* the page has been seen, and can change no more */
    uint64_t checksum;
} sim_pin;

typedef struct sim_range {
    wr_read read; /* not in use while its count is 0 */
    sim_pin pins[SIM_MAX_COMBINE];
} sim_range;

typedef struct sim_stream {
    struct sim_host *host;
    wr_stream *stream; /* or NULL */
    wr_stream_config config;
    wr_next answer; /* the callback's last */
    uint32_t blocks_left;
    uint32_t pattern;
    sim_wish named[SIM_MAX_LOOK_AHEAD];
    uint32_t named_count;
    uint32_t taken_count;
    uint64_t io_calls[SIM_MAX_BUFFERS]; /* as in sim_pin, until the buffer is next delivered */
    uint64_t outdatings;                /* when it last began afresh */
    bool failed;
} sim_stream;

/* It is not in use while its page is NULL. */
typedef struct sim_peek {
    wr_peek peek;
    sim_wish wish; /* its step is that at which the peek was given */
    char read[SIM_BLOCK_SIZE];
} sim_peek;

typedef struct sim_host {
    sim_actor actor;
    wr_backend *backend;
    sim_random random;
    sim_pin pins[SIM_MAX_PINS];
    uint32_t pin_count;
    uint32_t pin_limit;
    uint32_t claims;
    uint32_t locks;
    bool in_batch;
    uint64_t deadline;
    bool timed_out; /* in this move */
    wr_buffer_ring *ring;
    sim_range ranges[SIM_MAX_RANGES];
    sim_stream streams[SIM_MAX_STREAMS];
    sim_peek peek;
    wr_write_stream *write_stream; /* or NULL */
    sim_promise added;             /* to it */
    wr_transfer log_write;
    wr_transfer transfer;
    bool transferring;
    uint32_t before_sync[SIM_INODE_PAGES]; /* the scratch file's versions when it was started */
    char memory[SIM_SCRATCH_BYTES];
} sim_host;

/* Makes a call under the monitor's eye. `result` is `variable =`, or `(void)`. */
#define SIM_CALL(host, patience, result, function, ...)                                            \
    do {                                                                                           \
        sim_host_call(host, #function, patience);                                                  \
        result function(__VA_ARGS__);                                                              \
        sim_monitor_return((host)->in_batch);                                                      \
    } while (0)

/* ---- host.c: the books, and the oracles for results ---- */

void sim_hosts_reset(sim_random *random);
sim_host *sim_host_of(sim_actor actor);
void sim_host_call(sim_host *host, const char *function, sim_patience patience);

sim_wish sim_wish_for(wr_file file, wr_block block);
sim_wish sim_any_wish(sim_host *host);
void sim_note_invalidated(wr_file file, uint32_t version);
/* The step at which a host was last given the buffer's exclusive lock. */
void sim_note_taken(wr_buffer buffer);
uint64_t sim_last_taken(wr_buffer buffer);

/* References go on one board, for any backend to take, however old. */
void sim_post_ref(wr_wait_ref ref);
wr_wait_ref sim_any_ref(sim_host *host);

void sim_expect(wr_status status, wr_status expected, const char *what);
/* Whether the call has timed out or met poison, for which it must have had cause. */
bool sim_gave_up(sim_host *host, wr_status status);
/* Some host has heard of a failed sync or log, and so knows that it must recover. */
void sim_note_told(void);
bool sim_was_told(void);
/* The call must have had a reason to fail. */
void sim_check_cause(sim_host *host, wr_status status);
/* The call, which wanted `count` blocks from `first`, must have had a reason to fail. */
void sim_check_error(sim_host *host, wr_status status, sim_wish first, uint32_t count);

sim_pin sim_accept_pin(sim_wish wish, wr_buffer buffer);
sim_pin *sim_keep_pin(sim_host *host, sim_pin pin);
/* The library says that the page is valid. */
void sim_check_page(sim_host *host, sim_pin *pin);
void sim_accept_delivery(sim_host *host, sim_pin *pin);
/* Notes whether the call just made has started an IO on the pin's buffer. */
void sim_note_io(const sim_host *host, sim_pin *pin);
/* On a call that had started all of its reads: only a fault gives it a reason to read inline. */
void sim_check_no_retry(const sim_host *host);
void sim_release_pin(sim_host *host, sim_pin *pin);

/* Whether the host has room for one more pin, after dropping one if need be. */
bool sim_make_room(sim_host *host);
void sim_drop_pin(sim_host *host, uint32_t index);
/* Adds the host's pins, without its streams' look-ahead, to counts[buffer]. Returns how many. */
uint32_t sim_count_pins(const sim_host *host, uint32_t *counts);

/* ---- hooks.c ---- */

wr_hooks sim_hooks_of(sim_host *host);

/* ---- changes.c: each says whether the pin and its exclusive lock are left ---- */

bool sim_make_change(sim_host *host, sim_pin *pin);
/* For a page that is marked dirty already. */
bool sim_finish_change(sim_host *host, sim_pin *pin, bool undoable);

/* ---- moves_*.c ---- */

void sim_move_read(sim_host *host);
void sim_move_pin(sim_host *host);
void sim_move_unpin(sim_host *host);
void sim_move_look(sim_host *host);
void sim_move_peek(sim_host *host);
void sim_move_range(sim_host *host);
void sim_move_claim(sim_host *host);
void sim_move_stream(sim_host *host);
void sim_move_batch(sim_host *host);
void sim_move_ref(sim_host *host);
void sim_move_release_file(sim_host *host);
void sim_move_invalidate(sim_host *host);
void sim_move_reattach(sim_host *host);
void sim_move_inspect(sim_host *host);
void sim_move_misuse(sim_host *host);
void sim_move_prefetch(sim_host *host);
void sim_move_pin_if_present(sim_host *host);
void sim_move_ring(sim_host *host);
void sim_move_deadline(sim_host *host);
void sim_move_transfer(sim_host *host);
void sim_move_lock(sim_host *host);
void sim_move_own_write(sim_host *host);
void sim_move_new_page(sim_host *host);
void sim_move_load(sim_host *host);
void sim_move_write(sim_host *host);
void sim_move_clean(sim_host *host);
void sim_move_checkpoint(sim_host *host);
void sim_move_write_stream(sim_host *host);
void sim_move_invalidate_clean(sim_host *host);
void sim_move_truncate(sim_host *host);
void sim_move_extend(sim_host *host);
void sim_move_commit(sim_host *host);
void sim_move_stray_unpin(sim_host *host);
void sim_move_release_all(sim_host *host);

void sim_create_log(sim_random *random);
/* When nobody uses it any more. */
void sim_destroy_log(sim_host *host);
/* Says whether a call on the log has succeeded. It must have had a reason not to. */
bool sim_judge_log(sim_host *host, wr_status status);
/* Returns the record's end, or 0 if that has failed. */
wr_log_position sim_append_record(sim_host *host);

/* One that it has, or has just read, and that is not locked. NULL if that read fails. */
sim_pin *sim_any_valid_pin(sim_host *host);
wr_buffer_ring *sim_ring_of(sim_host *host);
void sim_set_deadline(sim_host *host, uint64_t deadline);
/* After a call has timed out. */
void sim_run_event_loop(sim_host *host);
void sim_unlock(sim_host *host, sim_pin *pin, wr_status expected);
/* And closes it. */
void sim_release_file(sim_host *host, wr_file file);
void sim_release_all(sim_host *host, wr_status expected);
void sim_end_locks(sim_host *host);
void sim_end_write_stream(sim_host *host);
void sim_end_claims(sim_host *host);
void sim_end_batch(sim_host *host);
void sim_drop_range(sim_host *host, sim_range *range);
void sim_end_stream(sim_stream *stream);
/* In a poisoned pool the host is left without a backend. */
void sim_attach(sim_actor actor);
void sim_check_slots_are_full(void);
/* Gives up all that the host holds, and detaches. */
void sim_leave(sim_host *host);

#endif
