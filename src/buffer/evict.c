#include "buffer/evict.h"

#include "buffer/frame.h"
#include "buffer/page_table.h"
#include "buffer/victim_write.h"
#include "core/usage.h"
#include "pool/agreement.h"

enum {
    /* A page is stuck if its last write failed. After a failure the clock passes so many by. */
    STUCK_PER_RETRY = 64,
    /* The last resort tries them until so many have failed, and then as many of other files. */
    MOST_FAILURES = 32,
    /* A write that takes longer has stalled, and another frame is looked for meanwhile. */
    LONGEST_WRITE_NS = 100000000
};

static void note_abandoned(const wr_backend *backend, wr_victim_search *search)
{
    search->failure = wr_fail_abandoned(&backend->aio, &search->error, "pinning");
    search->may_block = false;
}

/* The buffer is left for its next evictor to take out of its chain. */
/*@
  requires sound: THE_BACKEND && SOUND && is_search(search) && buffer < BLOCKS &&
      (buffer == watched ==> EMPTIED && brief_pins > 0 && !page_held.claimed);
  assigns STEPPING, search->failure, search->may_block, search->over, search->error;
  ensures over: SOUND && is_search(search) && search->over;
  ensures unpinned: ONLY_ON(buffer, PINS_SINCE(Pre, -1) && HAS(page_now.word, WR_LINGERS));
*/
static void leave_in_chain(wr_backend *backend, wr_buffer buffer, wr_victim_search *search)
{
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;
    wr_header_word next;

    WR_TRACE(AbandonCall, NULL, 0, 0);
    /*@
      loop invariant retries: SOUND && page_kept{LoopEntry, Here};
      loop assigns seen, next, STEPPING;
    */
    do {
        seen = wr_header_load(header);
        next = wr_header_unpin(seen).word;
        next.flags |= WR_LINGERS;
    } while (!wr_header_commit(&backend->aio, header, seen, next));
    WR_TRACE(Unpin, NULL, buffer, 0);
    note_abandoned(backend, search);
    search->over = true;
}

/*@
  requires sound:
      THE_BACKEND && SOUND && is_search(search) && !search->over && buffer < BLOCKS && !leaf_held;
  requires current: buffer == watched && local ==> seen == page_now.word;
  assigns STEPPING, SPINNING, SEARCHED;
  ensures sound: SOUND && is_search(search) && !leaf_held;
  ensures victim_or_nothing: \result ? EVICTED(buffer) && !search->over : undisturbed{Pre, Here};
  ensures only_if_clean_and_free: \result ==> seen.pins == 0 && !HAS(seen, WR_FLAG_DIRTY);
  ensures with_reason: search->over ==> may_give_up(search->call);
  ensures starts_afresh: \result ==> (GIVEN(wr_header_commit,
          next).flags & (WR_USAGE_MASK | WR_PREFETCHED | WR_SPOILT | WR_LINGERS)) == 0;
  ensures accounted_for: \let evicted = CALLED(wr_header_commit, \result);
      COUNTS_IF(evicted && HAS(seen, WR_FLAG_TAG_VALID), EVICTIONS) && COUNTS_IF(evicted &&
        HAS(seen, WR_PREFETCHED), PREFETCHES_WASTED) && (CALLED(wr_table_unlink) <==>
        evicted && (HAS(seen, WR_FLAG_TAG_VALID) || HAS(seen, WR_LINGERS)));
*/
static bool try_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                      wr_victim_search *search)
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

wr_call wr_limited_call(const wr_victim_search *search, bool patient)
{
    const uint64_t limit =
        patient && !search->has_waited ? wr_os_now() + LONGEST_WRITE_NS : WR_NEVER_WAIT;
    wr_call call = *search->call;

    call.deadline = call.deadline != WR_NO_DEADLINE ? wr_min(call.deadline, limit) : limit;
    return call;
}

void wr_pass_over_io(wr_backend *backend, bool patient, wr_victim_search *search)
{
    search->left_io = true;
    search->has_waited |= patient;
    search->set_back = true;
    if (wr_aio_is_poisoned(&backend->aio) ||
        (patient && wr_aio_patience(&backend->aio, search->call, wr_os_now()) == 0)) {
        note_abandoned(backend, search);
    }
}

