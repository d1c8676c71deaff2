/*
 * The deterministic simulator: the shipped library over a simulated kernel and device.
 *
 * Backends are coroutines. The scheduler may switch just before a shared access, a futex call or a
 * system call, and nowhere else, so whatever follows one of those is atomic with it. A seed and the
 * options fix the whole run. This header is all that another main program needs.
 */
#ifndef SIM_SIMULATOR_H
#define SIM_SIMULATOR_H

#include "waitref.h"

/* Backends are actors 0, 1, ... and start in the slots of the same numbers. */
typedef uint32_t sim_actor;

enum {
    SIM_MAX_BACKENDS = 4,
    SIM_DEVICE = SIM_MAX_BACKENDS,
    SIM_NOBODY,
    SIM_MAX_BUFFERS = 64,
    SIM_MAX_DEPTH = 4,
    SIM_MAX_COMBINE = 8,
    SIM_MAX_FILES = 3,
    SIM_BLOCK_SIZE = 512
};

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
    SIM_SHORT_READS = 1 << 13,
    SIM_FAILED_READS = 1 << 14,
    SIM_INTERRUPTS = 1 << 15, /* inline reads and waits in the kernel come back early */
    SIM_REFUSED_SUBMITS = 1 << 16,
    SIM_DIRECT = 1 << 17, /* an unaligned read is EINVAL */
    SIM_FAILED_LOCATES = 1 << 18,
    SIM_SPURIOUS_WAKES = 1 << 19,
    SIM_ALL_FEATURES = (1 << 20) - 1
} sim_feature;

typedef struct sim_shape {
    uint32_t backends;
    uint32_t buffers;
    uint32_t depth;
    uint32_t combine;
    uint32_t files;
    uint32_t file_blocks;
    uint32_t moves; /* of each random program before it idles; a move is one call or a few */
    wr_method method;
} sim_shape;

typedef struct sim_options {
    sim_shape shape;  /* the seed chooses each field that is zero */
    bool small;       /* it chooses one file, and sizes that a model checker can follow */
    uint32_t with;    /* features that every seed has */
    uint32_t without; /* features that none has */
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
    SIM_PREADV,
    SIM_FSTAT,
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

/* One read as the kernel sees it. */
typedef struct sim_read {
    sim_actor issuer;
    uint32_t handle;
    wr_file file;
    uint64_t position; /* in the file: block * SIM_BLOCK_SIZE, or more if an inline read resumes */
    uint64_t wanted;
    uint64_t available; /* less than `wanted` where the file ends */
    bool in_ring;
} sim_read;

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
    void (*device_read)(void *context, const sim_read *read, int64_t result);
    void (*inline_read)(void *context, const sim_read *read, int64_t result);
    void (*futex_wait)(void *context, sim_actor actor, const void *word, bool asleep);
    void (*futex_wake)(void *context, sim_actor actor, const void *word, uint32_t woken_mask);
    void (*spurious_wake)(void *context, sim_actor sleeper);

    /* These direct the run. Bit a of the mask is actor a; SIM_NOBODY leaves it to the seed. */
    sim_actor (*choose_actor)(void *context, uint32_t runnable_mask);
    /* Which of the reads in flight the device now finishes, as an index. */
    uint32_t (*choose_read)(void *context, const uint32_t *handles, uint32_t count);
    int64_t (*choose_result)(void *context, const sim_read *read, int64_t proposed);
    uint32_t (*choose_taken)(void *context, uint32_t offered, uint32_t proposed);
} sim_observer;

typedef enum sim_failure {
    SIM_PASSED,
    SIM_HANG,         /* somebody waits, and only a spurious wake-up or an idle host could help */
    SIM_LIVELOCK,     /* steps without end */
    SIM_WRONG_PAGE,   /* another block, a stale version, a wrong length, or a change under a pin */
    SIM_WRONG_ERROR,  /* an error with no cause, or with the wrong details */
    SIM_WRONG_ANSWER, /* any other result that waitref.h rules out */
    SIM_STRAY_WRITE,  /* a read into a frame that is not claimed for it */
    SIM_STAGED,       /* a sleep, a callback or a return with IO unsubmitted */
    SIM_BLOCKED,      /* a sleep in a call that must not, or under a claim of the library's */
    SIM_RING_MISUSE,
    SIM_UNBALANCED, /* pins, claims, handles or rings */
    SIM_STATISTICS,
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
uint32_t sim_features(void);
const sim_step *sim_next_step(sim_actor actor);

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
