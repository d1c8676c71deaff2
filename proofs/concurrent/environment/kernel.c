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

int io_uring_queue_init(unsigned entries, struct io_uring *uring, unsigned flags)
{
    CHECK(entries == DEPTH && flags == 0,
          "a ring fits its owner's handles, and anybody may reap it");
    if (nondet_bool()) {
        return -any_errno();
    }
    kernel.open = true;
    /* On either side of the point where the indexes wrap. */
    submission_head = submission_tail = completion_tail = (unsigned)(int8_t)nondet_byte();
    *uring =
        (struct io_uring){{&submission_head, &submission_tail, submission_tail, submission_tail},
                          {&completion_tail},
                          nondet_uint32(),
                          0};
    return 0;
}

int io_uring_register_files(struct io_uring *uring, const int *descriptors, unsigned count)
{
    (void)uring;
    kernel.holds_guard = count == 1 && descriptors[0] == GUARD && nondet_bool();
    return kernel.holds_guard ? 0 : -any_errno();
}

int io_uring_register_eventfd(struct io_uring *uring, int source)
{
    (void)uring;
    kernel.raises_events = source == EVENTS && nondet_bool();
    return kernel.raises_events ? 0 : -any_errno();
}

void io_uring_queue_exit(struct io_uring *uring)
{
    (void)uring;
    CHECK(kernel.open, "a ring is closed once");
    CHECK(kernel.running == 0,
          "a ring is closed only when the kernel has finished with the frames");
    kernel.open = false;
}

unsigned io_uring_sq_ready(const struct io_uring *uring)
{
    return uring->sq.sqe_tail - submission_head;
}

struct io_uring_sqe *io_uring_get_sqe(struct io_uring *uring)
{
    if (io_uring_sq_ready(uring) >= DEPTH) {
        return NULL;
    }
    submissions[uring->sq.sqe_tail % DEPTH].user_data = nondet_word();
    return &submissions[uring->sq.sqe_tail++ % DEPTH];
}

unsigned entries_left_behind(void)
{
    return submission_tail - submission_head;
}

/* What it returns says nothing: a count, EAGAIN, EINTR or any other error. */
int io_uring_submit(struct io_uring *uring)
{
    if (uring->sq.sqe_head != uring->sq.sqe_tail) {
        submission_tail = uring->sq.sqe_head = uring->sq.sqe_tail;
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

int io_uring_peek_cqe(struct io_uring *uring, struct io_uring_cqe **entry)
{
    (void)uring;
    device_runs();
    *entry = kernel.completed != 0 ? &first_completion : NULL;
    return kernel.completed != 0 ? 0 : -EAGAIN;
}

int io_uring_wait_cqe_timeout(struct io_uring *uring, struct io_uring_cqe **entry,
                              struct __kernel_timespec *limit)
{
    kernel.limit = *limit;
    if (io_uring_peek_cqe(uring, entry) == 0) {
        return 0;
    }
    kernel.failed_waits++;
    return -any_errno();
}

void io_uring_cqe_seen(struct io_uring *uring, struct io_uring_cqe *entry)
{
    (void)uring;
    CHECK(entry == &first_completion && kernel.completed != 0, "a completion is given back once");
    kernel.in_flight &= ~kernel.completed;
    kernel.completed = 0;
    first_completion = (struct io_uring_cqe){nondet_word(), (int32_t)nondet_uint32()};
}
