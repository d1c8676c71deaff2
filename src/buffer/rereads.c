#include "buffer/rereads.h"

#include "buffer/page_table.h"

/* The pool is rereading while it has credit, and each sampled miss of a new block costs one. */
enum {
    CREDIT_FOR_A_REREAD = 4,
    CREDIT_FOR_A_COLD_HIT = 2,
    MOST_CREDIT = 32
};

/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures spread: \result == (uint64_t)(hash / 0x100000000 * (2 * BLOCKS)) / 0x100000000;
*/
static uint64_t place_of(const wr_backend *backend, uint64_t hash)
{
    return hash / 0x100000000ULL * (2ULL * backend->blocks) / 0x100000000ULL;
}

/*@
  requires a_place: pool == &the_pool && place < WR_MISSES_REMEMBERED;
  assigns \nothing;
  ensures remembered:
      CALLED(wr_store32, word == &the_pool.recent_misses[OWN(place)] && value == OWN(mark));
  ensures judged: steady ==> CALLED(wr_store32, word == &the_pool.rereading && value ==
        (value32_at(&the_pool.recent_misses[OWN(place)]) == OWN(mark) ?
          \max(value32_at(&the_pool.rereading), CREDIT_FOR_A_REREAD) :
          \max(value32_at(&the_pool.rereading) - 1, 0)));
*/
static void note_sample(wr_pool *pool, uint32_t place, uint32_t mark)
{
    const bool again = wr_load32(&pool->recent_misses[place], WR_RELAXED) == mark;
    const uint32_t credit = wr_load32(&pool->rereading, WR_RELAXED);
    const uint32_t renewed = credit > CREDIT_FOR_A_REREAD ? credit : (uint32_t)CREDIT_FOR_A_REREAD;

    wr_store32(&pool->recent_misses[place], mark, WR_RELAXED);
    wr_store32(&pool->rereading, again ? renewed : credit - (credit != 0), WR_RELAXED);
}

void wr_note_miss(wr_backend *backend, wr_tag tag)
{
    const uint64_t hash = wr_hash_of(tag);
    const uint64_t place = place_of(backend, hash);

    if (place < WR_MISSES_REMEMBERED) {
        /* A place that has not been used holds 0. */
        note_sample(backend->pool, (uint32_t)place, (uint32_t)hash | 1);
    }
}

WR_OFF_PATH void wr_note_cold_hit(wr_backend *backend, wr_tag tag)
{
    const uint32_t credit = wr_load32(&backend->pool->rereading, WR_RELAXED);

    if (credit != 0 && credit < MOST_CREDIT &&
        place_of(backend, wr_hash_of(tag)) < WR_MISSES_REMEMBERED) {
        wr_store32(&backend->pool->rereading, credit + CREDIT_FOR_A_COLD_HIT, WR_RELAXED);
    }
}
