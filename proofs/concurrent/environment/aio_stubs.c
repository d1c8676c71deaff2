/* The stubs of the aio layer. */
#include "contracts.h"

io_record defined_io;
wr_inline_result last_result;
uint8_t completions;
uint8_t reference_waits;

static uint64_t word_at_entry;

bool stub_wr_aio_acquire(wr_aio *aio, const wr_call *call)
{
    (void)aio;
    return stand_in_patiently(ACQUIRE, call);
}

bool stub_wr_aio_await_handle(wr_aio *aio, const wr_call *call)
{
    const bool patient = stand_in_patiently(AWAIT_HANDLE, call);

    __CPROVER_assume(!patient || aio->idle_count > 0);
    return patient;
}

uint32_t stub_wr_aio_spare_handles(wr_aio *aio)
{
    stand_in(SPARE_HANDLES);
    return aio->idle_count;
}

void stub_wr_aio_release(wr_aio *aio)
{
    (void)aio;
    stand_in(RELEASE);
}

uint64_t stub_wr_aio_define(wr_aio *aio, wr_io_subject subject)
{
    const bool writing = subject.kind == WR_TARGET_PAGES_WRITTEN;
    const set reads = me.claims & ~me.host_claims & ~me.output_claims;

    CHECK(subject.count >= 1 && subject.count <= aio->pool.combine,
          "an IO has from 1 to `combine` targets");
    defined_io =
        (io_record){1 + any_up_to(UINT8_MAX - 1), 0, subject.count, defined_io.ios + 1, false};
    for (uint32_t i = 0; i < BUFFERS; i++) {
        defined_io.buffers |= FACT(i < subject.count, ONLY(subject.targets[i]));
    }
    CHECK((writing ? (defined_io.buffers & ~me.output_claims) == 0 : defined_io.buffers == reads) &&
              count_of(defined_io.buffers) == subject.count,
          "an IO's targets are the buffers claimed for it");
    io_was_defined(subject);
    stand_in(DEFINE);
    return defined_io.ref;
}

void stub_wr_aio_stage(wr_aio *aio)
{
    (void)aio;
    CHECK((defined_io.buffers & ~me.buffer_custody) == 0, "an IO is published before it starts");
    CHECK(!me.flush_unentered, "a flush is entered before it starts");
    stand_in(STAGE);
}

static wr_inline_result any_result(void)
{
    return (wr_inline_result){{nondet_word(), (int)nondet_uint32(), nondet_bool()},
                              (int)nondet_uint32()};
}

wr_inline_result stub_wr_aio_run_inline(wr_aio *aio)
{
    (void)aio;
    CHECK((defined_io.buffers & ~me.buffer_custody) == 0, "an IO is published before it starts");
    CHECK(backend.aio.staged_count == 0, "no IO is done inline with staged IO");
    CHECK(!me.flush_unentered, "a flush is entered before it starts");
    stand_in(RUN_INLINE);
    defined_io.ran_inline = true;
    return last_result = any_result();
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

wr_outcome stub_wr_aio_wait(wr_aio *aio, const wr_call *call, uint64_t ref)
{
    (void)aio;
    CHECK(WITH_HANDLES ? ref_was_published(ref) : was_seen_published(ref),
          "the library waits only on a reference that was published");
    reference_waits++;
    if (!stand_in_patiently(WAIT_ON_REF, call)) {
        return WR_STEP_ABANDONED;
    }
    if (WITH_HANDLES) {
        others_change_handle((uint8_t)wr_ref_handle(ref));
        __CPROVER_assume(ref_has_finished(ref));
    }
    return WR_STEP_FINISHED;
}

bool stub_wr_aio_poll(wr_aio *aio, uint64_t ref)
{
    (void)aio;
    CHECK(was_seen_published(ref), "the library polls only a reference that was published");
    stand_in(POLLS);
    return nondet_bool();
}

/* ---- Completing an IO ---- */

static bool may_complete(uint32_t handle)
{
    const uint32_t view = handle_view((uint8_t)handle, shared.handle[handle]);

    return (view & HANDLE_CUSTODY) != 0 &&
           (view & (HANDLE_IS_SUBMITTED | FACT(!IS_OWN(handle), HANDLE_IS_STAGED))) != 0;
}

/* A worker does not own the handle. */
static bool may_do_inline(uint32_t handle)
{
    return (IS_OWN(handle) || !is_ringed((uint8_t)handle)) && may_complete(handle) &&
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

void enter_do_inline(uint8_t handle)
{
    __CPROVER_assume(may_do_inline(handle) && me.rings == 0);
    word_at_entry = shared.handle[handle];
}

void leave_completed(uint8_t handle)
{
    CHECK(shared.handle[handle] == completed(word_at_entry) && !HAS(me.handle_custody, handle),
          "a completed IO's handle says so");
}

static void finish(uint32_t handle, wr_inline_result result)
{
    shared.handle[handle] = completed(shared.handle[handle]);
    me.handle_custody &= ~ONLY(handle);
    last_result = result;
    completions++;
}

int stub_wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result)
{
    (void)aio;
    CHECK(may_complete(handle), "only its reader or its reaper completes an IO");
    CHECK(backend.aio.staged_count == 0, "nothing blocks, and no hook runs, with staged IO");
    finish(handle, (wr_inline_result){result, (int)nondet_uint32()});
    return last_result.rejection;
}

wr_inline_result stub_wr_aio_do_inline(wr_aio *aio, const wr_io_request *request)
{
    (void)aio;
    check_blocks_now(BLOCKS_ON_IO);
    CHECK(may_do_inline(request->handle) && me.rings == 0,
          "an IO is done inline by its worker, or by its owner if the method did not take it");
    finish(request->handle, any_result());
    return last_result;
}
