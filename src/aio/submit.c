#include "aio/handle_word.h"

void wr_aio_describe(wr_aio *aio, wr_io_op op, int fd, uint64_t offset)
{
    const wr_io io = {op, fd, offset, 0, aio->handed_out->pieces, 0, 0};

    aio->handed_out->io = io;
    aio->handed_out->flushes = false;
}

void wr_aio_add_piece(wr_aio *aio, void *memory, size_t length)
{
    wr_io *io = &aio->handed_out->io;
    struct iovec *pieces = aio->handed_out->pieces;
    const uint32_t count = io->piece_count;

    if (count > 0 && (char *)pieces[count - 1].iov_base + pieces[count - 1].iov_len == memory) {
        pieces[count - 1].iov_len += length;
    } else {
        pieces[count].iov_base = memory;
        pieces[count].iov_len = length;
        io->piece_count++;
    }
    io->length += length;
}

/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
  ensures once: \let of_pages = subject.kind == WR_TARGET_PAGES_READ ||
      subject.kind == WR_TARGET_PAGES_WRITTEN; COUNTS_IF(of_pages && op == WR_OP_READ, IOS) &&
      COUNTS_IF(of_pages && op != WR_OP_READ, WRITES) && COUNTS(MERGES, of_pages ?
        (uint32_t)(subject.count - 1) : 0) && COUNTS_IF(!of_pages && op == WR_OP_SYNC, SYNCS) &&
      COUNTS_IF(!of_pages && op != WR_OP_SYNC, TRANSFERS);
*/
static void count_io(const wr_aio *aio, wr_io_subject subject, wr_io_op op)
{
    if (subject.kind == WR_TARGET_PAGES_READ || subject.kind == WR_TARGET_PAGES_WRITTEN) {
        wr_count(aio->counters, op == WR_OP_READ ? WR_COUNT_IOS : WR_COUNT_WRITES);
        wr_count_many(aio->counters, WR_COUNT_MERGES, subject.count - 1);
    } else {
        wr_count(aio->counters, op == WR_OP_SYNC ? WR_COUNT_SYNCS : WR_COUNT_TRANSFERS);
    }
}

/*@
  requires a_handle: attached && is_handle(handle) && \valid(handle);
  assigns \nothing;
  ensures listed: STORES(&handle->listed[WR_LISTED_FIRST], subject.first) &&
      STORES(&handle->listed[WR_LISTED_FILE], subject.file) &&
      STORES(&handle->listed[WR_LISTED_COUNT_AND_OP], subject.first != WR_NO_BLOCK ?
        (uint64_t)(subject.count << 8) | op : op);
*/
static void list_io(wr_io_handle *handle, wr_io_subject subject, wr_io_op op)
{
    const uint64_t count_and_op =
        subject.first != WR_NO_BLOCK ? (uint64_t)subject.count << 8 | op : (uint64_t)op;
    const uint64_t fields[WR_LISTED_FIELDS] = {subject.first, subject.file, count_and_op};

    /*@
      loop invariant i <= WR_LISTED_FIELDS;
      loop invariant STORES_IF(i > 0, &handle->listed[0], fields[0]) && STORES_IF(i > 1,
            &handle->listed[1], fields[1]) && STORES_IF(i > 2, &handle->listed[2], fields[2]);
      loop assigns i;
      loop variant WR_LISTED_FIELDS - i;
    */
    for (uint32_t i = 0; i < WR_LISTED_FIELDS; i++) {
        /* Release: an observer that reads this then finds that the handle's last use is over. */
        wr_store64_as(listing, &handle->listed[i], fields[i], WR_RELEASE);
    }
}

uint64_t wr_aio_define(wr_aio *aio, wr_io_subject subject)
{
    const uint32_t index = aio->handed_out->handle;
    wr_io_handle *handle = &aio->pool.handles[index];
    uint32_t *stored = wr_aio_targets(aio, index);

    handle->kind = subject.kind;
    handle->target_count = subject.count;
    handle->losses = aio->losses_known;
    handle->flushes = false;
    /*@
      loop invariant i <= subject.count && same_targets(stored, subject.targets, i);
      loop assigns i, ALL(the_targets, TARGETS);
      loop variant subject.count - i;
    */
    for (uint32_t i = 0; i < subject.count; i++) {
        stored[i] = subject.targets[i];
    }
    list_io(handle, subject, aio->handed_out->io.op);
    count_io(aio, subject, aio->handed_out->io.op);
    const wr_handle_step step = wr_handle_apply(aio, handle, wr_handle_define);

    WR_TRACE(Define, NULL, index, subject.count);
    return wr_pack_ref(index, step.word.generation);
}

static wr_io_request *stage_handed_out(wr_aio *aio)
{
    wr_io_request *request = aio->handed_out;

    WR_GIVE(targets, request->handle);
    (void)wr_handle_apply(aio, &aio->pool.handles[request->handle], wr_handle_stage);
    WR_TRACE(Stage, NULL, request->handle, 0);
    /*@ ghost if (WATCHED_REQUEST(request)) request_place = aio->busy_count; */
    aio->busy[aio->busy_count++] = request;
    aio->handed_out = NULL;
    return request;
}

