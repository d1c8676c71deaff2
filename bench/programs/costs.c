/*
 * Times each public call at a base size, and at ten times each thing that its cost should not
 * depend on. It prints a table of ratios, not JSON. IO takes no time, so only the library is timed.
 *
 *     costs [FRAMES]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bench.h"

enum {
    PAGE = 512,
    SEGMENT = 1024,     /* blocks of WIDE_FILE behind one descriptor */
    BASE_SEGMENTS = 90, /* ten times as many descriptors fit in the usual limit */
    HOT = 8,            /* the first blocks of WIDE_FILE, which stay pinned */
    RUN = 4,            /* blocks in one call or stream */
    ROUNDS = 3,
    REPEATS = 40,
    MOST_CALLS = 128,
    FACTOR = 10,
    FLAGGED_ABOVE = 3
};

enum {
    WIDE_FILE,
    FILLER_FILE,
    SMALL_FILE,
    LOG_FILE
};

/* The last of these is the base, at which nothing is enlarged. */
enum {
    FRAMES,
    SEGMENTS,
    INVALIDATIONS,
    SLOTS,
    DIMENSIONS
};

typedef enum {
    CLEAN,
    DIRTY,
    PINNED,
    STATES
} pool_state;

typedef struct {
    char name[48];
    double seconds[STATES][DIMENSIONS + 1]; /* a call's mean, in the quickest round; or 0 */
} row;

/* Each pool is timed in a process of its own, and they share this. */
static struct {
    uint32_t count;
    row rows[MOST_CALLS];
} *table;

static uint32_t sizes[DIMENSIONS] = {8192, BASE_SEGMENTS, 200, WR_MAX_BACKENDS / FACTOR};
static pool_state state;
static int descriptors[LOG_FILE + (FACTOR * BASE_SEGMENTS)]; /* WIDE_FILE's come last */
static wr_pool *pool;
static wr_backend *backend, *filler;
static wr_buffer hot[HOT];
static wr_block next_cold = HOT;
static uint64_t seed;
static _Alignas(WR_REGION_ALIGNMENT) char memory[1 << 20];

/* ---- Timing --------------------------------------------------------------------------------- */

static struct {
    double seconds;
    uint32_t calls;
} totals[MOST_CALLS];

static double started;

/* A row is named after the function, and a variant if there is one. */
static void record(const char *call, const char *variant, double seconds)
{
    char name[sizeof table->rows[0].name];
    (void)snprintf(name, sizeof name, "%.*s%s", (int)strcspn(call, "("), call, variant);
    uint32_t i = 0;
    while (i < table->count && strcmp(table->rows[i].name, name) != 0) {
        i++;
    }
    if (i == table->count) {
        require(table->count++ < MOST_CALLS, "too many rows");
        memcpy(table->rows[i].name, name, sizeof name);
    }
    totals[i].seconds += seconds;
    totals[i].calls++;
}

static void start_clock(void)
{
    started = now();
}

static int64_t stop_clock(const char *call, const char *variant, int64_t result)
{
    record(call, variant, now() - started);
    return result;
}

/* TRY gives the result of a call that a full pool may refuse, MUST insists, TIME drops it. */
#define TRY_AS(variant, call) (start_clock(), stop_clock(#call, variant, (int64_t)(call)))
#define TRY(call) TRY_AS("", call)
#define MUST_AS(variant, call) require_ok(backend, (wr_status)TRY_AS(variant, call))
#define MUST(call) MUST_AS("", call)
#define TIME(call) (start_clock(), (void)(call), (void)stop_clock(#call, "", 0))

static void end_round(uint32_t dimension)
{
    for (uint32_t i = 0; i < table->count; i++) {
        double *best = &table->rows[i].seconds[state][dimension];
        if (totals[i].calls != 0 && (*best == 0 || totals[i].seconds / totals[i].calls < *best)) {
            *best = totals[i].seconds / totals[i].calls;
        }
    }
}

/* ---- The pool ------------------------------------------------------------------------------- */

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    const bool wide = file == WIDE_FILE;
    extent->fd = descriptors[wide ? LOG_FILE + (block / SEGMENT) : file - 1];
    extent->offset = block * PAGE;
    extent->blocks = wide ? SEGMENT - (block % SEGMENT) : UINT32_MAX;
    return 0;
}

static int64_t perform(void *context, const wr_io *io)
{
    (void)context;
    return io->op <= WR_OP_DURABLE_WRITE ? (int64_t)io->length : 0;
}

static uint32_t submit(void *context, wr_io *const *ios, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        wr_finish_io(ios[i], perform(context, ios[i]));
    }
    return count;
}

