#include "report.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

#include "coroutine.h"
#include "monitor.h"
#include "scheduler.h"
#include "strategy.h"

enum {
    WATCHDOG_SECONDS = 2
};

static sim_failure verdict;
static char report[16384];
static volatile sig_atomic_t running;

void sim_report_reset(void)
{
    verdict = SIM_PASSED;
    report[0] = '\0';
    running = true;
}

sim_result sim_report_result(void)
{
    running = false;
    return (sim_result){verdict, sim.steps, sim.digest, report};
}

const char *sim_failure_name(sim_failure failure)
{
    static const char *const names[SIM_FAILURE_KINDS] = {
        "passed",       "hang",          "livelock",    "wrong-page",  "wrong-error",
        "wrong-answer", "stray-write",   "staged",      "blocked",     "ring-misuse",
        "unbalanced",   "statistics",    "unverified",  "not-local",   "early-write",
        "lost-update",  "unstable-page", "not-durable", "lost-commit", "unreported-sync",
        "late-write",   "crash",         "misdirected"};

    return names[failure];
}

const char *sim_actor_name(sim_actor actor)
{
    static char name[32];

    if (actor < SIM_MAX_BACKENDS) {
        (void)snprintf(name, sizeof name, "backend %u", actor);
    } else {
        (void)snprintf(name, sizeof name, "worker %u.%u", sim_owner_of(actor),
                       (actor - SIM_MAX_BACKENDS) % SIM_MAX_WORKERS);
    }
    return actor == SIM_DEVICE ? "device" : name;
}

/* Returns which element of the array, at that offset in the region, holds the address. */
static uint64_t index_in(const void *address, uint64_t array, size_t stride)
{
    return ((uintptr_t)address - (uintptr_t)sim.pool - array) / stride;
}

static bool is_header_state(const void *address)
{
    const uint64_t buffer = index_in(address, sim.pool->layout.headers, sizeof(wr_header));

    return buffer < sim.shape.buffers && address == &sim.headers[buffer].state;
}

static bool is_handle_word(const void *address)
{
    const uint64_t handle = index_in(address, sim.pool->layout.handles, sizeof(wr_io_handle));

    return handle < (uint64_t)sim.shape.backends * sim.shape.depth &&
           address == &sim.handles[handle].word;
}

static const char *header_field(const void *address, const wr_header *header)
{
    if (address == &header->state) {
        return "";
    }
    if (address == &header->ref) {
        return " reference";
    }
    if (address == &header->next) {
        return " link";
    }
    if (address == &header->content_lock) {
        return " lock";
    }
    if (address == &header->version) {
        return " version";
    }
    return address == &header->host_claimant ? " claimant" : " tag";
}

static void describe_address(const void *address, char *text, size_t size)
{
    const wr_layout *layout = &sim.pool->layout;
    const struct {
        const char *name;
        uint64_t start;
        size_t stride;
        uint64_t count;
    } arrays[] = {{"buffer", layout->headers, sizeof(wr_header), sim.shape.buffers},
                  {"handle", layout->handles, sizeof(wr_io_handle),
                   (uint64_t)sim.shape.backends * sim.shape.depth},
                  {"ring", layout->rings, sizeof(wr_ring), sim.shape.backends},
                  {"slot", layout->slots, sizeof(wr_slot), sim.shape.backends},
                  {"epoch", layout->epochs, sizeof(wr_atomic64), sim.shape.files},
                  {"log position", layout->log_positions, sizeof(wr_atomic64), sim.shape.buffers},
                  {"file", layout->files, sizeof(wr_file_state), sim.shape.files},
                  {"bucket", layout->buckets, sizeof(wr_atomic32),
                   (layout->headers - layout->buckets) / sizeof(wr_atomic32)}};

    for (size_t i = 0; i < sizeof arrays / sizeof arrays[0]; i++) {
        const uint64_t index = index_in(address, arrays[i].start, arrays[i].stride);

        if (index < arrays[i].count) {
            (void)snprintf(text, size, " %s %" PRIu64 "%s", arrays[i].name, index,
                           i == 0 ? header_field(address, &sim.headers[index]) : "");
            return;
        }
    }
    (void)snprintf(text, size, "%s", index_in(address, 0, layout->size) == 0 ? " pool" : "");
}

