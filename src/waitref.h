/*
 * waitref: a buffer pool with asynchronous reads, checked against a TLA+ specification.
 *
 * A pool lives in one region of the host's memory. Each thread or process attaches to it as a
 * backend, and makes every other call through that backend. A backend is used by one thread at a
 * time, and may move between threads.
 *
 * Conventions:
 *   - A call that can fail returns a wr_status. Errors are negative; the details are in
 *     wr_last_error(), or in the wr_error that a set-up call is given (which may be NULL).
 *   - A struct whose first field is `size` may grow. Zero it, set `size` to its sizeof, and fill in
 *     what you need: a zero field takes its default.
 *   - A call that blocks, or runs one of the host's callbacks, first submits any staged IO.
 *   - Only wr_pool_create and wr_backend_attach acquire resources. The library never aborts, logs,
 *     handles signals, or opens or closes the host's files.
 *   - Under io_uring, a completion can make the issuing thread's own epoll_wait return EINTR.
 */
#ifndef WAITREF_H
#define WAITREF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WR_VERSION "0.1.0"
#define WR_API __attribute__((visibility("default")))

/* The version of the library that was linked, as WR_VERSION is the header's. */
WR_API const char *wr_version(void);

typedef struct wr_pool wr_pool;
typedef struct wr_backend wr_backend;
typedef struct wr_stream wr_stream;

typedef uint32_t wr_file;   /* chosen by the host, below the pool's max_files */
typedef uint64_t wr_block;  /* counted from 0 within a file */
typedef uint32_t wr_buffer; /* a frame of the pool and its header; the same in every backend */

#define WR_NO_FILE UINT32_MAX
#define WR_NO_BLOCK UINT64_MAX
#define WR_NO_BUFFER UINT32_MAX

/* ---- Errors ------------------------------------------------------------------------------- */

typedef enum wr_status {
    WR_OK = 0,
    WR_END = 1,             /* the stream has delivered its last block */
    WR_PAUSED = 2,          /* the stream has delivered every block before a pause */
    WR_ERR_ARGUMENT = -1,   /* an argument or a setting is out of range */
    WR_ERR_STATE = -2,      /* the call is not allowed now; nothing has changed */
    WR_ERR_SYSTEM = -3,     /* set-up was refused memory or an IO method */
    WR_ERR_LIMIT = -4,      /* every backend slot is taken, or a buffer has 2^32 - 2 pins */
    WR_ERR_POOL_FULL = -5,  /* every buffer is pinned; try again after an unpin */
    WR_ERR_LOCATE = -6,     /* the host's locate hook failed */
    WR_ERR_IO = -7,         /* the kernel failed a read */
    WR_ERR_END_OF_FILE = -8 /* the block starts at or past the end of its file */
} wr_status;

typedef struct wr_error {
    wr_status status;
    int system_error;      /* an errno, or 0 */
    const char *operation; /* what was being done; static text */
    const char *reason;    /* what went wrong; static text */
    wr_block block;        /* or WR_NO_BLOCK */
    wr_file file;          /* or WR_NO_FILE */
    uint32_t reserved[7];
} wr_error;

/* The error behind this backend's last negative status. It lives as long as the backend. */
WR_API const wr_error *wr_last_error(const wr_backend *backend);

/* Writes one line without a newline, cut to fit `size`, and returns `text`. */
WR_API const char *wr_format_error(const wr_error *error, char *text, size_t size);

/* ---- Pools -------------------------------------------------------------------------------- */

typedef enum wr_method {
    WR_METHOD_AUTO = 0,     /* io_uring if it can be had, otherwise sync */
    WR_METHOD_IO_URING = 1, /* a ring for each backend; whoever waits reaps it */
    WR_METHOD_SYNC = 2      /* preadv in the caller; never touches io_uring */
} wr_method;

#define WR_REGION_ALIGNMENT 4096U
#define WR_MIN_BLOCK_SIZE 512U
#define WR_MAX_BLOCK_SIZE 65536U
#define WR_MAX_BLOCKS 0x40000000U
#define WR_MAX_BACKENDS 1000U
#define WR_MAX_FILES 0x1000000U
#define WR_MAX_DEPTH 1024U
#define WR_MAX_COMBINE 128U

typedef struct wr_pool_config {
    uint32_t size;
    uint32_t blocks;       /* buffers in the pool; required */
    uint32_t block_size;   /* a power of two; default 8192 */
    uint32_t max_backends; /* attached at once; default 8; see max_look_ahead */
    uint32_t max_files;    /* default 1024 */
    uint32_t depth;        /* IOs that one backend may have in flight; default 128 */
    uint32_t combine;      /* most blocks in one IO; default 32 */
    wr_method method;
} wr_pool_config;

