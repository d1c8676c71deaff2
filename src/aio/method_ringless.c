/* The methods that use no ring. They differ only in who takes a submission. */
#include "aio/handle_word.h"
#include "aio/workers.h"

/*@
  SUBMITS(submit_nothing);
  ensures none: \result == 0;
*/
static uint32_t submit_nothing(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    (void)ring;
    (void)requests;
    (void)count;
    return 0;
}

/*@ SUBMITS(submit_to_workers); */
static uint32_t submit_to_workers(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    (void)ring;
    return wr_workers_enqueue(requests[0]->aio->workers, requests, count);
}

/*@
  SUBMITS(submit_to_host);
  ensures shown_them_all: \forall integer i; 0 <= i < count ==> the_offered[i] == &requests[i]->io;
*/
static uint32_t submit_to_host(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    /*@ calls host_submit; */
    const wr_aio *aio = requests[0]->aio;

    (void)ring;
    /*@
      loop invariant i <= count && \forall integer k;
          0 <= k < i ==> the_offered[k] == &requests[k]->io;
      loop assigns i, ALL(the_offered, MAX_IOS);
      loop variant count - i;
    */
    for (uint32_t i = 0; i < count; i++) {
        aio->offered[i] = &requests[i]->io;
    }
    return (uint32_t)wr_min(aio->hooks->submit(aio->hooks->context, aio->offered, count), count);
}

/*@
  requires sound: SOUND && !own_thread && !page_held.custody && !handle_held.custody;
  requires was_offered: is_request((wr_io_request *)io) &&
      request_sound((wr_io_request *)io, number_of((wr_io_request *)io));
  assigns COMPLETING;
  ensures sound: SOUND && undisturbed{Pre, Here} && !handle_held.custody;
  ensures not_left_pending: ((wr_io_request *)io)->handle == watched_handle ==>
      STATE != WR_HANDLE_STAGED && STATE != WR_HANDLE_SUBMITTED;
*/
void wr_finish_io(wr_io *io, int64_t result)
{
    const wr_io_request *request = (const wr_io_request *)io;
    const wr_handle_state state =
        wr_handle_load(&request->aio->pool.handles[request->handle]).state;

    /* A second call would end whatever claims its pages have by now. */
    if (state != WR_HANDLE_STAGED && state != WR_HANDLE_SUBMITTED) {
        return;
    }
    WR_TAKE(io, request->handle);
    (void)wr_aio_complete(request->aio, request->handle,
                          wr_result_of_completion(wr_plausible_answer(result, io->length)));
}

const wr_io_method *wr_sync_method(void)
{
    static const wr_io_method method = {submit_nothing, false, NULL, NULL, NULL, NULL};

    return &method;
}

const wr_io_method *wr_worker_method(void)
{
    static const wr_io_method method = {submit_to_workers, false, NULL, NULL, NULL, NULL};

    return &method;
}

const wr_io_method *wr_host_method(void)
{
    static const wr_io_method method = {submit_to_host, false, NULL, NULL, NULL, NULL};

    return &method;
}
