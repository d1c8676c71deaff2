#include "monitor.h"

#include <inttypes.h>
#include <string.h>

#include "log/access.h"
#include "versions.h"

enum {
    PUBLICATIONS_KEPT = 256
};

typedef struct publication {
    uint64_t ref;
    uint64_t ended; /* the step, or UINT64_MAX */
} publication;

sim_tally sim_totals;

static struct {
    sim_call calls[SIM_MAX_BACKENDS];
    uint64_t call_count;
    uint32_t content_locks[SIM_MAX_BACKENDS];
    /* Masks of buffers. */
    uint64_t unpublished_claims[SIM_DEVICE];
    uint64_t held;  /* pinned by a backend */
    uint64_t taken; /* valid or claimed */
    uint64_t failed;
    uint64_t dirty;
    uint64_t outdated;
    /* Under the present claim: */
    uint64_t arrived; /* the IO has moved all of it */
    uint64_t hooked;  /* the verify hook or the before_write hook has had it */
    uint64_t rejected;
    uint64_t outdated_since[SIM_MAX_BUFFERS];
    uint32_t publication_counts[SIM_MAX_BUFFERS];
    uint64_t valid_since[SIM_MAX_BUFFERS];
    uint64_t filled_by[SIM_MAX_BUFFERS];
} monitor;

static publication publications[SIM_MAX_BUFFERS][PUBLICATIONS_KEPT];

void sim_monitor_reset(void)
{
    memset(&monitor, 0, sizeof monitor);
    memset(&sim_totals, 0, sizeof sim_totals);
}

/* ---- Calls, sleeps and callbacks ---- */

static uint32_t own_handles_in(wr_handle_state first, wr_handle_state last)
{
    const uint32_t base = sim.backends[sim.current]->aio.slot * sim.shape.depth;
    uint32_t count = 0;

    for (uint32_t i = 0; i < sim.shape.depth; i++) {
        const wr_handle_state state = sim_handle_word(base + i).state;

        count += state >= first && state <= last;
    }
    return count;
}

static bool has_staged_io(void)
{
    return !sim.options.lenient && own_handles_in(WR_HANDLE_DEFINED, WR_HANDLE_STAGED) > 0;
}

/* The host's own claims are not counted: it may keep those while it waits for an IO. */
static bool has_unpublished_claim(uint64_t among)
{
    for (uint64_t left = monitor.unpublished_claims[sim.current] & among; left != 0;
         left &= left - 1) {
        if (sim.headers[__builtin_ctzll(left)].host_claimant.unsafe_value == 0) {
            return !sim.options.lenient;
        }
    }
    return false;
}

static bool in_backend(void)
{
    return sim.current < SIM_MAX_BACKENDS;
}

void sim_monitor_sharing(const char *what)
{
    const char *function = in_backend() ? monitor.calls[sim.current].function : NULL;

    SIM_REQUIRE(!sim.shape.local || function == NULL || strstr(function, "wr_backend_") != NULL ||
                    strcmp(function, "wr_log_destroy") == 0,
                SIM_NOT_LOCAL, "%s makes %s in a local pool", function, what);
}

/* A claim for output is held through the hooks, which the page must not change under. */
void sim_monitor_callback(const char *what)
{
    SIM_REQUIRE(!has_staged_io(), SIM_STAGED, "backend %u runs %s with IO staged", sim.current,
                what);
    SIM_REQUIRE(!has_unpublished_claim(~monitor.dirty), SIM_BLOCKED,
                "backend %u runs %s under a claim that nobody else can finish", sim.current, what);
}

void sim_monitor_inline_io(wr_io_op op)
{
    if (in_backend()) {
        sim_monitor_callback("an IO inline");
        monitor.calls[sim.current].read_inline |= op == WR_OP_READ;
    }
}