/* The bytes of memory that such a pool needs, or 0 if the configuration is refused. */
WR_API size_t wr_pool_size(const wr_pool_config *config, wr_error *error);

/*
 * Sets a pool up in `region`, which is aligned to WR_REGION_ALIGNMENT and need not be zeroed. For
 * processes to share the pool, map the region MAP_SHARED and fork after this call. On an error
 * nothing is left open.
 */
WR_API wr_status wr_pool_create(const wr_pool_config *config, void *region, size_t region_size,
                                wr_pool **pool, wr_error *error);

/*
 * Closes the pool's rings; the region is the host's again. Call it once, in one process. It is
 * WR_ERR_STATE while a backend is attached.
 */
WR_API wr_status wr_pool_destroy(wr_pool *pool, wr_error *error);

/* The method in use; never WR_METHOD_AUTO. */
WR_API wr_method wr_pool_method(const wr_pool *pool);

/* "auto", "io_uring" or "sync"; NULL for any other value. */
WR_API const char *wr_method_name(wr_method method);

/* Totals over every backend there has been. They only rise. */
typedef struct wr_stats {
    uint32_t size;
    uint32_t reserved;
    /* Each delivered block counts as exactly one of these three. */
    uint64_t hits;  /* it was in the pool */
    uint64_t joins; /* an IO started for another request brought it in */
    uint64_t reads; /* an IO started for this request brought it in */

    uint64_t blocks_read; /* pages that IO made valid, delivered or not */
    uint64_t ios;         /* reads started, each of one or more blocks */
    uint64_t submissions; /* times that staged IO was handed over */
    uint64_t retries;     /* reads that a waiter did itself, after one that failed or fell short */
    uint64_t io_errors;   /* reads that ended in an errno, whether or not a retry mended them */
} wr_stats;

/* Fills in as much as stats->size holds. Any thread may call it at any time; it never blocks. */
WR_API void wr_pool_stats(const wr_pool *pool, wr_stats *stats);

/* What the pool holds now. It is exact only while no backend is inside a call. */
typedef struct wr_census {
    uint32_t size;
    uint32_t backends;     /* attached */
    uint32_t valid;        /* buffers that hold a page, outdated ones included */
    uint32_t pinned;       /* buffers pinned by a backend or by an IO */
    uint32_t in_progress;  /* buffers claimed or under IO */
    uint32_t busy_handles; /* handles whose IO has not finished */
} wr_census;

/* Visits every buffer and handle, and fills in as much as census->size holds. Never blocks. */
WR_API void wr_pool_census(const wr_pool *pool, wr_census *census);

/* ---- Backends and files ------------------------------------------------------------------- */

/* Where a block is stored. */
typedef struct wr_extent {
    int fd;          /* open in the calling process, buffered or O_DIRECT */
    uint64_t offset; /* of the block's first byte */
    uint64_t blocks; /* how many lie there one after another; preset to "no limit" */
} wr_extent;

typedef struct wr_hooks {
    uint32_t size;
    void *context;
    /*
     * Required. Fills in *extent and returns 0, or returns an errno. It runs in the thread that
     * issues the read, and must not call the library. The answer must hold, and the descriptor
     * stay open, until this backend calls wr_release_file or detaches. A host that is out of
     * descriptors returns EMFILE, releases and closes some, and repeats the call that failed.
     */
    int (*locate)(void *context, wr_file file, wr_block block, wr_extent *extent);
} wr_hooks;

/* Takes a free slot of the pool. A forked process attaches anew: it cannot use its parent's. */
WR_API wr_status wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                                   wr_error *error);

/*
 * Ends any batch, blocks until the backend's IO has finished, and frees it. It is WR_ERR_STATE
 * while the backend holds a pin or has a stream open.
 */
WR_API wr_status wr_backend_detach(wr_backend *backend);

/*
 * Blocks until this backend has no IO on the file, and forgets where its blocks are. It may wait
 * for the backend's other IO too. Each backend that was given a descriptor calls it before the host
 * closes that descriptor. Pages stay cached: invalidate a number before giving it to another file.
 */
WR_API wr_status wr_release_file(wr_backend *backend, wr_file file);

