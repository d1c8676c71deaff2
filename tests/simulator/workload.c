#include "workload.h"

#include <inttypes.h>

#include "host.h"
#include "scheduler.h"

static const struct {
    void (*make)(sim_host *host);
    uint64_t features; /* that it needs */
    uint32_t weight;
} moves[] = {
    {sim_move_read, 0, 4},
    {sim_move_pin, 0, 1},
    {sim_move_unpin, 0, 4},
    {sim_move_look, 0, 1},
    {sim_move_peek, 0, 4},
    {sim_move_range, SIM_RANGES, 16},
    {sim_move_claim, SIM_CLAIMS, 4},
    {sim_move_stream, SIM_STREAMS, 8},
    {sim_move_batch, SIM_BATCHES, 4},
    {sim_move_ref, SIM_REFS, 4},
    {sim_move_release_file, SIM_RELEASE_FILE, 1},
    {sim_move_invalidate, SIM_INVALIDATE, 2},
    {sim_move_reattach, SIM_REATTACH, 1},
    {sim_move_inspect, SIM_INSPECT, 1},
    {sim_move_misuse, SIM_MISUSE, 1},
    {sim_move_prefetch, SIM_PREFETCH, 3},
    {sim_move_pin_if_present, SIM_PREFETCH, 1},
    {sim_move_ring, SIM_BUFFER_RINGS, 2},
    {sim_move_deadline, SIM_DEADLINES, 4},
    {sim_move_transfer, SIM_TRANSFERS, 3},
    {sim_move_lock, SIM_WRITES, 24},
    {sim_move_own_write, SIM_WRITES | SIM_CLAIMS, 4},
    {sim_move_new_page, SIM_WRITES, 8},
    {sim_move_load, SIM_WRITES, 6},
    {sim_move_write, SIM_WRITES, 3},
    {sim_move_clean, SIM_WRITES, 2},
    {sim_move_checkpoint, SIM_WRITES, 5},
    {sim_move_write_stream, SIM_WRITES, 5},
    {sim_move_invalidate_clean, SIM_WRITES | SIM_OUTDATING, 2},
    {sim_move_truncate, SIM_WRITES | SIM_OUTDATING, 3},
    {sim_move_extend, SIM_WRITES | SIM_OUTDATING, 1},
    {sim_move_commit, SIM_OWN_LOG, 10},
    {sim_move_stray_unpin, SIM_MISUSE, 2},
    {sim_move_release_all, SIM_ERROR_PATHS, 1},
};

enum {
    MOVE_KINDS = sizeof moves / sizeof moves[0]
};

static uint32_t weights_up_to[MOVE_KINDS];

void sim_workload_reset(sim_random *random)
{
    uint32_t total = 0;

    for (uint32_t i = 0; i < MOVE_KINDS; i++) {
        if ((moves[i].features & ~sim.features) == 0) {
            const bool favoured = (moves[i].features & sim.theme & ~SIM_WRITES) != 0;

            total += moves[i].weight * sim_between(random, 1, 4) * (favoured ? 8 : 1);
        }
        weights_up_to[i] = total;
    }
}

static void check_own_pins(const sim_host *host)
{
    uint32_t counts[SIM_MAX_BUFFERS] = {0};
    const wr_backend *backend = host->backend;
    const uint32_t held = sim_count_pins(host, counts);

    SIM_REQUIRE(backend->pins == held + backend->pins_ahead, SIM_UNBALANCED,
                "backend %u has %" PRIu64 " pins, for %u held and %u of look-ahead", host->actor,
                backend->pins, held, backend->pins_ahead);
    SIM_REQUIRE(backend->pins_ahead <= sim.shape.buffers / 2 + backend->streams, SIM_UNBALANCED,
                "backend %u's look-ahead has %u pins", host->actor, backend->pins_ahead);
}

static void make_move(sim_host *host)
{
    const uint32_t drawn = sim_below(&host->random, weights_up_to[MOVE_KINDS - 1]);
    uint32_t kind = 0;

    while (drawn >= weights_up_to[kind]) {
        kind++;
    }
    host->timed_out = false;
    moves[kind].make(host);
    if (host->backend == NULL) {
        return;
    }
    if (host->timed_out && sim_has(SIM_EVENT_LOOPS) && sim_one_in(&host->random, 2)) {
        sim_run_event_loop(host);
    }
    if (host->locks > 0 && sim_one_in(&host->random, 3)) {
        sim_end_locks(host);
    }
    if (host->claims > 0 && sim_one_in(&host->random, 2)) {
        sim_end_claims(host);
    }
    check_own_pins(host);
}

void sim_random_program(sim_actor actor)
{
    sim_host *host = sim_host_of(actor);
    /* Some go idle early, while the others still need what they started. */
    const uint32_t count = sim_one_in(&host->random, 2)
                               ? sim.shape.moves
                               : sim_between(&host->random, 1, sim.shape.moves);

    for (uint32_t i = 0; i < count; i++) {
        make_move(host);
        if (host->backend == NULL) {
            return;
        }
    }
    sim_end_claims(host);
    sim_end_locks(host);
    sim_end_batch(host);
    sim_block(SIM_IDLE);
    if (actor == 0 && sim.log != NULL && sim_one_in(&host->random, 2)) {
        sim_destroy_log(host);
    }
    sim_leave(host);
}

