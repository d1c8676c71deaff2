/*
 * The atomics shim. An access to a word of the protocol first lets the others move (the rely), and
 * a store must be a step that this backend may take (the guarantee). A bound that is assumed of
 * every load of a kind is required of every store of that kind.
 */
/* clang-format off */

/* ---- Words that mean nothing to the protocol: a load may give anything, unless `steady`. ---- */

/*@
  predicate is_plain64(wr_atomic64 *word) =
      \valid(word) && BASE(word) != BASE(&the_headers[0]) && BASE(word) != BASE(&the_handles[0]) &&
      BASE(word) != BASE(&the_rings[0]) && BASE(word) != BASE(&the_log_positions[0]) &&
      word != &the_pool.checkpoint_lock && word != &the_pool.company.slots_used;

  predicate is_plain32(wr_atomic32 *word) =
      \valid(word) && BASE(word) == BASE(&the_pool) && word != &the_pool.flushes.lock &&
      word != &the_pool.dropping;
*/

/*@ requires \valid_read(word);
    assigns \nothing;
    ensures steady ==> \result == value_at(word); */
uint64_t wr_load64(const wr_atomic64 *word, int order);

/*@ requires plain: is_plain64(word);
    assigns \nothing; */
void wr_store64(wr_atomic64 *word, uint64_t value, int order);

/*@ requires plain: is_plain64(word);
    assigns \nothing; */
uint64_t wr_cas64(wr_atomic64 *word, uint64_t expected, uint64_t value, int success, int failure);

/*@ requires plain: is_plain64(word);
    assigns \nothing; */
uint64_t wr_fetch_add64(wr_atomic64 *word, uint64_t amount, int order);

/*@ requires \valid_read(word);
    assigns \nothing;
    ensures steady ==> \result == value32_at(word); */
uint32_t wr_load32(const wr_atomic32 *word, int order);

/*@ requires plain: is_plain32(word);
    assigns \nothing; */
void wr_store32(wr_atomic32 *word, uint32_t value, int order);

/*@ assigns \nothing; */
void wr_prefetch(const void *address);

/*@ assigns \nothing; */
void wr_fence(int order);

/*@ requires of_its_kind: word == &the_pool.company.slots_used;
    assigns \nothing;
    ensures \result <= SLOTS && (steady ==> \result == value_at(word)); */
