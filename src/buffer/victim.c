#include "buffer/victim.h"

#include "buffer/buffer_io.h"
#include "buffer/buffer_ring.h"
#include "buffer/page_table.h"
#include "buffer/victim_write.h"
#include "core/queue.h"
#include "core/usage.h"
#include "pool/files.h"

/*
 * A backend moves the shared hand a stretch at a time. That spares the hand's cache line, and gives
 * a run of blocks neighbouring frames, which one iovec covers.
 */
enum {
    LONGEST_STRETCH = 32,
    FEWEST_STRETCHES = 32
};

typedef struct victim_search {
    wr_error *error;
    wr_status failure; /* the first; after it nothing more is written, or waited for */
    bool may_block;
} victim_search;

static wr_buffer clock_tick(wr_backend *backend)
{
    if (backend->clock_left == 0) {
        const uint32_t even = backend->blocks / FEWEST_STRETCHES + 1;

        backend->clock_left = even < LONGEST_STRETCH ? even : LONGEST_STRETCH;
        backend->clock_next =
            (wr_buffer)(wr_aio_add(&backend->aio, &backend->pool->clock_hand, backend->clock_left) %
                        backend->blocks);
    }
    const wr_buffer buffer = backend->clock_next;

    backend->clock_next = wr_queue_slot(buffer, 1, backend->blocks);
    backend->clock_left--;
    return buffer;
}

static void note_abandoned(const wr_backend *backend, victim_search *search)
{
    search->failure = wr_fail_abandoned(&backend->aio, search->error, "pinning");
    search->may_block = false;
}

static bool try_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                      victim_search *search)
{
    wr_header_step step = wr_header_evict(seen);

    step.word.flags &= ~(WR_USAGE_MASK | WR_PREFETCHED | WR_SPOILT);
    if (step.outcome != WR_STEP_DONE ||
        !wr_header_commit(&backend->aio, &backend->headers[buffer], seen, step.word)) {
        return false;
    }
    WR_TRACE(Evict, NULL, buffer, 0);
    if ((seen.flags & WR_FLAG_TAG_VALID) == 0) {
        return true;
    }
    wr_count(backend->aio.counters, WR_COUNT_EVICTIONS);
    if ((seen.flags & WR_PREFETCHED) != 0) {
        wr_count(backend->aio.counters, WR_COUNT_PREFETCHES_WASTED);
    }
    /* It keeps the pin, so that nobody puts it in a second chain. */
    if (!wr_table_unlink(backend, buffer)) {
        note_abandoned(backend, search);
        return false;
    }
    return true;
}

static bool is_held_by_write_alone(wr_header_word word)
{
    return word.pins == 1 && wr_has_flags(word.flags, WR_FLAG_DIRTY | WR_FLAG_PUBLISHED);
}

/* Evicts a buffer that no backend has pinned, writing it first if it is dirty and that is allowed.
 */
static bool clean_and_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                            const wr_buffer_ring *ring, victim_search *search)
{
    if ((seen.flags & WR_FLAG_DIRTY) != 0 && search->may_block) {
        WR_TRACE(ChooseVictim, &backend->headers[buffer].state, buffer, 0);
        search->failure = wr_write_victim(backend, buffer, ring, search->error);
        search->may_block = search->failure == WR_OK;
        seen = wr_header_load(&backend->headers[buffer]);
    }
    return try_evict(backend, buffer, seen, search);
}

/* A page that is outdated cannot be asked for again, however much it was used. */
static bool worth_keeping(const wr_backend *backend, const wr_header *header, wr_header_word word)
{
    if ((word.flags & WR_USAGE_MASK) == 0 || (word.flags & WR_FLAG_OUTDATED) != 0) {
        return false;
    }
    const wr_tag tag = wr_header_tag(header);

    return tag.epoch == wr_file_epoch(backend, tag.file);
}

static wr_buffer run_clock(wr_backend *backend, victim_search *search)
{
    const uint64_t most_ticks = (uint64_t)backend->blocks * (WR_MAX_USAGE + 1);
    uint32_t held_in_a_row = 0;

    for (uint64_t i = 0; i < most_ticks && held_in_a_row < backend->blocks; i++) {
        const wr_buffer buffer = clock_tick(backend);
        wr_header *header = &backend->headers[buffer];
        const wr_header_word seen = wr_header_load(header);

        if ((seen.pins != 0 && !is_held_by_write_alone(seen)) ||
            ((seen.flags & WR_FLAG_DIRTY) != 0 && !search->may_block)) {
            held_in_a_row++;
            continue;
        }
        held_in_a_row = 0;
        if (worth_keeping(backend, header, seen)) {
            const wr_header_word older = {seen.pins, wr_usage_lower(seen.flags)};

            (void)wr_header_commit(&backend->aio, header, seen, older);
        } else if (clean_and_evict(backend, buffer, seen, NULL, search)) {
            return buffer;
        }
    }
    return WR_NO_BUFFER;
}

