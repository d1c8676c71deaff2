#include "buffer/buffer_io.h"

#include <string.h>

#include "buffer/pin.h"
#include "core/run.h"
#include "os/error.h"

void wr_wait_io(wr_backend *backend, wr_buffer buffer, bool join)
{
    wr_header *header = &backend->headers[buffer];
    uint64_t ref = WR_NO_REF;
    wr_header_word seen;
    wr_header_step step;

    wr_aio_submit_staged(&backend->aio);
    do {
        seen = wr_header_load_with_ref(header, &ref);
        step = wr_header_await(seen);
    } while (!wr_header_commit(header, seen, step.word));
    WR_TRACE(WaitIO, &header->state, buffer, 0);

    if (step.outcome == WR_STEP_SLEEP) {
        wr_sleep(&header->state, wr_pack_header(step.word));
    } else if (step.outcome == WR_STEP_JOINED && !join) {
        (void)wr_aio_wait(&backend->aio, ref);
    }
}

wr_outcome wr_claim(wr_backend *backend, wr_buffer buffer, uint32_t flags, uint64_t *ref)
{
    wr_header *header = &backend->headers[buffer];
    const bool join = (flags & WR_IO_JOIN) != 0;

    for (;;) {
        uint64_t published = WR_NO_REF;
        const wr_header_word seen = wr_header_load_with_ref(header, &published);
        const wr_header_step step =
            wr_header_start_io(seen, (flags & WR_IO_OUTPUT) != 0, (flags & WR_IO_WAIT) != 0, join);
        const bool lacks_handle = step.outcome == WR_STEP_READY &&
                                  (flags & WR_IO_WITH_HANDLE) != 0 &&
                                  backend->aio.handed_out == NULL;

        if (!lacks_handle && !wr_header_commit(header, seen, step.word)) {
            continue;
        }
        WR_TRACE_IF((flags & WR_IO_LATER_BLOCK) == 0, StartBufferIO, &header->state, buffer, 0);
        WR_TRACE_IF((flags & WR_IO_LATER_BLOCK) != 0, ClaimNext, &header->state, buffer, 0);
        if (lacks_handle) {
            wr_aio_acquire(&backend->aio);
        } else if (step.outcome == WR_STEP_MUST_WAIT) {
            wr_wait_io(backend, buffer, join);
        } else {
            *ref = wr_joined_ref(step.outcome, published);
            return step.outcome;
        }
    }
}

/* A length of 0 is a failure. */
static void end_claim(wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;

    if (length != 0) {
        memset(wr_page_of(backend, buffer) + length, 0, backend->aio.block_size - length);
        header->length = length;
    } else {
        header->failures++;
    }
    do {
        seen = wr_header_load(header);
    } while (!wr_header_commit(header, seen, wr_header_terminate(seen, length != 0).word));
}

void wr_terminate_read(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result)
{
    wr_backend *backend = (wr_backend *)aio;
    uint64_t bytes = result.bytes;

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t length = wr_arrived_length(bytes, result.at_end, aio->block_size);

        /* Counted first, so that whoever is given the page finds it in the statistics. */
        if (length != 0) {
            wr_count(aio->counters, WR_COUNT_BLOCKS_READ);
        }
        end_claim(backend, buffers[i], length);
        WR_TRACE(TerminateBufferIO, &backend->headers[buffers[i]].state, buffers[i], 0);
        bytes -= length;
    }
}

wr_status wr_check_no_claims(wr_backend *backend, const char *operation)
{
    if (backend->host_claims != 0) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "the backend holds a claim, and waiting could deadlock");
    }
    return WR_OK;
}

wr_status wr_start_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                             wr_wait_ref *ref, wr_start_result *result)
{
    const char *operation = "starting buffer IO";
    uint64_t joined = WR_NO_REF;
    wr_status status = wr_check_pinned(backend, buffer, operation);

    if (status == WR_OK && (flags & ~(WR_IO_OUTPUT | WR_IO_WAIT)) != 0) {
        status = wr_fail(&backend->error, WR_ERR_ARGUMENT, operation, "a flag is unknown");
    }
    if (status == WR_OK && (flags & WR_IO_WAIT) != 0) {
        status = wr_check_no_claims(backend, operation);
    }
    if (status == WR_OK) {
        flags |= ref != NULL ? WR_IO_JOIN : 0;
        WR_TRACE_RUN(CallStart, &buffer, 1, flags);
        const wr_outcome outcome = wr_claim(backend, buffer, flags, &joined);

        if (outcome == WR_STEP_READY) {
            wr_store32(&backend->headers[buffer].host_claimant, backend->aio.slot + 1, WR_RELAXED);
            backend->host_claims++;
            *result = WR_READY_FOR_IO;
        } else {
            *result = outcome == WR_STEP_ALREADY_DONE ? WR_ALREADY_DONE : WR_IN_PROGRESS;
        }
    }
    if (ref != NULL) {
        ref->value = joined;
    }
    return status;
}

wr_status wr_terminate_buffer_io(wr_backend *backend, wr_buffer buffer, uint32_t length)
{
    const char *operation = "terminating buffer IO";
    const wr_status status = wr_check_pinned(backend, buffer, operation);

    if (status != WR_OK) {
        return status;
    }
    wr_atomic32 *claimant = &backend->headers[buffer].host_claimant;

    if (wr_load32(claimant, WR_RELAXED) != backend->aio.slot + 1) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "the backend has no claim on the buffer");
    }
    if (length > backend->aio.block_size) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation,
                       "the length is more than a block");
    }
    wr_store32(claimant, 0, WR_RELAXED);
    backend->host_claims--;
    end_claim(backend, buffer, length);
    WR_TRACE(EndClaim, &backend->headers[buffer].state, buffer, 0);
    return WR_OK;
}
