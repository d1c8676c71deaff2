/* A small pool, the one backend that runs in it, and a ghost record of what that backend holds. */
#ifndef WR_PROOFS_WORLD_H
#define WR_PROOFS_WORLD_H

#include <stddef.h>

#include "../../cbmc/harness.h"
#include "buffer/backend.h"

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
#ifndef WITH_RINGS
#define WITH_RINGS 0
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

enum {
    SLOTS = 2,
    MY_SLOT = 1,
    HANDLES = SLOTS * DEPTH,
    BLOCK_SIZE = 4
};
enum {
    BUCKETS = 2,
    FILES = 2,
    MOST_ERRNO = 4096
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

/* A tag has one bit each of block, epoch and file. */
enum {
    TAG_BLOCK = 1,
    TAG_EPOCH = 2,
    TAG_FILE = 4,
    TAGS = 8
};

/* Each word as it was when this backend last touched it. */
typedef struct shared_words {
    uint64_t state[BUFFERS];
    uint8_t ref[BUFFERS]; /* above the aio layer a reference is only copied and compared */
    uint8_t tag[BUFFERS];
    uint64_t handle[HANDLES];
    uint8_t ring[SLOTS];
    uint8_t epoch[FILES];
    uint64_t counts[WR_COUNTER_KINDS];
} shared_words;

typedef enum blocking {
    BLOCKS_NEVER,
    BLOCKS_ON_IO,    /* or runs a hook */
    BLOCKS_ON_CLAIMS /* or on IO */
} blocking;

typedef struct holdings {
    uint8_t pins[BUFFERS];
    set claims;         /* not yet published */
    set host_claims;    /* those of them that are marked as the host's */
    set buffer_custody; /* published for an IO that is in this backend's custody */
    set handle_custody;
    set rings;
    bool defined; /* the handle that is handed out */
    blocking may_block;

    set buffer_wakes; /* owed */
    set handle_wakes;
    set ring_wakes;

    /* What it learnt, and so may act on. */
    uint64_t seen_state[BUFFERS];
    uint8_t seen_ref[BUFFERS];    /* in force at that instant, or 0 */
    const wr_atomic64 *last_word; /* the last one that can be slept on */
    uint64_t last_value;
} holdings;

extern shared_words shared;
extern holdings me;

extern wr_backend backend;
extern wr_pool pool;
extern wr_header headers[BUFFERS];
extern char pages[BUFFERS * BLOCK_SIZE];
extern wr_atomic32 buckets[BUCKETS];
extern wr_atomic64 epochs[FILES];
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
#define FIELD_OF(address, array) ((uint16_t)__CPROVER_POINTER_OFFSET(address) % sizeof((array)[0]))
uint8_t element_of(const void *address, uint16_t element_size, size_t array_size);

/* ---- headers.c ---- */

#define FLAGS_OF(state) (wr_unpack_header(state).flags)

uint32_t buffer_view(uint8_t buffer, uint64_t state);
uint64_t header_load(const wr_atomic64 *word);
void header_store(const wr_atomic64 *word, uint64_t value);
uint64_t header_cas(const wr_atomic64 *word, uint64_t expected, uint64_t value);
uint32_t header_load32(const wr_atomic32 *word);
void header_store32(const wr_atomic32 *word, uint32_t value);

/* A harness WITH_FRAMES supplies this. It runs at the instant that others may read the page. */
void frame_made_valid(uint8_t buffer);

/* ---- handles.c ---- */

#define IS_OWN(handle) ((handle) / DEPTH == MY_SLOT)

uint32_t handle_view(uint8_t handle, uint64_t word);
wr_handle_state state_of(uint8_t handle);
uint64_t handle_load(const wr_atomic64 *word);
void handle_store(const wr_atomic64 *word, uint64_t value);

/* Takes custody or gives it up, and says whether that is a step of the guarantee. */
bool move_custody(uint8_t handle, bool custody);

bool ref_was_published(uint64_t ref);
bool ref_has_finished(uint64_t ref);

uint32_t ring_view(uint8_t ring, uint8_t word);
uint64_t ring_load(const wr_atomic64 *word);
void ring_store(const wr_atomic64 *word, uint64_t value);

/* ---- blocking.c ---- */

/* For a call that may block, but submits first. */
void check_may_block(blocking kind);

/* For a sleep, a read, a wait in the kernel or a hook. */
void check_blocks_now(blocking kind);

void check_no_wake_owed(void);

/* For probes. */
extern uint8_t sleeps;
extern uint8_t wakes;

#endif
