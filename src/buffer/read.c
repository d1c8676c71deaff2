/* The public calls that read one block or a range of blocks. */
#include "buffer/buffer_io.h"
#include "buffer/page_table.h"
#include "buffer/pin.h"
#include "buffer/run.h"
#include "pool/guards.h"
#include "pool/locate.h"

/*@
  PINS_A_BLOCK;
  ensures valid: \result == WR_OK && *buffer == watched ==> FLAG(VALID);
*/
WR_HIT_PATH WR_OFF_PATH static wr_status pin_and_read(wr_backend *backend, wr_file file,
                                                      wr_block block, wr_buffer *buffer)
{
    wr_pinned pinned = WR_NOTHING_PINNED;
    wr_status status = wr_check_no_claims(backend, "reading");

    *buffer = WR_NO_BUFFER;
    if (status == WR_OK) {
        status = wr_pin(backend, file, block, WR_PIN_NOW, WR_PIN_OF_HOST, &pinned);
    }
    if (status != WR_OK) {
        return status;
    }
    uint8_t origin = wr_origin_at_pin(pinned.flags);
    const wr_run run = {&pinned.buffer, &origin, block, file, 1};

    WR_TRACE_RUN(CallWaitRead, run.buffers, 1, 0);
    status = wr_run_finish_first(backend, run);
    if (status == WR_OK) {
        *buffer = pinned.buffer;
    } else {
        wr_unpin(backend, pinned.buffer, WR_PIN_OF_HOST);
    }
    return status;
}

/*@
  PINS_A_BLOCK;
  ensures valid: \result == WR_OK && *buffer == watched ==> FLAG(VALID);
  ensures a_hit_at_home: COUNTS_IF(!CALLED(pin_and_read), HITS);
  ensures no_slip_gets_by: !CALLED(pin_and_read) ==> marks == 0 && !ANSWER(wr_aio_is_poisoned);
*/
WR_HIT_PATH wr_status wr_read_buffer(wr_backend *backend, wr_file file, wr_block block,
                                     wr_buffer *buffer)
{
    if (file >= backend->max_files || backend->host_claims != 0 ||
        wr_aio_is_poisoned(&backend->aio)) {
        return pin_and_read(backend, file, block, buffer);
    }
    const wr_buffer home = wr_home_of(backend, file, block);

    /* No load passes a pin or a lock, so the page's misses would otherwise follow the header's. */
    wr_prefetch(wr_page_of(backend, home));
    if (!wr_pin_at_home(backend, file, block, home)) {
        return pin_and_read(backend, file, block, buffer);
    }
    WR_TRACE_RUN(CallWaitRead, &home, 1, 0);
    WR_TRACE(Deliver, NULL, home, 0);
    wr_count(backend->aio.counters, WR_COUNT_HITS);
    *buffer = home;
    return WR_OK;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns READING;
  ensures at_rest: AT_REST && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures valid: \result == WR_OK && buffer == watched ==> FLAG(VALID);
*/
wr_status wr_wait_buffer(wr_backend *backend, wr_buffer buffer)
{
    const char *operation = "waiting for a buffer";
    wr_status status = wr_check_pinned(backend, buffer, operation);

    if (status == WR_OK) {
        status = wr_check_no_claims(backend, operation);
    }
    if (status != WR_OK) {
        return status;
    }
    const wr_header *header = &backend->headers[buffer];
    uint8_t origin = wr_origin_at_pin(wr_header_load(header).flags);
    const wr_tag tag = wr_header_tag(header);
    const wr_run run = {&buffer, &origin, tag.block, tag.file, 1};

    WR_TRACE_RUN(CallWaitRead, run.buffers, 1, 0);
    return wr_run_finish_first(backend, run);
}

/*@
  requires at_rest: THE_BACKEND && AT_REST && OUT(read) && WHOLE_READ && (IN_READ ==> SPARE_PIN);
  assigns STEPPING, PIN_LIST, read->count, read->started;
  ensures at_rest: AT_REST && read->count == 0 && read->started == 0 && frozen{Pre, Here};
  ensures unpinned:
      LISTED_SINCE(Pre, \old(IN_READ) ? -1 : 0, 0) && PINS_COUNTED(-\old(read->count));
*/
static void drop_read(wr_backend *backend, wr_read *read)
{
    /*@
      loop invariant SOUND && frozen{Pre, Here} && read->count <= \at(read->count, Pre) &&
          WHOLE_READ;
      loop invariant \at(IN_READ, Pre) && \at(page_now.tag.block - read->first,
            Pre) >= read->count ? LISTED_SINCE(Pre, -1, 0) : HOLDS_AS(Pre);
      loop invariant PINS_COUNTED(read->count - \at(read->count, Pre));
      loop assigns STEPPING, PIN_LIST, read->count;
      loop variant read->count;
    */
    while (read->count > 0) {
        wr_unpin(backend, read->buffers[--read->count], WR_PIN_OF_HOST);
    }
    read->started = 0;
}

static wr_run read_from(wr_read *read, uint32_t index)
{
    const wr_run whole = {read->buffers, read->internal, read->first, read->file, read->count};

    return wr_run_after(whole, index);
}

/*
 * A buffer that the host has unpinned may stand for another block by now, and be read as this one.
 */
/*@
  requires sound: THE_BACKEND && SOUND && OUT(read) && read->first + read->count - 1 <= WR_NO_BLOCK;
  assigns page_now, the_backend.error;
  ensures sound: SOUND && looked{Pre, Here} && FAILS_ALOUD;
  ensures still_its_own: \result == WR_OK ==> READ_FROM(from);
  ensures and_nothing_else: \result != WR_OK ==> read->count > WR_MAX_COMBINE ||
      CALLED(wr_check_pinned, \result != WR_OK) || CALLED(wr_header_holds, !\result);
*/
static wr_status check_still_pinned(wr_backend *backend, const wr_read *read, uint32_t from,
                                    const char *operation)
{
    wr_status status = read->count <= WR_MAX_COMBINE
                           ? wr_check_attached(backend, &backend->error, operation)
                           : wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                                     "the library did not fill it in");

    /*@
      loop invariant SOUND && looked{Pre, Here} && from <= i &&
          (status == WR_OK ==> read->count <= WR_MAX_COMBINE);
      loop invariant status <= WR_OK && (status != WR_OK ==> reports(&the_backend.error, status));
      loop invariant status == WR_OK ==> (i > from ==> read->file < FILES) && \forall integer k;
          from <= k < i ==> read->buffers[k] < BLOCKS &&
          (read->buffers[k] == watched ==> stands_for(read->file, read->first + k));
      loop invariant status != WR_OK ==> read->count > WR_MAX_COMBINE ||
          CALLED(wr_check_pinned, \result != WR_OK) || CALLED(wr_header_holds, !\result);
      loop assigns i, status, page_now, the_backend.error;
      loop variant read->count - i;
    */
    for (uint32_t i = from; status == WR_OK && i < read->count; i++) {
        status = wr_check_pinned(backend, read->buffers[i], operation);
        if (status == WR_OK &&
            !wr_header_holds(&backend->headers[read->buffers[i]], read->file, read->first + i)) {
            status = wr_fail(&backend->error, WR_ERR_STATE, operation,
                             "one of its buffers has gone to another block");
        }
    }
    return status;
}