static const wr_hooks HOOKS = {
    .size = sizeof HOOKS, .locate = locate, .submit = submit, .perform = perform};

static void check(wr_status status)
{
    require_ok(backend, status);
}

static void dirty(wr_buffer buffer)
{
    check(wr_lock_buffer(backend, buffer, WR_LOCK_EXCLUSIVE));
    check(wr_mark_dirty(backend, buffer, 0));
    check(wr_unlock_buffer(backend, buffer));
}

/* Leaves the block in the pool, unless that is full. */
static void touch(wr_file file, wr_block block, bool change)
{
    wr_buffer buffer = WR_NO_BUFFER;
    if (wr_read_buffer(backend, file, block, &buffer) == WR_OK) {
        if (change) {
            dirty(buffer);
        }
        check(wr_unpin_buffer(backend, buffer));
    }
}

static wr_block last_block(void)
{
    return ((wr_block)sizes[SEGMENTS] * SEGMENT) - 1;
}

static void open_pool(void)
{
    pool = make_pool((wr_pool_config){.blocks = sizes[FRAMES],
                                      .block_size = PAGE,
                                      .max_backends = sizes[SLOTS],
                                      .depth = 16,
                                      .combine = 16,
                                      .method = WR_METHOD_HOST});
    require(wr_backend_attach(pool, &HOOKS, &backend, NULL) == WR_OK &&
                wr_backend_attach(pool, &HOOKS, &filler, NULL) == WR_OK,
            "attaching");
    for (wr_block block = SEGMENT - 1; block <= last_block(); block += SEGMENT) {
        touch(WIDE_FILE, block, true);
    }
}

static void fill(void)
{
    wr_buffer buffer = WR_NO_BUFFER;
    for (wr_block block = 0; wr_read_buffer(filler, FILLER_FILE, block, &buffer) == WR_OK;
         block++) {
        if (state == DIRTY) {
            require_ok(filler, wr_lock_buffer(filler, buffer, WR_LOCK_EXCLUSIVE));
            require_ok(filler, wr_mark_dirty(filler, buffer, 0));
            require_ok(filler, wr_unlock_buffer(filler, buffer));
        }
    }
    require_ok(filler, state == PINNED ? WR_OK : wr_release_all(filler));
}

/* Filling would evict what the invalidations leave, so it comes first where it can. */
static void settle(void)
{
    check(wr_release_all(backend));
    require_ok(filler, wr_release_all(filler));
    check(wr_checkpoint(backend, NULL));
    if (state != PINNED) {
        fill();
    }
    for (uint32_t i = 0; i < sizes[INVALIDATIONS]; i++) {
        touch(WIDE_FILE, 0, false);
        check(wr_invalidate_range(backend, WIDE_FILE, 0, 1));
        check(wr_invalidate_file(backend, SMALL_FILE));
    }
    for (wr_block block = 0; block < HOT; block++) {
        check(wr_read_buffer(backend, WIDE_FILE, block, &hot[block]));
    }
    if (state == PINNED) {
        fill();
    }
}

/* RUN blocks that are not in the pool. */
static wr_block cold_blocks(void)
{
    next_cold = next_cold + (4 * RUN) < BASE_SEGMENTS * SEGMENT ? next_cold + (2 * RUN) : HOT;
    return next_cold;
}

/* ---- The calls ------------------------------------------------------------------------------ */

static void hits(void)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_start_result result = WR_IN_PROGRESS;
    MUST_AS(", hit", wr_read_buffer(backend, WIDE_FILE, 0, &buffer));
    MUST(wr_unpin_buffer(backend, buffer));
    MUST_AS(", hit", wr_pin_buffer(backend, WIDE_FILE, 0, &buffer));
    check(wr_unpin_buffer(backend, buffer));
    MUST_AS(", hit", wr_pin_if_present(backend, WIDE_FILE, 0, &buffer));
    check(wr_unpin_buffer(backend, buffer));
    MUST(wr_wait_buffer(backend, buffer));
    TIME(wr_buffer_page(backend, buffer));
    TIME(wr_buffer_length(backend, buffer));
    TIME(wr_buffer_is_valid(backend, buffer));
    MUST(wr_lock_buffer(backend, buffer, WR_LOCK_SHARED));
    MUST(wr_upgrade_lock(backend, buffer));
    MUST(wr_begin_change(backend, buffer));
    MUST(wr_cancel_change(backend, buffer));
    MUST(wr_mark_dirty(backend, buffer, 0));
    TIME(wr_buffer_log_position(backend, buffer));
    MUST(wr_downgrade_lock(backend, buffer));
    MUST(wr_start_buffer_io(backend, buffer, WR_IO_OUTPUT, NULL, &result));
    MUST(wr_terminate_buffer_io(backend, buffer, PAGE));
    MUST(wr_unlock_buffer(backend, buffer));
    MUST(wr_lock_for_cleanup(backend, buffer, 0));
    check(wr_unlock_buffer(backend, buffer));
}

