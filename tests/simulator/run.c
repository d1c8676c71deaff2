/* One run: the seed's choices, set-up, and the end. */
#include <string.h>

#include "contents.h"
#include "coroutine.h"
#include "ending.h"
#include "host.h"
#include "kernel.h"
#include "log_file.h"
#include "report.h"
#include "scheduler.h"
#include "strategy.h"
#include "successor.h"
#include "supervisor.h"
#include "workload.h"

enum {
    REGION_BYTES = 128 * 1024,
    ROOMY_ODDS = 32,
    THEME_ODDS = 4,
    LOCAL_ODDS = 16
};

#define SIZES(a, b, c, d, e, f, g)                                                                 \
    {.backends = (a),                                                                              \
     .buffers = (b),                                                                               \
     .depth = (c),                                                                                 \
     .combine = (d),                                                                               \
     .files = (e),                                                                                 \
     .file_blocks = (f),                                                                           \
     .moves = (g)}

/* The least and the most of each size. */
static const sim_shape TINY[] = {SIZES(2, 1, 1, 1, 1, 1, 2), SIZES(4, 8, 3, 4, 3, 6, 48)};
static const sim_shape SMALL[] = {SIZES(2, 1, 1, 1, 1, 1, 2), SIZES(3, 4, 2, 3, 1, 3, 6)};
/* Look-ahead and rings take only a share of the pool, so wide ones need more buffers. */
static const sim_shape ROOMY[] = {
    SIZES(2, 12, 1, 1, 1, 8, 4),
    SIZES(3, SIM_MAX_BUFFERS, SIM_MAX_DEPTH, SIM_MAX_COMBINE, 2, SIM_MAX_BLOCKS, 16)};

/* The first five suit a local pool. */
static const wr_method METHODS[] = {WR_METHOD_IO_URING, WR_METHOD_IO_URING, WR_METHOD_IO_URING,
                                    WR_METHOD_IO_URING, WR_METHOD_SYNC,     WR_METHOD_WORKER,
                                    WR_METHOD_WORKER,   WR_METHOD_HOST};

#define FAILING_CACHE (SIM_FAILED_SYNCS | SIM_WRITE_BACK)

/* A lost write needs several features together, so some seeds take one of these and little else. */
static const uint64_t THEMES[] = {
    FAILING_CACHE | SIM_WRITES | SIM_RELEASE_FILE | SIM_REATTACH | SIM_SUCCESSOR,
    FAILING_CACHE | SIM_WRITES | SIM_TRANSFERS | SIM_SHARED_FILES,
    FAILING_CACHE | SIM_TRANSFERS | SIM_SHARED_FILES, FAILING_CACHE | SIM_OWN_LOG,
    SIM_WRITES | SIM_KILL | SIM_SUCCESSOR};

sim_world sim;

sim_actor sim_current_actor(void)
{
    return sim.current;
}

wr_pool *sim_pool(void)
{
    return sim.pool;
}

wr_backend *sim_backend(sim_actor actor)
{
    return sim.backends[actor];
}

const sim_shape *sim_current_shape(void)
{
    return &sim.shape;
}

uint64_t sim_features(void)
{
    return sim.features;
}

static void settle(sim_random *random, uint32_t *size, uint32_t least, uint32_t most)
{
    const uint32_t drawn = sim_between(random, least, most);

    *size = *size != 0 ? *size : drawn;
}

static void choose_shape(sim_random *random)
{
    const bool roomy = sim_one_in(random, ROOMY_ODDS);
    const sim_shape *bounds = sim.options.small ? SMALL : roomy ? ROOMY : TINY;
    sim_shape *shape = &sim.shape;

    *shape = sim.options.shape;
    if (shape->backends == 0 && !sim.options.small && sim_one_in(random, LOCAL_ODDS)) {
        shape->backends = 1;
        shape->local = true;
    }
    if (shape->method == WR_METHOD_AUTO) {
        shape->method = METHODS[sim_below(random, shape->local ? 5 : 8)];
    }
    settle(random, &shape->backends, bounds[0].backends, bounds[1].backends);
    settle(random, &shape->buffers, bounds[0].buffers, bounds[1].buffers);
    settle(random, &shape->depth, bounds[0].depth, bounds[1].depth);
    settle(random, &shape->combine, bounds[0].combine, bounds[1].combine);
    settle(random, &shape->files, bounds[0].files, bounds[1].files);
    settle(random, &shape->file_blocks, bounds[0].file_blocks, bounds[1].file_blocks);
    settle(random, &shape->moves, bounds[0].moves, bounds[1].moves);
    settle(random, &shape->workers, 1, SIM_MAX_WORKERS);
    settle(random, &shape->worker_queue, 1, shape->depth);
    SIM_REQUIRE(shape->backends <= SIM_MAX_BACKENDS && shape->buffers <= SIM_MAX_BUFFERS &&
                    shape->depth <= SIM_MAX_DEPTH && shape->combine <= SIM_MAX_COMBINE &&
                    shape->files <= SIM_MAX_FILES && shape->file_blocks <= SIM_MAX_BLOCKS &&
                    shape->workers <= SIM_MAX_WORKERS,
                SIM_MISDIRECTED, "the shape is beyond the limits in simulator.h");
}

