/* An IO method: what carries a read to the kernel and its result back. */
#ifndef WR_AIO_METHOD_H
#define WR_AIO_METHOD_H

#include <sys/uio.h>

#include "os/atomic.h"
#include "waitref.h"

#define WR_CACHE_LINE 64
#define WR_CACHE_ALIGNED __attribute__((aligned(WR_CACHE_LINE)))

/* One for each backend slot, in the region. Only its owner submits; anybody reaps, under `lock`. */
typedef struct WR_CACHE_ALIGNED wr_ring {
    wr_atomic64 lock;
    WR_CACHE_ALIGNED unsigned char method_state[4 * WR_CACHE_LINE];
} wr_ring;

/* A read as its issuer's process sees it, and so private to that backend. */
typedef struct wr_io_request {
    struct iovec *pieces;
    uint64_t offset;
    uint32_t piece_count;
    uint32_t handle;
    int fd;
} wr_io_request;

typedef struct wr_io_completion {
    uint32_t handle;
    int32_t result; /* bytes, or a negative errno */
} wr_io_completion;

typedef struct wr_io_method {
    /* Returns 0 or an errno. */
    int (*open)(wr_ring *ring, uint32_t depth);
    void (*close)(wr_ring *ring);
    /*
     * Returns how many leading requests were taken. Each of those will yield one completion,
     * without further help from the owner; the rest are as if never offered.
     */
    uint32_t (*submit)(wr_ring *ring, wr_io_request *const *requests, uint32_t count);
    /* These two run under the ring's lock. `wait` blocks until `take` would succeed. */
    void (*wait)(wr_ring *ring);
    bool (*take)(wr_ring *ring, wr_io_completion *completion);
} wr_io_method;

/* NULL if it was left out of this build. */
const wr_io_method *wr_io_uring_method(void);

/* Takes nothing, so that its owner does every read inline. */
const wr_io_method *wr_sync_method(void);

#endif
