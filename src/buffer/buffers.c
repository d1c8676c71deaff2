/* The public calls that pin and unpin one buffer. */
#include "buffer/buffer_io.h"
#include "buffer/content_lock.h"
#include "buffer/pin.h"
#include "pool/guards.h"

/*@ PINS_A_BLOCK; */
WR_HIT_PATH wr_status wr_pin_buffer(wr_backend *backend, wr_file file, wr_block block,
                                    wr_buffer *buffer)
{
    wr_pinned pinned = WR_NOTHING_PINNED;
    const wr_status status = wr_pin(backend, file, block, WR_PIN_NOW, WR_PIN_OF_HOST, &pinned);

    *buffer = status == WR_OK ? pinned.buffer : WR_NO_BUFFER;
    return status;
}

/*@
  PINS_A_BLOCK;
  ensures if_present: \result == WR_OK <==> CALLED(wr_pin, \result == WR_OK && IS_PRESENT(*pinned));
*/
wr_status wr_pin_if_present(wr_backend *backend, wr_file file, wr_block block, wr_buffer *buffer)
{
    wr_pinned pinned = WR_NOTHING_PINNED;
    wr_status status = wr_pin(backend, file, block, WR_PIN_PRESENT, WR_PIN_OF_HOST, &pinned);

    if (status == WR_OK && (pinned.flags & (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)) == 0) {
        wr_unpin(backend, pinned.buffer, WR_PIN_OF_HOST);
        status = WR_ABSENT;
    }
    *buffer = status == WR_OK ? pinned.buffer : WR_NO_BUFFER;
    return status;
}

static bool is_last_pin_of_holder(wr_backend *backend, wr_buffer buffer)
{
    return wr_hosts_pins(&backend->pin_list, buffer) == 1 &&
           (wr_held_lock_on(backend, buffer) != NULL || wr_host_has_claim(backend, buffer));
}

/*@ UNPINS; */
WR_OFF_PATH static wr_status check_and_unpin(wr_backend *backend, wr_buffer buffer)
{
    const char *operation = "unpinning";
    const wr_status status = wr_check_pinned(backend, buffer, operation);

    if (status != WR_OK) {
        return status;
    }
    if ((backend->lock_count | backend->host_claims) != 0 &&
        is_last_pin_of_holder(backend, buffer)) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "the pin belongs to a claim or a content lock");
    }
    wr_unpin(backend, buffer, WR_PIN_OF_HOST);
    return WR_OK;
}

/*@ UNPINS; */
WR_HIT_PATH wr_status wr_unpin_buffer(wr_backend *backend, wr_buffer buffer)
{
    if (buffer >= backend->blocks || (backend->lock_count | backend->host_claims) != 0 ||
        wr_hosts_pins(&backend->pin_list, buffer) == 0) {
        return check_and_unpin(backend, buffer);
    }
    wr_unpin(backend, buffer, WR_PIN_OF_HOST);
    return WR_OK;
}
