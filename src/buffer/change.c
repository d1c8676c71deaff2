/* The public calls that lock, dirty and make pages. */
#include "buffer/change.h"

#include <string.h>

#include "buffer/buffer_io.h"
#include "buffer/content_lock.h"
#include "buffer/terminate.h"
#include "buffer/undo.h"
#include "core/usage.h"
#include "pool/files.h"
#include "pool/guards.h"

#define LOCKING "locking"
#define LOGS_FILE "its file is a log's, whose blocks only the log may write"

static wr_status fail_on_page(wr_backend *backend, wr_buffer buffer, wr_status status)
{
    const wr_tag tag = wr_header_tag(&backend->headers[buffer]);

    return wr_blame(&backend->error, tag.file, tag.block, status);
}

static wr_status refuse_on_page(wr_backend *backend, wr_buffer buffer, const char *operation,
                                const char *reason)
{
    return fail_on_page(backend, buffer, wr_fail(&backend->error, WR_ERR_STATE, operation, reason));
}

/* An event loop that only ever tries would otherwise never see a finished write end. */
static wr_outcome try_to_lock(wr_backend *backend, wr_buffer buffer, bool alone)
{
    uint64_t ref = WR_NO_REF;

    if (alone && backend->aio.staged_count == 0 &&
        (wr_header_load_with_ref(&backend->headers[buffer], &ref).flags & WR_FLAG_PUBLISHED) != 0) {
        (void)wr_aio_poll(&backend->aio, ref);
    }
    return wr_lock_page(backend, wr_hosts_call(backend), buffer, alone, false);
}

static wr_status lock_for_host(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    const wr_held_lock lock = {
        0, buffer, (mode & WR_LOCK_EXCLUSIVE) != 0, WR_CHANGE_NONE, WR_UNDO_NONE, 0, false};

    if (wr_held_lock_on(backend, buffer) != NULL) {
        return refuse_on_page(backend, buffer, LOCKING, "the backend has that lock already");
    }
    if (backend->lock_count == WR_MAX_LOCKS) {
        return fail_on_page(
            backend, buffer,
            wr_fail(&backend->error, WR_ERR_LIMIT, LOCKING, "the backend holds 128 locks"));
    }
    WR_TRACE(CallLock, NULL, buffer, mode);
    const wr_outcome outcome =
        (mode & WR_LOCK_TRY) != 0
            ? try_to_lock(backend, buffer, lock.exclusive)
            : wr_lock_page(backend, wr_hosts_call(backend), buffer, lock.exclusive, true);

    if (outcome == WR_STEP_DONE &&
        (wr_header_load(&backend->headers[buffer]).flags & WR_SPOILT) != 0) {
        wr_unlock_page(backend, buffer);
        return wr_fail_spoilt(backend, buffer, LOCKING, &backend->error);
    }
    if (outcome == WR_STEP_DONE) {
        backend->locks[backend->lock_count++] = lock;
        return WR_OK;
    }
    /* In a poisoned pool the holder may be dead, and a host that keeps trying would hang. */
    if (outcome == WR_STEP_REFUSED && !wr_aio_is_poisoned(&backend->aio)) {
        return WR_BUSY;
    }
    return fail_on_page(backend, buffer,
                        wr_fail_abandoned(&backend->aio, &backend->error, LOCKING));
}

wr_status wr_lock_buffer(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    wr_status status = wr_check_pinned(backend, buffer, LOCKING);

    if (status == WR_OK && (mode & ~(WR_LOCK_EXCLUSIVE | WR_LOCK_TRY)) != 0) {
        status = wr_fail(&backend->error, WR_ERR_ARGUMENT, LOCKING, "the mode is unknown");
    }
    if (status == WR_OK && (mode & WR_LOCK_TRY) == 0) {
        status = wr_check_no_claims(backend, LOCKING);
    }
    if (status == WR_OK && !wr_buffer_is_valid(backend, buffer)) {
        status = refuse_on_page(backend, buffer, LOCKING, "the page is not valid");
    }
    return status == WR_OK ? lock_for_host(backend, buffer, mode) : status;
}

