/* Outdating pages, of a whole file or of a range, with IO in flight or not. */
#include "buffer/buffer_io.h"
#include "buffer/content_lock.h"
#include "buffer/pin.h"
#include "pool/files.h"
#include "pool/flushes.h"
#include "pool/guards.h"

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
    wr_block kept_dirty; /* a page that was left as it is, or WR_NO_BLOCK */
} outdating;

static wr_status fail_dirty(wr_backend *backend, wr_file file, wr_block block)
{
    return wr_fail_at(&backend->error, WR_ERR_STATE, file, block, "invalidating",
                      "a change would be lost: write it first, or truncate or forget the file");
}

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
static bool outdate_pinned(wr_backend *backend, wr_buffer buffer, outdating *job)
{
    wr_header *header = &backend->headers[buffer];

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
        }
        if (step.outcome != WR_STEP_MUST_WAIT) {
            return true;
        }
        if (!wr_wait_io(backend, job->call, buffer, false)) {
            return false;
        }
    }
}

static wr_status outdate_and_unpin(wr_backend *backend, wr_buffer buffer, outdating *job)
{
    const bool done = outdate_pinned(backend, buffer, job);

    wr_unpin_frame(backend, buffer);
    return done ? WR_OK : wr_fail_abandoned(&backend->aio, &backend->error, "truncating a file");
}

static wr_status outdate_by_visiting(wr_backend *backend, outdating *job)
{
    wr_status status = WR_OK;

    for (wr_buffer buffer = 0; status == WR_OK && buffer < backend->blocks; buffer++) {
        const wr_header *header = &backend->headers[buffer];

        if ((wr_header_load(header).flags & WR_FLAG_TAG_VALID) == 0) {
            WR_TRACE(ScanBuffer, &header->state, buffer, 0);
            continue;
        }
        const wr_tag tag = wr_header_tag(header);

        WR_TRACE(ScanBuffer, &header->block, buffer, 0);
        if (tag.file == job->file && tag.block >= job->first && tag.block <= job->last) {
            const wr_page_item page = {tag.block, tag.file, buffer, 0};

            status = wr_pin_frame(backend, &page, &backend->error);
            status = status == WR_OK ? outdate_and_unpin(backend, buffer, job) : status;
            status = status == WR_ABSENT ? WR_OK : status;
        }
    }
    return status;
}

static wr_status outdate_by_lookup(wr_backend *backend, outdating *job)
{
    wr_status status = WR_OK;

    for (wr_block block = job->first; status == WR_OK && block <= job->last; block++) {
        wr_buffer buffer = WR_NO_BUFFER;

        status = wr_pin_listed(backend, job->file, block, &buffer);
        status = status == WR_OK ? outdate_and_unpin(backend, buffer, job) : status;
        status = status == WR_ABSENT ? WR_OK : status;
    }
    return status;
}

wr_status wr_invalidate_range(wr_backend *backend, wr_file file, wr_block first, uint64_t count)
{
    wr_status status = wr_check_file(backend, &backend->error, "invalidating", file);
    const uint64_t blocks = count < WR_NO_BLOCK - first ? count : WR_NO_BLOCK - first;
    outdating job = {wr_hosts_call(backend), first, first + blocks - 1, file, false, WR_NO_BLOCK};

    if (status != WR_OK || blocks == 0) {
        return status;
    }
    WR_TRACE(CallInvalidate, NULL, first, blocks);
    status = blocks <= backend->blocks / HEADERS_FOR_A_LOOKUP + 1
                 ? outdate_by_lookup(backend, &job)
                 : outdate_by_visiting(backend, &job);
    return status == WR_OK && job.kept_dirty != WR_NO_BLOCK
               ? fail_dirty(backend, file, job.kept_dirty)
               : status;
}

/* So that no checkpoint asks for a segment that is gone. Nobody dirties one meanwhile. */
static void cut_span(wr_block_span *span, wr_block end)
{
    if (wr_load64(&span->end, WR_RELAXED) > end) {
        wr_store64(&span->end, end, WR_RELAXED);
    }
}

