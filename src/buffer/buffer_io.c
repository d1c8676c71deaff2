#include "buffer/buffer_io.h"

#include "core/run.h"

bool wr_wait_io(wr_backend *backend, const wr_call *call, wr_buffer buffer, bool join)
{
    wr_header *header = &backend->headers[buffer];
    uint64_t ref = WR_NO_REF;
    wr_header_word seen;
    wr_header_step step;

    wr_aio_submit_staged(&backend->aio);
    /*@
      loop invariant retries: SOUND && page_kept{LoopEntry, Here};
      loop assigns ref, seen, step, STEPPING;
    */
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
    /*@
      loop invariant retries:
          READY && undisturbed{Pre, Here} && the_aio.staged_count <= \at(the_aio.staged_count, Pre);
      loop invariant !WITH_FLAG(WITH_HANDLE) ==> the_aio.handed_out == \at(the_aio.handed_out,
            Pre) && the_aio.idle_count == \at(the_aio.idle_count, Pre) &&
          (!WITH_FLAG(WAIT) ==> the_aio.staged_count == \at(the_aio.staged_count, Pre));
      loop assigns ACQUIRING;
    */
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

/*@
  requires has_a_handle: THE_BACKEND && READY && the_aio.handed_out != \null;
  requires claimed: are_claimed(pages) && OUT(extent);
  assigns DESCRIBED, the_aio.handed_out->flushes, ALL(the_pieces, PIECES);
  ensures described: READY && moves(pages, *extent);
*/
static void describe_pages(wr_backend *backend, wr_io_subject pages, const wr_extent *extent)
{
    const wr_io_op op = pages.kind == WR_TARGET_PAGES_READ ? WR_OP_READ : WR_OP_WRITE;

    wr_aio_describe(&backend->aio, op, extent->fd, extent->offset);
    /*@
      loop invariant i <= pages.count && READY;
      loop invariant DESCRIBED.piece_count <= i && DESCRIBED.length == i * BLOCK_SIZE;
      loop invariant each_in_its_frame: i > 0 ==>
          DESCRIBED.piece_count > 0 && \let last = PIECE(DESCRIBED.piece_count - 1);
          BLOCK_SIZE <= last.iov_len <= DESCRIBED.length &&
          (char *)last.iov_base + last.iov_len == FRAME_OF(pages.targets[i - 1]) + BLOCK_SIZE;
      loop assigns i, DESCRIBED.length, DESCRIBED.piece_count, ALL(the_pieces, PIECES);
      loop variant pages.count - i;
    */
    for (uint32_t i = 0; i < pages.count; i++) {
        wr_aio_add_piece(&backend->aio, wr_page_of(backend, pages.targets[i]),
                         wr_block_size(backend));
    }
}

/*@
  requires claimed: THE_BACKEND && SOUND && are_claimed(pages) && ref != WR_NO_REF;
  assigns STEPPING, page_target;
  ensures sound: SOUND && frozen{Pre, Here};
  ensures published: \old(in_run(pages.targets, pages.count, pages.first)) ? PUBLISHED_AS(ref) :
      HOLDS_AS(Pre);
*/
static void publish_to_pages(wr_backend *backend, wr_io_subject pages, uint64_t ref)
{
    /*@
      loop invariant i <= pages.count && SOUND && frozen{Pre, Here};
      loop invariant \at(in_run(pages.targets, pages.count, pages.first), Pre) &&
          \at(page_now.tag.block, Pre) - pages.first < i ? PUBLISHED_AS(ref) : HOLDS_AS(Pre);
      loop assigns i, STEPPING, page_target;
      loop variant pages.count - i;
    */
    for (uint32_t i = 0; i < pages.count; i++) {
        wr_header *header = &backend->headers[pages.targets[i]];

        wr_header_publish_ref(&backend->aio, header, ref);
        WR_TRACE(Publish, &header->state, pages.targets[i], 0);
        /*@ ghost if (pages.targets[i] == watched_in_c) page_target = i; */
    }
}

uint64_t wr_hand_claims_to_io(wr_backend *backend, wr_io_subject pages, const wr_extent *extent)
{
    describe_pages(backend, pages, extent);
    const uint64_t ref = wr_aio_define(&backend->aio, pages);

    publish_to_pages(backend, pages, ref);
    return ref;
}
