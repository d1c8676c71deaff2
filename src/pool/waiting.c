/* The public face of wait references, batches, deadlines and event loops. */
#include "aio/roll_call.h"
#include "pool/guards.h"

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WAITING, the_backend.error;
  ensures at_rest: AT_REST && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures ended: \result == WR_OK && ref.value != WR_NO_REF ==> has_ended(ref.value);
  ensures none: ref.value == WR_NO_REF ==> \result == WR_OK;
  ensures with_reason: \result == WR_OK || \result == WR_ERR_ARGUMENT ||
      (abandoned(\result) && (poisoned || the_backend.hosts_call.deadline != WR_NO_DEADLINE));
  ensures only_a_forged_one_is_refused: \result == WR_ERR_ARGUMENT <==>
      CALLED(wr_aio_wait, \result == WR_STEP_REFUSED);
*/
wr_status wr_wait_on_ref(wr_backend *backend, wr_wait_ref ref)
{
    const char *operation = "waiting on a reference";
    const wr_status status = wr_check_attached(backend, &backend->error, operation);

    if (status != WR_OK || ref.value == WR_NO_REF) {
        return status;
    }
    WR_TRACE(CallWaitRef, NULL, wr_ref_handle(ref.value), wr_ref_generation(ref.value));
    const wr_outcome outcome = wr_aio_wait(&backend->aio, wr_hosts_call(backend), ref.value);

    if (outcome == WR_STEP_REFUSED) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation, "this pool never gave it out");
    }
    return outcome == WR_STEP_FINISHED
               ? WR_OK
               : wr_fail_abandoned(&backend->aio, &backend->error, operation);
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WAITING;
  ensures at_rest: AT_REST && undisturbed{Pre, Here};
  ensures over: handle_in(ref.value) == watched_handle < HANDLES && !poisoned ==>
      (\result <==> has_ended(ref.value) || STATE <= WR_HANDLE_HANDED_OUT);
  ensures or_will_be: !\result ==> the_aio.staged_count == 0;
*/
bool wr_poll_ref(wr_backend *backend, wr_wait_ref ref)
{
    if (wr_aio_poll(&backend->aio, ref.value)) {
        return true;
    }
    /* Its issuer may be dead, and a host that keeps polling would hang. */
    wr_call_roll(&backend->aio);
    return wr_aio_is_poisoned(&backend->aio);
}

/*@
  requires at_rest_or_forked: THE_BACKEND && (the_backend.pool != \null ==> AT_REST);
  assigns the_aio.batch, the_backend.error;
  ensures at_rest: FAILS_ALOUD && (the_backend.pool != \null ==> AT_REST && the_aio.batch);
  ensures does_not_nest:
      \result == (the_backend.pool == \null || \old(the_aio.batch) ? WR_ERR_STATE : WR_OK);
*/
wr_status wr_begin_batch(wr_backend *backend)
{
    const char *operation = "beginning a batch";
    const wr_status status = wr_check_attached(backend, &backend->error, operation);

    if (status != WR_OK) {
        return status;
    }
    if (backend->aio.batch) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation, "batches do not nest");
    }
    wr_aio_begin_batch(&backend->aio);
    return WR_OK;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WAITING, the_aio.batch, the_backend.error;
  ensures at_rest: AT_REST && !the_aio.batch && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures was_begun: \result == (\old(the_aio.batch) ? WR_OK : WR_ERR_STATE);
*/
wr_status wr_end_batch(wr_backend *backend)
{
    if (!backend->aio.batch) {
        return wr_fail(&backend->error, WR_ERR_STATE, "ending a batch", "none was begun");
    }
    wr_aio_end_batch(&backend->aio);
    return WR_OK;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WAITING;
  ensures nothing_staged: AT_REST && undisturbed{Pre, Here} && the_aio.staged_count == 0;
*/
void wr_submit_staged(wr_backend *backend)
{
    wr_aio_submit_staged(&backend->aio);
}

void wr_set_deadline(wr_backend *backend, uint64_t deadline)
{
    backend->hosts_call.deadline = deadline;
}

/*@
  requires THE_BACKEND;
  assigns \nothing;
  ensures none_in_a_forked_child:
      \result == (the_backend.pool != \null ? the_backend.watch : WR_NO_EVENTS);
*/
int wr_poll_descriptor(const wr_backend *backend)
{
    return backend->pool != NULL ? backend->watch : WR_NO_EVENTS;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns WAITING, RECLAIMING;
  ensures at_rest: AT_REST && undisturbed{Pre, Here} && the_aio.staged_count == 0;
  ensures in_flight: \result == the_aio.busy_count <= \old(the_aio.busy_count);
  ensures rearmed: CALLED(wr_os_clear_watch) <==> the_backend.watch != WR_NO_EVENTS;
*/
uint32_t wr_reap(wr_backend *backend)
{
    if (wr_poll_descriptor(backend) != WR_NO_EVENTS) {
        wr_os_clear_watch(backend->watch);
    }
    (void)wr_aio_spare_handles(&backend->aio);
    return backend->aio.busy_count;
}
