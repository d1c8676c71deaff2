/*
 * waitref: a buffer pool with asynchronous IO, checked against a TLA+ specification.
 *
 * A pool lives in one region of the host's memory. Each thread or process attaches to it as a
 * backend, and makes every other call through that backend. A backend is used by one thread at a
 * time, and may move between threads.
 *
 * The everyday calls come first, as far as "Files". Then come the log, tuning, the low-level calls
 * that streams are built from, and statistics.
 *
 * Conventions:
 *   - A call that can fail returns a wr_status. Errors are negative; the details are in
 *     wr_last_error(), or in the wr_error that a set-up call is given (which may be NULL).
 *   - A struct whose first field is `size` may grow. Zero it, set `size` to its sizeof, and fill in
 *     what you need: a zero field takes its default.
 *   - A call blocks only if its comment says so. One that blocks, or runs one of the host's
 *     callbacks, first submits any staged IO. It can end in WR_ERR_TIMEOUT or WR_ERR_POISONED.
 *   - An error leaves pins, locks and claims as they were before the call, unless it says
 *     otherwise.
 *   - Only wr_pool_create and wr_backend_attach acquire resources. The library never aborts, logs,
 *     handles signals, or opens, closes or locks the host's files.
 *   - The first IO through a descriptor may block, as wr_check_descriptor does.
 *   - Under io_uring, a completion can make the issuing thread's own epoll_wait return EINTR.
 */
#ifndef WAITREF_H
#define WAITREF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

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
typedef struct wr_write_stream wr_write_stream;
typedef struct wr_buffer_ring wr_buffer_ring;

typedef uint32_t wr_file;   /* chosen by the host, below the pool's max_files */
typedef uint64_t wr_block;  /* counted from 0 within a file */
typedef uint32_t wr_buffer; /* a frame of the pool and its header; the same in every backend */
typedef uint64_t wr_log_position; /* in the host's write-ahead log; 0 is before every record */

#define WR_NO_FILE UINT32_MAX
#define WR_NO_BLOCK UINT64_MAX
#define WR_NO_BUFFER UINT32_MAX

/* ---- Errors -------------------------------------------------------------------------------- */

typedef enum wr_status {
    WR_OK = 0,
    WR_END = 1,              /* the stream has delivered its last block */
    WR_PAUSED = 2,           /* the stream has delivered every block before a pause */
    WR_ABSENT = 3,           /* the block is neither in the pool nor on its way */
    WR_BUSY = 4,             /* the lock could not be had without waiting */
    WR_ERR_ARGUMENT = -1,    /* an argument or a setting is out of range */
    WR_ERR_STATE = -2,       /* the call is not allowed now; nothing has changed */
    WR_ERR_SYSTEM = -3,      /* no memory, thread or IO method; or a dead pool has the file */
    WR_ERR_LIMIT = -4,       /* too many backends, locks, or pins on one buffer (2^32 - 2) */
    WR_ERR_POOL_FULL = -5,   /* every buffer is pinned; try again after an unpin */
    WR_ERR_LOCATE = -6,      /* the host's locate hook failed */
    WR_ERR_IO = -7,          /* the kernel failed a read or a write */
    WR_ERR_END_OF_FILE = -8, /* the block starts at or past the end of its file */
    WR_ERR_CORRUPT = -9,     /* the host's verify hook rejected the page */
    WR_ERR_TIMEOUT = -10,    /* the backend's deadline has passed; the call may be repeated */
    WR_ERR_POISONED = -11,   /* see wr_pool_poison */
    WR_ERR_LOG = -12,        /* the log has failed, or lacks a page's change */
    WR_ERR_SYNC = -13        /* a sync failed, now or earlier: the file may have lost writes */
} wr_status;

typedef struct wr_error {
    wr_status status;
    int system_error;      /* an errno, or 0 */
    const char *operation; /* what was being done; static text */
    const char *reason;    /* what went wrong; static text */
    wr_block block;        /* or WR_NO_BLOCK */
    wr_file file;          /* or WR_NO_FILE */
    uint32_t bytes_done;   /* of a transfer, before it failed */
    uint32_t reserved[6];
} wr_error;

/* The error behind this backend's last negative status. It lives as long as the backend. */
WR_API const wr_error *wr_last_error(const wr_backend *backend);

/* Writes one line without a newline, cut to fit `size`, and returns `text`. */
WR_API const char *wr_format_error(const wr_error *error, char *text, size_t size);

/* ---- Pools --------------------------------------------------------------------------------- */

typedef enum wr_method {
    WR_METHOD_AUTO = 0,     /* io_uring if it can be had; else worker, or sync in a local pool */
    WR_METHOD_IO_URING = 1, /* a ring for each backend; whoever waits reaps it */
    WR_METHOD_SYNC = 2,     /* system calls in the caller; never touches io_uring */
    WR_METHOD_WORKER = 3,   /* threads of each backend's own process; never touches io_uring */
    WR_METHOD_HOST = 4      /* the submit hook */
} wr_method;

#define WR_REGION_ALIGNMENT 4096U
#define WR_MIN_BLOCK_SIZE 512U
#define WR_MAX_BLOCK_SIZE 65536U
#define WR_MAX_BLOCKS 0x40000000U
#define WR_MAX_BACKENDS 1000U
#define WR_MAX_FILES 0x1000000U
#define WR_MAX_DEPTH 1024U
#define WR_MAX_COMBINE 128U
#define WR_MAX_WORKERS 64U

/*
 * For one backend's temporary data. The pool takes no lock and does no atomic read-modify-write.
 * It has one slot, and its method is io_uring or sync.
 */
#define WR_POOL_LOCAL 0x1U
/* Gives each backend a descriptor for event loops: see wr_poll_descriptor. */
#define WR_POOL_POLLABLE 0x2U

