#include "successor.h"

#include "contents.h"
#include "host.h"
#include "scheduler.h"

#define INHERITED_FEATURES                                                                         \
    (SIM_WRITES | SIM_SEGMENTS | SIM_DIRECT | SIM_WRITE_BACK | SIM_SHARED_FILES | SIM_SUCCESSOR)

static bool recovered;

/*
 * A process that dies between taking an error and acting on it takes the only report with it, and
 * docs/soundness.md says so. Such a page is left to leave the cache by itself.
 */
static void excuse_spent_errors(void)
{
    for (sim_inode inode = 0; inode < SIM_SCRATCH_INODE; inode++) {
        if (sim_error_is_spent(inode)) {
            sim_drop_clean_pages(inode);
        }
    }
}

void sim_clear_for_successor(sim_random *random)
{
    const bool killed = sim.killed != SIM_NOBODY;
    const bool still_failing = sim_one_in(random, 4);

    sim_abandon_rings();
    sim_abandon_guard();
    sim.features &= INHERITED_FEATURES | (still_failing ? SIM_FAILED_SYNCS : 0);
    if (killed) {
        sim.features &= ~SIM_WRITE_BACK;
        excuse_spent_errors();
    }
    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        sim_close_all(actor);
        sim.backends[actor] = NULL;
    }
    sim.shape.backends = 1;
    sim.generation++;
    sim.log = NULL;
    sim.killed = SIM_NOBODY;
    sim.poisoned = false;
    sim.abandoned = false;
    sim_scheduler_reset();
    sim_monitor_reset();
    sim_memory_reset();
    sim_events_reset();
    sim_storage_reset();
    sim_versions_outlive_pool();
    sim_hosts_reset(random);
}

static void rewrite(sim_host *host, wr_buffer buffer, bool anew)
{
    const wr_tag tag = sim_header_tag(buffer);

    sim_expect(wr_lock_buffer(host->backend, buffer, WR_LOCK_EXCLUSIVE), WR_OK, "wr_lock_buffer");
    sim_expect(wr_mark_dirty(host->backend, buffer, 0), WR_OK, "wr_mark_dirty");
    if (anew) {
        sim_change_page(buffer, 0);
    } else {
        sim_make_page(sim_frame_of(buffer), tag.file, tag.block,
                      sim_latest_version(tag.file, tag.block));
    }
    sim_expect(wr_unlock_buffer(host->backend, buffer), WR_OK, "wr_unlock_buffer");
}

static wr_status recover_block(sim_host *host, wr_file file, wr_block block)
{
    const bool anew = sim_one_in(&host->random, 4);
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_read_buffer, host->backend, file, block, &buffer);
    if (status != WR_OK) {
        return status;
    }
    if (anew || (sim_is_owed(file, block) && !sim_is_latest(sim_frame_of(buffer), file, block))) {
        rewrite(host, buffer, anew);
    }
    return wr_unpin_buffer(host->backend, buffer);
}

static wr_status recover(sim_host *host)
{
    wr_status status = WR_OK;

    for (wr_file file = 0; file < sim.shape.files && status == WR_OK; file++) {
        for (wr_block block = 0; block < sim.shape.file_blocks && status == WR_OK; block++) {
            status = recover_block(host, file, block);
        }
    }
    const sim_promise promise = sim_promise_everything();
    const uint64_t began = sim.steps;

    if (status == WR_OK) {
        SIM_CALL(host, SIM_OUTLASTS_DEADLINE, status =, wr_checkpoint, host->backend, NULL);
    }
    if (status == WR_OK) {
        sim_check_checkpoint(&promise, began);
    }
    return status;
}

void sim_successor_program(sim_actor actor)
{
    sim_host *host = sim_host_of(actor);
    const wr_status status = recover(host);

    recovered = status == WR_OK;
    if (!recovered) {
        sim_expect(status, WR_ERR_SYNC, "recovery");
        sim_check_cause(host, status);
    }
    sim_leave(host);
}

bool sim_has_recovered(void)
{
    return recovered;
}
