/* The leader forks the other members, and a thread of its own process supervises them. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "complain.h"
#include "team_state.h"

static bool fork_member(team_member *member)
{
    pid_t leader = getpid();
    pid_t process = fork();
    if (process == 0) {
        /* Nobody would poison the pool if the leader were killed, so the rest go with it. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != leader) {
            _exit(EXIT_FAILURE);
        }
        team_take_part(member);
        _exit(EXIT_SUCCESS);
    }
    member->process = process > 0 ? process : 0;
    return process > 0;
}

static uint32_t count_running(const team_state *team)
{
    uint32_t running = 0;
    for (uint32_t i = 1; i < team->job->backends; i++) {
        running += team->members[i].process != 0;
    }
    return running;
}

/* False for a stranger: a shell that runs `waitref ... <(command)` leaves us its child. */
static bool strike_off(team_state *team, pid_t process)
{
    for (uint32_t i = 1; i < team->job->backends; i++) {
        if (team->members[i].process == process) {
            team->members[i].process = 0;
            return true;
        }
    }
    return false;
}

void team_kill_processes(team_state *team)
{
    for (uint32_t i = 1; i < team->job->backends; i++) {
        pid_t process = team->members[i].process;
        if (process != 0) {
            (void)kill(process, SIGKILL);
        }
    }
}

static void report_death(pid_t process, int status)
{
    if (WIFSIGNALED(status)) {
        complain("process %d was killed by signal %d (%s), so the pool is poisoned", (int)process,
                 WTERMSIG(status), strsignal(WTERMSIG(status)));
    } else {
        complain("process %d exited with status %d, so the pool is poisoned", (int)process,
                 WEXITSTATUS(status));
    }
}

static void *supervise(void *argument)
{
    team_state *team = argument;
    while (count_running(team) > 0) {
        int status = 0;
        pid_t process = wait(&status);
        if (process > 0 && strike_off(team, process) && status != 0 && team->first_dead == 0) {
            team->first_dead = process;
            team->death_status = status;
            /* In this order, so that the poison's errors are not reported in place of their cause.
             */
            team_fail(team);
            wr_pool_poison(team->job->pool);
        }
    }
    return NULL;
}

void team_run_in_processes(team_state *team)
{
    (void)signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would hide the members' ends */
    uint32_t count = team->job->backends;
    for (uint32_t i = 1; i < count; i++) {
        if (!fork_member(&team->members[i])) {
            complain_errno(errno, "cannot start process %u of %u", i + 1, count);
            team_fail(team);
            supervise(team);
            return;
        }
    }
    pthread_t supervisor;
    int refusal = pthread_create(&supervisor, NULL, supervise, team);
    if (refusal != 0) {
        complain_errno(refusal, "cannot start a thread to supervise the processes");
        team_fail(team);
        supervise(team);
        return;
    }
    team_take_part(&team->members[0]);
    (void)pthread_join(supervisor, NULL);
    /* Only now is it known whether the same signal came for the leader, as Ctrl-C does. */
    if (team->first_dead != 0) {
        report_death(team->first_dead, team->death_status);
    }
}
