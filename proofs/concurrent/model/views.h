/* The facts of Interference.tla as bits, and the predicates that are generated from its tables. */
#ifndef WR_PROOFS_VIEWS_H
#define WR_PROOFS_VIEWS_H

#include "core/packing.h"

enum buffer_view {
    BUFFER_TAG_VALID = WR_FLAG_TAG_VALID,
    BUFFER_VALID = WR_FLAG_VALID,
    BUFFER_DIRTY = WR_FLAG_DIRTY,
    BUFFER_IN_PROGRESS = WR_FLAG_IN_PROGRESS,
    BUFFER_ERROR = WR_FLAG_ERROR,
    BUFFER_PUBLISHED = WR_FLAG_PUBLISHED,
    BUFFER_WAITERS = WR_FLAG_WAITERS,
    BUFFER_OUTDATED = WR_FLAG_OUTDATED,
    BUFFER_FLAGS = BUFFER_TAG_VALID | BUFFER_VALID | BUFFER_DIRTY | BUFFER_IN_PROGRESS |
                   BUFFER_ERROR | BUFFER_PUBLISHED | BUFFER_WAITERS | BUFFER_OUTDATED,
    BUFFER_PINNED = 1 << 16,
    BUFFER_CLAIMED = 1 << 17,
    BUFFER_CUSTODY = 1 << 18,
    BUFFER_COUNTED = 1 << 19,
    BUFFER_SHARED = 1 << 20,
    BUFFER_ANY_PIN = 1 << 21,
    BUFFER_MANY_PINS = 1 << 22,
    BUFFER_ALL_PINS = 1 << 23
};

enum buffer_change {
    BUFFER_SAME_TAG = 1 << 0,
    BUFFER_SAME_REF = 1 << 1,
    BUFFER_SAME_PINS = 1 << 2,
    BUFFER_PIN_MORE = 1 << 3,
    BUFFER_PIN_LESS = 1 << 4,
    BUFFER_SAME_OWN = 1 << 5,
    BUFFER_OWN_MORE = 1 << 6,
    BUFFER_OWN_LESS = 1 << 7
};

enum handle_view {
    HANDLE_IS_IDLE = 1 << WR_HANDLE_IDLE,
    HANDLE_IS_HANDED_OUT = 1 << WR_HANDLE_HANDED_OUT,
    HANDLE_IS_DEFINED = 1 << WR_HANDLE_DEFINED,
    HANDLE_IS_STAGED = 1 << WR_HANDLE_STAGED,
    HANDLE_IS_SUBMITTED = 1 << WR_HANDLE_SUBMITTED,
    HANDLE_IS_COMPLETED_IO = 1 << WR_HANDLE_COMPLETED_IO,
    HANDLE_IS_COMPLETED_SHARED = 1 << WR_HANDLE_COMPLETED_SHARED,
    HANDLE_IN_RING = 1 << 16,
    HANDLE_WAITERS = 1 << 17,
    HANDLE_OWN = 1 << 18,
    HANDLE_CUSTODY = 1 << 19,
    HANDLE_REAPING = 1 << 20,
    HANDLE_RINGED = 1 << 21
};

enum handle_change {
    HANDLE_SAME_GENERATION = 1 << 0,
    HANDLE_NEXT_GENERATION = 1 << 1,
    HANDLE_NO_EARLIER = 1 << 2
};

/* The first two are the bits of the lock's word. */
enum ring_view {
    RING_HELD = 1 << 0,
    RING_WAITERS = 1 << 1,
    RING_MINE = 1 << 2
};

enum lock_view {
    LOCK_EXCLUSIVE = 1 << 0,
    LOCK_WAITERS = 1 << 1,
    LOCK_SHARES = 1 << 2,
    LOCK_OWNS = 1 << 3,
    LOCK_ANY_SHARER = 1 << 4,
    LOCK_MANY_SHARERS = 1 << 5,
    LOCK_ALL_SHARERS = 1 << 6,
    LOCK_RESERVED = 1 << 7,
    LOCK_DRAINING = 1 << 8,
    LOCK_RESERVES = 1 << 9
};

enum lock_change {
    LOCK_SAME_SHARERS = 1 << 0,
    LOCK_SHARER_MORE = 1 << 1,
    LOCK_SHARER_LESS = 1 << 2
};

enum page_view {
    PAGE_VALID = WR_FLAG_VALID,
    PAGE_DIRTY = WR_FLAG_DIRTY,
    PAGE_IN_PROGRESS = WR_FLAG_IN_PROGRESS,
    PAGE_FLAGS = PAGE_VALID | PAGE_DIRTY | PAGE_IN_PROGRESS,
    PAGE_LOCKED = 1 << 16,
    PAGE_ALONE = 1 << 17,
    PAGE_IO = 1 << 18
};

enum page_change {
    PAGE_SAME_POSITION = 1 << 0
};

bool buffer_ok(uint32_t view);
bool buffer_may_retag(uint32_t view);
bool buffer_may_set_ref(uint32_t view);
bool buffer_rely(uint32_t before, uint32_t after, uint32_t change);
bool buffer_guarantee(uint32_t before, uint32_t after, uint32_t change);

bool handle_ok(uint32_t view);
bool handle_rely(uint32_t before, uint32_t after, uint32_t change);
bool handle_guarantee(uint32_t before, uint32_t after, uint32_t change);

bool ring_ok(uint32_t view);
bool ring_rely(uint32_t before, uint32_t after, uint32_t change);
bool ring_guarantee(uint32_t before, uint32_t after, uint32_t change);

bool lock_ok(uint32_t view);
bool lock_rely(uint32_t before, uint32_t after, uint32_t change);
bool lock_guarantee(uint32_t before, uint32_t after, uint32_t change);

bool page_ok(uint32_t view);
bool page_may_set_position(uint32_t view);
bool page_rely(uint32_t before, uint32_t after, uint32_t change);
bool page_guarantee(uint32_t before, uint32_t after, uint32_t change);

#endif
