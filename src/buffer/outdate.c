/* Outdating pages, of a whole file or of a range, with IO in flight or not. */
#include "aio/handle_word.h"
#include "buffer/buffer_io.h"
#include "buffer/dirty.h"
#include "buffer/pin.h"
#include "pool/files.h"
#include "pool/flushes.h"
#include "pool/guards.h"
#include "pool/leaf_lock.h"
#include "pool/lost_pages.h"
#include "pool/segments.h"

/* A lookup costs about as much as visiting this many headers in a row. */
enum {
    HEADERS_FOR_A_LOOKUP = 16
};

typedef struct outdating {
    const wr_call *call;
    wr_block first;
    wr_block last;
    wr_file file;
    bool discard;
    bool awaits_reads;
    wr_block kept_dirty; /* a page that was left as it is, or WR_NO_BLOCK */
} outdating;

/*@
  predicate is_job(outdating *job) = OUT(job) && is_call(job->call) &&
      BASE(job->call) != BASE(job) && job->file < FILES && job->last < WR_NO_BLOCK;
*/

static wr_status fail_dirty(wr_backend *backend, wr_file file, wr_block block)
{
    return wr_fail_at(&backend->error, WR_ERR_STATE, file, block, "invalidating",
                      "a change would be lost: write it first, or truncate or forget the file");
}

/*@
  requires attached: THE_BACKEND && attached;
  assigns the_backend.error;
  ensures reported: FAILS_ALOUD && (\result == WR_ERR_ARGUMENT <==> file >= FILES);
  ensures unless_dirty: (CALLED(wr_raise_epoch) <==> \result == WR_OK) &&
      (steady && file < FILES ==> (\result == WR_OK <==>
          value_at(&the_files[file].dirtied) == value_at(&the_files[file].cleaned)));
*/
wr_status wr_invalidate_file(wr_backend *backend, wr_file file)
{
    const wr_status status = wr_check_file(backend, &backend->error, "invalidating", file);

    if (status != WR_OK) {
        return status;
    }
    if (wr_load64(&backend->files[file].dirtied, WR_RELAXED) !=
        wr_load64(&backend->files[file].cleaned, WR_RELAXED)) {
        return fail_dirty(backend, file, WR_NO_BLOCK);
    }
    wr_raise_epoch(backend, file);
    return WR_OK;
}

/* The pin keeps the buffer from standing for another block meanwhile. False if abandoned. */
/*@
  requires ready: THE_BACKEND && READY && is_job(job) && !page_held.claimed;
  requires pinned: buffer < BLOCKS && (buffer == watched ==> is_pinned);
  assigns WAITING, job->kept_dirty;
  ensures ready: OUTDATING;
  ensures with_reason: !\result ==> may_give_up(job->call) && job->discard;
  ensures no_write_is_left: buffer == watched && \result && job->discard ==>
      !(SAW(DIRTY) && SAW(IN_PROGRESS));
  ensures no_change_is_lost: buffer == watched && \result ==>
      job->kept_dirty == (SAW(DIRTY) && !job->discard ? page_now.tag.block : \old(job->kept_dirty));
  ensures outdated: \result ==> ANSWER(wr_header_commit);
  ensures discards_are_counted:
      \let pages = \result && ANSWER(wr_header_outdate).outcome == WR_STEP_DONE && FOUND(DIRTY) ?
      1 : 0; TOTAL(wr_note_cleaned, pages) == pages && CALLS(add_to_counts) == pages;
  ensures never_joins: throughout: NEVER_JOINS;
*/
static bool outdate_pinned(wr_backend *backend, wr_buffer buffer, outdating *job)
{
    wr_header *header = &backend->headers[buffer];

    /*@
      loop invariant retries: OUTDATING && job->kept_dirty == \at(job->kept_dirty, Pre);
      loop invariant TOTAL(wr_note_cleaned, pages) == 0 && CALLS(add_to_counts) == 0;
      loop assigns WAITING, job->kept_dirty;
    */
    for (;;) {
        const wr_header_word seen = wr_header_load(header);
        const wr_header_step step = wr_header_outdate(seen, job->discard);

        if (!wr_header_commit(&backend->aio, header, seen, step.word)) {
            continue;
        }
        WR_TRACE(Outdate, &header->state, buffer, job->discard);
        if (step.outcome == WR_STEP_REFUSED) {
            job->kept_dirty = wr_header_tag(header).block;
        } else if (step.outcome == WR_STEP_DONE && (seen.flags & WR_FLAG_DIRTY) != 0) {
            wr_note_cleaned(backend, job->file, 1);
            wr_uncount_dirty(backend, buffer);
        }
        if (step.outcome != WR_STEP_MUST_WAIT) {
            return true;
        }
        if (!wr_wait_io(backend, job->call, buffer, false)) {
            return false;
        }
    }
}