/*@
  PINS_A_RANGE;
  ensures none_started: read->started == 0 && read->ref.value == WR_NO_REF;
  ensures any_range: CALLED(wr_pin) <==>
      1 <= count <= WR_MAX_COMBINE && first + count <= WR_NO_BLOCK;
*/
wr_status wr_pin_read_buffers(wr_backend *backend, wr_read *read, wr_file file, wr_block first,
                              uint32_t count)
{
    read->first = first;
    read->file = file;
    read->count = 0;
    read->started = 0;
    read->done = 0;
    read->ref.value = WR_NO_REF;
    if (count == 0 || count > WR_MAX_COMBINE || first > WR_NO_BLOCK - count) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, "pinning a range",
                       "it must have from 1 to 128 blocks, all below WR_NO_BLOCK");
    }
    /*@
      loop invariant AT_REST && frozen{Pre, Here} && read->count <= count;
      loop invariant those_blocks: WHOLE_READ;
      loop invariant once_each: LISTED_SINCE(Pre, IN_READ ? 1 : 0, 0) && PINS_COUNTED(read->count);
      loop invariant CALLS(wr_pin) == read->count;
      loop assigns PINNING, read->count, ALL(read->buffers, WR_MAX_COMBINE),
          ALL(read->internal, WR_MAX_COMBINE);
      loop variant count - read->count;
    */
    for (; read->count < count; read->count++) {
        wr_pinned pinned = WR_NOTHING_PINNED;
        const wr_status status =
            wr_pin(backend, file, first + read->count, WR_PIN_NOW, WR_PIN_OF_HOST, &pinned);

        if (status != WR_OK) {
            drop_read(backend, read);
            return status;
        }
        read->buffers[read->count] = pinned.buffer;
        read->internal[read->count] = wr_origin_at_pin(pinned.flags);
    }
    return WR_OK;
}

