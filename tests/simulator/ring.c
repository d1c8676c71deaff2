/* io_uring behind seams/liburing.h, and the device that works through what the rings have taken. */
#include <errno.h>
#include <string.h>

#include "kernel.h"
#include "monitor.h"
#include "scheduler.h"
#include "seams/liburing.h"

enum {
    COMPLETIONS = 2 * SIM_MAX_DEPTH,
    MOST_IN_FLIGHT = SIM_MAX_BACKENDS * SIM_MAX_DEPTH
};

typedef struct kernel_ring {
    const struct io_uring *user; /* NULL if it is closed */
    unsigned entries;
    int events;
    struct io_uring_sqe submissions[SIM_MAX_DEPTH];
    unsigned submission_head;
    unsigned submission_tail;
    struct io_uring_cqe completions[COMPLETIONS];
    unsigned completion_head;
    unsigned completion_tail;
} kernel_ring;

static struct {
    kernel_ring rings[SIM_MAX_BACKENDS];
    uint32_t opened;
    uint32_t refused_ring;
    sim_request in_flight[MOST_IN_FLIGHT];
    kernel_ring *ring_of[MOST_IN_FLIGHT];
    uint32_t in_flight_count;
} kernel;

void sim_rings_reset(bool refuse)
{
    memset(&kernel, 0, sizeof kernel);
    kernel.refused_ring = refuse ? sim_below(&sim.faults, sim.shape.backends) : UINT32_MAX;
}

uint32_t sim_open_rings(void)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < kernel.opened; i++) {
        count += kernel.rings[i].user != NULL;
    }
    return count;
}

static kernel_ring *ring_behind(const struct io_uring *uring)
{
    const uint32_t index = (uint32_t)uring->ring_fd;

    SIM_REQUIRE(index < kernel.opened && kernel.rings[index].user == uring, SIM_RING_MISUSE,
                "a ring is used that is not open");
    return &kernel.rings[index];
}

int io_uring_queue_init(unsigned entries, struct io_uring *uring, unsigned flags)
{
    SIM_REQUIRE(flags == 0 && entries <= SIM_MAX_DEPTH && kernel.opened < SIM_MAX_BACKENDS,
                SIM_RING_MISUSE, "a ring is set up with flags, too large, or once too often");
    const bool refused = kernel.opened == kernel.refused_ring;
    kernel_ring *ring = &kernel.rings[kernel.opened];

    /* A kernel refuses outright, or is too old. */
    if (refused && sim_one_in(&sim.faults, 2)) {
        return -EPERM;
    }
    ring->user = uring;
    ring->entries = entries;
    ring->events = WR_NO_EVENTS;
    *uring = (struct io_uring){{&ring->submission_head, &ring->submission_tail, 0, 0},
                               {&ring->completion_tail},
                               refused ? 0 : IORING_FEAT_EXT_ARG,
                               (int)kernel.opened++};
    return 0;
}

int io_uring_register_files(struct io_uring *uring, const int *descriptors, unsigned count)
{
    (void)ring_behind(uring);
    for (unsigned i = 0; i < count; i++) {
        sim_register_with_ring(descriptors[i]);
    }
    return 0;
}

int io_uring_register_eventfd(struct io_uring *uring, int source)
{
    ring_behind(uring)->events = source;
    return 0;
}

void io_uring_queue_exit(struct io_uring *uring)
{
    ring_behind(uring)->user = NULL;
}

unsigned io_uring_sq_ready(const struct io_uring *uring)
{
    return uring->sq.sqe_tail - *uring->sq.khead;
}

struct io_uring_sqe *io_uring_get_sqe(struct io_uring *uring)
{
    kernel_ring *ring = ring_behind(uring);

    SIM_REQUIRE(io_uring_sq_ready(uring) < ring->entries, SIM_RING_MISUSE,
                "the submission queue overflows");
    struct io_uring_sqe *entry = &ring->submissions[uring->sq.sqe_tail++ % ring->entries];

    entry->user_data = UINT64_MAX;
    return entry;
}

static void take_submission(kernel_ring *ring)
{
    const struct io_uring_sqe *entry = &ring->submissions[ring->submission_head++ % ring->entries];
    const wr_io io = {.op = entry->rw_flags == RWF_DSYNC ? WR_OP_DURABLE_WRITE : entry->op,
                      .fd = entry->fd,
                      .offset = entry->offset,
                      .pieces = entry->pieces != NULL ? entry->pieces : &entry->single,
                      .piece_count = entry->piece_count};
    sim_request request = sim_request_of(&io);

    SIM_REQUIRE(kernel.in_flight_count < MOST_IN_FLIGHT, SIM_RING_MISUSE,
                "more IOs are in flight than there are handles");
    request.handle = (uint32_t)entry->user_data;
    request.once = true;
    kernel.ring_of[kernel.in_flight_count] = ring;
    kernel.in_flight[kernel.in_flight_count++] = request;
    sim_storage_begin(&request);
}

