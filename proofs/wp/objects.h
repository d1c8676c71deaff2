/*
 * The memory that a backend works on. The library carves it out of two allocations; here each part
 * is an object of its own, of any size, and `attached` says that the backend points to them.
 */
/* clang-format off */
/* WP needs a size. goal.awk withholds it from Z3, so only `attached` says what is valid. */
#define ANY_SIZE (1ULL << 47)

extern wr_backend the_backend;
extern wr_io_method the_method, the_own_method;
extern wr_io_request the_requests[ANY_SIZE], *the_idle[ANY_SIZE], *the_busy[ANY_SIZE];
extern wr_io_request *the_queue[ANY_SIZE];
extern wr_io *the_offered[ANY_SIZE];
extern struct iovec the_pieces[ANY_SIZE];
extern wr_transfer the_transfers[ANY_SIZE];
extern wr_workers the_workers;
extern wr_held_lock the_locks[ANY_SIZE];
extern wr_descriptor the_descriptors[ANY_SIZE];
extern uint32_t the_first_descriptors[ANY_SIZE];
extern wr_buffer_ring the_buffer_ring;
extern wr_buffer the_ring_frames[ANY_SIZE];

extern wr_pool the_pool;
extern wr_counters the_counters;
extern wr_seat the_seats[ANY_SIZE];
extern wr_ring the_rings[ANY_SIZE];
extern wr_io_handle the_handles[ANY_SIZE];
extern uint32_t the_targets[ANY_SIZE];
extern wr_flush_record the_flush_records[ANY_SIZE];
extern wr_atomic64 the_epochs[ANY_SIZE], the_dirty_groups[ANY_SIZE], the_dirty_areas[ANY_SIZE];
extern wr_file_state the_files[ANY_SIZE];
extern wr_atomic32 the_buckets[ANY_SIZE];
extern wr_header the_headers[ANY_SIZE];
extern wr_atomic64 the_log_positions[ANY_SIZE];
extern wr_dirty_note the_dirty_notes[ANY_SIZE];
extern wr_segment the_segments[ANY_SIZE];
extern char the_pages[ANY_SIZE];
extern wr_log the_log;
extern char the_log_ring[ANY_SIZE];

extern struct io_uring the_uring;
extern struct io_uring_sqe the_entries[ANY_SIZE];
extern struct io_uring_cqe the_completion;
extern unsigned the_kernels_counts[3];

#define the_aio the_backend.aio

/* Stand for whichever hooks the host has: see trusted/host.h. */
int host_locate(void *context, wr_file file, wr_block block, wr_extent *extent);
int host_verify(void *context, wr_file file, wr_block block, void *page, uint32_t length);
void host_before_write(void *context, wr_file file, wr_block block, void *page);
wr_log_position host_durable_log(void *context);
int host_flush_log(void *context, wr_backend *backend, wr_log_position position);
uint32_t host_submit(void *context, wr_io *const *ios, uint32_t count);
int64_t host_perform(void *context, const wr_io *io);

#define BASE(pointer) \base_addr((char *)(pointer))
#define ARRAY(field, object, count) ((field) == &object[0] && \valid((field) + (0 .. (count) - 1)))
#define AMONG(first, count, object, total) \
    (\valid((first) + (0 .. (count) - 1)) && BASE(first) == BASE(&object[0]) && \
     &object[0] <= (first) && (first) + (count) <= &object[0] + (total))
#define OPTIONAL(hook, stand_in) ((hook) == \null || (hook) == stand_in)
#define SEGMENTS (FILES + WR_SPARE_SEGMENTS)
#define DESCRIPTORS (FILES + WR_SPARE_DESCRIPTORS)

