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
  ensures sampled: CALLED(note_sample) <==> ANSWER(place_of) < WR_MISSES_REMEMBERED;
*/
void wr_note_miss(wr_backend *backend, wr_tag tag);

/*
 * A page that was not hot has been used again. While the clock makes room for such pages they are
 * not missed, so this keeps a pool rereading. It never starts that: it shows no want of room.
 */
/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures only_prolongs: CALLED(wr_store32) <==>
      0 < ANSWER(wr_load32) < 32 && ANSWER(place_of) < WR_MISSES_REMEMBERED;
  ensures by_two: CALLED(wr_store32) ==>
      CALLED(wr_store32, word == &the_pool.rereading && value == ANSWER(wr_load32) + 2);
*/
void wr_note_cold_hit(wr_backend *backend, wr_tag tag);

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
