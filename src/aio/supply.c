#include "aio/handle_word.h"
#include "aio/transfer_state.h"

size_t wr_aio_supply_size(uint32_t max_ios, uint32_t combine)
{
    return max_ios * (sizeof(wr_io_request) + 2 * sizeof(wr_io_request *) + sizeof(wr_io *) +
                      combine * sizeof(struct iovec));
}

/*@
  requires attached: THE_AIO && attached && PIECES == MAX_IOS * COMBINE;
  requires zeroed: ARRAY(requests, the_requests, MAX_IOS) && ARRAY(pieces, the_pieces, PIECES) &&
      \forall integer k; 0 <= k < MAX_IOS ==> the_requests[k].io.piece_count == 0;
  assigns the_aio.idle_count, ALL(the_idle, MAX_IOS), ALL(the_requests, MAX_IOS);
  ensures sound: requests_sound && the_aio.idle_count == MAX_IOS;
  ensures first_on_top: \forall integer k;
      0 <= k < MAX_IOS ==> the_idle[k] == &the_requests[MAX_IOS - 1 - k];
  ensures pieces_of_its_own: \forall integer k;
      0 <= k < MAX_IOS ==> the_requests[k].pieces == &the_pieces[k * COMBINE];
*/
static void list_as_idle(wr_aio *aio, wr_io_request *requests, struct iovec *pieces)
{
    aio->idle_count = aio->max_ios;
    /*@
      loop invariant i <= MAX_IOS && \forall integer k;
          i <= k < MAX_IOS ==> the_requests[k].io.piece_count == 0;
      loop invariant \forall integer k; 0 <= k < i ==> request_sound(&the_requests[k], k);
      loop invariant \forall integer k;
          MAX_IOS - i <= k < MAX_IOS ==> the_idle[k] == &the_requests[MAX_IOS - 1 - k];
      loop invariant \forall integer k;
          0 <= k < i ==> the_requests[k].pieces == &the_pieces[k * COMBINE];
      loop assigns i, ALL(the_idle, MAX_IOS), ALL(the_requests, MAX_IOS);
      loop variant MAX_IOS - i;
    */
    for (uint32_t i = 0; i < aio->max_ios; i++) {
        requests[i].aio = aio;
        requests[i].transfer = NULL;
        requests[i].handle = aio->slot * aio->pool.depth + i;
        requests[i].pieces = pieces + (size_t)i * aio->pool.combine;
        aio->idle[aio->max_ios - 1 - i] = &requests[i];
    }
}

void wr_aio_init_supply(wr_aio *aio, void *memory)
{
    wr_io_request *requests = (wr_io_request *)memory;
    struct iovec *pieces = (struct iovec *)(requests + aio->max_ios);

    aio->idle = (wr_io_request **)(pieces + (size_t)aio->max_ios * aio->pool.combine);
    aio->busy = aio->idle + aio->max_ios;
    aio->offered = (wr_io **)(aio->busy + aio->max_ios);
    list_as_idle(aio, requests, pieces);
}

static void return_transfer(wr_transfer *transfer, wr_io_result result)
{
    transfer->done = (uint32_t)result.bytes;
    transfer->internal[WR_TRANSFER_ERRNO] = result.error;
    transfer->internal[WR_TRANSFER_STATE] =
        result.at_end ? WR_TRANSFER_FINAL : WR_TRANSFER_RETURNED;
}

/*@
  requires sound: THE_AIO && SOUND && own_thread && requests_sound && is_request(request);
  requires has_room: the_aio.idle_count < MAX_IOS;
  assigns HANDLE_STEPPING, request_place, the_aio.idle_count, the_idle[the_aio.idle_count],
      request->transfer, ALL(the_transfers, TRANSFERS);
  ensures sound: SOUND && requests_sound && handle_held == \old(handle_held);
  ensures listed: the_aio.idle_count == \old(the_aio.idle_count) + (\result ? 1 : 0) &&
      (\result ==> the_idle[\old(the_aio.idle_count)] == request && request->transfer == \null);
  ensures reclaimed: request->handle == watched_handle && \result ?
      STATE == WR_HANDLE_IDLE && request_place == \old(the_aio.idle_count) && !handle_held.custody :
      handle_undisturbed{Pre, Here} && request_place == \old(request_place);
  ensures if_finished:
      request->handle == watched_handle && \old(STATE) == WR_HANDLE_COMPLETED_SHARED ==> \result;
  ensures returned: \let transfer = \old(request->transfer);
      \let result = the_handles[request->handle].result; \result && transfer != \null ==>
      transfer->done == (uint32_t)result.bytes && transfer->internal[WR_TRANSFER_ERRNO] ==
      result.error && transfer->internal[WR_TRANSFER_STATE] == (result.at_end ? WR_TRANSFER_FINAL :
        WR_TRANSFER_RETURNED);
*/
static bool try_reclaim(wr_aio *aio, wr_io_request *request)
{
    wr_io_handle *handle = &aio->pool.handles[request->handle];

    if (wr_handle_apply(aio, handle, wr_handle_reclaim).outcome != WR_STEP_DONE) {
        return false;
    }
    WR_TRACE(Reclaim, &handle->word, request->handle, 0);
    if (request->transfer != NULL) {
        return_transfer(request->transfer, handle->result);
        request->transfer = NULL;
    }
    /*@ ghost if (WATCHED_REQUEST(request)) request_place = aio->idle_count; */
    aio->idle[aio->idle_count++] = request;
    return true;
}