void sim_monitor_begin_flush(void)
{
    sim_monitor_callback("the flush_log hook");
    SIM_REQUIRE(monitor.content_locks[sim.current] == sim.backends[sim.current]->lock_count ||
                    sim.options.lenient,
                SIM_BLOCKED, "backend %u flushes the log under a lock of the pool's", sim.current);
    monitor.calls[sim.current].flushing = true;
    sim_totals.log_flushes++;
}

void sim_monitor_end_flush(void)
{
    monitor.calls[sim.current].flushing = false;
}

static bool may_sleep(const sim_call *call, uint64_t longest_ns)
{
    if (call->deadline != WR_NO_DEADLINE && !call->flushing &&
        call->began_at + longest_ns > call->deadline) {
        return false;
    }
    return call->patience <= SIM_MAY_SLEEP ||
           (call->patience == SIM_SLEEPS_FOR_HANDLE &&
            own_handles_in(WR_HANDLE_SUBMITTED, WR_HANDLE_COMPLETED_SHARED) == sim.shape.depth);
}

/* Under a claim for output a backend may wait for an IO, which needs nobody's lock or claim. */
void sim_monitor_sleep(const void *word, uint64_t longest_ns)
{
    if (!in_backend()) {
        return;
    }
    const sim_call *call = &monitor.calls[sim.current];
    const char *how = word != NULL ? "sleeps" : "waits in the kernel";
    const bool for_io = sim_buffer_holding(word) == sim.shape.buffers;

    SIM_REQUIRE(!has_staged_io(), SIM_STAGED, "backend %u %s with IO staged", sim.current, how);
    SIM_REQUIRE(!has_unpublished_claim(for_io ? ~monitor.dirty : UINT64_MAX), SIM_BLOCKED,
                "backend %u %s under a claim that nobody else can finish", sim.current, how);
    SIM_REQUIRE(sim.options.lenient || may_sleep(call, longest_ns), SIM_BLOCKED,
                "backend %u %s in %s, which must not, or not so long", sim.current, how,
                call->function);
}

const sim_call *sim_call_of(sim_actor actor)
{
    return &monitor.calls[actor];
}

void sim_monitor_call(const char *function, sim_patience patience, uint64_t deadline)
{
    monitor.calls[sim.current] =
        (sim_call){.function = function,
                   .patience = patience,
                   .number = ++monitor.call_count,
                   .began = sim.steps,
                   .began_at = sim.now,
                   .deadline = patience == SIM_OUTLASTS_DEADLINE ? WR_NO_DEADLINE : deadline,
                   .log_durable = sim.log != NULL ? sim.log->durable.unsafe_value : 0,
                   .seen_held = monitor.held,
                   .seen_taken = monitor.taken,
                   .stayed_failed = monitor.failed};
    SIM_NOTIFY(call_began, sim.current, function);
}

void sim_monitor_return(bool in_batch)
{
    sim_call *call = &monitor.calls[sim.current];
    const char *function = call->function;

    if (sim.backends[sim.current] != NULL) {
        SIM_REQUIRE(in_batch || !has_staged_io(), SIM_STAGED,
                    "%s returns with IO unsubmitted, outside a batch", function);
        SIM_REQUIRE(own_handles_in(WR_HANDLE_HANDED_OUT, WR_HANDLE_DEFINED) == 0 &&
                        !has_unpublished_claim(UINT64_MAX),
                    SIM_UNBALANCED, "%s returns with a handle or a claim of its own", function);
    }
    call->function = NULL;
    sim_note_return(sim.current);
    SIM_NOTIFY(call_ended, sim.current, function);
}

void sim_monitor_reenter(void (*body)(void *context), void *context)
{
    sim_call outer = monitor.calls[sim.current];

    body(context);
    /* What the others did in the meantime is not known. */
    outer.seen_held = UINT64_MAX >> (64 - sim.shape.buffers);
    outer.seen_taken = outer.seen_held;
    outer.stayed_failed = 0;
    monitor.calls[sim.current] = outer;
}

/* ---- Stores ---- */

