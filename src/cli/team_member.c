/* One member's part: its meetings with the others, and its passes. */
#include <limits.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "complain.h"
#include "mapped_pool.h"
#include "team_state.h"

/* As futex(2) has them; musl comes without the kernel's headers. */
enum {
    FUTEX_WAIT = 0,
    FUTEX_WAKE = 1
};

static void end_meeting(team_state *team)
{
    atomic_fetch_add(&team->meetings, 1);
    (void)syscall(SYS_futex, &team->meetings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

bool team_fail(team_state *team)
{
    bool first = !atomic_exchange(&team->failed, true);
    end_meeting(team);
    return first;
}

bool team_has_failed(const team_state *team)
{
    return atomic_load(&team->failed);
}

/* A barrier that a failure breaks: pthread's would wait for ever for a member that has died. */
static bool meet(team_state *team)
{
    unsigned meeting = atomic_load(&team->meetings);
    if (atomic_fetch_add(&team->arrived, 1) + 1 == team->job->backends) {
        atomic_store(&team->arrived, 0);
        end_meeting(team);
    }
    while (!team_has_failed(team) && atomic_load(&team->meetings) == meeting) {
        (void)syscall(SYS_futex, &team->meetings, FUTEX_WAIT, meeting, NULL, NULL, 0);
    }
    return !team_has_failed(team);
}

double team_clock(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

static double latest_pass_seconds(const team_state *team)
{
    double started = team->members[0].started;
    double finished = team->members[0].finished;
    for (uint32_t i = 1; i < team->job->backends; i++) {
        const team_member *other = &team->members[i];
        started = other->started < started ? other->started : started;
        finished = other->finished > finished ? other->finished : finished;
    }
    return finished - started;
}

static bool run_pass(team_member *self, team_pass *pass)
{
    team_state *team = self->team;
    const team_job *job = team->job;
    if (pass->member == 0) {
        if (job->before_pass != NULL) {
            job->before_pass(job->context, pass);
        }
        wr_pool_stats(job->pool, &team->before_pass);
    }
    if (!meet(team)) {
        return false;
    }
    self->started = team_clock();
    job->run_pass(job->context, pass);
    self->finished = team_clock();
    self->delivered = pass->delivered;
    if (!meet(team)) {
        return false;
    }
    if (pass->member == 0 && job->after_pass != NULL) {
        job->after_pass(job->context, pass);
        self->finished = team_clock();
        self->delivered = pass->delivered;
    }
    return true;
}

static void run_passes(team_member *self, wr_backend *backend)
{
    team_state *team = self->team;
    const team_job *job = team->job;
    uint32_t passes = job->untimed_passes + job->timed_passes;
    for (uint32_t number = 0; number < passes; number++) {
        team_pass pass = {.team = team,
                          .backend = backend,
                          .member = (uint32_t)(self - team->members),
                          .first_pass = number == 0,
                          .last_pass = number + 1 == passes};
        if (!run_pass(self, &pass)) {
            return;
        }
        if (pass.member == 0 && number >= job->untimed_passes) {
            team->pass_seconds[number - job->untimed_passes] = latest_pass_seconds(team);
        }
    }
}

void team_take_part(team_member *self)
{
    team_state *team = self->team;
    if (!meet(team)) { /* all have started, so nobody forks or fails to start beside a backend */
        return;
    }
    wr_backend *backend = NULL;
    wr_error error;
    if (wr_backend_attach(team->job->pool, &team->job->hooks, &backend, &error) != WR_OK) {
        if (team_fail(team)) {
            complain_of_pool(&error);
        }
        return;
    }
    if (meet(team)) {
        run_passes(self, backend);
    }
    if (team_has_failed(team)) { /* nothing that is in the pool is worth waiting for */
        wr_pool_poison(team->job->pool);
    }
    if (wr_backend_detach(backend) != WR_OK && team_fail(team)) {
        complain_of_pool(wr_last_error(backend));
    }
}