typedef struct wr_pool_config {
    uint32_t size;
    uint32_t blocks;       /* buffers in the pool; required */
    uint32_t block_size;   /* a power of two; default 8192 */
    uint32_t max_backends; /* attached at once; default 8 */
    uint32_t max_files;    /* default 1024 */
    uint32_t depth;        /* IOs that one backend may have in flight; default 128 */
    uint32_t combine;      /* most blocks in one IO; default 64 */
    wr_method method;
    uint32_t flags;
    uint32_t workers;      /* threads for each backend under the worker method; default 8 */
    uint32_t worker_queue; /* IOs that may wait for them before one is done inline; default depth */
    uint32_t reserved;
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
 * Closes the pool's descriptors; the region is the host's again. Call it once, in one process, when
 * every wr_finish_io has returned. It writes nothing, and an error leaves the pool as it was.
 *
 * It is WR_ERR_STATE while a backend is attached, or if it would lose a record that was appended,
 * or a change that no durable record covers. It is WR_ERR_SYNC, once, for a failed sync that no
 * call has reported. Changes may go if the pool is local, or a call has reported a failed sync or
 * log.
 *
 * A poisoned pool is never refused, so poison one to discard it. Call this when every other process
 * has ended: it blocks until the kernel has finished all that they submitted.
 */
WR_API wr_status wr_pool_destroy(wr_pool *pool, wr_error *error);

/*
 * Gives the pool up. Every wait, in every backend, ends within a quarter of a second in
 * WR_ERR_POISONED, and so does every later pin. Unlocking, unpinning, ending streams and detaching
 * still work. It is final, and safe in a signal handler.
 *
 * The library calls it when a wait has run out or a try has failed, and a process has ended while
 * attached, even an idle one. A supervisor that learns of such an end may call it sooner.
 */
WR_API void wr_pool_poison(wr_pool *pool);

/* ---- Backends ------------------------------------------------------------------------------ */

/* Where a block is stored. */
typedef struct wr_extent {
    int fd;          /* open in the calling process, buffered or O_DIRECT */
    uint64_t offset; /* of the block's first byte */
    uint64_t blocks; /* how many lie there one after another; preset to "no limit" */
} wr_extent;

typedef enum wr_io_op {
    WR_OP_READ = 0,
    WR_OP_WRITE = 1,
    WR_OP_DURABLE_WRITE = 2, /* a write that survives a crash once it has finished (RWF_DSYNC) */
    WR_OP_SYNC = 3,          /* fdatasync */
    /* These three are only ever done inline. The last two are advice, and may be ignored. */
    WR_OP_ALLOCATE = 4,   /* fallocate; where there is none, zeros are appended */
    WR_OP_WRITE_BACK = 5, /* sync_file_range, without waiting */
    WR_OP_READ_AHEAD = 6  /* posix_fadvise */
} wr_io_op;

/* One system call's worth of IO, as the submit and perform hooks see it. */
typedef struct wr_io {
    wr_io_op op;
    int fd;
    uint64_t offset;
    uint64_t length;
    const struct iovec *pieces; /* of a read or a write; they add up to `length` */
    uint32_t piece_count;
    uint32_t reserved;
} wr_io;

/*
 * Any backend may complete another's read or write out another's page, so all of a pool's backends
 * need hooks that do the same. Attaching is refused if they differ in having `verify` or
 * `before_write`, or if this one lacks the log hooks that others have. A hook must not call the
 * library, except where it says so.
 */
typedef struct wr_hooks {
    uint32_t size;
    void *context;
    /*
     * Required. Fills in *extent and returns 0, or returns an errno. It runs in the thread that
     * issues the IO. The answer must hold, and the descriptor stay open, until this backend calls
     * wr_release_file or detaches, or any calls wr_forget_file. A host that is out of descriptors
     * returns EMFILE, releases and closes some, and repeats the call that failed.
     *
     * If it leaves extent->blocks alone, it is asked about the later blocks of an IO too, so
     * setting that saves calls. Within a batch that has IO staged, its last answer is taken as it
     * stands.
     *
     * It may be asked about a segment that was never made or has just been dropped. Then it creates
     * nothing, sets extent->blocks as usual and returns ENOENT, and a checkpoint passes over it.
     */
    int (*locate)(void *context, wr_file file, wr_block block, wr_extent *extent);
    /*
     * Runs once for each page that a read brings in, before anybody can see it, in whichever thread
     * completes the read. It may change the page. It returns 0, or an errno to reject that page
     * alone. Whoever then wants the page reads it again, and has WR_ERR_CORRUPT if it fails again.
     */
    int (*verify)(void *context, wr_file file, wr_block block, void *page, uint32_t length);
    /*
     * Runs just before a page is written, while nobody can change it. It may store a checksum, in
     * bytes that holders of a shared lock do not read.
     */
    void (*before_write)(void *context, wr_file file, wr_block block, void *page);
    /* How far the log is durable. It must not block. Give both log hooks, or neither. */
    wr_log_position (*durable_log)(void *context);
    /*
     * Makes the log durable up to `position`, as durable_log must then show, and returns 0; or
     * returns an errno. It runs at most once for a combined write, with nothing staged and none of
     * the pool's own locks held. It must not wait for a thread that is pinning or locking a page.
     * It may use `backend` for transfers, wait references and wr_log calls.
     */
    int (*flush_log)(void *context, wr_backend *backend, wr_log_position position);
    /*
     * Required under WR_METHOD_HOST, and refused under any other. Returns how many leading IOs it
     * takes; the rest are done inline. Each one taken must reach wr_finish_io even if this backend
     * never calls again.
     */
    uint32_t (*submit)(void *context, wr_io *const *ios, uint32_t count);
    /*
     * Stands in for wr_perform_io. It sees all of this backend's IO that `submit` does not take: in
     * an io_uring pool such a backend has worker threads instead of a ring.
     */
    int64_t (*perform)(void *context, const wr_io *io);
    uint32_t max_ios; /* in flight for this backend; default, and at most, the pool's depth */
    uint32_t reserved;
    /*
     * For a host with fewer descriptors than a checkpoint has to write and sync. It runs there when
     * `locate` returns EMFILE, with every file released by this backend, and closes some.
     */
    void (*close_descriptors)(void *context);
} wr_hooks;

/*
 * Takes a free slot of the pool, and starts the backend's workers, with every signal blocked; under
 * auto it makes do with those that it can get. A forked process attaches anew: its parent's
 * backends, and a pool in private memory, give it WR_ERR_STATE. A poisoned pool is WR_ERR_POISONED.
 * On an error nothing is left open.
 */
WR_API wr_status wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                                   wr_error *error);

