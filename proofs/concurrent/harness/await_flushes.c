/* Entering a flush, waiting for a file's, or asking what is on record. Relacy has settling. */
#include "../environment/contracts.h"
#include "../model/registry.h"
#include "pool/flushes.h"

static void check_await(void)
{
    const wr_file file = any_up_to(FILES - 1);
    bool sound = true;

    if (!wr_await_flushes_of(&backend, own_call(), file)) {
        CHECK(abandoned || spin_abandoned, "the wait for flushes fails only if it is abandoned");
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

static void check_enter(void)
{
    const uint32_t handle = backend.aio.handed_out->handle;
    const uint64_t ref = wr_pack_ref(handle, wr_unpack_handle(shared.handle[handle]).generation);
    const uint8_t identity = nondet_byte();
    bool sound = true;

    if (!wr_lock_flushes(&backend, own_call())) {
        CHECK(spin_abandoned, "the wait for flushes fails only if it is abandoned");
        return;
    }
    wr_enter_flush(&backend, ref, identity, 0);
    CHECK(HAS(walk_registry(&sound), handle) && handles[handle].flushes &&
              registry_records[handle].ref == ref && registry_records[handle].identity == identity,
          "a flush is entered");
    PROBE("a flush is entered");
}

int main(void)
{
    const bool awaits = nondet_bool();
    const bool enters = nondet_bool();
    const contract call = awaits ? AWAITS_FLUSHES : enters ? ENTERS_FLUSH : NEVER_BLOCKS;

    enter(call);
    if (awaits) {
        check_await();
    } else if (enters) {
        check_enter();
    } else {
        int loss = -1;

        CHECK(wr_known_loss(&backend, own_call(), nondet_byte(), nondet_byte(), &loss) ==
                  !spin_abandoned,
              "the wait for flushes fails only if it is abandoned");
        CHECK(loss >= 0 && loss <= WR_LARGEST_ERRNO, "a loss is an errno");
        if (loss != 0) {
            PROBE("a loss is on record");
        }
    }
    leave(call);
}
