/*
 * Asynchronous IO: handles, staging, completion and wait references. This layer knows nothing of
 * buffers: an IO has `targets`, which its completer passes back to the layer above.
 */
#ifndef WR_AIO_AIO_H
#define WR_AIO_AIO_H

#include "aio/counters.h"
#include "aio/method.h"
#include "core/arrival.h"
#include "core/outcome.h"
#include "os/inline.h"
#include "os/process.h"

#define WR_NO_REF 0U
#define WR_OUTCOME_SLOTS 64U

/* What a completer does with an IO's result. */
typedef enum wr_target_kind {
    WR_TARGET_PAGES_READ,    /* terminate.read */
    WR_TARGET_PAGES_WRITTEN, /* terminate.write */
    WR_TARGET_TRANSFER,      /* leaves it in the handle, for the owner */
    WR_TARGET_OUTCOME        /* stores it in outcomes[targets[0]], for whoever has waited */
} wr_target_kind;

typedef struct wr_io_subject {
    wr_target_kind kind;
    const uint32_t *targets;
    uint32_t count;
    wr_file file; /* these two are for the listing */
    wr_block first;
} wr_io_subject;

typedef enum wr_listed_field {
    WR_LISTED_FIRST,
    WR_LISTED_FILE,
    WR_LISTED_COUNT_AND_OP, /* the count, above 8 bits of the operation */
    WR_LISTED_FIELDS
} wr_listed_field;

/* In the region. Slot s owns the `depth` handles from s * depth. */
typedef struct WR_CACHE_ALIGNED wr_io_handle {
    wr_atomic64 word;
    uint32_t target_count;
    wr_target_kind kind;
    wr_io_result result;
    bool flushes;    /* its issuer has entered it as a flush */
    uint16_t losses; /* of a read: the issuer's losses_known */
    int flush_error; /* of the last of those; it outlasts the handle's other uses */
    wr_atomic64 listed[WR_LISTED_FIELDS]; /* for observers, who hold nothing */
} wr_io_handle;

/* In the region, one for each slot: what the other backends may know of its own. */
typedef struct WR_CACHE_ALIGNED wr_seat {
    wr_atomic64 process; /* a wr_process's name, or 0 */
    wr_atomic64
        check; /* that name XOR its namespaces, so that a pair of two processes' is no use */
    wr_atomic64 awaited; /* the lock in whose line it stands, or 0; see aio/line.c */
    wr_atomic64 ticket;
} wr_seat;

/* In the region, once. The first line is read often, and seldom changes. */
typedef struct WR_CACHE_ALIGNED wr_company {
    wr_atomic64 slots_used; /* none from this number on has ever been taken */
    wr_atomic64 insisting;  /* waiters that have reserved a spin lock */
    wr_atomic64 last_roll_call;
    WR_CACHE_ALIGNED wr_atomic64 tickets;
} wr_company;

/* What the layer above does at the end of an IO on pages. */
typedef struct wr_terminators {
    /* Returns the verify hook's answer for the first target. */
    int (*read)(struct wr_aio *aio, const uint32_t *targets, uint32_t count, wr_io_result result);
    void (*write)(struct wr_aio *aio, const uint32_t *targets, uint32_t count, wr_io_result result);
} wr_terminators;

/* The pool, as this layer sees it. It is the same in every backend, and never changes. */
typedef struct wr_aio_pool {
    const wr_io_method *method;
    wr_io_handle *handles;
    uint32_t *targets; /* `combine` for each handle */
    wr_ring *rings;
    wr_io_result *outcomes;
    wr_seat *seats;
    wr_company *company;
    wr_atomic32 *poisoned;
    const wr_atomic64 *loss_count; /* rises when a file is found to have lost a write */
    uint32_t handle_count;
    uint32_t depth;
    uint32_t combine;
    uint32_t block_size;
    int events; /* its source, or WR_NO_EVENTS */
    bool local; /* it has one user, so a plain store does for a read-modify-write */
} wr_aio_pool;

/* One backend's own. A completer on another thread uses only the first part, which is fixed. */
typedef struct wr_aio {
    wr_aio_pool pool;
    const wr_hooks *hooks;
    wr_terminators terminate;
    wr_counters *counters;
    const wr_io_method *own_method; /* takes its own IO: the pool's, unless a hook must see it */
    struct wr_workers *workers;     /* if that is the worker method */
    wr_process process;
    uint32_t slot;
    uint32_t max_ios; /* how many of the slot's handles are usable */

    /* Each usable handle's request is in exactly one of idle, handed_out and busy. */
    wr_io_request **idle;
    wr_io_request *handed_out;
    wr_io_request **busy; /* oldest first; the last staged_count are staged */
    wr_io **offered;      /* room for what the submit hook is shown */
    uint32_t idle_count;
    uint32_t busy_count;
    uint32_t staged_count;
    bool batch;
    uint16_t losses_known; /* loss_count's low bits, when a file was last found fit to read */
} wr_aio;

/* What belongs to one call of the library, and goes down with it to whatever may wait. */
typedef struct wr_call {
    uint64_t deadline;
    const void *issuer; /* the stream whose limit its IO counts against, or NULL */
    bool outlasts_poison;
} wr_call;

