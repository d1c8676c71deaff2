#include "buffer/victim.h"

#include "aio/roll_call.h"
#include "buffer/buffer_io.h"
#include "buffer/buffer_ring.h"
#include "buffer/page_table.h"
#include "buffer/victim_write.h"
#include "core/queue.h"
#include "core/usage.h"
#include "pool/agreement.h"
#include "pool/files.h"

/*
 * A backend moves the shared hand a stretch at a time. That spares the hand's cache line, and gives
 * a run of blocks neighbouring frames, which one iovec covers.
 */
enum {
    LONGEST_STRETCH = 32,
    FEWEST_STRETCHES = 32
};

enum {
    /* A search that may fail gives up after so many frames in a row that it cannot have. */
    MOST_HELD_IN_A_ROW = 256,
    /* A page is stuck if its last write failed. After a failure the clock passes so many by. */
    STUCK_PER_RETRY = 64,
    /* As a last resort they are tried until so many have failed, and as many again of other files.
     */
    MOST_FAILURES = 32,
    /* A write that takes longer has stalled, and another frame is looked for meanwhile. */
    LONGEST_WRITE_NS = 100000000
};

typedef struct victim_search {
    const wr_call *call;
    wr_error *error;
    wr_status failure; /* the first, or an abandoned wait that has ended the search */
    uint32_t failures;
    wr_file failed_file;     /* of the last of those */
    wr_log_position covered; /* no page beyond it is tried, once the log has failed */
    bool may_block;
    bool left_io;    /* it has passed over an IO that may yet free a frame */
    bool has_waited; /* for one of those, and for as long as it would */
    bool set_back;   /* by a failure or a wait, at any time */
    bool over;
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

/* The buffer is left for its next evictor to take out of its chain. */
static void leave_in_chain(wr_backend *backend, wr_buffer buffer, victim_search *search)
{
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;
    wr_header_word next;

    WR_TRACE(AbandonCall, NULL, 0, 0);
    do {
        seen = wr_header_load(header);
        next = wr_header_unpin(seen).word;
        next.flags |= WR_LINGERS;
    } while (!wr_header_commit(&backend->aio, header, seen, next));
    WR_TRACE(Unpin, NULL, buffer, 0);
    note_abandoned(backend, search);
    search->over = true;
}

static bool try_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                      victim_search *search)
{
    wr_header_step step = wr_header_evict(seen);

    step.word.flags &= ~(WR_USAGE_MASK | WR_PREFETCHED | WR_SPOILT | WR_LINGERS);
    if (step.outcome != WR_STEP_DONE ||
        !wr_header_commit(&backend->aio, &backend->headers[buffer], seen, step.word)) {
        return false;
    }
    WR_TRACE(Evict, NULL, buffer, 0);
    if ((seen.flags & WR_FLAG_TAG_VALID) != 0) {
        wr_count(backend->aio.counters, WR_COUNT_EVICTIONS);
    }
    if ((seen.flags & WR_PREFETCHED) != 0) {
        wr_count(backend->aio.counters, WR_COUNT_PREFETCHES_WASTED);
    }
    if ((seen.flags & (WR_FLAG_TAG_VALID | WR_LINGERS)) != 0 &&
        !wr_table_unlink(backend, search->call, buffer)) {
        leave_in_chain(backend, buffer, search);
    }
    return !search->over;
}

static bool is_held_by_write_alone(wr_header_word word)
{
    return word.pins == 1 && wr_has_flags(word.flags, WR_FLAG_DIRTY | WR_FLAG_PUBLISHED);
}

/* The search's own call, cut short so that one IO cannot hold it up while others would do. */
static wr_call limited_call(const victim_search *search, bool patient)
{
    const uint64_t limit =
        patient && !search->has_waited ? wr_os_now() + LONGEST_WRITE_NS : WR_NEVER_WAIT;
    wr_call call = *search->call;

    call.deadline =
        call.deadline != WR_NO_DEADLINE && call.deadline < limit ? call.deadline : limit;
    return call;
}

