#include "buffer/dirty.h"

#include "pool/files.h"
#include "pool/segments.h"

static wr_atomic64 *group_of(const wr_pool *pool, wr_buffer buffer)
{
    return (wr_atomic64 *)wr_pool_at(pool, pool->layout.dirty_groups) + buffer / WR_GROUP_FRAMES;
}

static wr_atomic64 *area_of(const wr_pool *pool, wr_buffer buffer)
{
    return (wr_atomic64 *)wr_pool_at(pool, pool->layout.dirty_areas) + buffer / WR_AREA_FRAMES;
}

static void add_to_count(const wr_backend *backend, wr_atomic64 *count, uint64_t amount)
{
    if (backend->aio.pool.local) {
        (void)wr_aio_add(&backend->aio, count, amount);
    } else {
        /* Release: a checkpoint that passes a page over sees its write counted, as if by its flag.
         */
        (void)wr_fetch_add64(count, amount, WR_RELEASE);
    }
}

/* A count that is the only one of its kind would save nothing. */
/*@
  requires in_the_pool: THE_BACKEND && attached && buffer < BLOCKS;
  assigns \nothing;
  ensures both:
      ADDS(&the_dirty_groups[buffer / WR_GROUP_FRAMES], BLOCKS > WR_GROUP_FRAMES ? amount : 0) &&
      ADDS(&the_dirty_areas[buffer / WR_AREA_FRAMES], BLOCKS > WR_AREA_FRAMES ? amount : 0);
*/
static void add_to_counts(const wr_backend *backend, wr_buffer buffer, uint64_t amount)
{
    if (backend->blocks > WR_GROUP_FRAMES) {
        add_to_count(backend, group_of(backend->pool, buffer), amount);
    }
    if (backend->blocks > WR_AREA_FRAMES) {
        add_to_count(backend, area_of(backend->pool, buffer), amount);
    }
}

void wr_count_dirty(wr_backend *backend, wr_buffer buffer)
{
    backend->dirty_notes[buffer].first_position = 0;
    add_to_counts(backend, buffer, 1);
}

void wr_uncount_dirty(const wr_backend *backend, wr_buffer buffer)
{
    add_to_counts(backend, buffer, UINT64_MAX);
}

static bool counts_none(const wr_atomic64 *count)
{
    /* Acquire: pairs with add_to_count. */
    return wr_load64(count, WR_ACQUIRE) == 0;
}

wr_buffer wr_next_maybe_dirty(const wr_backend *backend, wr_buffer buffer)
{
    /*@
      loop invariant buffer == \at(buffer, Pre) || (\at(buffer, Pre) < \min(buffer, BLOCKS) &&
            \at(buffer, Pre) % WR_GROUP_FRAMES == 0 && buffer % WR_GROUP_FRAMES == 0);
      loop invariant passes_no_dirty_page: all_clean(\at(buffer, Pre), buffer);
      loop assigns buffer;
      loop variant BLOCKS - buffer;
    */
    while (buffer % WR_GROUP_FRAMES == 0 && buffer < backend->blocks &&
           backend->blocks > WR_GROUP_FRAMES) {
        if (buffer % WR_AREA_FRAMES == 0 && backend->blocks > WR_AREA_FRAMES &&
            counts_none(area_of(backend->pool, buffer))) {
            buffer += WR_AREA_FRAMES;
        } else if (counts_none(group_of(backend->pool, buffer))) {
            buffer += WR_GROUP_FRAMES;
        } else {
            break;
        }
    }
    return buffer;
}

void wr_note_position(wr_backend *backend, wr_buffer buffer, wr_log_position position)
{
    wr_log_position *first = &backend->dirty_notes[buffer].first_position;

    *first = *first == 0 ? position : wr_min(position, *first);
}

void wr_count_written(const wr_backend *backend, wr_buffer buffer, uint32_t pages)
{
    const wr_file file = wr_header_tag(&backend->headers[buffer]).file;

    if (pages != 0) {
        wr_note_segment_written(backend, file, backend->dirty_notes[buffer].segment);
    }
    wr_note_cleaned(backend, file, pages);
}
