/* The public calls that lock, dirty and make pages. */
#include <string.h>

#include "buffer/buffer_io.h"
#include "buffer/content_lock.h"
#include "buffer/files.h"
#include "buffer/guards.h"
#include "buffer/terminate.h"
#include "os/error.h"

#define LOCKING "locking"

static wr_status fail_on_page(wr_backend *backend, wr_buffer buffer, wr_status status)
{
    const wr_tag tag = wr_header_tag(&backend->headers[buffer]);

    wr_error_add_block(&backend->error, tag.file, tag.block);
    return status;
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
    return wr_lock_page(backend, buffer, alone, false);
}

static wr_status lock_for_host(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    const wr_held_lock lock = {buffer, (mode & WR_LOCK_EXCLUSIVE) != 0};

    if (wr_held_lock_on(backend, buffer) != NULL) {
        return refuse_on_page(backend, buffer, LOCKING, "the backend has that lock already");
    }
    if (backend->lock_count == WR_MAX_LOCKS) {
        return fail_on_page(
            backend, buffer,
            wr_fail(&backend->error, WR_ERR_LIMIT, LOCKING, "the backend holds 128 locks"));
    }
    WR_TRACE_WRITE(CallLock, NULL, buffer, mode);
    const wr_outcome outcome = (mode & WR_LOCK_TRY) != 0
                                   ? try_to_lock(backend, buffer, lock.exclusive)
                                   : wr_lock_page(backend, buffer, lock.exclusive, true);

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
    const wr_held_lock *held = wr_held_lock_on(backend, buffer);

    if (held == NULL) {
        return wr_fail(&backend->error, WR_ERR_STATE, "unlocking",
                       "the backend has no lock on the buffer");
    }
    backend->lock_count--;
    backend->locks[held - backend->locks] = backend->locks[backend->lock_count];
    wr_unlock_page(backend, buffer);
    return WR_OK;
}

wr_status wr_mark_dirty(wr_backend *backend, wr_buffer buffer, wr_log_position position)
{
    const char *operation = "dirtying";
    const wr_held_lock *held = wr_held_lock_on(backend, buffer);

    if (held == NULL || !held->exclusive) {
        return wr_fail(&backend->error, WR_ERR_STATE, "dirtying a page",
                       "the backend does not hold its exclusive lock");
    }
    wr_header *header = &backend->headers[buffer];
    const wr_tag tag = wr_header_tag(header);
    const wr_outcome outcome =
        tag.epoch == wr_file_epoch(backend, tag.file)
            ? wr_header_apply(&backend->aio, header, wr_header_mark_dirty).outcome
            : WR_STEP_REFUSED;

    WR_TRACE_WRITE(MarkDirty, NULL, buffer, position);
    if (outcome == WR_STEP_REFUSED) {
        return refuse_on_page(backend, buffer, operation,
                              "the page has been outdated, or is claimed for output");
    }
    if (outcome == WR_STEP_DONE) {
        wr_note_dirtied(backend, tag.file, tag.block, tag.block);
        wr_count(backend->aio.counters, WR_COUNT_DIRTIED);
    }
    if (header->missing != 0) {
        header->missing = 0;
    }
    if (position > wr_load64(&header->log_position, WR_RELAXED)) {
        wr_store64(&header->log_position, position, WR_RELAXED);
    }
    return WR_OK;
}

/* The lock comes first, so that nobody who takes locks sees the zeros before the host is done. */
static wr_status zero_locked_page(wr_backend *backend, wr_buffer buffer)
{
    uint64_t unused = WR_NO_REF;
    const wr_outcome outcome = wr_claim(backend, buffer, WR_IO_WAIT, &unused);

    if (outcome == WR_STEP_ABANDONED) {
        return fail_on_page(backend, buffer,
                            wr_fail_abandoned(&backend->aio, &backend->error, "zeroing"));
    }
    if (outcome == WR_STEP_READY) {
        memset(wr_page_of(backend, buffer), 0, backend->aio.block_size);
        wr_end_input_claim(backend, buffer, backend->aio.block_size);
        WR_TRACE_WRITE(ZeroPage, &backend->headers[buffer].state, buffer, 0);
    }
    const wr_status status = wr_mark_dirty(backend, buffer, 0);

    /* A page that turns out to be outdated stays as it is, for those who have it pinned. */
    if (status == WR_OK && outcome != WR_STEP_READY) {
        memset(wr_page_of(backend, buffer), 0, backend->aio.block_size);
    }
    return status;
}

wr_status wr_new_buffer(wr_backend *backend, wr_file file, wr_block block, wr_buffer *buffer)
{
    wr_buffer pinned = WR_NO_BUFFER;
    wr_status status = wr_check_no_claims(backend, "making a new page");

    *buffer = WR_NO_BUFFER;
    if (status == WR_OK) {
        status = wr_pin_buffer(backend, file, block, &pinned);
    }
    if (status != WR_OK) {
        return status;
    }
    WR_TRACE_WRITE(CallNew, NULL, pinned, 0);
    status = lock_for_host(backend, pinned, WR_LOCK_EXCLUSIVE);
    if (status == WR_OK) {
        status = zero_locked_page(backend, pinned);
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
