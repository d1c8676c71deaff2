/* What is true between steps, and how two states of the watched words may be related. */
/* clang-format off */

#define WITH(record, field, value) {record \with .field = (value)}

/* ---- The watched buffer ---- */

/*@
  predicate page_legal(wr_page_now w, wr_page_held h) =
      buffer_ok(w, h) && page_ok(w, h) && lock_ok(w, h) &&
      h.hosts_pins + h.streams_pins <= h.pins &&
      (h.hosts_pins + h.streams_pins > 0 ==> HAS(w.word, WR_FLAG_TAG_VALID)) &&
      (HAS(w.word, WR_FLAG_PUBLISHED) ==> w.ref != WR_NO_REF);

  // The rely: all that others can do to it meanwhile.
  predicate page_relied(wr_page_now w, wr_page_now x, wr_page_held h) =
      page_legal(x, h) && buffer_rely(w, h, x, h) && page_rely(w, h, x, h) && lock_rely(w, h, x, h);

  // Between two accesses. A local pool has no others, but its one backend may complete IO.
  predicate page_looked(wr_page_now w, wr_page_now x, wr_page_held h) =
      page_relied(w, x, h) && (x.ref == w.ref || age_of(x.ref) > age_of(w.ref)) &&
      (h.chained ==> x.tag == w.tag) && (local ==> x == w);

  // What a backend holds after its own step on a state word. The guarantee judges the pair.
  logic wr_page_held held_after(wr_header_word w, wr_header_word x, wr_page_held h) =
      \let publishes = !HAS(w, WR_FLAG_PUBLISHED) && HAS(x, WR_FLAG_PUBLISHED);
      !HAS(w, WR_FLAG_IN_PROGRESS) && HAS(x, WR_FLAG_IN_PROGRESS) ? WITH(h, claimed, (_Bool)1) :
      HAS(w, WR_FLAG_IN_PROGRESS) && !HAS(x, WR_FLAG_IN_PROGRESS) ?
          WITH(WITH(h, claimed, (_Bool)0), custody, (_Bool)0) :
      publishes ? WITH(WITH(h, claimed, (_Bool)0), custody, (_Bool)1) :
      WITH(h, pins, (uint32_t)(h.pins + x.pins - w.pins));

  // The guarantee for a state word that turns from `w` into `x`, beside the rest of `now`.
  predicate may_step(wr_page_now now, wr_header_word w, wr_header_word x, wr_page_held h) =
      \let before = WITH(now, word, w);
      \let after = WITH(now, word, x);
      \let i = held_after(w, x, h);
      buffer_ok(before, h) && page_ok(before, h) ==>
          buffer_guarantee(before, h, after, i) && page_guarantee(before, h, after, i) &&
          (x.pins < w.pins && i.pins < h.pins ==> i.hosts_pins + i.streams_pins <= i.pins) &&
          (!HAS(w, WR_FLAG_PUBLISHED) && HAS(x, WR_FLAG_PUBLISHED) ==> now.ref != WR_NO_REF);

  logic wr_page_held held_after_lock(wr_lock_word w, wr_lock_word x, wr_page_held h) =
      WITH(WITH(WITH(h,
          shares, (_Bool)(x.sharers == w.sharers ? h.shares != 0 : x.sharers > w.sharers)),
          owns, (_Bool)(x.exclusive == w.exclusive ? h.owns != 0 : x.exclusive != 0)),
          reserves, (_Bool)(x.reserved == w.reserved ? h.reserves != 0 : x.reserved != 0));

  predicate may_step_lock(wr_page_now now, wr_lock_word w, wr_lock_word x, wr_page_held h) =
      lock_ok(WITH(now, lock, w), h) ==>
          lock_guarantee(WITH(now, lock, w), h, WITH(now, lock, x), held_after_lock(w, x, h));

  // What stays still under all that is held both at A and at B. It follows from the rely.
  predicate frozen{A, B} = \let w = \at(page_now, A); \let x = \at(page_now, B);
      \let h = \at(page_held, A); \let i = \at(page_held, B);
      ((h.pins > 0 || h.custody) && (i.pins > 0 || i.custody) ==>
        x.tag == w.tag && (HAS(w.word, WR_FLAG_TAG_VALID) <==> HAS(x.word, WR_FLAG_TAG_VALID)) &&
        (HAS(w.word, WR_FLAG_VALID) ==> HAS(x.word, WR_FLAG_VALID))) &&
      (h.shares && i.shares && HAS(w.word, WR_FLAG_VALID) && h.pins > 0 && i.pins > 0 ==>
        x.position == w.position) && ((h.claimed || h.custody) && (i.claimed || i.custody) ==>
        x.position == w.position && (HAS(w.word, WR_FLAG_VALID) <==> HAS(x.word, WR_FLAG_VALID)));

  // This backend has only looked at it.
  predicate looked{A, B} = page_looked(\at(page_now, A), \at(page_now, B), \at(page_held, B));

  predicate undisturbed{A, B} = \at(page_held, B) == \at(page_held, A) && frozen{A, B};

  predicate is_pinned = page_held.pins > 0 && HAS(page_now.word, WR_FLAG_TAG_VALID);

  predicate stands_for(integer file, integer block) =
      is_pinned && page_now.tag.file == file && page_now.tag.block == block;

  // Pins that the library has taken for a moment, and has not listed.
  logic integer brief_pins = page_held.pins - page_held.hosts_pins - page_held.streams_pins;

  predicate unlocked = !page_held.shares && !page_held.owns && !page_held.reserves;

  // A lock's holder has a pin, so only one backend at a time can be either of these.
  predicate may_raise_version = page_held.owns || buffer_may_retag(page_now, page_held);

  // Pinned buffers that stand for consecutive blocks.
  predicate is_run(wr_buffer *buffers, integer count, integer file, integer first) =
      (count > 0 ==> 0 <= file < FILES && 0 <= first && first + count - 1 <= WR_NO_BLOCK) &&
      \forall integer i; 0 <= i < count ==>
          buffers[i] < BLOCKS && (buffers[i] == watched ==> stands_for(file, first + i));

  predicate in_run(wr_buffer *buffers, integer count, integer first) =
      0 <= page_now.tag.block - first < count && buffers[page_now.tag.block - first] == watched;

  // The host has said that `count` blocks from `first` lie in a row from that offset.
  predicate lie_at(integer file, integer first, integer count, integer fd, integer offset) =
      file == watched_file && first <= watched_block < first + count ==>
          located(fd, offset + (watched_block - first) * BLOCK_SIZE);
*/

