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

/*@
  // The watched buffer is claimed to be written as that block, under a brief pin.
  predicate is_going_out(integer file, integer block) =
      claimed_for(file, block, \false) && brief_pins > 0 && log_is_ahead;

  predicate in_pages(wr_page_item *pages, integer count) =
      0 <= page_now.tag.block - pages->block < count &&
      pages[page_now.tag.block - pages->block].buffer == watched;

  // A run of the plan lies within the first `end` pages, and fits where the host has put it.
  predicate is_write_run(write_run run, wr_page_item *pages, integer end) =
      1 <= run.count <= run.extent.blocks <= COMBINE && run.start + run.count <= end &&
      lie_at(pages[run.start].file, pages[run.start].block, run.extent.blocks, run.extent.fd,
        run.extent.offset) &&
      pages[run.start + run.count - 1].file == pages[run.start].file &&
      pages[run.start + run.count - 1].block == pages[run.start].block + run.count - 1;

  // These speak of the plan's runs from `first` on.
  predicate runs_fit(write_plan *plan, wr_page_item *pages, integer first, integer end) =
      plan->run_count <= plan->max_runs && plan->run_count <= WR_WINDOW_BLOCKS &&
      plan->run_count <= end &&
      \forall integer r; first <= r < plan->run_count ==> is_write_run(plan->runs[r], pages, end);

  predicate planned_once(write_plan *plan, wr_page_item *pages, integer first, boolean planned) =
      \forall integer r, i; first <= r < plan->run_count && pages[i].buffer == watched &&
          plan->runs[r].start <= i < plan->runs[r].start + plan->runs[r].count ==>
              planned && r == page_run && i == page_index;

  predicate planned_in_place(write_plan *plan, wr_page_item *pages, integer first) =
      first <= page_run < plan->run_count && pages[page_index].buffer == watched &&
      \let start = plan->runs[page_run].start;
      start <= page_index < start + plan->runs[page_run].count &&
      is_going_out(pages[start].file, pages[start].block + page_index - start);

  // One of them has the watched buffer if it is `planned`, once and at its place.
  predicate plan_sound(write_plan *plan, wr_page_item *pages, integer first, integer end,
                       boolean planned) =
      runs_fit(plan, pages, first, end) && planned_once(plan, pages, first, planned) &&
      (planned ==> planned_in_place(plan, pages, first));

  predicate is_plan(write_plan *plan, wr_page_item *pages, integer count) =
      OUT(plan) && is_call(plan->call) && OWN_ARRAY(pages, count) && BASE(plan) != BASE(pages) &&
      BASE(plan->call) != BASE(plan) && BASE(plan->call) != BASE(pages) &&
      plan->durable <= known_durable;
*/

static wr_status abandon_write(const wr_backend *backend, const wr_page_item *page, wr_error *error)
{
    return wr_blame(error, page->file, page->block,
                    wr_fail_abandoned(&backend->aio, error, "writing"));
}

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

static bool is_spoilt(const wr_backend *backend, wr_buffer buffer)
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
*/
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
/*@
  requires ready: THE_BACKEND && READY && is_call(call) && buffer < BLOCKS &&
      (durable == \null || OUT(durable));
  requires pinned: buffer == watched ==>
      is_pinned && unlocked && (durable != \null ==> FLAG(VALID));
  requires no_wait_with_a_claim: wait ==> !page_held.claimed;
  assigns ACQUIRING, known_durable;
  ensures ready: READY && the_aio.staged_count <= \old(the_aio.staged_count) &&
      known_durable >= \old(known_durable) && the_aio.handed_out == \old(the_aio.handed_out) &&
      the_aio.idle_count == \old(the_aio.idle_count);
  ensures claim: ONLY_ON(buffer, \result != WR_STEP_READY ? HOLDS_AS(Pre) :
        !\old(page_held.claimed) && CLAIMED_SINCE(Pre) && FLAG(VALID));
  ensures covered: buffer == watched && \result == WR_STEP_READY && durable != \null ==>
      page_now.position <= *durable;
  ensures waits_if_told: buffer == watched && wait ==> \result != WR_STEP_IN_PROGRESS;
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

/*@
  requires attached:
      THE_BACKEND && attached && nothing_staged && OUT(page) && page->buffer < BLOCKS;
  requires claimed: page->buffer == watched ==>
      page_held.claimed && stands_for(page->file, page->block);
  assigns ALL(the_pages, PAGE_BYTES);
*/
static void run_write_hook(wr_backend *backend, const wr_page_item *page)
{
    /*@ calls host_before_write; */
    if (backend->hooks.before_write != NULL) {
        backend->hooks.before_write(backend->hooks.context, page->file, page->block,
                                    wr_page_of(backend, page->buffer));
    }
}

