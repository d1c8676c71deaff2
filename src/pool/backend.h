/* A backend: one thread's or process's private view of a pool. */
#ifndef WR_POOL_BACKEND_H
#define WR_POOL_BACKEND_H

#include "os/file.h"
#include "pool/pin_list.h"
#include "pool/region.h"

/* The locate hook's answer for `block`. */
typedef struct wr_location {
    wr_extent extent;
    wr_block block;
    uint64_t epoch;
    wr_file file;
} wr_location;

#define WR_NO_FD (-1)

static const wr_extent WR_NO_EXTENT = {WR_NO_FD, 0, 0};

/* A descriptor that the locate hook has given this backend, and that it has not released. */
typedef struct wr_descriptor {
    wr_file_facts facts;
    uint64_t incarnation; /* of the file; one that has been forgotten since may be closed */
    wr_segment *segment;  /* or NULL, until it is written, or read while writable */
    int fd;               /* or -1, while the entry is free */
    wr_file file;
    uint32_t next; /* of that file's, or among the free: an entry plus one, or 0 */
    bool marked;   /* it is ready for writes */
    bool written;  /* other than durably */
    bool inherits; /* it is writable, and has been read */
} wr_descriptor;

typedef struct wr_descriptor_table {
    uint32_t *first; /* for each file */
    wr_descriptor *entries;
    uint32_t used;
    uint32_t first_free;
} wr_descriptor_table;

/* Where a change stands with the log. */
typedef enum wr_change_state {
    WR_CHANGE_NONE,    /* none has begun, or the last is logged or cancelled */
    WR_CHANGE_OFFERED, /* replay has zeroed the page for an image, which the host has not marked */
    WR_CHANGE_OPEN,    /* the page is marked, and there is no record yet */
    WR_CHANGE_REFUSED  /* the record could not be appended */
} wr_change_state;

/* How to get the page back. */
typedef enum wr_undo {
    WR_UNDO_NONE,
    WR_UNDO_COPY,
    WR_UNDO_DISCARD /* the page was not in the pool, so its file has it */
} wr_undo;

typedef struct wr_held_lock {
    wr_log_position record_end; /* of an append that the host has not marked the page with, or 0 */
    wr_buffer buffer;
    bool exclusive;
    uint8_t change; /* a wr_change_state */
    uint8_t undo;   /* a wr_undo */
    uint8_t copy;   /* which of the backend's copies, under WR_UNDO_COPY */
    bool split;     /* an append succeeded before one failed, so the log may have part of it */
} wr_held_lock;

/* In a forked child it is all zero, which every check of an argument then fails. */
struct wr_backend {
    wr_aio aio; /* first, so that a completion can find its backend */
    wr_pool *pool;
    struct wr_header *headers;
    char *pages;
    wr_atomic32 *buckets;
    wr_atomic64 *epochs;
    wr_file_state *files;
    wr_dirty_note *dirty_notes;
    /* Each page's. It is raised under the exclusive lock; without a lock, it is only a hint. */
    wr_atomic64 *log_positions;
    uint32_t blocks;
    uint32_t max_files;
    uint32_t bucket_bits;

    uint64_t pins;
    uint32_t pins_ahead;   /* those of them that streams have yet to deliver */
    uint32_t frames_ahead; /* that the pool has granted for those */
    uint32_t host_claims;
    uint32_t streams;
    uint32_t lock_count;
    uint64_t era;                  /* rises at wr_release_all, which ends the streams of the last */
    wr_held_lock *locks;           /* room for WR_MAX_LOCKS */
    wr_buffer_ring *ring;          /* that pins go through, or NULL */
    wr_log_position last_logged;   /* that a page was marked with */
    wr_log_position last_appended; /* its last record's end */
    uint64_t checkpoints_before;   /* how many had begun before that append */

    wr_call hosts_call;   /* with the deadline that the host has set */
    uint32_t flush_hooks; /* that are running */

    /* The stretch of the clock that this backend has taken for itself. */
    wr_buffer clock_next;
    uint32_t clock_left;
    uint32_t hot_spared; /* see buffer/clock.c */
    /* Victims that are not worth trying for now: see buffer/evict.c. */
    uint32_t stuck_to_pass;
    wr_buffer stalled; /* plus one, or 0 */

    wr_hooks hooks;
    wr_location last_location;
    uint64_t asked_incarnation; /* of the file, before the locate hook was last asked about one */
    wr_error error;
    int watch;    /* on the pool's events, or WR_NO_EVENTS */
    int enlisted; /* see wr_os_enlist; or WR_NOT_ENLISTED */
    int process;
    size_t size;  /* of its allocation */
    char *copies; /* room for a page for each lock */
    wr_descriptor_table descriptors;
    /* So that a series of transfers on one file does not ask the kernel the same again. */
    uint64_t last_awaited;
    uint64_t last_marked;
    int last_read_fd;
    wr_pin_list pin_list;
};

/*
 * For a public call that heeds the deadline. Those that the flush_log hook makes do not: it could
 * only report a timeout as a failure of the log.
 */
static inline const wr_call *wr_hosts_call(const wr_backend *backend)
{
    return backend->flush_hooks == 0 ? &backend->hosts_call : &WR_PATIENT_CALL;
}

static inline uint32_t wr_block_size(const wr_backend *backend)
{
    return backend->aio.pool.block_size;
}

/*@
  requires in_the_pool: THE_BACKEND && attached && buffer < BLOCKS;
  assigns \nothing;
  ensures its_frame:
      \result == FRAME_OF(buffer) && AMONG(\result, BLOCK_SIZE, the_pages, PAGE_BYTES);
*/
static inline char *wr_page_of(const wr_backend *backend, wr_buffer buffer)
{
    return backend->pages + (size_t)buffer * wr_block_size(backend);
}

#endif
