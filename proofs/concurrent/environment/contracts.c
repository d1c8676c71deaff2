/* Both sides of each contract: the checks of its harness, and the stub that assumes them. */
#include "contracts.h"

#include "../model/table.h"
#include "buffer/pin.h"

uint8_t expected_pins[BUFFERS];
set expected_claims;
read_record defined_read;
wr_io_result last_result;
uint8_t completions;
wr_buffer last_victim = WR_NO_BUFFER;
uint8_t reference_waits;

typedef struct summary {
    hand hand;
    uint32_t staged;
} summary;

static summary at_entry;
static uint64_t word_at_entry;

static summary summarise(void)
{
    const hand held = me.defined ? HAND_DEFINED : HAND_HANDED_OUT;

    return (summary){backend.aio.handed_out == NULL ? HAND_EMPTY : held, backend.aio.staged_count};
}

static bool admits(contract call, summary before)
{
    return (call.hands & before.hand) != 0 && (call.staged != STAGED_NONE || before.staged == 0);
}

static bool staged_as_promised(contract call, uint32_t before, uint32_t after)
{
    switch (call.staged) {
    case STAGED_KEPT:
        return after == before;
    case STAGED_KEPT_OR_SUBMITTED:
        return after == before || after == 0;
    case STAGED_ONE_MORE:
        return after == (backend.aio.batch ? before + 1 : 0);
    case STAGED_ANY:
        return backend.aio.batch || after == 0;
    default:
        return after == 0;
    }
}

static hand hand_after(contract call, summary before)
{
    return call.hand_after != 0 ? call.hand_after : before.hand;
}

void enter(contract call)
{
    any_state(call.hands);
    at_entry = summarise();
    __CPROVER_assume(admits(call, at_entry));
    me.may_block = call.blocks;
    expected_claims = me.claims;
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        expected_pins[buffer] = me.pins[buffer];
    }
}

void without_host_claims(void)
{
    __CPROVER_assume(me.claims == 0);
}

void leave(contract call)
{
    const summary now = summarise();

    check_no_wake_owed();
    CHECK(now.hand == hand_after(call, at_entry), "no handle is left handed out, or lost");
    CHECK(staged_as_promised(call, at_entry.staged, now.staged) &&
              (now.staged > 0 || me.buffer_custody == 0),
          "IO is left unsubmitted only in a batch");
    CHECK(me.rings == 0 && !table.locked && table.linked == 0, "no lock or victim is left behind");
    CHECK(!WITH_HANDLES || supply_is_sound(), "each own handle is listed once, as its state says");
    CHECK(me.claims == expected_claims && me.host_claims == me.claims &&
              backend.host_claims == count_of(me.claims),
          "claims balance");
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        CHECK(me.pins[buffer] == expected_pins[buffer], "pins balance");
    }
}

/* The rely covers whatever becomes of an IO after this, an inline read included. */
static void hand_over_staged(void)
{
    me.buffer_custody = 0;
    for (uint8_t i = 0; WITH_HANDLES && i < DEPTH; i++) {
        const uint8_t handle = MY_SLOT * DEPTH + i;
        const wr_handle_word word = wr_unpack_handle(shared.handle[handle]);

        if (word.state == WR_HANDLE_STAGED) {
            const wr_handle_word submitted = {word.generation, WR_HANDLE_SUBMITTED, true, false};

            me.handle_custody &= ~ONLY(handle);
            shared.handle[handle] = wr_pack_handle(submitted);
        }
    }
}

static void stand_in(contract call)
{
    const summary before = summarise();
    const uint32_t staged = nondet_byte();
    const hand after = hand_after(call, before);

    CHECK(admits(call, before) && me.rings == 0, "a call is made as its contract requires");
    if (call.blocks != BLOCKS_NEVER) {
        check_may_block(call.blocks);
    }
    __CPROVER_assume(staged_as_promised(call, before.staged, staged));
    if (call.staged != STAGED_KEPT && staged == 0) {
        hand_over_staged();
    }
    backend.aio.staged_count = staged;
    if (call.hand_after != 0) {
        backend.aio.handed_out = after == HAND_EMPTY ? NULL : &requests[0];
        me.defined = after == HAND_DEFINED;
    }
}

/* ---- The aio layer ---- */

void stub_wr_aio_acquire(wr_aio *aio)
{
    (void)aio;
    stand_in(ACQUIRE);
}

void stub_wr_aio_release(wr_aio *aio)
{
    (void)aio;
    stand_in(RELEASE);
}

uint64_t stub_wr_aio_define(wr_aio *aio, const uint32_t *buffers, uint32_t count)
{
    CHECK(count >= 1 && count <= aio->combine, "an IO has from 1 to `combine` targets");
    defined_read = (read_record){1 + any_up_to(UINT8_MAX - 1), 0, count, defined_read.ios + 1};
    for (uint32_t i = 0; i < BUFFERS; i++) {
        defined_read.buffers |= FACT(i < count, ONLY(buffers[i]));
    }
    CHECK(defined_read.buffers == (me.claims & ~me.host_claims) &&
              count_of(defined_read.buffers) == count,
          "an IO's targets are the buffers claimed for it");
    read_was_defined(buffers, count);
    stand_in(DEFINE);
    return defined_read.ref;
}