/*
 * Ends any batch, releases every file as wr_release_file does, and frees the backend. It is
 * WR_ERR_STATE while the backend holds a pin or has a stream open. Dirty pages stay in the pool.
 */
WR_API wr_status wr_backend_detach(wr_backend *backend);

/*
 * For a host's error path. It ends the backend's batch, gives up its claims, unlocks and unpins
 * all, stops using its ring, and ends its streams, replays and transfers, whose memory it does not
 * touch. It blocks only until those transfers have finished. It may follow a longjmp out of the
 * host's own code, or out of a stream's or a replay's callback. A hook or a stamp must return.
 *
 * A change that has no log record yet is backed out as by wr_cancel_change. If it cannot be, and
 * the pool has a log, the page is spoilt and the call is WR_ERR_LOG. All is released even then.
 */
WR_API wr_status wr_release_all(wr_backend *backend);

/* ---- Buffers ------------------------------------------------------------------------------- */

/* Pins a block's buffer and makes its page valid. Blocks. The caller holds no claim. */
WR_API wr_status wr_read_buffer(wr_backend *backend, wr_file file, wr_block block,
                                wr_buffer *buffer);

/*
 * Drops one of this backend's pins. An IO in flight has a pin of its own. Never blocks. It is
 * WR_ERR_STATE for a pin that the host does not hold, or the last under its lock or claim.
 */
WR_API wr_status wr_unpin_buffer(wr_backend *backend, wr_buffer buffer);

/*
 * A pinned buffer's frame. Read it only if it is valid, and under a content lock if anybody changes
 * pages. Write it only under the exclusive lock, or under a claim for input.
 */
WR_API void *wr_buffer_page(const wr_backend *backend, wr_buffer buffer);

/*
 * The bytes of a valid page that exist in the file. The rest of a partial last block is zero. A
 * page that is marked dirty becomes whole, so ask under a content lock if anybody changes pages.
 */
WR_API uint32_t wr_buffer_length(const wr_backend *backend, wr_buffer buffer);

/* ---- Peeks: reading a page without a pin or a lock ----------------------------------------- */

/* It holds nothing, so it may be copied, and dropped at any time. */
typedef struct wr_peek {
    const void *page;
    uint64_t internal[3];
} wr_peek;

/*
 * Finds a block's page, to be read now and checked afterwards with wr_peek_holds. Never blocks. It
 * is WR_ABSENT if the page is not in the pool and WR_BUSY if it is locked exclusively; after any
 * result but WR_OK, read the page the ordinary way. It writes no shared memory, except to mark a
 * page as used that replacement has let cool, and is not counted in the statistics.
 *
 * Until the check, the bytes may change as they are read, or be another block's. Read each value
 * once, as volatile or atomic; keep every offset within the page, and every loop bounded; and do
 * nothing with what was read that cannot be taken back. As under a shared lock, leave alone the
 * bytes that before_write stores. The memory stays readable as long as the pool. A file's partial
 * last block is filled with zeros, and only wr_buffer_length, under a pin, tells its length.
 */
WR_API wr_status wr_peek_buffer(wr_backend *backend, wr_file file, wr_block block, wr_peek *peek);

/*
 * Whether all that this thread has read of the page since wr_peek_buffer is one whole version of
 * that block, and still its current one. It is false for good once the page has been locked
 * exclusively, evicted, invalidated or truncated, and after a wr_peek_buffer that was not WR_OK.
 * Never blocks. It may be asked any number of times, through any backend of the same pool.
 */
WR_API bool wr_peek_holds(const wr_backend *backend, const wr_peek *peek);

/*
 * For a function that reads a peeked page, which ThreadSanitizer would report as a race. What the
 * function calls is still checked, memcpy included.
 */
#define WR_READS_PEEKED_PAGE __attribute__((no_sanitize_thread))

/* ---- Read streams -------------------------------------------------------------------------- */

typedef enum wr_next {
    WR_NEXT_BLOCK = 0, /* *file and *block are set */
    WR_NEXT_END = 1,   /* no more, until wr_stream_reset */
    WR_NEXT_PAUSE = 2  /* no more, until wr_stream_resume */
} wr_next;

/* Wait at a busy buffer instead of joining its IO, as PostgreSQL 18 does. Implies NO_MERGE. */
#define WR_STREAM_WAIT_ON_BUSY 0x1U
/* Combine only blocks that are asked for one right after the other, as PostgreSQL 19 does. */
#define WR_STREAM_NO_MERGE 0x2U
/* Look each block up by itself, instead of overlapping a group's cache misses. For comparison. */
#define WR_STREAM_NO_BATCH_PROBE 0x4U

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
     * Most blocks pinned ahead; default 1024. All look-ahead together also stays within half of the
     * pool, which the backends share.
     */
    uint32_t max_look_ahead;
    /* Reads in flight, besides one of the block being waited for; default, and at most, the
     * backend's. */
    uint32_t max_ios;
    wr_buffer_ring *ring; /* or NULL; look-ahead stays within half of it */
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

/* ---- Changing pages ------------------------------------------------------------------------ */

#define WR_MAX_LOCKS 128U /* held by one backend at once */

#define WR_LOCK_SHARED 0x0U
#define WR_LOCK_EXCLUSIVE 0x1U
#define WR_LOCK_TRY 0x2U /* return WR_BUSY instead of blocking */

