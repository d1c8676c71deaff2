/*
 * Asynchronous IO: handles, staging, completion and wait references. This layer knows nothing of
 * buffers: an IO has `targets`, which its completer passes back to the layer above.
 */
#ifndef WR_AIO_AIO_H
#define WR_AIO_AIO_H

#include "aio/counters.h"
#include "aio/method.h"
#include "aio/min_max.h"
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
    int cached_fd;         /* the last descriptor to be admitted, if it uses the kernel's cache */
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

/*@
  requires a_handle: THE_AIO && attached && handle < HANDLES;
  assigns \nothing;
  ensures its_own: \result == TARGETS_OF(handle) && AMONG(\result, COMBINE, the_targets, TARGETS);
*/
static inline uint32_t *wr_aio_targets(const wr_aio *aio, uint32_t handle)
{
    return &aio->pool.targets[(size_t)handle * aio->pool.combine];
}

static inline uint32_t wr_slots_used(const wr_company *company)
{
    return (uint32_t)wr_load64_as(slots, &company->slots_used, WR_RELAXED);
}

/* Returns the old value. It orders nothing. */
/*@
  requires plain: THE_AIO && is_plain64(word);
  assigns \nothing;
  ensures adds: the_aio.pool.local ? STORES(word, (uint64_t)(\result + amount)) &&
      \result == ANSWER(wr_load64) : ADDS(word, amount);
*/
static inline uint64_t wr_aio_add(const wr_aio *aio, wr_atomic64 *word, uint64_t amount)
{
    if (!aio->pool.local) {
        return wr_fetch_add64(word, amount, WR_RELAXED);
    }
    const uint64_t before = wr_load64(word, WR_RELAXED);

    wr_store64(word, before + amount, WR_RELAXED);
    return before;
}

/*@
  requires a_counter: THE_AIO && attached && counter < WR_COUNTER_KINDS;
  assigns \nothing;
  ensures adds: ADDS(&the_counters.values[counter], amount);
*/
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
/*@
  requires ready: THE_AIO && READY && is_call(call) && the_aio.handed_out == \null;
  assigns WAITING, RECLAIMING;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures has_one: \result ? the_aio.idle_count > 0 : may_give_up(call);
  ensures no_needless_wait: \old(the_aio.idle_count) > 0 ==>
      \result && the_aio.idle_count == \old(the_aio.idle_count) && page_now == \old(page_now);
*/
bool wr_aio_await_handle(wr_aio *aio, const wr_call *call);

/* The same, and then sets handed_out. */
/*@
  requires ready: THE_AIO && READY && is_call(call) && the_aio.handed_out == \null;
  assigns ACQUIRING;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures handed_out:
      (\result <==> the_aio.handed_out != \null) && (!\result ==> may_give_up(call));
  ensures to_its_issuer: \result ==> the_aio.handed_out->issuer == call->issuer;
  ensures no_needless_wait: \old(the_aio.idle_count) > 0 ==>
      \result && the_aio.idle_count == \old(the_aio.idle_count) - 1;
*/
bool wr_aio_acquire(wr_aio *aio, const wr_call *call);

/* Gives handed_out back, if there is one. */
/*@
  requires ready: THE_AIO && READY;
  assigns HANDLE_STEPPING, request_place, the_aio.handed_out, the_aio.idle_count,
      ALL(the_idle, MAX_IOS);
  ensures ready: READY && the_aio.handed_out == \null;
*/
void wr_aio_release(wr_aio *aio);

/* Takes back the handles whose IO has finished, and delivers the results of transfers. */
/*@
  requires ready: THE_AIO && READY;
  assigns HANDLE_STEPPING, RECLAIMING;
  ensures ready: READY && the_aio.idle_count >= \old(the_aio.idle_count);
  ensures all_finished: own_handle && \old(STATE) == WR_HANDLE_COMPLETED_SHARED ==>
      STATE == WR_HANDLE_IDLE;
*/
void wr_aio_reclaim_finished(wr_aio *aio);

