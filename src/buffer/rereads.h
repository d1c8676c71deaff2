/*
 * Whether the pool is reading blocks again that it had not long ago. It remembers a sample of its
 * misses, chosen by their hashes, for about twice as many misses as it has frames. This is only a
 * hint to the clock, so nothing here is ordered, and an update may be lost.
 */
#ifndef WR_BUFFER_REREADS_H
#define WR_BUFFER_REREADS_H

#include "buffer/header.h"

/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures sampled: CALLED(note_sample) <==> (uint64_t)(ANSWER(wr_hash_of) / 0x100000000 *
        (2 * BLOCKS)) / 0x100000000 < WR_MISSES_REMEMBERED;
*/
void wr_note_miss(wr_backend *backend, wr_tag tag);

/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures exact: steady ==> (\result <==> value32_at(&the_pool.rereading) != 0);
*/
static inline bool wr_is_rereading(const wr_backend *backend)
{
    return wr_load32(&backend->pool->rereading, WR_RELAXED) != 0;
}

#endif
