/*
 * The page table: chains of headers that hang from an array of buckets. A chain changes only under
 * its bucket's lock, a leaf lock, but may be walked without it. A buffer can linger in a chain
 * after its eviction, so what counts is TAG_VALID.
 */
#ifndef WR_BUFFER_PAGE_TABLE_H
#define WR_BUFFER_PAGE_TABLE_H

#include "buffer/header.h"
#include "core/home.h"
#include "pool/leaf_lock.h"

/* Fibonacci hashing: in the top bits, a file's consecutive blocks hardly ever collide. */
/*@
  assigns \nothing;
  ensures fibonacci: \let key = (uint64_t)(tag.block +
        (uint64_t)((uint64_t)((uint64_t)(tag.epoch << 24) ^ tag.file) * 0xD6E8FEB86659FD93));
      \result == (uint64_t)(key * 0x9E3779B97F4A7C15);
*/
static inline uint64_t wr_hash_of(wr_tag tag)
{
    const uint64_t key = tag.block + (tag.epoch << 24 ^ tag.file) * 0xD6E8FEB86659FD93ULL;

    return key * 0x9E3779B97F4A7C15ULL;
}

/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures in_the_table: is_bucket(\result);
  ensures top_bits: \result == &the_buckets[ANSWER(wr_hash_of) >> (uint32_t)(64 - BUCKET_BITS)];
*/
static inline wr_atomic32 *wr_bucket_of(const wr_backend *backend, wr_tag tag)
{
    return &backend->buckets[wr_hash_of(tag) >> (64 - backend->bucket_bits)];
}

/* Where the block is likeliest to be: see core/home.h. */
/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures in_the_pool: \result < BLOCKS;
  ensures of_that_file: CALLED(wr_first_home, file == OWN(file));
  ensures of_that_block: \result == ANSWER(wr_home_after) &&
      CALLED(wr_home_after, block == OWN(block) && first == ANSWER(wr_first_home));
*/
static inline wr_buffer wr_home_of(const wr_backend *backend, wr_file file, wr_block block)
{
    return wr_home_after(backend->blocks, wr_first_home(backend->blocks, file), block);
}

/* A link is a buffer plus one, so that 0 ends a chain and turns into WR_NO_BUFFER. */
/*@
  requires sized && is_bucket(bucket);
  assigns \nothing;
  ensures in_the_pool: BUFFER_OR_NONE(\result);
  ensures exact: bucket == watched_leaf && leaf_held ==>
      (uint32_t)(\result + 1) == link_in(leaf_now);
*/
static inline wr_buffer wr_chain_first(const wr_atomic32 *bucket)
{
    return (wr_load32_as(leaf, bucket, WR_RELAXED) & ~WR_LEAF_LOCKED) - 1;
}

/*@
  requires sized && is_header(header);
  assigns \nothing;
  ensures in_the_pool: BUFFER_OR_NONE(\result);
  ensures exact: steady ==> (uint32_t)(\result + 1) == value32_at(&header->next);
*/
static inline wr_buffer wr_chain_next(const wr_header *header)
{
    return wr_load32_as(link, &header->next, WR_RELAXED) - 1;
}

/* Takes no lock, so it may miss, or name a buffer that is being retagged. */
/*@
  requires sound: THE_BACKEND && SOUND && is_bucket(bucket);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here} && BUFFER_OR_NONE(\result);
  ensures right_if_pinned: \result == watched < BLOCKS && page_held.pins > 0 ==>
      page_now.tag == tag;
  ensures to_the_end_of_a_short_chain: \result == WR_NO_BUFFER ==>
      CALLS(wr_chain_next) == LONGEST_GLANCE || WALKED_TO == WR_NO_BUFFER;
*/
wr_buffer wr_table_glance(const wr_backend *backend, const wr_atomic32 *bucket, wr_tag tag);

/* Under the bucket's lock: gives an evicted buffer its tag, and puts it first in the chain. */
/*@
  requires locked:
      THE_BACKEND && SOUND && is_bucket(bucket) && holds_leaf(bucket) && tag.file < FILES;
  requires a_victim: buffer < BLOCKS && (buffer == watched ==> EMPTIED && !page_held.chained);
  assigns page_now, SPINNING;
  ensures sound: SOUND && leaf_held == \old(leaf_held);
  ensures tagged: buffer == watched ? page_now.tag == tag && !FLAG(TAG_VALID) : looked{Pre, Here};
  ensures first: bucket == watched_leaf ==> link_in(leaf_now) == buffer + 1;
  ensures peeks_are_told_first: CALLED(wr_header_raise_version,
        header == &the_headers[OWN(buffer)] && !CALLED(wr_store_block) && !CALLED(wr_store_file) &&
        !CALLED(wr_store_epoch));
  ensures before_the_rest: GIVEN(wr_store_link, value) == (uint32_t)(ANSWER(wr_chain_first) + 1);
*/
void wr_table_link(wr_backend *backend, wr_atomic32 *bucket, wr_buffer buffer, wr_tag tag);

/* Takes a buffer that the caller has just evicted out of its old chain, if it can get that lock. */
/*@
  requires sound: THE_BACKEND && SOUND && is_call(call) && buffer < BLOCKS && !leaf_held;
  assigns page_now, SPINNING, WAKING;
  ensures sound: SOUND && looked{Pre, Here} && !leaf_held;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures bypassed: \result && steady ==> (ANSWER(wr_chain_first) == buffer ?
        CALLED(wr_store_leaf, link_in(value) == value32_at(&the_headers[OWN(buffer)].next)) :
        CALLED(wr_store_link, value32_at(word) == OWN(buffer) + 1 &&
          value == value32_at(&the_headers[OWN(buffer)].next)) ||
        ANSWER(wr_chain_first) == WR_NO_BUFFER || ANSWER(wr_chain_next) == WR_NO_BUFFER);
*/
bool wr_table_unlink(wr_backend *backend, const wr_call *call, wr_buffer buffer);

#endif