/* Completes what is ready, and returns how many handles can be acquired without blocking. */
/*@
  requires ready: THE_AIO && READY;
  assigns WAITING, RECLAIMING;
  ensures ready: READY && undisturbed{Pre, Here} && the_aio.staged_count == 0;
  ensures idle: \result == the_aio.idle_count >= \old(the_aio.idle_count);
  ensures all_finished: own_handle && \old(STATE) == WR_HANDLE_COMPLETED_SHARED ==>
      STATE == WR_HANDLE_IDLE;
*/
uint32_t wr_aio_spare_handles(wr_aio *aio);

/* How many of the handles not yet reclaimed are this issuer's. */
/*@
  requires supplied: THE_AIO && SUPPLIED;
  assigns \nothing;
  ensures some: \result > 0 <==> \exists integer i;
      0 <= i < the_aio.busy_count && the_busy[i]->issuer == issuer;
  ensures at_most_all: \result <= the_aio.busy_count;
*/
uint32_t wr_aio_ios_of(const wr_aio *aio, const void *issuer);

/* Blocks until the call's issuer has fewer than `limit`. False if the wait is abandoned. */
/*@
  requires ready: THE_AIO && READY && is_call(call) && limit >= 1;
  assigns WAITING, RECLAIMING;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures with_reason: !\result ==>
      may_give_up(call) && limit < MAX_IOS && limit <= \old(the_aio.busy_count);
  ensures waits_at_its_limit: (CALLED(wait_for_own) <==> limit < MAX_IOS &&
        ANSWER(wr_aio_ios_of) >= limit) && (!\result <==> CALLED(wait_for_own, !\result));
*/
bool wr_aio_await_turn(wr_aio *aio, const wr_call *call, uint32_t limit);

/* Blocks until all of this backend's IO has finished, whatever the deadline. False if poisoned. */
/*@
  requires ready: THE_AIO && READY;
  assigns WAITING, RECLAIMING;
  ensures ready: READY && undisturbed{Pre, Here};
  ensures drained: \result <==> the_aio.busy_count == 0;
  ensures until_a_wait_fails: !\result ==> !ANSWER(wait_for_own) || !ANSWER(try_reclaim);
*/
bool wr_aio_drain(wr_aio *aio);

/* ---- submit.c: spec/Submission.tla ---- */

/* Fills in handed_out's IO, with no memory yet. */
/*@
  requires has_a_handle: THE_AIO && READY && the_aio.handed_out != \null;
  assigns the_aio.handed_out->io, the_aio.handed_out->flushes;
  ensures ready: READY && !the_aio.handed_out->flushes;
  ensures described: DESCRIBED.op == op && DESCRIBED.fd == fd && DESCRIBED.offset == offset &&
      DESCRIBED.reserved == 0;
  ensures empty: DESCRIBED.length == 0 && DESCRIBED.piece_count == 0 &&
      DESCRIBED.pieces == the_aio.handed_out->pieces;
*/
void wr_aio_describe(wr_aio *aio, wr_io_op op, int fd, uint64_t offset);

/* Adds memory to it, at most `combine` times. */
/*@
  requires has_a_handle: THE_AIO && READY && the_aio.handed_out != \null;
  requires has_room: DESCRIBED.pieces == the_aio.handed_out->pieces &&
      DESCRIBED.piece_count < COMBINE && DESCRIBED.length + length <= WR_MOST_BYTES;
  assigns DESCRIBED.length, DESCRIBED.piece_count, ALL(the_pieces, PIECES);
  ensures ready: READY && DESCRIBED.length == \old(DESCRIBED.length) + length;
  ensures appended: \let count = \old(DESCRIBED.piece_count);
      count > 0 && \old((char *)PIECE(count - 1).iov_base + PIECE(count - 1).iov_len) == memory ?
      DESCRIBED.piece_count == count &&
      PIECE(count - 1).iov_base == \old(PIECE(count - 1).iov_base) && PIECE(count - 1).iov_len ==
      (size_t)(\old(PIECE(count - 1).iov_len) + length) : DESCRIBED.piece_count == count + 1 &&
      PIECE(count).iov_base == memory && PIECE(count).iov_len == length;
  ensures others_kept: \forall integer i;
      0 <= i < DESCRIBED.piece_count - 1 ==> PIECE(i) == \old(PIECE(i));
*/
void wr_aio_add_piece(wr_aio *aio, void *memory, size_t length);