/*
 * Takes the content lock of a pinned, valid buffer. Blocks, so the caller holds no claim, except
 * with WR_LOCK_TRY. An exclusive lock also waits for a write of the page, and completes that write
 * if nobody else does. Keep the pin while the lock is held, and do not go idle with one.
 *
 * No waiter starves: the oldest soon reserves the lock, and then new readers wait behind it. A call
 * that tries or times out keeps no place in the line. Take several locks in one agreed order,
 * shared ones too. Locks do not nest, and a thread must not wait through one backend for a page
 * that it has locked through another.
 */
WR_API wr_status wr_lock_buffer(wr_backend *backend, wr_buffer buffer, uint32_t mode);

/*
 * Takes the exclusive lock at a moment when the caller's one pin is the buffer's only pin, so that
 * nobody has a pointer into the page. `mode` is 0 or WR_LOCK_TRY. It waits without the lock for as
 * long as others keep the page pinned, so give it a deadline where they may; an event loop tries,
 * on a timer. It is WR_BUSY if another backend already waits in this call for a page that this one
 * has pinned; drop those pins before calling again. It is WR_ERR_STATE if this one has a second pin
 * on the page, or holds any content lock and does not merely try.
 */
WR_API wr_status wr_lock_for_cleanup(wr_backend *backend, wr_buffer buffer, uint32_t mode);

/*
 * Makes this backend's shared lock exclusive, without letting go. Never blocks: it is WR_BUSY, and
 * the lock stays shared, if anybody else shares it or the page is being written.
 */
WR_API wr_status wr_upgrade_lock(wr_backend *backend, wr_buffer buffer);

/*
 * Makes this backend's exclusive lock shared, without letting go, and ends its change as unlocking
 * does. Never blocks. It is WR_ERR_STATE if unlocking would take that change back.
 */
WR_API wr_status wr_downgrade_lock(wr_backend *backend, wr_buffer buffer);

/*
 * If wr_log_append failed during the page's change, and the page was not then marked with the end
 * of a record that did get appended, the change is backed out as by wr_cancel_change. If it cannot
 * be, the page is spoilt, and this is WR_ERR_LOG although the lock is released. So is every later
 * read, lock or write of a spoilt page, and every checkpoint: recover, in a new pool.
 */
WR_API wr_status wr_unlock_buffer(wr_backend *backend, wr_buffer buffer);

/*
 * Under the exclusive lock: the page must be written, but not before the log is durable up to
 * `position`, or up to any higher one given earlier. Call it with 0 before adding the change's
 * record to the log, so that a checkpoint that starts after the record cannot miss the page, and
 * then again with the record's end. It is WR_ERR_STATE for a page that has been outdated, or is of
 * a log's file, and if the first call comes after both the record and the start of a checkpoint.
 */
WR_API wr_status wr_mark_dirty(wr_backend *backend, wr_buffer buffer, wr_log_position position);

/*
 * wr_mark_dirty with 0, which also keeps a private copy of the page, so that the change can be
 * backed out until the page is marked with a position or unlocked. Call it before changing
 * anything.
 */
WR_API wr_status wr_begin_change(wr_backend *backend, wr_buffer buffer);

/*
 * Gives the page back what it had before wr_begin_change, wr_new_buffer or a replayed image. The
 * lock and the pin stay, and a page that was marked stays dirty. A new page whose block was not in
 * the pool is dropped, so that the file's is read next; another backend that has pinned it
 * meanwhile has WR_ERR_STATE, and pins the block again.
 */
WR_API wr_status wr_cancel_change(wr_backend *backend, wr_buffer buffer);

/* The highest position that a locked page was marked with since it came into the pool. */
WR_API wr_log_position wr_buffer_log_position(const wr_backend *backend, wr_buffer buffer);

/*
 * Gives a block a page of zeros without reading it, in place of whatever it had: pinned, dirty and
 * exclusively locked. Blocks as wr_pin_buffer and wr_lock_buffer do. Nobody may invalidate or
 * truncate that block meanwhile.
 */
WR_API wr_status wr_new_buffer(wr_backend *backend, wr_file file, wr_block block,
                               wr_buffer *buffer);

/* ---- Writing ------------------------------------------------------------------------------- */

/*
 * The calls of this section block, and their caller holds no claim and no content lock. A page that
 * could not be written stays dirty, and the error names it. Only a checkpoint makes it durable.
 */

/* Writes a pinned page as it is now, unless it is clean, or waits for whoever is doing so. */
WR_API wr_status wr_write_buffer(wr_backend *backend, wr_buffer buffer);

/*
 * Writes the dirty pages that eviction would meet in the next `frames` ticks of the clock, so that
 * others need not. If `found` is not NULL, *found is how many there were.
 */
WR_API wr_status wr_clean_ahead(wr_backend *backend, uint32_t frames, uint32_t *found);

typedef struct wr_write_config {
    uint32_t size;
    uint32_t max_ios; /* writes in flight; default, and at most, the backend's */
    /* Asks the kernel to start its write-back after so many blocks; default 256; UINT32_MAX: never.
     */
    uint32_t write_back_after;
    uint32_t reserved;
    /* For checkpoints alone: the most pages to write in a second; default, no limit. */
    uint64_t blocks_per_second;
} wr_write_config;

/*
 * When it returns WR_OK, every page that was dirty at its start, every earlier write, and whatever
 * the pool has read from a writable file survives a crash. It writes in file order, waits for
 * writes that others started, and syncs each descriptor that needs it. `config` may be NULL.
 * Checkpoints run one at a time, and one that has a rate goes at full speed once another waits.
 *
 * After a failed sync every checkpoint, and every read from that file, is WR_ERR_SYNC until the
 * file is forgotten: recover from the log, in a new pool, which will read what the disk really has.
 * The kernel reports a lost write once, so the host syncs the pool's files only by transfers.
 */
WR_API wr_status wr_checkpoint(wr_backend *backend, const wr_write_config *config);

/*
 * For trimming the log between checkpoints. `end` is where the log ended before this call. It sets
 * *oldest to the lowest position that a page has been marked with since it was last written, or to
 * `end` if that is lower. It writes no page, but syncs those that have been written, so recovery
 * needs no record that ends before *oldest. With a log of its own, the host marks a page after each
 * of its records. It is WR_BUSY while a checkpoint is running, and WR_ERR_SYNC whenever one would
 * be.
 */