/* The claims pass to handed_out's IO, which has pins of its own. */
/*@
  requires has_a_handle: THE_BACKEND && READY && TABLES && the_aio.handed_out != \null;
  requires claimed: 1 <= count <= COMBINE && \valid_read(pages + (0 .. count - 1)) &&
      APART(pages) && pages->file < FILES && \forall integer i;
      0 <= i < count ==> pages[i].buffer < BLOCKS &&
      (pages[i].buffer == watched ==> is_going_out(pages->file, pages->block + i));
  requires at_their_place:
      OUT(extent) && lie_at(pages->file, pages->block, count, extent->fd, extent->offset);
  assigns STEPPING, handle_now, handle_held, page_target, ALL(the_requests, MAX_IOS),
      ALL(the_pieces, PIECES), ALL(the_handles, HANDLES), ALL(the_targets, TARGETS), PLACING,
      FLUSHES, ALL(the_dirty_notes, BLOCKS);
  ensures defined: SUPPLIED && TABLES && frozen{Pre, Here};
  ensures with_its_targets: io_defined;
  ensures a_write_of_them: DESCRIBED.op == WR_OP_WRITE && DESCRIBED.fd == extent->fd &&
      DESCRIBED.offset == extent->offset && DESCRIBED.length == count * BLOCK_SIZE;
  ensures its_reference: handle_in(\result) == HANDED_OUT;
  ensures passed_to_the_io: \old(in_pages(pages, count)) ?
      page_held == WITH(WITH(WITH(\old(page_held), pins, (uint32_t)(\old(page_held.pins) - 1)),
          claimed, (_Bool)0), custody, (_Bool)1) : HOLDS_AS(Pre);
*/
static uint64_t define_write(wr_backend *backend, const wr_page_item *pages, uint32_t count,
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

/*@
  requires a_plan: \valid_read(plan) && \valid_read(pages + (0 .. index)) &&
      plan->run_count <= WR_WINDOW_BLOCKS &&
      (plan->run_count > 0 ==> is_write_run(plan->runs[plan->run_count - 1], pages, index));
  assigns \nothing;
  ensures exact: \result <==> CONTINUES_LAST_RUN;
*/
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
/*@
  requires working: THE_BACKEND && WORKING && the_aio.staged_count == 0 &&
      is_plan(plan, pages, count) && index < count;
  requires sound: plan_sound(plan, pages, 0, index, PLANNED);
  requires has_room:
      (plan->run_count < plan->max_runs && index < WR_WINDOW_BLOCKS) || CONTINUES_LAST_RUN;
  requires dirty: is_page(pages[index], !page_held.marked) &&
      (pages[index].buffer == watched ==> stands_for(pages[index].file, pages[index].block) &&
        brief_pins > 0 && unlocked && FLAG(VALID));
  assigns PLANNING, pages[index].note;
  ensures working: STILL_PLANNING;
  ensures claim: pages[index].buffer == watched && \result ?
      !\old(page_held.claimed) && CLAIMED_SINCE(Pre) : HOLDS_AS(Pre);
  ensures runs: runs_fit(plan, pages, 0, index + 1);
  ensures once: planned_once(plan, pages, 0, PLANNED);
  ensures at_its_place: PLANNED ==> planned_in_place(plan, pages, 0);
  ensures noted: \result ==> pages[index].note == (plan->run_count > \old(plan->run_count) ?
        WR_PAGE_LEADS : WR_PAGE_COVERED);
*/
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
    /*@ ghost if (page->buffer == watched_in_c) page_run = plan->run_count - 1; */
    /*@ ghost if (page->buffer == watched_in_c) page_index = index; */
    run_write_hook(backend, page);
    return true;
}

