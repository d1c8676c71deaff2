#include "buffer/terminate.h"

#include <string.h>

#include "buffer/dirty.h"
#include "core/write_rules.h"

void wr_end_claim(const wr_backend *backend, wr_buffer buffer, bool good)
{
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;

    do {
        seen = wr_header_load(header);
    } while (!wr_header_commit(&backend->aio, header, seen, wr_header_terminate(seen, good).word));
}

static void zero_the_rest(const wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    if (length != 0 && length < wr_block_size(backend)) {
        memset(wr_page_of(backend, buffer) + length, 0, wr_block_size(backend) - length);
    }
}

static void end_claim_on_whole_page(const wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    wr_header *header = &backend->headers[buffer];

    if (length != 0) {
        header->missing = (uint16_t)(wr_block_size(backend) - length);
        wr_store64(&header->log_position, 0, WR_RELAXED);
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

static int verify_page(const wr_backend *backend, wr_buffer buffer, uint32_t length)
{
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
    for (uint32_t i = 0; i < count; i++) {
        wr_end_claim(backend, buffers[i], i < written);
        WR_TRACE(TerminateBufferIO, &backend->headers[buffers[i]].state, buffers[i], 0);
        if (i < written) {
            wr_uncount_dirty(backend, buffers[i]);
        }
    }
}