static publication *publication_of(wr_buffer buffer, uint32_t age)
{
    const uint32_t index = monitor.publication_counts[buffer] - 1 - age;

    return &publications[buffer][index % PUBLICATIONS_KEPT];
}

bool sim_was_published(wr_buffer buffer, uint64_t ref, uint64_t since)
{
    for (uint32_t age = 0; age < monitor.publication_counts[buffer] && age < PUBLICATIONS_KEPT;
         age++) {
        if (publication_of(buffer, age)->ref == ref) {
            return publication_of(buffer, age)->ended >= since;
        }
    }
    return false;
}

bool sim_ref_is_finished(uint64_t ref)
{
    if (ref == WR_NO_REF) {
        return true;
    }
    const wr_handle_word word = sim_handle_word(wr_ref_handle(ref));

    return word.generation != wr_ref_generation(ref) || word.state == WR_HANDLE_COMPLETED_SHARED;
}

uint64_t sim_valid_since(wr_buffer buffer)
{
    return monitor.valid_since[buffer];
}

uint64_t sim_outdated_since(wr_buffer buffer)
{
    return (monitor.outdated >> buffer & 1) != 0 ? monitor.outdated_since[buffer] : UINT64_MAX;
}

uint64_t sim_filled_by(wr_buffer buffer)
{
    return monitor.filled_by[buffer];
}

static void check_no_twin(wr_buffer buffer)
{
    const wr_tag tag = sim_header_tag(buffer);

    for (wr_buffer other = 0; other < sim.shape.buffers; other++) {
        const wr_tag its = sim_header_tag(other);

        SIM_REQUIRE(other == buffer || its.block != tag.block || its.file != tag.file ||
                        its.epoch != tag.epoch || (monitor.outdated >> other & 1) != 0 ||
                        (sim_header_word(other).flags & WR_FLAG_TAG_VALID) == 0,
                    SIM_WRONG_PAGE, "buffers %u and %u stand for the same block", buffer, other);
    }
}

static void note_claim_ended(wr_buffer buffer, wr_header_word before, wr_header_word after)
{
    const bool good = (after.flags & WR_FLAG_ERROR) == 0;
    const bool output = (before.flags & WR_FLAG_DIRTY) != 0;
    const bool rejected = (monitor.rejected >> buffer & 1) != 0;

    sim_totals.claims_failed += !good;
    if (!output) {
        monitor.valid_since[buffer] = good ? sim.steps : UINT64_MAX;
    }
    if ((before.flags & WR_FLAG_PUBLISHED) == 0) {
        return;
    }
    publication_of(buffer, 0)->ended = sim.steps;
    *(output ? &sim_totals.pages_written : &sim_totals.pages_read) += good;
    const uint32_t handle = wr_ref_handle(sim.headers[buffer].ref.unsafe_value);
    const bool overtaken_by_loss =
        !output &&
        sim.handles[handle].losses != (uint16_t)sim.pool->flushes.loss_count.unsafe_value;

    SIM_REQUIRE(good || rejected || overtaken_by_loss || (monitor.arrived >> buffer & 1) == 0,
                SIM_WRONG_ERROR, "buffer %u was moved whole, and is marked as failed", buffer);
    SIM_REQUIRE(!good || output || !sim_has(SIM_VERIFY) ||
                    ((monitor.hooked >> buffer & 1) != 0 && !rejected),
                SIM_UNVERIFIED, "buffer %u turns valid without the verify hook's consent", buffer);
}

static void set_bit(uint64_t *mask, wr_buffer buffer, bool value)
{
    *mask = (*mask & ~(1ULL << buffer)) | (uint64_t)value << buffer;
}

