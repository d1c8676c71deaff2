/* The calls that pin and then read, and must drop their pins at any error. */
#include "../environment/contracts.h"

static wr_read range;

void run_was_awaited(wr_run run)
{
    CHECK(run.count == 1, "wr_read_buffer waits for one block");
}

static void check_start(void)
{
    const uint32_t count = nondet_bool() ? WR_MAX_COMBINE + 1 : any_up_to(BUFFERS);

    if (wr_start_read_buffers(&backend, &range, nondet_uint32(), nondet_word(), count) != WR_OK) {
        CHECK(range.count == 0, "a range that failed has nothing to unpin");
        if (count == BUFFERS && backend.error.status == WR_OK) {
            PROBE("a range fails");
        }
        return;
    }
    CHECK(range.count == count && range.started == count, "a whole range is started");
    for (uint32_t i = 0; i < BUFFERS; i++) {
        if (i < count) {
            expected_pins[range.buffers[i]]++;
        }
    }
    PROBE("a range is started");
}

static void check_read(void)
{
    wr_buffer buffer = 0;

    if (wr_read_buffer(&backend, nondet_uint32(), nondet_word(), &buffer) == WR_OK) {
        CHECK(is_deliverable(buffer), "only a valid page is delivered");
        expected_pins[buffer]++;
        PROBE("a block is read");
    } else {
        CHECK(buffer == WR_NO_BUFFER, "a read that failed gives no buffer");
    }
}

int main(void)
{
    const bool whole_range = nondet_bool();
    const contract call = whole_range ? SEARCHES_POOL(STAGED_ANY) : MAY_WAIT_ON_CLAIMS;

    enter(call);
    if (whole_range) {
        check_start();
    } else {
        check_read();
    }
    CHECK(pins_are_listed(), "the backend lists its pins");
    leave(call);
}
