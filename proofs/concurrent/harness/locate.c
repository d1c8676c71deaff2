/* Asking the host where blocks are, or remembering it. */
#include "pool/locate.h"

#include "../environment/contracts.h"

static void check_located(wr_io_op op, wr_file file, wr_extent extent)
{
    CHECK(op == WR_OP_READ || host_was_asked, "only a read reuses an answer");
    CHECK(!host_was_asked ||
              (last_admission.made && last_admission.status == WR_OK && last_admission.op == op &&
               last_admission.file == file && last_admission.fd == extent.fd),
          "a descriptor is admitted before it is used");
    if (backend.aio.staged_count > 0) {
        PROBE("an answer is reused in a batch");
    }
}

int main(void)
{
    const wr_io_op op = nondet_bool() ? WR_OP_READ : WR_OP_WRITE;
    const wr_file file = any_up_to(FILES - 1);
    const wr_block block = nondet_word();
    const uint32_t count = 1U + nondet_byte();
    wr_extent extent;

    enter(ASKS_HOST);
    any_host();
    const wr_status status = wr_locate(&backend, own_call(), op, file, block, count, &extent,
                                       nondet_bool() ? &backend.error : NULL);

    if (status == WR_OK) {
        CHECK(is_located(file, block, count, &extent) && extent.blocks >= 1 &&
                  extent.blocks <= COMBINE,
              "a read is of the place that the host named");
        check_located(op, file, extent);
    } else if (last_admission.made) {
        CHECK(status == last_admission.status, "a descriptor's refusal is reported");
        PROBE("the descriptor is refused");
    } else {
        CHECK(status == WR_ERR_LOCATE || status == WR_ERR_END_OF_FILE,
              "a block that cannot be located is the hook's error, or past any file's end");
        PROBE("the hook fails");
    }
    CHECK(remembers_a_sound_location(), "only a sound location is remembered");
    leave(ASKS_HOST);
}
