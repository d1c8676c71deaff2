#include "interrupt.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

/* Those that ask for a core dump, and so for the state as it is, are left alone but for SIGXCPU. */
static const int SIGNALS[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

typedef void stopper(void *context);

static pid_t owner;
static atomic_int pending;
static stopper *_Atomic watcher;
static void *_Atomic watcher_context;

static void on_signal(int number)
{
    if (getpid() != owner) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
        return;
    }
    int saved = errno;
    int none = 0;
    stopper *stop = watcher;
    if (atomic_compare_exchange_strong(&pending, &none, number) && stop != NULL) {
        stop(watcher_context);
    }
    errno = saved;
}

static void replace_handlers(sighandler_t from, sighandler_t to)
{
    for (size_t i = 0; i < sizeof SIGNALS / sizeof SIGNALS[0]; i++) {
        struct sigaction old;
        if (sigaction(SIGNALS[i], NULL, &old) == 0 && old.sa_handler == from) {
            (void)sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = to}, NULL);
        }
    }
}

void interrupt_defer(void)
{
    owner = getpid();
    replace_handlers(SIG_DFL, on_signal);
}

void interrupt_deliver(void)
{
    replace_handlers(on_signal, SIG_DFL);
    if (pending != 0) {
        (void)raise(pending);
        _exit(128 + pending); /* a container's first process is immune to its own signals */
    }
}

bool interrupt_is_pending(void)
{
    return pending != 0;
}

void interrupt_watch(stopper *stop, void *context)
{
    watcher = NULL;
    watcher_context = context;
    watcher = stop;
    if (stop != NULL && pending != 0) {
        stop(context);
    }
}

void interrupt_await_input(int fd)
{
    /* Blocked outside ppoll, so that none slips in between the test and the wait. */
    sigset_t all;
    sigset_t usual;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &usual);
    if (pending == 0) {
        (void)ppoll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, NULL, &usual);
    }
    (void)pthread_sigmask(SIG_SETMASK, &usual, NULL);
}