wr_status wr_unlock_buffer(wr_backend *backend, wr_buffer buffer)
{
    wr_held_lock *held = wr_held_lock_on(backend, buffer);

    return held != NULL ? wr_end_hold(backend, held, false)
                        : wr_fail(&backend->error, WR_ERR_STATE, "unlocking",
                                  "the backend has no lock on the buffer");
}

/* NULL, with the error set, unless the backend has the buffer's exclusive lock. */
static wr_held_lock *exclusive_hold(wr_backend *backend, wr_buffer buffer, const char *operation)
{
    wr_held_lock *held = wr_held_lock_on(backend, buffer);

    if (held == NULL || !held->exclusive) {
        (void)wr_fail(&backend->error, WR_ERR_STATE, operation,
                      "the backend does not hold its exclusive lock");
        return NULL;
    }
    return held;
}

static bool is_logs_file(const wr_backend *backend, wr_file file)
{
    return file < backend->max_files && wr_load32(&backend->files[file].has_log, WR_RELAXED) != 0;
}

static void count_dirtied_page(wr_backend *backend, wr_tag tag)
{
    wr_atomic32 *had_changes = &backend->files[tag.file].had_changes;

    if (wr_load32(had_changes, WR_RELAXED) == 0) {
        wr_store32(had_changes, 1, WR_RELAXED);
    }
    wr_note_dirtied(backend, tag.file, tag.block, tag.block);
    wr_count(backend->aio.counters, WR_COUNT_DIRTIED);
}

/* For a page that was clean until now. That checkpoint's recovery would start after the record. */
static bool checkpoint_may_have_missed(const wr_backend *backend, wr_log_position position)
{
    return position != 0 && position == backend->last_appended &&
           wr_load64(&backend->pool->checkpoints, WR_RELAXED) != backend->checkpoints_before;
}

wr_status wr_mark_dirty(wr_backend *backend, wr_buffer buffer, wr_log_position position)
{
    const char *operation = "dirtying";
    wr_held_lock *held = exclusive_hold(backend, buffer, "dirtying a page");

    if (held == NULL) {
        return WR_ERR_STATE;
    }
    wr_header *header = &backend->headers[buffer];
    const wr_tag tag = wr_header_tag(header);

    if (is_logs_file(backend, tag.file)) {
        return refuse_on_page(backend, buffer, operation, LOGS_FILE);
    }
    const wr_outcome outcome =
        tag.epoch == wr_file_epoch(backend, tag.file)
            ? wr_header_apply(&backend->aio, header, wr_header_mark_dirty).outcome
            : WR_STEP_REFUSED;

    WR_TRACE(MarkDirty, NULL, buffer, position);
    if (outcome == WR_STEP_REFUSED) {
        return refuse_on_page(backend, buffer, operation,
                              "the page has been outdated, or is claimed for output");
    }
    if (outcome == WR_STEP_DONE) {
        count_dirtied_page(backend, tag);
    }
    if (header->missing != 0) {
        header->missing = 0;
    }
    if (position != 0) {
        wr_note_logged(backend, held, position);
    } else if (held->change != WR_CHANGE_REFUSED) {
        held->change = WR_CHANGE_OPEN;
    }
    return outcome == WR_STEP_DONE && checkpoint_may_have_missed(backend, position)
               ? refuse_on_page(
                     backend, buffer, operation,
                     "a checkpoint has missed the change: call wr_begin_change before appending")
               : WR_OK;
}

wr_status wr_begin_change(wr_backend *backend, wr_buffer buffer)
{
    wr_held_lock *held = exclusive_hold(backend, buffer, "beginning a change");

    if (held == NULL) {
        return WR_ERR_STATE;
    }
    if (held->change != WR_CHANGE_NONE && held->undo == WR_UNDO_NONE) {
        return refuse_on_page(backend, buffer, "beginning a change to",
                              "wr_mark_dirty has begun one, and the old page is gone");
    }
    const wr_status status = wr_mark_dirty(backend, buffer, 0);

    if (status == WR_OK && held->undo == WR_UNDO_NONE) {
        wr_keep_copy(backend, held);
    }
    return status;
}

