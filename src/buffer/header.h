/* A buffer's header, and the only accesses to its state word and its wait reference. */
#ifndef WR_BUFFER_HEADER_H
#define WR_BUFFER_HEADER_H

#include <assert.h>

#include "pool/backend.h"

typedef struct wr_tag {
    wr_block block;
    uint64_t epoch; /* the file's, when the block was asked for */
    wr_file file;
} wr_tag;

/* One cache line, in the region. */
typedef struct WR_CACHE_ALIGNED wr_header {
    wr_atomic64 state;
    /* The tag. It means something only under TAG_VALID, and a pin freezes it. */
    wr_atomic64 block;
    wr_atomic64 epoch;
    wr_atomic32 file;
    wr_atomic32 next;          /* in the page table's chain: a buffer plus one, or 0 */
    wr_atomic64 ref;           /* means something only under PUBLISHED */
    wr_atomic32 host_claimant; /* the slot, plus one, whose host has claimed the buffer */
    uint16_t missing;          /* bytes of a VALID page that lay past the end of its file */
    uint16_t failures;         /* of reads, ever; written only under a claim */
    wr_atomic64 content_lock;
    wr_atomic64 log_position; /* raised under the exclusive lock; without a lock, only a hint */
} wr_header;

static_assert(sizeof(wr_header) == WR_CACHE_LINE, "the region has one cache line for a header");

static inline wr_header_word wr_header_load(const wr_header *header)
{
    /* Acquire: VALID comes with the page's bytes, and TAG_VALID with the tag. */
    return wr_unpack_header(wr_load64(&header->state, WR_ACQUIRE));
}

/* The word and the reference at one instant: that of the middle load. References never repeat. */
static inline wr_header_word wr_header_load_with_ref(const wr_header *header, uint64_t *ref)
{
    for (;;) {
        /* Acquire: a reference that is not yet published cannot be paired with an older word. */
        *ref = wr_load64(&header->ref, WR_ACQUIRE);
        const wr_header_word word = wr_header_load(header);

        if (wr_load64(&header->ref, WR_RELAXED) == *ref) {
            return word;
        }
    }
}

/*
 * Stores a step computed from `seen`, and pays any wake-up that it owes. Returns false if the word
 * had changed: load it and decide again. A step that changes nothing took effect at the load.
 */
static inline bool wr_header_commit(const wr_aio *aio, wr_header *header, wr_header_word seen,
                                    wr_header_word next)
{
    const uint64_t before = wr_pack_header(seen);
    const uint64_t after = wr_pack_header(next);

    if (aio->pool.local) {
        wr_store64(&header->state, after, WR_RELAXED);
        return true;
    }
    /*
     * Release: a page is written before it is VALID, and read before it is unpinned. Acquire: the
     * word may have gone through a whole eviction and come back to the value that was loaded.
     */
    if (after != before &&
        wr_cas64(&header->state, before, after, WR_ACQ_REL, WR_RELAXED) != before) {
        return false;
    }
    if ((seen.flags & ~next.flags & WR_FLAG_WAITERS) != 0) {
        wr_wake_waiters(&header->state, aio->pool.events);
    }
    return true;
}

static inline wr_header_step wr_header_apply(const wr_aio *aio, wr_header *header,
                                             wr_header_step (*step_of)(wr_header_word))
{
    for (;;) {
        const wr_header_word seen = wr_header_load(header);
        const wr_header_step step = step_of(seen);

        if (wr_header_commit(aio, header, seen, step.word)) {
            return step;
        }
    }
}

/* Publish. The caller holds the claim, so nobody else stores the reference. */
static inline void wr_header_publish_ref(const wr_aio *aio, wr_header *header, uint64_t ref)
{
    /* Release: pairs with the first load of wr_header_load_with_ref. */
    wr_store64(&header->ref, ref, WR_RELEASE);
    (void)wr_header_apply(aio, header, wr_header_publish);
}

static inline wr_tag wr_header_tag(const wr_header *header)
{
    const wr_tag tag = {wr_load64(&header->block, WR_RELAXED),
                        wr_load64(&header->epoch, WR_RELAXED),
                        wr_load32(&header->file, WR_RELAXED)};

    return tag;
}

/* Whether each of these flags is set. */
static inline bool wr_has_flags(uint32_t flags, uint32_t wanted)
{
    return (flags & wanted) == wanted;
}

/* Of whichever epoch. */
static inline bool wr_header_holds(const wr_header *header, wr_file file, wr_block block)
{
    /* Acquire, twice: whoever finds a page gone, without a pin, sees its last write counted. */
    return wr_load64(&header->block, WR_ACQUIRE) == block &&
           wr_load32(&header->file, WR_ACQUIRE) == file;
}

static inline bool wr_header_has_tag(const wr_header *header, wr_tag tag)
{
    const wr_tag own = wr_header_tag(header);

    return own.block == tag.block && own.epoch == tag.epoch && own.file == tag.file;
}

#endif
