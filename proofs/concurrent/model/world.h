/* A small pool, the one backend that runs in it, and a ghost record of what that backend holds. */
#ifndef WR_PROOFS_WORLD_H
#define WR_PROOFS_WORLD_H

#include <stddef.h>

#include "../../cbmc/harness.h"
#include "buffer/header.h"
#include "core/usage.h"

#include "access.h"
#include "views.h"

/* harnesses.toml sets the sizes, and the kinds of word that a harness's code may touch. */
#ifndef BUFFERS
#define BUFFERS 2
#endif
#ifndef DEPTH
#define DEPTH 2
#endif
#ifndef COMBINE
#define COMBINE 4
#endif
#ifndef WITH_HEADERS
#define WITH_HEADERS 0
#endif
#ifndef WITH_HANDLES
#define WITH_HANDLES 0
#endif
#ifndef WITH_FRAMES
#define WITH_FRAMES 0
#endif
#ifndef WITH_ONE_ORDER
#define WITH_ONE_ORDER 0
#endif
#ifndef WITH_TABLE
#define WITH_TABLE 0
#endif
#ifndef WITH_TAGS
#define WITH_TAGS WITH_TABLE /* without it, a tag may be read only while it is frozen */
#endif
#ifndef WITH_BLOCKS
#define WITH_BLOCKS 0 /* with it, a frozen tag's block has all 64 bits */
#endif
#ifndef WITH_LOCKS
#define WITH_LOCKS 0
#endif
#ifndef WITH_FILES
#define WITH_FILES 0
#endif
#ifndef WITH_QUEUE
#define WITH_QUEUE 0
#endif
#ifndef WITH_REGISTRY
#define WITH_REGISTRY 0
#endif
#ifndef WITH_LOCAL
#define WITH_LOCAL 0
#endif

enum {
    SLOTS = 2,
    MY_SLOT = 1,
    HANDLES = SLOTS * DEPTH,
    BLOCK_SIZE = 4
};
enum {
    BUCKETS = 2,
    FILES = 2,
    EVENTS = 7 /* the descriptor of a pollable pool's source */
};

#ifndef __CPROVER__
bool __CPROVER_same_object(const void *one, const void *other);
size_t __CPROVER_POINTER_OFFSET(const void *pointer);
#endif

/* A set of buffers, handles, rings or buckets. */
typedef uint8_t set;
#define ONLY(member) ((set)(1U << (member)))
#define HAS(members, member) ((((members) >> (member)) & 1U) != 0)
#define FACT(condition, bit) ((condition) ? (uint32_t)(bit) : 0U)

#define ALL_BUFFERS (ONLY(BUFFERS) - 1)
#define SLOT_OF(handle) ((handle) >= DEPTH) /* of the two */

/* A tag has one bit each of block, epoch and file. */
enum {
    TAG_BLOCK = 1,
    TAG_EPOCH = 2,
    TAG_FILE = 4,
    TAGS = 8
};
#define BLOCK_OF(buffer)                                                                           \
    (WITH_BLOCKS ? shared.block[buffer] : (wr_block)((shared.tag[buffer] & TAG_BLOCK) != 0))
#define FILE_OF(buffer) ((wr_file)((shared.tag[buffer] & TAG_FILE) != 0))

/* Each word as it was when this backend last touched it. */
typedef struct shared_words {
    uint64_t state[BUFFERS];
    uint8_t ref[BUFFERS]; /* above the aio layer a reference is only copied and compared */
    uint8_t tag[BUFFERS];
    wr_block block[BUFFERS];
    uint64_t lock[BUFFERS];
    uint8_t position[BUFFERS]; /* in the log; these too are only copied and compared */
    uint64_t handle[HANDLES];
    uint8_t epoch[FILES];
    uint64_t below_top[FILES];
    uint64_t end[FILES];
    uint64_t files_changed;
    uint64_t losses; /* a harness whose code looks once without the lock sets it */
    uint64_t checkpoints;
    set changed_files;
    set logs_files;
    bool log_hooks; /* of some backend */
    bool had_log;
    bool must_recover;
    bool poisoned;
    uint8_t now;
    uint64_t counts[WR_COUNTER_KINDS];
} shared_words;

