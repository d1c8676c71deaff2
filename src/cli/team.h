/* Backends that run the same passes in step, each in a thread of its own, and time them. */
#ifndef WAITREF_CLI_TEAM_H
#define WAITREF_CLI_TEAM_H

#include "waitref.h"

typedef struct team_state team_state;

/* One backend's view of one pass. */
typedef struct {
    team_state *team;
    wr_backend *backend;
    uint64_t delivered; /* counted by the job */
    bool leader;        /* the first backend */
    bool last_pass;
} team_pass;

typedef struct {
    wr_pool *pool;
    wr_hooks hooks;
    uint32_t backends;
    uint32_t untimed_passes;
    uint32_t timed_passes;
    void *context;
    /* Run by every backend. It ends with no pin held, and reports failure through team_fail. */
    void (*run_pass)(void *context, team_pass *pass);
    /* If not NULL, run by the leader before each pass but the first, while the rest stand still. */
    void (*between_passes)(void *context, team_pass *pass);
} team_job;

typedef struct {
    double seconds;  /* the median timed pass, from the first start to the last finish */
    uint64_t blocks; /* delivered in the last pass, to all backends */
    uint64_t hits;   /* these four are the pool's counters over the last pass */
    uint64_t joins;
    uint64_t blocks_read;
    uint64_t ios;
} team_result;

/* Returns false if any backend failed, after one of them has complained. */
bool team_run(const team_job *job, team_result *result);

/* Stops the team. True for the first caller alone, who says why. */
bool team_fail(team_state *team);
bool team_has_failed(const team_state *team);

#endif
