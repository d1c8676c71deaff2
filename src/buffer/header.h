/* A buffer's header, and the only accesses to its state word and its wait reference. */
#ifndef WR_BUFFER_HEADER_H
#define WR_BUFFER_HEADER_H

#include <assert.h>

#include "core/usage.h"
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
    wr_atomic64 version; /* for peeks; raised once a nanosecond, it would last 584 years */
} wr_header;

static_assert(sizeof(wr_header) == WR_CACHE_LINE, "the region has one cache line for a header");

/*@
  requires sound: SOUND && is_header(header);
  assigns LOOKING;
  ensures sound: SOUND && looked{Pre, Here};
  ensures now: page_seen == page_now && (header == WATCHED_HEADER ==> \result == page_now.word);
*/
static inline wr_header_word wr_header_load(const wr_header *header)
{
    /* Acquire: VALID comes with the page's bytes, and TAG_VALID with the tag. */
    return wr_unpack_header(wr_load64_as(state, &header->state, WR_ACQUIRE));
}

/* The word and the reference at one instant: that of the middle load. References never repeat. */
/*@
  requires sound: SOUND && is_header(header) && OUT(ref);
  assigns LOOKING, *ref;
  ensures sound: SOUND && looked{Pre, Here};
  ensures in_between: page_looked(\old(page_now), page_seen, page_held) &&
      page_looked(page_seen, page_now, page_held);
  ensures one_instant: header == WATCHED_HEADER ==>
      \result == page_seen.word && *ref == page_seen.ref;
*/
static inline wr_header_word wr_header_load_with_ref(const wr_header *header, uint64_t *ref)
{
    /*@
      loop invariant retries: SOUND && looked{Pre, Here};
      loop assigns LOOKING, *ref;
    */
    for (;;) {
        /* Acquire: a reference that is not yet published cannot be paired with an older word. */
        *ref = wr_load64_as(ref, &header->ref, WR_ACQUIRE);
        const wr_header_word word = wr_header_load(header);

        if (wr_load64_as(ref, &header->ref, WR_RELAXED) == *ref) {
            return word;
        }
    }
}

/*
 * Stores a step computed from `seen`, and pays any wake-up that it owes. Returns false if the word
 * had changed: load it and decide again. A step that changes nothing took effect at the load.
 */