/*@
  requires ready:
      THE_BACKEND && READY && is_search(search) && OUT(error) && error->status == status < WR_OK;
  requires BASE(error) != BASE(search);
  assigns WAITING, known_durable, the_backend.stuck_to_pass, search->failure, search->failures,
      search->set_back, search->failed_file, search->covered, search->error;
  ensures ready: READY && is_search(search) && undisturbed{Pre, Here} &&
      the_aio.staged_count <= \old(the_aio.staged_count);
  ensures the_first_stands:
      search->failure == (\old(search->failure) == WR_OK ? status : \old(search->failure));
  ensures counted: search->failures == (uint32_t)(\old(search->failures) + 1) && search->set_back &&
      search->failed_file == error->file && the_backend.stuck_to_pass == STUCK_PER_RETRY;
  ensures log: status == WR_ERR_LOG ? search->covered <= known_durable :
      search->covered == \old(search->covered);
*/
static void note_failed_write(wr_backend *backend, wr_status status, const wr_error *error,
                              wr_victim_search *search)
{
    if (search->failure == WR_OK) {
        search->failure = status;
        search->error = *error;
    }
    search->failures++;
    search->set_back = true;
    search->failed_file = error->file;
    search->covered = status == WR_ERR_LOG ? wr_durable_position(backend) : search->covered;
    backend->stuck_to_pass = STUCK_PER_RETRY;
}

bool wr_clean_and_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                        const wr_buffer_ring *ring, bool patient, wr_victim_search *search)
{
    if ((seen.flags & WR_FLAG_DIRTY) != 0 && search->may_block) {
        const wr_call call = wr_limited_call(search, patient);
        wr_error error;

        WR_TRACE(ChooseVictim, WR_TRACE_MARKED, buffer, 0);
        const wr_status status = wr_write_victim(backend, &call, buffer, ring, &error);

        if (wr_was_abandoned(status)) {
            backend->stalled = call.deadline != WR_NEVER_WAIT ? buffer + 1 : backend->stalled;
            wr_pass_over_io(backend, patient, search);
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

/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS && \valid_read(search);
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures exact: search->covered == UINT64_MAX ? \result && !CALLED(wr_buffer_log_position) :
      buffer == watched ==> (\result <==> page_now.position <= search->covered);
*/
static bool log_allows(const wr_backend *backend, wr_buffer buffer, const wr_victim_search *search)
{
    return search->covered == UINT64_MAX ||
           wr_buffer_log_position(backend, buffer) <= search->covered;
}

/* While a write that this backend gave up on is still going, more of that file would stall too. */
/*@
  requires sound: THE_BACKEND && SOUND && is_header(header) && the_backend.stalled <= BLOCKS;
  assigns LOOKING, the_backend.stalled;
  ensures sound: SOUND && looked{Pre, Here};
  ensures while_it_lasts: \old(the_backend.stalled) == watched + 1 && watched >= 0 ==>
      (the_backend.stalled != 0 <==> SAW(DIRTY) && SAW(IN_PROGRESS));
  ensures only_forgotten:
      the_backend.stalled == \old(the_backend.stalled) || the_backend.stalled == 0;
  ensures same_file: \result <==>
      the_backend.stalled != 0 && FIRST_ANSWER(wr_header_tag).file == ANSWER(wr_header_tag).file;
*/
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

bool wr_worth_writing(wr_backend *backend, wr_buffer buffer, wr_header_word word,
                      const wr_victim_search *search)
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

bool wr_worth_waiting_for(wr_backend *backend, const wr_header *header, wr_header_word word)
{
    uint64_t ref = WR_NO_REF;

    return (word.flags & WR_FLAG_PUBLISHED) == 0 ||
           ((wr_header_load_with_ref(header, &ref).flags & WR_FLAG_PUBLISHED) != 0 &&
            wr_ref_handle(ref) / backend->aio.pool.depth == backend->aio.slot &&
            !is_of_stalled_file(backend, header));
}

bool wr_worth_a_last_try(const wr_backend *backend, wr_buffer buffer, wr_header_word word,
                         const wr_victim_search *search)
{
    return (word.flags & WR_FLAG_DIRTY) == 0 ||
           (log_allows(backend, buffer, search) &&
            (!is_stuck(word) || search->failures < MOST_FAILURES ||
             (search->failures < 2 * MOST_FAILURES &&
              wr_header_tag(&backend->headers[buffer]).file != search->failed_file)));
}
