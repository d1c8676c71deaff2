/* What each kind of work may assign. Each list has those that it builds on. */
/* clang-format off */
#define ALL(object, count) object[0 .. (count) - 1]

#define LOOKING page_now, page_seen
#define WAKING wake_owed, event_owed
#define STEPPING LOOKING, page_held, WAKING
#define HANDLE_STEPPING handle_now, handle_held, WAKING
#define SPINNING leaf_now, leaf_held

#define ENDING_CLAIMS STEPPING, page_verdict, ALL(the_headers, BLOCKS), ALL(the_pages, PAGE_BYTES)
#define COMPLETING ENDING_CLAIMS, page_target, handle_now, handle_held, ALL(the_handles, HANDLES), \
    ALL(the_targets, TARGETS), ALL(the_pool.outcomes, WR_OUTCOME_SLOTS)
#define QUEUEING queue_held, the_workers.head, the_workers.queued, the_workers.stopping, \
    ALL(the_queue, QUEUE)
#define REAPING the_completion, completions_seen, posted_handle, posted_result, uring_wait_ns
#define ENTERING the_uring.sq.sqe_head, the_uring.sq.sqe_tail, ALL(the_kernels_counts, 3), \
    ALL(the_entries, DEPTH), kernel_took, REAPING
#define OFFERING QUEUEING, ENTERING, ALL(the_offered, MAX_IOS), WAKING
/* Whatever may wait submits what is staged, and completes what it finds. */
#define WAITING COMPLETING, QUEUEING, ENTERING, ALL(the_offered, MAX_IOS), the_aio.staged_count

#define RECLAIMING request_place, the_aio.idle_count, the_aio.busy_count, ALL(the_idle, MAX_IOS), \
    ALL(the_busy, MAX_IOS), ALL(the_requests, MAX_IOS), ALL(the_transfers, TRANSFERS)
#define ACQUIRING WAITING, RECLAIMING, the_aio.handed_out
#define STAGING \
    WAITING, request_place, the_aio.handed_out, the_aio.busy_count, ALL(the_busy, MAX_IOS)
#define ISSUING ACQUIRING, ALL(the_pieces, PIECES)

#define FLUSHES SPINNING, the_pool.flushes, ALL(the_flush_records, HANDLES)
#define LISTING_DESCRIPTORS the_backend.descriptors.used, the_backend.descriptors.first_free, \
    ALL(the_first_descriptors, FILES), ALL(the_descriptors, DESCRIPTORS)
#define PLACING LISTING_DESCRIPTORS, ALL(the_segments, SEGMENTS)
#define ADMITTED \
    PLACING, FLUSHES, the_backend.last_awaited, the_backend.last_marked, the_aio.losses_known, \
        the_aio.cached_fd
#define LOCATED ADMITTED, the_backend.last_location, the_backend.asked_incarnation
#define READING ISSUING, LOCATED, the_backend.error
/* The flush_log hook may flush a log of the library's. */
#define WRITING_PAGES READING, known_durable, page_run, page_index, the_aio.batch, \
    the_backend.flush_hooks, ALL(the_dirty_notes, BLOCKS)
#define CLOCK the_backend.clock_next, the_backend.clock_left
#define EVICTING WRITING_PAGES, the_backend.stuck_to_pass, the_backend.stalled
#define SWEEPING EVICTING, CLOCK, the_backend.hot_spared
#define REPLACING SWEEPING, the_buffer_ring.next, ALL(the_ring_frames, WR_MAX_RING_FRAMES)
#define HOLDS ALL(the_locks, WR_MAX_LOCKS)
#define PIN_LIST the_backend.pins, the_backend.pin_list
#define PINNING REPLACING, PIN_LIST

#define UNDER_LOG_LOCK the_log.failure, the_log.reported, the_log.uncached, the_log.window, \
    ALL(the_log.writes, WR_LOG_SLOTS), the_log.unsealed_records, ALL(the_log.records, WR_LOG_SLOTS)