/* Fixes handed_out's targets, and returns the reference to publish. */
/*@
  requires has_a_handle: THE_AIO && SUPPLIED && the_aio.handed_out != \null &&
      (in_hand ==> STATE == WR_HANDLE_HANDED_OUT);
  requires has_targets: subject.count <= COMBINE &&
      \valid_read(subject.targets + (0 .. subject.count - 1)) && BASE(subject.targets) !=
      BASE(&the_targets[0]) && BASE(subject.targets) != BASE(&the_handles[0]);
  assigns HANDLE_STEPPING, ALL(the_handles, HANDLES), ALL(the_targets, TARGETS);
  ensures defined: SUPPLIED && (in_hand ==> STATE == WR_HANDLE_DEFINED) &&
      handle_held.ring == \old(handle_held.ring);
  ensures subject: \let index = HANDED_OUT;
      the_handles[index].kind == subject.kind && the_handles[index].target_count == subject.count &&
      the_handles[index].losses == the_aio.losses_known && !the_handles[index].flushes &&
      same_targets(TARGETS_OF(index), subject.targets, subject.count);
  ensures its_reference: \result != WR_NO_REF && handle_in(\result) == HANDED_OUT &&
      (in_hand ==> generation_in(\result) == handle_now.word.generation);
*/
uint64_t wr_aio_define(wr_aio *aio, wr_io_subject subject);

/* Stages handed_out, and outside a batch submits it. */
/*@
  requires defined: THE_AIO && SUPPLIED && io_defined;
  assigns STAGING;
  ensures ready: READY && the_aio.handed_out == \null && sent{Pre, Here};
  ensures submitted_or_batched:
      the_aio.staged_count == (the_aio.batch ? \old(the_aio.staged_count) + 1 : 0);
*/
void wr_aio_stage(wr_aio *aio);

typedef struct wr_inline_result {
    wr_io_result io;
    int rejection; /* of the first page, by the verify hook */
} wr_inline_result;

/* Does handed_out's IO here and now. Nothing else is staged. */
/*@
  requires defined: THE_AIO && SUPPLIED && io_defined && the_aio.staged_count == 0;
  assigns STAGING;
  ensures ready:
      READY && the_aio.handed_out == \null && sent{Pre, Here} && the_aio.staged_count == 0;
  ensures done: \old(in_hand) ==> STATE == WR_HANDLE_COMPLETED_SHARED;
  ensures timed: COUNTS(IO_WAIT_NS, (uint64_t)(ANSWER(wr_os_now) - FIRST_ANSWER(wr_os_now)));
*/
wr_inline_result wr_aio_run_inline(wr_aio *aio);

/* Leaves nothing staged. It cannot fail: what the method does not take is done inline. */
/*@
  requires ready: THE_AIO && READY;
  assigns WAITING;
  ensures nothing_staged: WAITED;
  ensures or_no_step: \old(the_aio.staged_count) == 0 ==> page_now == \old(page_now);
*/
void wr_aio_submit_staged(wr_aio *aio);

void wr_aio_begin_batch(wr_aio *aio);
/*@
  requires ready: THE_AIO && READY;
  assigns WAITING, the_aio.batch;
  ensures ended: WAITED && !the_aio.batch;
*/
void wr_aio_end_batch(wr_aio *aio);

/* Brackets IOs that are submitted together, in the host's batch or outside one. */
/*@
  requires THE_AIO;
  assigns the_aio.batch;
  ensures in_a_batch: the_aio.batch && \result == \old(the_aio.batch);
*/
bool wr_aio_begin_issue(wr_aio *aio);
/*@
  requires ready: THE_AIO && READY && the_aio.batch;
  assigns WAITING, the_aio.batch;
  ensures as_before: WAITED && the_aio.batch == in_hosts_batch;
*/
void wr_aio_end_issue(wr_aio *aio, bool in_hosts_batch);

