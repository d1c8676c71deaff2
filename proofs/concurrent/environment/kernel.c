/*
 * One ring, as liburing and the kernel run it. The kernel takes any leading part of what is
 * offered, completes in any order with any result, and reuses an entry as soon as it is seen.
 */
#include "kernel.h"

#include <errno.h>

kernel_record kernel;

static struct io_uring_sqe submissions[DEPTH];
static unsigned submission_head;
static unsigned submission_tail;
static unsigned completion_tail;

/* Only the first completion is ever visible, and which is first is up to the device. */
static struct io_uring_cqe first_completion;

int io_uring_queue_init(unsigned entries, struct io_uring *ring, unsigned flags)
{
    CHECK(entries == DEPTH && flags == 0,
          "a ring fits its owner's handles, and anybody may reap it");
    if (nondet_bool()) {
        return -any_errno();
    }
    kernel.open = true;
    /* On either side of the point where the indexes wrap. */
    submission_head = submission_tail = completion_tail = (unsigned)(int8_t)nondet_byte();
    *ring =
        (struct io_uring){{&submission_head, &submission_tail, submission_tail, submission_tail},
                          {&completion_tail},
                          nondet_uint32()};
    return 0;
}

int io_uring_register_files(struct io_uring *ring, const int *fds, unsigned count)
{
    (void)ring;
    kernel.holds_guard = count == 1 && fds[0] == GUARD && nondet_bool();
    return kernel.holds_guard ? 0 : -any_errno();
}

int io_uring_register_eventfd(struct io_uring *ring, int fd)
{
    (void)ring;
    kernel.raises_events = fd == EVENTS && nondet_bool();
    return kernel.raises_events ? 0 : -any_errno();
}

void io_uring_queue_exit(struct io_uring *ring)
{
    (void)ring;
    CHECK(kernel.open, "a ring is closed once");
    CHECK(kernel.running == 0,
          "a ring is closed only when the kernel has finished with the frames");
    kernel.open = false;
}

unsigned io_uring_sq_ready(const struct io_uring *ring)
{
    return ring->sq.sqe_tail - submission_head;
}

struct io_uring_sqe *io_uring_get_sqe(struct io_uring *ring)
{
    return io_uring_sq_ready(ring) < DEPTH ? &submissions[ring->sq.sqe_tail++ % DEPTH] : NULL;
}

void io_uring_prep_read(struct io_uring_sqe *sqe, int fd, void *start, unsigned length,
                        uint64_t offset)
{
    *sqe = (struct io_uring_sqe){NULL,          {start, length}, 1, fd, offset,
                                 nondet_word(), IORING_OP_READ,  0};
}

void io_uring_prep_readv(struct io_uring_sqe *sqe, int fd, const struct iovec *pieces,
                         unsigned count, uint64_t offset)
{
    *sqe = (struct io_uring_sqe){pieces, {NULL, 0},     count,          fd,
                                 offset, nondet_word(), IORING_OP_READ, 0};
}

void io_uring_prep_write(struct io_uring_sqe *sqe, int fd, void *start, unsigned length,
                         uint64_t offset)
{
    *sqe = (struct io_uring_sqe){NULL,          {start, length}, 1, fd, offset,
                                 nondet_word(), IORING_OP_WRITE, 0};
}

void io_uring_prep_writev(struct io_uring_sqe *sqe, int fd, const struct iovec *pieces,
                          unsigned count, uint64_t offset)
{
    *sqe = (struct io_uring_sqe){pieces, {NULL, 0},     count,           fd,
                                 offset, nondet_word(), IORING_OP_WRITE, 0};
}

void io_uring_prep_fsync(struct io_uring_sqe *sqe, int fd, unsigned flags)
{
    *sqe = (struct io_uring_sqe){NULL,          {NULL, 0},       0,         fd, 0,
                                 nondet_word(), IORING_OP_FSYNC, (int)flags};
}

unsigned entries_left_behind(void)
{
    return submission_tail - submission_head;
}

/* What it returns says nothing: a count, EAGAIN, EINTR or any other error. */
int io_uring_submit(struct io_uring *ring)
{
    if (ring->sq.sqe_head != ring->sq.sqe_tail) {
        submission_tail = ring->sq.sqe_head = ring->sq.sqe_tail;
    }
    CHECK(entries_left_behind() <= DEPTH, "the submission queue does not overflow");
    for (uint32_t i = 0; i < DEPTH; i++) {
        if (entries_left_behind() > 0 && nondet_bool()) {
            const struct io_uring_sqe entry = submissions[submission_head++ % DEPTH];

            CHECK(entry.user_data < HANDLES && !HAS(kernel.in_flight, entry.user_data),
                  "the kernel is given an IO once, under its handle's number");
            kernel.entry[entry.user_data % HANDLES] = entry;
            kernel.in_flight |= ONLY(entry.user_data % HANDLES);
            kernel.running |= ONLY(entry.user_data % HANDLES);
        }
    }
    return (int)nondet_uint32();
}

static void kernel_finishes(set finished)
{
    completion_tail += count_of(kernel.running & finished);
    kernel.running &= ~finished;
}

void kernel_goes_on(void)
{
    kernel_finishes(nondet_byte());
}

static void device_runs(void)
{
    if (kernel.completed == 0 && kernel.in_flight != 0 && nondet_bool()) {
        const uint8_t handle = any_member(kernel.in_flight);

        kernel.completed = ONLY(handle);
        kernel_finishes(kernel.completed);
        kernel.result[handle] = (int32_t)nondet_uint32();
        first_completion = (struct io_uring_cqe){handle, kernel.result[handle]};
    }
}

int io_uring_peek_cqe(struct io_uring *ring, struct io_uring_cqe **cqe)
{
    (void)ring;
    device_runs();
    *cqe = kernel.completed != 0 ? &first_completion : NULL;
    return kernel.completed != 0 ? 0 : -EAGAIN;
}

int io_uring_wait_cqe_timeout(struct io_uring *ring, struct io_uring_cqe **cqe,
                              struct __kernel_timespec *limit)
{
    kernel.limit = *limit;
    if (io_uring_peek_cqe(ring, cqe) == 0) {
        return 0;
    }
    kernel.failed_waits++;
    return -any_errno();
}

void io_uring_cqe_seen(struct io_uring *ring, struct io_uring_cqe *cqe)
{
    (void)ring;
    CHECK(cqe == &first_completion && kernel.completed != 0, "a completion is given back once");
    kernel.in_flight &= ~kernel.completed;
    kernel.completed = 0;
    first_completion = (struct io_uring_cqe){nondet_word(), (int32_t)nondet_uint32()};
}