uint64_t wr_load_slots(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: word == &the_pool.poisoned;
    assigns \nothing;
    ensures \result != 0 ==> poisoned; */
uint32_t wr_load_poison(const wr_atomic32 *word, int order);

/*@ requires of_its_kind:
        \valid(word) && BASE(word) == BASE(&the_handles[0]) && word != &WATCHED_HANDLE->word;
    assigns \nothing; */
void wr_store_listing(wr_atomic64 *word, uint64_t value, int order);

#define IN_SOME(object, count, field) \
    (\exists integer n; 0 <= n < (count) && word == &object[n].field)

/*@ requires of_its_kind: IN_SOME(the_files, FILES, first_segment);
    assigns \nothing;
    ensures \result <= SEGMENTS; */
uint32_t wr_load_segment(const wr_atomic32 *word, int order);

/*@ requires of_its_kind: IN_SOME(the_files, FILES, first_segment) && value <= SEGMENTS && local;
    assigns \nothing; */
void wr_store_segment(wr_atomic32 *word, uint32_t value, int order);

/*@ requires of_its_kind: IN_SOME(the_files, FILES, first_segment) && value <= SEGMENTS;
    assigns \nothing; */
uint32_t wr_cas_segment(wr_atomic32 *word, uint32_t expected, uint32_t value, int success,
                        int failure);

/* ---- A header ---- */

#define IN_HEADER(field) \
    (IN_SOME(the_headers, BLOCKS, field) && page_legal(page_now, page_held))
#define WATCHED(field) (word == &WATCHED_HEADER->field)
/* Others move, and then this backend sets that field of the watched header. */
#define SETS(field, set) \
    (\exists wr_page_now w; page_looked(\old(page_now), w, page_held) && \
        page_now == (WATCHED(field) ? set : w))
#define OWES(condition) \
    ((condition) && !local ? wake_owed == word && (event_owed <==> pollable) : nothing_owed)

/*@ requires of_its_kind: IN_HEADER(state);
    assigns LOOKING;
    ensures looked{Pre, Here} && page_seen == page_now;
    ensures WATCHED(state) ==> header_in(\result) == page_now.word; */
uint64_t wr_load_state(const wr_atomic64 *word, int order);

/*@
  predicate page_stepped{A, B}(wr_header_word w, wr_header_word x) =
      page_looked(\at(page_now, A), WITH(\at(page_now, B), word, w), \at(page_held, A)) &&
      \at(page_now.word, B) == x && \at(page_held, B) == held_after(w, x, \at(page_held, A));

  predicate page_kept{A, B} = \at(page_held, B) == \at(page_held, A) && looked{A, B};

  predicate wakes_header(wr_header_word w, wr_header_word x) =
      HAS(w, WR_FLAG_WAITERS) && !HAS(x, WR_FLAG_WAITERS);
*/

/*@ requires of_its_kind: IN_HEADER(state) && nothing_owed;
    requires guarantee: WATCHED(state) ==>
        may_step(page_now, header_in(expected), header_in(value), page_held);
    assigns page_now, page_held, WAKING;
    ensures WATCHED(state) && \result == expected ?
        page_stepped{Pre, Here}(header_in(expected), header_in(value)) : page_kept{Pre, Here};
    ensures OWES(\result == expected && wakes_header(header_in(expected), header_in(value))); */
uint64_t wr_cas_state(wr_atomic64 *word, uint64_t expected, uint64_t value, int success,
                      int failure);

/*@ requires of_its_kind: IN_HEADER(state) && local;
    requires guarantee: WATCHED(state) ==> header_in(value) == page_now.word ||
        may_step(page_now, page_now.word, header_in(value), page_held);
    assigns page_now, page_held;
    ensures WATCHED(state) ?
        page_stepped{Pre, Here}(\old(page_now.word), header_in(value)) : page_kept{Pre, Here}; */
void wr_store_state(wr_atomic64 *word, uint64_t value, int order);

/*@ requires of_its_kind: IN_HEADER(ref);
    assigns page_now;
    ensures looked{Pre, Here} && (WATCHED(ref) ==> \result == page_now.ref); */
uint64_t wr_load_ref(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: IN_HEADER(ref);
    requires guarantee: WATCHED(ref) ==> buffer_may_set_ref(page_now, page_held);
    assigns page_now;
    ensures SETS(ref, WITH(w, ref, value)); */
void wr_store_ref(wr_atomic64 *word, uint64_t value, int order);

/*@ requires of_its_kind: IN_HEADER(block);
    assigns page_now;
    ensures looked{Pre, Here} && (WATCHED(block) ==> \result == page_now.tag.block); */
uint64_t wr_load_block(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: IN_HEADER(block);
    requires guarantee: WATCHED(block) ==> buffer_may_retag(page_now, page_held);
    assigns page_now;
    ensures SETS(block, WITH(w, tag, WITH(w.tag, block, value))); */
void wr_store_block(wr_atomic64 *word, uint64_t value, int order);

/*@ requires of_its_kind: IN_HEADER(epoch);
    assigns page_now;
    ensures looked{Pre, Here} && (WATCHED(epoch) ==> \result == page_now.tag.epoch); */
uint64_t wr_load_epoch(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: IN_HEADER(epoch);
    requires guarantee: WATCHED(epoch) ==> buffer_may_retag(page_now, page_held);
    assigns page_now;
    ensures SETS(epoch, WITH(w, tag, WITH(w.tag, epoch, value))); */
void wr_store_epoch(wr_atomic64 *word, uint64_t value, int order);

/*@ requires of_its_kind: IN_HEADER(file);
    assigns page_now;
    ensures looked{Pre, Here} && \result < FILES &&
        (WATCHED(file) ==> \result == page_now.tag.file); */
uint32_t wr_load_file(const wr_atomic32 *word, int order);

/*@ requires of_its_kind: IN_HEADER(file) && value < FILES;
    requires guarantee: WATCHED(file) ==> buffer_may_retag(page_now, page_held);
    assigns page_now;
    ensures SETS(file, WITH(w, tag, WITH(w.tag, file, value))); */
void wr_store_file(wr_atomic32 *word, uint32_t value, int order);

#define IS_POSITION (page_legal(page_now, page_held) && \
    \exists integer n; 0 <= n < BLOCKS && word == &the_log_positions[n])
#define WATCHED_POSITION (word == &the_log_positions[watched])

/*@ requires of_its_kind: IS_POSITION;
    assigns page_now;
    ensures looked{Pre, Here} && (WATCHED_POSITION ==> \result == page_now.position); */
uint64_t wr_load_position(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: IS_POSITION;
    requires guarantee: WATCHED_POSITION ==> page_may_set_position(page_now, page_held);
    assigns page_now;
    ensures \exists wr_page_now w; page_looked(\old(page_now), w, page_held) &&
        page_now == (WATCHED_POSITION ? WITH(w, position, value) : w); */
void wr_store_position(wr_atomic64 *word, uint64_t value, int order);

/* Nothing is assumed of a version. What its order means to a peek is proved in spec/. */
/*@ requires of_its_kind: IN_SOME(the_headers, BLOCKS, version);
    assigns \nothing; */
uint64_t wr_load_version(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: IN_SOME(the_headers, BLOCKS, version);
    requires guarantee: WATCHED(version) ==> may_raise_version;
    assigns \nothing; */
void wr_store_version(wr_atomic64 *word, uint64_t value, int order);

/*@ requires of_its_kind: IN_SOME(the_headers, BLOCKS, next);
    assigns \nothing;
    ensures \result <= BLOCKS && (steady ==> \result == value32_at(word)); */
uint32_t wr_load_link(const wr_atomic32 *word, int order);

/*@ requires of_its_kind: IN_SOME(the_headers, BLOCKS, next) && value <= BLOCKS;
    assigns \nothing; */
void wr_store_link(wr_atomic32 *word, uint32_t value, int order);

/*@ requires of_its_kind: IN_SOME(the_headers, BLOCKS, host_claimant);
    assigns \nothing;
    ensures WATCHED(host_claimant) ==> (\result == SLOT + 1 <==> page_held.marked);
    ensures \result == SLOT + 1 ==> marks > 0; */
uint32_t wr_load_claimant(const wr_atomic32 *word, int order);

/*@ requires of_its_kind:
        IN_SOME(the_headers, BLOCKS, host_claimant) && (value == 0 || value == SLOT + 1);
    requires guarantee: WATCHED(host_claimant) ==>
        page_held.claimed && (page_held.marked <==> value == 0);
    assigns page_held, marks;
    ensures WATCHED(host_claimant) ? HOLDS_BUT(Pre, marked, (_Bool)(value != 0)) : HOLDS_AS(Pre);
    ensures counted:
        marks == \old(marks) + (value != 0 ? 1 : -1) && page_held.marked <= marks <= BLOCKS; */
void wr_store_claimant(wr_atomic32 *word, uint32_t value, int order);

/* ---- A content lock ---- */

/*@
  predicate is_lock(wr_atomic64 *word) =
      IN_SOME(the_headers, BLOCKS, content_lock) || word == &the_pool.checkpoint_lock;

  predicate lock_stepped{A, B}(wr_lock_word w, wr_lock_word x) =
      page_looked(\at(page_now, A), WITH(\at(page_now, B), lock, w), \at(page_held, A)) &&
      \at(page_now.lock, B) == x && \at(page_held, B) == held_after_lock(w, x, \at(page_held, A));

  predicate wakes_lock(wr_lock_word w, wr_lock_word x) =
      (w.waiters && !x.waiters) || (w.draining && !x.draining && x.reserved);
*/

/*@ requires of_its_kind: is_lock(word) && page_legal(page_now, page_held);
    assigns page_now;
    ensures looked{Pre, Here} && (word == watched_lock ==> lock_in(\result) == page_now.lock); */
uint64_t wr_load_lock(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: is_lock(word) && page_legal(page_now, page_held) && nothing_owed;
    requires guarantee: word == watched_lock ==>
        may_step_lock(page_now, lock_in(expected), lock_in(value), page_held);
    assigns page_now, page_held, WAKING;
    ensures word == watched_lock && \result == expected ?
        lock_stepped{Pre, Here}(lock_in(expected), lock_in(value)) : page_kept{Pre, Here};
    ensures OWES(\result == expected && wakes_lock(lock_in(expected), lock_in(value))); */
uint64_t wr_cas_lock(wr_atomic64 *word, uint64_t expected, uint64_t value, int success,
                     int failure);

/*@ requires of_its_kind: is_lock(word) && page_legal(page_now, page_held) && local;
    requires guarantee: word == watched_lock ==> lock_in(value) == page_now.lock ||
        may_step_lock(page_now, page_now.lock, lock_in(value), page_held);
    assigns page_now, page_held;
    ensures word == watched_lock ?
        lock_stepped{Pre, Here}(\old(page_now.lock), lock_in(value)) : page_kept{Pre, Here}; */
void wr_store_lock(wr_atomic64 *word, uint64_t value, int order);

/* ---- A handle, and a ring's lock ---- */

#define IN_HANDLE (IN_SOME(the_handles, HANDLES, word) && handle_legal(handle_now, handle_held))

/*@
  predicate handle_stepped{A, B}(wr_handle_word w, wr_handle_word x) =
      handle_looked(\at(handle_now, A), WITH(\at(handle_now, B), word, w), \at(handle_held, A)) &&
      \at(handle_now.word, B) == x &&
      \at(handle_held, B) == held_after_handle(w, x, \at(handle_held, A));

  predicate handle_kept{A, B} = \at(handle_held, B) == \at(handle_held, A) && handle_glanced{A, B};
*/

/*@ requires of_its_kind: IN_HANDLE;
    assigns handle_now;
    ensures handle_glanced{Pre, Here} && is_handle_word(handle_word_in(\result));
    ensures word == &WATCHED_HANDLE->word ==> handle_word_in(\result) == handle_now.word; */
uint64_t wr_load_handle(const wr_atomic64 *word, int order);

/*@ requires of_its_kind: IN_HANDLE && nothing_owed;
    requires guarantee: word == &WATCHED_HANDLE->word ==>
        may_step_handle(handle_now, handle_word_in(expected), handle_word_in(value), handle_held);
    assigns HANDLE_STEPPING;
    ensures word == &WATCHED_HANDLE->word && \result == expected ?
        handle_stepped{Pre, Here}(handle_word_in(expected), handle_word_in(value)) :
        handle_kept{Pre, Here};
    ensures OWES(\result == expected && handle_word_in(expected).waiters &&
          !handle_word_in(value).waiters); */
uint64_t wr_cas_handle(wr_atomic64 *word, uint64_t expected, uint64_t value, int success,
                       int failure);

/*@ requires of_its_kind: IN_HANDLE && local;
    requires guarantee: word == &WATCHED_HANDLE->word ==>
        handle_word_in(value) == handle_now.word ||
        may_step_handle(handle_now, handle_now.word, handle_word_in(value), handle_held);
    assigns handle_now, handle_held;
    ensures word == &WATCHED_HANDLE->word ?
        handle_stepped{Pre, Here}(\old(handle_now.word), handle_word_in(value)) :
        handle_kept{Pre, Here}; */
void wr_store_handle(wr_atomic64 *word, uint64_t value, int order);

#define IN_RING \
    (IN_SOME(the_rings, SLOTS, lock) && handle_legal(handle_now, handle_held) && nothing_owed)

/*@
  logic wr_handle_held held_after_ring(integer w, integer x, wr_handle_held h) =
      w == 0 || x == 0 ? WITH(h, ring, (_Bool)(x != 0)) : h;

  // The lock is neither taken nor dropped with an IO in custody.
  predicate may_step_ring(wr_handle_now now, uint64_t w, uint64_t x, wr_handle_held h) =
      w <= 3 && ring_ok(WITH(now, ring, w), h) ==> x <= 3 && !h.custody &&
          ring_guarantee(WITH(now, ring, w), h, WITH(now, ring, x), held_after_ring(w, x, h));

  predicate ring_stepped{A, B}(uint64_t w, uint64_t x) = handle_looked(\at(handle_now, A),
        WITH(\at(handle_now, B), ring, w), \at(handle_held, A)) && \at(handle_now.ring, B) == x &&
      \at(handle_held, B) == held_after_ring(w, x, \at(handle_held, A));
*/

/*@ requires of_its_kind: IN_RING;
    requires guarantee: word == &WATCHED_RING->lock ==>
        may_step_ring(handle_now, expected, value, handle_held);
    assigns handle_now, handle_held;
    ensures \result == 0 || \result == 1 || \result == 3;
    ensures word == &WATCHED_RING->lock && \result == expected ?
        ring_stepped{Pre, Here}(expected, value) : handle_kept{Pre, Here}; */
uint64_t wr_cas_ring(wr_atomic64 *word, uint64_t expected, uint64_t value, int success,
                     int failure);

/*@ requires of_its_kind: IN_RING;
    requires guarantee: word == &WATCHED_RING->lock ==>
        \forall uint64_t found; may_step_ring(handle_now, found, value, handle_held);
    requires of_a_holder: word == &WATCHED_RING->lock ==> handle_held.ring && value == 0;
    assigns HANDLE_STEPPING;
    ensures (\result == 1 || \result == 3) && OWES(\result == 3);
    ensures word == &WATCHED_RING->lock ? ring_stepped{Pre, Here}(\result, value) :
        handle_kept{Pre, Here}; */
uint64_t wr_exchange_ring(wr_atomic64 *word, uint64_t value, int order);

/* ---- A leaf lock. A bucket's has the first link of its chain in the low bits. ---- */

/*@
  predicate is_leaf(wr_atomic32 *word) =
      (\exists integer n; 0 <= n < BUCKETS && word == &the_buckets[n]) ||
      IN_SOME(the_files, FILES, lock) || word == &the_pool.flushes.lock ||
      word == &the_pool.dropping || word == &the_log.lock;

  predicate holds_leaf(wr_atomic32 *word) = word == watched_leaf ==> leaf_held || local;

  logic integer link_in(integer value) = value < WR_LEAF_LOCKED ? value : value - WR_LEAF_LOCKED;

  predicate leaf_kept{A, B} =
      \at(leaf_held, B) == \at(leaf_held, A) && \at(leaf_now, B) == \at(leaf_now, A);

  predicate flushes_sound =
      the_pool.flushes.first <= HANDLES &&
      \forall integer h; 0 <= h < HANDLES ==> the_flush_records[h].next <= HANDLES;

  predicate log_sound = 1 <= the_log.window.slots <= WR_LOG_SLOTS;

  // What a lock guards is sound whenever the lock is free.
  predicate guarded_sound(wr_atomic32 *word) =
      (word == &the_pool.flushes.lock ==> flushes_sound) && (word == &the_log.lock ==> log_sound);
*/

/*@ requires of_its_kind: is_leaf(word);
    assigns \nothing;
    ensures link_in(\result) <= BLOCKS;
    ensures word == watched_leaf && leaf_held ==> \result == leaf_now && leaf_now >= WR_LEAF_LOCKED;
        */
uint32_t wr_load_leaf(const wr_atomic32 *word, int order);

/*@ requires of_its_kind: is_leaf(word) && !local;
    requires guarantee: expected < WR_LEAF_LOCKED && value == expected + WR_LEAF_LOCKED;
    assigns SPINNING;
    ensures word == watched_leaf && \result == expected ?
        !\old(leaf_held) && leaf_held && leaf_now == value : leaf_kept{Pre, Here}; */
uint32_t wr_cas_leaf(wr_atomic32 *word, uint32_t expected, uint32_t value, int success,
                     int failure);

/*@ requires of_its_kind: is_leaf(word) && link_in(value) <= BLOCKS;
    requires guarantee: holds_leaf(word) && (value < WR_LEAF_LOCKED ==> guarded_sound(word));
    assigns SPINNING;
    ensures word == watched_leaf ?
        leaf_now == value && (leaf_held <==> \old(leaf_held) && value >= WR_LEAF_LOCKED) :
        leaf_kept{Pre, Here}; */
void wr_store_leaf(wr_atomic32 *word, uint32_t value, int order);

/* ---- The lock of the workers' queue, which guards plain memory ---- */

/*@
  predicate queue_sound = the_workers.head < QUEUE && the_workers.queued <= QUEUE &&
      \forall integer slot; 0 <= slot < QUEUE && (slot >= the_workers.head ? slot :
        slot + QUEUE) < the_workers.head + the_workers.queued ==> is_request(the_queue[slot]);
*/

/*@ requires of_its_kind: word == &the_workers.lock;
    requires guarantee: expected == 0 && value == 1 && !queue_held;
    assigns QUEUEING;
    ensures \result == 0 ? queue_held && queue_sound : !queue_held; */
uint32_t wr_cas_queue(wr_atomic32 *word, uint32_t expected, uint32_t value, int success,
                      int failure);

/*@ requires of_its_kind: word == &the_workers.lock;
    requires guarantee: value == 0 && queue_held && queue_sound;
    assigns queue_held;
    ensures !queue_held; */
void wr_store_queue(wr_atomic32 *word, uint32_t value, int order);
