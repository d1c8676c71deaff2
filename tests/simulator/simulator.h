/*
 * The deterministic simulator: the shipped library over a simulated kernel and device.
 *
 * Threads are coroutines. The scheduler may switch just before a shared access, a futex call or a
 * system call, and nowhere else, so whatever follows one of those is atomic with it. A seed and the
 * options fix the whole run. This header is all that another main program needs.
 */
#ifndef SIM_SIMULATOR_H
#define SIM_SIMULATOR_H

#include "waitref.h"

/* Backends are actors 0, 1, ... and start in the slots of the same numbers. Their threads follow.
 */
typedef uint32_t sim_actor;

enum {
    SIM_MAX_BACKENDS = 4,
    SIM_MAX_WORKERS = 2, /* of each backend */
    SIM_DEVICE = SIM_MAX_BACKENDS * (1 + SIM_MAX_WORKERS),
    SIM_NOBODY,
    SIM_MAX_BUFFERS = 64,
    SIM_MAX_DEPTH = 4,
    SIM_MAX_COMBINE = 8,
    SIM_MAX_FILES = 3,
    SIM_MAX_BLOCKS = 40, /* of a file */
    SIM_BLOCK_SIZE = 512
};

/* The backend whose process a thread is in. */
static inline sim_actor sim_owner_of(sim_actor actor)
{
    return actor < SIM_MAX_BACKENDS ? actor : (actor - SIM_MAX_BACKENDS) / SIM_MAX_WORKERS;
}

/* What a run may contain besides pins, unpins and blocking reads. Each seed takes a subset. */
typedef enum sim_feature {
    SIM_RANGES = 1 << 0,
    SIM_BATCHES = 1 << 1,
    SIM_REFS = 1 << 2, /* waits and polls, on references from any backend */
    SIM_CLAIMS = 1 << 3,
    SIM_STREAMS = 1 << 4,
    SIM_RELEASE_FILE = 1 << 5,
    SIM_INVALIDATE = 1 << 6,
    SIM_REATTACH = 1 << 7,
    SIM_MISUSE = 1 << 8,    /* calls that must be refused */
    SIM_INSPECT = 1 << 9,   /* statistics and the census, in mid-run */
    SIM_REENTRY = 1 << 10,  /* a stream's callback uses its backend */
    SIM_FILE_END = 1 << 11, /* a partial last block, blocks past it, and growth */
    SIM_SEGMENTS = 1 << 12, /* a file's blocks are not all contiguous */
    SIM_SHORT_IO = 1 << 13,
    SIM_FAILED_IO = 1 << 14,
    SIM_INTERRUPTS = 1 << 15,      /* calls and waits come back early, and IO is cancelled */
    SIM_REFUSED_SUBMITS = 1 << 16, /* and threads */
    SIM_DIRECT = 1 << 17,          /* unaligned IO is EINVAL */
    SIM_FAILED_LOCATES = 1 << 18,
    SIM_SPURIOUS_WAKES = 1 << 19,
    SIM_DEADLINES = 1 << 20,
    SIM_EVENT_LOOPS = 1 << 21, /* a host whose call has timed out polls its descriptor */
    SIM_KILL = 1 << 22,        /* a process dies at some step, and the pool is poisoned */
    SIM_PREFETCH = 1 << 23,    /* and wr_pin_if_present */
    SIM_BUFFER_RINGS = 1 << 24,
    SIM_VERIFY = 1 << 25,    /* the hook, which rejects some pages under SIM_FAILED_IO */
    SIM_OUTDATING = 1 << 26, /* invalidating ranges, truncating and forgetting */
    SIM_TRANSFERS = 1 << 27,
    SIM_WRITES = 1 << 28,      /* files change through the pool, instead of behind it */
    SIM_LOG = 1 << 29,         /* the hooks, of which the flush may fail under SIM_FAILED_IO */
    SIM_FAILED_SYNCS = 1 << 30 /* and failed write-back */
} sim_feature;

/* These do not fit in an enum. */
#define SIM_WRITE_BACK                                                                             \
    (1ULL << 31)                      /* in the background; strangers sync, and inodes are evicted \
                                       */
