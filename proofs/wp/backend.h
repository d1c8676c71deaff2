/* The invariants of a backend above the layer of handles: its tables, and what its host holds. */
/* clang-format off */

#define TABLE the_backend.descriptors
#define LAST the_backend.last_location
#define IS_ANOTHER_FILES(loss) ((loss).number != 0 && (loss).identity != identity)
#define FRONT(file) (&the_descriptors[the_first_descriptors[file] - 1])

/*@
  predicate is_segment(wr_segment *segment, integer file) =
      segment == &the_files[file].rest ||
      \exists integer n; 0 <= n < SEGMENTS && segment == &the_segments[n];

  predicate segments_sound = \forall integer n;
      0 <= n < SEGMENTS ==> the_segments[n].next <= SEGMENTS;

  predicate descriptor_sound(wr_descriptor *entry) =
      entry->next <= TABLE.used && entry->file < FILES &&
      (entry->segment == \null || is_segment(entry->segment, entry->file));

  predicate descriptors_sound =
      TABLE.first_free <= TABLE.used <= DESCRIPTORS &&
      (\forall integer file; 0 <= file < FILES ==> the_first_descriptors[file] <= TABLE.used) &&
      \forall integer n; 0 <= n < DESCRIPTORS ==> descriptor_sound(&the_descriptors[n]);

  predicate is_descriptor(wr_descriptor *entry) =
      \exists integer n; 0 <= n < DESCRIPTORS && entry == &the_descriptors[n];

  predicate is_extent(wr_extent extent, integer file, integer first) =
      extent.fd >= 0 && extent.blocks >= 1 &&
      extent.offset + extent.blocks * BLOCK_SIZE <= WR_LAST_OFFSET &&
      lie_at(file, first, extent.blocks, extent.fd, extent.offset);

  predicate location_sound = LAST.file < FILES ==> is_extent(LAST.extent, LAST.file, LAST.block);

  // Outside a batch, no call returns with IO unsubmitted.
  predicate submitted_or_batched = the_aio.batch || the_aio.staged_count == 0;

  predicate ring_sound = 1 <= the_buffer_ring.count <= WR_MAX_RING_FRAMES &&
      the_buffer_ring.next < the_buffer_ring.count && ARRAY(the_buffer_ring.frames, the_ring_frames,
        the_buffer_ring.count) && \forall integer i; 0 <= i < the_buffer_ring.count ==>
      the_ring_frames[i] < BLOCKS || the_ring_frames[i] == WR_NO_BUFFER;

  predicate is_ring(wr_buffer_ring *ring) =
      ring == \null || (ring == &the_buffer_ring && ring_sound);

  predicate replacement_sound =
      the_backend.clock_next < BLOCKS && the_backend.stalled <= BLOCKS && is_ring(the_backend.ring);

  predicate locks_listed =
      !unlocked <==>
          \exists integer i; 0 <= i < the_backend.lock_count && the_locks[i].buffer == watched;

  // Each claim and each lock is the host's, and is listed, and has one of the host's pins.
  predicate only_hosts_holdings = (page_held.claimed <==> page_held.marked) &&
      page_held.marked <= marks && marks == the_backend.host_claims && !page_held.reserves &&
      !page_held.chained && (page_held.marked || !unlocked ==> page_held.hosts_pins > 0) &&
      the_backend.lock_count <= WR_MAX_LOCKS && locks_listed &&
      (the_backend.lock_count == 0 ==> unlocked);

  predicate is_search(wr_victim_search *search) = OUT(search) && is_call(search->call) &&
      BASE(search->call) != BASE(search) && search->failure <= WR_OK &&
      (search->failure != WR_OK ==> search->error.status == search->failure) &&
      (search->over ==> !search->may_block && search->failure != WR_OK);

  // Pages that this backend may write: it has neither locked nor claimed any of them.
  predicate is_page(wr_page_item page, boolean watched_is_free) =
      page.buffer < BLOCKS && page.file < FILES && (page.buffer == watched ==> watched_is_free);

  predicate is_list(wr_page_item *pages, integer count, boolean watched_is_free) =
      \forall integer i; 0 <= i < count ==> is_page(pages[i], watched_is_free);

  predicate same_pages{A, B}(wr_page_item *pages, integer count) = \forall integer i;
      0 <= i < count ==> \at(pages[i].buffer, A) == \at(pages[i].buffer, B) && \at(pages[i].file,
        A) == \at(pages[i].file, B) && \at(pages[i].block, A) == \at(pages[i].block, B);

  // The watched buffer is claimed by the library, for IO on that block.
  predicate claimed_for(integer file, integer block, boolean reading) = page_held.claimed &&
      !page_held.marked && stands_for(file, block) && (FLAG(VALID) <==> !reading);

  predicate is_read(wr_run run) =
      1 <= run.count && \valid_read(run.buffers + (0 .. run.count - 1)) && APART(run.buffers) &&
      OWN_ARRAY(run.origins, run.count) && is_run(run.buffers, run.count, run.file, run.first);

  // The extent is where the run begins, and is no longer than one IO can be.
  predicate locates(wr_extent *extent, wr_run run) =
      OUT(extent) && is_extent(*extent, run.file, run.first) && extent->blocks <= COMBINE;

  predicate is_bucket(wr_atomic32 *bucket) = \exists integer n;
      0 <= n < BUCKETS && bucket == &the_buckets[n];

  // All of them are claimed, for IO of that kind.
  predicate are_claimed(wr_io_subject pages) = 1 <= pages.count <= COMBINE &&
      \valid_read(pages.targets + (0 .. pages.count - 1)) && APART(pages.targets) &&
      (pages.kind == WR_TARGET_PAGES_READ || pages.kind == WR_TARGET_PAGES_WRITTEN) &&
      \forall integer i;
      0 <= i < pages.count ==> pages.targets[i] < BLOCKS && (pages.targets[i] == watched ==>
        claimed_for(pages.file, pages.first + i, pages.kind == WR_TARGET_PAGES_READ));

  // handed_out's IO moves those pages, at that place.
  predicate moves(wr_io_subject pages, wr_extent extent) =
      DESCRIBED.op == (pages.kind == WR_TARGET_PAGES_READ ? WR_OP_READ : WR_OP_WRITE) &&
      DESCRIBED.fd == extent.fd && DESCRIBED.offset == extent.offset &&
      DESCRIBED.length == pages.count * BLOCK_SIZE;

  // No page is submitted before its log is durable.
  predicate log_is_ahead = page_now.position <= known_durable;
*/

/* The host has set one, and this call is not of its flush_log hook. */
#define HAS_DEADLINE \
    (the_backend.flush_hooks == 0 && the_backend.hosts_call.deadline != WR_NO_DEADLINE)

#define TABLES (descriptors_sound && segments_sound)
/* Between the steps of a call. */
#define WORKING \
    (READY && TABLES && location_sound && submitted_or_batched && the_aio.handed_out == \null)
/* The library itself holds no claim and no lock. */
#define CALM (WORKING && replacement_sound && only_hosts_holdings)
/* Between the host's calls. */
#define AT_REST (CALM && brief_pins == 0)

/*@
  // All that wr_log_create has fixed.
  predicate log_created =
      the_log.config.file < FILES && 1 <= the_log.config.buffer_size <= WR_MOST_BYTES &&
      \forall integer slot; 0 <= slot < WR_LOG_SLOTS ==> the_log.outcomes[slot] < WR_OUTCOME_SLOTS;
*/

#define THE_LOG (log == &the_log && log_created)
#define LOG_LOCK (&the_log.lock)
#define FLUSHES_LOCK (&the_pool.flushes.lock)
