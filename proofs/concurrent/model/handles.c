/* Accesses to handles. Others move first, and each store must be in the guarantee. */
#include "../environment/environment.h"

bool is_ringed(uint8_t handle)
{
    return IS_OWN(handle) ? own_method.has_ring : any_method.has_ring;
}

uint32_t handle_view(uint8_t handle, uint64_t word)
{
    const wr_handle_word unpacked = wr_unpack_handle(word);

    return 1U << unpacked.state | FACT(unpacked.in_ring, HANDLE_IN_RING) |
           FACT(unpacked.waiters, HANDLE_WAITERS) | FACT(IS_OWN(handle), HANDLE_OWN) |
           FACT(HAS(me.handle_custody, handle), HANDLE_CUSTODY) |
           FACT(HAS(me.rings, SLOT_OF(handle)), HANDLE_REAPING) |
           FACT(is_ringed(handle), HANDLE_RINGED);
}

wr_handle_state state_of(uint8_t handle)
{
    return wr_unpack_handle(shared.handle[handle]).state;
}

uint64_t handle_load(const wr_atomic64 *word)
{
    const uint8_t handle = INDEX_OF(word, handles);

    others_change_handle(handle);
    me.last_word = word;
    return me.last_value = shared.handle[handle];
}

void handle_store(const wr_atomic64 *word, uint64_t value)
{
    const uint8_t handle = INDEX_OF(word, handles);
    const wr_handle_word old = wr_unpack_handle(shared.handle[handle]);
    const wr_handle_word new = wr_unpack_handle(value);
    const uint32_t before = handle_view(handle, shared.handle[handle]);
    const uint32_t change =
        FACT(new.generation == old.generation, HANDLE_SAME_GENERATION) |
        FACT(new.generation == ((old.generation + 1) & WR_MAX_GENERATION), HANDLE_NEXT_GENERATION);

    if (old.state != new.state) {
        me.handle_custody |= FACT(new.state == WR_HANDLE_DEFINED, ONLY(handle));
        me.handle_custody &= ~FACT(new.state == WR_HANDLE_COMPLETED_SHARED, ONLY(handle));
        me.defined = IS_OWN(handle) && old.state <= WR_HANDLE_DEFINED
                         ? new.state == WR_HANDLE_DEFINED
                         : me.defined;
    }
    CHECK(handle_guarantee(before, handle_view(handle, value), change),
          "a store to a handle is a step of the specification");
    CHECK(new.state != WR_HANDLE_COMPLETED_SHARED || me.buffer_custody == 0,
          "an IO finishes only once its buffers are terminated");
    me.handle_wakes |= WAKE_OWED(old.waiters && !new.waiters, handle);
    shared.handle[handle] = me.last_value = value;
}

void listing_store(const wr_atomic64 *word)
{
    const uint8_t handle = INDEX_OF(word, handles);

    CHECK(FIELD_OF(word, handles) >= offsetof(wr_io_handle, listed),
          "a handle's word changes only by compare-and-swap");
    CHECK(IS_OWN(handle) && state_of(handle) == WR_HANDLE_HANDED_OUT,
          "an IO is listed by its owner, before it is defined");
}

static bool ref_has_reached(uint64_t ref, wr_handle_state state)
{
    if (wr_ref_handle(ref) >= HANDLES) {
        return false;
    }
    const wr_handle_word word = wr_unpack_handle(shared.handle[wr_ref_handle(ref)]);
    const uint64_t generation = wr_ref_generation(ref);

    return word.generation > generation || (word.generation == generation && word.state >= state);
}

bool ref_was_published(uint64_t ref)
{
    return ref_has_reached(ref, WR_HANDLE_DEFINED);
}

bool ref_has_finished(uint64_t ref)
{
    return ref_has_reached(ref, WR_HANDLE_COMPLETED_SHARED);
}
