/* As much of liburing's types as the library uses. The contracts are in ../trusted/liburing.h. */
#ifndef WR_WP_LIBURING_H
#define WR_WP_LIBURING_H

#include "waitref.h"

#define IORING_FEAT_EXT_ARG 0x100U
#define IORING_FSYNC_DATASYNC 0x1U
#define IOSQE_ASYNC 0x10U
#define RWF_DSYNC 0x2

enum {
    IORING_OP_READV = 1,
    IORING_OP_WRITEV = 2,
    IORING_OP_FSYNC = 3,
    IORING_OP_READ = 22,
    IORING_OP_WRITE = 23
};

struct __kernel_timespec {
    long long tv_sec;
    long long tv_nsec;
};

struct io_uring_sqe {
    uint8_t opcode;
    uint8_t flags;
    int fd;
    uint64_t off;
    const void *addr;
    uint32_t len;
    int rw_flags;
    uint64_t user_data;
};

struct io_uring_cqe {
    uint64_t user_data;
    int32_t res;
};

struct io_uring {
    struct {
        unsigned *khead;
        unsigned *ktail;
        unsigned sqe_head;
        unsigned sqe_tail;
    } sq;
    struct {
        unsigned *ktail;
    } cq;
    unsigned features;
};

#endif
