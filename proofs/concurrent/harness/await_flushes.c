/* Waiting for a file's flushes, or asking what is on record. Relacy has the settling of two. */
#include "../environment/contracts.h"
#include "../model/registry.h"
#include "buffer/flushes.h"

static void check_await(void)
{
    const wr_file file = any_up_to(FILES - 1);
    bool sound = true;

    if (!wr_await_flushes_of(&backend, file)) {
        CHECK(abandoned || shared.poisoned, "the wait for flushes fails only if it is abandoned");
        return;
    }
    const set listed = walk_registry(&sound);

    CHECK(!abandoned, "an abandoned wait is reported as one");
    for (uint32_t i = 0; i < HANDLES; i++) {
        CHECK(!HAS(listed, i) || registry_records[i].file != file ||
                  registry_records[i].ticket > tickets_at_first_lock,
              "each earlier flush of the file has ended");
    }
    if (reference_waits > 0) {
        PROBE("a flush is waited for");
    }
}

int main(void)
{
    const bool awaits = nondet_bool();
    const contract call = awaits ? AWAITS_FLUSHES : NEVER_BLOCKS;

    enter(call);
    if (awaits) {
        check_await();
    } else {
        const int loss = wr_known_loss(&backend, nondet_byte(), nondet_byte());

        CHECK(loss >= 0 && loss <= WR_LARGEST_ERRNO, "a loss is an errno");
        if (loss != 0) {
            PROBE("a loss is on record");
        }
    }
    leave(call);
}
