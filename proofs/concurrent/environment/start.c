/* The states in which a call can begin. `leave` checks that each call ends in one of them. */
#include "../model/table.h"
#include "environment.h"

enum {
    MOST_OWN_PINS = 2
};

uint8_t any_up_to(uint8_t most)
{
    const uint8_t value = nondet_byte();

    __CPROVER_assume(value <= most);
    return value;
}

uint8_t any_member(set members)
{
    const uint8_t member = nondet_byte() % 8;

    __CPROVER_assume(HAS(members, member));
    return member;
}

int any_errno(void)
{
    return 1 + (int)(nondet_uint32() % MOST_ERRNO);
}

uint32_t count_of(set members)
{
    return (uint8_t)__builtin_popcount(members);
}

uint32_t pins_held(void)
{
    uint32_t total = 0;

    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        total += me.pins[buffer];
    }
    return total;
}

static void any_header(uint8_t buffer)
{
    shared.state[buffer] = nondet_word();
    shared.ref[buffer] = nondet_byte();
    shared.tag[buffer] = WITH_TABLE ? nondet_byte() % TAGS : 0;
    const uint32_t view = buffer_view(buffer, shared.state[buffer]);

    /* No call returns with a victim in hand. */
    __CPROVER_assume(buffer_ok(view) && !buffer_may_retag(view));
}

static void any_buffers(void)
{
    me.claims = me.host_claims = nondet_byte() % ONLY(BUFFERS);
    me.buffer_custody =
        !WITH_HANDLES && backend.aio.staged_count > 0 ? nondet_byte() % ONLY(BUFFERS) : 0;
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        me.pins[buffer] = any_up_to(MOST_OWN_PINS);
        any_header(buffer);
    }
    backend.pins = pins_held();
    backend.host_claims = count_of(me.host_claims);
    backend.clock_next = any_up_to(BUFFERS - 1);
    backend.clock_left = nondet_byte();
}

/* Adds a request's handle to *found, if it is in one of `states`. */
static bool is_listed_soundly(const wr_io_request *request, uint32_t states, set *found)
{
    const uint8_t handle = (uint8_t)request->handle;
    const uint32_t view = handle_view(handle, shared.handle[handle]);
    const bool unsubmitted = (view & (HANDLE_IS_DEFINED | HANDLE_IS_STAGED)) != 0;

    *found |= ONLY(handle);
    return (view & states) != 0 && HAS(me.handle_custody, handle) == unsubmitted;
}

bool supply_is_sound(void)
{
    const uint32_t submitted =
        HANDLE_IS_SUBMITTED | HANDLE_IS_COMPLETED_IO | HANDLE_IS_COMPLETED_SHARED;
    const wr_aio *aio = &backend.aio;
    bool sound = (uint64_t)aio->idle_count + aio->busy_count + (aio->handed_out != NULL) == DEPTH &&
                 aio->staged_count <= aio->busy_count;
    set found = 0;

    for (uint32_t i = 0; i < DEPTH; i++) {
        const bool staged = i + aio->staged_count >= aio->busy_count;

        if (i < aio->idle_count) {
            sound &= is_listed_soundly(aio->idle[i], HANDLE_IS_IDLE, &found);
        }
        if (i < aio->busy_count) {
            sound &= is_listed_soundly(aio->busy[i], staged ? HANDLE_IS_STAGED : submitted, &found);
        }
    }
    if (aio->handed_out != NULL) {
        sound &= is_listed_soundly(aio->handed_out,
                                   me.defined ? HANDLE_IS_DEFINED : HANDLE_IS_HANDED_OUT, &found);
    }
    return sound && count_of(found) == DEPTH && (me.handle_custody & ~found) == 0;
}

static void any_handles(void)
{
    wr_aio *aio = &backend.aio;

    aio->idle_count = any_up_to(DEPTH);
    aio->busy_count = any_up_to(DEPTH);
    for (uint8_t i = 0; i < DEPTH; i++) {
        aio->idle[i] = &requests[any_up_to(DEPTH - 1)];
        aio->busy[i] = &requests[any_up_to(DEPTH - 1)];
    }
    me.handle_custody = nondet_byte();
    for (uint32_t handle = 0; handle < HANDLES; handle++) {
        shared.handle[handle] = wr_pack_handle(wr_unpack_handle(nondet_word()));
        __CPROVER_assume(handle_ok(handle_view(handle, shared.handle[handle])));
    }
    __CPROVER_assume(supply_is_sound());
}

void any_state(uint32_t hands)
{
    wr_aio *aio = &backend.aio;
    const uint8_t chosen = ONLY(any_member((set)hands));

    build_world();
    aio->method = &any_method;
    aio->batch = nondet_bool();
    aio->staged_count = aio->batch ? any_up_to(DEPTH) : 0;
    aio->handed_out =
        chosen == HAND_EMPTY ? NULL : &requests[WITH_HANDLES ? any_up_to(DEPTH - 1) : 0];
    me.defined = chosen == HAND_DEFINED;
    if (WITH_TABLE) {
        build_table();
    }
    if (WITH_HEADERS) {
        any_buffers();
    }
    if (WITH_HANDLES) {
        any_handles();
    }
}

wr_buffer any_named_buffer(void)
{
    const wr_buffer buffer = nondet_uint32();

    /* Pins are counted, not listed, so the library cannot tell another backend's from the host's.
     */
    __CPROVER_assume(buffer >= BUFFERS || me.pins[buffer] > 0 || backend.pins == 0);
    return buffer;
}

wr_buffer any_buffer_to_unpin(void)
{
    const wr_buffer buffer = any_named_buffer();

    /* For the same reason, it cannot always tell that a pin is the one that a claim needs. */
    __CPROVER_assume(buffer >= BUFFERS || me.pins[buffer] > HAS(me.claims, buffer) ||
                     backend.pins <= backend.host_claims);
    return buffer;
}

/* Buffers differ only in which are neighbours, and the one fixed order has some that are and not.
 */
static void any_order(wr_buffer *buffers)
{
    set left = ONLY(BUFFERS) - 1;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        buffers[i] = WITH_ONE_ORDER ? (i + BUFFERS / 2) % BUFFERS : any_member(left);
        left &= ~ONLY(buffers[i]);
    }
}

uint32_t any_pinned_run(wr_buffer *buffers)
{
    const uint32_t count = 1 + any_up_to(BUFFERS - 1);

    any_order(buffers);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        __CPROVER_assume(i >= count || me.pins[buffers[i]] > 0);
    }
    return count;
}

uint8_t any_io_to_complete(void)
{
    const uint8_t handle = any_up_to(HANDLES - 1);

    me.rings = (set)FACT(nondet_bool(), ONLY(handle / DEPTH));
    me.handle_custody = ONLY(handle);
    shared.handle[handle] = wr_pack_handle(wr_unpack_handle(nondet_word()));
    __CPROVER_assume(handle_ok(handle_view(handle, shared.handle[handle])));
    return handle;
}

void any_targets(uint8_t handle)
{
    wr_buffer buffers[BUFFERS];

    any_order(buffers);
    handles[handle].target_count = 1 + any_up_to(BUFFERS - 1);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        targets[handle * COMBINE + i] = buffers[i];
        me.buffer_custody |= FACT(i < handles[handle].target_count, ONLY(buffers[i]));
    }
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        any_header(buffer);
    }
}
