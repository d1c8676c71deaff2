#include "ending.h"

#include "host.h"
#include "log_file.h"
#include "pool/region.h"

static bool is_dirty(wr_buffer buffer)
{
    return (sim_header_word(buffer).flags & WR_FLAG_DIRTY) != 0;
}

static bool has_unflushed_records(void)
{
    return sim.log != NULL && sim_log_appended() > wr_log_durable(sim.log);
}

static void check_nothing_dropped(void)
{
    for (wr_buffer buffer = 0; buffer < sim.shape.buffers; buffer++) {
        const wr_tag tag = sim_header_tag(buffer);

        SIM_REQUIRE(!is_dirty(buffer) || sim_is_recoverable(tag.file, tag.block), SIM_LOST_UPDATE,
                    "the pool is destroyed with a change in buffer %u that no log has", buffer);
    }
    SIM_REQUIRE(!has_unflushed_records(), SIM_LOST_COMMIT,
                "the pool is destroyed with records that are not durable");
    for (wr_file file = 0; file < sim.shape.files; file++) {
        SIM_REQUIRE(!sim_has_failed_sync(file), SIM_UNREPORTED_SYNC,
                    "the pool is destroyed, and nobody has heard that a sync of file %u failed",
                    file);
    }
}

static bool has_cause(wr_status status)
{
    bool unsaved = has_unflushed_records();
    bool lost = false;

    for (wr_buffer buffer = 0; buffer < sim.shape.buffers; buffer++) {
        unsaved |= is_dirty(buffer);
    }
    for (sim_inode inode = 0; inode < SIM_INODES; inode++) {
        lost |= sim_flush_has_failed(inode);
    }
    return status == WR_ERR_STATE ? unsaved && !sim.shape.local : status == WR_ERR_SYNC && lost;
}

/* A count that is off would hide a later waiter's reservation, or slow every lock for good. */
static void check_lines_are_empty(void)
{
    const wr_seat *seats = wr_pool_at(sim.pool, sim.pool->layout.seats);

    SIM_REQUIRE(sim.pool->company.insisting.unsafe_value == 0, SIM_UNBALANCED,
                "a spin lock counts as reserved, and nobody waits");
    for (uint64_t slot = 0; slot < sim.pool->company.slots_used.unsafe_value; slot++) {
        SIM_REQUIRE(seats[slot].awaited.unsafe_value == 0, SIM_UNBALANCED,
                    "slot %u is left in the line for a lock", (unsigned)slot);
    }
}

void sim_destroy_pool(void)
{
    if (!sim.poisoned) {
        check_lines_are_empty();
    }
    const wr_status status = wr_pool_destroy(sim.pool, NULL);

    if (status != WR_OK) {
        SIM_REQUIRE(!sim.poisoned && has_cause(status), SIM_WRONG_ERROR,
                    "wr_pool_destroy returns %d without cause", status);
        wr_pool_poison(sim.pool);
        sim_expect(wr_pool_destroy(sim.pool, NULL), WR_OK, "wr_pool_destroy, after poison,");
    } else if (!sim.poisoned && !sim.shape.local && !sim_was_told()) {
        check_nothing_dropped();
    }
    SIM_REQUIRE(!sim_rings_are_busy(), SIM_STRAY_WRITE, "the pool is destroyed with IO in flight");
    SIM_REQUIRE(sim_open_rings() == 0 && sim_guard_is_closed() &&
                    (sim.poisoned || sim_events_are_closed()),
                SIM_UNBALANCED, "a ring or a descriptor is left open");
}
