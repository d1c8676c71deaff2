/* As much of liburing's interface as the library uses, over the model in kernel.c. */
#ifndef WR_PROOFS_LIBURING_H
#define WR_PROOFS_LIBURING_H

#include <linux/time_types.h>
#include <stdint.h>
#include <sys/uio.h>

#define IORING_FEAT_EXT_ARG (1U << 8)
#define IORING_FSYNC_DATASYNC (1U << 0)

enum {
    IORING_OP_READ,
    IORING_OP_WRITE,
    IORING_OP_FSYNC
};

/* A plain read or write is kept as its one piece. */
struct io_uring_sqe {
    const struct iovec *pieces;
    struct iovec piece;
    unsigned piece_count;
    int fd;
    uint64_t off;
    uint64_t user_data;
    uint8_t opcode;
    int rw_flags;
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
};

int io_uring_queue_init(unsigned entries, struct io_uring *ring, unsigned flags);
int io_uring_register_files(struct io_uring *ring, const int *fds, unsigned count);
int io_uring_register_eventfd(struct io_uring *ring, int fd);
void io_uring_queue_exit(struct io_uring *ring);

struct io_uring_sqe *io_uring_get_sqe(struct io_uring *ring);
void io_uring_prep_read(struct io_uring_sqe *sqe, int fd, void *start, unsigned length,
                        uint64_t offset);
void io_uring_prep_readv(struct io_uring_sqe *sqe, int fd, const struct iovec *pieces,
                         unsigned count, uint64_t offset);
void io_uring_prep_write(struct io_uring_sqe *sqe, int fd, void *start, unsigned length,
                         uint64_t offset);
void io_uring_prep_writev(struct io_uring_sqe *sqe, int fd, const struct iovec *pieces,
                          unsigned count, uint64_t offset);
void io_uring_prep_fsync(struct io_uring_sqe *sqe, int fd, unsigned flags);
int io_uring_submit(struct io_uring *ring);
unsigned io_uring_sq_ready(const struct io_uring *ring);

int io_uring_wait_cqe_timeout(struct io_uring *ring, struct io_uring_cqe **cqe,
                              struct __kernel_timespec *limit);
int io_uring_peek_cqe(struct io_uring *ring, struct io_uring_cqe **cqe);
void io_uring_cqe_seen(struct io_uring *ring, struct io_uring_cqe *cqe);

#endif