void stub_wr_aio_stage(wr_aio *aio)
{
    (void)aio;
    CHECK((defined_read.buffers & ~me.buffer_custody) == 0, "an IO is published before it starts");
    stand_in(STAGE);
}

wr_io_result stub_wr_aio_run_inline(wr_aio *aio)
{
    (void)aio;
    CHECK((defined_read.buffers & ~me.buffer_custody) == 0, "an IO is published before it is read");
    CHECK(backend.aio.staged_count == 0, "no read is done inline with staged IO");
    stand_in(RUN_INLINE);
    last_result = (wr_io_result){nondet_word(), (int)nondet_uint32(), nondet_bool()};
    return last_result;
}

void stub_wr_aio_submit_staged(wr_aio *aio)
{
    (void)aio;
    stand_in(SUBMITS);
}

static bool was_seen_published(uint64_t ref)
{
    bool seen = false;

    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        seen |= ref != WR_NO_REF && ref == me.seen_ref[buffer];
    }
    return seen;
}

bool stub_wr_aio_wait(wr_aio *aio, uint64_t ref)
{
    (void)aio;
    CHECK(WITH_HANDLES ? ref_was_published(ref) : was_seen_published(ref),
          "the library waits only on a reference that was published");
    reference_waits++;
    stand_in(SUBMITS);
    if (WITH_HANDLES) {
        others_change_handle((uint8_t)wr_ref_handle(ref));
        __CPROVER_assume(ref_has_finished(ref));
    }
    return true;
}

void stub_wr_aio_poll_ring(wr_aio *aio, uint32_t handle)
{
    (void)aio;
    CHECK(handle < HANDLES, "a polled handle exists");
    stand_in(SUBMITS);
}

/* ---- Completing an IO ---- */

static bool may_complete(uint32_t handle)
{
    const uint32_t view = handle_view((uint8_t)handle, shared.handle[handle]);

    return (view & HANDLE_CUSTODY) != 0 &&
           (view & (HANDLE_IS_SUBMITTED | FACT(!IS_OWN(handle), HANDLE_IS_STAGED))) != 0;
}

static bool may_read_inline(uint32_t handle)
{
    return IS_OWN(handle) && may_complete(handle) &&
           !wr_unpack_handle(shared.handle[handle]).in_ring;
}

static uint64_t completed(uint64_t word)
{
    const wr_handle_word finished = {wr_unpack_handle(word).generation, WR_HANDLE_COMPLETED_SHARED,
                                     false, false};

    return wr_pack_handle(finished);
}

void enter_complete(uint8_t handle)
{
    __CPROVER_assume(may_complete(handle));
    word_at_entry = shared.handle[handle];
}

void enter_read_inline(uint8_t handle)
{
    __CPROVER_assume(may_read_inline(handle) && me.rings == 0);
    word_at_entry = shared.handle[handle];
}

void leave_completed(uint8_t handle)
{
    CHECK(shared.handle[handle] == completed(word_at_entry) && !HAS(me.handle_custody, handle),
          "a completed IO's handle says so");
}

static void finish(uint32_t handle, wr_io_result result)
{
    shared.handle[handle] = completed(shared.handle[handle]);
    me.handle_custody &= ~ONLY(handle);
    last_result = result;
    completions++;
}

void stub_wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result)
{
    const int64_t reaped = last_reaped.result;

    (void)aio;
    CHECK(may_complete(handle), "only its reader or its reaper completes an IO");
    CHECK(me.rings == 0 || (!result.at_end && (int64_t)result.bytes == (reaped < 0 ? 0 : reaped) &&
                            result.error == (reaped < 0 ? -reaped : 0)),
          "a reaped IO is completed with the kernel's result");
    finish(handle, result);
}

wr_io_result stub_wr_aio_read_inline(wr_aio *aio, const wr_io_request *request)
{
    (void)aio;
    check_blocks_now(BLOCKS_ON_IO);
    CHECK(may_read_inline(request->handle) && me.rings == 0,
          "an inline read is of an own IO that the method did not take");
    finish(request->handle, (wr_io_result){nondet_word(), (int)nondet_uint32(), nondet_bool()});
    return last_result;
}

/* ---- The buffer layer ---- */

void stub_wr_wait_io(wr_backend *self, wr_buffer buffer, bool join)
{
    (void)self;
    reference_waits += !join;
    CHECK(me.pins[buffer] > 0, "a buffer that is waited for is pinned");
    stand_in(WAIT_IO);
}

static bool has_flag(wr_buffer buffer, uint32_t flag)
{
    return buffer < BUFFERS && me.pins[buffer] > 0 && (FLAGS_OF(shared.state[buffer]) & flag) != 0;
}

