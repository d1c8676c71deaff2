/* StartBufferIO for the host: any flags, with or without a place for a reference. */
#include "../environment/contracts.h"

static wr_buffer named;

void block_was_located(wr_io_op op, wr_file file, wr_block block, const wr_extent *extent)
{
    (void)extent;
    CHECK(op == WR_OP_WRITE && HAS(me.locks, named) && file == FILE_OF(named) &&
              block == BLOCK_OF(named),
          "only a locked page's own block is located, for the host's write");
}

static void check_outcome(wr_buffer buffer, uint32_t flags, const wr_wait_ref *ref,
                          wr_start_result result)
{
    const uint32_t seen = FLAGS_OF(me.seen_state[buffer]);
    const bool output = (flags & WR_IO_OUTPUT) != 0;
    const bool busy = (seen & WR_FLAG_IN_PROGRESS) != 0;
    const bool joined = result == WR_IN_PROGRESS && ref != NULL && (seen & WR_FLAG_PUBLISHED) != 0;

    if (result == WR_READY_FOR_IO) {
        CHECK(!HAS(expected_claims, buffer) && output == ((seen & WR_FLAG_DIRTY) != 0),
              "READY is a new claim, for output exactly if the page is dirty");
        expected_claims |= ONLY(buffer);
        if (output) {
            PROBE("the buffer is claimed for output");
        } else {
            PROBE("the buffer is claimed for input");
        }
    } else if (result == WR_ALREADY_DONE) {
        CHECK(!busy && (output ? (seen & WR_FLAG_DIRTY) == 0 : (seen & WR_FLAG_VALID) != 0),
              "ALREADY_DONE is for a buffer that needs no IO");
        PROBE("it is already done");
    } else {
        CHECK(result == WR_IN_PROGRESS && busy && (joined || (flags & WR_IO_WAIT) == 0),
              "IN_PROGRESS is for a busy buffer, and for a waiting caller only a join");
    }
    CHECK(ref == NULL || ref->value == (joined ? me.seen_ref[buffer] : WR_NO_REF),
          "a join carries the live reference, and nothing else carries one (B19)");
    if (joined) {
        PROBE("it joins");
    }
}

int main(void)
{
    const uint32_t flags = nondet_uint32();
    const contract call = (flags & WR_IO_WAIT) != 0     ? MAY_WAIT_ON_CLAIMS
                          : (flags & WR_IO_OUTPUT) != 0 ? ASKS_HOST
                                                        : NEVER_BLOCKS;
    wr_wait_ref place = {nondet_word()};
    wr_wait_ref *ref = nondet_bool() ? &place : NULL;
    wr_start_result result = WR_READY_FOR_IO;

    enter(call);
    const wr_buffer buffer = named = nondet_uint32();
    const bool allowed = host_has_pinned(buffer) && (flags & ~(WR_IO_OUTPUT | WR_IO_WAIT)) == 0 &&
                         ((flags & WR_IO_WAIT) == 0 || me.claims == 0);
    const uint8_t change =
        allowed && HAS(me.locks, buffer) ? listed_lock(buffer).change : WR_CHANGE_NONE;
    const wr_status status = wr_start_buffer_io(&backend, buffer, flags, ref, &result);
    const bool unlogged =
        change == WR_CHANGE_OPEN ? shared.log_hooks || shared.had_log : change != WR_CHANGE_NONE;
    const bool needs_lock =
        allowed && (flags & WR_IO_OUTPUT) != 0 && (!HAS(me.locks, buffer) || unlogged) &&
        (FLAGS_OF(me.seen_state[buffer]) & (WR_FLAG_DIRTY | WR_FLAG_IN_PROGRESS)) == WR_FLAG_DIRTY;

    CHECK(!unlogged || me.output_claims == 0,
          "a host claims no page whose change awaits its record");
    const bool claimant_may_be_dead =
        shared.poisoned && status == WR_ERR_POISONED &&
        (FLAGS_OF(me.seen_state[buffer % BUFFERS]) & WR_FLAG_IN_PROGRESS) != 0;

    CHECK(abandoned || spin_abandoned || claimant_may_be_dead
              ? reports_abandonment(status)
              : (status == WR_OK) == (allowed && !needs_lock),
          "a start is refused exactly when it is misused");
    CHECK(ref == NULL || reference_waits == 0, "a start that can join waits for no IO (B15)");
    if (status == WR_OK) {
        check_outcome(buffer, flags, ref, result);
    } else {
        CHECK(ref == NULL || ref->value == WR_NO_REF, "a refused start gives no reference");
        PROBE("the call is refused");
    }
    leave(call);
}
