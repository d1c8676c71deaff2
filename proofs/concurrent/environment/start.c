/* The states in which a call can begin. `leave` checks that each call ends in one of them. */
#include "../model/table.h"
#include "buffer/write.h"
#include "environment.h"

enum {
    MOST_OWN_PINS = 2
};

uint8_t any_up_to(uint8_t most)
{
    const uint8_t value = nondet_byte();

    __CPROVER_assume(value <= most);
    return most == 0 ? 0 : value; /* which CBMC can fold */
}

uint8_t any_member(set members)
{
    const uint8_t member = nondet_byte() & 7;

    __CPROVER_assume(HAS(members, member));
    return members == 1 ? 0 : member;
}

int any_errno(void)
{
    const uint32_t error = nondet_uint32() & WR_LARGEST_ERRNO;

    __CPROVER_assume(error != 0);
    return (int)error;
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

static bool is_soundly_spoilt(uint8_t buffer)
{
    return !IS_SPOILT(shared.state[buffer]) ||
           ((FLAGS_OF(shared.state[buffer]) & WR_FLAG_VALID) != 0 &&
            !HAS(me.claims | me.buffer_custody, buffer));
}

bool pins_are_listed(void)
{
    bool sound = backend.pins == pins_held();

    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        sound &= me.hosts_pins[buffer] + me.streams_pins[buffer] == me.pins[buffer];
    }
    return sound;
}

bool holders_are_pinned(void)
{
    bool sound = true;

    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        sound &= !HAS(me.claims | me.locks, buffer) || me.hosts_pins[buffer] > 0;
    }
    return sound;
}

bool host_has_pinned(wr_buffer buffer)
{
    return buffer < BUFFERS && me.hosts_pins[buffer] > 0;
}

static void any_header(uint8_t buffer)
{
    shared.state[buffer] = nondet_word();
    shared.ref[buffer] = nondet_byte();
    shared.tag[buffer] = nondet_byte() & (TAGS - 1);
    shared.position[buffer] = nondet_byte();
    const uint32_t view = buffer_view(buffer, shared.state[buffer]);

    /* No call returns with a victim in hand. */
    __CPROVER_assume(buffer_ok(view) && !buffer_may_retag(view));
    __CPROVER_assume(is_soundly_spoilt(buffer));
}

static void any_buffers(void)
{
    me.claims = me.host_claims = nondet_byte() & ALL_BUFFERS;
    me.buffer_custody =
        !WITH_HANDLES && backend.aio.staged_count > 0 ? nondet_byte() & ALL_BUFFERS : 0;
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        me.pins[buffer] = any_up_to(MOST_OWN_PINS);
        me.hosts_pins[buffer] = any_up_to(me.pins[buffer]);
        me.streams_pins[buffer] = me.pins[buffer] - me.hosts_pins[buffer];
        any_header(buffer);
    }
    backend.pins = pins_held();
    backend.host_claims = count_of(me.host_claims);
    backend.clock_next = any_up_to(BUFFERS - 1);
    backend.clock_left = nondet_byte();
    backend.stuck_to_pass = nondet_bool();
    backend.stalled = any_up_to(BUFFERS);
}

/* Adds the copy that it uses to *used. */
static bool has_sound_change(wr_held_lock held, set *used)
{
    const uint32_t flags = FLAGS_OF(shared.state[held.buffer]);
    const bool copied = held.undo == WR_UNDO_COPY;
    const bool shares_copy = copied && HAS(*used, held.copy & 7);

    *used |= FACT(copied, ONLY(held.copy & 7));
    if (held.copy >= BUFFERS || shares_copy || (held.split && held.change != WR_CHANGE_REFUSED)) {
        return false;
    }
    if (held.change == WR_CHANGE_NONE) {
        /* Only its holder can have spoilt it, by taking a new page back. */
        return held.undo == WR_UNDO_NONE && held.record_end == 0 &&
               (flags & (WR_SPOILT | WR_FLAG_OUTDATED)) != WR_SPOILT;
    }
    return held.exclusive && (flags & (WR_FLAG_IN_PROGRESS | WR_SPOILT)) == 0 &&
           held.change <= WR_CHANGE_REFUSED && held.undo <= WR_UNDO_DISCARD &&
           held.record_end <= UINT8_MAX && (held.change != WR_CHANGE_REFUSED || shared.had_log) &&
           (held.change != WR_CHANGE_OFFERED ||
            (held.undo != WR_UNDO_NONE && held.record_end == 0));
}

wr_held_lock listed_lock(wr_buffer buffer)
{
    wr_held_lock found = held_locks[0];

    for (uint8_t i = 1; i < BUFFERS; i++) {
        found = i < backend.lock_count && held_locks[i].buffer == buffer ? held_locks[i] : found;
    }
    return found;
}