WR_API wr_status wr_oldest_needed(wr_backend *backend, wr_log_position end,
                                  wr_log_position *oldest);

/* The bytes of memory that a write stream needs. */
WR_API size_t wr_write_stream_size(void);

/* Opens a write stream in `memory`, aligned as malloc's is. `config` may be NULL. Never blocks. */
WR_API wr_status wr_write_stream_begin(wr_backend *backend, const wr_write_config *config,
                                       void *memory, size_t memory_size, wr_write_stream **stream);

/*
 * Adds a pinned page, to be written together with its neighbours. The stream keeps no pin. An error
 * is an earlier page's, which is dropped from the stream; this page is then not added.
 */
WR_API wr_status wr_write_stream_add(wr_write_stream *stream, wr_buffer buffer);

/* Waits until each page added has been written. After an error, call it again for the rest. */
WR_API wr_status wr_write_stream_finish(wr_write_stream *stream);

/* The memory is the host's again. Writes in flight go on, and other pages stay dirty. Never blocks.
 */
WR_API void wr_write_stream_end(wr_write_stream *stream);

/* ---- Files --------------------------------------------------------------------------------- */

/*
 * Call it on opening a file. It is WR_ERR_ARGUMENT, with the reason, if `fd` has O_APPEND, or has
 * O_DIRECT and its device cannot do IO on this pool's blocks from `offset` on.
 *
 * It blocks while a killed process's pool may still have writes to the file in flight, whatever the
 * deadline. After 10 seconds it is WR_ERR_SYSTEM with EBUSY. It never waits for a healthy pool.
 */
WR_API wr_status wr_check_descriptor(const wr_pool *pool, int fd, uint64_t offset, wr_error *error);

/*
 * Blocks until this backend has no IO on the file, and forgets where its blocks are. It may wait
 * for the backend's other IO too. Each backend that was given a descriptor calls it before the host
 * closes that descriptor. Pages stay cached, and the next checkpoint may need the file again.
 *
 * It syncs a buffered descriptor that this backend has written through since the last checkpoint
 * (or, in a pool with a log or a replay, read through before any), since no later one is sure to
 * hear of a lost write. If that fails, the next checkpoint says so.
 */
WR_API wr_status wr_release_file(wr_backend *backend, wr_file file);

/*
 * Call it after the file has changed behind the pool, or has grown from a partial last block. It
 * outdates the file's pages: no later pin, in any backend, finds one or joins an earlier read. Pins
 * already held keep their pages, which may be torn if they were being read during the change. A
 * stream reads its look-ahead again. Takes constant time. It is WR_ERR_STATE if the file has a
 * dirty page, and nobody may dirty one meanwhile.
 */
WR_API wr_status wr_invalidate_file(wr_backend *backend, wr_file file);

/*
 * The same for `count` blocks, in time that grows with the smaller of the range and the pool. Dirty
 * pages stay as they are, and the call is then WR_ERR_STATE, naming one. After WR_ERR_TIMEOUT only
 * some may be outdated: call it again.
 */
WR_API wr_status wr_invalidate_range(wr_backend *backend, wr_file file, wr_block first,
                                     uint64_t count);

/*
 * Outdates the pages from block `blocks` on, discarding dirty ones. It blocks until writes of them,
 * or of a log in that file, have ended, so none lands after it returns; the host then shortens the
 * file. Nobody may dirty those blocks meanwhile. If others may read them, call it again afterwards.
 * Its time grows with the smaller of the pool and the range that has ever been pinned there. The
 * caller holds no claim.
 */
WR_API wr_status wr_truncate_file(wr_backend *backend, wr_file file, wr_block blocks);

/*
 * For a file that is dropped, and that nobody asks for any more. It discards every page and any
 * failed sync, and blocks until no backend has IO on the file. Then its descriptors may be closed
 * and its number reused, even while a checkpoint is running. A log in that file can only be
 * destroyed. The caller holds no claim or content lock.
 */
WR_API wr_status wr_forget_file(wr_backend *backend, wr_file file);

/*
 * Reserves room on the disk for `count` blocks from `first`, which read as zeros where the file had
 * nothing. Blocks. The next checkpoint makes it durable. An error may leave some of them allocated.
 *
 * On a file system without fallocate it appends zeros: holes stay holes, a file that others extend
 * meanwhile may grow further than was asked, and `first` must be within 1 GiB of its end.
 */
WR_API wr_status wr_extend_file(wr_backend *backend, wr_file file, wr_block first, uint64_t count);

/* ---- A write-ahead log --------------------------------------------------------------------- */

typedef struct wr_log wr_log;

#define WR_MAX_FLUSHES 16U /* in flight for one log; a pool's logs together have 64 */

/*
 * The log is a file of the pool's whose pages nobody changes: position p is byte p % block_size of
 * block p / block_size, by the pool's block size, and the locate hook says where that is. So the
 * hook may put it in segments, or in a circle. The records' format is the host's.
 */
typedef struct wr_log_config {
    uint32_t size;
    wr_file file;
    wr_log_position start; /* of the first record; a multiple of write_size */
    /*
     * A flush pads the log with zeros to a multiple of this, so that nothing is written twice. A
     * power of two from 512 to the pool's block size; default 4096, or that size if it is smaller.
     */
    uint32_t write_size;
    /* Bytes that can wait for a flush; a multiple of write_size, at least two; default 1 MiB. */
    uint32_t buffer_size;
    uint32_t max_flushes; /* in flight at once; default 4 */
    uint32_t reserved;
} wr_log_config;

/* The bytes of memory that such a log needs, or 0 if the configuration is refused. */
WR_API size_t wr_log_size(const wr_pool *pool, const wr_log_config *config, wr_error *error);

/*
 * Sets a log up in `region`, for the backends of that pool. The region is aligned, and shared
 * between processes, as the pool's is. It writes nothing. It is WR_ERR_STATE if the file has a log
 * already, or if its pages have been changed and it has not been forgotten since.
 */
