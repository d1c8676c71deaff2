/* Packing loses nothing, and what a sleeper waits for lies in the half that a futex watches. */
#include "core/packing.h"
#include "harness.h"

/* A state, two flags and a generation. No packed handle has a higher bit set. */
#define HANDLE_BITS ((UINT64_C(1) << (3 + 2 + 44)) - 1)
/* Two flags below, and the sharers above. */
#define LOCK_BITS UINT64_C(0xFFFFFFFF0000000F)

static uint32_t futex_half(uint64_t packed)
{
    return (uint32_t)(packed & UINT32_MAX);
}

static void check_header(void)
{
    const uint64_t packed = nondet_word();
    const wr_header_word word = {futex_half(nondet_word()), futex_half(nondet_word())};
    const wr_header_word back = wr_unpack_header(wr_pack_header(word));

    CHECK(wr_pack_header(wr_unpack_header(packed)) == packed, "stored header round trip");
    CHECK(back.pins == word.pins && back.flags == word.flags, "header round trip");
    CHECK(futex_half(wr_pack_header(word)) == word.flags, "a futex sees a header's flags");
    PROBE("header");
}

static wr_handle_word any_handle(void)
{
    const wr_handle_word word = {
        nondet_word(), (wr_handle_state)(nondet_word() % (WR_HANDLE_COMPLETED_SHARED + 1)),
        nondet_word() != 0, nondet_word() != 0};

    return word;
}

static bool same_state_and_flags(wr_handle_word one, wr_handle_word other)
{
    return one.state == other.state && one.in_ring == other.in_ring && one.waiters == other.waiters;
}

static void check_handle(void)
{
    const uint64_t packed = nondet_word();
    const wr_handle_word word = any_handle();
    const wr_handle_word back = wr_unpack_handle(wr_pack_handle(word));

    CHECK(wr_pack_handle(wr_unpack_handle(packed)) == (packed & HANDLE_BITS),
          "stored handle round trip");
    CHECK(same_state_and_flags(back, word), "handle round trip");
    CHECK(back.generation == (word.generation & WR_MAX_GENERATION), "generation round trip");
    PROBE("handle");
}

/* So a sleeper can miss a change only if the handle is reused a multiple of 2^27 times meanwhile.
 */
static void check_handle_futex(void)
{
    const uint64_t watched = (UINT64_C(1) << 27) - 1;
    const wr_handle_word one = any_handle();
    const wr_handle_word other = any_handle();

    if (futex_half(wr_pack_handle(one)) == futex_half(wr_pack_handle(other))) {
        CHECK(same_state_and_flags(one, other), "a futex sees a handle's state and flags");
        CHECK((one.generation & watched) == (other.generation & watched),
              "a futex sees a generation's low 27 bits");
        PROBE("handle futex");
    }
}

static wr_lock_word any_lock(void)
{
    const wr_lock_word word = {futex_half(nondet_word()), nondet_word() != 0, nondet_word() != 0,
                               nondet_word() != 0, nondet_word() != 0};

    return word;
}

static bool same_lock_flags(wr_lock_word one, wr_lock_word other)
{
    return one.exclusive == other.exclusive && one.waiters == other.waiters &&
           one.reserved == other.reserved && one.draining == other.draining;
}

static void check_lock(void)
{
    const uint64_t packed = nondet_word();
    const wr_lock_word word = any_lock();
    const wr_lock_word back = wr_unpack_lock(wr_pack_lock(word));
    const wr_lock_word zeroed = wr_unpack_lock(0);

    CHECK(wr_pack_lock(wr_unpack_lock(packed)) == (packed & LOCK_BITS), "stored lock round trip");
    CHECK(back.sharers == word.sharers && same_lock_flags(back, word), "lock round trip");
    CHECK(same_lock_flags(wr_unpack_lock(futex_half(wr_pack_lock(word))), word),
          "a futex sees a lock's flags");
    CHECK(zeroed.sharers == 0 && !zeroed.exclusive && !zeroed.waiters && !zeroed.reserved &&
              !zeroed.draining,
          "a zeroed lock is free");
    PROBE("lock");
}

static void check_reference(void)
{
    const uint32_t handle = futex_half(nondet_word());
    const uint64_t generation = nondet_word();

    if (handle < WR_MAX_HANDLES) {
        const uint64_t ref = wr_pack_ref(handle, generation);

        CHECK(ref != 0, "a reference is never 0");
        CHECK(wr_ref_handle(ref) == handle, "reference keeps its handle");
        CHECK(wr_ref_generation(ref) == (generation & WR_MAX_GENERATION),
              "reference keeps its generation");
        PROBE("reference");
    }
}

int main(void)
{
    check_header();
    check_handle();
    check_handle_futex();
    check_lock();
    check_reference();
    return 0;
}