int io_uring_submit(struct io_uring *uring)
{
    kernel_ring *ring = ring_behind(uring);

    sim_system_call(SIM_RING_SUBMIT, uring);
    if (uring->sq.sqe_head != uring->sq.sqe_tail) {
        uring->sq.sqe_head = uring->sq.sqe_tail;
        ring->submission_tail = uring->sq.sqe_tail;
    }
    const uint32_t offered = ring->submission_tail - ring->submission_head;
    uint32_t taken = sim_injects(SIM_REFUSED_SUBMITS) ? sim_below(&sim.faults, offered) : offered;

    SIM_CONSULT(taken, choose_taken, offered, taken);
    SIM_REQUIRE(taken <= offered, SIM_MISDIRECTED, "more is to be taken than was offered");
    for (uint32_t i = 0; i < taken; i++) {
        take_submission(ring);
    }
    sim_totals.submit_calls++;
    sim_record_value(taken);
    SIM_NOTIFY(submitted, sim.current, offered, taken);
    if (taken == 0 && offered > 0) {
        return sim_one_in(&sim.faults, 2) ? -EAGAIN : -EINTR;
    }
    return (int)taken;
}

static int first_completion(kernel_ring *ring, struct io_uring_cqe **entry)
{
    const unsigned ready = ring->completion_tail - ring->completion_head;

    sim_record_value(ready);
    *entry = ready > 0 ? &ring->completions[ring->completion_head % COMPLETIONS] : NULL;
    return ready > 0 ? 0 : -EAGAIN;
}

int io_uring_wait_cqe_timeout(struct io_uring *uring, struct io_uring_cqe **entry,
                              struct __kernel_timespec *limit)
{
    const uint64_t longest_ns = (uint64_t)(limit->tv_sec * WR_NS_PER_SECOND + limit->tv_nsec);
    const uint64_t expires = sim.now + longest_ns;
    kernel_ring *ring = ring_behind(uring);

    for (;;) {
        sim_system_call(SIM_RING_WAIT, uring);
        sim_monitor_sleep(NULL, longest_ns);
        if (first_completion(ring, entry) == 0) {
            return 0;
        }
        if (sim_injects(SIM_INTERRUPTS)) {
            return sim_one_in(&sim.faults, 4) ? -EPERM : -EINTR;
        }
        if (sim.now >= expires) {
            return -ETIME;
        }
        sim_block_until(SIM_IN_KERNEL, expires);
    }
}

int io_uring_peek_cqe(struct io_uring *uring, struct io_uring_cqe **entry)
{
    sim_system_call(SIM_RING_PEEK, uring);
    return first_completion(ring_behind(uring), entry);
}

void io_uring_cqe_seen(struct io_uring *uring, struct io_uring_cqe *entry)
{
    kernel_ring *ring = ring_behind(uring);
    struct io_uring_cqe *first = NULL;

    sim_system_call(SIM_RING_SEEN, uring);
    SIM_REQUIRE(first_completion(ring, &first) == 0 && first == entry, SIM_RING_MISUSE,
                "a completion is given back twice");
    ring->completion_head++;
    /* The kernel may reuse the entry at once. This is what another read's success looks like. */
    *entry = (struct io_uring_cqe){entry->user_data ^ 1, SIM_MAX_COMBINE * SIM_BLOCK_SIZE};
}

bool sim_rings_have_writes(void)
{
    for (uint32_t i = 0; i < kernel.in_flight_count; i++) {
        if (kernel.in_flight[i].op == WR_OP_WRITE && kernel.in_flight[i].fd < SIM_SCRATCH_FD) {
            return true;
        }
    }
    return false;
}

bool sim_rings_are_busy(void)
{
    return kernel.in_flight_count > 0;
}

bool sim_device_is_busy(void)
{
    return sim_rings_are_busy() || sim_has_orphans();
}

static void finish_io(uint32_t index)
{
    const sim_request request = kernel.in_flight[index];
    kernel_ring *ring = kernel.ring_of[index];

    kernel.in_flight[index] = kernel.in_flight[--kernel.in_flight_count];
    kernel.ring_of[index] = kernel.ring_of[kernel.in_flight_count];
    SIM_REQUIRE(ring->completion_tail - ring->completion_head < 2 * ring->entries, SIM_RING_MISUSE,
                "the completion queue overflows");
    ring->completions[ring->completion_tail++ % COMPLETIONS] =
        (struct io_uring_cqe){request.handle, (int32_t)request.result};
    (void)sim_unblock_all(SIM_IN_KERNEL, ring->user);
    if (ring->events != WR_NO_EVENTS) {
        sim_raise_event(ring->events);
    }
    SIM_NOTIFY(device_io, &request.io, request.result);
}

void sim_device_step(void)
{
    if (sim_has_orphans() && (kernel.in_flight_count == 0 || sim_one_in(&sim.faults, 2))) {
        sim_orphan_step();
        return;
    }
    uint32_t handles[MOST_IN_FLIGHT];
    uint32_t index = sim_below(&sim.faults, kernel.in_flight_count);

    for (uint32_t i = 0; i < kernel.in_flight_count; i++) {
        handles[i] = kernel.in_flight[i].handle;
    }
    SIM_CONSULT(index, choose_io, handles, kernel.in_flight_count);
    SIM_REQUIRE(index < kernel.in_flight_count, SIM_MISDIRECTED, "no such IO is in flight");
    if (sim_storage_step(&kernel.in_flight[index])) {
        finish_io(index);
    }
}

void sim_abandon_rings(void)
{
    while (kernel.in_flight_count > 0) {
        const sim_request *request = &kernel.in_flight[--kernel.in_flight_count];

        if (request->flushing != NULL) {
            sim_let_go(request->flushing);
        }
        sim_adopt_orphan(request);
    }
}
