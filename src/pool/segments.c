#include "pool/segments.h"

#include "pool/files.h"

static wr_segment *segment_table(const wr_pool *pool)
{
    return (wr_segment *)wr_pool_at(pool, pool->layout.segments);
}

wr_segment *wr_next_segment(const wr_backend *backend, wr_file file, const wr_segment *segment)
{
    const wr_file_state *state = &backend->files[file];
    /* Acquire: pairs with add_segment. */
    const uint32_t link =
        segment == &state->rest ? wr_load32(&state->first_segment, WR_ACQUIRE) : segment->next;

    return link != 0 ? &segment_table(backend->pool)[link - 1] : NULL;
}

static void clear_segment(wr_segment *segment, uint64_t key)
{
    wr_set_span(&segment->blocks, WR_NO_BLOCK, 0);
    wr_store64(&segment->writes, 0, WR_RELAXED);
    wr_store64(&segment->inherited, 0, WR_RELAXED);
    wr_store64(&segment->writes_synced, 0, WR_RELAXED);
    wr_store64(&segment->ever_synced, 0, WR_RELAXED);
    wr_store64(&segment->key, key, WR_RELAXED);
}

static wr_segment *add_segment(wr_backend *backend, wr_file_state *state, uint64_t key)
{
    const uint64_t index = wr_aio_add(&backend->aio, &backend->pool->segments_used, 1);

    if (index >= (uint64_t)backend->max_files + WR_SPARE_SEGMENTS) {
        return &state->rest;
    }
    wr_segment *fresh = &segment_table(backend->pool)[index];
    const uint32_t link = (uint32_t)index + 1;

    clear_segment(fresh, key);
    for (;;) {
        const uint32_t first = wr_load32(&state->first_segment, WR_RELAXED);

        fresh->next = first;
        if (backend->aio.pool.local) {
            wr_store32(&state->first_segment, link, WR_RELAXED);
            return fresh;
        }
        /* Release: whoever finds the entry finds it filled in. */
        if (wr_cas32(&state->first_segment, first, link, WR_RELEASE, WR_RELAXED) == first) {
            return fresh;
        }
    }
}

static bool take_vacant(const wr_aio *aio, wr_segment *segment, uint64_t key)
{
    if (aio->pool.local) {
        wr_store64(&segment->key, key, WR_RELAXED);
        return true;
    }
    return wr_cas64(&segment->key, 0, key, WR_RELAXED, WR_RELAXED) == 0;
}

static wr_segment *find_segment(wr_backend *backend, wr_file file, uint64_t key)
{
    for (wr_segment *segment = wr_next_segment(backend, file, &backend->files[file].rest);
         segment != NULL; segment = wr_next_segment(backend, file, segment)) {
        const uint64_t found = wr_load64(&segment->key, WR_RELAXED);

        if (found == key || (found == 0 && take_vacant(&backend->aio, segment, key))) {
            return segment;
        }
    }
    return add_segment(backend, &backend->files[file], key);
}

wr_segment *wr_segment_of(wr_backend *backend, wr_file file, wr_descriptor *descriptor,
                          wr_block block)
{
    if (descriptor != NULL && descriptor->segment == NULL) {
        descriptor->segment =
            find_segment(backend, file, wr_segment_key(descriptor->facts.identity, descriptor->fd));
    }
    wr_segment *segment = descriptor != NULL ? descriptor->segment : &backend->files[file].rest;

    wr_widen_span(&backend->aio, &segment->blocks, block, block);
    return segment;
}

void wr_note_segment_written(const wr_backend *backend, uint64_t offset)
{
    wr_segment *segment = (wr_segment *)wr_pool_at(backend->pool, offset);

    (void)wr_aio_add(&backend->aio, &segment->writes, 1);
}

void wr_note_segment_inherited(wr_backend *backend, wr_file file, wr_segment *segment)
{
    wr_note_file_in_use(backend, file);
    wr_store64(&segment->inherited, 1, WR_RELAXED);
}

bool wr_segment_has_inheritance(const wr_file_state *state, const wr_segment *segment)
{
    if (wr_load64(&segment->inherited, WR_RELAXED) == 0) {
        return false;
    }
    return segment != &state->rest
               ? wr_load64(&segment->ever_synced, WR_RELAXED) == 0
               : wr_span_start(&segment->blocks) < wr_span_start(&state->rest_synced) ||
                     wr_span_end(&segment->blocks) > wr_span_end(&state->rest_synced);
}

void wr_truncate_segments(wr_backend *backend, wr_file file, wr_block blocks)
{
    for (wr_segment *segment = &backend->files[file].rest; segment != NULL;
         segment = wr_next_segment(backend, file, segment)) {
        if (wr_span_end(&segment->blocks) > blocks) {
            wr_store64(&segment->blocks.end, blocks, WR_RELAXED);
        }
    }
}

void wr_forget_segments(wr_backend *backend, wr_file file)
{
    for (wr_segment *segment = &backend->files[file].rest; segment != NULL;
         segment = wr_next_segment(backend, file, segment)) {
        clear_segment(segment, 0);
    }
    wr_set_span(&backend->files[file].rest_synced, WR_NO_BLOCK, 0);
}