bool is_victim(wr_buffer buffer)
{
    return buffer < BUFFERS && buffer_may_retag(buffer_view((uint8_t)buffer, shared.state[buffer]));
}

bool is_pinned_block(wr_buffer buffer)
{
    return has_flag(buffer, WR_FLAG_TAG_VALID);
}

bool is_deliverable(wr_buffer buffer)
{
    return has_flag(buffer, WR_FLAG_VALID);
}

bool may_settle(wr_run run, const wr_extent *extent, uint32_t settled)
{
    return settled >= 1 && settled <= run.count && settled <= extent->blocks;
}

bool has_advanced(uint32_t started, const wr_read *read)
{
    return read->started <= read->count && (read->started > started || started == read->count);
}

/* One more pin on any buffer, whose header is then any that goes with what is held. */
static wr_buffer take_any_pin(void)
{
    const uint8_t buffer = any_up_to(BUFFERS - 1);

    me.pins[buffer]++;
    shared.state[buffer] = nondet_word();
    shared.tag[buffer] = WITH_TABLE ? nondet_byte() % TAGS : 0;
    __CPROVER_assume(buffer_ok(buffer_view(buffer, shared.state[buffer])));
    return buffer;
}

static wr_status any_error(void)
{
    return (wr_status)(-1 - any_up_to(-WR_ERR_END_OF_FILE - 1));
}

wr_buffer stub_wr_find_victim(wr_backend *self, bool wait)
{
    (void)self;
    CHECK(!table.locked, "a victim is sought with no bucket locked");
    stand_in(wait ? MAY_WAIT_ON_IO : NEVER_BLOCKS);
    if (nondet_bool()) {
        return WR_NO_BUFFER;
    }
    const wr_buffer victim = take_any_pin();

    __CPROVER_assume(is_victim(victim));
    return last_victim = victim;
}

wr_buffer enter_with_linked_victim(void)
{
    const wr_buffer victim = take_any_pin();

    __CPROVER_assume(is_victim(victim));
    expected_pins[victim]++;
    table.linked = ONLY(victim);
    return victim;
}

void stub_wr_table_unlink(wr_backend *self, wr_buffer buffer)
{
    (void)self;
    CHECK(is_victim(buffer) && table.linked == ONLY(buffer) && !table.locked,
          "only a victim that is still in its chain is unlinked");
    stand_in(NEVER_BLOCKS);
    table.linked = 0;
}

wr_status stub_wr_pin(wr_backend *self, wr_file file, wr_block block, bool ahead, wr_pinned *pinned)
{
    (void)file;
    (void)block;
    stand_in(ahead ? NEVER_BLOCKS : MAY_WAIT_ON_IO);
    *pinned = (wr_pinned){nondet_uint32(), nondet_uint32()};
    if (nondet_bool()) {
        return any_error();
    }
    pinned->buffer = take_any_pin();
    __CPROVER_assume(is_pinned_block(pinned->buffer));
    self->pins++;
    return WR_OK;
}

wr_status stub_wr_locate(wr_backend *self, wr_file file, wr_block block, wr_extent *extent,
                         wr_error *error)
{
    (void)self;
    (void)error;
    stand_in(MAY_WAIT_ON_IO);
    if (nondet_bool()) {
        return any_error();
    }
    *extent = any_extent();
    block_was_located(file, block, extent);
    return WR_OK;
}

uint32_t stub_wr_run_start(wr_backend *self, wr_run run, const wr_extent *extent, uint32_t flags,
                           uint64_t *ref)
{
    const uint32_t settled = nondet_byte();

    (void)self;
    CHECK(run.count >= 1 && extent->blocks >= 1 && extent->blocks <= COMBINE,
          "a run that is started has a block, and an extent that one IO may cover");
    stand_in(RUN_START(flags));
    __CPROVER_assume(may_settle(run, extent, settled));
    *ref = nondet_word();
    run_was_started(run, extent, settled, *ref);
    return settled;
}

wr_status stub_wr_run_finish_first(wr_backend *self, wr_run run)
{
    const wr_buffer first = run.buffers[0];

    (void)self;
    CHECK(run.count >= 1 && me.pins[first] > 0, "a run that is waited for is pinned");
    run_was_awaited(run);
    stand_in(MAY_WAIT_ON_CLAIMS);
    if (nondet_bool()) {
        return any_error();
    }
    others_change_buffer((uint8_t)first);
    __CPROVER_assume(is_deliverable(first));
    return WR_OK;
}

wr_status stub_wr_async_read_buffers(wr_backend *self, wr_read *read)
{
    const uint32_t started = read->started;

    (void)self;
    stand_in(STARTS_READS);
    read->started = any_up_to((uint8_t)read->count);
    if (nondet_bool()) {
        return any_error();
    }
    __CPROVER_assume(has_advanced(started, read));
    return WR_OK;
}