/* A frame that somebody else has taken up, or that a ring for reading finds dirty, is left. */
static bool reuse_frame(wr_backend *backend, const wr_buffer_ring *ring, wr_buffer buffer,
                        victim_search *search)
{
    const wr_header_word seen = wr_header_load(&backend->headers[buffer]);

    if ((seen.flags & WR_USAGE_2) != 0 || (seen.pins != 0 && !is_held_by_write_alone(seen)) ||
        ((seen.flags & WR_FLAG_DIRTY) != 0 && (ring->flags & WR_RING_WRITES) == 0)) {
        return false;
    }
    return clean_and_evict(backend, buffer, seen, ring, search);
}

/* An IO that alone pins the buffer is finished here, since its issuer may have gone away. */
static bool evict_unless_held(wr_backend *backend, wr_buffer buffer, victim_search *search)
{
    while (search->may_block) {
        const wr_header *header = &backend->headers[buffer];
        uint64_t ref = WR_NO_REF;
        const wr_header_word seen = wr_header_load_with_ref(header, &ref);
        bool patient = true;

        if (seen.pins == 1 && (seen.flags & WR_FLAG_PUBLISHED) != 0) {
            WR_TRACE(AwaitVictim, &header->state, buffer, 0);
            patient = wr_aio_wait(&backend->aio, wr_hosts_call(backend), ref) != WR_STEP_ABANDONED;
        } else if (wr_has_flags(seen.flags, WR_FLAG_DIRTY | WR_FLAG_IN_PROGRESS) &&
                   backend->host_claims == 0) {
            /* Its writer may be pinning it only until the IO takes over. */
            WR_TRACE(AwaitVictim, &header->state, buffer, 0);
            patient = wr_wait_io(backend, wr_hosts_call(backend), buffer, false);
        } else if (seen.pins != 0) {
            WR_TRACE_IF(buffer + 1 < backend->blocks, PassOver, &header->state, buffer, 0);
            WR_TRACE_IF(buffer + 1 == backend->blocks, ReportPoolFull, &header->state, buffer, 0);
            return false;
        } else if (clean_and_evict(backend, buffer, seen, NULL, search)) {
            return true;
        }
        if (!patient) {
            note_abandoned(backend, search);
        }
    }
    return false;
}

static wr_buffer search_pool(wr_backend *backend, wr_pin_mode mode, victim_search *search)
{
    const wr_buffer victim = run_clock(backend, search);

    if (victim != WR_NO_BUFFER || mode != WR_PIN_NOW) {
        WR_TRACE_IF(victim == WR_NO_BUFFER, AbandonCall, NULL, 0, 0);
        return victim;
    }
    for (wr_buffer buffer = 0; buffer < backend->blocks; buffer++) {
        if (evict_unless_held(backend, buffer, search)) {
            return buffer;
        }
    }
    return WR_NO_BUFFER;
}

/* A ring whose writes fail reports that, rather than fill the pool with pages that are as stuck. */
static wr_buffer search_ring(wr_backend *backend, wr_pin_mode mode, victim_search *search)
{
    wr_buffer_ring *ring = backend->ring;
    const uint32_t place = ring->next;
    wr_buffer victim = ring->frames[place];

    ring->next = wr_queue_slot(place, 1, ring->count);
    if (victim == WR_NO_BUFFER || !reuse_frame(backend, ring, victim, search)) {
        victim = search->failure == WR_OK ? search_pool(backend, mode, search) : WR_NO_BUFFER;
    }
    if (victim == WR_NO_BUFFER) {
        ring->next = place;
    } else {
        ring->frames[place] = victim;
    }
    return victim;
}

wr_status wr_find_victim(wr_backend *backend, wr_pin_mode mode, wr_buffer *victim, wr_error *error)
{
    wr_error failure;
    victim_search search = {&failure, WR_OK, mode != WR_PIN_HINT};

    *victim = backend->ring != NULL ? search_ring(backend, mode, &search)
                                    : search_pool(backend, mode, &search);
    if (*victim != WR_NO_BUFFER) {
        return WR_OK;
    }
    if (search.failure == WR_OK) {
        return wr_fail(error, WR_ERR_POOL_FULL, "pinning", "every buffer of the pool is pinned");
    }
    if (error != NULL) {
        *error = failure;
    }
    return search.failure;
}

void wr_return_victim(wr_backend *backend, wr_buffer victim)
{
    wr_unpin_frame(backend, victim);
    if (backend->clock_next == victim + 1) {
        backend->clock_next = victim;
        backend->clock_left++;
    }
}