static void note_claim_steps(wr_buffer buffer, wr_header_word before, wr_header_word after)
{
    const uint32_t raised = after.flags & ~before.flags;
    const bool output = (after.flags & WR_FLAG_DIRTY) != 0;

    if ((raised & WR_FLAG_IN_PROGRESS) != 0) {
        set_bit(&monitor.unpublished_claims[sim.current], buffer, true);
        set_bit(&monitor.arrived, buffer, false);
        set_bit(&monitor.hooked, buffer, false);
        set_bit(&monitor.rejected, buffer, false);
        monitor.filled_by[buffer] = output ? monitor.filled_by[buffer] : 0;
    }
    if ((raised & WR_FLAG_PUBLISHED) != 0) {
        set_bit(&monitor.unpublished_claims[sim.current], buffer, false);
        monitor.publication_counts[buffer]++;
        *publication_of(buffer, 0) =
            (publication){sim.headers[buffer].ref.unsafe_value, UINT64_MAX};
        if (!output) {
            set_bit(&monitor.calls[sim.current].published, buffer, true);
            monitor.filled_by[buffer] = monitor.calls[sim.current].number;
        }
    }
    if ((before.flags & ~after.flags & WR_FLAG_IN_PROGRESS) != 0) {
        set_bit(&monitor.unpublished_claims[sim.current], buffer, false);
        note_claim_ended(buffer, before, after);
    }
}

static void note_header_store(wr_buffer buffer, wr_header_word before)
{
    const wr_header_word after = sim_header_word(buffer);
    const uint32_t raised = after.flags & ~before.flags;
    const uint32_t lowered = before.flags & ~after.flags;
    const bool outdating = (raised & WR_FLAG_OUTDATED) != 0;

    set_bit(&monitor.held, buffer, after.pins > ((after.flags & WR_FLAG_PUBLISHED) != 0 ? 1U : 0U));
    set_bit(&monitor.taken, buffer, (after.flags & (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)) != 0);
    set_bit(&monitor.failed, buffer, (after.flags & WR_FLAG_ERROR) != 0);
    set_bit(&monitor.dirty, buffer, (after.flags & WR_FLAG_DIRTY) != 0);
    set_bit(&monitor.outdated, buffer, (after.flags & WR_FLAG_OUTDATED) != 0);
    monitor.outdated_since[buffer] = outdating ? sim.steps : monitor.outdated_since[buffer];
    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        monitor.calls[actor].seen_held |= monitor.held;
        monitor.calls[actor].seen_taken |= monitor.taken;
        monitor.calls[actor].seen_outdated |= (uint64_t)outdating << buffer;
        monitor.calls[actor].stayed_failed &= monitor.failed;
    }
    if ((raised & WR_FLAG_TAG_VALID) != 0) {
        check_no_twin(buffer);
    }
    if ((before.flags & WR_FLAG_DIRTY) != 0 &&
        (lowered & (WR_FLAG_DIRTY | WR_FLAG_TAG_VALID)) != 0) {
        sim_check_saved(buffer, (lowered & WR_FLAG_TAG_VALID) != 0 ? "evicted" : "called clean");
    }
    sim_totals.pages_outdated += outdating;
    sim_totals.pages_dirtied += (raised & WR_FLAG_DIRTY) != 0;
    note_claim_steps(buffer, before, after);
}

static uint32_t holders_of(wr_lock_word word)
{
    return word.sharers + word.exclusive;
}

static void note_handle_store(uint32_t handle, wr_handle_word before)
{
    const wr_target_kind kind = sim.handles[handle].kind;

    if (sim_handle_word(handle).state == WR_HANDLE_COMPLETED_SHARED &&
        before.state != WR_HANDLE_COMPLETED_SHARED) {
        sim_totals.reads_finished += kind == WR_TARGET_PAGES_READ;
        sim_totals.writes_finished += kind == WR_TARGET_PAGES_WRITTEN;
        sim_totals.transfers_finished += kind == WR_TARGET_TRANSFER || kind == WR_TARGET_OUTCOME;
    }
}