#define SIM_SHARED_FILES (1ULL << 32) /* backends share open file descriptions, as threads do */
#define SIM_OWN_LOG (1ULL << 33)      /* the log is a wr_log, with SIM_LOG's hooks or without */
#define SIM_SUCCESSOR (1ULL << 34)    /* a new pool recovers; SIM_KILL may take every process */
#define SIM_ERROR_PATHS (1ULL << 35)  /* changes are cancelled, and backends release all */
#define SIM_RINGLESS (1ULL << 36)     /* a perform hook keeps some backends off their rings */
#define SIM_ALL_FEATURES ((1ULL << 37) - 1)

typedef struct sim_shape {
    uint32_t backends;
    uint32_t buffers;
    uint32_t depth;
    uint32_t combine;
    uint32_t files;
    uint32_t file_blocks;
    uint32_t moves; /* of each random program before it idles; a move is one call or a few */
    uint32_t workers;
    uint32_t worker_queue;
    wr_method method;
    bool local;
} sim_shape;

typedef struct sim_options {
    sim_shape shape;  /* the seed chooses each field that is zero */
    bool small;       /* one file, and sizes and calls that a model checker can follow */
    uint64_t with;    /* features that every seed has */
    uint64_t without; /* features that none has */
    bool stalls;      /* the schedule is of the kind that best races lookups against evictions */
    bool lenient;     /* overlooks SIM_STAGED and SIM_BLOCKED, to show what they lead to */
    /*
     * Replaces the random programs, and leaves only the features in `with`. A backend whose program
     * returns is idle for ever, and the run ends when all are. It must not detach.
     */
    void (*program)(void *context, sim_actor actor, wr_backend *backend);
    void *context;
} sim_options;

typedef enum sim_operation {
    SIM_RESUME, /* no access: the actor starts, or returns from a sleep */
    SIM_LOAD,
    SIM_STORE,
    SIM_CAS,
    SIM_EXCHANGE,
    SIM_FETCH_ADD,
    SIM_FUTEX_WAIT,
    SIM_FUTEX_WAKE,
    SIM_BACK_OFF,
    SIM_PERFORM,
    SIM_AWAIT_DISK, /* between the halves of a flush */
    SIM_FSTAT,
    SIM_JOIN,
    SIM_RAISE_EVENT,
    SIM_POLL,
    SIM_HOST_WORK, /* in a hook, or between two calls */
    SIM_RING_SUBMIT,
    SIM_RING_WAIT,
    SIM_RING_PEEK,
    SIM_RING_SEEN,
    SIM_DEVICE_STEP
} sim_operation;

/* What an actor does when it is next chosen. */
typedef struct sim_step {
    sim_operation operation;
    uint32_t line;
    const char *file; /* with `line`, where an atomic access is written; otherwise NULL */
    const void *address;
    uint32_t width; /* of the word at `address`, or 0 if that is no word */
} sim_step;

/* One IO as the kernel sees it. */
typedef struct sim_io {
    wr_io_op op;
    sim_actor issuer;
    uint32_t handle;
    wr_file file;
    uint64_t position; /* in the file: block * SIM_BLOCK_SIZE, or more if a system call resumes */
    uint64_t wanted;
    uint64_t available; /* less than `wanted` where the file ends */
    bool once;          /* its result is the completion: nobody resumes it */
} sim_io;

/*
 * Every callback is optional. Each runs at the instant of its event, with switching suspended, so
 * it may use the library's own loads. A `result` is a number of bytes or a negative errno.
 */
typedef struct sim_observer {
    void *context;

    void (*started)(void *context); /* the pool exists, and every backend is attached */
    void (*stepping)(void *context, sim_actor actor, const sim_step *step);
    /* Random programs only. They idle once, all together, and then clean up and detach. */
    void (*call_began)(void *context, sim_actor actor, const char *function);
    void (*call_ended)(void *context, sim_actor actor, const char *function);
    void (*cleaning_up)(void *context);

    void (*submitted)(void *context, sim_actor actor, uint32_t offered, uint32_t taken);
    void (*device_io)(void *context, const sim_io *io, int64_t result);
    void (*inline_io)(void *context, const sim_io *io, int64_t result);
    void (*futex_wait)(void *context, sim_actor actor, const void *word, bool asleep);
    void (*futex_wake)(void *context, sim_actor actor, const void *word, uint32_t woken_mask);
    void (*spurious_wake)(void *context, sim_actor sleeper);

    /* These direct the run. Bit a of the mask is actor a; SIM_NOBODY leaves it to the seed. */
    sim_actor (*choose_actor)(void *context, uint32_t runnable_mask);
    /* Which of the IOs in flight the device now finishes, as an index. */
    uint32_t (*choose_io)(void *context, const uint32_t *handles, uint32_t count);
    int64_t (*choose_result)(void *context, const sim_io *io, int64_t proposed);
    uint32_t (*choose_taken)(void *context, uint32_t offered, uint32_t proposed);
} sim_observer;

