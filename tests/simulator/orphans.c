/* Writes that a killed engine has left in its rings. They land when they please. */
#include <inttypes.h>

#include "contents.h"
#include "kernel.h"
#include "versions.h"

enum {
    MOST_ORPHANS = SIM_MAX_BACKENDS * SIM_MAX_DEPTH * SIM_MAX_COMBINE
};

typedef struct orphan {
    wr_file file;
    wr_block block;
    uint32_t version;
} orphan;

static orphan orphans[MOST_ORPHANS];
static uint32_t orphan_count;
static uint32_t slowness;

void sim_orphans_reset(void)
{
    orphan_count = 0;
}

void sim_adopt_orphan(const sim_request *request)
{
    const wr_file file = sim_file_behind(request->issuer, request->fd);
    wr_block block = sim_block_at(request->offset);

    if (request->op != WR_OP_WRITE || file == WR_NO_FILE) {
        return;
    }
    slowness = 4U << sim_below(&sim.faults, 8);
    for (uint32_t i = 0; i < request->piece_count; i++) {
        for (size_t left = request->pieces[i].iov_len / SIM_BLOCK_SIZE; left > 0; left--, block++) {
            orphans[orphan_count++] = (orphan){file, block, sim_latest_version(file, block)};
        }
    }
}

bool sim_has_orphans(void)
{
    return orphan_count > 0;
}

void sim_orphan_step(void)
{
    if (!sim_one_in(&sim.faults, slowness)) {
        return;
    }
    const uint32_t index = sim_below(&sim.faults, orphan_count);
    const orphan late = orphans[index];
    const uint32_t present = sim_cached_version(late.file, late.block);

    orphans[index] = orphans[--orphan_count];
    SIM_REQUIRE(present == SIM_HOLE || present <= late.version, SIM_LATE_WRITE,
                "a killed engine's write of block %" PRIu64 " of file %u lands on its successor's",
                late.block, late.file);
    sim_store_page(sim_inode_of(late.file, late.block), (uint32_t)late.block, late.version);
}
