/*
 * A mark is a one-byte lock on an eventfd. All eventfds share one inode, so every process of the
 * machine sees it, and it lasts as long as anything refers to the open file, a ring included.
 */
#include "os/takeover.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/event.h"
#include "os/sleep.h"

enum {
    TOKEN_BITS = 30,
    /* Files share marks, which keeps the kernel's list short however many come and go. */
    FILE_BITS = 14,
    /* Every other byte, since the kernel merges one owner's neighbouring locks. */
    SLOT_BITS = 11,
    /* A process's mark has a hash of its backend, then its namespace, then twice its number. */
    BACKEND_HASH_BITS = 24,
    NAMESPACE_BITS = 14,
    PROCESS_BITS = 23,
    LONGEST_TAKEOVER_SECONDS = 10,
    TAKEOVER_NAP_NANOSECONDS = 1000000
};

/* Which pools have written a file, which backends there are, which live, and in what process. */
#define WRITTEN_MARKS ((off_t)1 << 50)
#define BACKEND_MARKS ((off_t)2 << 50)
#define ALIVE_MARKS ((off_t)3 << 50)
#define PROCESS_MARKS ((off_t)1 << 62)
#define NO_MARK ((off_t) - 1)

static off_t written_marks(uint64_t identity)
{
    return WRITTEN_MARKS + (off_t)(identity >> (64 - FILE_BITS) << TOKEN_BITS);
}

static off_t place_of_backend(uint32_t token, uint32_t slot)
{
    return ((off_t)token << SLOT_BITS) + 2 * (off_t)slot;
}

static int set_marks(int fd, short type, off_t start, off_t length)
{
    const struct flock lock = {.l_type = type, .l_start = start, .l_len = length};

    return fcntl(fd, F_OFD_SETLK, &lock) == 0 ? 0 : errno;
}

/* Any one of the marks in the range that were not made through `fd`. */
static off_t find_mark(int fd, off_t start, off_t end)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = end - start};

    if (start >= end || fcntl(fd, F_OFD_GETLK, &lock) != 0) {
        return NO_MARK;
    }
    return lock.l_type == F_RDLCK && lock.l_len == 1 ? lock.l_start : NO_MARK;
}

static bool any_mark(int fd, off_t start, off_t end, bool (*test)(int fd, off_t mark))
{
    const off_t mark = find_mark(fd, start, end);

    return mark != NO_MARK &&
           (test(fd, mark) || any_mark(fd, start, mark, test) || any_mark(fd, mark + 1, end, test));
}

/* Where the backend's process is named, if it shares this one's numbering; or NO_MARK. */
static off_t process_marks(off_t place)
{
    const uint64_t hash = (uint64_t)place * 0x9E3779B97F4A7C15ULL >> (64 - BACKEND_HASH_BITS);
    struct stat numbering;

    if (stat("/proc/self/ns/pid", &numbering) != 0) {
        return NO_MARK;
    }
    return PROCESS_MARKS +
           (off_t)((hash << NAMESPACE_BITS | numbering.st_ino % (1U << NAMESPACE_BITS))
                   << PROCESS_BITS);
}

static bool process_has_ended(int fd, off_t mark)
{
    const pid_t process = (pid_t)(mark % ((off_t)1 << PROCESS_BITS) / 2);
    struct pollfd end = {(int)syscall(SYS_pidfd_open, process, 0), POLLIN, 0};

    (void)fd;
    if (end.fd < 0) {
        return errno == ESRCH;
    }
    const bool ended = poll(&end, 1, 0) > 0;

    (void)close(end.fd);
    return ended;
}

/*
 * A child that has inherited a dead backend's eventfd keeps its marks, so the process counts too.
 */
static bool backend_is_dead(int fd, off_t mark)
{
    const off_t alive = mark - BACKEND_MARKS + ALIVE_MARKS;
    const off_t processes = process_marks(mark - BACKEND_MARKS);

    return find_mark(fd, alive, alive + 1) == NO_MARK ||
           (processes != NO_MARK &&
            any_mark(fd, processes, processes + ((off_t)1 << PROCESS_BITS), process_has_ended));
}

