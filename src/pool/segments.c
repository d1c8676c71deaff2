#include "pool/segments.h"

#include "pool/files.h"

/*@
  requires a_link: pool == &the_pool && 1 <= link <= SEGMENTS;
  assigns \nothing;
  ensures its_entry: \result == &the_segments[link - 1];
*/
static wr_segment *segment_at(const wr_pool *pool, uint32_t link)
{
    return (wr_segment *)wr_pool_at(pool, pool->layout.segments) + (link - 1);
}

static uint32_t first_link(const wr_file_state *state)
{
    /* Acquire: pairs with push_segment. */
    return wr_load32_as(segment, &state->first_segment, WR_ACQUIRE);
}

wr_segment *wr_next_segment(const wr_backend *backend, wr_file file, const wr_segment *segment)
{
    const wr_file_state *state = &backend->files[file];
    const uint32_t link = segment == &state->rest ? first_link(state) : segment->next;

    return link != 0 ? segment_at(backend->pool, link) : NULL;
}

/*@
  requires a_segment: \valid(segment) &&
      (BASE(segment) == BASE(&the_segments[0]) || BASE(segment) == BASE(&the_files[0]));
  assigns \nothing;
  ensures cleared: STORES(&segment->blocks.below_top, 0) && STORES(&segment->blocks.end, 0) &&
      STORES(&segment->writes, 0) && STORES(&segment->inherited, 0) &&
      STORES(&segment->writes_synced, 0) && STORES(&segment->ever_synced, 0) &&
      STORES(&segment->key, key);
*/
static void clear_segment(wr_segment *segment, uint64_t key)
{
    wr_set_span(&segment->blocks, WR_NO_BLOCK, 0);
    wr_store64(&segment->writes, 0, WR_RELAXED);
    wr_store64(&segment->inherited, 0, WR_RELAXED);
    wr_store64(&segment->writes_synced, 0, WR_RELAXED);
    wr_store64(&segment->ever_synced, 0, WR_RELAXED);
    wr_store64(&segment->key, key, WR_RELAXED);
}

/*@
  requires THE_AIO && attached && \valid(segment) && BASE(segment) == BASE(&the_segments[0]);
  assigns \nothing;
  ensures its_own_now: local ? \result && STORES(&segment->key, key) : GIVEN(wr_cas64, expected) ==
      0 && GIVEN(wr_cas64, value) == key && (\result <==> ANSWER(wr_cas64) \in {0, key});
*/
static bool take_vacant(const wr_aio *aio, wr_segment *segment, uint64_t key)
{
    if (aio->pool.local) {
        wr_store64(&segment->key, key, WR_RELAXED);
        return true;
    }
    const uint64_t found = wr_cas64(&segment->key, 0, key, WR_RELAXED, WR_RELAXED);

    return found == 0 || found == key;
}

/*@
  requires a_list: THE_BACKEND && attached && segments_sound && link <= SEGMENTS;
  assigns \nothing;
  ensures found: \result == \null || \exists integer n;
      0 <= n < SEGMENTS && \result == &the_segments[n];
  ensures its_own_or_vacant:
      CALLS(wr_load64, \result == OWN(key)) + CALLS(take_vacant, \result) == (\result != \null ? 1 :
        0) && CALLS(take_vacant) == CALLS(wr_load64, \result == 0 && \result != OWN(key));
*/
static wr_segment *search_list(wr_backend *backend, uint32_t link, uint64_t key)
{
    /*@
      loop invariant walks: link <= SEGMENTS;
      loop invariant CALLS(wr_load64, \result == OWN(key)) == 0 && CALLS(take_vacant, \result) ==
          0 && CALLS(take_vacant) == CALLS(wr_load64, \result == 0 && \result != OWN(key));
      loop assigns link;
    */
    for (; link != 0; link = segment_at(backend->pool, link)->next) {
        wr_segment *segment = segment_at(backend->pool, link);
        const uint64_t found = wr_load64(&segment->key, WR_RELAXED);

        if (found == key || (found == 0 && take_vacant(&backend->aio, segment, key))) {
            return segment;
        }
    }
    return NULL;
}

