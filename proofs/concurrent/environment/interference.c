/* The other backends: before each access, they do to that word whatever the rely admits. */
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

static void change_header(uint8_t buffer)
{
    const uint64_t state = nondet_word();
    const uint8_t ref = nondet_byte();
    const uint8_t tag = WITH_TABLE ? nondet_byte() % TAGS : 0;
    const uint32_t after = buffer_view(buffer, state);
    const uint32_t kept = FACT(tag == shared.tag[buffer], BUFFER_SAME_TAG) |
                          FACT(ref == shared.ref[buffer], BUFFER_SAME_REF);

    __CPROVER_assume(buffer_rely(buffer_view(buffer, shared.state[buffer]), after, kept));
    /* A header never has the same reference twice, so they can be numbered as they come. */
    __CPROVER_assume(ref >= shared.ref[buffer] && (ref != 0 || (after & BUFFER_PUBLISHED) == 0));
    shared.state[buffer] = state;
    shared.ref[buffer] = ref;
    shared.tag[buffer] = tag;
}

/* A member of the locked chain may be evicted, but not retagged or installed. */
static void change_header_with_table(uint8_t buffer)
{
    const uint64_t state = shared.state[buffer];
    const uint8_t tag = shared.tag[buffer];

    change_header(buffer);
    const bool installed = (FLAGS_OF(shared.state[buffer] & ~state) & WR_FLAG_TAG_VALID) != 0;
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

void others_change_ring(uint8_t ring)
{
    const uint8_t word = nondet_byte() % RING_MINE;

    __CPROVER_assume(ring_rely(ring_view(ring, shared.ring[ring]), ring_view(ring, word), 0));
    shared.ring[ring] = word;
}