/* After a wait under that call has been abandoned. */
static void pass_over_io(wr_backend *backend, bool patient, victim_search *search)
{
    search->left_io = true;
    search->has_waited |= patient;
    search->set_back = true;
    if (wr_aio_is_poisoned(&backend->aio) ||
        (patient && wr_aio_patience(&backend->aio, search->call, wr_os_now()) == 0)) {
        note_abandoned(backend, search);
    }
}

static void note_failed_write(wr_backend *backend, wr_status status, const wr_error *error,
                              victim_search *search)
{
    if (search->failure == WR_OK) {
        search->failure = status;
        *search->error = *error;
    }
    search->failures++;
    search->set_back = true;
    search->failed_file = error->file;
    search->covered = status == WR_ERR_LOG ? wr_durable_position(backend) : search->covered;
    backend->stuck_to_pass = STUCK_PER_RETRY;
}

/* Evicts a buffer that no backend has pinned, writing it first if it is dirty and that is allowed.
 */
static bool clean_and_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                            const wr_buffer_ring *ring, bool patient, victim_search *search)
{
    if ((seen.flags & WR_FLAG_DIRTY) != 0 && search->may_block) {
        const wr_call call = limited_call(search, patient);
        wr_error error;

        WR_TRACE(ChooseVictim, &backend->headers[buffer].state, buffer, 0);
        const wr_status status = wr_write_victim(backend, &call, buffer, ring, &error);

        if (status == WR_ERR_TIMEOUT || status == WR_ERR_POISONED) {
            backend->stalled = call.deadline != WR_NEVER_WAIT ? buffer + 1 : backend->stalled;
            pass_over_io(backend, patient, search);
        } else if (status != WR_OK) {
            note_failed_write(backend, status, &error, search);
        }
        seen = wr_header_load(&backend->headers[buffer]);
    }
    return try_evict(backend, buffer, seen, search);
}

static bool is_stuck(wr_header_word word)
{
    return (word.flags & (WR_FLAG_ERROR | WR_SPOILT)) != 0 &&
           (word.flags & WR_FLAG_IN_PROGRESS) == 0;
}

static bool log_allows(const wr_backend *backend, wr_buffer buffer, const victim_search *search)
{
    return search->covered == UINT64_MAX ||
           wr_buffer_log_position(backend, buffer) <= search->covered;
}

/* While a write that this backend gave up on is still going, more of that file would stall too. */
static bool is_of_stalled_file(wr_backend *backend, const wr_header *header)
{
    if (backend->stalled == 0) {
        return false;
    }
    const wr_header *stalled = &backend->headers[backend->stalled - 1];

    if (!wr_has_flags(wr_header_load(stalled).flags, WR_FLAG_DIRTY | WR_FLAG_IN_PROGRESS)) {
        backend->stalled = 0;
        return false;
    }
    return wr_header_tag(stalled).file == wr_header_tag(header).file;
}

/* For a dirty page that the clock has met. One that is going out is at least looked at. */
static bool worth_writing(wr_backend *backend, wr_buffer buffer, wr_header_word word,
                          const victim_search *search)
{
    if (!search->may_block) {
        return false;
    }
    if (is_stuck(word) && (backend->stuck_to_pass != 0 || search->failures != 0)) {
        backend->stuck_to_pass -= backend->stuck_to_pass != 0;
        return false;
    }
    return (word.flags & WR_FLAG_IN_PROGRESS) != 0 ||
           (log_allows(backend, buffer, search) &&
            !is_of_stalled_file(backend, &backend->headers[buffer]) &&
            wr_writes_to_spend(&backend->aio) != 0);
}