WR_API wr_status wr_log_create(wr_pool *pool, const wr_log_config *config, void *region,
                               size_t region_size, wr_log **log, wr_error *error);

/*
 * For a log that nobody uses any more. Blocks until all that was appended is durable; then the
 * region is the host's again. So it is after WR_ERR_LOG, for a failure that no call has reported
 * before. A log that is wholly durable, or has failed, may be left to wr_pool_destroy.
 */
WR_API wr_status wr_log_destroy(wr_log *log, wr_backend *backend);

/*
 * Finishes a record that will begin at `start`, with its position, its number or its checksum, and
 * returns its final length, at most the one given. A log's stamps run one at a time, in the log's
 * order, under a spin lock: be brief, do not block, and do not call the library.
 */
typedef uint32_t wr_log_stamp(void *context, void *record, wr_log_position start);

/*
 * Adds a record of at most buffer_size - write_size bytes, and sets *end to the position after it.
 * `stamp` may be NULL, and runs only if the call succeeds. If the buffer is full it blocks as
 * wr_log_flush does, and it can time out at the log's spin lock too. The caller may hold content
 * locks; for their pages after an error, see wr_unlock_buffer. The first append is WR_ERR_ARGUMENT
 * if the log's descriptor cannot take it.
 */
WR_API wr_status wr_log_append(wr_log *log, wr_backend *backend, void *record, uint32_t length,
                               wr_log_stamp *stamp, void *context, wr_log_position *end);

/*
 * Blocks until the log is durable up to `position`, sharing others' flushes and completing them if
 * nobody else does. It writes inline, unless the backend has a deadline or the method is the
 * host's. A write that was cancelled or fell short is done again; if the kernel will not try it,
 * that is WR_ERR_IO, and the call may be repeated. After a write has failed, this and every append
 * are WR_ERR_LOG for good, and what was not durable by then may or may not survive: recover, in a
 * new pool.
 */
WR_API wr_status wr_log_flush(wr_log *log, wr_backend *backend, wr_log_position position);

/* Everything before this survives a crash. Any thread or hook may call it; it never blocks. */
WR_API wr_log_position wr_log_durable(const wr_log *log);

typedef struct wr_log_stats {
    uint32_t size;
    uint32_t most_in_flight; /* writes, at any one time */
    uint64_t records;
    uint64_t writes;
    uint64_t padding; /* bytes */
} wr_log_stats;

/* Fills in as much as stats->size holds. Any thread may call it at any time; it never blocks. */
WR_API void wr_log_statistics(const wr_log *log, wr_log_stats *stats);

/* ---- Replaying a log ----------------------------------------------------------------------- */

typedef struct wr_replay wr_replay;

/* Read each block only when its record's turn comes. Nothing is counted. */
#define WR_REPLAY_NO_PREFETCH 0x1U

/* The page that a record changes. A record that changes several is named once for each. */
typedef struct wr_replay_target {
    wr_block block; /* preset to WR_NO_BLOCK, for a record that changes none */
    wr_file file;   /* preset to the configuration's */
    bool image;     /* the record replaces the whole page, so the old one is not read */
    uint8_t reserved[11];
} wr_replay_target;

typedef struct wr_replay_config {
    uint32_t size;
    uint32_t flags;
    /*
     * Required. Decodes the next record, ahead of its turn, into *target and the data_size bytes at
     * `data`. It runs as a stream's callback does. Pause at a record that truncates or drops a
     * file.
     */
    wr_next (*next_record)(void *context, wr_replay_target *target, void *data);
    /* How many blocks a file has now. Without it, every block is taken to exist. */
    wr_block (*file_blocks)(void *context, wr_file file);
    void *context;
    wr_file file;
    uint32_t data_size;
    uint32_t max_look_ahead; /* records; default 1024; cut to a quarter of the pool */
    uint32_t max_ios;        /* reads in flight; default, and at most, the backend's */
} wr_replay_config;

/* Each block that a record names counts once: as the first of these skips that applies, if any. */
typedef struct wr_replay_stats {
    uint32_t size;
    uint32_t reserved;
    uint64_t prefetched;
    uint64_t skipped_new;     /* it does not exist yet */
    uint64_t skipped_image;   /* the record overwrites it */
    uint64_t skipped_repeat;  /* a record that is still waiting for its turn names it too */
    uint64_t skipped_present; /* it is in the pool, or on its way */
} wr_replay_stats;

/* The bytes of memory that such a replay needs, or 0 if the configuration is refused. */
WR_API size_t wr_replay_size(const wr_replay_config *config, wr_error *error);

/* Opens a replay, which counts as a stream, in `memory`, aligned as malloc's is. Reads nothing. */
WR_API wr_status wr_replay_begin(wr_backend *backend, const wr_replay_config *config, void *memory,
                                 size_t memory_size, wr_replay **replay);

/*
 * Delivers the next record as wr_stream_next delivers a block, errors included. Its page is pinned
 * and exclusively locked, for the caller to change, mark dirty, unlock and unpin. For an image it
 * is zeros. If that is unlocked without being marked, the old page comes back, and the unlock is
 * WR_ERR_STATE if the zeros were changed. For a record without a block *buffer is WR_NO_BUFFER.
 */
WR_API wr_status wr_replay_next(wr_replay *replay, wr_buffer *buffer, void **data);

/* Drops the record that wr_replay_next has just failed on. Never blocks. */
WR_API wr_status wr_replay_skip(wr_replay *replay);

/* Lets a paused replay ask for records again. Never blocks. */
WR_API void wr_replay_resume(wr_replay *replay);

/* Fills in as much as stats->size holds. */
WR_API void wr_replay_statistics(const wr_replay *replay, wr_replay_stats *stats);

/* Drops the replay's pins, at any point; its memory is the host's again. Waits for no IO. */
WR_API void wr_replay_end(wr_replay *replay);

/* ---- Deadlines and event loops ------------------------------------------------------------- */