static bool writer_has_dead_backend(int fd, off_t mark)
{
    const uint32_t token = (uint32_t)(mark % ((off_t)1 << TOKEN_BITS));

    return any_mark(fd, BACKEND_MARKS + place_of_backend(token, 0),
                    BACKEND_MARKS + place_of_backend(token + 1, 0), backend_is_dead);
}

int wr_os_open_guard(wr_guard *guard)
{
    /* The clock will do where the kernel has no entropy yet. */
    uint32_t token = (uint32_t)wr_os_now();

    (void)!getrandom(&token, sizeof token, GRND_NONBLOCK);
    guard->token = token % (1U << TOKEN_BITS);
    guard->fd = wr_os_open_events();
    return guard->fd < 0 ? -guard->fd : 0;
}

void wr_os_close_guard(wr_guard guard, bool unmark)
{
    if (unmark) {
        (void)set_marks(guard.fd, F_UNLCK, 0, 0);
    }
    (void)close(guard.fd);
}

int wr_os_test_guard(wr_guard guard)
{
    const int enlisted = wr_os_enlist(guard, 0);

    if (enlisted < 0) {
        return -enlisted;
    }
    wr_os_discharge(guard, 0, enlisted);
    return 0;
}

static int mark_backend(wr_guard guard, off_t place, int enlisted)
{
    const off_t alive = ALIVE_MARKS + place;
    const off_t processes = process_marks(place);
    int refusal = set_marks(enlisted, F_RDLCK, alive, 1);

    /*
     * Either eventfds do not share their locks here, or this process has not inherited the pool's.
     */
    if (refusal == 0 && find_mark(guard.fd, alive, alive + 1) != alive) {
        return ENOLCK;
    }
    if (refusal == 0 && processes != NO_MARK) {
        refusal = set_marks(enlisted, F_RDLCK, processes + 2 * (off_t)getpid(), 1);
    }
    return refusal != 0 ? refusal : set_marks(guard.fd, F_RDLCK, BACKEND_MARKS + place, 1);
}

int wr_os_enlist(wr_guard guard, uint32_t slot)
{
    const int enlisted = wr_os_open_events();

    if (enlisted < 0) {
        return enlisted;
    }
    const int refusal = mark_backend(guard, place_of_backend(guard.token, slot), enlisted);

    if (refusal != 0) {
        (void)close(enlisted);
    }
    return refusal != 0 ? -refusal : enlisted;
}

void wr_os_discharge(wr_guard guard, uint32_t slot, int enlisted)
{
    (void)set_marks(guard.fd, F_UNLCK, BACKEND_MARKS + place_of_backend(guard.token, slot), 1);
    /* Closing is not enough where a child has inherited it. */
    (void)set_marks(enlisted, F_UNLCK, 0, 0);
    (void)close(enlisted);
}

int wr_os_mark_written(wr_guard guard, uint64_t identity)
{
    return set_marks(guard.fd, F_RDLCK, written_marks(identity) + guard.token, 1);
}

bool wr_os_await_dead_writers(wr_guard guard, uint64_t identity, uint64_t deadline)
{
    const struct timespec nap = {0, TAKEOVER_NAP_NANOSECONDS};
    const uint64_t latest = wr_os_now() + (uint64_t)LONGEST_TAKEOVER_SECONDS * WR_NS_PER_SECOND;
    const uint64_t end = deadline != 0 && deadline < latest ? deadline : latest;
    const off_t marks = written_marks(identity);

    while (any_mark(guard.fd, marks, marks + ((off_t)1 << TOKEN_BITS), writer_has_dead_backend)) {
        if (wr_os_now() >= end) {
            return false;
        }
        (void)nanosleep(&nap, NULL);
    }
    return true;
}
