#include "monitor.h"

#include <inttypes.h>
#include <string.h>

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
    /* Masks of buffers. */
    uint64_t unpublished_claims[SIM_MAX_BACKENDS];
    uint64_t held;  /* pinned by a backend */
    uint64_t taken; /* valid or claimed */
    uint64_t failed;
    uint64_t arrived; /* the read that has it claimed has brought in all of it */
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
static bool has_unpublished_claim(void)
{
    return !sim.options.lenient &&
           (uint32_t)__builtin_popcountll(monitor.unpublished_claims[sim.current]) >
               sim.backends[sim.current]->host_claims;
}

void sim_monitor_callback(const char *what)
{
    SIM_REQUIRE(!has_staged_io(), SIM_STAGED, "backend %u runs %s with IO staged", sim.current,
                what);
    SIM_REQUIRE(!has_unpublished_claim(), SIM_BLOCKED,
                "backend %u runs %s under a claim that nobody else can finish", sim.current, what);
}

void sim_monitor_inline_read(void)
{
    sim_monitor_callback("an inline read");
    monitor.calls[sim.current].read_inline = true;
}

void sim_monitor_sleep(const char *how)
{
    const sim_call *call = &monitor.calls[sim.current];
    const bool allowed =
        call->patience == SIM_MAY_SLEEP || sim.options.lenient ||
        (call->patience == SIM_SLEEPS_FOR_HANDLE &&
         own_handles_in(WR_HANDLE_SUBMITTED, WR_HANDLE_COMPLETED_SHARED) == sim.shape.depth);

    SIM_REQUIRE(!has_staged_io(), SIM_STAGED, "backend %u %s with IO staged", sim.current, how);
    SIM_REQUIRE(!has_unpublished_claim(), SIM_BLOCKED,
                "backend %u %s under a claim that nobody else can finish", sim.current, how);
    SIM_REQUIRE(allowed, SIM_BLOCKED, "backend %u %s in %s", sim.current, how, call->function);
}

const sim_call *sim_call_of(sim_actor actor)
{
    return &monitor.calls[actor];
}

void sim_monitor_call(const char *function, sim_patience patience)
{

    monitor.calls[sim.current] =
        (sim_call){function,     patience,      ++monitor.call_count, sim.steps, false,
                   monitor.held, monitor.taken, monitor.failed,       0};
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
                        !has_unpublished_claim(),
                    SIM_UNBALANCED, "%s returns with a handle or a claim of its own", function);
    }
    call->function = NULL;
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
                        its.epoch != tag.epoch ||
                        (sim_header_word(other).flags & WR_FLAG_TAG_VALID) == 0,
                    SIM_WRONG_PAGE, "buffers %u and %u stand for the same block", buffer, other);
    }
}

static void note_claim_ended(wr_buffer buffer, wr_header_word before, wr_header_word after)
{
    const bool valid = (after.flags & WR_FLAG_VALID) != 0;

    sim_totals.claims_failed += !valid;
    monitor.valid_since[buffer] = valid ? sim.steps : UINT64_MAX;
    if ((before.flags & WR_FLAG_PUBLISHED) != 0) {
        publication_of(buffer, 0)->ended = sim.steps;
        sim_totals.pages_read += valid;
        SIM_REQUIRE(valid || (monitor.arrived >> buffer & 1) == 0, SIM_WRONG_ERROR,
                    "buffer %u was read whole, and is marked as failed", buffer);
    }
}