static void drop(int64_t status, const wr_buffer *buffers, uint32_t count)
{
    check(status == WR_ERR_POOL_FULL ? WR_OK : (wr_status)status);
    for (uint32_t i = 0; status == WR_OK && i < count; i++) {
        check(wr_unpin_buffer(backend, buffers[i]));
    }
}

static void misses(void)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_read read = {0};
    (void)TRY_AS(", miss", wr_pin_if_present(backend, WIDE_FILE, cold_blocks(), &buffer));
    drop(TRY_AS(", miss", wr_read_buffer(backend, WIDE_FILE, cold_blocks(), &buffer)), &buffer, 1);
    drop(TRY_AS(", miss", wr_pin_buffer(backend, WIDE_FILE, cold_blocks(), &buffer)), &buffer, 1);
    if (TRY(wr_new_buffer(backend, WIDE_FILE, cold_blocks(), &buffer)) == WR_OK) {
        check(wr_unlock_buffer(backend, buffer));
        check(wr_unpin_buffer(backend, buffer));
    }
    drop(TRY(wr_start_read_buffers(backend, &read, WIDE_FILE, cold_blocks(), RUN)), read.buffers,
         RUN);
    if (TRY(wr_pin_read_buffers(backend, &read, WIDE_FILE, cold_blocks(), RUN)) == WR_OK) {
        MUST(wr_async_read_buffers(backend, &read));
        drop(TRY(wr_wait_read_buffers(backend, &read)), read.buffers, RUN);
    }
}

static void hints(void)
{
    const wr_block block = cold_blocks();
    TIME(wr_prefetch_blocks(backend, WIDE_FILE, &block, 1));
}

static void rings(void)
{
    wr_buffer_ring *ring = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    MUST(wr_buffer_ring_begin(backend, RUN, WR_RING_WRITES, memory, sizeof memory, &ring));
    TIME(wr_use_buffer_ring(backend, ring));
    for (int i = 0; i < 2 * RUN; i++) {
        drop(TRY_AS(", ring", wr_read_buffer(backend, WIDE_FILE, cold_blocks(), &buffer)), &buffer,
             1);
    }
    wr_use_buffer_ring(backend, NULL);
}

/* Hits and misses by turns, so that even a full pool delivers the first and looks ahead. */
static wr_next name_block(void *asked, wr_file *file, wr_block *block, void *data)
{
    (void)file, (void)data;
    const uint32_t index = (*(uint32_t *)asked)++;
    *block = index % 2 == 0 ? index % HOT : cold_blocks();
    return WR_NEXT_BLOCK;
}

static void streams(void)
{
    uint32_t asked = 0;
    const wr_stream_config config = {
        .size = sizeof config, .next_block = name_block, .context = &asked, .max_look_ahead = RUN};
    wr_stream *stream = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    MUST(wr_stream_begin(backend, &config, memory, sizeof memory, &stream));
    for (int i = 0; i < RUN; i++) {
        const int64_t status = TRY(wr_stream_next(stream, &buffer, NULL));
        drop(status, &buffer, 1);
        if (status != WR_OK) {
            MUST(wr_stream_skip(stream));
        }
    }
    TIME(wr_stream_resume(stream));
    TIME(wr_stream_reset(stream));
    TIME(wr_stream_end(stream));
}

static wr_next name_record(void *asked, wr_replay_target *target, void *data)
{
    return name_block(asked, &target->file, &target->block, data);
}

static void replays(void)
{
    uint32_t asked = 0;
    const wr_replay_config config = {.size = sizeof config,
                                     .next_record = name_record,
                                     .context = &asked,
                                     .max_look_ahead = RUN};
    wr_replay_stats stats = {.size = sizeof stats};
    wr_replay *replay = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    MUST(wr_replay_begin(backend, &config, memory, sizeof memory, &replay));
    for (int i = 0; i < RUN; i++) {
        const int64_t status = TRY(wr_replay_next(replay, &buffer, NULL));
        check(status == WR_OK ? wr_unlock_buffer(backend, buffer)
                              : (wr_status)TRY(wr_replay_skip(replay)));
        drop(status, &buffer, 1);
    }
    TIME(wr_replay_resume(replay));
    TIME(wr_replay_statistics(replay, &stats));
    TIME(wr_replay_end(replay));
}

