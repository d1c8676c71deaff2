/* Moves on whole files and ranges of them. */
#include "contents.h"
#include "host.h"
#include "scheduler.h"

void sim_release_file(sim_host *host, wr_file file)
{
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_OUTLASTS_DEADLINE, status =, wr_release_file, host->backend, file);
    if (!sim_gave_up(host, status)) {
        sim_expect(status, WR_OK, "wr_release_file");
        sim_close_file(host->actor, file);
    }
}

void sim_move_release_file(sim_host *host)
{
    sim_release_file(host, sim_below(&host->random, sim.shape.files));
}

/* Short ranges are looked up, and long ones found by visiting every buffer. */
static wr_status invalidate_by_ranges(sim_host *host, wr_file file)
{
    const uint64_t length = sim_between(&host->random, 1, 3);
    wr_status status = WR_OK;

    for (wr_block first = 0; first <= sim.shape.file_blocks && status == WR_OK; first += length) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_invalidate_range, host->backend, file, first,
                 length);
    }
    return status;
}

void sim_move_invalidate(sim_host *host)
{
    const wr_file file = sim_below(&host->random, sim.shape.files);
    wr_status status = WR_OK;

    sim_change_file(file);
    const uint32_t version = sim_file_version(file);

    if (sim_has(SIM_OUTDATING) && sim_one_in(&host->random, 2)) {
        status = invalidate_by_ranges(host, file);
    } else {
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_invalidate_file, host->backend, file);
    }
    if (!sim_gave_up(host, status)) {
        sim_expect(status, WR_OK, "invalidating");
        sim_note_invalidated(file, version);
    }
}

static void invalidate_if_clean(sim_host *host, wr_file file)
{
    wr_status status = WR_OK;

    if (sim_pause_changes(file)) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_invalidate_file, host->backend, file);
        sim_expect(status, status == WR_ERR_STATE ? status : WR_OK, "wr_invalidate_file");
        sim_resume_changes(file);
    }
}

/* The file has not changed, so this is harmless as long as it spares the dirty pages. */
void sim_move_invalidate_clean(sim_host *host)
{
    const sim_wish wish = sim_any_wish(host);
    const uint64_t count = sim_between(&host->random, 1, 3);
    wr_status status = WR_OK;

    if (!sim.options.small && sim_one_in(&host->random, 3)) {
        invalidate_if_clean(host, wish.file);
        return;
    }
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_invalidate_range, host->backend, wish.file,
             wish.block, count);
    if (status == WR_ERR_STATE) {
        const wr_error *error = wr_last_error(host->backend);

        SIM_REQUIRE(error->file == wish.file && error->block - wish.block < count, SIM_WRONG_ERROR,
                    "a range is refused for a page outside it");
    } else if (!sim_gave_up(host, status)) {
        sim_expect(status, WR_OK, "wr_invalidate_range");
    }
}

/* False if the pool is poisoned. */
static bool discard_pages(sim_host *host, wr_file file, wr_block first, bool forgetting)
{
    wr_status status = WR_ERR_TIMEOUT;

    while (status == WR_ERR_TIMEOUT) {
        if (forgetting) {
            SIM_CALL(host, SIM_OUTLASTS_DEADLINE, status =, wr_forget_file, host->backend, file);
        } else {
            SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_truncate_file, host->backend, file, first);
        }
        if (sim_gave_up(host, status)) {
            sim_set_deadline(host, WR_NO_DEADLINE);
        } else {
            sim_expect(status, WR_OK, "truncating or forgetting");
        }
    }
    return status == WR_OK;
}

void sim_move_truncate(sim_host *host)
{
    const bool forgetting = sim_one_in(&host->random, 4);
    const sim_wish wish = sim_any_wish(host);
    const wr_block first = forgetting ? 0 : wish.block;

    sim_end_claims(host);
    if (forgetting) {
        sim_end_locks(host);
    }
    if (sim_begin_truncation(wish.file, first, forgetting) &&
        discard_pages(host, wish.file, first, forgetting)) {
        sim_shorten_file(wish.file);
        if (discard_pages(host, wish.file, first, false)) {
            sim_end_truncation(wish.file);
        }
    }
}

void sim_move_extend(sim_host *host)
{
    const sim_wish wish = sim_any_wish(host);
    wr_status status = WR_OK;

    if (sim_begin_change(wish.file, sim.shape.file_blocks - 1)) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_extend_file, host->backend, wish.file,
                 wish.block, sim.shape.file_blocks - wish.block);
        if (status != WR_OK) {
            sim_check_cause(host, status);
        }
        sim_end_change(wish.file);
    }
}