#define WR_NO_DEADLINE 0U
#define WR_NEVER_WAIT 1U /* a deadline that has always passed */

/*
 * From now on a call that would wait beyond this time, in nanoseconds of CLOCK_MONOTONIC, is
 * WR_ERR_TIMEOUT; its IO goes on. The host's hooks and IO that is done inline are not cut short.
 * That is all IO under the sync method; and under any an extension, and the retry of an IO that
 * failed or fell short. A spin lock is tried for a millisecond, whatever the deadline. Detaching,
 * releasing or forgetting a file, checkpoints and wr_oldest_needed ignore the deadline.
 */
WR_API void wr_set_deadline(wr_backend *backend, uint64_t deadline);

/*
 * In a WR_POOL_POLLABLE pool, a descriptor to poll for reading; otherwise -1. After a call has
 * timed out, it becomes readable when repeating that call may get further, whoever's IO or lock it
 * was waiting for. Then call wr_reap, and repeat the call. A process that dies announces nothing,
 * so where one may, repeat the call each second as well.
 */
WR_API int wr_poll_descriptor(const wr_backend *backend);

/* Quietens that descriptor, and completes what is ready of this backend's IO. Returns what is left.
 */
WR_API uint32_t wr_reap(wr_backend *backend);

/* ---- Rings of buffers ---------------------------------------------------------------------- */

#define WR_MAX_RING_FRAMES 65536U
/* For bulk writes: a dirty frame is written and reused. Without it, it is left to the pool. */
#define WR_RING_WRITES 0x1U
/*
 * Write only the victim. Otherwise eviction is eager: it also writes every other page of the ring
 * that is dirty, unpinned, barely used, not locked, and covered by the durable log.
 */
#define WR_RING_LAZY 0x2U

/* The bytes of memory that such a ring needs, or 0 unless `frames` is from 1 to the most. */
WR_API size_t wr_buffer_ring_size(uint32_t frames);

/*
 * Sets up a ring in `memory`, which is aligned as malloc's is. Misses through a ring reuse its own
 * frames, and hits through it do not make a page hot, so bulk work leaves the hot set alone. It is
 * cut to a quarter of the pool. It belongs to this backend, holds no pin, and needs no ending.
 */
WR_API wr_status wr_buffer_ring_begin(wr_backend *backend, uint32_t frames, uint32_t flags,
                                      void *memory, size_t memory_size, wr_buffer_ring **ring);

/* Later pins and prefetches go through this ring, or none if NULL. A stream names its own. */
WR_API void wr_use_buffer_ring(wr_backend *backend, wr_buffer_ring *ring);

/* ---- Pins without a read ------------------------------------------------------------------- */

/*
 * Pins a block's buffer, evicting another block if need be, and reads nothing. It blocks only to
 * write out a dirty victim, or when the sole buffers to be had are pinned by IO alone. A victim
 * whose write fails or stalls is passed over while any other frame will do.
 */
WR_API wr_status wr_pin_buffer(wr_backend *backend, wr_file file, wr_block block,
                               wr_buffer *buffer);

/* Pins a block that is valid or being read; otherwise it is WR_ABSENT, and evicts nothing. */
WR_API wr_status wr_pin_if_present(wr_backend *backend, wr_file file, wr_block block,
                                   wr_buffer *buffer);

/* Whether a pinned buffer holds its block. Once true, it stays true while the pin is held. */
WR_API bool wr_buffer_is_valid(const wr_backend *backend, wr_buffer buffer);

/* Blocks until a pinned buffer is valid, reading it if nobody else does. The caller holds no claim.
 */
WR_API wr_status wr_wait_buffer(wr_backend *backend, wr_buffer buffer);

/*
 * Starts reading those of the blocks that are not in the pool, in any order, merging neighbours. It
 * keeps no pin and reports no failure. It stops early rather than wait for a handle, a frame or the
 * workers, or read more than a stream may look ahead, and returns how many leading blocks it dealt
 * with. Under the sync method it only advises the kernel.
 */
WR_API uint32_t wr_prefetch_blocks(wr_backend *backend, wr_file file, const wr_block *blocks,
                                   uint32_t count);

/* ---- Wait references and batches ----------------------------------------------------------- */

/* Names one IO, in every backend of the pool. It may be copied and kept. All zero is "none". */
typedef struct wr_wait_ref {
    uint64_t value;
} wr_wait_ref;

/*
 * Blocks until that IO has finished, completing it if nobody else does. It says nothing of the
 * result: look at the buffer.
 */
WR_API wr_status wr_wait_on_ref(wr_backend *backend, wr_wait_ref ref);

/*
 * Completes what is ready and says whether that IO has finished. Waits for no IO in flight. In a
 * poisoned pool, where the IO may never finish, it is always true, and a wait tells which it is.
 */
WR_API bool wr_poll_ref(wr_backend *backend, wr_wait_ref ref);

/*
 * Between these two calls IO is staged, to be submitted together. Batches do not nest. Others may
 * be waiting for a staged IO, so do not block or idle in a batch outside the library. Submitting
 * blocks for any IO that the method does not take.
 */
WR_API wr_status wr_begin_batch(wr_backend *backend);
WR_API wr_status wr_end_batch(wr_backend *backend);

/* Submits what is staged now, and leaves the batch open. */
WR_API void wr_submit_staged(wr_backend *backend);

/* ---- Reading a range of blocks ------------------------------------------------------------- */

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
 * to do a read that the method does not take. An error leaves the pins held.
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

/* ---- Transfers: IO on the host's own memory ------------------------------------------------ */

#define WR_MAX_TRANSFER 0x40000000U

/* Zero it, and fill in the first five. Keep it and its memory in place until the wait has ended. */
typedef struct wr_transfer {
    wr_io_op op; /* a read, a write, a durable write or a sync */
    int fd;
    void *memory;
    uint64_t offset;
    uint32_t length;
    uint32_t done;   /* bytes moved; after a wait, less than `length` only at the end of the file */
    wr_wait_ref ref; /* any backend may wait on it */
    int32_t internal[2];
    uint64_t reserved[2];
} wr_transfer;

