/* An IO method: what carries an IO to the kernel and its result back. */
#ifndef WR_AIO_METHOD_H
#define WR_AIO_METHOD_H

#include "os/atomic.h"
#include "waitref.h"

#define WR_CACHE_LINE 64
#define WR_CACHE_ALIGNED __attribute__((aligned(WR_CACHE_LINE)))

/* A shorter read takes less time to copy than to hand to one of the kernel's threads. */
#define WR_LONG_COPY_BYTES 131072U

/* One for each backend slot, in the region. Only its owner submits; anybody reaps, under `lock`. */
typedef struct WR_CACHE_ALIGNED wr_ring {
    wr_atomic64 lock;
    WR_CACHE_ALIGNED unsigned char method_state[4 * WR_CACHE_LINE];
} wr_ring;

/* An IO as its issuer's process sees it, and so private to that backend. */
typedef struct wr_io_request {
    wr_io io;             /* first, so that wr_finish_io can find the rest */
    struct iovec *pieces; /* io.pieces, to fill in */
    struct wr_aio *aio;
    const void *issuer;    /* of the call that acquired it */
    wr_transfer *transfer; /* where its result is to go, or NULL */
    uint32_t handle;
    bool flushes; /* it is a sync, or a write that includes one */
} wr_io_request;

typedef struct wr_io_completion {
    uint32_t handle;
    int32_t result; /* bytes, or a negative errno */
} wr_io_completion;

typedef struct wr_io_method {
    /*
     * Returns how many leading requests were taken. Each of those will yield one completion,
     * without further help from the owner; the rest are as if never offered.
     */
    uint32_t (*submit)(wr_ring *ring, wr_io_request *const *requests, uint32_t count);
    /* Otherwise some thread applies each completion, and the rest of these are NULL. */
    bool has_ring;
    /*
     * Returns 0 or an errno. Each completion in the ring is to raise `events`, if there are any,
     * and `guard` is to stay open while the ring has IO in flight, even if its process dies.
     */
    int (*open)(wr_ring *ring, uint32_t depth, int events, int guard);
    /* Blocks until the kernel has finished what it took, even from a process that was killed. */
    void (*close)(wr_ring *ring);
    /* These two run under the ring's lock. `wait` says whether `take` would now succeed. */
    bool (*wait)(wr_ring *ring, uint64_t longest_ns);
    bool (*take)(wr_ring *ring, wr_io_completion *completion);
} wr_io_method;

/* NULL if it was left out of this build. */
const wr_io_method *wr_io_uring_method(void);

/* Takes nothing, so that its owner does every IO inline. */
const wr_io_method *wr_sync_method(void);

const wr_io_method *wr_worker_method(void);
const wr_io_method *wr_host_method(void);

#endif