void sim_monitor_store(const void *word, uint64_t before)
{
    if (sim.current >= SIM_DEVICE) {
        return;
    }
    const wr_buffer buffer = sim_buffer_holding(word);
    const uintptr_t handle = ((uintptr_t)word - (uintptr_t)sim.handles) / sizeof(wr_io_handle);

    if (buffer < sim.shape.buffers && word == &sim.headers[buffer].state) {
        note_header_store(buffer, wr_unpack_header(before));
    } else if (buffer < sim.shape.buffers && word == &sim.headers[buffer].content_lock) {
        monitor.content_locks[sim.current] +=
            holders_of(sim_lock_word(buffer)) - holders_of(wr_unpack_lock(before));
    } else if (handle < (uintptr_t)sim.shape.backends * sim.shape.depth &&
               word == &sim.handles[handle].word) {
        note_handle_store((uint32_t)handle, wr_unpack_handle(before));
    }
}

/* ---- Frames ---- */

/* The frame must be claimed for that block: for output if `flags` has DIRTY. */
static wr_buffer claimed_buffer(const char *frame, wr_file file, wr_block block, uint32_t flags,
                                sim_failure otherwise)
{
    const uint32_t claim = WR_FLAG_TAG_VALID | WR_FLAG_IN_PROGRESS;
    const uint32_t compared = claim | WR_FLAG_PUBLISHED | WR_FLAG_VALID | WR_FLAG_DIRTY;
    const uintptr_t offset = (uintptr_t)frame - (uintptr_t)sim.pages;

    SIM_REQUIRE(offset % SIM_BLOCK_SIZE == 0 && offset / SIM_BLOCK_SIZE < sim.shape.buffers,
                otherwise, "an IO or a hook is given memory that is no frame");
    const wr_buffer buffer = (wr_buffer)(offset / SIM_BLOCK_SIZE);
    const wr_tag tag = sim_header_tag(buffer);

    SIM_REQUIRE((sim_header_word(buffer).flags & compared) == (claim | flags) && tag.file == file &&
                    tag.block == block,
                otherwise, "buffer %u is not claimed for IO on block %" PRId64 " of file %u",
                buffer, (int64_t)block, file);
    return buffer;
}

void sim_monitor_verified(const char *frame, wr_file file, wr_block block, bool rejected)
{
    const wr_buffer buffer = claimed_buffer(frame, file, block, WR_FLAG_PUBLISHED, SIM_UNVERIFIED);

    SIM_REQUIRE((monitor.hooked >> buffer & 1) == 0, SIM_UNVERIFIED,
                "buffer %u is verified twice for one read", buffer);
    set_bit(&monitor.hooked, buffer, true);
    set_bit(&monitor.rejected, buffer, rejected);
    sim_totals.pages_rejected += rejected;
}

void sim_monitor_prepared(const char *frame, wr_file file, wr_block block)
{
    set_bit(&monitor.hooked,
            claimed_buffer(frame, file, block, WR_FLAG_VALID | WR_FLAG_DIRTY, SIM_UNSTABLE_PAGE),
            true);
}

void sim_monitor_frame(sim_io *io, const char *frame, wr_block block, bool whole)
{
    const uint32_t flags = io->op == WR_OP_READ ? 0 : WR_FLAG_VALID | WR_FLAG_DIRTY;
    const wr_buffer buffer =
        claimed_buffer(frame, io->file, block, flags | WR_FLAG_PUBLISHED, SIM_STRAY_WRITE);
    const uint32_t published = wr_ref_handle(sim.headers[buffer].ref.unsafe_value);

    if (io->handle == UINT32_MAX) {
        io->handle = published;
    }
    SIM_REQUIRE(published == io->handle, SIM_STRAY_WRITE, "buffer %u is claimed by another IO",
                buffer);
    SIM_REQUIRE(io->op == WR_OP_READ || (monitor.hooked >> buffer & 1) != 0, SIM_WRONG_ANSWER,
                "buffer %u is written without the before_write hook", buffer);
    monitor.arrived |= (uint64_t)whole << buffer;
}
