/* Backends that run the same passes in step, each in a thread or process of its own, and time them.
 */
#ifndef WAITREF_CLI_TEAM_H
#define WAITREF_CLI_TEAM_H

#include "waitref.h"

typedef struct team_state team_state;

/* One backend's view of one pass. */
typedef struct {
    team_state *team;
    wr_backend *backend;
    uint64_t delivered; /* counted by the job */
    uint32_t member;    /* from 0, which is the leader: the caller of team_run */
    bool first_pass;
    bool last_pass;
} team_pass;

/* It ends with no pin held, and reports failure through team_fail. */
typedef void team_step(void *context, team_pass *pass);

typedef struct {
    wr_pool *pool;
    wr_hooks hooks;
    uint32_t backends;
    bool processes;
    uint32_t untimed_passes;
    uint32_t timed_passes;
    void *context;
    team_step *run_pass; /* run by every backend */
    /* Optional, and run by the leader while the rest stand attached and still. */
    team_step *before_pass;
    team_step *after_pass; /* part of the pass's time */
} team_job;

typedef struct {
    double seconds;  /* the median timed pass, from the first start to the last finish */
    uint64_t blocks; /* delivered in the last pass, to all backends */
    uint64_t hits;   /* the rest are the pool's counters over the last pass */
    uint64_t joins;
    uint64_t blocks_read;
    uint64_t ios;
    uint64_t blocks_written;
    uint64_t writes;
} team_result;

/* Returns false if any backend failed or died, after a complaint, or at a deferred signal. */
bool team_run(const team_job *job, team_result *result);

/* Stops the team. True for the first caller alone, who says why. */
bool team_fail(team_state *team);
bool team_has_failed(const team_state *team);

/* Seconds, on the clock that times the passes. */
double team_clock(void);

#endif
