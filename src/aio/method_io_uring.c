#include "aio/method.h"

#ifdef WR_HAVE_LIBURING

#include <assert.h>
#include <errno.h>
#include <liburing.h>

#include "os/sleep.h"

/* liburing's own bookkeeping is in the region too: with private copies, forks would disagree. */
static struct io_uring *uring_of(wr_ring *ring)
{
    static_assert(sizeof(struct io_uring) <= sizeof ring->method_state,
                  "method_state is too small");
    return (struct io_uring *)ring->method_state;
}

/*
 * No set-up flags: with SINGLE_ISSUER or DEFER_TASKRUN nobody else could reap the ring. It has an
 * entry for each of its owner's handles, so neither of its queues can overflow.
 */
static int uring_open(wr_ring *ring, uint32_t depth)
{
    struct io_uring *uring = uring_of(ring);
    const int result = io_uring_queue_init(depth, uring, 0);

    if (result < 0) {
        return -result;
    }
    /* Linux 5.6 brought both this feature and IORING_OP_READ. */
    if ((uring->features & IORING_FEAT_RW_CUR_POS) == 0) {
        io_uring_queue_exit(uring);
        return ENOSYS;
    }
    return 0;
}

static void uring_close(wr_ring *ring)
{
    io_uring_queue_exit(uring_of(ring));
}

static void uring_prepare(struct io_uring_sqe *entry, const wr_io_request *request)
{
    if (request->piece_count == 1) {
        io_uring_prep_read(entry, request->fd, request->pieces[0].iov_base,
                           (unsigned)request->pieces[0].iov_len, request->offset);
    } else {
        io_uring_prep_readv(entry, request->fd, request->pieces, request->piece_count,
                            request->offset);
    }
    entry->user_data = request->handle;
}

/*
 * The kernel looks at the submission queue only inside the owner's own system call, so what it left
 * there can be withdrawn. liburing has no call for that.
 */
static void uring_withdraw(struct io_uring *uring, unsigned count)
{
    uring->sq.sqe_tail -= count;
    uring->sq.sqe_head = uring->sq.sqe_tail;
    *uring->sq.ktail = uring->sq.sqe_tail;
}

static uint32_t uring_submit(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    struct io_uring *uring = uring_of(ring);

    for (uint32_t i = 0; i < count; i++) {
        uring_prepare(io_uring_get_sqe(uring), requests[i]);
    }
    /* The queue says what was taken, whatever the call returns: EAGAIN, EINTR or a short count. */
    (void)io_uring_submit(uring);
    const unsigned left = io_uring_sq_ready(uring);

    if (left > 0) {
        uring_withdraw(uring, left);
    }
    return count - left;
}

/* If this process may not enter the kernel, completions still arrive, and it polls for them. */
static void uring_wait(wr_ring *ring)
{
    struct io_uring_cqe *entry = NULL;
    int result = 0;

    while ((result = io_uring_wait_cqe(uring_of(ring), &entry)) < 0) {
        if (result != -EINTR) {
            wr_os_back_off(UINT32_MAX);
        }
    }
}

static bool uring_take(wr_ring *ring, wr_io_completion *completion)
{
    struct io_uring *uring = uring_of(ring);
    struct io_uring_cqe *entry = NULL;

    if (io_uring_peek_cqe(uring, &entry) != 0) {
        return false;
    }
    /* Copied out first: once the entry is given back, the kernel may overwrite it (B4). */
    completion->handle = (uint32_t)entry->user_data;
    completion->result = entry->res;
    io_uring_cqe_seen(uring, entry);
    return true;
}

const wr_io_method *wr_io_uring_method(void)
{
    static const wr_io_method method = {uring_open, uring_close, uring_submit, uring_wait,
                                        uring_take};

    return &method;
}

#else

const wr_io_method *wr_io_uring_method(void)
{
    return NULL;
}

#endif