typedef enum sim_failure {
    SIM_PASSED,
    SIM_HANG,         /* somebody waits, and only a spurious wake-up or an idle host could help */
    SIM_LIVELOCK,     /* steps without end */
    SIM_WRONG_PAGE,   /* another block, a stale version, a wrong length, or a change under a pin */
    SIM_WRONG_ERROR,  /* an error with no cause, or with the wrong details */
    SIM_WRONG_ANSWER, /* any other result that waitref.h rules out */
    SIM_STRAY_WRITE,  /* an IO on a frame that is not claimed for it */
    SIM_STAGED,       /* a sleep, a callback or a return with IO unsubmitted */
    SIM_BLOCKED,      /* a sleep in a call that must not, or under a claim of the library's */
    SIM_RING_MISUSE,
    SIM_UNBALANCED, /* pins, claims, handles or rings */
    SIM_STATISTICS,
    SIM_UNVERIFIED,    /* the verify hook has not run once, before the page is visible */
    SIM_NOT_LOCAL,     /* a read-modify-write or a futex call in a local pool */
    SIM_EARLY_WRITE,   /* a page goes out before its log is durable */
    SIM_LOST_UPDATE,   /* a change is neither in the pool nor in the file */
    SIM_UNSTABLE_PAGE, /* a page could change under a write, or under another's lock */
    SIM_NOT_DURABLE,   /* a crash just after a checkpoint or a transfer would lose what it covers */
    SIM_LOST_COMMIT,   /* the log acknowledges what is not on the disk */
    SIM_UNREPORTED_SYNC, /* a checkpoint succeeds after a failed sync */
    SIM_LATE_WRITE,      /* a write lands after a truncation, or on a successor's */
    SIM_CRASH,
    SIM_MISDIRECTED, /* the options or an observer asked for the impossible */
    SIM_FAILURE_KINDS
} sim_failure;

typedef struct sim_result {
    sim_failure failure;
    uint64_t steps;
    uint64_t digest;    /* of the whole schedule, with every value stored */
    const char *report; /* empty, or the seed, the cause, who waits and the schedule's tail */
} sim_result;

/* `options` and `observer` may be NULL. The report lasts until the next run. */
sim_result sim_run(uint64_t seed, const sim_options *options, const sim_observer *observer);

const char *sim_failure_name(sim_failure failure);

/* "backend 0", "worker 0.1" or "device". The text lasts until the next call. */
const char *sim_actor_name(sim_actor actor);

/* Writes one line about a step, without a newline. */
void sim_describe_step(const sim_step *step, char *text, size_t size);

/* Makes a crash, or a loop with no shared access in it, a failure like any other. */
void sim_catch_signals(void);

/* ---- During a run ---- */

/* SIM_NOBODY during set-up and the final checks. */
sim_actor sim_current_actor(void);
wr_pool *sim_pool(void);
/* NULL while the actor is detached. */
wr_backend *sim_backend(sim_actor actor);
/* As the seed settled them. The method is never WR_METHOD_AUTO. */
const sim_shape *sim_current_shape(void);
uint64_t sim_features(void);
const sim_step *sim_next_step(sim_actor actor);

uint32_t sim_durable_log(void);

/* Between these two, which nest, accesses are no steps. */
void sim_suspend_switching(void);
void sim_resume_switching(void);

/* For choose_actor, which may then choose the sleeper. */
void sim_wake_spuriously(sim_actor sleeper);

/* Gives every byte of a file a new value. Follow it with wr_invalidate_file. */
void sim_change_file(wr_file file);

/* Fills a claimed frame as a host would, and returns the length to terminate with. */
uint32_t sim_fill_page(void *page, wr_file file, wr_block block);

/* For the shim: waits for the actor's turn, makes the access, and returns the value found. */
uint64_t sim_access(sim_operation operation, const void *word, uint32_t width, uint64_t expected,
                    uint64_t value, const char *file, uint32_t line);

/* Ends the run. */
_Noreturn void sim_fail(sim_failure failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
