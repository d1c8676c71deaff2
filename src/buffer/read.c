/* The public calls that read one block or a range of blocks. */
#include "buffer/buffer_io.h"
#include "buffer/pin.h"
#include "buffer/run.h"
#include "pool/guards.h"
#include "pool/locate.h"

WR_HIT_PATH wr_status wr_read_buffer(wr_backend *backend, wr_file file, wr_block block,
                                     wr_buffer *buffer)
{
    wr_pinned pinned = {WR_NO_BUFFER, 0};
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

static void drop_read(wr_backend *backend, wr_read *read)
{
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
static wr_status check_still_pinned(wr_backend *backend, const wr_read *read, uint32_t from,
                                    const char *operation)
{
    wr_status status = read->count <= WR_MAX_COMBINE
                           ? wr_check_attached(backend, &backend->error, operation)
                           : wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                                     "the library did not fill it in");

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
    for (; read->count < count; read->count++) {
        wr_pinned pinned = {WR_NO_BUFFER, 0};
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

static wr_status start_next_io(wr_backend *backend, wr_read *read)
{
    wr_extent extent;
    uint64_t ref = WR_NO_REF;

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

wr_status wr_async_read_buffers(wr_backend *backend, wr_read *read)
{
    const wr_status status = check_still_pinned(backend, read, read->started, "starting a read");

    return status == WR_OK ? start_next_io(backend, read) : status;
}

wr_status wr_start_read_buffers(wr_backend *backend, wr_read *read, wr_file file, wr_block first,
                                uint32_t count)
{
    wr_status status = wr_pin_read_buffers(backend, read, file, first, count);

    while (status == WR_OK && read->started < read->count) {
        status = start_next_io(backend, read);
    }
    if (status != WR_OK) {
        drop_read(backend, read);
    }
    return status;
}

wr_status wr_wait_read_buffers(wr_backend *backend, wr_read *read)
{
    wr_status status = wr_check_no_claims(backend, "waiting for a read");

    if (status == WR_OK) {
        status = check_still_pinned(backend, read, read->done, "waiting for a read");
    }
    if (status == WR_OK && read->done < read->count) {
        WR_TRACE_RUN(CallWaitRead, &read->buffers[read->done], read->count - read->done, 0);
    }
    while (status == WR_OK && read->done < read->count) {
        status = wr_run_finish_first(backend, read_from(read, read->done));
        read->done += status == WR_OK;
    }
    if (read->started < read->done) {
        read->started = read->done;
    }
    return status;
}