/* ---- complete.c: spec/Completion.tla ---- */

/* Returns the verify hook's answer for the first page. Afterwards `aio` may be gone. */
/*@
  requires sound: THE_AIO && SOUND && completes(handle);
  assigns COMPLETING;
  ensures sound: SOUND && undisturbed{Pre, Here};
  ensures completed: completed{Pre, Here}(handle);
  ensures counted: COUNTS_IF(result.error != 0, IO_ERRORS);
*/
int wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result);

/* Does a request's IO in full, and completes it. */
/*@
  requires sound:
      THE_AIO && SOUND && is_request(request) && request_sound(request, number_of(request));
  requires its_turn: completes(request->handle);
  assigns COMPLETING;
  ensures sound: SOUND && undisturbed{Pre, Here};
  ensures completed: completed{Pre, Here}(request->handle);
  ensures whole_or_why_not: request->io.piece_count != 0 ==>
      (\result.io.bytes == request->io.length <==> \result.io.error == 0 && !\result.io.at_end);
*/
wr_inline_result wr_aio_do_inline(wr_aio *aio, const wr_io_request *request);

/* ---- perform.c ---- */

/* Goes on from `done` bytes until the IO is whole, the file ends or there is an error. */
/*@
  requires attached: THE_AIO && attached && nothing_staged;
  requires is_io: \valid_read(io) && is_io(io) && done <= io->length;
  assigns ALL(the_pages, PAGE_BYTES);
  ensures an_errno: 0 <= \result.error <= WR_LARGEST_ERRNO && \result.bytes <= io->length;
  ensures whole_or_why_not: io->piece_count != 0 ==>
      (\result.bytes == io->length <==> \result.error == 0 && !\result.at_end);
  ensures only_reads_end: \result.at_end ==> io->op == WR_OP_READ && \result.error == 0;
  ensures nothing_moved: io->piece_count == 0 ==>
      \result.bytes == 0 && \result.error != EINTR && !\result.at_end;
*/
wr_io_result wr_aio_perform(const wr_aio *aio, const wr_io *io, uint64_t done);

/* ---- wait.c: spec/Waiting.tla ---- */

/* FINISHED; ABANDONED; or REFUSED, at once, for a reference that cannot have been published. */
/*@
  requires ready: THE_AIO && READY && is_call(call);
  assigns WAITING;
  ensures ready: READY && undisturbed{Pre, Here} && handle_advanced{Pre, Here};
  ensures submitted:
      the_aio.staged_count == (handle_in(ref) < HANDLES ? 0 : \old(the_aio.staged_count));
  ensures outcomes: \result == WR_STEP_FINISHED ? has_ended(ref) :
      \result == WR_STEP_ABANDONED ? may_give_up(call) : \result == WR_STEP_REFUSED &&
      (handle_in(ref) == watched_handle < HANDLES ==> STATE <= WR_HANDLE_HANDED_OUT);
*/
wr_outcome wr_aio_wait(wr_aio *aio, const wr_call *call, uint64_t ref);

/*@
  requires ready: THE_AIO && READY;
  assigns WAITING;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures over: handle_in(ref) == watched_handle < HANDLES ==>
      (\result <==> has_ended(ref) || STATE <= WR_HANDLE_HANDED_OUT);
  ensures or_will_be: !\result ==> the_aio.staged_count == 0;
*/
bool wr_aio_poll(wr_aio *aio, uint64_t ref);

/* Completes what is ready in a handle's ring, unless somebody else is doing so. */
/*@
  requires ready: THE_AIO && READY && handle < HANDLES;
  assigns WAITING;
  ensures polled: WAITED;
  ensures never_sleeps: !GIVEN(lock_ring, wait);
*/
void wr_aio_poll_ring(wr_aio *aio, uint32_t handle);

#endif