typedef enum blocking {
    BLOCKS_NEVER,
    BLOCKS_IN_HOOK,
    BLOCKS_ON_IO,    /* or in a hook */
    BLOCKS_ON_CLAIMS /* or on content locks, or as above */
} blocking;

typedef struct holdings {
    uint8_t pins[BUFFERS];
    /* What its pin list says. The library's own brief pins are in neither. */
    uint8_t hosts_pins[BUFFERS];
    uint8_t streams_pins[BUFFERS];
    set claims;         /* not yet published */
    set host_claims;    /* those of them that are marked as the host's */
    set output_claims;  /* those of them that it has made for a write, during this call */
    set buffer_custody; /* published for an IO that is in this backend's custody */
    set handle_custody;
    set rings;
    set locks;
    set sole_locks; /* those of them that are exclusive */
    set reservations;
    set awaited_buffer; /* whose IO it is waiting for, perhaps under its lock */
    bool withdrew;      /* a reservation, and raised the event for that */
    bool in_line;
    bool may_hurry; /* it may give a wait less time than its call has */
    bool defined;   /* the handle that is handed out */
    wr_call call;   /* whose patience every wait must keep to */
    blocking may_block;
    bool writes_inline; /* and so may wait for IO with that write's claim */

    set buffer_wakes; /* owed */
    set handle_wakes;
    set lock_wakes;
    set worker_wakes;
    bool event_owed;
    bool flush_unentered; /* the defined IO is one */

    /* For each file, the pages that it has counted less those whose flag it has changed. */
    int8_t dirtied_ahead[FILES];
    int8_t cleaned_ahead[FILES];

    /* What it learnt, and so may act on. */
    uint64_t seen_state[BUFFERS];
    uint8_t seen_ref[BUFFERS];   /* in force at that instant, or 0 */
    uint8_t ever_set[BUFFERS];   /* the flags that it has seen set, at any look, */
    uint8_t ever_clear[BUFFERS]; /* and clear */
    uint8_t tag_ones[BUFFERS];   /* the same, for the parts of the tag */
    uint8_t tag_zeros[BUFFERS];
    set dirtied;
    set outdated;
    set discarded;
    set spoilt;
    set versions_raised;
    set seen_sole_pin;            /* under the exclusive lock */
    const wr_atomic64 *last_word; /* the last one that can be slept on */
    uint64_t last_value;
} holdings;

extern shared_words shared;
extern holdings me;

extern wr_backend backend;
extern wr_pool pool;
extern wr_header headers[BUFFERS];
extern char pages[BUFFERS * BLOCK_SIZE];
extern char copies[BUFFERS * BLOCK_SIZE];
extern wr_held_lock held_locks[BUFFERS];
extern wr_atomic32 buckets[BUCKETS];
extern wr_atomic64 epochs[FILES];
extern wr_atomic64 log_positions[BUFFERS];
extern wr_dirty_note dirty_notes[BUFFERS];
extern wr_file_state files[FILES];
extern wr_io_handle handles[HANDLES];
extern uint32_t targets[HANDLES * COMBINE];
extern wr_ring rings[SLOTS];
extern wr_counters counters;
extern wr_io_request requests[DEPTH];

/* ---- world.c ---- */

/* Points the backend at the arrays above. */
void build_world(void);

/* Which element of `array` an address lies in, and where in it. */
#define IS_IN(address, array) __CPROVER_same_object(address, &(array))
#define INDEX_OF(address, array) element_of(address, sizeof((array)[0]), sizeof(array))
#define FIELD_OF(address, array)                                                                   \
    REMAINDER((uint16_t)__CPROVER_POINTER_OFFSET(address), (uint16_t)sizeof((array)[0]))
uint8_t element_of(const void *address, uint16_t element_size, size_t array_size);