/* The function changes what is held of that buffer alone, and as `change` says. */
#define ONLY_ON(buffer, change) \
    (frozen{Pre, Here} && ((buffer) == watched ? (change) : HOLDS_AS(Pre)))
#define CLAIM_ENDED \
    (page_held == WITH(WITH(\at(page_held, Pre), claimed, (_Bool)0), custody, (_Bool)0))
/* That block of a read, whole or as the last of its file. */
#define ARRIVED(index) \
    (result.bytes >= ((index) + 1) * BLOCK_SIZE || \
          (result.at_end && result.bytes > (index) * BLOCK_SIZE))
#define FLAG(flag) HAS(page_now.word, WR_FLAG_##flag)
#define SAW(flag) HAS(page_seen.word, WR_FLAG_##flag)
/* It holds what it did at the label, but for that field. */
#define HOLDS_BUT(label, field, value) (page_held == WITH(\at(page_held, label), field, value))
#define HOLDS_AS(label) (page_held == \at(page_held, label))
#define CLAIMED_SINCE(label) HOLDS_BUT(label, claimed, (_Bool)1)
#define PINS_SINCE(label, more) \
    HOLDS_BUT(label, pins, (uint32_t)(\at(page_held.pins, label) + (more)))

/* ---- The watched handle ---- */

