/* The public calls that read one block or a range of blocks. */
#include "buffer/buffer_io.h"
#include "buffer/files.h"
#include "buffer/guards.h"
#include "buffer/pin.h"
#include "buffer/run.h"
#include "os/error.h"

WR_HIT_PATH wr_status wr_read_buffer(wr_backend *backend, wr_file file, wr_block block,
                                     wr_buffer *buffer)
{
    wr_pinned pinned = {WR_NO_BUFFER, 0};
    wr_status status = wr_check_no_claims(backend, "reading");

    *buffer = WR_NO_BUFFER;
    if (status == WR_OK) {
        status = wr_pin(backend, file, block, WR_PIN_NOW, &pinned);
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
        (void)wr_unpin_buffer(backend, pinned.buffer);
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
        (void)wr_unpin_buffer(backend, read->buffers[--read->count]);
    }
    read->started = 0;
}

static wr_run read_from(wr_read *read, uint32_t index)
{
    const wr_run whole = {read->buffers, read->internal, read->first, read->file, read->count};

    return wr_run_after(whole, index);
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
        const wr_status status = wr_pin(backend, file, first + read->count, WR_PIN_NOW, &pinned);

        if (status != WR_OK) {
            drop_read(backend, read);
            return status;
        }
        read->buffers[read->count] = pinned.buffer;
        read->internal[read->count] = wr_origin_at_pin(pinned.flags);
    }
    return WR_OK;
}

wr_status wr_async_read_buffers(wr_backend *backend, wr_read *read)
{
    wr_extent extent;
    uint64_t ref = WR_NO_REF;

    if (wr_check_attached(backend, &backend->error, "starting a read") != WR_OK) {
        return WR_ERR_STATE;
    }
    while (read->started < read->count &&
           wr_buffer_is_valid(backend, read->buffers[read->started])) {
        read->started++;
    }
    if (read->started >= read->count) {
        return WR_OK;
    }
    const wr_run run = read_from(read, read->started);
    const wr_status status = wr_locate(backend, run.file, run.first, &extent, &backend->error);

    if (status != WR_OK) {
        return status;
    }
    const uint32_t settled = wr_run_start(backend, run, &extent, WR_IO_JOIN, &ref);

    if (settled == 0) {
        return wr_fail_abandoned(&backend->aio, &backend->error, "starting a read");
    }
    read->started += settled;
    if (ref != WR_NO_REF) {
        read->ref.value = ref;
    }
    return WR_OK;
}

wr_status wr_start_read_buffers(wr_backend *backend, wr_read *read, wr_file file, wr_block first,
                                uint32_t count)
{
    wr_status status = wr_pin_read_buffers(backend, read, file, first, count);

    while (status == WR_OK && read->started < read->count) {
        status = wr_async_read_buffers(backend, read);
    }
    if (status != WR_OK) {
        drop_read(backend, read);
    }
    return status;
}

wr_status wr_wait_read_buffers(wr_backend *backend, wr_read *read)
{
    wr_status status = wr_check_no_claims(backend, "waiting for a read");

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