void sim_describe_step(const sim_step *step, char *text, size_t size)
{
    static const char *const names[] = {
        "resume",     "load",     "store",   "cas",        "exchange", "add",     "futex wait",
        "futex wake", "back off", "perform", "await disk", "fstat",    "join",    "raise event",
        "poll",       "work",     "submit",  "wait in",    "peek at",  "consume", "IO"};
    char place[64];

    describe_address(step->address, place, sizeof place);
    if (step->file != NULL) {
        (void)snprintf(text, size, "%s%s (%s:%u)", names[step->operation], place, step->file,
                       step->line);
    } else {
        (void)snprintf(text, size, "%s%s", names[step->operation], place);
    }
}

static void write_header(FILE *out, wr_header_word word)
{
    static const struct {
        uint32_t flag;
        const char *name;
    } flags[] = {{WR_FLAG_TAG_VALID, "TAG_VALID"},
                 {WR_FLAG_VALID, "VALID"},
                 {WR_FLAG_DIRTY, "DIRTY"},
                 {WR_FLAG_OUTDATED, "OUTDATED"},
                 {WR_FLAG_IN_PROGRESS, "IN_PROGRESS"},
                 {WR_FLAG_PUBLISHED, "PUBLISHED"},
                 {WR_FLAG_ERROR, "ERROR"},
                 {WR_FLAG_WAITERS, "WAITERS"}};

    (void)fprintf(out, "pins %u", word.pins);
    for (size_t i = 0; i < sizeof flags / sizeof flags[0]; i++) {
        if ((word.flags & flags[i].flag) != 0) {
            (void)fprintf(out, " %s", flags[i].name);
        }
    }
}

static void write_handle(FILE *out, wr_handle_word word)
{
    static const char *const states[] = {"IDLE",      "HANDED_OUT",   "DEFINED",         "STAGED",
                                         "SUBMITTED", "COMPLETED_IO", "COMPLETED_SHARED"};

    (void)fprintf(out, "generation %" PRIu64 " %s%s%s", word.generation,
                  word.state <= WR_HANDLE_COMPLETED_SHARED ? states[word.state] : "?",
                  word.in_ring ? " IN_RING" : "", word.waiters ? " WAITERS" : "");
}

static void write_step(FILE *out, const sim_step *step, uint64_t value)
{
    char text[256];

    sim_describe_step(step, text, sizeof text);
    (void)fputs(text, out);
    if (step->operation == SIM_DEVICE_STEP || step->operation == SIM_PERFORM ||
        step->operation == SIM_AWAIT_DISK) {
        (void)fprintf(out, " for handle %u: %d", (uint32_t)(value >> 32), (int32_t)value);
    } else if (step->address != NULL) {
        (void)fputs(": ", out);
        if (is_header_state(step->address)) {
            write_header(out, wr_unpack_header(value));
        } else if (is_handle_word(step->address)) {
            write_handle(out, wr_unpack_handle(value));
        } else {
            (void)fprintf(out, "%#" PRIx64, value);
        }
    }
    (void)fputc('\n', out);
}

static void write_thread(FILE *out, sim_actor actor)
{
    static const char *const states[] = {"finished",
                                         "runnable",
                                         "asleep",
                                         "blocked in the kernel",
                                         "idle",
                                         "joining a worker",
                                         "polling its descriptor",
                                         "dead"};
    const sim_thread *thread = sim_thread_of(actor);
    const sim_step *awaited = &thread->awaited;

    (void)fprintf(out, "  %s is %s", sim_actor_name(actor), states[thread->state]);
    if (actor < SIM_MAX_BACKENDS && sim_call_of(actor)->function != NULL) {
        (void)fprintf(out, " in %s", sim_call_of(actor)->function);
    }
    if (thread->state == SIM_ASLEEP || thread->state == SIM_IN_KERNEL) {
        (void)fputs(": ", out);
        write_step(out, awaited,
                   awaited->width != 0 ? sim_word_at(awaited->address, awaited->width) : 0);
    } else {
        (void)fputc('\n', out);
    }
}