/*@
  predicate is_handle_word(wr_handle_word w) =
      w.generation <= WR_MAX_GENERATION && w.state <= WR_HANDLE_COMPLETED_SHARED &&
      (w.in_ring ==> ringed);

  predicate handle_legal(wr_handle_now w, wr_handle_held h) =
      is_handle_word(w.word) && handle_ok(w, h) && w.ring <= 3 && ring_ok(w, h) &&
      (watched_ringed ==> ringed) &&
      (own_handle ==> (watched_ringed <==> own_ringed));

  predicate handle_looked(wr_handle_now w, wr_handle_now x, wr_handle_held h) =
      handle_legal(x, h) && handle_rely(w, h, x, h) && ring_rely(w, h, x, h) && (local ==> x == w);

  logic wr_handle_held held_after_handle(wr_handle_word w, wr_handle_word x, wr_handle_held h) =
      x.state == w.state ? h :
      x.state == WR_HANDLE_DEFINED ? WITH(h, custody, (_Bool)1) :
      x.state == WR_HANDLE_COMPLETED_SHARED ? WITH(h, custody, (_Bool)0) : h;

  // A step's word as it is stored.
  logic wr_handle_word wrapped(wr_handle_word w) =
      w.generation > WR_MAX_GENERATION ? WITH(w, generation, (uint64_t)0) : w;

  predicate may_step_handle(wr_handle_now now, wr_handle_word w, wr_handle_word x,
                            wr_handle_held h) =
      is_handle_word(w) && handle_ok(WITH(now, word, w), h) ==> is_handle_word(x) &&
          handle_guarantee(WITH(now, word, w), h, WITH(now, word, x), held_after_handle(w, x, h));

  predicate handle_glanced{A, B} =
      handle_looked(\at(handle_now, A), \at(handle_now, B), \at(handle_held, B));

  // An own handle only moves on, and not while it is in this backend's hands.
  predicate handle_advanced{A, B} =
      \let w = \at(handle_now.word, A);
      \let x = \at(handle_now.word, B);
      own_handle ==> x.generation == w.generation && x.state >= w.state &&
          (w.state <= WR_HANDLE_DEFINED ==> x.state == w.state);

  predicate handle_undisturbed{A, B} =
      \at(handle_held, B) == \at(handle_held, A) && handle_advanced{A, B} &&
      (own_handle && \at(handle_held.custody, A) ==>
          \at(handle_now.word.state, B) == \at(handle_now.word.state, A));

  // Nothing is left to wait for under that reference.
  predicate has_ended(integer ref) =
      handle_in(ref) == watched_handle ==>
          handle_now.word.generation != generation_in(ref) ||
          handle_now.word.state == WR_HANDLE_COMPLETED_SHARED;

  predicate holds_ring(wr_ring *ring) = ring == WATCHED_RING ==> handle_held.ring || local;
*/

#define STATE handle_now.word.state

/* ---- The backend ---- */

#define TARGETS_OF(handle) (&the_targets[(handle) * COMBINE])
#define FRAME_OF(buffer) (&the_pages[(buffer) * BLOCK_SIZE])
#define HANDED_OUT (FIRST_HANDLE + number_of(the_aio.handed_out))
#define DESCRIBED the_aio.handed_out->io
#define PIECE(index) the_aio.handed_out->pieces[index]
#define WATCHED_REQUEST(request) ((request)->handle == watched_handle_in_c)