static wr_status discard_from(wr_backend *backend, const wr_call *call, wr_file file,
                              wr_block first)
{
    outdating job = {call, first, WR_NO_BLOCK - 1, file, true, WR_NO_BLOCK};
    wr_file_state *state = &backend->files[file];

    WR_TRACE(BeginTruncate, NULL, first, 0);
    wr_status status = outdate_by_visiting(backend, &job);

    /* A log's writes have no pages. */
    if (status == WR_OK && wr_load32(&state->has_log, WR_RELAXED) != 0 &&
        !wr_await_flushes_of(backend, call, file)) {
        status = wr_fail_abandoned(&backend->aio, &backend->error, "truncating a file");
    }
    if (status == WR_OK) {
        cut_span(&state->changed, first);
        cut_span(&state->inherited, first);
    }
    WR_TRACE(EndTruncate, NULL, first, status == WR_OK);
    return status;
}

wr_status wr_truncate_file(wr_backend *backend, wr_file file, wr_block blocks)
{
    wr_status status = wr_check_file(backend, &backend->error, "truncating", file);

    if (status == WR_OK) {
        status = wr_check_no_claims(backend, "truncating a file");
    }
    return status == WR_OK ? discard_from(backend, wr_hosts_call(backend), file, blocks) : status;
}

/* Outdated buffers cannot be pinned, and need not be: a wait on the wrong one ends too. */
static bool await_reads_of(wr_backend *backend, wr_file file)
{
    for (wr_buffer buffer = 0; buffer < backend->blocks; buffer++) {
        const wr_header *header = &backend->headers[buffer];

        while ((wr_header_load(header).flags & WR_FLAG_IN_PROGRESS) != 0 &&
               wr_header_tag(header).file == file) {
            WR_TRACE(AwaitFileIo, &header->state, buffer, 0);
            if (!wr_wait_io(backend, &WR_PATIENT_CALL, buffer, false)) {
                return false;
            }
        }
        WR_TRACE(AwaitFileIo, &header->state, buffer, 0);
    }
    return true;
}

static wr_status forget_between_checkpoints(wr_backend *backend, wr_file file)
{
    wr_file_state *state = &backend->files[file];
    const wr_status status = discard_from(backend, &WR_PATIENT_CALL, file, 0);

    if (status != WR_OK) {
        return status;
    }
    /* Each backend's remembered location dies with the epoch. */
    wr_raise_epoch(backend, file);
    if (!await_reads_of(backend, file) || !wr_await_flushes_of(backend, &WR_PATIENT_CALL, file)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, "forgetting a file");
    }
    wr_set_span(&state->changed, WR_NO_BLOCK, 0);
    wr_set_span(&state->inherited, WR_NO_BLOCK, 0);
    wr_set_span(&state->inherited_synced, WR_NO_BLOCK, 0);
    wr_store32(&state->has_log, 0, WR_RELAXED);
    wr_store32(&state->had_changes, 0, WR_RELAXED);
    wr_store64(&state->losses_before, wr_losses_so_far(backend->pool), WR_RELAXED);
    wr_store64(&state->incarnation, wr_file_incarnation(state) + 1, WR_RELAXED);
    return WR_OK;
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
    if (wr_lock_word_take(&backend->aio, &WR_PATIENT_CALL, &backend->pool->checkpoint_lock, true,
                          true) == WR_STEP_DONE) {
        WR_TRACE(BeginForget, &backend->pool->checkpoint_lock, file, 0);
        status = forget_between_checkpoints(backend, file);
        wr_lock_word_drop(&backend->aio, &backend->pool->checkpoint_lock);
        WR_TRACE(EndForget, &backend->pool->checkpoint_lock, file, 0);
    } else {
        status = wr_fail_abandoned(&backend->aio, &backend->error, operation);
    }
    return status;
}