wr_status wr_cancel_change(wr_backend *backend, wr_buffer buffer)
{
    const char *operation = "cancelling a change to";
    wr_held_lock *held = exclusive_hold(backend, buffer, "cancelling a change");

    if (held == NULL) {
        return WR_ERR_STATE;
    }
    if (held->undo == WR_UNDO_NONE) {
        return refuse_on_page(backend, buffer, operation,
                              "wr_begin_change has begun none, or it has been marked as logged, "
                              "or claimed for output");
    }
    if (held->change == WR_CHANGE_OPEN && wr_may_have_record(backend, held)) {
        return refuse_on_page(backend, buffer, operation, "its record is in the log");
    }
    wr_back_out(backend, held);
    return WR_OK;
}

/* The lock comes first, so that nobody who takes locks sees the zeros before the host is done. */
static wr_status zero_locked_page(wr_backend *backend, wr_held_lock *held, bool dirty)
{
    const wr_buffer buffer = held->buffer;
    uint64_t unused = WR_NO_REF;
    const wr_outcome outcome =
        wr_claim(backend, wr_hosts_call(backend), buffer, WR_IO_WAIT, &unused);

    if (outcome == WR_STEP_ABANDONED) {
        return fail_on_page(backend, buffer,
                            wr_fail_abandoned(&backend->aio, &backend->error, "zeroing"));
    }
    if (outcome == WR_STEP_READY) {
        memset(wr_page_of(backend, buffer), 0, wr_block_size(backend));
        wr_end_input_claim(backend, buffer, wr_block_size(backend));
        WR_TRACE(ZeroPage, &backend->headers[buffer].state, buffer, 0);
        held->undo = WR_UNDO_DISCARD;
        held->change = WR_CHANGE_OFFERED;
    }
    const wr_status status = dirty ? wr_mark_dirty(backend, buffer, 0) : WR_OK;

    /* A page that turns out to be outdated stays as it is, for those who have it pinned. */
    if (status == WR_OK && outcome != WR_STEP_READY) {
        wr_keep_copy(backend, held);
        memset(wr_page_of(backend, buffer), 0, wr_block_size(backend));
        held->change = dirty ? WR_CHANGE_OPEN : WR_CHANGE_OFFERED;
    }
    return status;
}

static wr_status make_page(wr_backend *backend, wr_file file, wr_block block, bool dirty,
                           wr_buffer *buffer)
{
    wr_buffer pinned = WR_NO_BUFFER;
    wr_status status = wr_check_no_claims(backend, "making a new page");

    *buffer = WR_NO_BUFFER;
    if (status == WR_OK && is_logs_file(backend, file)) {
        status = wr_fail_at(&backend->error, WR_ERR_STATE, file, block, "making", LOGS_FILE);
    }
    if (status == WR_OK) {
        status = wr_pin_buffer(backend, file, block, &pinned);
    }
    if (status != WR_OK) {
        return status;
    }
    WR_TRACE(CallNew, NULL, pinned, 0);
    status = lock_for_host(backend, pinned, WR_LOCK_EXCLUSIVE);
    if (status == WR_OK) {
        status = zero_locked_page(backend, &backend->locks[backend->lock_count - 1], dirty);
        if (status != WR_OK) {
            (void)wr_unlock_buffer(backend, pinned);
        }
    }
    if (status == WR_OK) {
        *buffer = pinned;
    } else {
        (void)wr_unpin_buffer(backend, pinned);
    }
    return status;
}

wr_status wr_new_buffer(wr_backend *backend, wr_file file, wr_block block, wr_buffer *buffer)
{
    return make_page(backend, file, block, true, buffer);
}

wr_status wr_offer_new_buffer(wr_backend *backend, wr_file file, wr_block block, wr_buffer *buffer)
{
    return make_page(backend, file, block, false, buffer);
}
