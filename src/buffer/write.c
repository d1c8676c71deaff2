#include "buffer/write.h"

#include "buffer/buffer_io.h"
#include "buffer/content_lock.h"
#include "buffer/frame.h"
#include "buffer/terminate.h"
#include "buffer/undo.h"
#include "core/write_rules.h"
#include "pool/agreement.h"
#include "pool/descriptors.h"
#include "pool/flushes.h"
#include "pool/locate.h"

/* Claimed pages that one IO will cover. */
typedef struct write_run {
    wr_extent extent;
    uint32_t start;
    uint32_t count;
} write_run;

typedef struct write_plan {
    const wr_call *call;
    wr_log_position durable;
    uint32_t max_runs;
    uint32_t run_count;
    write_run runs[WR_WINDOW_BLOCKS];
} write_plan;

static wr_status abandon_write(const wr_backend *backend, const wr_page_item *page, wr_error *error)
{
    return wr_blame(error, page->file, page->block,
                    wr_fail_abandoned(&backend->aio, error, "writing"));
}

wr_status wr_cover_page(wr_backend *backend, const wr_page_item *page, wr_log_position *durable,
                        wr_error *error)
{
    const wr_hooks *hooks = &backend->hooks;
    const wr_log_position needed = wr_buffer_log_position(backend, page->buffer);

    wr_aio_submit_staged(&backend->aio);
    *durable = wr_durable_position(backend);
    if (needed <= *durable) {
        WR_TRACE(SkipFlush, NULL, needed, 0);
        return WR_OK;
    }
    if (hooks->flush_log == NULL) {
        WR_TRACE(FlushLog, NULL, needed, false);
        return wr_fail_at(
            error, WR_ERR_LOG, page->file, page->block, "writing",
            "its log is not durable that far, and this backend has no flush_log hook");
    }
    wr_count(backend->aio.counters, WR_COUNT_LOG_FLUSHES);
    backend->flush_hooks++;
    const int refusal = hooks->flush_log(hooks->context, backend, needed);

    backend->flush_hooks--;
    wr_aio_submit_staged(&backend->aio);
    *durable = refusal == 0 ? wr_durable_position(backend) : 0;
    WR_TRACE(FlushLog, NULL, needed, needed <= *durable);
    if (needed <= *durable) {
        return WR_OK;
    }
    (void)wr_fail_errno(error, WR_ERR_LOG, "writing",
                        refusal != 0 ? "the log could not be flushed"
                                     : "flush_log returned 0, yet durable_log says less",
                        refusal);
    return wr_blame(error, page->file, page->block, WR_ERR_LOG);
}

static bool is_spoilt(const wr_backend *backend, wr_buffer buffer)
{
    return wr_has_flags(wr_header_load(&backend->headers[buffer]).flags, WR_SPOILT | WR_FLAG_DIRTY);
}

/* Without hooks, `durable` may date from before the pool had a log. */
static bool may_go_out(wr_backend *backend, wr_buffer buffer, const wr_log_position *durable)
{
    const wr_log_position position = wr_buffer_log_position(backend, buffer);

    return !is_spoilt(backend, buffer) &&
           (durable == NULL || (position <= *durable && (backend->hooks.durable_log != NULL ||
                                                         wr_log_covers(backend, position))));
}

/*
 * StartBufferIO for output, under the shared lock. REFUSED if locked, spoilt, or beyond `durable`,
 * which is NULL if the caller will flush the log under its claim. With `wait`, another's write is
 * waited for under that lock, so that the page cannot be dirtied and sent out again meanwhile.
 */
static wr_outcome claim_output(wr_backend *backend, const wr_call *call, wr_buffer buffer,
                               const wr_log_position *durable, bool wait)
{
    uint64_t unused = WR_NO_REF;
    wr_outcome outcome =
        wr_lock_page(backend, call, buffer, wait ? WR_TAKE_WAIT | WR_TAKE_PASSING : 0);

    if (outcome == WR_STEP_DONE) {
        outcome =
            may_go_out(backend, buffer, durable)
                ? wr_claim(backend, call, buffer, WR_IO_OUTPUT | (wait ? WR_IO_WAIT : 0), &unused)
                : WR_STEP_REFUSED;
        WR_TRACE_IF(outcome == WR_STEP_REFUSED, LeaveUncovered, NULL, buffer, 0);
        wr_unlock_page(backend, buffer);
    }
    return outcome;
}

static void run_write_hook(wr_backend *backend, const wr_page_item *page)
{
    if (backend->hooks.before_write != NULL) {
        backend->hooks.before_write(backend->hooks.context, page->file, page->block,
                                    wr_page_of(backend, page->buffer));
    }
}

