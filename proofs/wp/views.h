/*
 * What this backend knows of the shared words, as ghost variables.
 *
 * The proofs watch one buffer, one handle and one leaf lock. Nothing says which, so what is proved
 * of them holds of all. A `_now` variable has the watched words as they were at this backend's last
 * access, and a `_held` variable has what it holds of them.
 */
/* clang-format off */
typedef struct wr_page_now {
    wr_header_word word;
    wr_lock_word lock;
    wr_tag tag;
    uint64_t ref;
    wr_log_position position;
} wr_page_now;

typedef struct wr_page_held {
    uint32_t pins;
    uint32_t hosts_pins, streams_pins; /* those of them that are in the pin list */
    bool claimed;                      /* and not yet published */
    bool marked;                       /* as the host's claim */
    bool custody;                      /* of its IO: see Interference.tla */
    bool chained;                      /* it is in a chain of the page table that is locked */
    bool shares, owns, reserves;       /* its content lock */
} wr_page_held;

/* The ring is the one that the handle's completions go to. */
typedef struct wr_handle_now {
    wr_handle_word word;
    uint64_t ring;
} wr_handle_now;

typedef struct wr_handle_held {
    bool custody;
    bool ring;
} wr_handle_held;

/*@ ghost
  uint32_t watched_in_c, watched_handle_in_c; // ghost code cannot name a logic constant

  wr_page_now page_now;
  wr_page_held page_held;
  wr_page_now page_seen;        // at the last load of the state word
  uint32_t page_target;         // its place among the targets of the IO that has it in custody
  uint32_t page_run, page_index; // its place in a plan of writes, and in that plan's list
  bool page_verdict;            // whether its last claim was ended as a success
  uint32_t marks;               // how many headers bear this backend's mark

  wr_handle_now handle_now;
  wr_handle_held handle_held;
  uint32_t request_place;       // of the handle's request, in the idle list or the busy one

  uint32_t leaf_now;
  bool leaf_held, queue_held;

  const wr_atomic64 *wake_owed; // the word whose waiters flag this backend has cleared
  bool event_owed;

  uint32_t kernel_took, completions_seen; // see trusted/liburing.h
  uint32_t posted_handle;
  int32_t posted_result;
  uint64_t uring_wait_ns;
  bool uring_is_open;
  int uring_guard, uring_events;

  wr_log_position known_durable; // the most that wr_durable_position has answered
*/

/*@
  axiomatic Watched {
    logic integer watched;
    logic integer watched_handle;
    logic wr_atomic32 *watched_leaf;
    logic wr_atomic64 *watched_word;
    logic integer watched_number;
    logic char *watched_byte;
    logic integer watched_file;
    logic integer watched_block;
    logic boolean watched_ringed;

    // The locate hook has said that the watched block of the watched file lies there.
    predicate located(integer fd, integer offset);

    // Each load of a word outside the protocol has given the same during this call: its `value_at`.
    predicate steady;
    logic integer value_at(wr_atomic64 *word);
    logic integer value32_at(wr_atomic32 *word);

    // A header never has the same reference twice, so each has an age.
    logic integer age_of(integer ref);

    // The fields of a stored word: see trusted/packing.h.
    logic wr_header_word header_in(integer packed);
    logic wr_handle_word handle_word_in(integer packed);
    logic wr_lock_word lock_in(integer packed);
    logic integer packed_header(wr_header_word word);
    logic integer packed_handle(wr_handle_word word);
    logic integer packed_lock(wr_lock_word word);
    logic integer handle_in(integer ref);
    logic integer generation_in(integer ref);

    // The number of a request, among this backend's.
    logic integer number_of(wr_io_request *request);
  }

  // With no buffer watched, the lock is the checkpoint's.
  logic wr_atomic64 *watched_lock =
      watched < BLOCKS ? &the_headers[watched].content_lock : &the_pool.checkpoint_lock;

  logic boolean own_handle =
      own_thread && FIRST_HANDLE <= watched_handle && watched_handle < FIRST_HANDLE + MAX_IOS;
*/

#define HAS(word, flag) (((word).flags & (flag)) != 0)
#define IS_FILLED(from, to, value) \
    (BASE(watched_byte) == BASE(from) && (from) <= watched_byte < (to) ==> *watched_byte == (value))
#define WATCHED_HEADER (&the_headers[watched])
#define WATCHED_HANDLE (&the_handles[watched_handle])
#define WATCHED_RING (&the_rings[watched_handle / DEPTH])

/* The facts that the views of Interference.tla are made of: the one link written by hand. */
#define IS_BUFFER_TAG_VALID(w, h) HAS(w.word, WR_FLAG_TAG_VALID)
#define IS_BUFFER_VALID(w, h) HAS(w.word, WR_FLAG_VALID)
#define IS_BUFFER_DIRTY(w, h) HAS(w.word, WR_FLAG_DIRTY)
#define IS_BUFFER_IN_PROGRESS(w, h) HAS(w.word, WR_FLAG_IN_PROGRESS)
#define IS_BUFFER_ERROR(w, h) HAS(w.word, WR_FLAG_ERROR)
#define IS_BUFFER_PUBLISHED(w, h) HAS(w.word, WR_FLAG_PUBLISHED)
#define IS_BUFFER_WAITERS(w, h) HAS(w.word, WR_FLAG_WAITERS)
#define IS_BUFFER_OUTDATED(w, h) HAS(w.word, WR_FLAG_OUTDATED)
#define IS_BUFFER_PINNED(w, h) (h.pins > 0)
#define IS_BUFFER_CLAIMED(w, h) (h.claimed != 0)
#define IS_BUFFER_CUSTODY(w, h) (h.custody != 0)
#define IS_BUFFER_COUNTED(w, h) (w.word.pins >= h.pins)
#define IS_BUFFER_SHARED(w, h) (w.word.pins > h.pins)
#define IS_BUFFER_ANY_PIN(w, h) (w.word.pins > 0)
#define IS_BUFFER_MANY_PINS(w, h) (w.word.pins > 1)
#define IS_BUFFER_ALL_PINS(w, h) (w.word.pins == WR_MAX_PINS)
#define IS_BUFFER_SAME_TAG(w, h, x, i) \
    (x.tag.block == w.tag.block && x.tag.epoch == w.tag.epoch && x.tag.file == w.tag.file)