static void writes(void)
{
    wr_write_stream *stream = NULL;
    dirty(hot[0]);
    MUST(wr_write_buffer(backend, hot[0]));
    MUST(wr_write_stream_begin(backend, NULL, memory, sizeof memory, &stream));
    for (int i = 0; i < RUN; i++) {
        dirty(hot[i]);
        MUST(wr_write_stream_add(stream, hot[i]));
    }
    MUST(wr_write_stream_finish(stream));
    TIME(wr_write_stream_end(stream));
    MUST(wr_clean_ahead(backend, RUN, NULL));
}

static void trimming(void)
{
    wr_log_position oldest = 0;
    dirty(hot[0]);
    check(wr_write_buffer(backend, hot[0]));
    MUST(wr_oldest_needed(backend, 1, &oldest));
}

/* The untimed first one writes the rest, so each of these has one dirty page. */
static void checkpoints(void)
{
    dirty(hot[0]);
    MUST(wr_checkpoint(backend, NULL));
}

static void small_files(void)
{
    touch(SMALL_FILE, 0, false);
    MUST(wr_invalidate_range(backend, SMALL_FILE, 0, 1));
    MUST(wr_invalidate_file(backend, SMALL_FILE));
    MUST(wr_extend_file(backend, SMALL_FILE, 0, RUN));
    touch(SMALL_FILE, 1, true);
    MUST(wr_truncate_file(backend, SMALL_FILE, 1));
    MUST(wr_release_file(backend, SMALL_FILE));
    touch(SMALL_FILE, 0, true);
    MUST(wr_forget_file(backend, SMALL_FILE));
    MUST(wr_check_descriptor(pool, descriptors[0], 0, NULL));
}

static void wide_files(void)
{
    touch(WIDE_FILE, last_block(), true);
    MUST_AS(", wide file's end", wr_truncate_file(backend, WIDE_FILE, last_block()));
    MUST_AS(", wide file", wr_extend_file(backend, WIDE_FILE, last_block(), 1));
    MUST_AS(", wide file", wr_release_file(backend, WIDE_FILE));
    touch(SMALL_FILE, 0, true);
    touch(SMALL_FILE, last_block(), true);
    MUST_AS(", two pages far apart", wr_forget_file(backend, SMALL_FILE));
}

static void scattered_writes(void)
{
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_block block = (next_random(&seed) % sizes[SEGMENTS] * SEGMENT) + SEGMENT - 1;
    if (wr_read_buffer(backend, WIDE_FILE, block, &buffer) == WR_OK) {
        dirty(buffer);
        MUST_AS(", any segment", wr_write_buffer(backend, buffer));
        check(wr_unpin_buffer(backend, buffer));
    }
}

static void transfers(void)
{
    wr_transfer write = {WR_OP_WRITE, descriptors[0], memory, .length = PAGE};
    MUST(wr_begin_batch(backend));
    MUST(wr_start_transfer(backend, &write));
    TIME(wr_submit_staged(backend));
    MUST(wr_end_batch(backend));
    TIME(wr_poll_ref(backend, write.ref));
    MUST(wr_wait_on_ref(backend, write.ref));
    MUST(wr_wait_transfer(backend, &write));
    wr_transfer sync = {.op = WR_OP_SYNC, .fd = descriptors[0]};
    MUST_AS(", sync", wr_start_transfer(backend, &sync));
    MUST_AS(", sync", wr_wait_transfer(backend, &sync));
}

static void logs(void)
{
    const wr_log_config config = {.size = sizeof config, .file = LOG_FILE, .buffer_size = 4 * PAGE};
    wr_log_stats stats = {.size = sizeof stats};
    wr_log_position end = 0;
    wr_log *log = NULL;
    char bytes[64] = {0};
    TIME(wr_log_size(pool, &config, NULL));
    MUST(wr_log_create(pool, &config, memory, sizeof memory, &log, NULL));
    MUST(wr_log_append(log, backend, bytes, sizeof bytes, NULL, NULL, &end));
    MUST(wr_log_flush(log, backend, end));
    TIME(wr_log_durable(log));
    TIME(wr_log_statistics(log, &stats));
    MUST(wr_log_destroy(log, backend));
}