/* The claims pass to handed_out's IO, which has pins of its own. */
static uint64_t define_write(wr_backend *backend, const wr_page_item *pages, uint32_t count,
                             const wr_extent *extent)
{
    wr_buffer buffers[WR_MAX_COMBINE];
    const wr_io_subject subject = {WR_TARGET_PAGES_WRITTEN, buffers, count, pages->file,
                                   pages->block};

    for (uint32_t i = 0; i < count; i++) {
        buffers[i] = pages[i].buffer;
    }
    const uint64_t ref = wr_hand_claims_to_io(backend, subject, extent);
    const wr_write_place place = wr_place_write(backend, pages->file, pages->block, extent->fd);

    backend->dirty_notes[pages->buffer].segment = place.segment;
    /* Such a write may take another's error, which the next checkpoint must still hear of. */
    if (place.syncing != WR_NO_IDENTITY && wr_lock_flushes(backend, &WR_PATIENT_CALL)) {
        wr_enter_flush(backend, ref, place.syncing, pages->file);
    }
    for (uint32_t i = 0; i < count; i++) {
        wr_unpin_frame(backend, buffers[i]);
    }
    return ref;
}

static bool extends_last_run(const write_plan *plan, const wr_page_item *pages, uint32_t index)
{
    if (plan->run_count == 0) {
        return false;
    }
    const write_run *last = &plan->runs[plan->run_count - 1];

    return last->start + last->count == index && last->count < last->extent.blocks &&
           wr_consecutive_pages(&pages[index - 1], 2, 2) == 2;
}

/* For a pinned page that was seen dirty. Says whether it is claimed, and so keeps the pin. */
static bool plan_page(wr_backend *backend, write_plan *plan, wr_page_item *pages, uint32_t index,
                      uint32_t count)
{
    wr_page_item *page = &pages[index];
    const bool extends = extends_last_run(plan, pages, index);
    write_run fresh = {{-1, 0, 0}, index, 0};

    if (!extends && wr_locate(backend, plan->call, WR_OP_WRITE, page->file, page->block,
                              wr_consecutive_pages(page, count - index, backend->aio.pool.combine),
                              &fresh.extent, NULL) != WR_OK) {
        WR_TRACE(FailToLocate, NULL, page->buffer, 0);
        return false;
    }
    const wr_outcome outcome =
        claim_output(backend, plan->call, page->buffer, &plan->durable, false);

    page->note = outcome == WR_STEP_REFUSED ? WR_PAGE_LEFT : WR_PAGE_COVERED;
    if (outcome != WR_STEP_READY) {
        return false;
    }
    if (!extends) {
        page->note = WR_PAGE_LEADS;
        plan->runs[plan->run_count++] = fresh;
    }
    plan->runs[plan->run_count - 1].count++;
    run_write_hook(backend, page);
    return true;
}

/* Prepare: every hook runs here, with nothing staged. Returns how many pages were dealt with. */
static uint32_t plan_writes(wr_backend *backend, write_plan *plan, wr_page_item *pages,
                            uint32_t count)
{
    uint32_t i = 0;

    for (; i < count; i++) {
        if (!extends_last_run(plan, pages, i) &&
            (plan->run_count == plan->max_runs || i >= WR_WINDOW_BLOCKS)) {
            break;
        }
        if (pages[i].note != WR_PAGE_LEFT || wr_pin_frame(backend, &pages[i], NULL) != WR_OK) {
            continue;
        }
        if ((wr_header_load(&backend->headers[pages[i].buffer]).flags & WR_FLAG_DIRTY) == 0) {
            WR_TRACE(PassClean, NULL, pages[i].buffer, 0);
            pages[i].note = WR_PAGE_COVERED;
        }
        if (pages[i].note != WR_PAGE_LEFT || !plan_page(backend, plan, pages, i, count)) {
            wr_unpin_frame(backend, pages[i].buffer);
        }
    }
    return i;
}

uint32_t wr_start_writes(wr_backend *backend, const wr_call *call, wr_page_item *pages,
                         uint32_t count, wr_log_position durable, uint32_t max_ios)
{
    wr_aio *aio = &backend->aio;
    write_plan plan;

    wr_aio_submit_staged(aio);
    if (wr_aio_spare_handles(aio) == 0 && !wr_aio_await_handle(aio, call)) {
        return 0;
    }
    plan.call = call;
    plan.durable = durable;
    plan.max_runs = max_ios < aio->idle_count ? max_ios : aio->idle_count;
    plan.run_count = 0;
    const uint32_t dealt_with = plan_writes(backend, &plan, pages, count);
    const bool in_hosts_batch = wr_aio_begin_issue(aio);

    for (uint32_t i = 0; i < plan.run_count; i++) {
        WR_TRACE(IssueWrite, NULL, 0, 0);
        (void)wr_aio_acquire(aio, call);
        (void)define_write(backend, &pages[plan.runs[i].start], plan.runs[i].count,
                           &plan.runs[i].extent);
        wr_aio_stage(aio);
    }
    WR_TRACE(EndWindow, NULL, 0, 0);
    wr_aio_end_issue(aio, in_hosts_batch);
    return dealt_with;
}

/*
 * Takes over the pin. The claim keeps the page still during the flush, so that one that is changed
 * again and again is written all the same. Inline IO cannot be cut short, so under a deadline it is
 * inline only for a retry. A first attempt is then
 * WR_BUSY once it has ended: the header says how.
 */
