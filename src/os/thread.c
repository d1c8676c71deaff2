#include "os/thread.h"

#include <pthread.h>
#include <signal.h>

int wr_os_start_thread(wr_thread *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    pthread_t started;

    /* A thread inherits its mask; blocking them from inside would leave a gap. */
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    const int refusal = pthread_create(&started, NULL, run, argument);

    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (refusal == 0) {
        (void)pthread_setname_np(started, "waitref-io");
        *thread = (wr_thread)started;
    }
    return refusal;
}

void wr_os_join_thread(wr_thread thread)
{
    (void)pthread_join((pthread_t)thread, NULL);
}