/*@
  requires sound: THE_AIO && SOUND && own_thread && is_request(request) &&
      request_sound(request, number_of(request));
  requires as_it_went: (in_ring ==> own_ringed) && (request->handle == watched_handle ==>
        STATE >= WR_HANDLE_STAGED && (in_ring <==> own_ringed && !handle_held.custody));
  assigns HANDLE_STEPPING;
  ensures sound: SOUND && handle_held == \old(handle_held) && handle_advanced{Pre, Here};
  ensures submitted: request->handle == watched_handle ? STATE >= WR_HANDLE_SUBMITTED &&
      (handle_held.custody ==> STATE == \max(\old(STATE), WR_HANDLE_SUBMITTED)) :
      handle_undisturbed{Pre, Here};
*/
static void note_submitted(wr_aio *aio, const wr_io_request *request, bool in_ring)
{
    wr_io_handle *handle = &aio->pool.handles[request->handle];

    (void)wr_handle_try_submit(aio, handle, in_ring);
    WR_TRACE(NoteSubmitted, &handle->word, request->handle, 0);
}

static wr_inline_result do_inline_timed(wr_aio *aio, const wr_io_request *request)
{
    const uint64_t start = wr_os_now();
    const wr_inline_result result = wr_aio_do_inline(aio, request);

    wr_count_many(aio->counters, WR_COUNT_IO_WAIT_NS, wr_os_now() - start);
    return result;
}

void wr_aio_stage(wr_aio *aio)
{
    (void)stage_handed_out(aio);
    aio->staged_count++;
    if (!aio->batch) {
        wr_aio_submit_staged(aio);
    }
}

wr_inline_result wr_aio_run_inline(wr_aio *aio)
{
    const wr_io_request *request = stage_handed_out(aio);

    note_submitted(aio, request, false);
    return do_inline_timed(aio, request);
}

/*@
  requires THE_AIO;
  TAKES_A_LEADING_PART;
*/
static uint32_t offer_to_method(wr_aio *aio, wr_io_request *const *requests, uint32_t count)
{
    /*@ calls uring_submit, submit_to_workers, submit_to_host, submit_nothing; */
    return aio->own_method->submit(&aio->pool.rings[aio->slot], requests, count);
}

WR_OFF_PATH void wr_aio_submit_staged(wr_aio *aio)
{
    const uint32_t count = aio->staged_count;

    if (count == 0) {
        return;
    }
    wr_io_request *const *staged = &aio->busy[aio->busy_count - count];
    const uint32_t taken = offer_to_method(aio, staged, count);

    /* The workers' queue has a trace point of its own, under its lock. */
    WR_TRACE_IF(aio->workers == NULL, SubmitStaged, NULL, taken, 0);
    WR_GIVE(staged, taken);
    aio->staged_count = 0;
    wr_count(aio->counters, WR_COUNT_SUBMISSIONS);
    /* Only now, or a waiter might block in the kernel for a read that the kernel refused. */
    /*@
      loop invariant i <= count && SOUND && handle_advanced{Pre, Here};
      loop invariant handle_held == \at(handle_held, LoopEntry);
      loop invariant noted: \let k = request_place - (the_aio.busy_count - count);
          own_handle && \at(STATE, Pre) == WR_HANDLE_STAGED ==>
          (k < i ==> STATE >= WR_HANDLE_SUBMITTED) && (k >= taken ==> STATE <= WR_HANDLE_SUBMITTED);
      loop assigns i, HANDLE_STEPPING;
      loop variant count - i;
    */
    for (uint32_t i = 0; i < count; i++) {
        note_submitted(aio, staged[i], i < taken && aio->own_method->has_ring);
    }
    /*@
      loop invariant taken <= i <= count && SOUND && undisturbed{Pre, Here} &&
          handle_advanced{Pre, Here};
      loop invariant !handle_held.ring && (own_handle ==> STATE != WR_HANDLE_STAGED);
      loop invariant left_to_do: (handle_held.custody ==> STATE == WR_HANDLE_SUBMITTED) &&
          (handle_held.custody <==> own_handle && \at(STATE, Pre) == WR_HANDLE_STAGED &&
            request_place - (the_aio.busy_count - count) >= i);
      loop assigns i, COMPLETING;
      loop variant count - i;
    */
    for (uint32_t i = taken; i < count; i++) {
        (void)do_inline_timed(aio, staged[i]);
    }
}

void wr_aio_begin_batch(wr_aio *aio)
{
    WR_TRACE(BeginBatch, NULL, 0, 0);
    aio->batch = true;
}

void wr_aio_end_batch(wr_aio *aio)
{
    WR_TRACE(EndBatch, NULL, 0, 0);
    aio->batch = false;
    wr_aio_submit_staged(aio);
}

bool wr_aio_begin_issue(wr_aio *aio)
{
    const bool in_hosts_batch = aio->batch;

    if (!in_hosts_batch) {
        wr_aio_begin_batch(aio);
    }
    return in_hosts_batch;
}

void wr_aio_end_issue(wr_aio *aio, bool in_hosts_batch)
{
    if (in_hosts_batch) {
        wr_aio_submit_staged(aio);
    } else {
        wr_aio_end_batch(aio);
    }
}