/*@
  requires ready: THE_BACKEND && READY && is_call(call) && buffer < BLOCKS && !page_held.claimed;
  assigns WAITING;
  ensures ready: OUTDATING;
  ensures quiet: \result ? buffer == watched ==> !FLAG(IN_PROGRESS) : may_give_up(call);
  ensures waits_while_busy: throughout:
      CALLS(wr_wait_io, !join) == CALLS(wr_header_load, HAS(\result, WR_FLAG_IN_PROGRESS));
*/
static bool await_read(wr_backend *backend, const wr_call *call, wr_buffer buffer)
{
    const wr_header *header = &backend->headers[buffer];

    /*@
      loop invariant retries: OUTDATING;
      loop assigns WAITING;
    */
    for (;;) {
        const bool busy = (wr_header_load(header).flags & WR_FLAG_IN_PROGRESS) != 0;

        WR_TRACE(AwaitFileIo, &header->state, buffer, 0);
        if (!busy || !wr_wait_io(backend, call, buffer, false)) {
            return !busy;
        }
    }
}

/*@
  requires ready: THE_BACKEND && READY && is_job(job) && !page_held.claimed;
  requires pinned: buffer < BLOCKS && (buffer == watched ==> is_pinned && brief_pins > 0);
  assigns WAITING, the_backend.error, job->kept_dirty;
  ensures ready: READY && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures unpinned: ONLY_ON(buffer, PINS_SINCE(Pre, -1));
  ensures reported: FAILS_ALOUD && (\result != WR_OK ==> may_give_up(job->call));
  ensures both_or_an_error:
      (CALLED(await_read) <==> ANSWER(outdate_pinned) && \old(job->awaits_reads)) &&
      (\result == WR_OK <==> ANSWER(outdate_pinned) && !CALLED(await_read, !\result));
*/
static wr_status outdate_and_unpin(wr_backend *backend, wr_buffer buffer, outdating *job)
{
    const bool done = outdate_pinned(backend, buffer, job) &&
                      (!job->awaits_reads || await_read(backend, job->call, buffer));

    wr_unpin_frame(backend, buffer);
    return done ? WR_OK : wr_fail_abandoned(&backend->aio, &backend->error, "truncating a file");
}

/*@
  OUTDATES;
  ensures every_frame: \result == WR_OK ==> CALLS(wr_header_load) == BLOCKS;
  ensures each_page_in_range: throughout: CALLS(wr_header_tag) == CALLS(wr_header_load,
        HAS(\result, WR_FLAG_TAG_VALID)) && CALLS(wr_pin_frame) == CALLS(wr_header_tag,
        \result.file == OWN(job)->file && OWN(job)->first <= \result.block <= OWN(job)->last) &&
      CALLS(outdate_and_unpin) == CALLS(wr_pin_frame, \result == WR_OK);
*/
static wr_status outdate_by_visiting(wr_backend *backend, outdating *job)
{
    wr_status status = WR_OK;

    /*@
      loop invariant OUTDATING && buffer <= BLOCKS;
      loop invariant status <= WR_OK && (status != WR_OK ==> reports(&the_backend.error, status));
      loop invariant CALLS(wr_header_load) == buffer;
      loop assigns buffer, status, WAITING, the_backend.error, job->kept_dirty;
      loop variant BLOCKS - buffer;
    */
    for (wr_buffer buffer = 0; status == WR_OK && buffer < backend->blocks; buffer++) {
        const wr_header *header = &backend->headers[buffer];

        if ((wr_header_load(header).flags & WR_FLAG_TAG_VALID) == 0) {
            WR_TRACE(ScanBuffer, &header->state, buffer, 0);
            continue;
        }
        const wr_tag tag = wr_header_tag(header);
        const bool in_range =
            tag.file == job->file && tag.block >= job->first && tag.block <= job->last;

        /* An evicted page leaves its tag behind, so one that is found counts as of its flag. */
        WR_TRACE(ScanBuffer, in_range ? &header->state : &header->block, buffer, 0);
        if (in_range) {
            const wr_page_item page = {tag.block, tag.file, buffer, 0};

            status = wr_pin_frame(backend, &page, &backend->error);
            status = status == WR_OK ? outdate_and_unpin(backend, buffer, job) : status;
            status = status == WR_ABSENT ? WR_OK : status;
        }
    }
    return status;
}

