#include "buffer/page_table.h"

/* A walk without the lock can be led from chain to chain by buffers that move. */
enum {
    LONGEST_GLANCE = 16
};

wr_buffer wr_table_glance(const wr_backend *backend, const wr_atomic32 *bucket, wr_tag tag)
{
    wr_buffer buffer = wr_chain_first(bucket);

    /*@
      loop invariant i <= LONGEST_GLANCE && BUFFER_OR_NONE(buffer) && SOUND && looked{Pre, Here};
      loop invariant CALLS(wr_chain_next) == i && buffer == WALKED_TO;
      loop assigns i, buffer, page_now;
      loop variant LONGEST_GLANCE - i;
    */
    for (uint32_t i = 0; i < LONGEST_GLANCE && buffer != WR_NO_BUFFER; i++) {
        if (wr_header_has_tag(&backend->headers[buffer], tag)) {
            return buffer;
        }
        buffer = wr_chain_next(&backend->headers[buffer]);
    }
    return WR_NO_BUFFER;
}

static void set_chain_first(wr_atomic32 *bucket, wr_buffer buffer)
{
    wr_store32_as(leaf, bucket, (buffer + 1) | WR_LEAF_LOCKED, WR_RELAXED);
}

static void set_chain_next(wr_header *header, wr_buffer buffer)
{
    wr_store32_as(link, &header->next, buffer + 1, WR_RELAXED);
}

void wr_table_link(wr_backend *backend, wr_atomic32 *bucket, wr_buffer buffer, wr_tag tag)
{
    wr_header *header = &backend->headers[buffer];

    /* Its fence also pairs with wr_header_holds. */
    wr_header_raise_version(header);
    wr_store64_as(block, &header->block, tag.block, WR_RELAXED);
    wr_store32_as(file, &header->file, tag.file, WR_RELAXED);
    wr_store64_as(epoch, &header->epoch, tag.epoch, WR_RELAXED);
    set_chain_next(header, wr_chain_first(bucket));
    set_chain_first(bucket, buffer);
}

bool wr_table_unlink(wr_backend *backend, const wr_call *call, wr_buffer buffer)
{
    wr_header *headers = backend->headers;
    wr_atomic32 *bucket = wr_bucket_of(backend, wr_header_tag(&headers[buffer]));

    if (!wr_leaf_lock(&backend->aio, call, bucket)) {
        return false;
    }
    const wr_buffer after = wr_chain_next(&headers[buffer]);
    wr_buffer before = wr_chain_first(bucket);

    if (before == buffer) {
        set_chain_first(bucket, after);
    } else {
        /*@
          loop invariant walks: BUFFER_OR_NONE(before);
          loop invariant before == ANSWER(wr_chain_first) || before == ANSWER(wr_chain_next);
          loop assigns before;
        */
        while (before != WR_NO_BUFFER && wr_chain_next(&headers[before]) != buffer) {
            before = wr_chain_next(&headers[before]);
        }
        if (before != WR_NO_BUFFER) {
            set_chain_next(&headers[before], after);
        }
    }
    wr_leaf_unlock(bucket);
    return true;
}