void wr_aio_reclaim_finished(wr_aio *aio)
{
    const uint32_t submitted = aio->busy_count - aio->staged_count;
    uint32_t kept = 0;

    /*@
      loop invariant SOUND && requests_sound && handle_held == \at(handle_held, Pre);
      loop invariant the_aio.idle_count >= \at(the_aio.idle_count, Pre);
      COMPACTING(kept, i);
      loop invariant staged_stay_last: (i > submitted ==> kept >= i - submitted) &&
          (own_handle ==> (STATE == WR_HANDLE_STAGED <==> \at(STATE, Pre) == WR_HANDLE_STAGED) &&
            (STATE == WR_HANDLE_DEFINED <==> \at(STATE, Pre) == WR_HANDLE_DEFINED) &&
            (STATE >= WR_HANDLE_STAGED ==>
              (STATE == WR_HANDLE_STAGED <==> (request_place < kept ? i > submitted &&
                  request_place >= kept - (i - submitted) : request_place >= submitted))));
      loop invariant finished: own_handle && \at(STATE, Pre) == WR_HANDLE_COMPLETED_SHARED ==>
          STATE == WR_HANDLE_IDLE || (STATE == WR_HANDLE_COMPLETED_SHARED && request_place >= i);
      loop assigns i, kept, HANDLE_STEPPING, request_place, the_aio.idle_count,
          ALL(the_idle, MAX_IOS), ALL(the_busy, MAX_IOS), ALL(the_requests, MAX_IOS),
          ALL(the_transfers, TRANSFERS);
      loop variant the_aio.busy_count - i;
    */
    for (uint32_t i = 0; i < aio->busy_count; i++) {
        if (i >= submitted || !try_reclaim(aio, aio->busy[i])) {
            /*@ ghost if (WATCHED_REQUEST(aio->busy[i])) request_place = kept; */
            aio->busy[kept++] = aio->busy[i];
            /*@ assert kept_too: KEPT_BUSY(kept); */
        }
    }
    aio->busy_count = kept;
}

static uint64_t own_ref(const wr_aio *aio, const wr_io_request *request)
{
    return wr_pack_ref(request->handle,
                       wr_handle_load(&aio->pool.handles[request->handle]).generation);
}

/*@
  requires ready: THE_AIO && READY && is_call(call) && is_request(request);
  assigns WAITING;
  ensures waited: WAITED;
  ensures finished: \result && request->handle == watched_handle &&
      \old(STATE) >= WR_HANDLE_STAGED ==> STATE == WR_HANDLE_COMPLETED_SHARED;
  ensures with_reason: !\result ==> may_give_up(call);
*/
static bool wait_for_own(wr_aio *aio, const wr_call *call, const wr_io_request *request)
{
    return wr_aio_wait(aio, call, own_ref(aio, request)) != WR_STEP_ABANDONED;
}

bool wr_aio_await_handle(wr_aio *aio, const wr_call *call)
{
    if (aio->idle_count == 0) {
        wr_aio_reclaim_finished(aio);
    }
    /*@
      loop invariant retries:
          READY && undisturbed{Pre, Here} && the_aio.staged_count <= \at(the_aio.staged_count, Pre);
      loop invariant \at(the_aio.idle_count, Pre) > 0 ==>
          the_aio.idle_count == \at(the_aio.idle_count, Pre) && page_now == \at(page_now, Pre);
      loop assigns WAITING, RECLAIMING;
    */
    while (aio->idle_count == 0) {
        WR_TRACE(AwaitFreeHandle, NULL, aio->busy[0]->handle, 0);
        if (!wait_for_own(aio, call, aio->busy[0])) {
            return false;
        }
        /*@ ghost const bool watching_it = WATCHED_REQUEST(aio->busy[0]); */
        wr_aio_reclaim_finished(aio);
        /*@ assert one_wait_is_enough: watching_it ==> the_aio.idle_count > 0; */
    }
    return true;
}