/*@
  OUTDATES;
  ensures every_block: \result == WR_OK ==>
      CALLS(wr_pin_listed) == \max(job->last + 1 - job->first, 0);
  ensures each_page_found: throughout:
      CALLS(outdate_and_unpin) == CALLS(wr_pin_listed, \result == WR_OK);
*/
static wr_status outdate_by_lookup(wr_backend *backend, outdating *job)
{
    wr_status status = WR_OK;

    /*@
      loop invariant OUTDATING;
      loop invariant status <= WR_OK && (status != WR_OK ==> reports(&the_backend.error, status));
      loop invariant job->first <= job->first + CALLS(wr_pin_listed) == block <= \max(job->first,
            job->last + 1);
      loop assigns block, status, WAITING, SPINNING, the_backend.error, job->kept_dirty;
      loop variant job->last - block;
    */
    for (wr_block block = job->first; status == WR_OK && block <= job->last; block++) {
        wr_buffer buffer = WR_NO_BUFFER;

        status = wr_pin_listed(backend, job->call, job->file, block, &buffer);
        status = status == WR_OK ? outdate_and_unpin(backend, buffer, job) : status;
        status = status == WR_ABSENT ? WR_OK : status;
    }
    return status;
}

/* Cuts the range down to what the pool can have, and returns how many blocks are left. */
/*@
  requires a_job: THE_BACKEND && attached && is_job(job) && job->first <= job->last + 1;
  assigns job->first, job->last;
  ensures only_narrowed: \old(job->first) <= job->first && job->last <= \old(job->last);
  ensures counted: \result == 0 || \result == job->last - job->first + 1;
  ensures to_what_is_known: steady ==> \let known = &the_files[job->file].known;
      \let start = WR_NO_BLOCK - value_at(&known->below_top); \let end = value_at(&known->end);
      start < end && \old(job->first < end && job->last >= start) ?
      job->first == \max(\old(job->first), start) && job->last == \min(\old(job->last), end - 1) &&
      \result == job->last - job->first + 1 :
      \result == 0 && job->first == \old(job->first) && job->last == \old(job->last);
*/
static uint64_t narrow_range(const wr_backend *backend, outdating *job)
{
    const wr_block_span *known = &backend->files[job->file].known;
    const wr_block start = wr_span_start(known);
    const wr_block end = wr_span_end(known);

    if (start >= end || job->first >= end || job->last < start) {
        return 0;
    }
    job->first = wr_max(job->first, start);
    job->last = wr_min(job->last, end - 1);
    return job->last - job->first + 1;
}

/*@
  OUTDATES;
  ensures the_cheaper_way: blocks == 0 ? !CALLED(outdate_by_lookup) && \result == WR_OK :
      blocks <= BLOCKS / HEADERS_FOR_A_LOOKUP + 1 ? \result == ANSWER(outdate_by_lookup) :
      \result == ANSWER(outdate_by_visiting);
*/
static wr_status outdate_range(wr_backend *backend, outdating *job, uint64_t blocks)
{
    if (blocks == 0) {
        return WR_OK;
    }
    return blocks <= backend->blocks / HEADERS_FOR_A_LOOKUP + 1 ? outdate_by_lookup(backend, job)
                                                                : outdate_by_visiting(backend, job);
}

wr_status wr_invalidate_range(wr_backend *backend, wr_file file, wr_block first, uint64_t count)
{
    wr_status status = wr_check_file(backend, &backend->error, "invalidating", file);
    uint64_t blocks = count < WR_NO_BLOCK - first ? count : WR_NO_BLOCK - first;
    outdating job = {
        wr_hosts_call(backend), first, first + blocks - 1, file, false, false, WR_NO_BLOCK};

    if (status != WR_OK || blocks == 0) {
        return status;
    }
    blocks = narrow_range(backend, &job);
    WR_TRACE_IF(blocks != 0, CallInvalidate, NULL, job.first, blocks);
    status = outdate_range(backend, &job, blocks);
    return status == WR_OK && job.kept_dirty != WR_NO_BLOCK
               ? fail_dirty(backend, file, job.kept_dirty)
               : status;
}

