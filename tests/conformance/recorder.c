#include "recorder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "buffer/header.h"

enum {
    MOST_WORDS = 256,
    REMEMBERED_ACCESSES = 32,
    SPEC_FLAGS = 0xFF
};

typedef struct access {
    const void *word;
    uint64_t clock;
} access;

typedef struct thread_log {
    access recent[REMEMBERED_ACCESSES];
    uint64_t accesses;
    uint64_t marked; /* the clock of an access */
    uint32_t slot;
    uint32_t actions;
} thread_log;

typedef struct snapshot {
    int64_t words[MOST_WORDS];
    size_t count;
} snapshot;

static struct {
    const wr_pool *pool;
    uint32_t (*durable_log)(void);
    uint64_t clock;
    snapshot last;
    thread_log threads[RECORDER_MAX_THREADS];
} recorder;

static _Noreturn void give_up(const char *reason)
{
    (void)fprintf(stderr, "recorder: %s\n", reason);
    exit(2);
}

static void add_word(snapshot *state, int64_t word)
{
    if (state->count == MOST_WORDS) {
        give_up("the pool is too large to trace");
    }
    state->words[state->count++] = word;
}

static int64_t lock_number(const wr_atomic64 *lock)
{
    const wr_lock_word word = wr_unpack_lock(lock->unsafe_value);

    return word.waiters + 2 * word.exclusive + 4 * word.reserved + 8 * word.draining +
           16 * (int64_t)word.sharers;
}

/* A tag and a reference count only under their flags, and the usage count not at all. */
static void add_buffer(snapshot *state, const wr_header *header)
{
    const wr_header_word word = wr_unpack_header(header->state.unsafe_value);
    const bool tagged = (word.flags & WR_FLAG_TAG_VALID) != 0;
    const bool published = (word.flags & WR_FLAG_PUBLISHED) != 0;
    const uint64_t ref = header->ref.unsafe_value;

    add_word(state, word.pins);
    add_word(state, word.flags & SPEC_FLAGS);
    add_word(state, tagged ? (int64_t)header->block.unsafe_value : -1);
    add_word(state, tagged ? (int64_t)header->epoch.unsafe_value : 0);
    add_word(state, published ? (int64_t)wr_ref_handle(ref) : -1);
    add_word(state, published ? (int64_t)wr_ref_generation(ref) : 0);
    add_word(state, lock_number(&header->content_lock));
}

/* In the order of Observed, in model/conformance/Trace.tla. */
static void take_snapshot(snapshot *state)
{
    const wr_pool *pool = recorder.pool;
    const wr_header *headers = wr_pool_at(pool, pool->layout.headers);
    const wr_io_handle *handles = wr_pool_at(pool, pool->layout.handles);
    const wr_ring *rings = wr_pool_at(pool, pool->layout.rings);
    const wr_atomic64 *epochs = wr_pool_at(pool, pool->layout.epochs);
    const wr_file_state *file = wr_pool_at(pool, pool->layout.files);

    for (uint32_t i = 0; i < pool->config.blocks; i++) {
        add_buffer(state, &headers[i]);
    }
    for (uint32_t i = 0; i < pool->config.max_backends * pool->config.depth; i++) {
        const wr_handle_word word = wr_unpack_handle(handles[i].word.unsafe_value);

        add_word(state, word.state);
        add_word(state, (int64_t)word.generation);
        add_word(state, word.in_ring + 2 * word.waiters);
    }
    for (uint32_t i = 0; i < pool->config.max_backends; i++) {
        add_word(state, (int64_t)rings[i].lock.unsafe_value);
    }
    add_word(state, (int64_t)epochs[0].unsafe_value);
    add_word(state, lock_number(&pool->checkpoint_lock));
    add_word(state, (int64_t)file->cleaned.unsafe_value);
    add_word(state, recorder.durable_log != NULL ? recorder.durable_log() : 0);
}

