/* What every part of the simulator knows of the run, and how it looks at the pool unseen. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include "buffer/header.h"
#include "core/usage.h"
#include "random.h"
#include "simulator.h"

enum {
    SIM_JUNK = 0xDB
};

typedef struct sim_world {
    uint64_t seed;
    sim_options options;
    sim_observer observer;
    sim_shape shape;
    uint64_t features;
    uint64_t theme;      /* the features whose moves it favours, if any */
    uint32_t fault_odds; /* one in so many chances of a fault is taken */
    uint32_t calm;       /* the kernel visits an inode by itself once in so many steps */
    sim_random faults;

    uint32_t generation; /* how many pools have come before this one */
    wr_pool *pool;
    wr_log *log; /* or NULL */
    wr_backend *backends[SIM_MAX_BACKENDS];
    wr_header *headers;
    wr_io_handle *handles;
    char *pages;

    sim_actor current;
    sim_actor attaching; /* during set-up */
    sim_actor killed;    /* or SIM_NOBODY */
    bool poisoned;
    bool abandoned; /* every process is dead, and nobody destroys the pool */
    uint64_t now;   /* in nanoseconds */
    uint64_t steps;
    uint64_t digest;
} sim_world;

extern sim_world sim;

#define SIM_NOTIFY(event, ...)                                                                     \
    do {                                                                                           \
        if (sim.observer.event != NULL) {                                                          \
            sim_suspend_switching();                                                               \
            sim.observer.event(sim.observer.context, ##__VA_ARGS__);                               \
            sim_resume_switching();                                                                \
        }                                                                                          \
    } while (0)

/* Lets the observer, if it wants to, overwrite `answer`. */
#define SIM_CONSULT(answer, question, ...)                                                         \
    do {                                                                                           \
        if (sim.observer.question != NULL) {                                                       \
            sim_suspend_switching();                                                               \
            (answer) = sim.observer.question(sim.observer.context, __VA_ARGS__);                   \
            sim_resume_switching();                                                                \
        }                                                                                          \
    } while (0)

#define SIM_REQUIRE(condition, ...) ((condition) ? (void)0 : sim_fail(__VA_ARGS__))

static inline bool sim_has(uint64_t feature)
{
    return (sim.features & feature) != 0;
}

static inline bool sim_injects(sim_feature fault)
{
    return sim_has(fault) && sim_one_in(&sim.faults, sim.fault_odds);
}

/* The pool has one file number more than the shape, for the log. */
static inline wr_file sim_log_file(void)
{
    return sim.shape.files;
}

static inline wr_file sim_no_file(void)
{
    return sim.shape.files + 1;
}

static inline wr_header_word sim_header_word(wr_buffer buffer)
{
    return wr_unpack_header(sim.headers[buffer].state.unsafe_value);
}

static inline wr_handle_word sim_handle_word(uint32_t handle)
{
    return wr_unpack_handle(sim.handles[handle].word.unsafe_value);
}

static inline wr_tag sim_header_tag(wr_buffer buffer)
{
    const wr_header *header = &sim.headers[buffer];

    return (wr_tag){header->block.unsafe_value, header->epoch.unsafe_value,
                    header->file.unsafe_value};
}

/* Returns the number of buffers if the word is in no header. */
static inline wr_buffer sim_buffer_holding(const void *word)
{
    const uintptr_t buffer = ((uintptr_t)word - (uintptr_t)sim.headers) / sizeof(wr_header);

    return buffer < sim.shape.buffers ? (wr_buffer)buffer : sim.shape.buffers;
}

static inline uint64_t sim_epoch_of(wr_file file)
{
    return ((const wr_atomic64 *)wr_pool_at(sim.pool, sim.pool->layout.epochs))[file].unsafe_value;
}

/* No new pin can find it. */
static inline bool sim_is_outdated(wr_buffer buffer)
{
    const wr_tag tag = sim_header_tag(buffer);

    return (sim_header_word(buffer).flags & WR_FLAG_OUTDATED) != 0 ||
           tag.epoch != sim_epoch_of(tag.file);
}

static inline bool sim_is_spoilt(wr_buffer buffer)
{
    return (sim_header_word(buffer).flags & WR_SPOILT) != 0;
}

static inline void *sim_frame_of(wr_buffer buffer)
{
    return sim.pages + (size_t)buffer * SIM_BLOCK_SIZE;
}

static inline wr_lock_word sim_lock_word(wr_buffer buffer)
{
    return wr_unpack_lock(sim.headers[buffer].content_lock.unsafe_value);
}

static inline uint64_t sim_word_at(const void *word, uint32_t width)
{
    return width == sizeof(uint64_t) ? *(const uint64_t *)word : *(const uint32_t *)word;
}

#endif