/*@
  requires ready: THE_BACKEND && READY && segments_sound && is_call(call) && file < FILES &&
      !page_held.claimed && !page_held.chained;
  assigns WAITING, FLUSHES, the_backend.error;
  ensures no_pin_is_left: OUTDATING && FAILS_ALOUD;
  ensures to_the_end: CALLED(narrow_range,
        \old(job->first == OWN(first) && job->last == WR_NO_BLOCK - 1 && job->discard));
  ensures in_order: (CALLED(wr_await_flushes_of) <==>
        ANSWER(outdate_range) == WR_OK && ANSWER(wr_load32) != 0) && (\result == WR_OK <==>
        ANSWER(outdate_range) == WR_OK && !CALLED(wr_await_flushes_of, !\result)) &&
      (CALLED(wr_truncate_segments) <==> \result == WR_OK);
*/
static wr_status discard_from(wr_backend *backend, const wr_call *call, wr_file file,
                              wr_block first, bool awaits_reads)
{
    outdating job = {call, first, WR_NO_BLOCK - 1, file, true, awaits_reads, WR_NO_BLOCK};
    const uint64_t blocks = narrow_range(backend, &job);

    WR_TRACE(BeginTruncate, &backend->files[file].known.below_top, job.first, blocks);
    wr_status status = outdate_range(backend, &job, blocks);

    /* A log's writes have no pages. */
    if (status == WR_OK && wr_load32(&backend->files[file].has_log, WR_RELAXED) != 0 &&
        !wr_await_flushes_of(backend, call, file)) {
        status = wr_fail_abandoned(&backend->aio, &backend->error, "truncating a file");
    }
    if (status == WR_OK) {
        wr_truncate_segments(backend, file, first);
    }
    WR_TRACE_IF(status == WR_OK, EndTruncate, NULL, first, 0);
    return status;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WAITING, FLUSHES, the_backend.error;
  ensures at_rest: AT_REST && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures slips_are_refused: file >= FILES || marks > 0 ==> \result != WR_OK;
  ensures and_nothing_else: file < FILES && marks == 0 ==> CALLED(discard_from, !awaits_reads);
*/
wr_status wr_truncate_file(wr_backend *backend, wr_file file, wr_block blocks)
{
    wr_status status = wr_check_file(backend, &backend->error, "truncating", file);

    if (status == WR_OK) {
        status = wr_check_no_claims(backend, "truncating a file");
    }
    return status == WR_OK ? discard_from(backend, wr_hosts_call(backend), file, blocks, false)
                           : status;
}

/* For reads of pages that were outdated earlier, which no lookup finds. */
static bool await_handles_of(wr_backend *backend, wr_file file)
{
    wr_aio *aio = &backend->aio;
    const uint32_t handles = wr_slots_used(aio->pool.company) * aio->pool.depth;

    for (uint32_t i = 0; i < handles; i++) {
        const wr_handle_word word = wr_handle_load(&aio->pool.handles[i]);

        /* If the file is a later use's, the use that was seen is over. */
        if (word.state >= WR_HANDLE_DEFINED && word.state != WR_HANDLE_COMPLETED_SHARED &&
            wr_load64(&aio->pool.handles[i].listed[WR_LISTED_FILE], WR_RELAXED) == file) {
            WR_TRACE(AwaitFileHandle, NULL, i, word.generation);
            if (wr_aio_wait(aio, &WR_PATIENT_CALL, wr_pack_ref(i, word.generation)) ==
                WR_STEP_ABANDONED) {
                return false;
            }
        }
    }
    return true;
}

/* Under the file's lock no checkpoint starts a sync of it, or uses its descriptor. */
static bool end_incarnation(wr_backend *backend, wr_file file)
{
    wr_file_state *state = &backend->files[file];

    wr_aio_submit_staged(&backend->aio);
    if (!wr_leaf_lock(&backend->aio, &WR_PATIENT_CALL, &state->lock)) {
        return false;
    }
    const bool quiet = wr_await_flushes_of(backend, &WR_PATIENT_CALL, file) &&
                       wr_forgive_losses(backend, &WR_PATIENT_CALL, file);

    if (quiet) {
        wr_forget_segments(backend, file);
        wr_store32(&state->has_log, 0, WR_RELAXED);
        wr_store32(&state->had_changes, 0, WR_RELAXED);
        wr_store64(&state->incarnation, wr_file_incarnation(state) + 1, WR_RELAXED);
        WR_TRACE(EndForget, NULL, file, 0);
    }
    wr_leaf_unlock(&state->lock);
    return quiet;
}

wr_status wr_forget_file(wr_backend *backend, wr_file file)
{
    const char *operation = "forgetting a file";
    wr_status status = wr_check_file(backend, &backend->error, "forgetting", file);

    if (status == WR_OK) {
        status = wr_check_holds_nothing(backend, operation);
    }
    if (status != WR_OK) {
        return status;
    }
    WR_TRACE(CallForget, NULL, file, 0);
    status = discard_from(backend, &WR_PATIENT_CALL, file, 0, true);
    if (status != WR_OK) {
        return status;
    }
    /* First, so that a pin in the next epoch widens it again. */
    wr_set_span(&backend->files[file].known, WR_NO_BLOCK, 0);
    /* Each backend's remembered location dies with the epoch. */
    wr_raise_epoch(backend, file);
    return await_handles_of(backend, file) && end_incarnation(backend, file)
               ? WR_OK
               : wr_fail_abandoned(&backend->aio, &backend->error, operation);
}