static void note_header_store(wr_buffer buffer, wr_header_word before)
{
    const wr_header_word after = sim_header_word(buffer);
    const uint32_t raised = after.flags & ~before.flags;
    const uint32_t lowered = before.flags & ~after.flags;
    const uint64_t bit = 1ULL << buffer;
    const bool held = after.pins > ((after.flags & WR_FLAG_PUBLISHED) != 0 ? 1U : 0U);
    const bool taken = (after.flags & (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)) != 0;

    monitor.held = held ? monitor.held | bit : monitor.held & ~bit;
    monitor.taken = taken ? monitor.taken | bit : monitor.taken & ~bit;
    monitor.failed =
        (after.flags & WR_FLAG_ERROR) != 0 ? monitor.failed | bit : monitor.failed & ~bit;
    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        monitor.calls[actor].seen_held |= monitor.held;
        monitor.calls[actor].seen_taken |= monitor.taken;
        monitor.calls[actor].stayed_failed &= monitor.failed;
    }
    if ((raised & WR_FLAG_TAG_VALID) != 0) {
        check_no_twin(buffer);
    }
    if ((raised & WR_FLAG_IN_PROGRESS) != 0) {
        monitor.unpublished_claims[sim.current] |= bit;
        monitor.arrived &= ~bit;
        monitor.filled_by[buffer] = 0;
    }
    if ((raised & WR_FLAG_PUBLISHED) != 0) {
        monitor.unpublished_claims[sim.current] &= ~bit;
        monitor.calls[sim.current].published |= bit;
        monitor.filled_by[buffer] = monitor.calls[sim.current].number;
        monitor.publication_counts[buffer]++;
        *publication_of(buffer, 0) =
            (publication){sim.headers[buffer].ref.unsafe_value, UINT64_MAX};
    }
    if ((lowered & WR_FLAG_IN_PROGRESS) != 0) {
        monitor.unpublished_claims[sim.current] &= ~bit;
        note_claim_ended(buffer, before, after);
    }
}

void sim_monitor_store(const void *word, uint64_t before)
{
    if (sim.current == SIM_NOBODY) {
        return;
    }
    const uintptr_t buffer = ((uintptr_t)word - (uintptr_t)sim.headers) / sizeof(wr_header);
    const uintptr_t handle = ((uintptr_t)word - (uintptr_t)sim.handles) / sizeof(wr_io_handle);

    if (buffer < sim.shape.buffers && word == &sim.headers[buffer].state) {
        note_header_store((wr_buffer)buffer, wr_unpack_header(before));
    } else if (handle < (uintptr_t)sim.shape.backends * sim.shape.depth) {
        sim_totals.reads_finished +=
            sim_handle_word((uint32_t)handle).state == WR_HANDLE_COMPLETED_SHARED &&
            wr_unpack_handle(before).state != WR_HANDLE_COMPLETED_SHARED;
    }
}

void sim_monitor_frame(const char *frame, wr_file file, wr_block block, uint32_t *handle,
                       bool whole)
{
    const uint32_t claimed = WR_FLAG_TAG_VALID | WR_FLAG_IN_PROGRESS | WR_FLAG_PUBLISHED;
    const uintptr_t offset = (uintptr_t)frame - (uintptr_t)sim.pages;

    SIM_REQUIRE(offset % SIM_BLOCK_SIZE == 0 && offset / SIM_BLOCK_SIZE < sim.shape.buffers,
                SIM_STRAY_WRITE, "a read does not line up with a frame");
    SIM_REQUIRE(file != WR_NO_FILE, SIM_STRAY_WRITE,
                "a read through a closed descriptor brings in another file");
    const wr_buffer buffer = (wr_buffer)(offset / SIM_BLOCK_SIZE);
    const wr_tag tag = sim_header_tag(buffer);
    const uint32_t published = wr_ref_handle(sim.headers[buffer].ref.unsafe_value);

    if (*handle == UINT32_MAX) {
        *handle = published;
    }
    SIM_REQUIRE((sim_header_word(buffer).flags & (claimed | WR_FLAG_VALID)) == claimed &&
                    tag.file == file && tag.block == block && published == *handle,
                SIM_STRAY_WRITE,
                "block %" PRId64 " of file %u is read into buffer %u, which is not claimed for it",
                (int64_t)block, file, buffer);
    monitor.arrived |= (uint64_t)whole << buffer;
}
