/* A write-ahead log's region: this struct, and then the ring of bytes. See spec/LogFlush.tla. */
#ifndef WR_LOG_ACCESS_H
#define WR_LOG_ACCESS_H

#include "core/log_window.h"
#include "pool/files.h"

/* As os/trace.h, for the actions of spec/LogFlush.tla. A recorder of the pool leaves it out. */
#ifdef WR_TRACING
__attribute__((weak)) void wr_trace_log(const char *action, uint64_t subject, uint64_t detail);
#define WR_TRACE_LOG(action, subject, detail)                                                      \
    (wr_trace_log != NULL ? wr_trace_log(#action, subject, detail) : (void)0)
#else
#define WR_TRACE_LOG(action, subject, detail) ((void)0)
#endif

typedef enum wr_log_counter {
    WR_LOG_MOST_IN_FLIGHT,
    WR_LOG_RECORDS,
    WR_LOG_WRITES,
    WR_LOG_PADDING,
    WR_LOG_COUNTERS
} wr_log_counter;

/* What a flush's write must be settled by: see pool/flushes.h. */
typedef struct wr_log_write {
    uint64_t identity; /* or WR_NO_IDENTITY, if its own result is the whole truth */
    uint64_t since;
    bool got_nowhere; /* the last attempt did, so the next is made inline */
    int refusal;      /* the errno of that attempt, if it was the second in a row */
} wr_log_write;

struct wr_log {
    wr_log_config config; /* with defaults filled in */
    uint64_t to_pool;     /* the pool's address less the log's */
    uint64_t incarnation; /* of its file */
    int sole_process;     /* the only one that may use it, if its memory is private; or 0 */
    uint32_t outcomes[WR_LOG_SLOTS]; /* the pool's outcome slot for each flush */

    /* Changed under the lock, and read without it. */
    WR_CACHE_ALIGNED wr_atomic64 durable;
    wr_atomic32 probed; /* the first append has looked at its descriptor */
    WR_CACHE_ALIGNED wr_atomic64 counters[WR_LOG_COUNTERS];

    wr_atomic32 lock; /* a leaf lock */
    int failure;      /* the errno of the first write that failed */
    bool reported;    /* that failure, to some caller */
    bool uncached;    /* since then, what is not durable has been dropped from the kernel's cache */
    wr_log_window window;
    wr_log_write writes[WR_LOG_SLOTS];
    uint32_t unsealed_records;
    uint32_t records[WR_LOG_SLOTS]; /* in each flush */
};

typedef struct wr_log_place {
    wr_file_facts facts;
    uint64_t offset;
    uint64_t length;
    int fd;
} wr_log_place;

#define WR_LOG_RING_OFFSET WR_REGION_ALIGNMENT

static inline uint32_t wr_log_ring_index(const wr_log *log, wr_log_position position)
{
    return (uint32_t)(position % log->config.buffer_size);
}

static inline char *wr_log_ring(wr_log *log)
{
    return (char *)log + WR_LOG_RING_OFFSET;
}

#define WR_LOG_ORPHANED "its file has been forgotten, and the number may be another's"

static inline bool wr_log_is_orphan(const wr_log *log, const wr_backend *backend)
{
    return log->incarnation != wr_file_incarnation(&backend->files[log->config.file]);
}

/* Under the lock. */
static inline void wr_log_count(wr_log *log, wr_log_counter counter, uint64_t amount)
{
    wr_atomic64 *value = &log->counters[counter];

    wr_store64(value, wr_load64(value, WR_RELAXED) + amount, WR_RELAXED);
}

/* That the log is of the backend's pool, and not a fork's copy. */
/*@
  requires log == &the_log && THE_BACKEND;
  assigns the_backend.error;
  ensures exact: \result == WR_OK <==>
      the_log.to_pool == (uint64_t)((uintptr_t)the_backend.pool - (uintptr_t)log) &&
      (the_log.sole_process == 0 || the_log.sole_process == the_backend.process);
  ensures reported: FAILS_ALOUD;
*/
wr_status wr_log_check_user(const wr_log *log, wr_backend *backend, const char *operation);

/* Fails, without the lock, if that does or the wait is abandoned. */
/*@
  requires sound: log == &the_log && THE_BACKEND && SOUND && !leaf_held;
  assigns SPINNING, WAKING, UNDER_LOG_LOCK, the_backend.error;
  ensures locked:
      SOUND && LOCKS_LEAF(LOG_LOCK, \result == WR_OK) && (\result == WR_OK ==> log_sound);
  ensures reported: FAILS_ALOUD;
  ensures with_reason: \result == WR_OK <==>
      ANSWER(wr_log_check_user) == WR_OK && !ANSWER(wr_aio_is_poisoned) && ANSWER(wr_leaf_lock);
*/
wr_status wr_log_lock(wr_log *log, wr_backend *backend, const char *operation);
/*@
  requires locked: log == &the_log && sized && holds_leaf(LOG_LOCK) && log_sound;
  assigns SPINNING;
  ensures unlocked: UNLOCKS_LEAF(LOG_LOCK);
*/
void wr_log_unlock(wr_log *log);

/* Unlocks, and reports the log's failure. */
wr_status wr_log_unlock_failed(wr_log *log, wr_backend *backend, const char *operation);

/* Blocks for the writes that were in flight in `window`. False if the wait is abandoned. */
bool wr_log_await_writes(wr_backend *backend, const wr_log_window *window);

/*
 * Where as many of `length` bytes from `position` as lie together are. WR_ERR_ARGUMENT if the log
 * cannot be written there.
 */
/*@
  requires ready: THE_LOG && THE_BACKEND && READY && TABLES && is_error(error);
  requires some_bytes:
      1 <= length <= WR_LOG_LAST_POSITION && OUT(place) && BASE(place) != BASE(error);
  assigns WAITING, ADMITTED, the_backend.asked_incarnation, *place, *error;
  GOT_THROUGH(READY && TABLES);
  ensures found: \result == WR_OK ==> 1 <= place->length <= length && lie_at(the_log.config.file,
        position / BLOCK_SIZE, 1, place->fd, place->offset - position % BLOCK_SIZE);
  ensures if_it_can_be_written: \result == WR_OK <==>
      the_log.incarnation == ANSWER(wr_load64) && ANSWER(wr_locate_span) == WR_OK &&
      ANSWER(wr_admit_descriptor) == WR_OK && ANSWER(wr_alignment_fault) == \null;
  ensures all_that_lie_together: \result == WR_OK ==> \let into_block = position % BLOCK_SIZE;
      GIVEN(wr_locate_span, count) == (into_block + length + BLOCK_SIZE - 1) / BLOCK_SIZE &&
      place->length == \min(length,
        TOTAL(wr_locate_span, extent->blocks * BLOCK_SIZE) - into_block);
*/
wr_status wr_log_locate(const wr_log *log, wr_backend *backend, wr_log_position position,
                        uint64_t length, wr_log_place *place, wr_error *error);

#endif