/*@
  predicate nothing_owed = wake_owed == \null && !event_owed;

  predicate watching = watched == watched_in_c && watched_handle == watched_handle_in_c;

  predicate notes_sound =
      \forall integer buffer; 0 <= buffer < BLOCKS ==> the_dirty_notes[buffer].segment <= SEGMENTS;

  predicate is_request(wr_io_request *request) =
      0 <= number_of(request) < MAX_IOS && request == &the_requests[number_of(request)];

  predicate is_io(wr_io *io) =
      io->piece_count <= COMBINE && (io->piece_count > 0 ==>
          io->length <= WR_MOST_BYTES && \valid_read(io->pieces + (0 .. io->piece_count - 1)));

  predicate request_sound(wr_io_request *request, integer number) =
      \valid(request) && request->aio == &the_aio && request->handle == FIRST_HANDLE + number &&
      AMONG(request->pieces, COMBINE, the_pieces, PIECES) &&
      request->io.piece_count <= COMBINE &&
      (request->io.piece_count > 0 ==>
          request->io.pieces == request->pieces && request->io.length <= WR_MOST_BYTES) &&
      (request->transfer == \null || AMONG(request->transfer, 1, the_transfers, TRANSFERS));

  predicate requests_sound = \forall integer k;
      0 <= k < MAX_IOS ==> request_sound(&the_requests[k], k);

  // The watched handle's request is listed there at `request_place` if `there`, and nowhere else.
  predicate lists(wr_io_request **list, integer from, integer to, boolean there) =
      (there ==> from <= request_place < to &&
                 number_of(list[request_place]) == watched_handle - FIRST_HANDLE) &&
      \forall integer i; from <= i < to ==> is_request(list[i]) &&
          (number_of(list[i]) == watched_handle - FIRST_HANDLE ==> there && i == request_place);

  predicate in_hand =
      the_aio.handed_out != \null && number_of(the_aio.handed_out) == watched_handle - FIRST_HANDLE;

  predicate handles_listed =
      lists(&the_idle[0], 0, the_aio.idle_count, own_handle && STATE == WR_HANDLE_IDLE) &&
      lists(&the_busy[0], 0, the_aio.busy_count, own_handle && STATE >= WR_HANDLE_STAGED);

  // Each request is idle, handed out or busy, as its handle's state says.
  predicate handles_balance =
      the_aio.idle_count + the_aio.busy_count + (the_aio.handed_out != \null ? 1 : 0) == MAX_IOS &&
      handles_listed &&
      (own_handle && STATE >= WR_HANDLE_STAGED ==> request_place < the_aio.busy_count) &&
      (the_aio.handed_out != \null ==> is_request(the_aio.handed_out)) &&
      (in_hand <==> own_handle && WR_HANDLE_HANDED_OUT <= STATE <= WR_HANDLE_DEFINED);

  // The same while the busy list is being compacted: those from `kept` to `next` have left it.
  predicate handles_balance_but(integer kept, integer next) =
      0 <= kept <= next <= the_aio.busy_count && the_aio.idle_count + the_aio.busy_count -
      (next - kept) + (the_aio.handed_out != \null ? 1 : 0) == MAX_IOS &&
      (the_aio.handed_out != \null ==> is_request(the_aio.handed_out)) &&
      (in_hand <==> own_handle && WR_HANDLE_HANDED_OUT <= STATE <= WR_HANDLE_DEFINED);

  // An IO is in this backend's custody from its definition until it is submitted.
  predicate staged_in_custody = the_aio.staged_count <= the_aio.busy_count &&
      (handle_held.custody <==> own_handle && WR_HANDLE_DEFINED <= STATE <= WR_HANDLE_STAGED) &&
      (own_handle && STATE >= WR_HANDLE_STAGED ==> (STATE == WR_HANDLE_STAGED <==>
          request_place >= the_aio.busy_count - the_aio.staged_count));

  predicate queue_fixed =
      the_workers.aio == &the_aio && the_workers.capacity == QUEUE && 1 <= QUEUE <= WR_MOST_BYTES &&
      ARRAY(the_workers.queue, the_queue, QUEUE) && the_workers.started <= WR_MAX_WORKERS;

  predicate is_worker(wr_worker *self) =
      !own_thread && queue_fixed && self->crew == &the_workers &&
      \exists integer i; 0 <= i < WR_MAX_WORKERS && self == &the_workers.members[i];

  predicate uring_empty = the_uring.sq.khead == &the_kernels_counts[0] && the_uring.sq.ktail ==
      &the_kernels_counts[1] && the_uring.sq.sqe_head == the_uring.sq.sqe_tail &&
      the_kernels_counts[0] == the_uring.sq.sqe_tail &&
      the_kernels_counts[1] == the_uring.sq.sqe_tail;

  predicate method_ready =
      (the_own_method.submit == submit_to_workers ==> queue_fixed) && (own_ringed ==> uring_empty);

  predicate method_sound = method_ready && !queue_held;

  predicate nothing_staged = own_thread ==> the_aio.staged_count == 0;

  // It may wait: no IO depends on it, and it has no lock that others spin on or sleep behind.
  predicate unburdened = !leaf_held && !handle_held.ring && !page_held.custody &&
      (in_hand ==> STATE == WR_HANDLE_HANDED_OUT);

  // The targets of an IO, as its issuer leaves them and its completer finds them.
  predicate in_custody(uint32_t *targets, integer count, boolean reading) =
      1 <= count <= COMBINE &&
      (page_held.custody ==> page_target < count && targets[page_target] == watched &&
                             (FLAG(VALID) <==> !reading)) &&
      \forall integer i; 0 <= i < count ==>
          targets[i] < BLOCKS && (targets[i] == watched ==> page_held.custody && i == page_target);

  predicate is_subject(integer kind, uint32_t *targets, integer count) =
      kind == WR_TARGET_PAGES_READ || kind == WR_TARGET_PAGES_WRITTEN ?
      in_custody(targets, count, kind == WR_TARGET_PAGES_READ) : !page_held.custody &&
      (kind == WR_TARGET_TRANSFER || (kind == WR_TARGET_OUTCOME && targets[0] < WR_OUTCOME_SLOTS));

  predicate same_targets(uint32_t *these, uint32_t *those, integer count) =
      \forall integer i; 0 <= i < count ==> these[i] == those[i];

  predicate has_subject(integer handle) =
      is_subject(the_handles[handle].kind, TARGETS_OF(handle), the_handles[handle].target_count);

  // handed_out has an IO, which only needs staging.
  predicate io_defined =
      !leaf_held && !handle_held.ring && the_aio.handed_out != \null &&
      (in_hand ==> STATE == WR_HANDLE_DEFINED) && has_subject(HANDED_OUT);

  // This thread is the one to complete that handle's IO.
  predicate completes(integer handle) =
      0 <= handle < HANDLES && nothing_staged && !page_held.custody && (handle == watched_handle ==>
        handle_held.custody && WR_HANDLE_STAGED <= STATE <= WR_HANDLE_SUBMITTED);

  predicate completed{A, B}(integer handle) = handle != watched_handle ? handle_undisturbed{A, B} :
      \at(handle_held, B) == WITH(\at(handle_held, A), custody, (_Bool)0) &&
      handle_advanced{A, B} && \at(STATE, B) == WR_HANDLE_COMPLETED_SHARED;

  // The watched buffer is undisturbed, except that any IO on it has been given away or ended.
  predicate sent{A, B} =
      \at(page_held, B) == WITH(\at(page_held, A), custody, (_Bool)0) && frozen{A, B};
*/

