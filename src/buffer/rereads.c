#include "buffer/rereads.h"

#include "buffer/page_table.h"

/* The pool is rereading until so many samples in a row are of new blocks. */
enum {
    NEW_SAMPLES_OF_A_SCAN = 4
};

/*@
  requires a_place: pool == &the_pool && place < WR_MISSES_REMEMBERED;
  assigns \nothing;
  ensures remembered:
      CALLED(wr_store32, word == &the_pool.recent_misses[OWN(place)] && value == OWN(mark));
  ensures judged: steady ==> CALLED(wr_store32, word == &the_pool.rereading && value ==
        (value32_at(&the_pool.recent_misses[OWN(place)]) == OWN(mark) ? NEW_SAMPLES_OF_A_SCAN :
          \max(value32_at(&the_pool.rereading) - 1, 0)));
*/
static void note_sample(wr_pool *pool, uint32_t place, uint32_t mark)
{
    const bool again = wr_load32(&pool->recent_misses[place], WR_RELAXED) == mark;
    const uint32_t left = wr_load32(&pool->rereading, WR_RELAXED);

    wr_store32(&pool->recent_misses[place], mark, WR_RELAXED);
    wr_store32(&pool->rereading, again ? NEW_SAMPLES_OF_A_SCAN : left - (left != 0), WR_RELAXED);
}

void wr_note_miss(wr_backend *backend, wr_tag tag)
{
    const uint64_t hash = wr_hash_of(tag);
    const uint64_t place = hash / 0x100000000ULL * (2ULL * backend->blocks) / 0x100000000ULL;

    if (place < WR_MISSES_REMEMBERED) {
        /* A place that has not been used holds 0. */
        note_sample(backend->pool, (uint32_t)place, (uint32_t)hash | 1);
    }
}
