/* Every kind of IO, across the places where 32 bits of an offset or a block number would wrap. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/log_rig.h"

enum {
    SPAN = 24, /* blocks, half of them on each side of the place */
    RECORD = 3 * BLOCK
};

#define TWO_TO(bits) ((uint64_t)1 << (bits))

typedef struct {
    wr_block block;
    uint64_t offset;
} far_place;

/* The files are sparse. ext4 allows 16 TiB, so the largest blocks lie nearer than they suggest. */
static const far_place PLACES[] = {{TWO_TO(31) / BLOCK, TWO_TO(31)},
                                   {TWO_TO(32) / BLOCK, TWO_TO(32)},
                                   {TWO_TO(31), TWO_TO(33)},
                                   {TWO_TO(32), TWO_TO(40)},
                                   {TWO_TO(50), 3 * TWO_TO(32)}};

static far_place place;
static wr_block first, end;

static uint64_t offset_of(wr_block block)
{
    return place.offset + ((block - place.block) * BLOCK);
}

static int locate_far(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    CHECK(first <= block && block < end);
    extent->fd = rig.files[file].fd;
    extent->offset = offset_of(block);
    return 0;
}

static void at_each_place(uint32_t frames, void (*body)(void))
{
    rig_hooks.locate = locate_far;
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        place = PLACES[i];
        first = place.block - (SPAN / 2);
        end = first + SPAN;
        RIG_OPEN(.blocks = frames, .max_backends = 1);
        reopen_file(0);
        body();
        rig_close();
    }
}

static char byte_of(wr_block block)
{
    return (char)(1 + block - first);
}

static void put_pages(void)
{
    for (wr_block block = first; block < end; block++) {
        put_page(rig.backend, 0, block, byte_of(block));
    }
}

static uint64_t size_of_file(wr_file file)
{
    struct stat status;
    EQUAL(fstat(rig.files[file].fd, &status), 0);
    return (uint64_t)status.st_size;
}

/* Without the library, which might make the same mistake in reading as in writing. */
static void check_file(void)
{
    EQUAL(size_of_file(0), offset_of(end));
    for (wr_block block = first; block < end; block++) {
        EQUAL(stored_byte(rig.files[0].fd, offset_of(block) / BLOCK), byte_of(block));
    }
}

static void fill_file(void)
{
    char page[BLOCK];
    for (wr_block block = first; block < end; block++) {
        memset(page, byte_of(block), BLOCK);
        EQUAL(pwrite(rig.files[0].writable, page, BLOCK, (off_t)offset_of(block)), BLOCK);
    }
}

static void checkpoint(void)
{
    const wr_write_config config = {.size = sizeof config, .write_back_after = 4};
    put_pages();
    OK(wr_checkpoint(rig.backend, &config));
    check_file();
}

CASE(a_checkpoint_writes_far_pages)
{
    at_each_place(2 * SPAN, checkpoint);
}

static void evict_and_read_again(void)
{
    put_pages();
    for (wr_block block = first; block < end; block++) {
        EQUAL(first_byte(rig.backend, 0, block), byte_of(block));
    }
    OK(wr_checkpoint(rig.backend, NULL));
    AT_LEAST(stats().evictions, SPAN);
    check_file();
}

CASE(far_pages_are_evicted_and_read_again)
{
    at_each_place(4, evict_and_read_again);
}

static void write_through_a_stream(void)
{
    put_pages();
    const test_writer writer = writer_begin(rig.backend, 0);
    for (wr_block block = first; block < end; block++) {
        OK(writer_add(&writer, block));
    }
    OK(wr_write_stream_finish(writer.stream));
    writer_end(&writer);
    check_file();
}

CASE(a_write_stream_writes_far_pages)
{
    at_each_place(2 * SPAN, write_through_a_stream);
}

static wr_next next_block(void *position, wr_file *file, wr_block *block, void *data)
{
    (void)file, (void)data;
    *block = (*(wr_block *)position)++;
    return *block < end ? WR_NEXT_BLOCK : WR_NEXT_END;
}

static void check_and_unpin(wr_buffer buffer, wr_block block)
{
    EQUAL(*(char *)wr_buffer_page(rig.backend, buffer), byte_of(block));
    OK(wr_unpin_buffer(rig.backend, buffer));
}

