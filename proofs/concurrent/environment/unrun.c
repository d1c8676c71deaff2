/*
 * In every harness, these stand for code that none runs: the line, the roll call and the table of
 * segments. Each may give any answer, so no harness's result rests on what they really say.
 */
#include "aio/line.h"
#include "contracts.h"

bool stub_wr_line_is_first(const wr_aio *aio, wr_place *place, const void *word)
{
    (void)aio;
    (void)word;
    CHECK(me.in_line == (place->ticket != 0), "a backend stands in one line at a time");
    me.in_line = true;
    place->ticket = 1;
    return nondet_bool();
}

bool stub_wr_line_may_reserve(const wr_aio *aio, wr_place *place, const void *word)
{
    return stub_wr_line_is_first(aio, place, word);
}

void stub_wr_line_insist(const wr_aio *aio, wr_place *place)
{
    (void)aio;
    place->insists = true;
}

bool stub_wr_line_keeps_out(const wr_aio *aio, const void *word)
{
    (void)aio;
    (void)word;
    return nondet_bool();
}

void stub_wr_line_leave(const wr_aio *aio, const wr_place *place)
{
    (void)aio;
    me.in_line &= place->ticket == 0;
}

void stub_wr_call_roll(const wr_aio *aio)
{
    (void)aio;
}

wr_segment *stub_wr_segment_of(wr_backend *self, wr_file file, wr_descriptor *descriptor,
                               wr_block block)
{
    (void)block;
    CHECK(file < FILES, "a file's number is checked before it is used");
    if (descriptor != NULL) {
        descriptor->segment = &self->files[0].rest;
    }
    return &self->files[0].rest;
}

uint32_t stub_wr_segment_number(const wr_backend *self, wr_file file, const wr_segment *segment)
{
    (void)self;
    CHECK(file < FILES && segment != NULL, "what is numbered is a segment of a file");
    return nondet_uint32();
}

void stub_wr_note_segment_written(const wr_backend *self, wr_file file, uint32_t number)
{
    (void)self;
    (void)number;
    CHECK(file < FILES, "a file's number is checked before it is used");
}

void stub_wr_note_segment_inherited(wr_backend *self, wr_file file, wr_segment *segment)
{
    (void)self;
    CHECK(file < FILES && segment != NULL, "what is inherited is a segment of a file");
}

void stub_wr_truncate_segments(wr_backend *self, wr_file file, wr_block blocks)
{
    (void)self;
    (void)file;
    (void)blocks;
}