bool locks_are_listed(void)
{
    bool sound = backend.lock_count == count_of(me.locks) && (me.sole_locks & ~me.locks) == 0;
    set found = 0;
    set copies_used = 0;

    for (uint8_t i = 0; WITH_LOCKS && i < BUFFERS; i++) {
        const wr_held_lock held = held_locks[i];

        if (i < backend.lock_count) {
            sound &= held.buffer < BUFFERS &&
                     held.exclusive == HAS(me.sole_locks, held.buffer & 7) &&
                     has_sound_change(held, &copies_used);
            found |= ONLY(held.buffer & 7);
        }
        sound &= !HAS(me.locks, i) ||
                 (me.pins[i] > 0 && (FLAGS_OF(shared.state[i]) & WR_FLAG_VALID) != 0);
    }
    return sound && found == me.locks;
}

static void any_locks(void)
{
    me.locks = nondet_byte() & ALL_BUFFERS;
    me.sole_locks = nondet_byte() & me.locks;
    backend.lock_count = count_of(me.locks);
    backend.last_logged = nondet_byte();
    backend.last_appended = nondet_byte();
    backend.checkpoints_before = nondet_byte();
    for (uint8_t i = 0; i < BUFFERS; i++) {
        held_locks[i] = (wr_held_lock){nondet_byte(), nondet_byte(), nondet_bool(), nondet_byte(),
                                       nondet_byte(), nondet_byte(), nondet_bool()};
        dirty_notes[i].first_position = nondet_byte();
        shared.lock[i] = wr_pack_lock(wr_unpack_lock(nondet_word()));
        __CPROVER_assume(lock_ok(lock_view(i, shared.lock[i])));
    }
    __CPROVER_assume(locks_are_listed());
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
    any_methods();
    shared.log_hooks |= nondet_bool();
    shared.had_log |= nondet_bool();
    aio->pool.events = nondet_bool() ? EVENTS : WR_NO_EVENTS;
    me.call.deadline = backend.hosts_call.deadline = nondet_byte();
    aio->idle_count = any_up_to(DEPTH);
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
    if (WITH_LOCKS) {
        any_locks();
    }
    if (WITH_HANDLES) {
        any_handles();
    }
    __CPROVER_assume(holders_are_pinned());
}

/* Buffers differ only in which are neighbours, and the one fixed order has some that are and not.
 */
static void any_order(wr_buffer *buffers)
{
    set left = ALL_BUFFERS;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        buffers[i] = WITH_ONE_ORDER ? (i + BUFFERS / 2) % BUFFERS : any_member(left);
        left &= ~ONLY(buffers[i]);
    }
}

uint32_t any_buffers_in_a_row(wr_buffer *buffers)
{
    any_order(buffers);
    return 1 + any_up_to(BUFFERS - 1);
}

uint32_t any_pinned_run(wr_buffer *buffers)
{
    const uint32_t count = any_buffers_in_a_row(buffers);

    for (uint32_t i = 0; i < BUFFERS; i++) {
        __CPROVER_assume(i >= count || me.pins[buffers[i]] > 0);
    }
    return count;
}

uint8_t any_io_to_complete(void)
{
    const uint8_t handle = any_up_to(HANDLES - 1);

    any_methods();
    backend.aio.pool.events = nondet_bool() ? EVENTS : WR_NO_EVENTS;
    me.rings = (set)FACT(any_method.has_ring && nondet_bool(), ONLY(SLOT_OF(handle)));
    me.handle_custody = ONLY(handle);
    shared.handle[handle] = wr_pack_handle(wr_unpack_handle(nondet_word()));
    __CPROVER_assume(handle_ok(handle_view(handle, shared.handle[handle])));
    return handle;
}

void any_targets(uint8_t handle, wr_target_kind kind)
{
    wr_buffer buffers[BUFFERS];

    any_order(buffers);
    for (uint32_t i = 0; i < HANDLES; i++) {
        handles[i].kind = kind;
    }
    handles[handle].target_count = 1 + any_up_to(BUFFERS - 1);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        targets[handle * COMBINE + i] = buffers[i];
        me.buffer_custody |= FACT(i < handles[handle].target_count, ONLY(buffers[i]));
    }
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        any_header(buffer);
    }
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        const bool valid = (FLAGS_OF(shared.state[buffer]) & WR_FLAG_VALID) != 0;

        __CPROVER_assume(
            !HAS(me.buffer_custody, buffer) ||
            (valid == (kind == WR_TARGET_PAGES_WRITTEN) && FILE_OF(buffer) == FILE_OF(buffers[0])));
    }
}

wr_page_item any_item(wr_buffer buffer)
{
    return (wr_page_item){nondet_bool(), nondet_bool(), buffer, any_up_to(WR_PAGE_DROPPED)};
}