/* Leaving features out lets the rest meet more often than they would in one even mixture. */
static void choose_features(sim_random *random)
{
    uint64_t drawn = sim_draw(random) & SIM_ALL_FEATURES;

    if (!sim_one_in(random, 4)) {
        drawn |= SIM_RANGES;
    }
    if (!sim_one_in(random, 4)) {
        drawn &= ~SIM_KILL;
    }
    if (sim_one_in(random, 2)) {
        drawn &= ~SIM_RINGLESS;
    }
    if (!sim.options.small && sim_one_in(random, THEME_ODDS)) {
        drawn &= sim_draw(random) & ~SIM_RANGES;
        sim.theme = THEMES[sim_below(random, sizeof THEMES / sizeof *THEMES)];
        drawn |= sim.theme;
    }
    if (sim.shape.local) {
        drawn &= ~SIM_KILL;
    }
    if (sim.options.small) {
        drawn &= ~(SIM_WRITE_BACK | SIM_OWN_LOG | SIM_SUCCESSOR | SIM_ERROR_PATHS | SIM_RINGLESS);
    }
    sim.features =
        ((sim.options.program != NULL ? 0 : drawn) | sim.options.with) & ~sim.options.without;
    if (sim_has(SIM_WRITES)) {
        sim.features &= ~(SIM_INVALIDATE | SIM_FILE_END);
    } else {
        sim.features &= ~SIM_SUCCESSOR;
    }
    sim.fault_odds = 3U << sim_below(random, 3);
    sim.faults = sim_split(random);
}

static void create_pool(sim_random *random)
{
    static _Alignas(WR_REGION_ALIGNMENT) char region[REGION_BYTES];
    const wr_method method = sim.shape.method;
    const bool has_rings = method == WR_METHOD_IO_URING;
    const bool second_choice = method == (sim.shape.local ? WR_METHOD_SYNC : WR_METHOD_WORKER);
    const bool automatic = sim_one_in(random, 4) && (has_rings || second_choice);
    const wr_pool_config config = {.size = sizeof config,
                                   .blocks = sim.shape.buffers,
                                   .block_size = SIM_BLOCK_SIZE,
                                   .max_backends = sim.shape.backends,
                                   .max_files = sim_no_file(),
                                   .depth = sim.shape.depth,
                                   .combine = sim.shape.combine,
                                   .method = automatic ? WR_METHOD_AUTO : method,
                                   .flags = (sim.shape.local ? WR_POOL_LOCAL : 0) |
                                            (sim_has(SIM_EVENT_LOOPS) ? WR_POOL_POLLABLE : 0),
                                   .workers = sim.shape.workers,
                                   .worker_queue = sim.shape.worker_queue};
    const size_t size = wr_pool_size(&config, NULL);
    wr_pool *pool = NULL;

    SIM_REQUIRE(size <= sizeof region, SIM_WRONG_ANSWER, "the pool needs %zu bytes", size);
    memset(region, SIM_JUNK, size);
    sim_rings_reset(!has_rings);
    sim_expect(wr_pool_create(&config, region, size, &pool, NULL), WR_OK, "wr_pool_create");
    SIM_REQUIRE(wr_pool_method(pool) == method, SIM_WRONG_ANSWER, "the pool has the wrong method");
    sim.pool = pool;
    sim.headers = wr_pool_at(pool, pool->layout.headers);
    sim.handles = wr_pool_at(pool, pool->layout.handles);
    sim.pages = wr_pool_at(pool, pool->layout.pages);
}

static void callers_program(sim_actor actor)
{
    sim.options.program(sim.options.context, actor, sim.backends[actor]);
}

static void when_all_idle(void)
{
    if (sim.killed == SIM_NOBODY) {
        sim_check_balance();
    }
    SIM_NOTIFY(cleaning_up);
}

/* What a dead process held stays held, so then there are no books to balance. */
static void wind_up(void)
{
    if (sim.killed == SIM_NOBODY) {
        sim_check_balance();
        sim_check_statistics();
        SIM_REQUIRE(sim_memory_is_freed(), SIM_UNBALANCED, "a backend's memory is left");
    }
    sim_destroy_pool();
}

static void start_engine(sim_random *random)
{
    create_pool(random);
    if (sim_has(SIM_OWN_LOG)) {
        sim_create_log(random);
    }
    for (sim.attaching = 0; sim.attaching < sim.shape.backends; sim.attaching++) {
        sim_attach(sim.attaching);
    }
    sim_check_slots_are_full();
}

static void run_successors(sim_random *random)
{
    do {
        sim_clear_for_successor(random);
        start_engine(random);
        sim_schedule(sim_successor_program, when_all_idle);
        sim_destroy_pool();
    } while (!sim_has_recovered());
}

static void run(void)
{
    sim_random random = {sim_mix(sim.seed)};

    choose_shape(&random);
    choose_features(&random);
    sim_strategy_reset(&random);
    sim_contents_reset(&random);
    sim_descriptors_reset(&random);
    sim_supervisor_reset(&random);
    sim_hosts_reset(&random);
    sim_workload_reset(&random);
    start_engine(&random);
    SIM_NOTIFY(started);
    if (sim.options.program != NULL) {
        sim_schedule(callers_program, when_all_idle);
        return;
    }
    sim_schedule(sim_random_program, when_all_idle);
    if (!sim.abandoned) {
        wind_up();
    }
    if (sim_has(SIM_SUCCESSOR)) {
        run_successors(&random);
    }
}

sim_result sim_run(uint64_t seed, const sim_options *options, const sim_observer *observer)
{
    sim = (sim_world){.seed = seed};
    if (options != NULL) {
        sim.options = *options;
    }
    if (observer != NULL) {
        sim.observer = *observer;
    }
    sim_scheduler_reset();
    sim_monitor_reset();
    sim_memory_reset();
    sim_events_reset();
    sim_storage_reset();
    sim_page_cache_reset();
    sim_orphans_reset();
    sim_guards_reset();
    sim_log_file_reset();
    sim_versions_reset();
    sim_report_reset();
    sim_coroutine_guard(run);
    sim.current = SIM_NOBODY;
    return sim_report_result();
}
