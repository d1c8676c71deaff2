#include "team.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "complain.h"
#include "mapped_pool.h"

typedef struct {
    team_state *team;
    pthread_t thread;
    double started; /* these three describe the latest pass */
    double finished;
    uint64_t delivered;
} member;

struct team_state {
    const team_job *job;
    member *members;
    double *pass_seconds;
    wr_stats before_pass;
    pthread_barrier_t barrier;
    pthread_mutex_t gate; /* held while threads are started, as the barrier needs them all */
    bool complete;        /* every thread was started; under the gate */
    atomic_bool failed;
};

bool team_fail(team_state *team)
{
    return !atomic_exchange(&team->failed, true);
}

bool team_has_failed(const team_state *team)
{
    return atomic_load_explicit(&team->failed, memory_order_relaxed);
}

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

/* All get the same answer: nobody can fail between the two barriers. */
static bool meet_and_go_on(team_state *team)
{
    (void)pthread_barrier_wait(&team->barrier);
    bool failed = team_has_failed(team);
    (void)pthread_barrier_wait(&team->barrier);
    return !failed;
}

static double latest_pass_seconds(const team_state *team)
{
    double started = team->members[0].started;
    double finished = team->members[0].finished;
    for (uint32_t i = 1; i < team->job->backends; i++) {
        const member *other = &team->members[i];
        started = other->started < started ? other->started : started;
        finished = other->finished > finished ? other->finished : finished;
    }
    return finished - started;
}

static void run_passes(member *self, wr_backend *backend)
{
    team_state *team = self->team;
    const team_job *job = team->job;
    uint32_t passes = job->untimed_passes + job->timed_passes;
    for (uint32_t number = 0; number < passes; number++) {
        team_pass pass = {.team = team,
                          .backend = backend,
                          .leader = self == team->members,
                          .last_pass = number + 1 == passes};
        if (pass.leader) {
            if (number > 0 && job->between_passes != NULL) {
                job->between_passes(job->context, &pass);
            }
            wr_pool_stats(job->pool, &team->before_pass);
        }
        if (!meet_and_go_on(team)) {
            return;
        }
        self->started = now();
        job->run_pass(job->context, &pass);
        self->finished = now();
        self->delivered = pass.delivered;
        if (!meet_and_go_on(team)) {
            return;
        }
        if (pass.leader && number >= job->untimed_passes) {
            team->pass_seconds[number - job->untimed_passes] = latest_pass_seconds(team);
        }
    }
}

static void *run_member(void *argument)
{
    member *self = argument;
    team_state *team = self->team;
    (void)pthread_mutex_lock(&team->gate);
    bool complete = team->complete;
    (void)pthread_mutex_unlock(&team->gate);
    if (!complete) {
        return NULL;
    }
    wr_backend *backend = NULL;
    wr_error error;
    bool attached =
        wr_backend_attach(team->job->pool, &team->job->hooks, &backend, &error) == WR_OK;
    if (!attached && team_fail(team)) {
        complain_of_pool(&error);
    }
    if (meet_and_go_on(team)) {
        run_passes(self, backend);
    }
    if (attached && wr_backend_detach(backend) != WR_OK && team_fail(team)) {
        complain_of_pool(wr_last_error(backend));
    }
    return NULL;
}

/* The caller's thread is the leader. */
static void run_in_threads(team_state *team)
{
    uint32_t count = team->job->backends;
    uint32_t running = 1;
    (void)pthread_mutex_lock(&team->gate);
    for (; running < count; running++) {
        member *next = &team->members[running];
        int refusal = pthread_create(&next->thread, NULL, run_member, next);
        if (refusal != 0) {
            team_fail(team);
            complain_errno(refusal, "cannot start thread %u of %u", running + 1, count);
            break;
        }
    }
    team->complete = running == count;
    (void)pthread_mutex_unlock(&team->gate);
    run_member(&team->members[0]);
    for (uint32_t i = 1; i < running; i++) {
        (void)pthread_join(team->members[i].thread, NULL);
    }
}

static int compare_seconds(const void *left, const void *right)
{
    double one = *(const double *)left;
    double other = *(const double *)right;
    return (one > other) - (one < other);
}

static team_result sum_up(const team_state *team)
{
    uint32_t timed = team->job->timed_passes;
    qsort(team->pass_seconds, timed, sizeof(double), compare_seconds);
    const wr_stats *before = &team->before_pass;
    wr_stats after = {.size = sizeof after};
    wr_pool_stats(team->job->pool, &after);
    team_result result = {
        .seconds = (team->pass_seconds[(timed - 1) / 2] + team->pass_seconds[timed / 2]) / 2,
        .hits = after.hits - before->hits,
        .joins = after.joins - before->joins,
        .blocks_read = after.blocks_read - before->blocks_read,
        .ios = after.ios - before->ios,
    };
    for (uint32_t i = 0; i < team->job->backends; i++) {
        result.blocks += team->members[i].delivered;
    }
    return result;
}

bool team_run(const team_job *job, team_result *result)
{
    team_state team = {.job = job,
                       .members = calloc(job->backends, sizeof(member)),
                       .pass_seconds = calloc(job->timed_passes, sizeof(double)),
                       .before_pass = {.size = sizeof(wr_stats)},
                       .gate = PTHREAD_MUTEX_INITIALIZER};
    int refusal = team.members == NULL || team.pass_seconds == NULL
                      ? ENOMEM
                      : pthread_barrier_init(&team.barrier, NULL, job->backends);
    if (refusal != 0) {
        team_fail(&team);
        complain_errno(refusal, "cannot set up %u threads", job->backends);
    } else {
        for (uint32_t i = 0; i < job->backends; i++) {
            team.members[i].team = &team;
        }
        run_in_threads(&team);
        (void)pthread_barrier_destroy(&team.barrier);
        *result = sum_up(&team);
    }
    free(team.members);
    free(team.pass_seconds);
    return !team_has_failed(&team);
}