static wr_status write_claimed(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                               wr_error *error)
{
    const bool retry = (wr_header_load(&backend->headers[page->buffer]).flags & WR_FLAG_ERROR) != 0;
    wr_log_position durable = 0;
    wr_extent extent;
    wr_status status = wr_cover_page(backend, page, &durable, error);

    wr_count_many(backend->aio.counters, WR_COUNT_RETRIES, retry);
    if (status == WR_OK) {
        status = wr_locate(backend, call, WR_OP_WRITE, page->file, page->block, 1, &extent, error);
    }
    if (status == WR_OK && !wr_aio_await_handle(&backend->aio, call)) {
        status = abandon_write(backend, page, error);
    }
    if (status != WR_OK) {
        wr_end_claim(backend, page->buffer, false);
        WR_TRACE(EndOutputClaim, &backend->headers[page->buffer].state, page->buffer, 0);
        wr_unpin_frame(backend, page->buffer);
        return status;
    }
    run_write_hook(backend, page);
    (void)wr_aio_acquire(&backend->aio, call);
    const uint64_t ref = define_write(backend, page, 1, &extent);

    if (!retry && call->deadline != WR_NO_DEADLINE) {
        wr_aio_stage(&backend->aio);
        return wr_aio_wait(&backend->aio, call, ref) == WR_STEP_ABANDONED
                   ? abandon_write(backend, page, error)
                   : WR_BUSY;
    }
    const int failure = wr_aio_run_inline(&backend->aio).io.error;

    return failure == 0 ? WR_OK : wr_fail_io(error, WR_OP_WRITE, page->file, page->block, failure);
}

/* A claim that timed out on either of these would count as a failed write, to retry inline. */
static wr_status await_means_to_write(wr_backend *backend, const wr_call *call,
                                      const wr_page_item *page, wr_error *error)
{
    wr_extent extent;

    if (wr_was_abandoned(
            wr_locate(backend, call, WR_OP_WRITE, page->file, page->block, 1, &extent, NULL))) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        return abandon_write(backend, page, error);
    }
    return wr_aio_await_handle(&backend->aio, call) ? WR_OK : abandon_write(backend, page, error);
}

/* WR_BUSY as for write_claimed. Without `wait`, a page that somebody else has is left, as WR_OK. */
static wr_status write_now(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                           bool wait, wr_error *error)
{
    wr_status status =
        call->deadline != WR_NO_DEADLINE ? await_means_to_write(backend, call, page, error) : WR_OK;

    if (status != WR_OK) {
        return status;
    }
    status = wr_pin_frame(backend, page, error);
    if (status != WR_OK) {
        return status == WR_ABSENT ? WR_OK : wr_blame(error, page->file, page->block, status);
    }
    const wr_outcome outcome = claim_output(backend, call, page->buffer, NULL, wait);

    if (outcome == WR_STEP_READY) {
        return write_claimed(backend, call, page, error);
    }
    const wr_status spoilt = outcome == WR_STEP_REFUSED && is_spoilt(backend, page->buffer)
                                 ? wr_fail_spoilt(backend, page->buffer, "writing", error)
                                 : WR_OK;

    wr_unpin_frame(backend, page->buffer);
    if (spoilt != WR_OK) {
        return spoilt;
    }
    return outcome == WR_STEP_ABANDONED ? abandon_write(backend, page, error) : WR_OK;
}

/* A buffer that has gone to another block was clean in between, so this needs no pin. */
wr_status wr_confirm_write(wr_backend *backend, const wr_call *call, const wr_page_item *page,
                           bool wait, wr_error *error)
{
    const wr_header *header = &backend->headers[page->buffer];
    bool covered = page->note != WR_PAGE_LEFT;
    bool waited = false;

    for (;;) {
        uint64_t ref = WR_NO_REF;
        const uint32_t flags = wr_header_load_with_ref(header, &ref).flags;
        /* The first write is waited for without the lock. A later one may be of an endless series.
         */
        const wr_outcome progress = wr_write_progress(
            flags, wait && (flags & WR_FLAG_IN_PROGRESS) != 0 ? !waited : covered);

        if (progress == WR_STEP_FINISHED || !wr_header_holds(header, page->file, page->block)) {
            WR_TRACE(ConfirmWrite, progress == WR_STEP_FINISHED ? &header->state : NULL,
                     page->buffer, page->block * 2 + covered);
            return WR_OK;
        }
        WR_TRACE(ConfirmWrite, &header->state, page->buffer, page->block * 2 + covered);
        if (progress == WR_STEP_READY) {
            const wr_status status = write_now(backend, call, page, wait, error);

            if (status != WR_BUSY) {
                return status;
            }
        } else if (!wait && (flags & WR_FLAG_PUBLISHED) == 0) {
            return WR_OK;
        } else if (wait ? !wr_wait_io(backend, call, page->buffer, false)
                        : wr_aio_wait(&backend->aio, call, ref) == WR_STEP_ABANDONED) {
            return abandon_write(backend, page, error);
        }
        waited = wait && progress != WR_STEP_READY;
        covered = true;
    }
}