/*@
  requires working: THE_BACKEND && WORKING && OUT(read) && READ_FROM(read->started);
  requires no_claim_of_the_librarys: page_held.claimed <==> page_held.marked;
  assigns STARTING_A_READ;
  ensures working: WORKING && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures moves_on: \old(read->started) >= read->count ?
      read->started == \old(read->started) && \result == WR_OK :
      \old(read->started) + (\result == WR_OK ? 1 : 0) <= read->started <= read->count;
  ensures keeps_a_reference: \old(read->ref.value) != WR_NO_REF ==> read->ref.value != WR_NO_REF;
*/
static wr_status start_next_io(wr_backend *backend, wr_read *read)
{
    wr_extent extent;
    uint64_t ref = WR_NO_REF;

    /*@
      loop invariant SOUND && looked{Pre, Here} && \at(read->started, Pre) <= read->started &&
          read->started <= \max(read->count, \at(read->started, Pre));
      loop invariant only_valid_pages_are_skipped: \forall integer i;
          \at(read->started, Pre) <= i < read->started && read->buffers[i] == watched ==>
          FLAG(VALID);
      loop assigns read->started, LOOKING;
      loop variant read->count - read->started;
    */
    while (read->started < read->count &&
           wr_buffer_is_valid(backend, read->buffers[read->started])) {
        read->started++;
    }
    if (read->started >= read->count) {
        return WR_OK;
    }
    const wr_run run = read_from(read, read->started);
    const wr_status status = wr_locate(backend, wr_hosts_call(backend), WR_OP_READ, run.file,
                                       run.first, run.count, &extent, &backend->error);

    if (status != WR_OK) {
        return status;
    }
    const uint32_t settled =
        wr_run_start(backend, wr_hosts_call(backend), run, &extent, WR_IO_JOIN, &ref);

    if (settled == 0) {
        return wr_fail_abandoned(&backend->aio, &backend->error, "starting a read");
    }
    read->started += settled;
    if (ref != WR_NO_REF) {
        read->ref.value = ref;
    }
    return WR_OK;
}

/*@
  requires at_rest:
      THE_BACKEND && AT_REST && OUT(read) && read->first + read->count - 1 <= WR_NO_BLOCK;
  assigns STARTING_A_READ;
  ensures at_rest: AT_REST && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures moves_on: \result == WR_OK && \old(read->started) < read->count ==>
      \old(read->started) < read->started <= read->count;
  ensures only_its_own: \result == WR_OK ==> READ_FROM(\old(read->started));
*/
wr_status wr_async_read_buffers(wr_backend *backend, wr_read *read)
{
    const wr_status status = check_still_pinned(backend, read, read->started, "starting a read");

    return status == WR_OK ? start_next_io(backend, read) : status;
}

/*@
  PINS_A_RANGE;
  ensures all_started: read->started == read->count;
*/
wr_status wr_start_read_buffers(wr_backend *backend, wr_read *read, wr_file file, wr_block first,
                                uint32_t count)
{
    wr_status status = wr_pin_read_buffers(backend, read, file, first, count);

    /*@
      loop invariant WORKING && undisturbed{LoopEntry, Here} && read->started <= read->count;
      loop invariant status < WR_OK ==> reports(&the_backend.error, status);
      loop invariant status == WR_OK ==> \at(status, LoopEntry) == WR_OK;
      loop assigns status, STARTING_A_READ;
      loop variant read->count - read->started + (status == WR_OK ? 1 : 0);
    */
    while (status == WR_OK && read->started < read->count) {
        status = start_next_io(backend, read);
    }
    if (status != WR_OK) {
        drop_read(backend, read);
    }
    return status;
}

/*@
  requires at_rest:
      THE_BACKEND && AT_REST && OUT(read) && read->first + read->count - 1 <= WR_NO_BLOCK;
  assigns READING, read->started, read->done, ALL(read->internal, WR_MAX_COMBINE);
  ensures at_rest: AT_REST && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures all_or_an_error:
      \old(read->done) <= read->done && (\result == WR_OK ==> read->done >= read->count);
  ensures valid: DELIVERED_SINCE(\old(read->done));
  ensures started: read->started == \max(\old(read->started), read->done);
  ensures no_wait_with_a_claim: marks > 0 ==> \result == WR_ERR_STATE;
*/
wr_status wr_wait_read_buffers(wr_backend *backend, wr_read *read)
{
    wr_status status = wr_check_no_claims(backend, "waiting for a read");

    if (status == WR_OK) {
        status = check_still_pinned(backend, read, read->done, "waiting for a read");
    }
    WR_TRACE_RUN_IF(status == WR_OK && read->done < read->count, CallWaitRead,
                    &read->buffers[read->done], read->count - read->done, 0);
    /*@
      loop invariant WORKING && undisturbed{Pre, Here} && \at(read->done, Pre) <= read->done;
      loop invariant status <= WR_OK && (status != WR_OK ==> reports(&the_backend.error, status));
      loop invariant \at(status, LoopEntry) != WR_OK ==> status == \at(status, LoopEntry);
      loop invariant valid: DELIVERED_SINCE(\at(read->done, Pre));
      loop assigns status, READING, read->done, ALL(read->internal, WR_MAX_COMBINE);
      loop variant read->count - read->done + (status == WR_OK ? 1 : 0);
    */
    while (status == WR_OK && read->done < read->count) {
        status = wr_run_finish_first(backend, read_from(read, read->done));
        read->done += status == WR_OK;
    }
    read->started = (uint32_t)wr_max(read->started, read->done);
    return status;
}