/*
 * Call it after the file has changed behind the pool, or has grown from a partial last block. It
 * discards the file's pages: no later pin, in any backend, finds one or joins an earlier read. Pins
 * already held keep their pages, which may be torn if they were being read during the change; so
 * does a stream's look-ahead until it is reset. Takes constant time and never blocks.
 */
WR_API wr_status wr_invalidate_file(wr_backend *backend, wr_file file);

/* ---- Buffers ------------------------------------------------------------------------------ */

/* Pins a block's buffer and makes its page valid. Blocks. An error leaves no pin. */
WR_API wr_status wr_read_buffer(wr_backend *backend, wr_file file, wr_block block,
                                wr_buffer *buffer);

/*
 * Pins a block's buffer, evicting another block if need be, and reads nothing. It blocks only when
 * the sole buffers to be had are pinned by IO alone. An error leaves no pin.
 */
WR_API wr_status wr_pin_buffer(wr_backend *backend, wr_file file, wr_block block,
                               wr_buffer *buffer);

/*
 * Drops one of this backend's pins. An IO in flight has a pin of its own. Never blocks.
 *
 * Pins are counted, not listed, so the host must keep track of its own. Dropping one that it does
 * not hold is refused where the counts show it, and otherwise takes another holder's away.
 */
WR_API wr_status wr_unpin_buffer(wr_backend *backend, wr_buffer buffer);

/* Whether a pinned buffer holds its block. Once true, it stays true while the pin is held. */
WR_API bool wr_buffer_is_valid(const wr_backend *backend, wr_buffer buffer);

/* A pinned buffer's frame. Read it only if it is valid; write it only under a claim. */
WR_API void *wr_buffer_page(const wr_backend *backend, wr_buffer buffer);

/* The bytes of a valid page that exist in the file. The rest of a partial last block is zero. */
WR_API uint32_t wr_buffer_length(const wr_backend *backend, wr_buffer buffer);

/* ---- Wait references and batches ---------------------------------------------------------- */

/* Names one IO, in every backend of the pool. It may be copied and kept. All zero is "none". */
typedef struct wr_wait_ref {
    uint64_t value;
} wr_wait_ref;

/*
 * Blocks until that IO has finished, completing it if nobody else does. It says nothing of the
 * result: look at the buffer.
 */
WR_API wr_status wr_wait_on_ref(wr_backend *backend, wr_wait_ref ref);

/* Completes what is ready and says whether that IO has finished. Waits for no IO in flight. */
WR_API bool wr_poll_ref(wr_backend *backend, wr_wait_ref ref);

/*
 * Between these two calls reads are staged, to be submitted together. Batches do not nest. Others
 * may be waiting for a staged read, so do not block or idle in a batch outside the library.
 */
WR_API wr_status wr_begin_batch(wr_backend *backend);
WR_API wr_status wr_end_batch(wr_backend *backend);

/* Submits what is staged now, and leaves the batch open. */
WR_API void wr_submit_staged(wr_backend *backend);

/* ---- Claims: IO that the host does itself ------------------------------------------------- */

#define WR_IO_OUTPUT 0x1U /* claim for a write; no call dirties a page yet */
#define WR_IO_WAIT 0x2U   /* block while the buffer is busy with an IO that cannot be joined */

typedef enum wr_start_result {
    WR_READY_FOR_IO = 0, /* the caller has the claim, and must end it */
    WR_ALREADY_DONE = 1, /* valid (for input) or clean (for output) */
    WR_IN_PROGRESS = 2   /* somebody else has the buffer */
} wr_start_result;

/*
 * Tries to claim a pinned buffer for IO. With `ref`, an IO in flight is joined: the result is
 * WR_IN_PROGRESS and *ref names that IO. In every other case *ref is "none".
 *
 * Others wait on a claim, so end it soon, and keep the pin until then. While a backend holds one,
 * every call that could wait on another claim is WR_ERR_STATE: WR_IO_WAIT and the blocking reads.
 */
WR_API wr_status wr_start_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                                    wr_wait_ref *ref, wr_start_result *result);

/*
 * Ends this backend's claim. Of a claim for input, `length` is how many bytes of the page the host
 * filled: the rest is zeroed and the page becomes valid. 0 gives the claim up, for another to
 * retry. Never blocks.
 */
WR_API wr_status wr_terminate_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t length);

/* ---- Reading a range of blocks ------------------------------------------------------------ */

