/*
 * Records runs of the simulator.
 *
 *   simulated seeds METHOD BACKENDS BUFFERS DEPTH QUEUE COMBINE SEED...
 *   simulated schedule TURNS
 *
 * With a COMBINE other than 0, the runs write too.
 *
 * TURNS is a string of 0s and 1s: who takes each action, in the script `Stranded` of
 * model/Scripts.tla. After it the seed takes over. Each run ends in a line "end OUTCOME".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../simulator/simulator.h"
#include "buffer/header.h"
#include "recorder.h"

enum {
    NOT_IN_PROTOCOL = SIM_MISUSE | SIM_KILL | SIM_VERIFY | SIM_TRANSFERS,
    NOT_IN_READS = NOT_IN_PROTOCOL | SIM_OUTDATING | SIM_WRITES,
    NOT_IN_WRITES = NOT_IN_PROTOCOL | SIM_SEGMENTS,
    WRITE_MOVES = 8
};

uint32_t recorder_current_thread(void)
{
    return sim_current_actor();
}

static void on_start(void *context)
{
    (void)context;
    recorder_begin(sim_pool(), NULL);
}

static void on_start_of_writes(void *context)
{
    (void)context;
    recorder_begin(sim_pool(), sim_durable_log);
}

/* The slot of a backend that has detached may be another's already. */
static void on_return(void *context, sim_actor actor, const char *function)
{
    (void)context;
    (void)function;
    if (sim_backend(actor) != NULL) {
        WR_TRACE(Return, NULL, 0, 0);
    }
}

static void on_step(void *context, sim_actor actor, const sim_step *step)
{
    (void)context;
    (void)actor;
    recorder_access(step->file != NULL ? step->address : NULL);
}

static void record_run(uint64_t seed, const sim_options *options, const sim_observer *observer)
{
    const sim_result result = sim_run(seed, options, observer);

    recorder_end();
    printf("end %s\n", sim_failure_name(result.failure));
    (void)fputs(result.report, stderr);
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

static void record_seeds(int count, char **words)
{
    sim_observer observer = {.started = on_start, .stepping = on_step};
    sim_options options = {.small = true, .without = NOT_IN_READS};

    while (strcmp(wr_method_name(options.shape.method), words[0]) != 0) {
        options.shape.method++;
    }
    options.shape.workers = RECORDER_WORKERS;
    options.shape.backends = number(words[1]);
    options.shape.buffers = number(words[2]);
    options.shape.depth = number(words[3]);
    options.shape.worker_queue = number(words[4]);
    options.shape.combine = number(words[5]);
    if (options.shape.combine != 0) {
        observer.started = on_start_of_writes;
        observer.call_ended = on_return;
        options.shape.file_blocks = options.shape.buffers + 1;
        options.shape.moves = WRITE_MOVES;
        /* Protocol has no sync on release, which O_DIRECT does not need, and none whose
         * failure is passed over, as that of a file that was only read may be. */
        options.no_inheritance = true;
        options.with = SIM_WRITES | SIM_LOG | SIM_DIRECT;
        options.without = NOT_IN_WRITES;
    }
    for (int i = 6; i < count; i++) {
        options.stalls = number(words[i]) % 3 == 0;
        record_run(number(words[i]), &options, &observer);
    }
}

static void stranded(void *context, sim_actor actor, wr_backend *backend)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_read read;

    (void)context;
    const wr_status status = actor == 0 ? wr_start_read_buffers(backend, &read, 0, 0, 1)
                                        : wr_read_buffer(backend, 0, 0, &buffer);

    if (status != WR_OK) {
        sim_fail(SIM_WRONG_ERROR, "the read failed");
    }
}

/* The owner of the first turn that has not been taken yet. */
static sim_actor follow_turns(void *context, uint32_t runnable)
{
    uint32_t due[2] = {0, 0};

    /*
     * The model's sleeper compares only the flag, and may do so late. A futex compares half of the
     * word, so the same sleep has to begin before anybody else moves. A look for poison comes
     * first.
     */
    for (sim_actor actor = 0; actor < 2; actor++) {
        const sim_step *next = sim_next_step(actor);

        if ((runnable & 1U << actor) != 0 &&
            (next->operation == SIM_FUTEX_WAIT || next->address == &sim_pool()->poisoned)) {
            return actor;
        }
    }
    for (const char *turn = context; *turn != '\0'; turn++) {
        const sim_actor actor = *turn == '1';

        if (++due[actor] > recorder_actions_of(actor)) {
            return (runnable & 1U << actor) != 0 ? actor : SIM_NOBODY;
        }
    }
    return SIM_NOBODY;
}

static void record_schedule(char *turns)
{
    const sim_observer observer = {
        .context = turns, .started = on_start, .stepping = on_step, .choose_actor = follow_turns};
    const sim_options options = {
        .shape = {.backends = 2, .buffers = 1, .depth = 1, .method = WR_METHOD_IO_URING},
        .small = true,
        .program = stranded};

    record_run(1, &options, &observer);
}

int main(int argc, char **argv)
{
    sim_catch_signals();
    if (argc >= 9 && strcmp(argv[1], "seeds") == 0) {
        record_seeds(argc - 2, argv + 2);
    } else if (argc == 3 && strcmp(argv[1], "schedule") == 0) {
        record_schedule(argv[2]);
    } else {
        (void)fputs("usage: see tests/conformance/simulated.c\n", stderr);
        return 2;
    }
    return 0;
}