/* Whatever has changed was changed by the latest access. */
static void write_state_if_changed(void)
{
    snapshot now = {.count = 0};

    take_snapshot(&now);
    if (memcmp(&now, &recorder.last, sizeof now) != 0) {
        printf("state %" PRIu64, recorder.clock);
        for (size_t i = 0; i < now.count; i++) {
            printf(" %" PRId64, now.words[i]);
        }
        printf("\n");
        recorder.last = now;
    }
}

void recorder_begin(const wr_pool *pool, uint32_t (*durable_log)(void))
{
    const wr_pool_config *config = &pool->config;

    memset(&recorder, 0, sizeof recorder);
    recorder.pool = pool;
    recorder.durable_log = durable_log;
    for (uint32_t i = 0; i < RECORDER_MAX_THREADS; i++) {
        recorder.threads[i].slot = i;
    }
    printf("run %s %u %u %u %u %u\n", wr_method_name(config->method), config->max_backends,
           config->blocks, config->depth, config->worker_queue,
           durable_log != NULL ? config->combine : 0);
    write_state_if_changed();
}

void recorder_end(void)
{
    recorder.pool = NULL;
}

/* NULL outside a run, and for the program's own set-up and checks. */
static thread_log *current_log(void)
{
    const uint32_t thread = recorder_current_thread();

    if (recorder.pool == NULL || thread >= RECORDER_MAX_THREADS) {
        return NULL;
    }
    write_state_if_changed();
    return &recorder.threads[thread];
}

void recorder_access(const void *word)
{
    thread_log *log = current_log();

    if (log != NULL) {
        log->recent[log->accesses++ % REMEMBERED_ACCESSES] = (access){word, ++recorder.clock};
    }
}

uint32_t recorder_actions_of(uint32_t thread)
{
    return recorder.threads[thread].actions;
}

static uint64_t clock_of_latest_access(const thread_log *log, const void *word)
{
    for (uint64_t age = 1; age <= REMEMBERED_ACCESSES && age <= log->accesses; age++) {
        const access *made = &log->recent[(log->accesses - age) % REMEMBERED_ACCESSES];

        if (made->word == word) {
            return made->clock;
        }
    }
    give_up("a trace point names a word that its backend has not just accessed");
}

const char wr_trace_marked;

void wr_trace_mark(const void *word)
{
    thread_log *log = current_log();

    if (log != NULL) {
        log->marked = clock_of_latest_access(log, word);
    }
}

static uint64_t clock_of_action(const thread_log *log, const void *word)
{
    if (word == &wr_trace_marked) {
        return log->marked;
    }
    return word != NULL ? clock_of_latest_access(log, word) : recorder.clock;
}

/* A backend that attaches again may get another slot, and its workers go with it. */
static uint32_t slot_of(const thread_log *log)
{
    if (log->slot < RECORDER_MAX_BACKENDS) {
        return log->slot;
    }
    const uint32_t worker = log->slot - RECORDER_MAX_BACKENDS;

    return RECORDER_MAX_BACKENDS + worker % RECORDER_WORKERS +
           recorder.threads[worker / RECORDER_WORKERS].slot * RECORDER_WORKERS;
}

static void write_action(thread_log *log, const char *action, const void *word, uint64_t subject,
                         uint64_t detail)
{
    log->actions += strncmp(action, "Wake", strlen("Wake")) != 0;
    printf("action %" PRIu64 " %u %s %" PRIu64 " %" PRIu64, clock_of_action(log, word),
           slot_of(log), action, subject, detail);
}

void wr_trace(const char *action, const void *word, uint64_t subject, uint64_t detail)
{
    thread_log *log = current_log();

    if (log != NULL) {
        if (strcmp(action, "Attach") == 0) {
            log->slot = (uint32_t)subject;
        }
        write_action(log, action, word, subject, detail);
        printf("\n");
    }
}

void wr_trace_run(const char *action, const uint32_t *buffers, uint32_t count, uint32_t flags)
{
    thread_log *log = current_log();

    if (log != NULL) {
        write_action(log, action, NULL, 0, flags);
        for (uint32_t i = 0; i < count; i++) {
            printf(" %u", buffers[i]);
        }
        printf("\n");
    }
}
