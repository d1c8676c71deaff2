#include "buffer/write_claim.h"

#include "buffer/buffer_io.h"
#include "buffer/content_lock.h"
#include "buffer/frame.h"
#include "core/usage.h"
#include "pool/agreement.h"
#include "pool/descriptors.h"
#include "pool/flushes.h"

wr_status wr_cover_page(wr_backend *backend, const wr_page_item *page, wr_log_position *durable,
                        wr_error *error)
{
    /*@ calls host_flush_log; */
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

bool wr_is_spoilt(const wr_backend *backend, wr_buffer buffer)
{
    return wr_has_flags(wr_header_load(&backend->headers[buffer]).flags, WR_SPOILT | WR_FLAG_DIRTY);
}

/* Without hooks, `durable` may date from before the pool had a log. */
/*@
  requires ready: THE_BACKEND && READY && buffer < BLOCKS && (durable == \null || OUT(durable));
  assigns WAITING, known_durable;
  ensures ready: READY && the_aio.staged_count <= \old(the_aio.staged_count) &&
      known_durable >= \old(known_durable);
  ensures only_looked: HOLDS_AS(Pre) && frozen{Pre, Here};
  ensures covered: \result && durable != \null && buffer == watched && page_held.shares &&
      is_pinned && \old(FLAG(VALID)) ==> page_now.position <= *durable;
  ensures exact: \result <==>
      !ANSWER(wr_is_spoilt) && (durable == \null || (ANSWER(wr_buffer_log_position) <= *durable &&
          (the_backend.hooks.durable_log != \null || ANSWER(wr_log_covers))));
*/
static bool may_go_out(wr_backend *backend, wr_buffer buffer, const wr_log_position *durable)
{
    const wr_log_position position = wr_buffer_log_position(backend, buffer);

    return !wr_is_spoilt(backend, buffer) &&
           (durable == NULL || (position <= *durable && (backend->hooks.durable_log != NULL ||
                                                         wr_log_covers(backend, position))));
}

wr_outcome wr_claim_output(wr_backend *backend, const wr_call *call, wr_buffer buffer,
                           const wr_log_position *durable, bool wait)
{
    uint64_t unused = WR_NO_REF;
    wr_outcome outcome =
        wr_lock_page(backend, call, buffer, wait ? WR_TAKE_WAIT | WR_TAKE_PASSING : 0);

    if (outcome == WR_STEP_DONE) {
        outcome = may_go_out(backend, buffer, durable)
                      ? wr_claim(backend, call, buffer,
                                 wait ? WR_IO_OUTPUT | WR_IO_WAIT : WR_IO_OUTPUT, &unused)
                      : WR_STEP_REFUSED;
        WR_TRACE_IF(outcome == WR_STEP_REFUSED, LeaveUncovered, NULL, buffer, 0);
        wr_unlock_page(backend, buffer);
    }
    return outcome;
}

void wr_run_write_hook(wr_backend *backend, const wr_page_item *page)
{
    /*@ calls host_before_write; */
    if (backend->hooks.before_write != NULL) {
        backend->hooks.before_write(backend->hooks.context, page->file, page->block,
                                    wr_page_of(backend, page->buffer));
    }
}

uint64_t wr_define_write(wr_backend *backend, const wr_page_item *pages, uint32_t count,
                         const wr_extent *extent)
{
    wr_buffer buffers[WR_MAX_COMBINE];
    const wr_io_subject subject = {WR_TARGET_PAGES_WRITTEN, buffers, count, pages->file,
                                   pages->block};

    /*@
      loop invariant i <= count && \forall integer k; 0 <= k < i ==> buffers[k] == pages[k].buffer;
      loop assigns i, ALL(buffers, WR_MAX_COMBINE);
      loop variant count - i;
    */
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
    /*@
      loop invariant i <= count && SOUND && frozen{LoopEntry, Here};
      loop invariant PINS_SINCE(LoopEntry, \at(page_held.custody, LoopEntry) && page_target < i ?
            -1 : 0);
      loop assigns i, STEPPING;
      loop variant count - i;
    */
    for (uint32_t i = 0; i < count; i++) {
        wr_unpin_frame(backend, buffers[i]);
    }
    return ref;
}
