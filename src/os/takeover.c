/*
 * A mark is a one-byte lock on an eventfd. All eventfds share one inode, so every process of the
 * machine sees it, and it lasts as long as anything refers to the open file, a ring included.
 */
#include "os/takeover.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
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
    LONGEST_TAKEOVER_SECONDS = 10,
    TAKEOVER_NAP_NANOSECONDS = 1000000
};

/* Three ranges: which pools have written a file, which backends there are, and which live. */
#define WRITTEN_MARKS ((off_t)1 << 50)
#define BACKEND_MARKS ((off_t)2 << 50)
#define ALIVE_MARKS ((off_t)3 << 50)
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

static bool backend_is_dead(int fd, off_t mark)
{
    const off_t alive = mark - BACKEND_MARKS + ALIVE_MARKS;

    return find_mark(fd, alive, alive + 1) == NO_MARK;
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
    const off_t alive = ALIVE_MARKS + place_of_backend(guard.token, 0);
    const int enlisted = wr_os_enlist(guard, 0);

    if (enlisted < 0) {
        return -enlisted;
    }
    const bool seen = find_mark(guard.fd, alive, alive + 1) == alive;

    wr_os_discharge(guard, 0, enlisted);
    return seen ? 0 : ENOLCK;
}

int wr_os_enlist(wr_guard guard, uint32_t slot)
{
    const off_t place = place_of_backend(guard.token, slot);
    const int enlisted = wr_os_open_events();

    if (enlisted < 0) {
        return enlisted;
    }
    int refusal = set_marks(enlisted, F_RDLCK, ALIVE_MARKS + place, 1);

    refusal = refusal != 0 ? refusal : set_marks(guard.fd, F_RDLCK, BACKEND_MARKS + place, 1);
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

bool wr_os_await_dead_writers(wr_guard guard, uint64_t identity)
{
    const struct timespec nap = {0, TAKEOVER_NAP_NANOSECONDS};
    const uint64_t end = wr_os_now() + (uint64_t)LONGEST_TAKEOVER_SECONDS * WR_NS_PER_SECOND;
    const off_t marks = written_marks(identity);

    while (any_mark(guard.fd, marks, marks + ((off_t)1 << TOKEN_BITS), writer_has_dead_backend)) {
        if (wr_os_now() > end) {
            return false;
        }
        (void)nanosleep(&nap, NULL);
    }
    return true;
}
