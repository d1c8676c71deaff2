/* Both sides of a contract: the checks of its harness, and what its stub assumes. */
#include "contracts.h"

#include "../model/table.h"
#include "aio/blocking.h"

uint8_t expected_pins[BUFFERS];
uint8_t expected_streams_pins[BUFFERS];
set expected_claims;
set expected_locks;
bool abandoned;
bool spin_abandoned;

typedef struct summary {
    hand hand;
    uint32_t staged;
    uint32_t idle;
} summary;

static summary at_entry;
static uint64_t hosts_deadline;

static summary summarise(void)
{
    const hand held = me.defined ? HAND_DEFINED : HAND_HANDED_OUT;

    return (summary){backend.aio.handed_out == NULL ? HAND_EMPTY : held, backend.aio.staged_count,
                     backend.aio.idle_count};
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

static bool idle_as_promised(contract call, uint32_t before, uint32_t after)
{
    return call.idle == IDLE_KEPT
               ? after == before
               : call.idle == IDLE_ANY || after + (call.idle == IDLE_ONE_FEWER) >= before;
}

static blocking blocking_of(contract call)
{
    const bool excepted = (call.unless == UNLESS_NONE_STAGED && backend.aio.staged_count == 0) ||
                          (call.unless == UNLESS_HANDLE_IDLE && backend.aio.idle_count > 0) ||
                          (call.unless == UNLESS_IN_BATCH && backend.aio.batch) ||
                          (call.unless == UNLESS_HOST_CLAIMS && backend.host_claims > 0);

    return excepted ? call.otherwise : call.blocks;
}

static hand hand_after(contract call, summary before, bool gave_up)
{
    return call.hand_after != 0 && !gave_up ? call.hand_after : before.hand;
}

void enter(contract call)
{
    any_state(call.hands);
    at_entry = summarise();
    hosts_deadline = backend.hosts_call.deadline;
    __CPROVER_assume(admits(call, at_entry));
    me.may_block = blocking_of(call);
    expected_locks = me.locks;
    expected_claims = me.claims;
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        expected_pins[buffer] = me.pins[buffer];
        expected_streams_pins[buffer] = me.streams_pins[buffer];
    }
}

const wr_call *own_call(void)
{
    hosts_deadline = backend.hosts_call.deadline = nondet_byte();
    return &me.call;
}

void without_host_claims(void)
{
    __CPROVER_assume(me.claims == 0);
}

void leave(contract call)
{
    const summary now = summarise();

    check_no_wake_owed();
    CHECK(now.hand == hand_after(call, at_entry, abandoned),
          "no handle is left handed out, or lost");
    CHECK(staged_as_promised(call, at_entry.staged, now.staged) &&
              (now.staged > 0 || me.buffer_custody == 0),
          "IO is left unsubmitted only in a batch");
    CHECK(me.may_block != BLOCKS_NEVER || now.staged >= at_entry.staged,
          "a call that may not block submits nothing");
    CHECK(idle_as_promised(call, at_entry.idle, now.idle),
          "no more handles are used than promised");
    CHECK(wr_hosts_call(&backend) == &backend.hosts_call &&
              backend.hosts_call.deadline == hosts_deadline,
          "a call leaves the backend as patient as it was");
    CHECK(!abandoned || (patience_has_ended() && me.may_block >= BLOCKS_ON_IO),
          "a wait is abandoned only at the deadline, or in a poisoned pool");
    CHECK(me.locks == expected_locks && locks_are_listed(), "content locks balance");
    CHECK(me.reservations == 0 && !me.in_line, "no reservation or place in a line is left behind");
    CHECK(holders_are_pinned(), "a claim or a content lock keeps a pin of the host's");
    check_files_balance();
    CHECK(me.rings == 0 && !table.locked && table.linked == 0, "no lock or victim is left behind");
    CHECK(!WITH_HANDLES || supply_is_sound(), "each own handle is listed once, as its state says");
    CHECK(me.claims == expected_claims && me.host_claims == me.claims &&
              backend.host_claims == count_of(me.claims),
          "claims balance");
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        CHECK(me.pins[buffer] == expected_pins[buffer], "pins balance");
        CHECK(me.streams_pins[buffer] == expected_streams_pins[buffer], "a stream's pins balance");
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
            const wr_handle_word submitted = {word.generation, WR_HANDLE_SUBMITTED,
                                              own_method.has_ring, false};

            me.handle_custody &= ~ONLY(handle);
            shared.handle[handle] = wr_pack_handle(submitted);
        }
    }
}

static void take_effect(contract call, bool gave_up)
{
    const summary before = summarise();
    const uint32_t staged = nondet_byte();
    const hand after = hand_after(call, before, gave_up);

    CHECK(admits(call, before) && me.rings == 0, "a call is made as its contract requires");
    if (blocking_of(call) != BLOCKS_NEVER) {
        check_may_block(blocking_of(call));
    }
    __CPROVER_assume(staged_as_promised(call, before.staged, staged));
    /* Submitting may block, so a call that cannot has left the batch alone. */
    __CPROVER_assume(blocking_of(call) != BLOCKS_NEVER || staged >= before.staged);
    if (call.staged != STAGED_KEPT && staged == 0) {
        hand_over_staged();
    }
    backend.aio.staged_count = staged;
    if (call.idle != IDLE_KEPT) {
        backend.aio.idle_count = any_up_to(DEPTH);
        __CPROVER_assume(idle_as_promised(call, before.idle, backend.aio.idle_count));
    }
    if (call.hand_after != 0) {
        backend.aio.handed_out = after == HAND_EMPTY ? NULL : &requests[0];
        me.defined = after == HAND_DEFINED;
    }
}

void stand_in(contract call)
{
    take_effect(call, false);
}

void check_patience(const wr_call *given)
{
    const bool sooner = me.may_hurry && given->deadline != WR_NO_DEADLINE &&
                        (me.call.deadline == WR_NO_DEADLINE || given->deadline < me.call.deadline);

    CHECK((given->deadline == me.call.deadline || sooner) &&
              given->outlasts_poison == me.call.outlasts_poison,
          "a call's patience goes down with it");
}

bool may_give_up(const wr_call *given)
{
    check_patience(given);
    (void)wr_os_now();
    (void)poison_may_come();
    return (patience_has_ended() || given->deadline != me.call.deadline) && nondet_bool();
}

/* Like a leaf lock's, this wait is not counted as blocking. */
bool stub_wr_aio_spin(const wr_aio *aio, const wr_call *call, wr_spin *spin)
{
    (void)aio;
    wr_os_back_off(0);
    spin->is_long = nondet_bool();
    const bool gave_up = may_give_up(call);

    spin_abandoned |= gave_up;
    return !gave_up;
}

bool stand_in_patiently(contract call, const wr_call *given)
{
    const bool gave_up = may_give_up(given) && blocking_of(call) >= BLOCKS_ON_IO;

    take_effect(call, gave_up);
    abandoned |= gave_up && patience_has_ended();
    return !gave_up;
}

bool reports_abandonment(wr_status status)
{
    return status == (shared.poisoned ? WR_ERR_POISONED : WR_ERR_TIMEOUT);
}