/*@
  requires sound: THE_AIO && SOUND && is_header(header);
  requires current: header == WATCHED_HEADER && local ==> seen == page_now.word;
  requires guarantee: header == WATCHED_HEADER && next != seen ==>
      may_step(page_now, seen, next, page_held);
  assigns page_now, page_held, WAKING;
  ensures sound: SOUND;
  ensures stored: header == WATCHED_HEADER && \result && next != seen ?
      page_stepped{Pre, Here}(seen, next) : page_kept{Pre, Here};
  ensures no_change: next == seen ==> \result && page_now == \old(page_now);
*/
static inline bool wr_header_commit(const wr_aio *aio, wr_header *header, wr_header_word seen,
                                    wr_header_word next)
{
    const uint64_t before = wr_pack_header(seen);
    const uint64_t after = wr_pack_header(next);

    if (aio->pool.local) {
        wr_store64_as(state, &header->state, after, WR_RELAXED);
        return true;
    }
    /*
     * Release: a page is written before it is VALID, and read before it is unpinned. Acquire: the
     * word may have gone through a whole eviction and come back to the value that was loaded.
     */
    if (after != before &&
        wr_cas64_as(state, &header->state, before, after, WR_ACQ_REL, WR_RELAXED) != before) {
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
    /*@ calls STEPS_PASSED(header); */
    /*@
      loop invariant retries: SOUND && page_kept{LoopEntry, Here};
      loop assigns STEPPING;
    */
    for (;;) {
        const wr_header_word seen = wr_header_load(header);
        const wr_header_step step = step_of(seen);

        if (wr_header_commit(aio, header, seen, step.word)) {
            return step;
        }
    }
}

/* Publish. The caller holds the claim, so nobody else stores the reference. */
/*@
  requires sound: THE_AIO && SOUND && is_header(header) && ref != WR_NO_REF;
  requires claimed: header == WATCHED_HEADER ==> page_held.claimed && !page_held.marked;
  assigns STEPPING;
  ensures sound: SOUND && frozen{Pre, Here};
  ensures published: header != WATCHED_HEADER ? page_kept{Pre, Here} :
      FLAG(PUBLISHED) && page_now.ref == ref &&
      page_held == WITH(WITH(\old(page_held), claimed, (_Bool)0), custody, (_Bool)1);
*/
static inline void wr_header_publish_ref(const wr_aio *aio, wr_header *header, uint64_t ref)
{
    /* Release: pairs with the first load of wr_header_load_with_ref. */
    wr_store64_as(ref, &header->ref, ref, WR_RELEASE);
    (void)wr_header_apply(aio, header, wr_header_publish);
}

/*@
  requires sound: SOUND && is_header(header);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here} && \result.file < FILES;
  ensures if_frozen: header == WATCHED_HEADER &&
      (page_held.pins > 0 || page_held.custody || page_held.chained) ==> \result == page_now.tag;
*/
static inline wr_tag wr_header_tag(const wr_header *header)
{
    const wr_tag tag = {wr_load64_as(block, &header->block, WR_RELAXED),
                        wr_load64_as(epoch, &header->epoch, WR_RELAXED),
                        wr_load32_as(file, &header->file, WR_RELAXED)};

    return tag;
}

/* Comes before the frame's bytes or its tag can change: RaiseVersions, in spec/Peeking.tla. */
/*@
  requires a_header: SOUND && is_header(header);
  requires its_alone: header == WATCHED_HEADER ==> may_raise_version;
  assigns \nothing;
  ensures by_one: CALLED(wr_store_version,
        word == &OWN(header)->version && value == (uint64_t)(ANSWER(wr_load_version) + 1));
  ensures before_the_change: CALLED(wr_fence, order == WR_RELEASE && CALLED(wr_store_version));
*/
static inline void wr_header_raise_version(wr_header *header)
{
    const uint64_t version = wr_load64_as(version, &header->version, WR_RELAXED);

    /* Release: a peek that begins with this version finds the lock taken, or the page evicted. */
    wr_store64_as(version, &header->version, version + 1, WR_RELEASE);
    /* Release: a peek that reads any of the change finds this version afterwards. */
    wr_fence(WR_RELEASE);
}

/* Whether each of these flags is set. */
static inline bool wr_has_flags(uint32_t flags, uint32_t wanted)
{
    return (flags & wanted) == wanted;
}

/* Whether a reader that has just found the page may have it. */
static inline bool wr_is_readable(uint32_t flags)
{
    return (flags & WR_FLAG_VALID) != 0 && (flags & WR_FLAG_OUTDATED) == 0 &&
           (flags & WR_SPOILT) == 0;
}

/* And one more use of it would tell replacement nothing. */
static inline bool wr_is_hot_and_readable(uint32_t flags)
{
    return wr_is_readable(flags) && (flags & WR_USAGE_3) != 0 && (flags & WR_PREFETCHED) == 0;
}

/* Of whichever epoch. */
/*@
  requires sound: SOUND && is_header(header);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here} && (\result ==> file < FILES);
  ensures if_frozen: header == WATCHED_HEADER && page_held.pins > 0 ==>
      (\result <==> page_now.tag.file == file && page_now.tag.block == block);
*/
static inline bool wr_header_holds(const wr_header *header, wr_file file, wr_block block)
{
    /* Acquire, twice: whoever finds a page gone, without a pin, sees its last write counted. */
    return wr_load64_as(block, &header->block, WR_ACQUIRE) == block &&
           wr_load32_as(file, &header->file, WR_ACQUIRE) == file;
}

static inline bool wr_header_has_tag(const wr_header *header, wr_tag tag)
{
    const wr_tag own = wr_header_tag(header);

    return own.block == tag.block && own.epoch == tag.epoch && own.file == tag.file;
}

#endif