/* Another backend's write is not worth a wait: that backend may have been stopped. */
static bool worth_waiting_for(wr_backend *backend, const wr_header *header, wr_header_word word)
{
    uint64_t ref = WR_NO_REF;

    return (word.flags & WR_FLAG_PUBLISHED) == 0 ||
           ((wr_header_load_with_ref(header, &ref).flags & WR_FLAG_PUBLISHED) != 0 &&
            wr_ref_handle(ref) / backend->aio.pool.depth == backend->aio.slot &&
            !is_of_stalled_file(backend, header));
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

static wr_buffer run_clock(wr_backend *backend, wr_pin_mode mode, victim_search *search)
{
    const uint64_t most_ticks = (uint64_t)backend->blocks * (WR_MAX_USAGE + 1);
    const uint32_t most_held = mode == WR_PIN_NOW || backend->blocks < MOST_HELD_IN_A_ROW
                                   ? backend->blocks
                                   : MOST_HELD_IN_A_ROW;
    uint32_t held_in_a_row = 0;

    for (uint64_t i = 0; i < most_ticks && held_in_a_row < most_held && !search->over; i++) {
        const wr_buffer buffer = clock_tick(backend);
        wr_header *header = &backend->headers[buffer];
        const wr_header_word seen = wr_header_load(header);

        held_in_a_row++;
        if ((seen.pins != 0 && !is_held_by_write_alone(seen)) ||
            ((seen.flags & WR_FLAG_DIRTY) != 0 && !worth_writing(backend, buffer, seen, search))) {
            continue;
        }
        if (worth_keeping(backend, header, seen)) {
            const wr_header_word older = {seen.pins, wr_usage_lower(seen.flags)};

            (void)wr_header_commit(&backend->aio, header, seen, older);
            held_in_a_row = 0;
        } else if (clean_and_evict(backend, buffer, seen, NULL,
                                   worth_waiting_for(backend, header, seen), search)) {
            return buffer;
        }
    }
    return WR_NO_BUFFER;
}

/* A frame that somebody else has taken up, or that a ring for reading finds dirty, is left. */
static bool reuse_frame(wr_backend *backend, const wr_buffer_ring *ring, wr_buffer buffer,
                        victim_search *search)
{
    const wr_header *header = &backend->headers[buffer];
    const wr_header_word seen = wr_header_load(header);

    if ((seen.flags & WR_USAGE_2) != 0 || (seen.pins != 0 && !is_held_by_write_alone(seen)) ||
        ((seen.flags & WR_FLAG_DIRTY) != 0 && (ring->flags & WR_RING_WRITES) == 0)) {
        return false;
    }
    return clean_and_evict(backend, buffer, seen, ring, worth_waiting_for(backend, header, seen),
                           search);
}

static bool worth_a_last_try(const wr_backend *backend, wr_buffer buffer, wr_header_word word,
                             const victim_search *search)
{
    return (word.flags & WR_FLAG_DIRTY) == 0 ||
           (log_allows(backend, buffer, search) &&
            (!is_stuck(word) || search->failures < MOST_FAILURES ||
             (search->failures < 2 * MOST_FAILURES &&
              wr_header_tag(&backend->headers[buffer]).file != search->failed_file)));
}

/* An IO that alone pins the buffer is finished here, since its issuer may have gone away. */
static bool evict_unless_held(wr_backend *backend, wr_buffer buffer, victim_search *search)
{
    const uint32_t failures = search->failures;

    while (search->may_block && search->failures == failures) {
        const wr_header *header = &backend->headers[buffer];
        uint64_t ref = WR_NO_REF;
        const wr_header_word seen = wr_header_load_with_ref(header, &ref);
        const bool by_io_alone = seen.pins == 1 && (seen.flags & WR_FLAG_PUBLISHED) != 0;

        /* A writer may be pinning it only until the IO takes over. */
        if (by_io_alone || (wr_has_flags(seen.flags, WR_FLAG_DIRTY | WR_FLAG_IN_PROGRESS) &&
                            backend->host_claims == 0)) {
            const wr_call call = limited_call(search, true);

            WR_TRACE(AwaitVictim, &header->state, buffer, 0);
            if (by_io_alone ? wr_aio_wait(&backend->aio, &call, ref) == WR_STEP_ABANDONED
                            : !wr_wait_io(backend, &call, buffer, false)) {
                pass_over_io(backend, true, search);
                return false;
            }
        } else if (seen.pins != 0 || !worth_a_last_try(backend, buffer, seen, search)) {
            WR_TRACE_IF(!search->set_back && buffer + 1 < backend->blocks, PassOver, &header->state,
                        buffer, 0);
            WR_TRACE_IF(!search->set_back && buffer + 1 == backend->blocks, ReportPoolFull,
                        &header->state, buffer, 0);
            return false;
        } else if (clean_and_evict(backend, buffer, seen, NULL, true, search)) {
            return true;
        } else if (search->has_waited) {
            search->left_io = true;
            return false;
        }
    }
    return false;
}

/* The last resort, which passes over nothing that could still be tried. */
static wr_buffer visit_every_frame(wr_backend *backend, victim_search *search)
{
    search->left_io = false;
    search->has_waited = false;
    for (wr_buffer buffer = 0; buffer < backend->blocks && search->may_block; buffer++) {
        if (evict_unless_held(backend, buffer, search)) {
            return buffer;
        }
    }
    search->has_waited = false;
    return WR_NO_BUFFER;
}

static wr_buffer search_pool(wr_backend *backend, wr_pin_mode mode, victim_search *search)
{
    wr_buffer victim = WR_NO_BUFFER;

    do {
        victim = run_clock(backend, mode, search);
        if (victim != WR_NO_BUFFER || mode != WR_PIN_NOW || search->over) {
            WR_TRACE_IF(victim == WR_NO_BUFFER && !search->over, AbandonCall, NULL, 0, 0);
            return victim;
        }
        victim = visit_every_frame(backend, search);
    } while (victim == WR_NO_BUFFER && search->left_io && search->may_block);
    return victim;
}

/*
 * A ring whose writes of `file` fail reports that, rather than fill the pool with pages that are as
 * stuck.
 */
static wr_buffer search_ring(wr_backend *backend, wr_file file, wr_pin_mode mode,
                             victim_search *search)
{
    wr_buffer_ring *ring = backend->ring;
    const uint32_t place = ring->next;
    wr_buffer victim = ring->frames[place];

    ring->next = wr_queue_slot(place, 1, ring->count);
    if (victim == WR_NO_BUFFER || !reuse_frame(backend, ring, victim, search)) {
        victim = search->failure == WR_OK || (search->may_block && search->failed_file != file)
                     ? search_pool(backend, mode, search)
                     : WR_NO_BUFFER;
    }
    if (victim == WR_NO_BUFFER) {
        ring->next = place;
    } else {
        ring->frames[place] = victim;
    }
    return victim;
}

wr_status wr_find_victim(wr_backend *backend, wr_file file, wr_pin_mode mode, wr_buffer *victim,
                         wr_error *error)
{
    wr_error failure;
    victim_search search = {
        wr_call_of_pin(backend, mode), &failure, WR_OK, 0,     WR_NO_FILE, UINT64_MAX,
        mode != WR_PIN_HINT,           false,    false, false, false};

    *victim = backend->ring != NULL ? search_ring(backend, file, mode, &search)
                                    : search_pool(backend, mode, &search);
    if (*victim != WR_NO_BUFFER) {
        return WR_OK;
    }
    if (search.failure == WR_OK) {
        if (mode == WR_PIN_NOW) {
            wr_call_roll(&backend->aio); /* the pins may be those of the dead */
        }
        return wr_fail(error, WR_ERR_POOL_FULL, "pinning", "every buffer of the pool is pinned");
    }
    if (error != NULL) {
        *error = failure;
    }
    return search.failure;
}

void wr_try_first(wr_backend *backend, wr_buffer buffer)
{
    backend->clock_next = buffer;
    backend->clock_left = 1;
}

void wr_return_victim(wr_backend *backend, wr_buffer victim)
{
    wr_unpin_frame(backend, victim);
    if (backend->clock_next == victim + 1) {
        backend->clock_next = victim;
        backend->clock_left++;
    }
}