/* The library fills this in; the host only reads it. It may be moved, or dropped at any time. */
typedef struct wr_read {
    wr_block first;
    wr_file file;
    uint32_t count;
    uint32_t started; /* leading blocks that are valid, joined or being read */
    uint32_t done;    /* leading blocks that wr_wait_read_buffers has found valid */
    wr_wait_ref ref;  /* the IO last started or joined, or "none" */
    uint64_t reserved[4];
    wr_buffer buffers[WR_MAX_COMBINE]; /* the caller unpins each of the first `count` */
    uint8_t internal[WR_MAX_COMBINE];
} wr_read;

/* Pins 1 to WR_MAX_COMBINE consecutive blocks, as wr_pin_buffer does. An error leaves no pin. */
WR_API wr_status wr_pin_read_buffers(wr_backend *backend, wr_read *read, wr_file file,
                                     wr_block first, uint32_t count);

/*
 * Starts or joins at most one IO, at the first block not yet started, and advances read->started.
 * It never waits for a busy buffer; it blocks only if all the backend's handles are in flight, or
 * to do a read that the method cannot take. An error leaves the pins held.
 */
WR_API wr_status wr_async_read_buffers(wr_backend *backend, wr_read *read);

/* wr_pin_read_buffers, then wr_async_read_buffers until all is started. An error leaves no pin. */
WR_API wr_status wr_start_read_buffers(wr_backend *backend, wr_read *read, wr_file file,
                                       wr_block first, uint32_t count);

/*
 * Blocks until every page is valid. What a read in the background failed to bring in is read again
 * here, and only a block that then fails by itself is an error. That is block first + done; the
 * pins stay held, and the call may be repeated.
 */
WR_API wr_status wr_wait_read_buffers(wr_backend *backend, wr_read *read);

/* ---- Read streams ------------------------------------------------------------------------- */

typedef enum wr_next {
    WR_NEXT_BLOCK = 0, /* *file and *block are set */
    WR_NEXT_END = 1,   /* no more, until wr_stream_reset */
    WR_NEXT_PAUSE = 2  /* no more, until wr_stream_resume */
} wr_next;

/* Wait at a busy buffer instead of joining its IO, as PostgreSQL 18 does. Implies NO_MERGE. */
#define WR_STREAM_WAIT_ON_BUSY 0x1U
/* Combine only blocks that are asked for one right after the other, as PostgreSQL 19 does. */
#define WR_STREAM_NO_MERGE 0x2U

#define WR_MAX_LOOK_AHEAD 65536U
#define WR_MAX_DATA_SIZE 65536U

typedef struct wr_stream_config {
    uint32_t size;
    uint32_t flags;
    /*
     * Required. Names the next block; *file is preset to `file`, and `data` is that block's
     * data_size bytes, aligned for any type. It runs with nothing claimed or staged and may use
     * the backend, but not this stream. It must end any claim that it makes.
     */
    wr_next (*next_block)(void *context, wr_file *file, wr_block *block, void *data);
    void *context;
    wr_file file;
    uint32_t data_size;
    /*
     * Most blocks pinned ahead; default 1024. A backend's streams together also stay within
     * blocks / 2 / max_backends, so that look-ahead never takes more than half of the pool.
     */
    uint32_t max_look_ahead;
    uint32_t reserved;
} wr_stream_config;

/* The bytes of memory that such a stream needs, or 0 if the configuration is refused. */
WR_API size_t wr_stream_size(const wr_stream_config *config, wr_error *error);

/* Opens a stream in `memory`, which is aligned as malloc's is. Reads nothing yet. */
WR_API wr_status wr_stream_begin(wr_backend *backend, const wr_stream_config *config, void *memory,
                                 size_t memory_size, wr_stream **stream);

/*
 * Delivers the next block, pinned and valid, for the caller to unpin. Blocks. If `data` is not
 * NULL, *data points at the block's user data until the next call on this stream.
 *
 * Errors come in block order, and leave the stream at the block that failed: call again to retry
 * it, or wr_stream_skip to go past it.
 */
WR_API wr_status wr_stream_next(wr_stream *stream, wr_buffer *buffer, void **data);

/* Drops the block that wr_stream_next has just failed on. Never blocks. */
WR_API wr_status wr_stream_skip(wr_stream *stream);

/* Lets a paused stream ask for blocks again, as far ahead as before. Never blocks. */
WR_API void wr_stream_resume(wr_stream *stream);

/* Drops what was asked for but not delivered, and starts afresh. Waits for no IO. */
WR_API void wr_stream_reset(wr_stream *stream);

/* Drops the stream's pins, at any point; its memory is the host's again. Waits for no IO. */
WR_API void wr_stream_end(wr_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