/*
 * Starts it, or stages it in a batch. Blocks as wr_async_read_buffers does. An error starts
 * nothing. Wait for it before starting it again: that is WR_ERR_STATE if it could hide a failure.
 */
WR_API wr_status wr_start_transfer(wr_backend *backend, wr_transfer *transfer);

/*
 * Blocks until this backend's transfer has finished, and does inline what it left undone. After
 * WR_ERR_TIMEOUT, call it again; after WR_ERR_POISONED its memory may be in use until
 * wr_pool_destroy.
 *
 * A sync that failed (WR_ERR_SYNC) or a durable write that did (WR_ERR_IO) is not tried again. The
 * kernel may give the error of one to another, so a sync or a buffered durable write also waits for
 * those in flight on the same file, and fails if they do. Once a file has lost a write, every sync
 * of it through this pool fails.
 */
WR_API wr_status wr_wait_transfer(wr_backend *backend, wr_transfer *transfer);

/* ---- Claims: IO that the host does itself -------------------------------------------------- */

#define WR_IO_OUTPUT 0x1U /* claim for a write: of a dirty page, only under its content lock */
#define WR_IO_WAIT 0x2U   /* block while the buffer is busy with an IO that cannot be joined */

typedef enum wr_start_result {
    WR_READY_FOR_IO = 0, /* the caller has the claim, and must end it */
    WR_ALREADY_DONE = 1, /* valid (for input) or clean (for output) */
    WR_IN_PROGRESS = 2   /* somebody else has the buffer */
} wr_start_result;

/*
 * Tries to claim a pinned buffer for IO. With `ref`, an IO in flight is joined: the result is
 * WR_IN_PROGRESS and *ref names that IO. In every other case *ref is "none". For output it first
 * asks `locate`, so that wr_release_file syncs what the host writes there. In a pool with a log, a
 * page whose change is still open is not claimed for output: that is WR_ERR_STATE.
 *
 * Others wait on a claim, so end it soon, and keep the pin until then. While a backend holds one,
 * every call that could wait on another claim is WR_ERR_STATE: WR_IO_WAIT and the blocking reads.
 */
WR_API wr_status wr_start_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                                    wr_wait_ref *ref, wr_start_result *result);

/*
 * Ends this backend's claim. Of a claim for input, `length` is how many bytes of the page the host
 * filled: the rest is zeroed and the page becomes valid. Of one for output, the block size says
 * that the host has flushed the log and written the page; it is WR_ERR_LOG if the log is not
 * durable that far. 0 gives either up, for another to retry.
 */
WR_API wr_status wr_terminate_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t length);

/* ---- For the submit and perform hooks ------------------------------------------------------ */

/* Makes the system call, and blocks for it. Returns the bytes moved, or a negative errno. */
WR_API int64_t wr_perform_io(const wr_io *io);

/*
 * Ends an IO that the submit hook took, with the bytes moved or a negative errno. Call it once,
 * from any thread of the same process or from that hook. It runs the verify hook.
 */
WR_API void wr_finish_io(wr_io *io, int64_t result);

/* ---- Settings and statistics --------------------------------------------------------------- */

/* The pool's settings, with defaults filled in, for as much as config->size holds. */
WR_API void wr_pool_settings(const wr_pool *pool, wr_pool_config *config);

/* The method in use; never WR_METHOD_AUTO. */
WR_API wr_method wr_pool_method(const wr_pool *pool);

/* Writes one line that says which method is in use and why, cut to fit, and returns `text`. */
WR_API const char *wr_explain_method(const wr_pool *pool, char *text, size_t size);

/* "auto", "io_uring", "sync", "worker" or "host"; NULL for any other value. */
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
    uint64_t retries;     /* IOs that a waiter did itself, after one that failed or fell short */
    uint64_t io_errors;   /* IOs that ended in an errno, whether or not a retry mended them */
    uint64_t bytes_read;  /* into the pool's frames */
    uint64_t merges;      /* blocks that were read or written in the IO of the block before */
    uint64_t rejected;    /* times that the verify hook refused a page */
    uint64_t evictions;

    uint64_t prefetches;        /* blocks that wr_prefetch_blocks brought into the page table */
    uint64_t prefetches_used;   /* of those, pinned since */
    uint64_t prefetches_wasted; /* of those, evicted without that */

    uint64_t io_wait_ns;   /* blocked on IO: one's own, one that was joined, or one done inline */
    uint64_t lock_wait_ns; /* blocked on a content lock, or on another's checkpoint */

    uint64_t dirtied;        /* times that a clean page was marked dirty */
    uint64_t blocks_written; /* pages that IO made clean */
    uint64_t bytes_written;  /* from the pool's frames */
    uint64_t writes;         /* writes started, each of one or more blocks */
    uint64_t log_flushes;    /* calls of the flush_log hook */
    uint64_t syncs;          /* of a descriptor, by checkpoints and transfers */
    uint64_t transfers;      /* reads and writes started on the host's own memory */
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
    uint32_t dirty;
    uint32_t locked;
} wr_census;

/* Visits every buffer and handle, and fills in as much as census->size holds. Never blocks. */
WR_API void wr_pool_census(const wr_pool *pool, wr_census *census);

typedef struct wr_io_info {
    wr_wait_ref ref;
    wr_block first; /* or WR_NO_BLOCK, for a transfer */
    wr_file file;   /* or WR_NO_FILE */
    uint32_t blocks;
    uint32_t slot; /* of the backend that issued it */
    wr_io_op op;
    const char *state; /* "defined", "staged", "submitted" or "completing"; static text */
    uint64_t reserved[3];
} wr_io_info;

/*
 * Lists up to `capacity` of the IOs in flight, and returns how many there are. Each entry was true
 * as a whole at some instant of the call. Any thread may call it at any time.
 */
WR_API uint32_t wr_pool_ios(const wr_pool *pool, wr_io_info *ios, uint32_t capacity);

#ifdef __cplusplus
}
#endif

#endif
