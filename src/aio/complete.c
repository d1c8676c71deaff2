#include "aio/handle_word.h"

/*@
  requires sound: THE_AIO && SOUND && nothing_staged && handle < HANDLES && has_subject(handle);
  assigns ENDING_CLAIMS, the_handles[handle].flush_error, the_handles[handle].result,
      ALL(the_pool.outcomes, WR_OUTCOME_SLOTS);
  ensures sound: SOUND && sent{Pre, Here};
  ensures only_reads_are_verified: the_handles[handle].kind != WR_TARGET_PAGES_READ ==>
      \result == 0;
  ensures pages: \old(page_held.custody) && page_verdict ==>
      page_target * BLOCK_SIZE < result.bytes;
  ensures transfer: the_handles[handle].kind == WR_TARGET_TRANSFER ==>
      the_handles[handle].result == result;
  ensures outcome: the_handles[handle].kind == WR_TARGET_OUTCOME ==>
      the_pool.outcomes[*TARGETS_OF(handle)] == result;
  ensures flush: the_handles[handle].flush_error == (the_handles[handle].flushes &&
        the_handles[handle].kind != WR_TARGET_PAGES_READ ? result.error :
        \old(the_handles[handle].flush_error));
  ensures suspect_reads_bring_nothing: the_handles[handle].kind == WR_TARGET_PAGES_READ ==>
      GIVEN(wr_terminate_read, result).bytes ==
      (\old(the_handles[handle].losses) == (uint16_t)ANSWER(wr_load64) ? result.bytes : 0);
*/
static int deliver_result(wr_aio *aio, uint32_t handle, wr_io_result result)
{
    wr_io_handle *shared = &aio->pool.handles[handle];
    const uint32_t *targets = wr_aio_targets(aio, handle);

    if (shared->kind == WR_TARGET_PAGES_READ) {
        /* A loss empties the kernel's cache, so these may be older pages. A retry finds out. */
        const bool suspect =
            shared->losses != (uint16_t)wr_load64(aio->pool.loss_count, WR_RELAXED);

        /*@ calls wr_terminate_read; */
        return aio->terminate.read(aio, targets, shared->target_count,
                                   suspect ? wr_result_of_completion(0) : result);
    }
    if (shared->flushes) {
        shared->flush_error = result.error;
    }
    if (shared->kind == WR_TARGET_PAGES_WRITTEN) {
        /*@ calls wr_terminate_write; */
        aio->terminate.write(aio, targets, shared->target_count, result);
    } else if (shared->kind == WR_TARGET_TRANSFER) {
        shared->result = result;
    } else {
        aio->pool.outcomes[targets[0]] = result;
    }
    return 0;
}

int wr_aio_complete(wr_aio *aio, uint32_t handle, wr_io_result result)
{
    wr_io_handle *shared = &aio->pool.handles[handle];

    const wr_outcome submitted = wr_handle_try_submit(aio, shared, false);

    (void)submitted;
    WR_TRACE_IF(submitted == WR_STEP_DONE, OvertakeSubmitter, &shared->word, handle, 0);
    (void)wr_handle_apply(aio, shared, wr_handle_complete_io);
    WR_TRACE(CompleteIo, &shared->word, handle, 0);
    WR_TAKE(targets, handle);
    wr_count_as_completer(aio, WR_COUNT_IO_ERRORS, result.error != 0);
    const int rejection = deliver_result(aio, handle, result);

    (void)wr_handle_apply(aio, shared, wr_handle_complete_shared);
    WR_TRACE(CompleteShared, &shared->word, handle, 0);
    return rejection;
}

wr_inline_result wr_aio_do_inline(wr_aio *aio, const wr_io_request *request)
{
    wr_inline_result result;

    result.io = wr_aio_perform(aio, &request->io, 0);
    WR_TRACE(InlineIo, NULL, request->handle,
             (result.io.bytes + (result.io.at_end ? aio->pool.block_size - 1 : 0)) /
                 aio->pool.block_size);
    result.rejection = wr_aio_complete(aio, request->handle, result.io);
    return result;
}