static const wr_call WR_PATIENT_CALL = {WR_NO_DEADLINE, NULL, false};
static const wr_call WR_HASTY_CALL = {WR_NEVER_WAIT, NULL, false};

static inline bool wr_op_flushes(wr_io_op op)
{
    return op == WR_OP_DURABLE_WRITE || op == WR_OP_SYNC;
}

static inline uint32_t *wr_aio_targets(const wr_aio *aio, uint32_t handle)
{
    return &aio->pool.targets[(size_t)handle * aio->pool.combine];
}

static inline uint32_t wr_slots_used(const wr_company *company)
{
    return (uint32_t)wr_load64(&company->slots_used, WR_RELAXED);
}

/* Returns the old value. It orders nothing. */
static inline uint64_t wr_aio_add(const wr_aio *aio, wr_atomic64 *word, uint64_t amount)
{
    if (!aio->pool.local) {
        return wr_fetch_add64(word, amount, WR_RELAXED);
    }
    const uint64_t before = wr_load64(word, WR_RELAXED);

    wr_store64(word, before + amount, WR_RELAXED);
    return before;
}

static inline void wr_count_as_completer(const wr_aio *aio, wr_counter counter, uint64_t amount)
{
    if (amount != 0) {
        (void)wr_aio_add(aio, &aio->counters->values[counter], amount);
    }
}

/* ---- supply.c: spec/HandleSupply.tla ---- */

/* The private memory that wr_aio_init_supply needs, aligned for pointers. */
size_t wr_aio_supply_size(uint32_t max_ios, uint32_t combine);
void wr_aio_init_supply(wr_aio *aio, void *memory);

/*
 * Blocks until a handle is idle. It waits only for this backend's own IO, which depends on no
 * claim. False if the wait is abandoned.
 */
bool wr_aio_await_handle(wr_aio *aio, const wr_call *call);

/* The same, and then sets handed_out. */
bool wr_aio_acquire(wr_aio *aio, const wr_call *call);

/* Gives handed_out back, if there is one. */
void wr_aio_release(wr_aio *aio);

/* Takes back the handles whose IO has finished, and delivers the results of transfers. */
void wr_aio_reclaim_finished(wr_aio *aio);

/* Completes what is ready, and returns how many handles can be acquired without blocking. */
uint32_t wr_aio_spare_handles(wr_aio *aio);

/* How many of the handles not yet reclaimed are this issuer's. */
uint32_t wr_aio_ios_of(const wr_aio *aio, const void *issuer);

/* Blocks until the call's issuer has fewer than `limit`. False if the wait is abandoned. */
bool wr_aio_await_turn(wr_aio *aio, const wr_call *call, uint32_t limit);

/* Blocks until all of this backend's IO has finished, whatever the deadline. False if poisoned. */
bool wr_aio_drain(wr_aio *aio);

/* ---- submit.c: spec/Submission.tla ---- */

/* Fills in handed_out's IO, with no memory yet. */
void wr_aio_describe(wr_aio *aio, wr_io_op op, int fd, uint64_t offset);

/* Adds memory to it, at most `combine` times. */
void wr_aio_add_piece(wr_aio *aio, void *memory, size_t length);

/* Fixes handed_out's targets, and returns the reference to publish. */
uint64_t wr_aio_define(wr_aio *aio, wr_io_subject subject);

/* Stages handed_out, and outside a batch submits it. */
void wr_aio_stage(wr_aio *aio);

typedef struct wr_inline_result {
    wr_io_result io;
    int rejection; /* of the first page, by the verify hook */
} wr_inline_result;

/* Does handed_out's IO here and now. Nothing else is staged. */
wr_inline_result wr_aio_run_inline(wr_aio *aio);

/* Leaves nothing staged. It cannot fail: what the method does not take is done inline. */
void wr_aio_submit_staged(wr_aio *aio);

void wr_aio_begin_batch(wr_aio *aio);
void wr_aio_end_batch(wr_aio *aio);

/* Brackets IOs that are submitted together, in the host's batch or outside one. */
bool wr_aio_begin_issue(wr_aio *aio);
void wr_aio_end_issue(wr_aio *aio, bool in_hosts_batch);

/* ---- complete.c: spec/Completion.tla ---- */

/* Returns the verify hook's answer for the first page. Afterwards `aio` may be gone. */
int wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result);

/* Does a request's IO in full, and completes it. */
wr_inline_result wr_aio_do_inline(wr_aio *aio, const wr_io_request *request);

/* ---- perform.c ---- */

/* Goes on from `done` bytes until the IO is whole, the file ends or there is an error. */
wr_io_result wr_aio_perform(const wr_aio *aio, const wr_io *io, uint64_t done);

/* ---- wait.c: spec/Waiting.tla ---- */

/* FINISHED; ABANDONED; or REFUSED, at once, for a reference that cannot have been published. */
wr_outcome wr_aio_wait(wr_aio *aio, const wr_call *call, uint64_t ref);

bool wr_aio_poll(wr_aio *aio, uint64_t ref);

/* Completes what is ready in a handle's ring, unless somebody else is doing so. */
void wr_aio_poll_ring(wr_aio *aio, uint32_t handle);

#endif
