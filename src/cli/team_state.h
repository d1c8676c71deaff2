/* What the members of a team share, in memory that forked processes share too. */
#ifndef WAITREF_CLI_TEAM_STATE_H
#define WAITREF_CLI_TEAM_STATE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "team.h"

typedef struct {
    team_state *team;
    pthread_t thread;
    _Atomic pid_t process; /* until it has been waited for; otherwise 0 */
    double started;        /* these three describe the latest pass */
    double finished;
    uint64_t delivered;
} team_member;

struct team_state {
    const team_job *job;
    double *pass_seconds; /* the leader's */
    wr_stats before_pass;
    atomic_uint arrived;  /* at the current meeting */
    atomic_uint meetings; /* a futex; it also moves on when the team fails */
    atomic_bool failed;
    pid_t first_dead; /* of the processes that did not end well, or 0 */
    int death_status;
    team_member members[];
};

/* Attaches, runs the passes and detaches. */
void team_take_part(team_member *self);

/* Starts the other members, takes part as the leader, and returns when all have ended. */
void team_run_in_processes(team_state *team);

/* Safe in a signal handler. */
void team_kill_processes(team_state *team);

#endif