/*@
  // Nothing but `sized` says what these are, so a proof holds for all of their values.
  axiomatic Sizes {
    logic integer BLOCKS;
    logic integer BLOCK_SIZE;
    logic integer FILES;
    logic integer BUCKET_BITS;
    logic integer SLOTS;
    logic integer SLOT;
    logic integer DEPTH;
    logic integer HANDLES;
    logic integer FIRST_HANDLE;
    logic integer MAX_IOS;
    logic integer COMBINE;
    logic integer TARGETS;
    logic integer PIECES;
    logic integer TRANSFERS;
    logic integer PAGE_BYTES;
    logic integer BUCKETS;
    logic integer QUEUE;

    // These parts are reached through wr_pool_at.
    logic wr_flush_record *flush_records_start;
    logic wr_segment *segments_start;
    logic wr_atomic64 *dirty_groups_start;
    logic wr_atomic64 *dirty_areas_start;

    logic boolean local;    // the pool has one user
    predicate pollable;     // it has a source of events
    predicate ringed;       // its method has rings
    predicate own_ringed;   // this backend's own IO goes through them
    logic boolean own_thread; // not a thread that only completes IO for the backend
    predicate poisoned;     // at some time in this run
  }

  predicate sized =
      1 <= BLOCKS <= WR_MAX_BLOCKS && WR_MIN_BLOCK_SIZE <= BLOCK_SIZE <= WR_MAX_BLOCK_SIZE &&
      1 <= FILES <= WR_MAX_FILES && 1 <= BUCKET_BITS <= 32 &&
      0 <= SLOT < SLOTS <= WR_MAX_BACKENDS &&
      1 <= MAX_IOS <= DEPTH <= WR_MAX_DEPTH && 1 <= COMBINE <= WR_MAX_COMBINE &&
      0 <= FIRST_HANDLE && FIRST_HANDLE + DEPTH <= HANDLES < WR_MAX_HANDLES &&
      (own_ringed ==> ringed);

  predicate products =
      HANDLES == SLOTS * DEPTH && FIRST_HANDLE == SLOT * DEPTH && TARGETS == HANDLES * COMBINE &&
      PAGE_BYTES == BLOCKS * BLOCK_SIZE && BUCKETS == 1 << BUCKET_BITS;

  // All that wr_backend_attach has fixed, a field to a line. A proof sees the lines that it needs.
  predicate attached =
      sized && products &&
      the_aio.pool.method == &the_method && (the_method.has_ring <==> ringed) &&
          (ringed ==> the_method.wait == uring_wait && the_method.take == uring_take) &&
      the_aio.own_method == &the_own_method && (the_own_method.has_ring <==> own_ringed) &&
      (own_ringed ? the_own_method.submit == uring_submit :
          the_own_method.submit == submit_nothing ||
          (the_own_method.submit == submit_to_workers && !local &&
            the_aio.workers == &the_workers) ||
          (the_own_method.submit == submit_to_host && the_backend.hooks.submit == host_submit)) &&
      ARRAY(the_aio.pool.handles, the_handles, HANDLES) &&
      ARRAY(the_aio.pool.targets, the_targets, TARGETS) &&
      ARRAY(the_aio.pool.rings, the_rings, SLOTS) &&
      ARRAY(the_aio.pool.seats, the_seats, SLOTS) &&
      the_aio.pool.outcomes == &the_pool.outcomes[0] &&
      the_aio.pool.company == &the_pool.company &&
      the_aio.pool.poisoned == &the_pool.poisoned &&
      the_aio.pool.loss_count == &the_pool.flushes.loss_count &&
      the_aio.pool.handle_count == HANDLES &&
      the_aio.pool.depth == DEPTH &&
      the_aio.pool.combine == COMBINE &&
      the_aio.pool.block_size == BLOCK_SIZE &&
      (the_aio.pool.events != WR_NO_EVENTS <==> pollable) &&
      (the_aio.pool.local <==> local) &&
      the_aio.hooks == &the_backend.hooks &&
      the_aio.counters == &the_counters &&
      the_aio.terminate.read == wr_terminate_read &&
      the_aio.terminate.write == wr_terminate_write &&
      the_aio.slot == SLOT &&
      the_aio.max_ios == MAX_IOS &&
      ARRAY(the_aio.idle, the_idle, MAX_IOS) &&
      ARRAY(the_aio.busy, the_busy, MAX_IOS) &&
      ARRAY(the_aio.offered, the_offered, MAX_IOS) &&
      the_backend.hooks.locate == host_locate &&
      OPTIONAL(the_backend.hooks.verify, host_verify) &&
      OPTIONAL(the_backend.hooks.before_write, host_before_write) &&
      OPTIONAL(the_backend.hooks.durable_log, host_durable_log) &&
      OPTIONAL(the_backend.hooks.flush_log, host_flush_log) &&
      OPTIONAL(the_backend.hooks.perform, host_perform) &&
      the_backend.pool == &the_pool &&
      the_backend.blocks == BLOCKS &&
      the_backend.max_files == FILES &&
      the_backend.bucket_bits == BUCKET_BITS &&
      ARRAY(the_backend.headers, the_headers, BLOCKS) &&
      ARRAY(the_backend.pages, the_pages, PAGE_BYTES) &&
      ARRAY(the_backend.buckets, the_buckets, BUCKETS) &&
      ARRAY(the_backend.epochs, the_epochs, FILES) &&
      ARRAY(the_backend.files, the_files, FILES) &&
      ARRAY(the_backend.log_positions, the_log_positions, BLOCKS) &&
      ARRAY(the_backend.dirty_notes, the_dirty_notes, BLOCKS) &&
      ARRAY(the_backend.locks, the_locks, WR_MAX_LOCKS) &&
      ARRAY(the_backend.descriptors.first, the_first_descriptors, FILES) &&
      ARRAY(the_backend.descriptors.entries, the_descriptors, DESCRIPTORS) &&
      ARRAY(flush_records_start, the_flush_records, HANDLES) &&
      ARRAY(segments_start, the_segments, SEGMENTS) &&
      ARRAY(dirty_groups_start, the_dirty_groups, (BLOCKS - 1) / WR_GROUP_FRAMES + 1) &&
      ARRAY(dirty_areas_start, the_dirty_areas, (BLOCKS - 1) / WR_AREA_FRAMES + 1);

  // Memory of the caller's, or of the host's: none of the objects above.
  predicate apart(char *memory) =
      BASE(memory) != BASE(&the_backend) && BASE(memory) != BASE(&the_method) &&
      BASE(memory) != BASE(&the_own_method) && BASE(memory) != BASE(&the_requests[0]) &&
      BASE(memory) != BASE(&the_idle[0]) && BASE(memory) != BASE(&the_busy[0]) &&
      BASE(memory) != BASE(&the_queue[0]) && BASE(memory) != BASE(&the_offered[0]) &&
      BASE(memory) != BASE(&the_pieces[0]) && BASE(memory) != BASE(&the_transfers[0]) &&
      BASE(memory) != BASE(&the_workers) && BASE(memory) != BASE(&the_locks[0]) &&
      BASE(memory) != BASE(&the_descriptors[0]) &&
      BASE(memory) != BASE(&the_first_descriptors[0]) && BASE(memory) != BASE(&the_buffer_ring) &&
      BASE(memory) != BASE(&the_ring_frames[0]) && BASE(memory) != BASE(&the_pool) &&
      BASE(memory) != BASE(&the_handles[0]) && BASE(memory) != BASE(&the_targets[0]) &&
      BASE(memory) != BASE(&the_flush_records[0]) && BASE(memory) != BASE(&the_headers[0]) &&
      BASE(memory) != BASE(&the_dirty_notes[0]) && BASE(memory) != BASE(&the_segments[0]) &&
      BASE(memory) != BASE(&the_pages[0]) && BASE(memory) != BASE(&the_log) &&
      BASE(memory) != BASE(&the_log_ring[0]) && BASE(memory) != BASE(&the_uring) &&
      BASE(memory) != BASE(&the_entries[0]) && BASE(memory) != BASE(&the_completion) &&
      BASE(memory) != BASE(&the_kernels_counts[0]);
*/

