/* Waiting for an idle handle without taking it. Reclaiming one hands a transfer its result. */
#include "../environment/contracts.h"
#include "aio/transfer_state.h"

static wr_transfer transfer;

int main(void)
{
    const uint8_t handle = MY_SLOT * DEPTH;
    const wr_io_result result = {nondet_uint32(), (int)nondet_uint32(), nondet_bool()};

    enter(AWAIT_HANDLE);
    const bool busy = state_of(handle) != WR_HANDLE_IDLE;

    requests[0].transfer = busy ? &transfer : NULL;
    handles[handle].result = result;
    const bool patient = wr_aio_await_handle(&backend.aio, own_call());
    const bool returned = transfer.internal[WR_TRANSFER_STATE] != WR_TRANSFER_UNUSED;

    CHECK(patient ? backend.aio.idle_count > 0 && !abandoned : abandoned,
          "the wait ends with an idle handle, unless it is abandoned");
    CHECK(returned == (busy && state_of(handle) == WR_HANDLE_IDLE) &&
              (requests[0].transfer != NULL) == (busy && !returned),
          "a transfer is given its result once, when its handle is reclaimed");
    if (returned) {
        CHECK(transfer.done == result.bytes && transfer.internal[WR_TRANSFER_ERRNO] == result.error,
              "a transfer's result is its handle's");
        PROBE("a transfer is returned");
    }
    leave(AWAIT_HANDLE);
}
