/* Asking the host where a block is, or remembering it. */
#include "../environment/contracts.h"
#include "buffer/files.h"

int main(void)
{
    const wr_file file = any_up_to(FILES - 1);
    const wr_block block = nondet_word();
    wr_extent extent;

    enter(LOCATE);
    any_host();
    const wr_status status =
        wr_locate(&backend, file, block, &extent, nondet_bool() ? &backend.error : NULL);

    if (status == WR_OK) {
        CHECK(is_located(file, block, &extent) && extent.blocks >= 1 && extent.blocks <= COMBINE,
              "a read is of the place that the host named");
        if (backend.aio.staged_count > 0) {
            PROBE("an answer is reused in a batch");
        }
    } else {
        CHECK(status == WR_ERR_LOCATE || status == WR_ERR_END_OF_FILE,
              "a block that cannot be located is the hook's error, or past any file's end");
        PROBE("the hook fails");
    }
    CHECK(remembers_a_sound_location(), "only a sound location is remembered");
    leave(LOCATE);
}
