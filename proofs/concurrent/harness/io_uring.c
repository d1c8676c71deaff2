/* The io_uring method keeps the promises of aio/method.h, on which environment/method.c rests. */
#include "../environment/kernel.h"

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
    const struct io_uring_sqe entry = kernel.read[MY_SLOT * DEPTH + i];
    const bool plain = entry.pieces == NULL && entry.piece.iov_base == first_pieces[i].iov_base &&
                       entry.piece.iov_len == first_pieces[i].iov_len;

    return entry.fd == requests[i].fd && entry.off == requests[i].offset &&
           entry.piece_count == requests[i].piece_count &&
           (plain || entry.pieces == &first_pieces[i]);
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
            first_pieces[i] = (struct iovec){&pages[i], nondet_uint32()};
            requests[i] = (wr_io_request){&first_pieces[i], nondet_word(), 1U + nondet_bool(),
                                          handle, (int)nondet_uint32()};
            place[i] = count;
            offered[count++] = &requests[i];
        }
    }
    const uint32_t taken = method->submit(ring, offered, count);

    for (uint32_t i = 0; i < DEPTH; i++) {
        if (place[i] < taken) {
            expected |= ONLY(MY_SLOT * DEPTH + i);
            CHECK(kernel_has_request(i), "the kernel is given the read that was asked for");
        }
    }
    CHECK(taken <= count && kernel.in_flight == expected,
          "a submit reports exactly the reads that the kernel took");
    CHECK(entries_left_behind() == 0, "what the kernel did not take is withdrawn");
    if (taken > 0 && taken < count) {
        PROBE("the kernel takes part of a batch");
    }
    return count - taken;
}

static void check_reap(const wr_io_method *method)
{
    const set in_flight = kernel.in_flight;
    const bool waits = in_flight != 0 && nondet_bool();
    wr_io_completion completion = {0, 0};

    if (waits) {
        method->wait(ring);
    }
    if (!method->take(ring, &completion)) {
        CHECK(!waits && kernel.completed == 0 && kernel.in_flight == in_flight,
              "a completion that is ready is taken, and a wait ends only with one");
        return;
    }
    CHECK(completion.handle < HANDLES &&
              (in_flight ^ kernel.in_flight) == ONLY(completion.handle) &&
              completion.result == kernel.result[completion.handle],
          "each IO gets its own result, once (B4)");
    if (kernel.failed_waits > 0 && completion.result < 0) {
        PROBE("a failed read is reaped after an interrupted wait");
    }
}

int main(void)
{
    const wr_io_method *method = wr_io_uring_method();
    const int refusal = method->open(ring, DEPTH);
    uint32_t withdrawn = 0;

    CHECK(refusal >= 0 && kernel.open == (refusal == 0), "a refused ring is not left open (B2)");
    if (refusal != 0) {
        PROBE("the ring is refused");
        return 0;
    }
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        const uint32_t left = check_submit(method);

        if (withdrawn > 0 && count_of(kernel.in_flight) == DEPTH) {
            PROBE("the ring is filled after a withdrawal");
        }
        withdrawn = left;
        check_reap(method);
    }
    method->close(ring);
    CHECK(!kernel.open, "a closed ring is released (B2)");
}