#define APART(pointer) apart((char *)(pointer))
/* A result that the caller has room for, and an array of its own. */
#define OUT(pointer) (\valid(pointer) && APART(pointer))
#define KEPT_APART(call, error) ((call) == &the_backend.hosts_call || BASE(call) != BASE(error))
#define OWN_ARRAY(first, count) (\valid((first) + (0 .. (count) - 1)) && APART(first))

/*@
  predicate is_header(wr_header *header) =
      \exists integer buffer; 0 <= buffer < BLOCKS && header == &the_headers[buffer];

  predicate is_handle(wr_io_handle *handle) =
      \exists integer index; 0 <= index < HANDLES && handle == &the_handles[index];

  predicate is_call(wr_call *call) =
      \valid_read(call) && (APART(call) || call == &the_backend.hosts_call);

  predicate is_error(wr_error *error) =
      error == \null || error == &the_backend.error || OUT(error);

  // The only reasons for which a wait is abandoned.
  predicate may_give_up(wr_call *call) = call->deadline != WR_NO_DEADLINE || poisoned;

  predicate reports(wr_error *error, integer status) = error != \null ==> error->status == status;

  predicate blames(wr_error *error, integer file, integer block) =
      error != \null ==> error->file == file && error->block == block;

  predicate abandoned(integer status) = status == WR_ERR_TIMEOUT || status == WR_ERR_POISONED;
*/