static void write_situation(FILE *out)
{
    const sim_shape *shape = &sim.shape;

    (void)fprintf(out,
                  "  %s%s%s, %u backends, %u buffers, depth %u, combine %u, %u files of %u blocks, "
                  "features %#" PRIx64 ", %s schedule\n",
                  wr_method_name(shape->method), shape->local ? ", local" : "",
                  sim.poisoned         ? ", poisoned"
                  : sim.generation > 0 ? ", a successor"
                                       : "",
                  shape->backends, shape->buffers, shape->depth, shape->combine, shape->files,
                  shape->file_blocks, sim.features, sim_strategy_name());
    for (sim_actor actor = 0; actor < SIM_DEVICE; actor++) {
        if (actor < shape->backends || sim_thread_of(actor)->state != SIM_FINISHED) {
            write_thread(out, actor);
        }
    }
    for (uint32_t handle = 0; handle < shape->backends * shape->depth; handle++) {
        if (sim_handle_word(handle).state != WR_HANDLE_IDLE) {
            (void)fprintf(out, "  handle %u: ", handle);
            write_handle(out, sim_handle_word(handle));
            (void)fputc('\n', out);
        }
    }
    (void)fputs("the last steps, each with the value that it left:\n", out);
    for (uint64_t i = sim.steps < SIM_RECORDS ? 1 : sim.steps - SIM_RECORDS + 1; i <= sim.steps;
         i++) {
        const sim_record *record = sim_record_of(i);

        (void)fprintf(out, "%8" PRIu64 "  %-11s", i, sim_actor_name(record->actor));
        write_step(out, &record->step, record->value);
    }
}

void sim_fail(sim_failure failure, const char *format, ...)
{
    /* If a wrecked pool crashes the report, the first failure stands. */
    if (verdict == SIM_PASSED) {
        FILE *out = fmemopen(report, sizeof report - 1, "w");
        va_list arguments;

        verdict = failure;
        (void)fprintf(out, "seed %" PRIu64 ": %s: ", sim.seed, sim_failure_name(failure));
        va_start(arguments, format);
        (void)vfprintf(out, format, arguments);
        va_end(arguments);
        (void)fputc('\n', out);
        (void)fflush(out);
        if (sim.pool != NULL) {
            write_situation(out);
        }
        (void)fclose(out);
    }
    sim_coroutine_abandon();
}

static void on_crash(int number)
{
    if (running) {
        sim_fail(SIM_CRASH, "%s", strsignal(number));
    }
    (void)signal(number, SIG_DFL);
}

static void on_watchdog(int number)
{
    static uint64_t seed;
    static uint64_t steps = UINT64_MAX;
    const bool stuck = running && seed == sim.seed && steps == sim.steps;

    (void)number;
    seed = sim.seed;
    steps = stuck ? UINT64_MAX : sim.steps;
    SIM_REQUIRE(!stuck, SIM_LIVELOCK, "a loop makes no shared access");
}

void sim_catch_signals(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    static char stack[256 * 1024];
    const stack_t alternate = {.ss_sp = stack, .ss_size = sizeof stack};
    const struct itimerval period = {{WATCHDOG_SECONDS, 0}, {WATCHDOG_SECONDS, 0}};
    struct sigaction action = {.sa_handler = on_crash,
                               .sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART};

    (void)sigaltstack(&alternate, NULL);
    for (size_t i = 0; i < sizeof crashes / sizeof crashes[0]; i++) {
        (void)sigaction(crashes[i], &action, NULL);
    }
    action.sa_handler = on_watchdog;
    (void)sigaction(SIGVTALRM, &action, NULL);
    (void)setitimer(ITIMER_VIRTUAL, &period, NULL);
}