#define IS_BUFFER_SAME_REF(w, h, x, i) (x.ref == w.ref)
#define IS_BUFFER_SAME_PINS(w, h, x, i) (x.word.pins == w.word.pins)
#define IS_BUFFER_PIN_MORE(w, h, x, i) (x.word.pins == w.word.pins + 1)
#define IS_BUFFER_PIN_LESS(w, h, x, i) (x.word.pins == w.word.pins - 1)
#define IS_BUFFER_SAME_OWN(w, h, x, i) (i.pins == h.pins)
#define IS_BUFFER_OWN_MORE(w, h, x, i) (i.pins == h.pins + 1)
#define IS_BUFFER_OWN_LESS(w, h, x, i) (i.pins == h.pins - 1)

#define IS_PAGE_VALID IS_BUFFER_VALID
#define IS_PAGE_DIRTY IS_BUFFER_DIRTY
#define IS_PAGE_IN_PROGRESS IS_BUFFER_IN_PROGRESS
#define IS_PAGE_LOCKED(w, h) (h.shares != 0 || h.owns != 0)
#define IS_PAGE_ALONE(w, h) (h.owns != 0)
#define IS_PAGE_IO(w, h) (h.claimed != 0 || h.custody != 0)
#define IS_PAGE_SAME_POSITION(w, h, x, i) (x.position == w.position)

#define IS_LOCK_EXCLUSIVE(w, h) (w.lock.exclusive != 0)
#define IS_LOCK_WAITERS(w, h) (w.lock.waiters != 0)
#define IS_LOCK_RESERVED(w, h) (w.lock.reserved != 0)
#define IS_LOCK_DRAINING(w, h) (w.lock.draining != 0)
#define IS_LOCK_SHARES(w, h) (h.shares != 0)
#define IS_LOCK_OWNS(w, h) (h.owns != 0)
#define IS_LOCK_RESERVES(w, h) (h.reserves != 0)
#define IS_LOCK_ANY_SHARER(w, h) (w.lock.sharers > 0)
#define IS_LOCK_MANY_SHARERS(w, h) (w.lock.sharers > 1)
#define IS_LOCK_ALL_SHARERS(w, h) (w.lock.sharers == WR_MAX_SHARERS)
#define IS_LOCK_SAME_SHARERS(w, h, x, i) (x.lock.sharers == w.lock.sharers)
#define IS_LOCK_SHARER_MORE(w, h, x, i) (x.lock.sharers == w.lock.sharers + 1)
#define IS_LOCK_SHARER_LESS(w, h, x, i) (x.lock.sharers == w.lock.sharers - 1)

#define IS_HANDLE_IDLE(w, h) (w.word.state == WR_HANDLE_IDLE)
#define IS_HANDLE_HANDED_OUT(w, h) (w.word.state == WR_HANDLE_HANDED_OUT)
#define IS_HANDLE_DEFINED(w, h) (w.word.state == WR_HANDLE_DEFINED)
#define IS_HANDLE_STAGED(w, h) (w.word.state == WR_HANDLE_STAGED)
#define IS_HANDLE_SUBMITTED(w, h) (w.word.state == WR_HANDLE_SUBMITTED)
#define IS_HANDLE_COMPLETED_IO(w, h) (w.word.state == WR_HANDLE_COMPLETED_IO)
#define IS_HANDLE_COMPLETED_SHARED(w, h) (w.word.state == WR_HANDLE_COMPLETED_SHARED)
#define IS_HANDLE_IN_RING(w, h) (w.word.in_ring != 0)
#define IS_HANDLE_WAITERS(w, h) (w.word.waiters != 0)
#define IS_HANDLE_OWN(w, h) own_handle
#define IS_HANDLE_CUSTODY(w, h) (h.custody != 0)
#define IS_HANDLE_REAPING(w, h) (h.ring != 0 || local)
#define IS_HANDLE_RINGED(w, h) watched_ringed
#define IS_HANDLE_SAME_GENERATION(w, h, x, i) (x.word.generation == w.word.generation)
#define IS_HANDLE_NO_EARLIER(w, h, x, i) (x.word.generation >= w.word.generation)
#define IS_HANDLE_NEXT_GENERATION(w, h, x, i) \
    (x.word.generation == (w.word.generation == WR_MAX_GENERATION ? 0 : w.word.generation + 1))

#define IS_RING_HELD(w, h) (w.ring == 1 || w.ring == 3)
#define IS_RING_WAITERS(w, h) (w.ring >= 2)
#define IS_RING_MINE(w, h) (h.ring != 0)