/* CBMC builds a whole divider even for a power of two. */
#define REMAINDER(value, divisor)                                                                  \
    (((divisor) & ((divisor) - 1)) == 0 ? (value) & ((divisor) - 1) : (value) % (divisor))

/* ---- headers.c ---- */

#define FLAGS_OF(state) (wr_unpack_header(state).flags)
#define IS_SPOILT(state) ((FLAGS_OF(state) & WR_SPOILT) != 0)
#define IS_AT(word, field) (FIELD_OF(word, headers) == offsetof(wr_header, field))

/* Of the access that is being made. */
extern size_t header_field;
#define IS_FIELD(field) (header_field == offsetof(wr_header, field))

uint32_t buffer_view(uint8_t buffer, uint64_t state);
uint64_t header_load(const wr_atomic64 *word);
void header_store(const wr_atomic64 *word, uint64_t value);
uint64_t header_cas(const wr_atomic64 *word, uint64_t expected, uint64_t value);
uint32_t header_load32(const wr_atomic32 *word);
void header_store32(const wr_atomic32 *word, uint32_t value);

/* A harness WITH_FRAMES supplies this. It runs at the instant that others may read the page. */
void frame_made_valid(uint8_t buffer);

/* ---- locks.c ---- */

uint32_t lock_view(uint8_t buffer, uint64_t word);
uint32_t page_view(uint8_t buffer, uint64_t state);
uint64_t lock_load(const wr_atomic64 *word);
void lock_store(const wr_atomic64 *word, uint64_t value);
uint64_t position_load(uint8_t buffer);
void position_store(uint8_t buffer, uint64_t position);

/* ---- files.c ---- */

uint64_t file_load(const wr_atomic64 *word);
void file_store(const wr_atomic64 *word, uint64_t value);
uint64_t file_cas(const wr_atomic64 *word, uint64_t expected, uint64_t value);
void file_add(const wr_atomic64 *word, uint64_t amount);
uint32_t file_load32(const wr_atomic32 *word);
void file_store32(const wr_atomic32 *word, uint32_t value);

/* Checks what a change of DIRTY owes to the counts of its file. */
void files_note_step(uint8_t buffer, wr_header_word old, wr_header_word new);
void check_files_balance(void);

/* ---- pool.c ---- */

/* What the pool knows of its log. Each fails on any other word. */
uint64_t pool_load(const wr_atomic64 *word);
uint32_t pool_load32(const wr_atomic32 *word);
void pool_store32(const wr_atomic32 *word, uint32_t value);

/* ---- handles.c ---- */

#define IS_OWN(handle) (SLOT_OF(handle) == MY_SLOT)

/* Whether its owner's IO may go into a ring. */
bool is_ringed(uint8_t handle);

uint32_t handle_view(uint8_t handle, uint64_t word);
wr_handle_state state_of(uint8_t handle);
uint64_t handle_load(const wr_atomic64 *word);
void handle_store(const wr_atomic64 *word, uint64_t value);
void listing_store(const wr_atomic64 *word);

bool ref_was_published(uint64_t ref);
bool ref_has_finished(uint64_t ref);

/* ---- blocking.c ---- */

/* For a call that may block, but submits first. */
void check_may_block(blocking kind);

/* For a sleep, a read, a wait in the kernel or a hook. */
void check_blocks_now(blocking kind);

void check_no_wake_owed(void);

/* A local pool has nobody to wake. */
#define WAKE_OWED(cleared, member) ((set)FACT(!WITH_LOCAL && (cleared), ONLY(member)))

/* Whether the call has seen poison or its deadline, and so may give up a wait. */
bool patience_has_ended(void);

/* Whether the word that it touched last will bring it a wake-up. */
bool left_waiters_flag(void);

/* For a sleep or a wait in the kernel. */
void check_time_limit(uint64_t longest_ns);

/* For probes. */
extern uint8_t sleeps;
extern uint8_t wakes;
#define HAS_WOKEN (WITH_LOCAL || wakes > 0)

#endif
