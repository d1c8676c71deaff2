#include "os/event.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

int wr_os_open_events(void)
{
    const int source = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    return source < 0 ? -errno : source;
}

int wr_os_watch_events(int source)
{
    struct epoll_event edge = {.events = EPOLLIN | EPOLLET};
    const int watch = epoll_create1(EPOLL_CLOEXEC);

    if (watch < 0) {
        return -errno;
    }
    if (epoll_ctl(watch, EPOLL_CTL_ADD, source, &edge) != 0) {
        const int refusal = errno;

        (void)close(watch);
        return -refusal;
    }
    wr_os_clear_watch(watch);
    return watch;
}

void wr_os_raise_event(int source)
{
    (void)eventfd_write(source, 1);
}

void wr_os_clear_watch(int watch)
{
    struct epoll_event edge;

    (void)epoll_wait(watch, &edge, 1, 0);
}

void wr_os_close_events(int descriptor)
{
    if (descriptor != WR_NO_EVENTS) {
        (void)close(descriptor);
    }
}
