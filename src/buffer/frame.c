#include "buffer/frame.h"

/*@
  requires sound: THE_BACKEND && SOUND;
  assigns LOOKING;
  ensures sound: SOUND && looked{Pre, Here};
  ensures exact: buffer >= BLOCKS ? !\result : buffer == watched ==> (\result <==> FLAG(VALID));
*/
bool wr_buffer_is_valid(const wr_backend *backend, wr_buffer buffer)
{
    return buffer < backend->blocks &&
           (wr_header_load(&backend->headers[buffer]).flags & WR_FLAG_VALID) != 0;
}

/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures its_frame: buffer < BLOCKS ? \result == (void *)FRAME_OF(buffer) : \result == \null;
*/
void *wr_buffer_page(const wr_backend *backend, wr_buffer buffer)
{
    return buffer < backend->blocks ? wr_page_of(backend, buffer) : NULL;
}

/*@
  requires sound: THE_BACKEND && SOUND;
  assigns LOOKING;
  ensures exact: buffer >= BLOCKS ? \result == 0 : buffer == watched ==>
      \result == (FLAG(VALID) ? (uint32_t)(BLOCK_SIZE - the_headers[buffer].missing) : 0);
*/
uint32_t wr_buffer_length(const wr_backend *backend, wr_buffer buffer)
{
    return wr_buffer_is_valid(backend, buffer)
               ? wr_block_size(backend) - backend->headers[buffer].missing
               : 0;
}

/*@
  requires sound: THE_BACKEND && SOUND;
  assigns page_now;
  ensures sound: SOUND && looked{Pre, Here};
  ensures exact: buffer >= BLOCKS ? \result == 0 :
      buffer == watched ==> \result == page_now.position;
*/
wr_log_position wr_buffer_log_position(const wr_backend *backend, wr_buffer buffer)
{
    if (buffer >= backend->blocks) {
        return 0;
    }
    const wr_atomic64 *position = &backend->log_positions[buffer];

    return wr_load64_as(position, position, WR_RELAXED);
}

wr_status wr_status_of_pin(const wr_backend *backend, wr_outcome outcome, wr_error *error)
{
    if (outcome == WR_STEP_PIN_LIMIT) {
        return wr_fail(error, WR_ERR_LIMIT, "pinning", "its buffer has too many pins");
    }
    if (outcome == WR_STEP_ABANDONED) {
        return wr_fail_abandoned(&backend->aio, error, "pinning");
    }
    return outcome == WR_STEP_DONE ? WR_OK : WR_ABSENT;
}

void wr_unpin_frame(wr_backend *backend, wr_buffer buffer)
{
    (void)wr_header_apply(&backend->aio, &backend->headers[buffer], wr_header_unpin);
    WR_TRACE(Unpin, NULL, buffer, 0);
}

wr_status wr_pin_frame(wr_backend *backend, const wr_page_item *page, wr_error *error)
{
    wr_header *header = &backend->headers[page->buffer];
    const wr_outcome outcome = wr_header_apply(&backend->aio, header, wr_header_pin).outcome;

    WR_TRACE_IF(outcome == WR_STEP_DONE, PinFrame, &header->state, page->buffer, page->block);
    WR_TRACE_IF(outcome != WR_STEP_DONE, SkipFrame, &header->state, page->buffer, page->block);
    if (outcome == WR_STEP_DONE && !wr_header_holds(header, page->file, page->block)) {
        wr_unpin_frame(backend, page->buffer);
        return WR_ABSENT;
    }
    return wr_status_of_pin(backend, outcome, error);
}
