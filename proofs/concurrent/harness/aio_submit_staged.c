/* Defining, staging and submitting, with a method that takes all, some or none of the IO. */
#include "../environment/contracts.h"

static void check_define(void)
{
    uint32_t buffers[COMBINE];
    const uint32_t count = 1 + any_up_to(COMBINE - 1);
    const uint32_t handle = backend.aio.handed_out->handle;
    const uint8_t i = any_up_to((uint8_t)count - 1);

    for (uint32_t k = 0; k < COMBINE; k++) {
        buffers[k] = nondet_uint32();
    }
    const wr_io_subject subject = {(wr_target_kind)any_up_to(WR_TARGET_OUTCOME), buffers, count,
                                   nondet_uint32(), nondet_word()};

    handles[handle].flushes = nondet_bool();
    backend.aio.losses_known = nondet_byte();
    const uint64_t ref = wr_aio_define(&backend.aio, subject);

    CHECK(!handles[handle].flushes, "an IO is no flush until it is entered as one");
    CHECK(handles[handle].losses == backend.aio.losses_known,
          "a defined IO has its issuer's count of losses");
    CHECK(handles[handle].kind == subject.kind && handles[handle].target_count == count &&
              targets[handle * COMBINE + i] == buffers[i],
          "a defined IO has its targets");
    CHECK(ref != WR_NO_REF && wr_ref_handle(ref) == handle && ref_was_published(ref) &&
              !ref_has_finished(ref),
          "a defined IO's reference is live");
    PROBE("an IO is defined");
}

int main(void)
{
    const uint8_t choice = any_up_to(3);
    const contract call = choice == 0   ? DEFINE
                          : choice == 1 ? STAGE
                          : choice == 2 ? RUN_INLINE
                                        : SUBMITS;

    enter(call);
    const uint32_t unsubmitted = backend.aio.staged_count + me.defined;

    if (choice == 0) {
        check_define();
    } else if (choice == 1) {
        wr_aio_stage(&backend.aio);
    } else if (choice == 2) {
        const wr_inline_result result = wr_aio_run_inline(&backend.aio);

        CHECK(handed_over == 0 && result.io.bytes == last_result.io.bytes &&
                  result.io.error == last_result.io.error &&
                  result.rejection == last_result.rejection,
              "a waiter's own IO is done inline");
        PROBE("an IO is run inline");
    } else {
        wr_aio_submit_staged(&backend.aio);
    }
    CHECK(handed_over + completions + backend.aio.staged_count == unsubmitted,
          "each IO is taken by the method, done inline or still staged");
    if (handed_over > 0 && completions > 0 && HAS_WOKEN) {
        PROBE("the method takes part of a batch, and a sleeper is woken");
    }
    leave(call);
}
