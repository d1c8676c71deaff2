#include "buffer/undo.h"

#include <string.h>

#include "buffer/content_lock.h"
#include "buffer/dirty.h"
#include "core/usage.h"
#include "pool/agreement.h"
#include "pool/files.h"

static char *copy_of(const wr_backend *backend, const wr_held_lock *held)
{
    return backend->copies + (size_t)held->copy * wr_block_size(backend);
}

/* The lowest, so that the same few stay in the cache. */
static uint8_t free_copy(const wr_backend *backend)
{
    bool taken[WR_MAX_LOCKS] = {false};
    uint8_t copy = 0;

    for (uint32_t i = 0; i < backend->lock_count; i++) {
        taken[backend->locks[i].copy] |= backend->locks[i].undo == WR_UNDO_COPY;
    }
    while (taken[copy]) {
        copy++;
    }
    return copy;
}

void wr_keep_copy(wr_backend *backend, wr_held_lock *held)
{
    held->copy = free_copy(backend);
    held->undo = WR_UNDO_COPY;
    memcpy(copy_of(backend, held), wr_page_of(backend, held->buffer), wr_block_size(backend));
}

/* With `discard` it is outdated too, so that whoever asks for the block next reads the file's. */
static void spoil_page(wr_backend *backend, wr_buffer buffer, bool discard)
{
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;
    wr_header_word next;

    do {
        seen = wr_header_load(header);
        next = discard ? wr_header_outdate(seen, true).word : seen;
        next.flags |= WR_SPOILT;
    } while (!wr_header_commit(&backend->aio, header, seen, next));
    if ((seen.flags & ~next.flags & WR_FLAG_DIRTY) != 0) {
        wr_note_cleaned(backend, wr_header_tag(header).file, 1);
        wr_uncount_dirty(backend, buffer);
    }
}

void wr_close_change(wr_held_lock *held)
{
    held->change = WR_CHANGE_NONE;
    held->undo = WR_UNDO_NONE;
    held->record_end = 0;
    held->split = false;
}

void wr_back_out(wr_backend *backend, wr_held_lock *held)
{
    if (held->undo == WR_UNDO_COPY) {
        memcpy(wr_page_of(backend, held->buffer), copy_of(backend, held), wr_block_size(backend));
    } else {
        spoil_page(backend, held->buffer, true);
    }
    wr_close_change(held);
}

bool wr_host_may_write(const wr_backend *backend, const wr_held_lock *held)
{
    return held->change == WR_CHANGE_NONE ||
           (held->change == WR_CHANGE_OPEN && !wr_pool_has_log(backend->pool));
}

void wr_note_append(wr_backend *backend, wr_log_position end)
{
    for (uint32_t i = 0; i < backend->lock_count; i++) {
        wr_held_lock *held = &backend->locks[i];

        if (held->change == WR_CHANGE_OPEN || held->change == WR_CHANGE_REFUSED) {
            /* A success after a failure may be an abort's record: only a mark says otherwise. */
            held->split |= end == 0 && held->change == WR_CHANGE_OPEN && held->record_end != 0;
            held->change = end != 0 ? held->change : (uint8_t)WR_CHANGE_REFUSED;
            held->record_end = end != 0 ? end : held->record_end;
            if (end != 0) {
                wr_note_position(backend, held->buffer, end);
            }
        }
    }
}

static bool has_one_log(const wr_backend *backend)
{
    return wr_load64(&backend->pool->logs, WR_RELAXED) == 1;
}

void wr_note_logged(wr_backend *backend, wr_held_lock *held, wr_log_position position)
{
    wr_atomic64 *needed = &backend->log_positions[held->buffer];
    /* A host may name where its record starts, or an earlier one of the change's. */
    const wr_log_position end =
        held->record_end > position && has_one_log(backend) ? held->record_end : position;

    if (end > wr_load64(needed, WR_RELAXED)) {
        wr_store64(needed, end, WR_RELAXED);
    }
    wr_note_position(backend, held->buffer, position);
    backend->last_logged = position;
    /* After a failed append, any other position is one that the host had lying about. */
    if (held->change != WR_CHANGE_REFUSED || position == held->record_end) {
        wr_close_change(held);
    }
}

bool wr_may_have_record(const wr_backend *backend, const wr_held_lock *held)
{
    return held->record_end != 0 && held->record_end != backend->last_logged &&
           (held->change != WR_CHANGE_REFUSED || held->split);
}

void wr_keep_change(wr_backend *backend, wr_held_lock *held)
{
    wr_pool *pool = backend->pool;

    if (held->record_end != 0 && has_one_log(backend)) {
        wr_note_logged(backend, held, held->record_end);
    } else if (wr_load32(&pool->unlogged_change, WR_RELAXED) == 0) {
        wr_store32(&pool->unlogged_change, 1, WR_RELAXED);
    }
}

static wr_status take_back_image(wr_backend *backend, wr_held_lock *held, bool abandoned)
{
    const char *page = wr_page_of(backend, held->buffer);
    const wr_tag tag = wr_header_tag(&backend->headers[held->buffer]);
    const bool untouched =
        abandoned || (page[0] == 0 && memcmp(page, page + 1, wr_block_size(backend) - 1) == 0);

    wr_back_out(backend, held);
    if (untouched) {
        return WR_OK;
    }
    return wr_fail_at(&backend->error, WR_ERR_STATE, tag.file, tag.block, "unlocking",
                      "its image was filled in but not marked dirty, and has been taken back");
}

WR_OFF_PATH static wr_status settle_change(wr_backend *backend, wr_held_lock *held, bool abandoned)
{
    const bool unwanted = abandoned || held->change != WR_CHANGE_OPEN;
    /* If a record may be this change's, only recovery can tell. One record may cover two pages. */
    const bool unlogged = held->change == WR_CHANGE_REFUSED ? !wr_may_have_record(backend, held)
                                                            : held->record_end == 0;

    if (held->change == WR_CHANGE_OFFERED) {
        return take_back_image(backend, held, abandoned);
    }
    if (unwanted && held->undo != WR_UNDO_NONE && unlogged) {
        wr_back_out(backend, held);
    } else if (unwanted && wr_pool_has_log(backend->pool)) {
        spoil_page(backend, held->buffer, false);
        wr_store32(&backend->pool->must_recover, 1, WR_RELAXED);
        return wr_fail_spoilt(backend, held->buffer, "unlocking", &backend->error);
    } else {
        wr_keep_change(backend, held);
    }
    return WR_OK;
}

wr_status wr_end_hold(wr_backend *backend, wr_held_lock *held, bool abandoned)
{
    const wr_buffer buffer = held->buffer;
    const wr_status status =
        held->change != WR_CHANGE_NONE ? settle_change(backend, held, abandoned) : WR_OK;

    *held = backend->locks[--backend->lock_count];
    wr_unlock_page(backend, buffer);
    return status;
}

WR_OFF_PATH wr_status wr_fail_spoilt(const wr_backend *backend, wr_buffer buffer,
                                     const char *operation, wr_error *error)
{
    const wr_header *header = &backend->headers[buffer];
    const wr_tag tag = wr_header_tag(header);
    const wr_status status = (wr_header_load(header).flags & WR_FLAG_OUTDATED) != 0
                                 ? wr_fail(error, WR_ERR_STATE, operation,
                                           "its new page was taken back: pin the block again")
                                 : wr_fail(error, WR_ERR_LOG, operation,
                                           "it has a change without a log record, and no "
                                           "wr_begin_change to undo it: recover, in a new pool");

    return wr_blame(error, tag.file, tag.block, status);
}
