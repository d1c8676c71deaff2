#include "buffer/write.h"

#include "buffer/frame.h"
#include "buffer/write_claim.h"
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
  ensures left_unless_going_out: (CALLED(wr_locate) <==> !ANSWER(extends_last_run)) &&
      (!\result && CALLED(wr_claim_output) ==> pages[index].note ==
        (ANSWER(wr_claim_output) == WR_STEP_REFUSED ? WR_PAGE_LEFT : WR_PAGE_COVERED));
*/
static bool plan_page(wr_backend *backend, write_plan *plan, wr_page_item *pages, uint32_t index,
                      uint32_t count)
{
    wr_page_item *page = &pages[index];
    const bool extends = extends_last_run(plan, pages, index);
    write_run fresh = {WR_NO_EXTENT, index, 0};

    if (!extends && wr_locate(backend, plan->call, WR_OP_WRITE, page->file, page->block,
                              wr_consecutive_pages(page, count - index, backend->aio.pool.combine),
                              &fresh.extent, NULL) != WR_OK) {
        WR_TRACE(FailToLocate, NULL, page->buffer, 0);
        return false;
    }
    const wr_outcome outcome =
        wr_claim_output(backend, plan->call, page->buffer, &plan->durable, false);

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
    wr_run_write_hook(backend, page);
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
      loop invariant runs: runs_fit(plan, pages, 0, i);
      loop invariant once: planned_once(plan, pages, 0, PLANNED);
      loop invariant at_its_place: PLANNED ==> planned_in_place(plan, pages, 0);
      loop invariant each_dirty_page: CALLS(extends_last_run) == i &&
          CALLS(wr_pin_frame) == CALLS(extends_last_run, pages[index].note == WR_PAGE_LEFT) &&
          CALLS(plan_page) == CALLS(wr_header_load, HAS(\result, WR_FLAG_DIRTY));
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
    (void)wr_define_write(backend, pages, run->count, &run->extent);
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
    plan.max_runs = (uint32_t)wr_min(max_ios, aio->idle_count);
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