/* wr_invalidate_file goes by these counts. */
static void check_dirty_counts(void)
{
    const wr_file_state *files = wr_pool_at(sim.pool, sim.pool->layout.files);
    uint64_t dirty[SIM_MAX_FILES] = {0};

    for (wr_buffer buffer = 0; buffer < sim.shape.buffers; buffer++) {
        if ((sim_header_word(buffer).flags & WR_FLAG_DIRTY) != 0) {
            dirty[sim_header_tag(buffer).file]++;
        }
    }
    for (wr_file file = 0; file < sim.shape.files; file++) {
        SIM_REQUIRE(files[file].dirtied.unsafe_value - files[file].cleaned.unsafe_value ==
                        dirty[file],
                    SIM_UNBALANCED, "file %u's count of dirty pages is wrong", file);
    }
}

void sim_check_balance(void)
{
    uint32_t held[SIM_MAX_BUFFERS] = {0};
    uint32_t ahead = 0;
    uint32_t unexplained = 0;
    wr_census expected = {0};
    wr_census census = {.size = sizeof census};

    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        if (sim.backends[actor] != NULL) {
            (void)sim_count_pins(sim_host_of(actor), held);
            ahead += sim.backends[actor]->pins_ahead;
            expected.backends++;
        }
    }
    for (wr_buffer buffer = 0; buffer < sim.shape.buffers; buffer++) {
        const wr_header_word word = sim_header_word(buffer);
        const bool busy = (word.flags & WR_FLAG_IN_PROGRESS) != 0;

        SIM_REQUIRE(word.pins >= held[buffer] + busy, SIM_UNBALANCED, "buffer %u has lost a pin",
                    buffer);
        SIM_REQUIRE(!busy || !sim_ref_is_finished(sim.headers[buffer].ref.unsafe_value),
                    SIM_UNBALANCED, "buffer %u is claimed, and no IO will end that", buffer);
        unexplained += word.pins - held[buffer] - busy;
        expected.valid += (word.flags & WR_FLAG_VALID) != 0;
        expected.pinned += word.pins > 0;
        expected.in_progress += busy;
        expected.dirty += (word.flags & WR_FLAG_DIRTY) != 0;
    }
    SIM_REQUIRE(unexplained == ahead, SIM_UNBALANCED, "%u pins are left for a look-ahead of %u",
                unexplained, ahead);
    check_dirty_counts();
    wr_pool_census(sim.pool, &census);
    SIM_REQUIRE(census.locked == 0, SIM_UNBALANCED, "a content lock is left");
    SIM_REQUIRE(
        census.backends == expected.backends && census.valid == expected.valid &&
            census.pinned == expected.pinned && census.in_progress == expected.in_progress &&
            census.dirty == expected.dirty &&
            (census.busy_handles <= census.in_progress || sim_has(SIM_TRANSFERS | SIM_OWN_LOG)) &&
            (census.busy_handles > 0 || census.in_progress == 0),
        SIM_STATISTICS, "the census is wrong");
}

static void check_total(const char *name, uint64_t total, uint64_t least, uint64_t most)
{
    SIM_REQUIRE(total >= least && total <= most, SIM_STATISTICS,
                "%s is %" PRIu64 ", not from %" PRIu64 " to %" PRIu64, name, total, least, most);
}

void sim_check_statistics(void)
{
    const sim_tally *real = &sim_totals;
    const bool has_rings = sim.shape.method == WR_METHOD_IO_URING && !sim_has(SIM_RINGLESS);
    wr_stats stats = {.size = sizeof stats};

    for (uint32_t handle = 0; handle < sim.shape.backends * sim.shape.depth; handle++) {
        SIM_REQUIRE(sim_handle_word(handle).state == WR_HANDLE_IDLE, SIM_UNBALANCED,
                    "handle %u is in use after every backend has detached", handle);
    }
    wr_pool_stats(sim.pool, &stats);
    check_total("hits + joins + reads", stats.hits + stats.joins + stats.reads, real->deliveries,
                real->deliveries);
    check_total("hits", stats.hits, real->sure_hits, real->deliveries);
    check_total("joins", stats.joins, real->sure_joins, real->deliveries);
    check_total("reads", stats.reads, real->sure_reads, real->pages_read);
    check_total("blocks_read", stats.blocks_read, real->pages_read, real->pages_read);
    check_total("ios", stats.ios, real->reads_finished, real->reads_finished);
    check_total("rejected", stats.rejected, real->pages_rejected, real->pages_rejected);
    check_total("dirtied", stats.dirtied, real->pages_dirtied, real->pages_dirtied);
    check_total("blocks_written", stats.blocks_written, real->pages_written, real->pages_written);
    check_total("writes", stats.writes, real->writes_finished, real->writes_finished);
    check_total("log_flushes", stats.log_flushes, real->log_flushes, real->log_flushes);
    check_total("syncs + transfers", stats.syncs + stats.transfers, real->transfers_finished,
                real->transfers_finished);
    check_total("prefetches used and wasted", stats.prefetches_used + stats.prefetches_wasted, 0,
                stats.prefetches);
    check_total("submissions", stats.submissions, real->submit_calls,
                has_rings ? real->submit_calls
                          : stats.ios + stats.writes + real->transfers_finished);
    check_total("retries", stats.retries, real->sure_retries,
                real->claims_failed + real->transfers_finished);
    check_total("io_errors", stats.io_errors, real->io_errors,
                real->io_errors + real->hopeless_restarts);
}