/* False if the list no longer begins with `first`. */
/*@
  requires sound:
      THE_BACKEND && attached && segments_sound && first <= SEGMENTS && 1 <= link <= SEGMENTS;
  requires a_file: \exists integer file; 0 <= file < FILES && state == &the_files[file];
  assigns the_segments[link - 1].next;
  ensures sound: segments_sound;
  ensures in_front: the_segments[link - 1].next == first &&
      (\result <==> (local ? CALLED(wr_store_segment) : ANSWER(wr_cas_segment) == first));
*/
static bool push_segment(wr_backend *backend, wr_file_state *state, uint32_t first, uint32_t link)
{
    segment_at(backend->pool, link)->next = first;
    if (backend->aio.pool.local) {
        wr_store32_as(segment, &state->first_segment, link, WR_RELAXED);
        return true;
    }
    /* Release: whoever finds the entry finds it filled in. */
    return wr_cas32_as(segment, &state->first_segment, first, link, WR_RELEASE, WR_RELAXED) ==
           first;
}

/* An entry that loses the race to another for the same segment is never used. */
/*@
  requires sound: THE_BACKEND && attached && segments_sound;
  requires a_file: \exists integer file; 0 <= file < FILES && state == &the_files[file];
  assigns ALL(the_segments, SEGMENTS);
  ensures sound: segments_sound && (\result == &state->rest || \exists integer n;
        0 <= n < SEGMENTS && \result == &the_segments[n]);
  ensures found_or_added: \result == (ANSWER(search_list) != \null ? ANSWER(search_list) :
        ANSWER(wr_aio_add) < SEGMENTS ? &the_segments[ANSWER(wr_aio_add)] : &state->rest);
  ensures at_most_one_entry: throughout: TOTAL(wr_aio_add, amount) == CALLS(wr_aio_add) <= 1;
*/
static wr_segment *find_segment(wr_backend *backend, wr_file_state *state, uint64_t key)
{
    uint64_t fresh = 0;

    /*@
      loop invariant retries: segments_sound && fresh <= SEGMENTS;
      loop invariant fresh == 0 ? CALLS(wr_aio_add) == 0 : fresh == ANSWER(wr_aio_add) + 1;
      loop assigns fresh, ALL(the_segments, SEGMENTS);
    */
    for (;;) {
        const uint32_t first = first_link(state);
        wr_segment *found = search_list(backend, first, key);

        if (found != NULL) {
            return found;
        }
        fresh =
            fresh != 0 ? fresh : wr_aio_add(&backend->aio, &backend->pool->segments_used, 1) + 1;
        if (fresh - 1 >= (uint64_t)backend->max_files + WR_SPARE_SEGMENTS) {
            return &state->rest;
        }
        clear_segment(segment_at(backend->pool, (uint32_t)fresh), key);
        if (push_segment(backend, state, first, (uint32_t)fresh)) {
            return segment_at(backend->pool, (uint32_t)fresh);
        }
    }
}

wr_segment *wr_segment_of(wr_backend *backend, wr_file file, wr_descriptor *descriptor,
                          wr_block block)
{
    if (descriptor != NULL && descriptor->segment == NULL) {
        /* Any other descriptor means something only to a hook, so two that look alike may differ.
         */
        descriptor->segment =
            descriptor->facts.unique
                ? find_segment(backend, &backend->files[file], descriptor->facts.identity)
                : &backend->files[file].rest;
    }
    wr_segment *segment = descriptor != NULL ? descriptor->segment : &backend->files[file].rest;

    wr_widen_span(&backend->aio, &segment->blocks, block, block);
    return segment;
}

uint32_t wr_segment_number(const wr_backend *backend, wr_file file, const wr_segment *segment)
{
    return segment != &backend->files[file].rest
               ? (uint32_t)(segment - segment_at(backend->pool, 1)) + 1
               : 0;
}

void wr_note_segment_written(const wr_backend *backend, wr_file file, uint32_t number)
{
    wr_segment *segment =
        number != 0 ? segment_at(backend->pool, number) : &backend->files[file].rest;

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
    /*@
      loop invariant walks: segment == \null || is_segment(segment, file);
      loop invariant segment == \null ==> ANSWER(wr_next_segment) == \null;
      loop assigns segment;
    */
    for (wr_segment *segment = &backend->files[file].rest; segment != NULL;
         segment = wr_next_segment(backend, file, segment)) {
        if (wr_span_end(&segment->blocks) > blocks) {
            wr_store64(&segment->blocks.end, blocks, WR_RELAXED);
        }
    }
}

void wr_forget_segments(wr_backend *backend, wr_file file)
{
    /*@
      loop invariant walks: segment == \null || is_segment(segment, file);
      loop invariant segment == \null ==> ANSWER(wr_next_segment) == \null;
      loop assigns segment;
    */
    for (wr_segment *segment = &backend->files[file].rest; segment != NULL;
         segment = wr_next_segment(backend, file, segment)) {
        clear_segment(segment, 0);
    }
    wr_set_span(&backend->files[file].rest_synced, WR_NO_BLOCK, 0);
}