bool wr_aio_acquire(wr_aio *aio, const wr_call *call)
{
    if (!wr_aio_await_handle(aio, call)) {
        return false;
    }
    aio->handed_out = aio->idle[--aio->idle_count];
    aio->handed_out->issuer = call->issuer;
    (void)wr_handle_apply(aio, &aio->pool.handles[aio->handed_out->handle], wr_handle_acquire);
    WR_TRACE(Acquire, NULL, aio->handed_out->handle, 0);
    return true;
}

void wr_aio_release(wr_aio *aio)
{
    if (aio->handed_out != NULL) {
        (void)wr_handle_apply(aio, &aio->pool.handles[aio->handed_out->handle], wr_handle_release);
        WR_TRACE(Release, NULL, aio->handed_out->handle, 0);
        /*@ ghost if (WATCHED_REQUEST(aio->handed_out)) request_place = aio->idle_count; */
        aio->idle[aio->idle_count++] = aio->handed_out;
        aio->handed_out = NULL;
    }
}

WR_OFF_PATH uint32_t wr_aio_spare_handles(wr_aio *aio)
{
    if (aio->busy_count > 0) {
        wr_aio_poll_ring(aio, aio->busy[0]->handle);
        wr_aio_reclaim_finished(aio);
    }
    return aio->idle_count;
}

uint32_t wr_aio_ios_of(const wr_aio *aio, const void *issuer)
{
    uint32_t count = 0;

    /*@
      loop invariant count <= i <= the_aio.busy_count;
      loop invariant count > 0 <==> \exists integer k; 0 <= k < i && the_busy[k]->issuer == issuer;
      loop assigns i, count;
      loop variant the_aio.busy_count - i;
    */
    for (uint32_t i = 0; i < aio->busy_count; i++) {
        count += aio->busy[i]->issuer == issuer;
    }
    return count;
}

bool wr_aio_await_turn(wr_aio *aio, const wr_call *call, uint32_t limit)
{
    uint32_t oldest = 0;

    if (limit >= aio->max_ios || wr_aio_ios_of(aio, call->issuer) < limit) {
        return true;
    }
    /*@
      loop invariant \exists integer i;
          oldest <= i < the_aio.busy_count && the_busy[i]->issuer == call->issuer;
      loop assigns oldest;
      loop variant the_aio.busy_count - oldest;
    */
    while (aio->busy[oldest]->issuer != call->issuer) {
        oldest++;
    }
    WR_TRACE(CallWaitRef, NULL, aio->busy[oldest]->handle,
             wr_ref_generation(own_ref(aio, aio->busy[oldest])));
    if (!wait_for_own(aio, call, aio->busy[oldest])) {
        return false;
    }
    wr_aio_reclaim_finished(aio);
    return true;
}

static void unlist_oldest(wr_aio *aio)
{
    /*@
      loop invariant 1 <= i;
      COMPACTING(i - 1, i);
      loop assigns i, request_place, ALL(the_busy, MAX_IOS);
      loop variant the_aio.busy_count - i;
    */
    for (uint32_t i = 1; i < aio->busy_count; i++) {
        /*@ ghost if (WATCHED_REQUEST(aio->busy[i])) request_place = i - 1; */
        aio->busy[i - 1] = aio->busy[i];
    }
    aio->busy_count--;
}

/* Without a ring, another thread is still using the requests, and depends on no other process. */
bool wr_aio_drain(wr_aio *aio)
{
    const wr_call call = {WR_NO_DEADLINE, NULL, !aio->own_method->has_ring};

    /*@
      loop invariant READY && undisturbed{Pre, Here};
      loop invariant outlasts_poison_without_a_ring: call.outlasts_poison <==> !own_ringed;
      loop assigns WAITING, RECLAIMING;
      loop variant the_aio.busy_count;
    */
    while (aio->busy_count > 0) {
        WR_TRACE(Drain, NULL, aio->busy[0]->handle, 1);
        if (!wait_for_own(aio, &call, aio->busy[0]) || !try_reclaim(aio, aio->busy[0])) {
            return false;
        }
        unlist_oldest(aio);
    }
    WR_TRACE(Drain, NULL, 0, 0);
    return true;
}
