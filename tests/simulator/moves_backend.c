/* Moves on the backend itself: batches, references, detaching, and calls to be refused. */
#include "host.h"

void sim_end_batch(sim_host *host)
{
    wr_status status = WR_OK;

    if (host->in_batch) {
        host->in_batch = false;
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_end_batch, host->backend);
        sim_expect(status, WR_OK, "wr_end_batch");
    }
}

void sim_move_batch(sim_host *host)
{
    wr_status status = WR_OK;

    if (!host->in_batch) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_begin_batch, host->backend);
        sim_expect(status, WR_OK, "wr_begin_batch");
        host->in_batch = true;
    } else if (sim_one_in(&host->random, 2)) {
        /* It must leave nothing staged, like a call outside a batch. */
        host->in_batch = false;
        SIM_CALL(host, SIM_NEVER_SLEEPS, (void), wr_submit_staged, host->backend);
        host->in_batch = true;
    } else {
        sim_end_batch(host);
    }
}

void sim_move_ref(sim_host *host)
{
    const wr_wait_ref ref = sim_any_ref(host);
    const bool finished_before = sim_ref_is_finished(ref.value);
    wr_status status = WR_OK;
    bool finished = true;

    if (sim_one_in(&host->random, 3)) {
        /* Polling alone must be enough to finish an IO. */
        for (const bool persist = sim_one_in(&host->random, 2);; wr_os_back_off(0)) {
            SIM_CALL(host, SIM_NEVER_SLEEPS, finished =, wr_poll_ref, host->backend, ref);
            if (finished && sim.poisoned) {
                return;
            }
            if (finished || !persist) {
                break;
            }
        }
    } else {
        SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_wait_on_ref, host->backend, ref);
        if (sim_gave_up(host, status)) {
            return;
        }
        sim_expect(status, WR_OK, "wr_wait_on_ref");
    }
    SIM_REQUIRE(finished ? sim_ref_is_finished(ref.value) : !finished_before, SIM_WRONG_ANSWER,
                "the IO of handle %u is wrongly called %s", wr_ref_handle(ref.value),
                finished ? "finished" : "unfinished");
}

void sim_check_slots_are_full(void)
{
    const wr_hooks hooks = sim_hooks_of(sim_host_of(0));
    wr_backend *backend = NULL;

    sim_expect(wr_backend_attach(sim.pool, &hooks, &backend, NULL), WR_ERR_LIMIT,
               "attaching one backend too many");
}

/* A scan for a free slot can miss one that is freed behind it, so a refusal is tried again. */
void sim_attach(sim_actor actor)
{
    sim_host *host = sim_host_of(actor);
    const wr_hooks hooks = sim_hooks_of(host);
    wr_backend *backend = NULL;
    wr_status status = WR_OK;

    do {
        status = wr_backend_attach(sim.pool, &hooks, &backend, NULL);
    } while (sim.current != SIM_NOBODY &&
             (status == WR_ERR_LIMIT || (status == WR_ERR_SYSTEM && sim_has(SIM_REFUSED_SUBMITS))));
    if (!sim_gave_up(host, status)) {
        sim_expect(status, WR_OK, "wr_backend_attach");
    }
    sim.backends[actor] = backend;
    host->backend = backend;
}

static wr_status detach(sim_host *host)
{
    sim_host_call(host, "wr_backend_detach", SIM_OUTLASTS_DEADLINE);
    const wr_status status = wr_backend_detach(host->backend);

    if (status == WR_OK) {
        sim.backends[host->actor] = NULL;
        host->backend = NULL;
        host->in_batch = false;
        host->deadline = WR_NO_DEADLINE;
        host->ring = NULL;
        host->transferring = false;
    }
    sim_monitor_return(host->in_batch);
    return status;
}

void sim_leave(sim_host *host)
{
    sim_end_claims(host);
    sim_end_locks(host);
    sim_end_write_stream(host);
    for (uint32_t i = 0; i < SIM_MAX_STREAMS; i++) {
        sim_end_stream(&host->streams[i]);
    }
    for (uint32_t i = 0; i < SIM_MAX_RANGES; i++) {
        sim_drop_range(host, &host->ranges[i]);
    }
    while (host->pin_count > 0) {
        sim_drop_pin(host, 0);
    }
    sim_expect(detach(host), WR_OK, "wr_backend_detach");
    /* Poison may have left IO in the ring, and the simulated kernel looks descriptors up late. */
    for (wr_file file = 0; file < sim.shape.files && !sim.poisoned; file++) {
        sim_close_file(host->actor, file);
    }
}

void sim_move_reattach(sim_host *host)
{
    sim_leave(host);
    sim_host_call(host, "wr_backend_attach", SIM_NEVER_SLEEPS);

    sim_attach(host->actor);
    sim_monitor_return(false);
}

/* An IO that was in flight throughout must be listed. */
static void check_listing(sim_host *host)
{
    const wr_wait_ref ref = sim_any_ref(host);
    wr_io_info ios[SIM_MAX_BACKENDS * SIM_MAX_DEPTH];
    uint32_t count = 0;
    bool listed = false;

    SIM_CALL(host, SIM_NEVER_SLEEPS, count =, wr_pool_ios, sim.pool, ios, sizeof ios / sizeof *ios);
    for (uint32_t i = 0; i < count; i++) {
        listed |= ios[i].ref.value == ref.value;
    }
    SIM_REQUIRE(listed || sim_ref_is_finished(ref.value), SIM_STATISTICS,
                "the listing leaves out the IO of handle %u", wr_ref_handle(ref.value));
}

