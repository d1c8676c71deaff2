/* The public calls that dirty and make pages. */
#include "buffer/change.h"

#include <string.h>

#include "buffer/buffer_io.h"
#include "buffer/dirty.h"
#include "buffer/locks.h"
#include "buffer/terminate.h"
#include "buffer/undo.h"
#include "pool/files.h"
#include "pool/guards.h"

#define LOGS_FILE "its file is a log's, whose blocks only the log may write"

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
    wr_note_dirtied(backend, tag.file);
    wr_count(backend->aio.counters, WR_COUNT_DIRTIED);
}

/* The exclusive lock keeps others from dirtying the page, but not from outdating it. */
static wr_outcome set_dirty(wr_backend *backend, wr_buffer buffer)
{
    wr_header *header = &backend->headers[buffer];
    wr_outcome outcome = wr_header_mark_dirty(wr_header_load(header)).outcome;

    if (outcome == WR_STEP_DONE) {
        wr_count_dirty(backend, buffer);
        outcome = wr_header_apply(&backend->aio, header, wr_header_mark_dirty).outcome;
        if (outcome != WR_STEP_DONE) {
            wr_uncount_dirty(backend, buffer);
        }
    }
    return outcome;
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
    wr_held_lock *held = wr_exclusive_hold(backend, buffer, "dirtying a page");

    if (held == NULL) {
        return WR_ERR_STATE;
    }
    wr_header *header = &backend->headers[buffer];
    const wr_tag tag = wr_header_tag(header);

    if (is_logs_file(backend, tag.file)) {
        return wr_refuse_on_page(backend, buffer, operation, LOGS_FILE);
    }
    const wr_outcome outcome = tag.epoch == wr_file_epoch(backend, tag.file)
                                   ? set_dirty(backend, buffer)
                                   : WR_STEP_REFUSED;

    WR_TRACE(MarkDirty, NULL, buffer, position);
    if (outcome == WR_STEP_REFUSED) {
        return wr_refuse_on_page(backend, buffer, operation,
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
               ? wr_refuse_on_page(
                     backend, buffer, operation,
                     "a checkpoint has missed the change: call wr_begin_change before appending")
               : WR_OK;
}

wr_status wr_begin_change(wr_backend *backend, wr_buffer buffer)
{
    wr_held_lock *held = wr_exclusive_hold(backend, buffer, "beginning a change");

    if (held == NULL) {
        return WR_ERR_STATE;
    }
    if (held->change != WR_CHANGE_NONE && held->undo == WR_UNDO_NONE) {
        return wr_refuse_on_page(backend, buffer, "beginning a change to",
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
    wr_held_lock *held = wr_exclusive_hold(backend, buffer, "cancelling a change");

    if (held == NULL) {
        return WR_ERR_STATE;
    }
    if (held->undo == WR_UNDO_NONE) {
        return wr_refuse_on_page(backend, buffer, operation,
                                 "wr_begin_change has begun none, or it has been marked as logged, "
                                 "or claimed for output");
    }
    if (held->change == WR_CHANGE_OPEN && wr_may_have_record(backend, held)) {
        return wr_refuse_on_page(backend, buffer, operation, "its record is in the log");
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
        return wr_fail_on_page(backend, buffer,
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
    status = wr_lock_for_host(backend, pinned, WR_LOCK_EXCLUSIVE);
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
