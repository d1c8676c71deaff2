/*
 * liburing, and the kernel behind it. `the_uring` is whichever ring is meant, and the_entries[n] is
 * the nth entry that has been asked for since the last submission.
 */
/* clang-format off */
#define UNSUBMITTED (unsigned)(the_uring.sq.sqe_tail - the_uring.sq.sqe_head)
#define KERNELS_HEAD the_kernels_counts[0]
#define KERNELS_TAIL the_kernels_counts[1]

/*@
  predicate entry_is(struct io_uring_sqe *entry, integer opcode, integer fd, void *memory,
                     integer length, integer offset) =
      entry->opcode == opcode && entry->fd == fd && entry->addr == memory && entry->len == length &&
      entry->off == offset;

  predicate entry_moves(struct io_uring_sqe *entry, wr_io *io, integer single, integer vectored) =
      io->piece_count == 1 ?
          entry_is(entry, single, io->fd, io->pieces[0].iov_base, io->length, io->offset) :
          entry_is(entry, vectored, io->fd, (void *)io->pieces, io->piece_count, io->offset);

  // The kernel will do what the request says, and name its handle in the completion.
  predicate asks_for(struct io_uring_sqe *entry, wr_io_request *request) =
      \let io = &request->io;
      \let long_copy = io->op == WR_OP_READ && io->length >= WR_LONG_COPY_BYTES &&
          request->issuer != \null && io->fd == the_aio.cached_fd;
      entry->user_data == request->handle &&
      entry->flags == (request->flushes || long_copy ? IOSQE_ASYNC : 0) &&
      (io->op == WR_OP_SYNC ?
           entry->opcode == IORING_OP_FSYNC && entry->fd == io->fd &&
           entry->rw_flags == IORING_FSYNC_DATASYNC :
       io->op == WR_OP_READ ?
           entry_moves(entry, io, IORING_OP_READ, IORING_OP_READV) && entry->rw_flags == 0 :
           entry_moves(entry, io, IORING_OP_WRITE, IORING_OP_WRITEV) &&
           entry->rw_flags == (io->op == WR_OP_DURABLE_WRITE ? RWF_DSYNC : 0));
*/

/*@ assigns \nothing;
    ensures \result == &the_uring; */
static struct io_uring *uring_of(wr_ring *ring);

/*@ requires any_backend_may_reap: uring == &the_uring && flags == 0;
    assigns the_uring, ALL(the_kernels_counts, 3), uring_is_open;
    ensures -WR_LARGEST_ERRNO <= \result <= 0 && (uring_is_open <==> \result == 0);
    ensures \result == 0 ==> uring_empty && the_uring.cq.ktail == &the_kernels_counts[2]; */
int io_uring_queue_init(unsigned entries, struct io_uring *uring, unsigned flags);

/*@ requires uring_is_open && count == 1 && \valid_read(descriptors);
    assigns uring_guard;
    ensures -WR_LARGEST_ERRNO <= \result <= 0 && (\result == 0 ==> uring_guard == *descriptors); */
int io_uring_register_files(struct io_uring *uring, const int *descriptors, unsigned count);

/*@ requires uring_is_open && source != WR_NO_EVENTS;
    assigns uring_events;
    ensures -WR_LARGEST_ERRNO <= \result <= 0 && (\result == 0 ==> uring_events == source); */
int io_uring_register_eventfd(struct io_uring *uring, int source);

/*@ requires uring_is_open;
    assigns uring_is_open;
    ensures !uring_is_open; */
void io_uring_queue_exit(struct io_uring *uring);

/*@ requires has_room: uring == &the_uring && UNSUBMITTED < DEPTH;
    assigns the_uring.sq.sqe_tail;
    ensures \result == &the_entries[\old(UNSUBMITTED)] && \valid(\result);
    ensures the_uring.sq.sqe_tail == (unsigned)(\old(the_uring.sq.sqe_tail) + 1); */
struct io_uring_sqe *io_uring_get_sqe(struct io_uring *uring);

#define PREPARES(opcode, memory, length, offset, options) \
    requires \valid(entry); \
    assigns *entry; \
    ensures entry_is(entry, opcode, fd, (void *)(memory), length, offset); \
    ensures entry->flags == 0 && entry->rw_flags == (options)

/*@ PREPARES(IORING_OP_FSYNC, 0, 0, 0, flags); */
void io_uring_prep_fsync(struct io_uring_sqe *entry, int fd, unsigned flags);

/*@ PREPARES(IORING_OP_READ, memory, bytes, offset, 0); */
void io_uring_prep_read(struct io_uring_sqe *entry, int fd, void *memory, unsigned bytes,
                        uint64_t offset);

/*@ PREPARES(IORING_OP_WRITE, memory, bytes, offset, 0); */
void io_uring_prep_write(struct io_uring_sqe *entry, int fd, const void *memory, unsigned bytes,
                         uint64_t offset);

/*@ PREPARES(IORING_OP_READV, pieces, count, offset, 0); */
void io_uring_prep_readv(struct io_uring_sqe *entry, int fd, const struct iovec *pieces,
                         unsigned count, uint64_t offset);

/*@ PREPARES(IORING_OP_WRITEV, pieces, count, offset, 0); */
void io_uring_prep_writev(struct io_uring_sqe *entry, int fd, const struct iovec *pieces,
                          unsigned count, uint64_t offset);

/* The kernel takes a leading part of what is offered, whatever the call returns. */
/*@ requires none_left_over: uring == &the_uring && KERNELS_HEAD == the_uring.sq.sqe_head;
    assigns the_uring.sq.sqe_head, KERNELS_HEAD, KERNELS_TAIL, kernel_took;
    ensures kernel_took <= \old(UNSUBMITTED) &&
        KERNELS_HEAD == (unsigned)(\old(KERNELS_HEAD) + kernel_took);
    ensures the_uring.sq.sqe_head == the_uring.sq.sqe_tail && KERNELS_TAIL == the_uring.sq.sqe_tail;
        */
int io_uring_submit(struct io_uring *uring);

/*@ assigns \nothing;
    ensures \result == (unsigned)(the_uring.sq.sqe_tail - KERNELS_HEAD); */
unsigned io_uring_sq_ready(const struct io_uring *uring);

/*@ requires may_block: may_block && \valid(entry) && \valid_read(limit);
    requires a_time: 0 <= limit->tv_nsec < WR_NS_PER_SECOND && 0 <= limit->tv_sec;
    assigns *entry, uring_wait_ns;
    ensures uring_wait_ns == limit->tv_sec * WR_NS_PER_SECOND + limit->tv_nsec; */
int io_uring_wait_cqe_timeout(struct io_uring *uring, struct io_uring_cqe **entry,
                              struct __kernel_timespec *limit);

/*@ requires \valid(entry);
    assigns *entry, the_completion, posted_handle, posted_result;
    ensures \result == 0 ==> *entry == &the_completion && posted_handle < HANDLES &&
        posted_result >= -WR_LARGEST_ERRNO &&
        the_completion.user_data == posted_handle && the_completion.res == posted_result; */
int io_uring_peek_cqe(struct io_uring *uring, struct io_uring_cqe **entry);

/* The kernel may now overwrite the entry. */
/*@ requires entry == &the_completion;
    assigns the_completion, completions_seen;
    ensures completions_seen == (uint32_t)(\old(completions_seen) + 1); */
void io_uring_cqe_seen(struct io_uring *uring, struct io_uring_cqe *entry);
