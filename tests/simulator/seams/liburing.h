/* As much of liburing's interface as the library uses. ring.c implements it. */
#ifndef SIM_LIBURING_H
#define SIM_LIBURING_H

#include <stdint.h>
#include <sys/uio.h>

#define IORING_FEAT_EXT_ARG 0x100U
#define IORING_FSYNC_DATASYNC 0x1U

struct __kernel_timespec { /* NOLINT(bugprone-reserved-identifier): the kernel's name */
    long long tv_sec;
    long long tv_nsec;
};

struct io_uring_sqe {
    int op; /* a wr_io_op */
    int rw_flags;
    struct iovec single;
    const struct iovec *pieces; /* NULL for `single` */
    unsigned piece_count;
    int fd;
    uint64_t offset;
    uint64_t user_data;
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
int io_uring_register_files(struct io_uring *uring, const int *files, unsigned count);
int io_uring_register_eventfd(struct io_uring *uring, int source);
void io_uring_queue_exit(struct io_uring *uring);

struct io_uring_sqe *io_uring_get_sqe(struct io_uring *uring);
void io_uring_prep_read(struct io_uring_sqe *entry, int fd, void *memory, unsigned bytes,
                        uint64_t offset);
void io_uring_prep_readv(struct io_uring_sqe *entry, int fd, const struct iovec *pieces,
                         unsigned count, uint64_t offset);
void io_uring_prep_write(struct io_uring_sqe *entry, int fd, void *memory, unsigned bytes,
                         uint64_t offset);
void io_uring_prep_writev(struct io_uring_sqe *entry, int fd, const struct iovec *pieces,
                          unsigned count, uint64_t offset);
void io_uring_prep_fsync(struct io_uring_sqe *entry, int fd, unsigned flags);
int io_uring_submit(struct io_uring *uring);
unsigned io_uring_sq_ready(const struct io_uring *uring);

int io_uring_wait_cqe_timeout(struct io_uring *uring, struct io_uring_cqe **entry,
                              struct __kernel_timespec *limit);
int io_uring_peek_cqe(struct io_uring *uring, struct io_uring_cqe **entry);
void io_uring_cqe_seen(struct io_uring *uring, struct io_uring_cqe *entry);

#endif
