/* As much of liburing's interface as the library uses, over the model in kernel.c. */
#ifndef WR_PROOFS_LIBURING_H
#define WR_PROOFS_LIBURING_H

#include <stdint.h>
#include <sys/uio.h>

#define IORING_FEAT_RW_CUR_POS (1U << 3)

/* A plain read is kept as its one piece. */
struct io_uring_sqe {
    const struct iovec *pieces;
    struct iovec piece;
    unsigned piece_count;
    int fd;
    uint64_t off;
    uint64_t user_data;
};

struct io_uring_cqe {
    uint64_t user_data;
    int32_t res;
};

struct io_uring_sq {
    unsigned *ktail;
    unsigned sqe_head;
    unsigned sqe_tail;
};

struct io_uring {
    struct io_uring_sq sq;
    unsigned features;
};

int io_uring_queue_init(unsigned entries, struct io_uring *ring, unsigned flags);
void io_uring_queue_exit(struct io_uring *ring);

struct io_uring_sqe *io_uring_get_sqe(struct io_uring *ring);
void io_uring_prep_read(struct io_uring_sqe *sqe, int fd, void *start, unsigned length,
                        uint64_t offset);
void io_uring_prep_readv(struct io_uring_sqe *sqe, int fd, const struct iovec *pieces,
                         unsigned count, uint64_t offset);
int io_uring_submit(struct io_uring *ring);
unsigned io_uring_sq_ready(const struct io_uring *ring);

int io_uring_wait_cqe(struct io_uring *ring, struct io_uring_cqe **cqe);
int io_uring_peek_cqe(struct io_uring *ring, struct io_uring_cqe **cqe);
void io_uring_cqe_seen(struct io_uring *ring, struct io_uring_cqe *cqe);

#endif
