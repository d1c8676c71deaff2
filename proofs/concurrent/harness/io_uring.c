/* The io_uring method keeps the promises of aio/method.h, on which environment/method.c rests. */
#include "../environment/kernel.h"
#include "core/patience.h"

enum {
    TURNS = 2
};

_Static_assert((DEPTH & (DEPTH - 1)) == 0, "a queue's size is a power of two");

/* A wr_ring, with the type that its bytes are used as: CBMC is many times faster on that. */
static struct {
    char before[offsetof(wr_ring, method_state)];
    struct io_uring uring;
} typed_ring;
static wr_ring *const ring = (wr_ring *)&typed_ring;
static struct iovec first_pieces[DEPTH];

static bool kernel_has_request(uint32_t i)
{
    const struct io_uring_sqe entry = kernel.entry[MY_SLOT * DEPTH + i];
    const wr_io io = requests[i].io;
    const bool plain = entry.pieces == NULL && entry.single.iov_base == first_pieces[i].iov_base &&
                       entry.single.iov_len == first_pieces[i].iov_len;

    if (io.op == WR_OP_SYNC) {
        return entry.op == WR_OP_SYNC && entry.fd == io.fd;
    }
    return entry.op == (io.op == WR_OP_READ ? WR_OP_READ : WR_OP_WRITE) &&
           entry.rw_flags == (io.op == WR_OP_DURABLE_WRITE ? RWF_DSYNC : 0) && entry.fd == io.fd &&
           entry.offset == io.offset && entry.piece_count == io.piece_count &&
           (plain || entry.pieces == &first_pieces[i]);
}

static wr_io any_io(uint32_t i)
{
    const wr_io_op write = nondet_bool() ? WR_OP_WRITE : WR_OP_DURABLE_WRITE;

    first_pieces[i] = (struct iovec){&pages[i], nondet_uint32()};
    return (wr_io){.op = nondet_bool()   ? WR_OP_READ
                         : nondet_bool() ? write
                                         : WR_OP_SYNC,
                   .fd = (int)nondet_uint32(),
                   .offset = nondet_word(),
                   .length = first_pieces[i].iov_len,
                   .pieces = &first_pieces[i],
                   .piece_count = 1U + nondet_bool()};
}

/* Offers any of the handles that are not in flight, and returns how many were left. */
static uint32_t check_submit(const wr_io_method *method)
{
    wr_io_request *offered[DEPTH] = {NULL};
    uint32_t place[DEPTH];
    set expected = kernel.in_flight;
    uint32_t count = 0;

    for (uint32_t i = 0; i < DEPTH; i++) {
        const uint32_t handle = MY_SLOT * DEPTH + i;

        place[i] = UINT32_MAX;
        if (!HAS(kernel.in_flight, handle) && nondet_bool()) {
            requests[i].io = any_io(i);
            requests[i].handle = handle;
            place[i] = count;
            offered[count++] = &requests[i];
        }
    }
    const uint32_t taken = method->submit(ring, offered, count);

    for (uint32_t i = 0; i < DEPTH; i++) {
        if (place[i] < taken) {
            expected |= ONLY(MY_SLOT * DEPTH + i);
            CHECK(kernel_has_request(i), "the kernel is given the IO that was asked for");
        }
    }
    CHECK(taken <= count && kernel.in_flight == expected,
          "a submit reports exactly the IOs that the kernel took");
    CHECK(entries_left_behind() == 0, "what the kernel did not take is withdrawn");
    if (taken > 0 && taken < count) {
        PROBE("the kernel takes part of a batch");
    }
    return count - taken;
}

static void check_reap(const wr_io_method *method)
{
    const set in_flight = kernel.in_flight;
    const uint32_t longest_ns = nondet_bool() ? WR_LONGEST_WAIT_NS : 0;
    const bool ready = in_flight != 0 && nondet_bool() && method->wait(ring, longest_ns);
    wr_io_completion completion = {0, 0};

    CHECK(kernel.limit.tv_sec == 0 && kernel.limit.tv_nsec <= WR_LONGEST_WAIT_NS,
          "a wait in the kernel keeps to its time limit");
    if (!method->take(ring, &completion)) {
        CHECK(!ready && kernel.completed == 0 && kernel.in_flight == in_flight,
              "a completion that is ready is taken, and a wait says that one is only if it is");
        return;
    }
    CHECK(completion.handle < HANDLES &&
              (in_flight ^ kernel.in_flight) == ONLY(completion.handle) &&
              completion.result == kernel.result[completion.handle],
          "each IO gets its own result, once (B4)");
    if (kernel.failed_waits > 0 && completion.result < 0) {
        PROBE("a failed IO is reaped after an interrupted wait");
    }
}

int main(void)
{
    const wr_io_method *method = wr_io_uring_method();
    const bool pollable = nondet_bool();
    const int refusal = method->open(ring, DEPTH, pollable ? EVENTS : WR_NO_EVENTS, GUARD);
    uint32_t withdrawn = 0;

    CHECK(refusal >= 0 && kernel.open == (refusal == 0), "a refused ring is not left open (B2)");
    if (refusal != 0) {
        PROBE("the ring is refused");
        return 0;
    }
    CHECK(kernel.holds_guard, "a ring keeps the takeover guard open");
    CHECK(kernel.raises_events == pollable, "a pollable pool's ring raises its event");
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        const uint32_t left = check_submit(method);

        if (withdrawn > 0 && count_of(kernel.in_flight) == DEPTH) {
            PROBE("the ring is filled after a withdrawal");
        }
        withdrawn = left;
        check_reap(method);
    }
    kernel_goes_on();
    method->close(ring);
    CHECK(!kernel.open, "a closed ring is released (B2)");
}
