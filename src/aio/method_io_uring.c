#include "aio/aio.h"

#ifdef WR_HAVE_LIBURING

#include <assert.h>
#include <errno.h>
#include <liburing.h>

#include "os/event.h"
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
/*@
  requires closed: !uring_is_open;
  assigns the_uring, ALL(the_kernels_counts, 3), uring_is_open, uring_guard, uring_events;
  ensures open_or_errno: 0 <= \result <= WR_LARGEST_ERRNO && (uring_is_open <==> \result == 0);
  ensures fit_for_use: \result == 0 ==> uring_empty && (the_uring.features & IORING_FEAT_EXT_ARG) !=
      0 && uring_guard == guard && (events != WR_NO_EVENTS ==> uring_events == events);
*/
static int uring_open(wr_ring *ring, uint32_t depth, int events, int guard)
{
    struct io_uring *uring = uring_of(ring);
    int result = io_uring_queue_init(depth, uring, 0);

    if (result < 0) {
        return -result;
    }
    /* Before Linux 5.11 a wait with a time limit needs the submission queue, which is the owner's.
     */
    result = (uring->features & IORING_FEAT_EXT_ARG) == 0
                 ? -ENOSYS
                 : io_uring_register_files(uring, &guard, 1);
    if (result == 0 && events != WR_NO_EVENTS) {
        result = io_uring_register_eventfd(uring, events);
    }
    if (result < 0) {
        io_uring_queue_exit(uring);
    }
    return -result;
}

/* Each submission taken yields one completion, and these two counts are the kernel's own. */
/*@
  requires open: uring_is_open && uring_empty && the_uring.cq.ktail == &the_kernels_counts[2];
  assigns uring_is_open;
  ensures closed: !uring_is_open;
*/
static void uring_close(wr_ring *ring)
{
    struct io_uring *uring = uring_of(ring);

    /*@
      loop invariant retries: uring_is_open;
      loop assigns \nothing;
    */
    while (*(volatile unsigned *)uring->cq.ktail != *(volatile unsigned *)uring->sq.khead) {
        wr_os_back_off(UINT32_MAX);
    }
    io_uring_queue_exit(uring);
}

/* The kernel copies cached data inside the submitting call. A stream has better things to do. */
static bool is_long_copy(const wr_io_request *request)
{
    return request->io.op == WR_OP_READ && request->issuer != NULL &&
           request->io.fd == request->aio->cached_fd && request->io.length >= WR_LONG_COPY_BYTES;
}

/*@
  requires a_request: sized && \valid(entry) && BASE(entry) == BASE(&the_entries[0]) &&
      is_request(request) && request_sound(request, number_of(request));
  assigns *entry;
  ensures asks_for_it: asks_for(entry, request);
*/
static void uring_prepare(struct io_uring_sqe *entry, const wr_io_request *request)
{
    const wr_io *io = &request->io;

    if (io->op == WR_OP_SYNC) {
        io_uring_prep_fsync(entry, io->fd, IORING_FSYNC_DATASYNC);
    } else if (io->piece_count == 1 && io->op == WR_OP_READ) {
        io_uring_prep_read(entry, io->fd, io->pieces[0].iov_base, (unsigned)io->length, io->offset);
    } else if (io->piece_count == 1) {
        io_uring_prep_write(entry, io->fd, io->pieces[0].iov_base, (unsigned)io->length,
                            io->offset);
    } else if (io->op == WR_OP_READ) {
        io_uring_prep_readv(entry, io->fd, io->pieces, io->piece_count, io->offset);
    } else {
        io_uring_prep_writev(entry, io->fd, io->pieces, io->piece_count, io->offset);
    }
    if (io->op == WR_OP_DURABLE_WRITE) {
        entry->rw_flags = RWF_DSYNC;
    }
    /* XFS does a buffered flush inside the submitting call, sync and all. */
    if (request->flushes || is_long_copy(request)) {
        entry->flags |= IOSQE_ASYNC;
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

/*@
  SUBMITS(uring_submit);
  ensures each_as_described: \forall integer i;
      0 <= i < count ==> asks_for(&the_entries[i], requests[i]);
  ensures the_kernels_count: \result == kernel_took;
*/
static uint32_t uring_submit(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    struct io_uring *uring = uring_of(ring);

    /*@
      loop invariant i <= count && the_uring.sq.sqe_tail == (unsigned)(the_uring.sq.sqe_head + i);
      loop invariant \forall integer k; 0 <= k < i ==> asks_for(&the_entries[k], requests[k]);
      loop assigns i, the_uring.sq.sqe_tail, ALL(the_entries, DEPTH);
      loop variant count - i;
    */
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
/*@
  requires locked: holds_ring(ring) && may_block;
  assigns REAPING;
  ensures takes_none: completions_seen == \old(completions_seen);
  ensures for_that_long: longest_ns != 0 ==> uring_wait_ns == longest_ns;
  ensures never_spins: \let answer = longest_ns == 0 ? ANSWER(io_uring_peek_cqe) :
      ANSWER(io_uring_wait_cqe_timeout); (\result <==> answer == 0) && (CALLED(wr_os_back_off) <==>
        longest_ns != 0 && answer < 0 && answer != -EINTR && answer != -ETIME);
*/
static bool uring_wait(wr_ring *ring, uint64_t longest_ns)
{
    struct __kernel_timespec limit = {(long long)(longest_ns / WR_NS_PER_SECOND),
                                      (long long)(longest_ns % WR_NS_PER_SECOND)};
    struct io_uring_cqe *entry = NULL;
    const int result = longest_ns == 0 ? io_uring_peek_cqe(uring_of(ring), &entry)
                                       : io_uring_wait_cqe_timeout(uring_of(ring), &entry, &limit);

    if (result < 0 && result != -EINTR && result != -ETIME && longest_ns != 0) {
        wr_os_back_off(UINT32_MAX);
    }
    return result == 0;
}

/*@
  requires locked: holds_ring(ring) && OUT(completion);
  assigns REAPING, *completion;
  ensures takes_one: completions_seen == (uint32_t)(\old(completions_seen) + (\result ? 1 : 0));
  ensures as_posted: \result ==> completion->handle == posted_handle < HANDLES &&
      completion->result == posted_result >= -WR_LARGEST_ERRNO;
*/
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
    static const wr_io_method method = {uring_submit, true,       uring_open,
                                        uring_close,  uring_wait, uring_take};

    return &method;
}

#else

const wr_io_method *wr_io_uring_method(void)
{
    return NULL;
}

#endif
