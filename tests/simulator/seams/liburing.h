/*
 * As much of liburing's interface as the library uses. The simulator implements it in ring.c, and
 * CBMC's model in proofs/concurrent/environment/kernel.c.
 */
#ifndef SIM_LIBURING_H
#define SIM_LIBURING_H

#include <linux/time_types.h>

#include "waitref.h"

#define IORING_FEAT_EXT_ARG 0x100U
#define IORING_FSYNC_DATASYNC 0x1U
#define IOSQE_ASYNC 0x10U

struct io_uring_sqe {
    wr_io_op op;
    int rw_flags;
    struct iovec single;
    const struct iovec *pieces; /* NULL for `single` */
    unsigned piece_count;
    int fd;
    uint64_t offset;
    uint64_t user_data;
    uint8_t flags;
};

struct io_uring_cqe {
    uint64_t user_data;
    int32_t res;
};

struct io_uring_sq {
    unsigned *khead;
    unsigned *ktail;
    unsigned sqe_head;
    unsigned sqe_tail;
};

struct io_uring_cq {
    unsigned *ktail;
};

struct io_uring {
    struct io_uring_sq sq;
    struct io_uring_cq cq;
    unsigned features;
    int ring_fd;
};

int io_uring_queue_init(unsigned entries, struct io_uring *uring, unsigned flags);
int io_uring_register_files(struct io_uring *uring, const int *descriptors, unsigned count);
int io_uring_register_eventfd(struct io_uring *uring, int source);
void io_uring_queue_exit(struct io_uring *uring);

struct io_uring_sqe *io_uring_get_sqe(struct io_uring *uring);
int io_uring_submit(struct io_uring *uring);
unsigned io_uring_sq_ready(const struct io_uring *uring);

int io_uring_wait_cqe_timeout(struct io_uring *uring, struct io_uring_cqe **entry,
                              struct __kernel_timespec *limit);
int io_uring_peek_cqe(struct io_uring *uring, struct io_uring_cqe **entry);
void io_uring_cqe_seen(struct io_uring *uring, struct io_uring_cqe *entry);

/* Like the real ones, these leave user_data as it was. */
static inline void io_uring_prep_rw(wr_io_op op, struct io_uring_sqe *entry, int fd,
                                    const struct iovec *pieces, struct iovec single, unsigned count,
                                    uint64_t offset)
{
    *entry = (struct io_uring_sqe){op, 0, single, pieces, count, fd, offset, entry->user_data, 0};
}

#define io_uring_prep_read(entry, fd, memory, bytes, offset)                                       \
    io_uring_prep_rw(WR_OP_READ, entry, fd, NULL, (struct iovec){memory, bytes}, 1, offset)
#define io_uring_prep_write(entry, fd, memory, bytes, offset)                                      \
    io_uring_prep_rw(WR_OP_WRITE, entry, fd, NULL, (struct iovec){memory, bytes}, 1, offset)
#define io_uring_prep_readv(entry, fd, pieces, count, offset)                                      \
    io_uring_prep_rw(WR_OP_READ, entry, fd, pieces, (struct iovec){NULL, 0}, count, offset)
#define io_uring_prep_writev(entry, fd, pieces, count, offset)                                     \
    io_uring_prep_rw(WR_OP_WRITE, entry, fd, pieces, (struct iovec){NULL, 0}, count, offset)
#define io_uring_prep_fsync(entry, fd, flags)                                                      \
    io_uring_prep_rw(WR_OP_SYNC, entry, fd, NULL, (struct iovec){NULL, 0}, 0, 0)

#endif