static void read_through_a_stream(void)
{
    wr_block position = first;
    const wr_stream_config config = {
        .size = sizeof config, .next_block = next_block, .context = &position};
    const size_t size = wr_stream_size(&config, NULL);
    void *memory = malloc(size);
    wr_stream *stream = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    fill_file();
    OK(wr_stream_begin(rig.backend, &config, memory, size, &stream));
    for (wr_block block = first; block < end; block++) {
        OK(wr_stream_next(stream, &buffer, NULL));
        check_and_unpin(buffer, block);
    }
    EQUAL(wr_stream_next(stream, &buffer, NULL), WR_END);
    AT_MOST(stats().ios, SPAN / 2);
    wr_stream_end(stream);
    free(memory);
}

CASE(a_stream_merges_and_reads_far_blocks)
{
    at_each_place(8 * SPAN, read_through_a_stream);
}

static wr_next next_record(void *position, wr_replay_target *target, void *data)
{
    return next_block(position, &target->file, &target->block, data);
}

static wr_block file_blocks(void *context, wr_file file)
{
    (void)context, (void)file;
    return end;
}

static void replay_records(void)
{
    wr_block position = first;
    const wr_replay_config config = {.size = sizeof config,
                                     .next_record = next_record,
                                     .file_blocks = file_blocks,
                                     .context = &position};
    const size_t size = wr_replay_size(&config, NULL);
    void *memory = malloc(size);
    wr_replay *replay = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    fill_file();
    OK(wr_replay_begin(rig.backend, &config, memory, size, &replay));
    for (wr_block block = first; block < end; block++) {
        OK(wr_replay_next(replay, &buffer, NULL));
        OK(wr_unlock_buffer(rig.backend, buffer));
        check_and_unpin(buffer, block);
    }
    EQUAL(wr_replay_next(replay, &buffer, NULL), WR_END);
    wr_replay_end(replay);
    free(memory);
    OK(wr_checkpoint(rig.backend, NULL));
}

CASE(a_replay_reads_far_blocks)
{
    at_each_place(8 * SPAN, replay_records);
}

static void extend_and_truncate(void)
{
    wr_buffer buffer = WR_NO_BUFFER;
    /* Without fallocate, the extension must start near the file's end. */
    EQUAL(ftruncate(rig.files[0].writable, (off_t)offset_of(first)), 0);
    OK(wr_extend_file(rig.backend, 0, first, SPAN));
    EQUAL(size_of_file(0), offset_of(end));
    put_pages();
    OK(wr_truncate_file(rig.backend, 0, place.block + 1));
    EQUAL(ftruncate(rig.files[0].writable, (off_t)offset_of(place.block + 1)), 0);
    FAILS(rig.backend, wr_read_buffer(rig.backend, 0, place.block + 1, &buffer),
          WR_ERR_END_OF_FILE);
    OK(wr_checkpoint(rig.backend, NULL));
    end = place.block + 1;
    check_file();
}

CASE(a_file_is_extended_and_truncated_far_out)
{
    at_each_place(2 * SPAN, extend_and_truncate);
}

static void append_and_flush(void)
{
    _Alignas(BLOCK) uint8_t bytes[BLOCK];
    create_log((wr_log_config){.start = first * BLOCK, .buffer_size = 16 * BLOCK});
    for (wr_log_position at = first * BLOCK; at < end * BLOCK; at += RECORD) {
        EQUAL(append(rig.backend, RECORD), at + RECORD);
        OK(wr_log_flush(the_log, rig.backend, at + RECORD));
    }
    EQUAL(wr_log_durable(the_log), end * BLOCK);
    EQUAL(size_of_file(LOG_FILE), offset_of(end));
    for (wr_block block = first; block < end; block++) {
        EQUAL(pread(rig.files[LOG_FILE].fd, bytes, BLOCK, (off_t)offset_of(block)), BLOCK);
        EQUAL(bytes[0], log_byte_at(block * BLOCK));
        EQUAL(bytes[BLOCK - 1], log_byte_at((block * BLOCK) + BLOCK - 1));
    }
    OK(wr_log_destroy(the_log, rig.backend));
}

CASE(the_log_is_written_at_far_positions)
{
    at_each_place(4, append_and_flush);
}