void sim_move_inspect(sim_host *host)
{
    wr_stats stats = {.size = sizeof stats};
    wr_census census = {.size = sizeof census};
    const sim_tally before = sim_totals;

    SIM_CALL(host, SIM_NEVER_SLEEPS, (void), wr_pool_stats, sim.pool, &stats);
    SIM_REQUIRE(stats.hits + stats.joins + stats.reads >= before.deliveries &&
                    stats.blocks_read >= before.pages_read && stats.ios >= before.reads_finished,
                SIM_STATISTICS, "the statistics lag behind what backends have been given");
    SIM_CALL(host, SIM_NEVER_SLEEPS, (void), wr_pool_census, sim.pool, &census);
    SIM_REQUIRE(census.backends > 0 && census.pinned >= (host->pin_count > 0) &&
                    census.in_progress >= host->claims,
                SIM_STATISTICS, "the census leaves out what backend %u holds", host->actor);
    check_listing(host);
}

static void misuse_arguments(sim_host *host)
{
    wr_backend *backend = host->backend;
    const wr_file no_file = sim_no_file();
    const wr_wait_ref no_ref = {wr_pack_ref(sim.shape.backends * sim.shape.depth, 1)};
    wr_buffer buffer = 0;
    wr_transfer transfer = {0};
    wr_read read;

    sim_expect(wr_pin_buffer(backend, no_file, 0, &buffer), WR_ERR_ARGUMENT, "pinning in no file");
    sim_expect(wr_pin_buffer(backend, 0, WR_NO_BLOCK, &buffer), WR_ERR_ARGUMENT,
               "pinning no block");
    sim_expect(wr_pin_read_buffers(backend, &read, 0, 0, 0), WR_ERR_ARGUMENT, "an empty range");
    sim_expect(wr_unpin_buffer(backend, sim.shape.buffers), WR_ERR_ARGUMENT, "unpinning no buffer");
    sim_expect(wr_terminate_buffer_io(backend, sim.shape.buffers, 0), WR_ERR_ARGUMENT,
               "terminating on no buffer");
    sim_expect(wr_release_file(backend, no_file), WR_ERR_ARGUMENT, "releasing no file");
    sim_expect(wr_invalidate_file(backend, no_file), WR_ERR_ARGUMENT, "invalidating no file");
    sim_expect(wr_unlock_buffer(backend, sim.shape.buffers), WR_ERR_STATE, "unlocking no buffer");
    sim_expect(wr_mark_dirty(backend, sim.shape.buffers, 0), WR_ERR_STATE, "dirtying no buffer");
    sim_expect(wr_invalidate_range(backend, no_file, 0, 1), WR_ERR_ARGUMENT, "a range of no file");
    sim_expect(wr_forget_file(backend, no_file), WR_ERR_ARGUMENT, "forgetting no file");
    sim_expect(wr_extend_file(backend, no_file, 0, 1), WR_ERR_ARGUMENT, "extending no file");
    sim_expect(wr_start_transfer(backend, &transfer), WR_ERR_ARGUMENT, "a transfer of nothing");
    sim_expect(wr_wait_transfer(backend, &transfer), WR_ERR_STATE, "a transfer never started");
    sim_expect(wr_wait_on_ref(backend, no_ref), WR_ERR_ARGUMENT, "waiting on no handle");
}

static void misuse_pin(sim_host *host, const sim_pin *pin)
{
    wr_backend *backend = host->backend;
    wr_start_result result = WR_READY_FOR_IO;
    bool claimed = false;

    for (uint32_t i = 0; i < host->pin_count; i++) {
        claimed |= host->pins[i].claimed && host->pins[i].buffer == pin->buffer;
    }
    sim_expect(wr_start_buffer_io(backend, pin->buffer, 0x80, NULL, &result), WR_ERR_ARGUMENT,
               "an unknown flag");
    sim_expect(wr_lock_buffer(backend, pin->buffer, 0x80), WR_ERR_ARGUMENT, "an unknown mode");
    sim_expect(wr_terminate_buffer_io(backend, pin->buffer, SIM_BLOCK_SIZE + 1),
               claimed ? WR_ERR_ARGUMENT : WR_ERR_STATE, "terminating wrongly");
    if (claimed && backend->pins == host->claims) {
        sim_expect(wr_unpin_buffer(backend, pin->buffer), WR_ERR_STATE, "unpinning under a claim");
    }
    sim_expect(detach(host), WR_ERR_STATE, "detaching with a pin");
}

void sim_move_misuse(sim_host *host)
{
    wr_backend *backend = host->backend;

    misuse_arguments(host);
    sim_expect(host->in_batch ? wr_begin_batch(backend) : wr_end_batch(backend), WR_ERR_STATE,
               "an unmatched batch");
    if (!sim_has(SIM_KILL)) {
        sim_expect(wr_pool_destroy(sim.pool, NULL), WR_ERR_STATE, "destroying a pool in use");
    }
    if (host->pin_count > 0) {
        misuse_pin(host, &host->pins[sim_below(&host->random, host->pin_count)]);
    } else if (backend->pins == 0) {
        sim_expect(wr_unpin_buffer(backend, 0), WR_ERR_STATE, "unpinning without a pin");
    }
}
