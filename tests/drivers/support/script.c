#include "script.h"

#include <stdlib.h>
#include <string.h>

const uint32_t STREAM_MODES[3] = {0, WR_STREAM_NO_MERGE, WR_STREAM_WAIT_ON_BUSY};

static uint64_t entry_at(const test_script *script, size_t position)
{
    CHECK(position < script->count);
    return script->entries != NULL ? script->entries[position] : position;
}

static wr_file file_of(uint64_t entry)
{
    return (wr_file)(entry >> 56);
}

static wr_block block_of(uint64_t entry)
{
    return entry - IN_FILE(file_of(entry), 0);
}

static wr_next ask(void *context, wr_file *file, wr_block *block, void *data)
{
    test_script *script = context;
    EQUAL(*file, 0);
    if (script->on_ask != NULL) {
        script->on_ask(script);
    }
    if (script->asked == script->count) {
        script->ends++;
        return WR_NEXT_END;
    }
    size_t position = script->asked++;
    uint64_t entry = entry_at(script, position);
    if (entry == PAUSE) {
        return WR_NEXT_PAUSE;
    }
    *file = file_of(entry);
    *block = block_of(entry);
    if (script->data_size > 0) {
        EQUAL((uintptr_t)data % _Alignof(max_align_t), 0);
        memset(data, (uint8_t)position, script->data_size);
    }
    return WR_NEXT_BLOCK;
}

void script_begin(test_script *script, wr_backend *backend)
{
    wr_stream_config config = {.size = sizeof config,
                               .flags = script->flags,
                               .next_block = ask,
                               .context = script,
                               .data_size = script->data_size,
                               .max_look_ahead = script->max_look_ahead,
                               .max_ios = script->max_ios,
                               .ring = script->ring};
    size_t size = wr_stream_size(&config, NULL);
    script->backend = backend;
    /* Exactly, so that AddressSanitizer sees an overrun. */
    script->memory = size <= script->room_size ? script->room : malloc(size);
    CHECK(script->memory != NULL);
    memset(script->memory, 0xA5, size);
    OK(wr_stream_begin(backend, &config, script->memory, size, &script->stream));
}

void script_end(test_script *script)
{
    wr_stream_end(script->stream);
    if (script->memory != script->room) {
        free(script->memory);
    }
}

wr_status script_next(test_script *script, wr_buffer *kept)
{
    wr_buffer buffer = WR_NO_BUFFER;
    void *data = NULL;
    wr_status status = wr_stream_next(script->stream, &buffer, script->data_size ? &data : NULL);
    if (status == WR_END) {
        EQUAL(script->position, script->count);
    }
    if (status != WR_OK) {
        return status;
    }
    while (entry_at(script, script->position) == PAUSE) {
        script->position++;
    }
    uint64_t entry = entry_at(script, script->position);
    check_page(script->backend, buffer, file_of(entry), block_of(entry));
    for (uint32_t i = 0; i < script->data_size; i++) {
        CHECK(data != NULL && ((const uint8_t *)data)[i] == (uint8_t)script->position);
    }
    script->position++;
    if (kept != NULL) {
        *kept = buffer;
    } else {
        OK(wr_unpin_buffer(script->backend, buffer));
    }
    return WR_OK;
}

void script_take(test_script *script, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        OK(script_next(script, NULL));
    }
}

void script_finish(test_script *script)
{
    while (script->position < script->count) {
        script_take(script, 1);
    }
    EQUAL(script_next(script, NULL), WR_END);
    script_end(script);
}

void script_skip(test_script *script)
{
    OK(wr_stream_skip(script->stream));
    script->position++;
}

void script_reset(test_script *script, size_t position)
{
    wr_stream_reset(script->stream);
    script->asked = position;
    script->position = position;
}
