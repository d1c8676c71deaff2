/* Starting a team, and summing up what it did. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "complain.h"
#include "interrupt.h"
#include "team_state.h"

static void *run_thread(void *member)
{
    team_take_part(member);
    return NULL;
}

static void run_in_threads(team_state *team)
{
    uint32_t count = team->job->backends;
    uint32_t running = 1;
    for (; running < count; running++) {
        team_member *next = &team->members[running];
        int refusal = pthread_create(&next->thread, NULL, run_thread, next);
        if (refusal != 0) {
            team_fail(team);
            complain_errno(refusal, "cannot start thread %u of %u", running + 1, count);
            break;
        }
    }
    team_take_part(&team->members[0]);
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
        .blocks_written = after.blocks_written - before->blocks_written,
        .writes = after.writes - before->writes,
    };
    for (uint32_t i = 0; i < team->job->backends; i++) {
        result.blocks += team->members[i].delivered;
    }
    return result;
}

/* Runs in a signal handler. Members are killed, since one that is stopped would never leave. */
static void stop_at_signal(void *context)
{
    team_state *team = context;
    team_fail(team);
    wr_pool_poison(team->job->pool);
    team_kill_processes(team);
}

bool team_run(const team_job *job, team_result *result)
{
    size_t members_size = sizeof(team_state) + (job->backends * sizeof(team_member));
    size_t size = members_size + (job->timed_passes * sizeof(double));
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return complain_errno(errno, "cannot set up %u backends", job->backends);
    }
    team_state *team = memory;
    team->job = job;
    team->pass_seconds = (void *)((char *)memory + members_size);
    team->before_pass.size = sizeof(wr_stats);
    for (uint32_t i = 0; i < job->backends; i++) {
        team->members[i].team = team;
    }
    interrupt_watch(stop_at_signal, team);
    if (job->processes) {
        team_run_in_processes(team);
    } else {
        run_in_threads(team);
    }
    interrupt_watch(NULL, NULL);
    *result = sum_up(team);
    bool ok = !team_has_failed(team);
    (void)munmap(memory, size);
    return ok;
}
