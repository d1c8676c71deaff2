/* The host drops a pin, or tries to drop another backend's, a stream's, or one that it needs. */
#include "../environment/contracts.h"

static void check_refusal(wr_buffer buffer, uint64_t state)
{
    CHECK(me.last_word == NULL && (buffer >= BUFFERS || shared.state[buffer] == state),
          "an unpin that is refused touches no header");
    if (host_has_pinned(buffer)) {
        PROBE("a claim or a lock keeps its pin");
    } else if (buffer < BUFFERS && me.pins[buffer] > 0) {
        PROBE("a stream keeps its pin");
    } else if (buffer < BUFFERS && backend.pins > 0 && wr_unpack_header(state).pins > 0) {
        PROBE("another backend keeps its pin, although this one has pins too");
    }
}

int main(void)
{
    const wr_buffer buffer = nondet_uint32();

    enter(NEVER_BLOCKS);
    const bool allowed =
        buffer < BUFFERS && me.hosts_pins[buffer] > HAS(me.claims | me.locks, buffer);
    const uint64_t state = buffer < BUFFERS ? shared.state[buffer] : 0;
    const wr_status status = wr_unpin_buffer(&backend, buffer);

    CHECK((status == WR_OK) == allowed, "unpinning is refused exactly when it is misused");
    if (status == WR_OK) {
        expected_pins[buffer]--;
        PROBE("a pin is dropped");
    } else {
        check_refusal(buffer, state);
    }
    CHECK(pins_are_listed(), "the backend lists its pins");
    leave(NEVER_BLOCKS);
}
