#include "buffer/buffer_io.h"

#include "core/run.h"

bool wr_wait_io(wr_backend *backend, const wr_call *call, wr_buffer buffer, bool join)
{
    wr_header *header = &backend->headers[buffer];
    uint64_t ref = WR_NO_REF;
    wr_header_word seen;
    wr_header_step step;

    wr_aio_submit_staged(&backend->aio);
    do {
        seen = wr_header_load_with_ref(header, &ref);
        step = wr_header_await(seen);
    } while (!wr_header_commit(&backend->aio, header, seen, step.word));
    WR_TRACE(WaitIO, &header->state, buffer, 0);

    if (step.outcome == WR_STEP_SLEEP) {
        return wr_aio_sleep(&backend->aio, call, &header->state, wr_pack_header(step.word),
                            WR_COUNT_IO_WAIT_NS);
    }
    return step.outcome != WR_STEP_JOINED || join ||
           wr_aio_wait(&backend->aio, call, ref) != WR_STEP_ABANDONED;
}

wr_outcome wr_claim(wr_backend *backend, const wr_call *call, wr_buffer buffer, uint32_t flags,
                    uint64_t *ref)
{
    wr_header *header = &backend->headers[buffer];
    const bool join = (flags & WR_IO_JOIN) != 0;

    *ref = WR_NO_REF;
    for (;;) {
        uint64_t published = WR_NO_REF;
        const wr_header_word seen = wr_header_load_with_ref(header, &published);
        const wr_header_step step =
            wr_header_start_io(seen, (flags & WR_IO_OUTPUT) != 0, (flags & WR_IO_WAIT) != 0, join);
        const bool ready = step.outcome == WR_STEP_READY;
        const bool lacks_handle =
            ready && (flags & WR_IO_WITH_HANDLE) != 0 && backend->aio.handed_out == NULL;

        if (ready && (flags & WR_IO_LOOK_ONLY) != 0) {
            return WR_STEP_REFUSED;
        }
        if (!lacks_handle && !wr_header_commit(&backend->aio, header, seen, step.word)) {
            continue;
        }
        WR_TRACE_IF((flags & WR_IO_LATER_BLOCK) == 0, StartBufferIO, &header->state, buffer, 0);
        WR_TRACE_IF((flags & WR_IO_LATER_BLOCK) != 0, ClaimNext, &header->state, buffer, 0);
        if (!lacks_handle && step.outcome != WR_STEP_MUST_WAIT) {
            *ref = wr_joined_ref(step.outcome, published);
            return step.outcome;
        }
        if (lacks_handle ? !wr_aio_acquire(&backend->aio, call)
                         : !wr_wait_io(backend, call, buffer, join)) {
            return WR_STEP_ABANDONED;
        }
    }
}

uint64_t wr_hand_claims_to_io(wr_backend *backend, wr_io_subject pages, const wr_extent *extent)
{
    wr_aio *aio = &backend->aio;
    const bool reading = pages.kind == WR_TARGET_PAGES_READ;

    wr_aio_describe(aio, reading ? WR_OP_READ : WR_OP_WRITE, extent->fd, extent->offset);
    for (uint32_t i = 0; i < pages.count; i++) {
        wr_aio_add_piece(aio, wr_page_of(backend, pages.targets[i]), aio->pool.block_size);
    }
    const uint64_t ref = wr_aio_define(aio, pages);

    for (uint32_t i = 0; i < pages.count; i++) {
        wr_header *header = &backend->headers[pages.targets[i]];

        wr_header_publish_ref(aio, header, ref);
        WR_TRACE(Publish, &header->state, pages.targets[i], 0);
    }
    return ref;
}