/* Prepare: every hook runs here, with nothing staged. Returns how many pages were dealt with. */
/*@
  requires working:
      THE_BACKEND && WORKING && the_aio.staged_count == 0 && is_plan(plan, pages, count);
  requires a_list:
      is_list(pages, count, FREE && !page_held.marked) && plan->run_count == 0 && !PLANNED;
  assigns PLANNING, ALL(pages, count);
  ensures working: STILL_PLANNING && same_pages{Pre, Here}(pages, count);
  ensures claims: PLANNED ? PLANNED_SINCE(Pre) && !\old(page_held.claimed) : HOLDS_AS(Pre);
  ensures sound: plan_sound(plan, pages, 0, \result, PLANNED);
  ensures gets_on: \result <= count && (count > 0 && plan->max_runs > 0 ==> \result > 0);
*/
static uint32_t plan_writes(wr_backend *backend, write_plan *plan, wr_page_item *pages,
                            uint32_t count)
{
    uint32_t i = 0;

    /*@
      loop invariant i <= count && STILL_PLANNING;
      loop invariant same_pages{Pre, Here}(pages, count);
      loop invariant claims: PLANNED ? PLANNED_SINCE(Pre) && !\at(page_held.claimed, Pre) :
          HOLDS_AS(Pre);
      loop invariant sound: plan_sound(plan, pages, 0, i, PLANNED);
      loop assigns i, PLANNING, ALL(pages, count);
      loop variant count - i;
    */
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

/* It cannot wait: the plan has no more runs than there were idle handles. */
/*@
  requires has_a_handle:
      THE_BACKEND && WORKING && is_call(call) && the_aio.idle_count > 0 && OUT(run);
  requires claimed: 1 <= run->count <= COMBINE && \valid_read(pages + (0 .. run->count - 1)) &&
      APART(pages) && pages->file < FILES && \forall integer i;
      0 <= i < run->count ==> pages[i].buffer < BLOCKS &&
      (pages[i].buffer == watched ==> is_going_out(pages->file, pages->block + i));
  requires at_their_place:
      lie_at(pages->file, pages->block, run->count, run->extent.fd, run->extent.offset);
  assigns ISSUING, PLACING, FLUSHES, ALL(the_dirty_notes, BLOCKS);
  ensures working:
      WORKING && frozen{Pre, Here} && the_aio.idle_count == \old(the_aio.idle_count) - 1;
  ensures passed_to_the_io: \old(in_pages(pages, run->count)) ?
      page_held == WITH(WITH(\old(page_held), pins, (uint32_t)(\old(page_held.pins) - 1)), claimed,
        (_Bool)0) : HOLDS_AS(Pre);
*/
static void issue_write(wr_backend *backend, const wr_call *call, const wr_page_item *pages,
                        const write_run *run)
{
    (void)wr_aio_acquire(&backend->aio, call);
    (void)define_write(backend, pages, run->count, &run->extent);
    wr_aio_stage(&backend->aio);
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

    /*@
      loop invariant i <= plan.run_count && WORKING && frozen{Pre, Here} &&
          the_aio.idle_count >= plan.run_count - i;
      loop invariant claims: PLANNED ? PLANNED_SINCE(Pre) && !\at(page_held.claimed, Pre) :
          HOLDS_AS(Pre);
      loop invariant sound: plan_sound(&plan, pages, i, dealt_with, PLANNED);
      loop assigns i, ISSUING, PLACING, FLUSHES, ALL(the_dirty_notes, BLOCKS);
      loop variant plan.run_count - i;
    */
    for (uint32_t i = 0; i < plan.run_count; i++) {
        WR_TRACE(IssueWrite, NULL, 0, 0);
        issue_write(backend, call, &pages[plan.runs[i].start], &plan.runs[i]);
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
/*@
  requires working: THE_BACKEND && WORKING && is_call(call) && OUT(page) && is_page(*page, \true) &&
      is_error(error) && BASE(page) != BASE(error) && KEPT_APART(call, error);
  requires claimed: page->buffer == watched ==>
      claimed_for(page->file, page->block, \false) && brief_pins > 0;
  assigns WRITING_PAGES, *error;
  ensures working:
      WORKING && known_durable >= \old(known_durable) && the_aio.batch == \old(the_aio.batch);
  ensures given_up: ONLY_ON(page->buffer, page_held ==
        WITH(WITH(\old(page_held), pins, (uint32_t)(\old(page_held.pins) - 1)), claimed, (_Bool)0));
  ensures reported: \result == WR_OK || (\result == WR_BUSY && call->deadline != WR_NO_DEADLINE) ||
      (\result < WR_OK && reports(error, \result) && blames(error, page->file, page->block));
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
/*@
  requires its_page: OWN_PAGE(page) && KEPT_APART(call, error);
  requires no_wait_with_a_claim:
      (wait ==> !page_held.claimed) && (page_held.claimed <==> page_held.marked);
  WRITES_PAGES;
  assigns WRITING_PAGES, *error;
  ensures reported:
      \result == WR_OK || \result == WR_BUSY || (\result < WR_OK && reports(error, \result));
*/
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

    /*@
      loop invariant retries: WORKING && undisturbed{Pre, Here} &&
          known_durable >= \at(known_durable, Pre) && the_aio.batch == \at(the_aio.batch, Pre);
      loop assigns covered, waited, WRITING_PAGES, *error;
    */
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
