/* The other backends: before each access, they do to that word whatever the rely admits. */
#include "../model/queue.h"
#include "../model/registry.h"
#include "../model/table.h"
#include "environment.h"

/* Only a victim that this backend has yet to unlink can be pinned, untagged and in a chain. */
static bool agrees_with_locked_chain(uint8_t buffer)
{
    const bool member = HAS(table.chain, buffer);
    const bool here = hashes_to_locked_bucket(buffer);

    if ((FLAGS_OF(shared.state[buffer]) & WR_FLAG_TAG_VALID) != 0) {
        return member == here;
    }
    return me.pins[buffer] > 0 ? member == (here && HAS(table.linked, buffer)) : !member || here;
}

static void change_page(uint8_t buffer, uint64_t state)
{
    const uint8_t position = nondet_byte();

    __CPROVER_assume(page_rely(page_view(buffer, shared.state[buffer]), page_view(buffer, state),
                               FACT(position == shared.position[buffer], PAGE_SAME_POSITION)));
    shared.position[buffer] = position;
}

bool spoilt_rely(uint8_t buffer, uint64_t before, uint64_t after)
{
    const bool same = IS_SPOILT(before) == IS_SPOILT(after);

    return (!IS_SPOILT(after) || (FLAGS_OF(after) & WR_FLAG_VALID) != 0) &&
           (same || !HAS(me.locks | me.claims | me.buffer_custody, buffer)) &&
           (same || me.pins[buffer] == 0 || IS_SPOILT(after));
}

static void change_header(uint8_t buffer)
{
    const uint64_t state = nondet_word();
    const uint8_t ref = nondet_byte();
    const uint8_t tag = WITH_TAGS ? nondet_byte() & (TAGS - 1) : shared.tag[buffer];
    const uint32_t after = buffer_view(buffer, state);
    const uint32_t kept = FACT(tag == shared.tag[buffer], BUFFER_SAME_TAG) |
                          FACT(ref == shared.ref[buffer], BUFFER_SAME_REF);

    __CPROVER_assume(buffer_rely(buffer_view(buffer, shared.state[buffer]), after, kept));
    __CPROVER_assume(spoilt_rely(buffer, shared.state[buffer], state));
    /* A header never has the same reference twice, so they can be numbered as they come. */
    __CPROVER_assume(ref >= shared.ref[buffer] && (ref != 0 || (after & BUFFER_PUBLISHED) == 0));
    if (WITH_LOCKS) {
        change_page(buffer, state);
    }
    shared.state[buffer] = state;
    shared.ref[buffer] = ref;
    shared.tag[buffer] = tag;
}

/* A member of the locked chain may be evicted or outdated, but not retagged or installed. */
static void change_header_with_table(uint8_t buffer)
{
    const uint64_t state = shared.state[buffer];
    const uint8_t tag = shared.tag[buffer];

    change_header(buffer);
    const bool installed = (FLAGS_OF(shared.state[buffer] & ~state) & WR_FLAG_TAG_VALID) != 0 ||
                           (can_be_found(shared.state[buffer]) && !can_be_found(state));
    const bool kept = !HAS(table.chain, buffer) || (shared.tag[buffer] == tag && !installed);

    __CPROVER_assume(!table.locked || (agrees_with_locked_chain(buffer) && kept));
}

void others_change_buffer(uint8_t buffer)
{
    if (WITH_TABLE) {
        change_header_with_table(buffer);
    } else {
        change_header(buffer);
    }
}

void others_left_a_chain(void)
{
    bool sound = false;

    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        table.next[buffer] = nondet_byte();
        change_header(buffer);
    }
    table.chain = walk_chain(&sound);
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        __CPROVER_assume(sound && agrees_with_locked_chain(buffer));
    }
}

/* Only the backend's own thread stops the workers, and only a worker itself goes idle. */
void others_left_a_queue(void)
{
    crew.head = any_up_to(DEPTH - 1);
    crew.queued = any_up_to(DEPTH);
    crew.stopping |= own_worker != 0 && nondet_bool();
    for (uint32_t i = 0; i < DEPTH; i++) {
        crew_queue[i] = &requests[any_up_to(DEPTH - 1)];
    }
    idle_workers = nondet_byte() & (ONLY(crew.started) - 1) & (idle_workers | ~own_worker);
}

void others_left_a_registry(void)
{
    bool sound = true;

    pool.flushes.first = nondet_byte();
    pool.flushes.tickets = others_raise(pool.flushes.tickets);
    shared.losses = nondet_byte();
    for (uint32_t i = 0; i < HANDLES; i++) {
        others_change_handle((uint8_t)i);
        handles[i].flush_error = nondet_bool() ? any_errno() : 0;
        registry_records[i] = (wr_flush_record){.ref = nondet_word(),
                                                .identity = nondet_byte(),
                                                .ticket = nondet_byte(),
                                                .file = nondet_uint32(),
                                                .next = nondet_byte()};
        /* Only its issuer enters a flush, and once. */
        __CPROVER_assume(!IS_OWN(i) || state_of((uint8_t)i) != WR_HANDLE_DEFINED ||
                         ref_has_finished(registry_records[i].ref));
    }
    for (uint32_t i = 0; i < WR_MOST_LOSSES; i++) {
        pool.flushes.losses[i] = (wr_loss){.identity = nondet_byte(),
                                           .number = nondet_byte(),
                                           .error = any_errno(),
                                           .unheard = nondet_bool()};
    }
    (void)walk_registry(&sound);
    __CPROVER_assume(sound);
}

uint64_t others_raise(uint64_t value)
{
    const uint64_t raised = nondet_word();

    __CPROVER_assume(raised >= value);
    return raised;
}

bool poison_may_come(void)
{
    return shared.poisoned |= nondet_bool();
}

uint64_t wr_os_now(void)
{
    const uint8_t now = nondet_byte();

    __CPROVER_assume(now >= shared.now);
    return shared.now = now;
}

uint32_t any_other_claimant(void)
{
    const uint32_t claimant = nondet_uint32();

    return claimant == MY_SLOT + 1 ? 0 : claimant;
}

void others_change_handle(uint8_t handle)
{
    const wr_handle_word next = wr_unpack_handle(nondet_word());
    const uint64_t word = wr_pack_handle(next);
    const uint64_t generation = wr_unpack_handle(shared.handle[handle]).generation;
    const uint32_t kept = FACT(next.generation == generation, HANDLE_SAME_GENERATION) |
                          FACT(next.generation >= generation, HANDLE_NO_EARLIER);

    __CPROVER_assume(
        handle_rely(handle_view(handle, shared.handle[handle]), handle_view(handle, word), kept));
    shared.handle[handle] = word;
}

void others_change_lock(uint8_t buffer)
{
    const uint64_t word = wr_pack_lock(wr_unpack_lock(nondet_word()));

    __CPROVER_assume(lock_rely(lock_view(buffer, shared.lock[buffer]), lock_view(buffer, word), 0));
    shared.lock[buffer] = word;
}
