#include "buffer/victim.h"

#include "buffer/files.h"
#include "buffer/page_table.h"
#include "core/queue.h"
#include "core/usage.h"

/*
 * A backend moves the shared hand a stretch at a time. That spares the hand's cache line, and gives
 * a run of blocks neighbouring frames, which one iovec covers.
 */
enum {
    LONGEST_STRETCH = 32,
    FEWEST_STRETCHES = 32
};

static wr_buffer clock_tick(wr_backend *backend)
{
    if (backend->clock_left == 0) {
        const uint32_t even = backend->blocks / FEWEST_STRETCHES + 1;

        backend->clock_left = even < LONGEST_STRETCH ? even : LONGEST_STRETCH;
        backend->clock_next = (wr_buffer)(wr_fetch_add64(&backend->pool->clock_hand,
                                                         backend->clock_left, WR_RELAXED) %
                                          backend->blocks);
    }
    const wr_buffer buffer = backend->clock_next;

    backend->clock_next = wr_queue_slot(buffer, 1, backend->blocks);
    backend->clock_left--;
    return buffer;
}

static bool try_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen)
{
    wr_header_step step = wr_header_evict(seen);

    step.word.flags &= ~WR_USAGE_MASK;
    if (step.outcome != WR_STEP_DONE ||
        !wr_header_commit(&backend->headers[buffer], seen, step.word)) {
        return false;
    }
    WR_TRACE(Evict, NULL, buffer, 0);
    if ((seen.flags & WR_FLAG_TAG_VALID) != 0) {
        wr_table_unlink(backend, buffer);
    }
    return true;
}

/* A page from before an invalidation cannot be asked for again, however much it was used. */
static bool worth_keeping(const wr_backend *backend, const wr_header *header, wr_header_word word)
{
    if ((word.flags & WR_USAGE_MASK) == 0) {
        return false;
    }
    const wr_tag tag = wr_header_tag(header);

    return tag.epoch == wr_file_epoch(backend, tag.file);
}

static wr_buffer run_clock(wr_backend *backend)
{
    const uint64_t most_ticks = (uint64_t)backend->blocks * (WR_MAX_USAGE + 1);
    uint32_t pinned_in_a_row = 0;

    for (uint64_t i = 0; i < most_ticks && pinned_in_a_row < backend->blocks; i++) {
        const wr_buffer buffer = clock_tick(backend);
        wr_header *header = &backend->headers[buffer];
        const wr_header_word seen = wr_header_load(header);

        if (seen.pins != 0) {
            pinned_in_a_row++;
            continue;
        }
        pinned_in_a_row = 0;
        if (worth_keeping(backend, header, seen)) {
            const wr_header_word older = {0, wr_usage_lower(seen.flags)};

            (void)wr_header_commit(header, seen, older);
        } else if (try_evict(backend, buffer, seen)) {
            return buffer;
        }
    }
    return WR_NO_BUFFER;
}

/* An IO that alone pins the buffer is finished here, since its issuer may have gone away. */
static bool evict_unless_held(wr_backend *backend, wr_buffer buffer)
{
    for (;;) {
        const wr_header *header = &backend->headers[buffer];
        uint64_t ref = WR_NO_REF;
        const wr_header_word seen = wr_header_load_with_ref(header, &ref);

        if (seen.pins == 1 && (seen.flags & WR_FLAG_PUBLISHED) != 0) {
            WR_TRACE(AwaitVictim, &header->state, buffer, 0);
            (void)wr_aio_wait(&backend->aio, ref);
        } else if (wr_header_evict(seen).outcome != WR_STEP_DONE) {
            WR_TRACE_IF(buffer + 1 < backend->blocks, PassOver, &header->state, buffer, 0);
            WR_TRACE_IF(buffer + 1 == backend->blocks, ReportPoolFull, &header->state, buffer, 0);
            return false;
        } else if (try_evict(backend, buffer, seen)) {
            return true;
        }
    }
}

wr_buffer wr_find_victim(wr_backend *backend, bool wait)
{
    const wr_buffer victim = run_clock(backend);

    if (victim != WR_NO_BUFFER || !wait) {
        WR_TRACE_IF(victim == WR_NO_BUFFER, AbandonCall, NULL, 0, 0);
        return victim;
    }
    for (wr_buffer buffer = 0; buffer < backend->blocks; buffer++) {
        if (evict_unless_held(backend, buffer)) {
            return buffer;
        }
    }
    return WR_NO_BUFFER;
}

void wr_return_victim(wr_backend *backend, wr_buffer victim)
{
    (void)wr_header_apply(&backend->headers[victim], wr_header_unpin);
    WR_TRACE(Unpin, NULL, victim, 0);
    if (backend->clock_next == victim + 1) {
        backend->clock_next = victim;
        backend->clock_left++;
    }
}