#define OWN_SEAT the_seats[SLOT]
#define SLOTS_USED value_at(&the_pool.company.slots_used)

#define THE_AIO (aio == &the_aio)
#define THE_BACKEND (backend == &the_backend)

/* In every thread, between any two steps. */
#define SOUND \
    (attached && page_legal(page_now, page_held) && handle_legal(handle_now, handle_held) && \
          nothing_owed && notes_sound && watching)
/* In the backend's own thread, with its handles in order. */
#define SUPPLIED \
    (SOUND && own_thread && requests_sound && handles_balance && staged_in_custody && \
          method_sound)
#define READY (SUPPLIED && unburdened)
#define KEPT_BUSY(kept) \
    lists(&the_busy[0], 0, kept, own_handle && STATE >= WR_HANDLE_STAGED && \
          request_place < (kept))
/* The invariants of a loop that compacts the busy list. */
#define COMPACTING(kept, next) \
    loop invariant counted: handles_balance_but(kept, next); \
    loop invariant idle: \
        lists(&the_idle[0], 0, the_aio.idle_count, own_handle && STATE == WR_HANDLE_IDLE); \
    loop invariant those_kept: KEPT_BUSY(kept); \
    loop invariant those_left: lists(&the_busy[0], next, the_aio.busy_count, own_handle && \
          STATE >= WR_HANDLE_STAGED && request_place >= (kept))
/* What any wait leaves. */
#define WAITED \
    (READY && the_aio.staged_count == 0 && undisturbed{Pre, Here} && handle_advanced{Pre, Here})

/* What every IO method's `submit` does: see aio/method.h. */
#define SUBMITS(method) \
    requires chosen: the_own_method.submit == method && ring == &the_rings[SLOT]; \
    TAKES_A_LEADING_PART
#define TAKES_A_LEADING_PART \
    requires sound: SOUND && method_sound && requests_sound; \
    requires staged: 1 <= count <= MAX_IOS && AMONG(requests, count, the_busy, MAX_IOS) && \
        \forall integer i; 0 <= i < count ==> is_request(requests[i]); \
    assigns OFFERING; \
    ensures sound: SOUND && method_sound; \
    ensures a_leading_part: \result <= count
