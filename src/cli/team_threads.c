#include "complain.h"
#include "team_state.h"

static void *run_thread(void *member)
{
    team_take_part(member);
    return NULL;
}

void team_run_in_threads(team_state *team)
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
