#include "buffer/terminate.h"

#include <string.h>

#include "buffer/dirty.h"
#include "core/write_rules.h"

void wr_end_claim(const wr_backend *backend, wr_buffer buffer, bool good)
{
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;

    /*@
      loop invariant retries: SOUND && page_kept{Pre, Here};
      loop assigns seen, STEPPING;
    */
    do {
        seen = wr_header_load(header);
    } while (!wr_header_commit(&backend->aio, header, seen, wr_header_terminate(seen, good).word));
    /*@ ghost if (buffer == watched_in_c) page_verdict = good; */
}

/*@
  requires in_the_pool: THE_BACKEND && attached && buffer < BLOCKS;
  assigns ALL(the_pages, PAGE_BYTES);
  ensures zeroed: length != 0 ==>
      (IS_FILLED(FRAME_OF(buffer) + length, FRAME_OF(buffer) + BLOCK_SIZE, 0));
  ensures only_a_short_page: CALLED(memset) <==> 0 < length < BLOCK_SIZE;
*/
static void zero_the_rest(const wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    if (length != 0 && length < wr_block_size(backend)) {
        memset(wr_page_of(backend, buffer) + length, 0, wr_block_size(backend) - length);
    }
}

/*@
  ENDS_INPUT_CLAIM;
  assigns STEPPING, page_verdict, the_headers[buffer].missing, the_headers[buffer].failures;
  ensures no_log_position: length != 0 ==> GIVEN(wr_store_position, value) == 0;
*/
static void end_claim_on_whole_page(const wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    wr_header *header = &backend->headers[buffer];
    wr_atomic64 *position = &backend->log_positions[buffer];

    if (length != 0) {
        header->missing = (uint16_t)(wr_block_size(backend) - length);
        wr_store64_as(position, position, 0, WR_RELAXED);
    } else {
        header->failures++;
    }
    wr_end_claim(backend, buffer, length != 0);
}

void wr_end_input_claim(const wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    zero_the_rest(backend, buffer, length);
    end_claim_on_whole_page(backend, buffer, length);
}

/*@
  requires sound: THE_BACKEND && SOUND && nothing_staged && buffer < BLOCKS && length <= BLOCK_SIZE;
  requires unseen: buffer == watched ==> page_held.custody && !FLAG(VALID);
  assigns page_now, ALL(the_pages, PAGE_BYTES);
  ensures sound: SOUND && looked{Pre, Here};
  ensures only_by_the_hook: length == 0 || the_backend.hooks.verify == \null ==> \result == 0;
*/
static int verify_page(const wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    /*@ calls host_verify; */
    if (length == 0 || backend->hooks.verify == NULL) {
        return 0;
    }
    const wr_tag tag = wr_header_tag(&backend->headers[buffer]);

    return backend->hooks.verify(backend->hooks.context, tag.file, tag.block,
                                 wr_page_of(backend, buffer), length);
}

int wr_terminate_read(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result)
{
    const wr_backend *backend = (const wr_backend *)aio;
    uint32_t lengths[WR_MAX_COMBINE];
    uint64_t bytes = result.bytes;
    uint32_t good = 0;
    int first_rejection = 0;

    /*@
      loop invariant i <= count && good <= i && SOUND && looked{Pre, Here};
      loop invariant left: result.bytes >= i * BLOCK_SIZE ? bytes == result.bytes - i * BLOCK_SIZE :
          bytes < BLOCK_SIZE && (result.at_end ==> bytes == 0);
      loop invariant \forall integer k; 0 <= k < i ==> lengths[k] <= BLOCK_SIZE;
      loop invariant judged: page_held.custody && page_target < i ==>
          (lengths[page_target] != 0 ==> ARRIVED(page_target)) &&
          (the_backend.hooks.verify == \null && ARRIVED(page_target) ==> lengths[page_target] != 0);
      loop invariant first: (the_backend.hooks.verify == \null ==> first_rejection == 0) &&
          (i > 0 && ARRIVED(0) ==> (lengths[0] != 0 <==> first_rejection == 0));
      loop invariant counted: COUNTS(REJECTED, CALLS(verify_page, \result != 0)) &&
          COUNTS(BLOCKS_READ, 0) && good == CALLS(verify_page, \result == 0 && length != 0);
      loop assigns i, bytes, good, first_rejection, ALL(lengths, WR_MAX_COMBINE), page_now,
          ALL(the_pages, PAGE_BYTES);
      loop variant count - i;
    */
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t length = wr_arrived_length(bytes, result.at_end, aio->pool.block_size);

        zero_the_rest(backend, buffers[i], length);
        const int rejection = verify_page(backend, buffers[i], length);

        wr_count_as_completer(aio, WR_COUNT_REJECTED, rejection != 0);
        first_rejection = i == 0 ? rejection : first_rejection;
        lengths[i] = rejection == 0 ? length : 0;
        good += lengths[i] != 0;
        bytes -= length;
    }
    /* Counted first, so that whoever is given a page finds it in the statistics. */
    wr_count_as_completer(aio, WR_COUNT_BYTES_READ, result.bytes);
    wr_count_as_completer(aio, WR_COUNT_BLOCKS_READ, good);
    /*@
      loop invariant i <= count && SOUND && frozen{Pre, Here};
      loop invariant \at(page_held.custody, Pre) && page_target < i ?
          sent{Pre, Here} && (page_verdict <==> lengths[page_target] != 0) : HOLDS_AS(Pre);
      loop assigns i, ENDING_CLAIMS;
      loop variant count - i;
    */
    for (uint32_t i = 0; i < count; i++) {
        end_claim_on_whole_page(backend, buffers[i], lengths[i]);
        WR_TRACE(TerminateBufferIO, &backend->headers[buffers[i]].state, buffers[i], 0);
    }
    return first_rejection;
}

void wr_terminate_write(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result)
{
    const wr_backend *backend = (const wr_backend *)aio;
    const uint32_t written = wr_whole_blocks(result.bytes, count, aio->pool.block_size);

    wr_count_as_completer(aio, WR_COUNT_BYTES_WRITTEN, result.bytes);
    wr_count_as_completer(aio, WR_COUNT_BLOCKS_WRITTEN, written);
    wr_count_written(backend, buffers[0], written);
    /*@
      loop invariant i <= count && SOUND && frozen{Pre, Here};
      loop invariant \at(page_held.custody, Pre) && page_target < i ?
          sent{Pre, Here} && (page_verdict <==> page_target < written) : HOLDS_AS(Pre);
      loop invariant CALLS(add_to_counts) == \min(i, written);
      loop assigns i, STEPPING, page_verdict;
      loop variant count - i;
    */
    for (uint32_t i = 0; i < count; i++) {
        wr_end_claim(backend, buffers[i], i < written);
        WR_TRACE(TerminateBufferIO, &backend->headers[buffers[i]].state, buffers[i], 0);
        if (i < written) {
            wr_uncount_dirty(backend, buffers[i]);
        }
    }
}
