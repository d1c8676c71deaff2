/* For the harnesses whose code defines writes: what must be true of each page that goes out. */
#ifndef WR_PROOFS_WRITES_H
#define WR_PROOFS_WRITES_H

#include "buffer/write_confirm.h"
#include "pieces.h"

/* By buffer: two may have stood for one block, and the host need not answer the same twice. */
static wr_extent located_at[BUFFERS];
static set answered;
static set written;
static set leading;

void block_was_located(wr_io_op op, wr_file file, wr_block block, const wr_extent *extent)
{
    CHECK(op == WR_OP_WRITE, "a write's descriptor is admitted for writing");
    set meant = 0;

    for (wr_buffer buffer = 0; buffer < BUFFERS; buffer++) {
        meant |= FILE_OF(buffer) == file && BLOCK_OF(buffer) == block ? ONLY(buffer) : 0;
    }
    /* A window asks before it claims, so the pages that it has claimed keep their answers. */
    const set planned = me.claims & ~me.host_claims;

    meant = (meant & ~planned) != 0 ? meant & ~planned : meant;
    for (wr_buffer buffer = 0; buffer < BUFFERS; buffer++) {
        located_at[buffer] = HAS(meant, buffer) ? *extent : located_at[buffer];
    }
    answered |= meant;
}

void io_was_defined(wr_io_subject subject)
{
    CHECK(subject.kind == WR_TARGET_PAGES_WRITTEN, "a write is completed as one");
    for (uint32_t i = 0; i < BUFFERS; i++) {
        if (i < subject.count) {
            const wr_buffer buffer = subject.targets[i];

            CHECK(FILE_OF(buffer) == subject.file && BLOCK_OF(buffer) == subject.first + i,
                  "each page is written to its own block");
            CHECK(is_durable(shared.position[buffer]), "no page is written before its log");
            CHECK(!IS_SPOILT(shared.state[buffer]), "no spoilt page is written");
            CHECK(backend.hooks.before_write == NULL || HAS(hooked.prepared, buffer),
                  "the write hook has seen each page that is written");
            hooked.prepared &= ~ONLY(buffer);
            written |= ONLY(buffer);
        }
    }
    leading |= ONLY(subject.targets[0]);
    CHECK(HAS(answered, subject.targets[0]), "each write is located afresh");
    answered &= ~ONLY(subject.targets[0]);
    check_pieces(subject, WR_OP_WRITE, located_at[subject.targets[0]]);
}

#endif