static void backends(void)
{
    wr_backend *visitor = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    MUST(wr_backend_attach(pool, &HOOKS, &visitor, NULL));
    /* Any frame, since releasing costs more for some numbers than for others. */
    (void)wr_pin_if_present(visitor, FILLER_FILE, next_random(&seed) % SEGMENT, &buffer);
    TIME(wr_set_deadline(visitor, WR_NO_DEADLINE));
    TIME(wr_poll_descriptor(visitor));
    TIME(wr_reap(visitor));
    TIME(wr_last_error(visitor));
    MUST(wr_release_all(visitor));
    MUST(wr_backend_detach(visitor));
}

static void statistics(void)
{
    wr_pool_config config = {.size = sizeof config};
    wr_stats stats = {.size = sizeof stats};
    wr_census census = {.size = sizeof census};
    wr_io_info io;
    TIME(wr_pool_settings(pool, &config));
    TIME(wr_pool_method(pool));
    TIME(wr_explain_method(pool, memory, sizeof memory));
    TIME(wr_pool_stats(pool, &stats));
    TIME(wr_pool_census(pool, &census));
    TIME(wr_pool_ios(pool, &io, 1));
}

static void time_every_call(uint32_t dimension)
{
    void (*const groups[])(void) = {hits,      misses,      hints,       rings,
                                    streams,   replays,     writes,      trimming,
                                    logs,      checkpoints, small_files, wide_files,
                                    transfers, backends,    statistics,  scattered_writes};
    open_pool();
    for (size_t i = 0; i < ROUNDS * (sizeof groups / sizeof groups[0]); i++) {
        void (*const group)(void) = groups[i % (sizeof groups / sizeof groups[0])];
        settle();
        group(); /* the clock's first lap of a pool that was just filled pays for many misses */
        memset(totals, 0, sizeof totals);
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            group();
        }
        end_round(dimension);
    }
    check(wr_release_all(backend));
    check(wr_release_all(filler));
    require(wr_backend_detach(filler) == WR_OK && wr_backend_detach(backend) == WR_OK, "detaching");
    TIME(wr_pool_poison(pool));
    require(TRY(wr_pool_destroy(pool, NULL)) == WR_OK, "destroying");
    end_round(dimension);
}

/* ---- The table ------------------------------------------------------------------------------ */

static void print_table(void)
{
    printf("The cost at %d times each of %u frames, %u segments, %u invalidations and %u slots, "
           "over the base's.\nA * marks more than %d; a - marks a call that is not reached.\n\n",
           FACTOR, sizes[FRAMES], sizes[SEGMENTS], sizes[INVALIDATIONS], sizes[SLOTS],
           FLAGGED_ABOVE);
    printf("%-37s| %-36s| %-36s| %s\n%-37s", "", "clean", "all dirty", "all pinned", "call");
    for (int each = 0; each < STATES; each++) {
        printf("| base ns  pool  width  inval  slots  ");
    }
    for (const row *call = table->rows; call < table->rows + table->count; call++) {
        printf("\n%-37s", call->name);
        for (int each = 0; each < STATES; each++) {
            const double base = call->seconds[each][DIMENSIONS];
            printf("|%8.0f ", base * 1e9);
            for (int dimension = 0; dimension < DIMENSIONS; dimension++) {
                const double ratio = base > 0 ? call->seconds[each][dimension] / base : 0;
                if (ratio > 0) {
                    printf("%5.1f%c ", ratio, ratio > FLAGGED_ABOVE ? '*' : ' ');
                } else {
                    printf("%5s  ", "-");
                }
            }
        }
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    if (argc > 2) {
        usage("costs [FRAMES]");
    }
    sizes[FRAMES] = argc == 2 ? count_argument(argv[1]) : sizes[FRAMES];
    if (sizes[FRAMES] < SEGMENT || sizes[FRAMES] > WR_MAX_BLOCKS / FACTOR) {
        usage("FRAMES is at least 1024, and ten times as many must fit in a pool");
    }
    table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(table != MAP_FAILED, "mmap");
    for (size_t i = 0; i < sizeof descriptors / sizeof descriptors[0]; i++) {
        descriptors[i] = memfd_create("costs", 0);
        require(descriptors[i] >= 0, "memfd_create");
    }
    for (state = 0; state < STATES; state++) {
        for (uint32_t dimension = 0; dimension <= DIMENSIONS; dimension++) {
            int status = 0;
            const pid_t child = fork();
            if (child == 0) {
                if (dimension < DIMENSIONS) {
                    sizes[dimension] *= FACTOR;
                }
                time_every_call(dimension);
                _exit(EXIT_SUCCESS);
            }
            require(child > 0 && waitpid(child, &status, 0) == child, "fork");
            if (status != 0) {
                return EXIT_FAILURE;
            }
        }
    }
    print_table();
    return EXIT_SUCCESS;
}
