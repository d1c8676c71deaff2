/*
 * Records the log in runs of the simulator, for model/log/LogTrace.tla.
 *
 *   logged cached|direct SEEDS
 *
 * Each line is ACTION COMMITTER SUBJECT DETAIL, and then the window. A run ends in "end OUTCOME".
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../simulator/log_file.h"
#include "../simulator/page_cache.h"
#include "core/retry.h"
#include "log/access.h"
#include "recorder.h"

enum {
    RING_BLOCKS = 3,
    SLOTS = 4,
    MOVES = 12,
    FAULTS = SIM_SHORT_IO | SIM_FAILED_IO | SIM_INTERRUPTS | SIM_FAILED_LOCATES | SIM_DEADLINES |
             SIM_FAILED_SYNCS
};

static uint64_t last_ended[SLOTS]; /* the reference of each slot's last write to end */
static uint64_t losses;

/* The pool's recorder is linked for its trace points, and stays idle. */
uint32_t recorder_current_thread(void)
{
    return RECORDER_MAX_THREADS;
}

/* The specification's blocks have two bytes: positions within a block are all alike to it. */
static uint64_t scaled(uint64_t position)
{
    return position / SIM_BLOCK_SIZE * 2 + (position % SIM_BLOCK_SIZE != 0);
}

static void write_event(const char *action, uint64_t subject, uint64_t position)
{
    const wr_log_window *window = &sim.log->window;

    printf("%s %u %" PRIu64 " %" PRIu64 " %d %" PRIu64 " %" PRIu64 " %" PRIu64, action,
           sim_current_actor(), subject, scaled(position), sim.log->failure != 0,
           scaled(window->appended), scaled(window->sealed), scaled(window->durable));
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        const wr_flush *flush = &window->flushes[slot];
        const bool unfinished = flush->from < flush->to;

        printf(" %" PRIu64 " %" PRIu64, unfinished ? scaled(flush->from) : 0,
               unfinished ? scaled(flush->to) : 0);
    }
    printf("\n");
}

/* The simulated disk is asked, since a write that it has refused may still return success. */
static void write_ending(uint32_t slot)
{
    const wr_io_result result = sim.pool->outcomes[sim.log->outcomes[slot]];
    const uint64_t first = sim.log->window.flushes[slot].from / SIM_BLOCK_SIZE;
    const uint64_t blocks = result.error == 0 ? result.bytes / SIM_BLOCK_SIZE : 0;
    bool on_disk = true;

    for (uint64_t block = first; block < first + blocks; block++) {
        const int page = __builtin_ctzll(sim_log_pages(block * SIM_BLOCK_SIZE, 1));

        on_disk &= sim_page_on_disk(SIM_LOG_INODE, (uint32_t)page) == block + 1;
    }
    if (wr_judge_attempt(true, false, result.error) != WR_ATTEMPT_LOSS) {
        write_event(on_disk ? "EndWrite" : "EndDroppedWrite", slot, blocks * SIM_BLOCK_SIZE);
        return;
    }
    write_event("FailWrite", slot, 0);
    if (sim_is_direct(SIM_LOG_INODE)) {
        write_event("RecordLoss", 0, 0); /* no direct write looks at the record */
    }
}

/* The actions that src/log/ does not take itself: those of the latest step. */
static void write_outside_actions(void)
{
    const uint64_t recorded = sim.pool->flushes.loss_count.unsafe_value;

    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        const uint64_t ref = sim.log->window.flushes[slot].ref;

        if (ref == WR_NO_REF) {
            continue;
        }
        const wr_handle_word word =
            wr_unpack_handle(sim.handles[wr_ref_handle(ref)].word.unsafe_value);

        if (ref != last_ended[slot] && word.state == WR_HANDLE_COMPLETED_SHARED) {
            last_ended[slot] = ref;
            write_ending(slot);
        }
    }
    if (losses != recorded && !sim_is_direct(SIM_LOG_INODE)) {
        losses = recorded;
        write_event("RecordLoss", 0, 0);
    }
}

void wr_trace_log(const char *action, uint64_t subject, uint64_t detail)
{
    write_outside_actions();
    write_event(action, subject, detail);
}

static void on_step(void *context, sim_actor actor, const sim_step *step)
{
    (void)context;
    (void)actor;
    (void)step;
    write_outside_actions();
}

/* The seed has chosen a size for the ring, which is still empty. TLC needs one for all runs. */
static void on_start(void *context)
{
    (void)context;
    sim.log->config.buffer_size = RING_BLOCKS * SIM_BLOCK_SIZE;
    memset(last_ended, 0, sizeof last_ended);
    losses = 0;
}

int main(int argc, char **argv)
{
    const sim_observer observer = {.started = on_start, .stepping = on_step};
    sim_options options = {.shape = {.backends = 3, .moves = MOVES}, .with = SIM_OWN_LOG};

    if (argc != 3) {
        (void)fputs("usage: logged cached|direct SEEDS\n", stderr);
        return 2;
    }
    sim_catch_signals();
    options.with |= strcmp(argv[1], "direct") == 0 ? SIM_DIRECT : SIM_WRITE_BACK;
    options.without = SIM_ALL_FEATURES & ~(options.with | FAULTS);
    for (uint64_t seed = 0; seed < strtoull(argv[2], NULL, 10); seed++) {
        const sim_result result = sim_run(seed, &options, &observer);

        printf("end %s\n", sim_failure_name(result.failure));
    }
    return 0;
}
