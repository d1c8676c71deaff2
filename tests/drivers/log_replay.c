/* Replay: each reason to skip a block, the reads in flight, errors, and the pages that result. */
#include <stdlib.h>
#include <string.h>

#include "support/device.h"
#include "support/write_rig.h"

#define PAUSE_HERE (WR_NO_BLOCK - 1)

enum {
    RANDOM_RECORDS = 600
};

typedef struct {
    wr_block block;
    bool image;
} test_record;

static struct {
    const test_record *records;
    size_t count;
    size_t decoded;
    size_t position; /* of the next to be delivered */
    bool reenters;
    wr_replay *replay;
    void *memory;
} script;

static wr_next next_record(void *context, wr_replay_target *target, void *data)
{
    (void)context;
    wr_buffer buffer = WR_NO_BUFFER;
    if (script.reenters) {
        FAILS(rig.backend, wr_replay_next(script.replay, &buffer, NULL), WR_ERR_STATE);
    }
    if (script.decoded == script.count) {
        return WR_NEXT_END;
    }
    *(size_t *)data = script.decoded;
    target->block = script.records[script.decoded].block;
    target->image = script.records[script.decoded++].image;
    return target->block == PAUSE_HERE ? WR_NEXT_PAUSE : WR_NEXT_BLOCK;
}

static wr_block file_blocks(void *context, wr_file file)
{
    (void)context;
    return rig.files[file].bytes / BLOCK;
}

static void begin(const test_record *records, size_t count, wr_replay_config config)
{
    config.size = sizeof config;
    config.next_record = next_record;
    config.file_blocks = file_blocks;
    config.data_size = sizeof(size_t);
    size_t size = wr_replay_size(&config, NULL);
    script = (__typeof__(script)){.records = records, .count = count, .memory = malloc(size)};
    CHECK(script.memory != NULL);
    memset(script.memory, 0xA5, size);
    OK(wr_replay_begin(rig.backend, &config, script.memory, size, &script.replay));
}

#define BEGIN(records, ...) begin(records, COUNT_OF(records), (wr_replay_config){__VA_ARGS__})

static wr_replay_stats end(void)
{
    wr_replay_stats found = {.size = sizeof found};
    wr_replay_statistics(script.replay, &found);
    wr_replay_end(script.replay);
    free(script.memory);
    return found;
}

static uint64_t redo(uint64_t word, size_t record)
{
    return word * 31 + record + 1;
}

/* Redoes the next record, which changes its page's first word in a way that shows the order. */
static wr_status replay_one(void)
{
    wr_buffer buffer = WR_NO_BUFFER;
    void *data = NULL;
    wr_status status = wr_replay_next(script.replay, &buffer, &data);
    if (status != WR_OK) {
        EQUAL(buffer, WR_NO_BUFFER);
        return status;
    }
    EQUAL(*(size_t *)data, script.position);
    EQUAL(buffer == WR_NO_BUFFER, script.records[script.position].block == WR_NO_BLOCK);
    if (buffer != WR_NO_BUFFER) {
        uint64_t *word = wr_buffer_page(rig.backend, buffer);
        OK(wr_mark_dirty(rig.backend, buffer, 0));
        *word = redo(*word, script.position);
        OK(wr_unlock_buffer(rig.backend, buffer));
        OK(wr_unpin_buffer(rig.backend, buffer));
    }
    script.position++;
    return WR_OK;
}

static void replay_up_to(size_t position)
{
    while (script.position < position) {
        OK(replay_one());
    }
}

CASE(each_block_is_read_ahead_or_skipped_for_one_reason)
{
    static const test_record RECORDS[] = {
        {10, false},          {7, false},          {10, false}, {20, true}, {20, false},
        {WR_NO_BLOCK, false}, {FILE_BLOCKS, true}, {30, false}, {30, true}, {FILE_BLOCKS, false}};
    RIG_OPEN(.blocks = 64, .max_backends = 1);
    read_and_check(rig.backend, 0, 7);
    BEGIN(RECORDS, 0);
    script.reenters = true;
    replay_up_to(COUNT_OF(RECORDS));
    EQUAL(replay_one(), WR_END);
    wr_replay_stats found = end();
    EQUAL(found.prefetched, 2);
    EQUAL(found.skipped_present, 1);
    EQUAL(found.skipped_repeat, 2);
    EQUAL(found.skipped_image, 2);
    EQUAL(found.skipped_new, 2);
    EQUAL(stats().blocks_read, 3);
    rig_close_unsaved();
}

/* The old page is in the file alone, in the pool too, or in the pool alone. */
CASE(an_image_that_is_not_marked_leaves_the_old_page)
{
    static const test_record RECORDS[] = {{0, true}, {1, true}, {2, true}, {3, true}};
    RIG_OPEN(.blocks = 16);
    add_file(0);
    for (wr_block block = 0; block < 4; block++) {
        put_page(rig.backend, 0, block, 'o');
    }
    OK(wr_checkpoint(rig.backend, NULL));
    OK(wr_invalidate_range(rig.backend, 0, 0, 1));
    put_page(rig.backend, 0, 2, 'd');
    BEGIN(RECORDS, 0);
    for (wr_block block = 0; block < 4; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        OK(wr_replay_next(script.replay, &buffer, NULL));
        EQUAL(*(char *)wr_buffer_page(rig.backend, buffer), 0);
        *(char *)wr_buffer_page(rig.backend, buffer) = block % 2 != 0 ? 'i' : 0;
        if (block == 3) {
            OK(wr_mark_dirty(rig.backend, buffer, 0));
        }
        EQUAL(wr_unlock_buffer(rig.backend, buffer), block == 1 ? WR_ERR_STATE : WR_OK);
        OK(wr_unpin_buffer(rig.backend, buffer));
    }
    (void)end();
    OK(wr_checkpoint(rig.backend, NULL));
    for (wr_block block = 0; block < 4; block++) {
        EQUAL(first_byte(rig.backend, 0, block), "oodi"[block]);
        EQUAL(stored_byte(rig.files[0].fd, block), "oodi"[block]);
    }
    rig_close();
}

static void check_random_replay(uint64_t seed, uint32_t pool_blocks, uint32_t flags)
{
    static test_record records[RANDOM_RECORDS];
    uint64_t words[FILE_BLOCKS];
    uint64_t spread = 2 + next_random(&seed) % (FILE_BLOCKS - 2);
    RIG_OPEN(.blocks = pool_blocks, .max_backends = 1);
    reopen_file(0);
    for (wr_block block = 0; block < FILE_BLOCKS; block++) {
        file_contents(rig.files[0].seed, block * BLOCK, &words[block], sizeof words[block]);
    }
    for (size_t i = 0; i < RANDOM_RECORDS; i++) {
        records[i] = (test_record){next_random(&seed) % spread, next_random(&seed) % 8 == 0};
        words[records[i].block] = redo(records[i].image ? 0 : words[records[i].block], i);
    }
    BEGIN(records, .flags = flags, .max_look_ahead = 1 + next_random(&seed) % 100);
    replay_up_to(RANDOM_RECORDS);
    wr_replay_stats found = end();
    EQUAL(found.prefetched + found.skipped_present + found.skipped_repeat + found.skipped_image,
          flags == 0 ? RANDOM_RECORDS : 0);
    for (wr_block block = 0; block < spread; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        OK(wr_read_buffer(rig.backend, 0, block, &buffer));
        EQUAL(*(uint64_t *)wr_buffer_page(rig.backend, buffer), words[block]);
        OK(wr_unpin_buffer(rig.backend, buffer));
    }
    rig_close_unsaved();
}

CASE(pages_end_as_they_would_one_record_at_a_time)
{
    static const uint32_t POOLS[] = {1, 9, 64, 512};
    for (uint64_t seed = 0; seed < COUNT_OF(POOLS); seed++) {
        check_random_replay(seed, POOLS[seed], 0);
    }
    check_random_replay(1, 64, WR_REPLAY_NO_PREFETCH);
}

/* So many blocks share a hash chain that a lost link would show. */
SYNC_CASE(every_repeat_in_the_window_is_found)
{
    static test_record records[2 * FILE_BLOCKS];
    RIG_OPEN(.blocks = 2048, .max_backends = 1);
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        records[i] = (test_record){i % FILE_BLOCKS * (i % FILE_BLOCKS) * 7919, false};
    }
    rig.files[0].bytes = UINT64_MAX;
    BEGIN(records, .max_look_ahead = COUNT_OF(records));
    OK(replay_one());
    EQUAL(end().skipped_repeat, FILE_BLOCKS);
    rig_close_unsaved();
}

SYNC_CASE(it_keeps_the_set_number_of_reads_in_flight)
{
    static test_record records[FILE_BLOCKS / 2];
    uint32_t most = 0;
    DEVICE_OPEN(.blocks = 512, .max_backends = 1);
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        records[i] = (test_record){2 * i, false};
    }
    BEGIN(records, .max_ios = 5);
    for (wr_status status = WR_OK; status != WR_END; status = replay_one()) {
        most = held_device.count > most ? held_device.count : most;
        if (status == WR_ERR_TIMEOUT) {
            device_finish(0, DEVICE_WHOLE);
        }
    }
    EQUAL(most, 5);
    EQUAL(end().prefetched, COUNT_OF(records));
    rig_close_unsaved();
}

static int reject_block_4(void *context, wr_file file, wr_block block, void *page, uint32_t length)
{
    (void)context, (void)file, (void)page, (void)length;
    return block == 4;
}

CASE(errors_come_in_order_and_can_be_skipped)
{
    static const test_record RECORDS[] = {{2, false}, {4, false}, {4, false}, {FILE_BLOCKS, false},
                                          {6, false}, {4, true},  {4, false}};
    static const wr_status FAILURES[] = {WR_ERR_CORRUPT, WR_ERR_CORRUPT, WR_ERR_END_OF_FILE};
    rig_hooks.verify = reject_block_4;
    RIG_OPEN(.blocks = 64, .max_backends = 1);
    BEGIN(RECORDS, 0);
    replay_up_to(1);
    for (size_t i = 0; i < COUNT_OF(FAILURES); i++) {
        FAILS(rig.backend, wr_replay_skip(script.replay), WR_ERR_STATE);
        FAILS(rig.backend, replay_one(), FAILURES[i]);
        FAILS(rig.backend, replay_one(), FAILURES[i]);
        EQUAL(wr_last_error(rig.backend)->block, RECORDS[script.position++].block);
        OK(wr_replay_skip(script.replay));
    }
    replay_up_to(COUNT_OF(RECORDS));
    (void)end();
    rig_close_unsaved();
}

CASE(a_record_whose_page_is_locked_keeps_its_turn)
{
    static const test_record RECORDS[] = {{2, false}, {4, false}, {6, false}, {8, false}};
    RIG_OPEN(.blocks = 64, .max_backends = 2);
    wr_backend *reader = rig_attach();
    wr_buffer buffers[3];
    BEGIN(RECORDS, 0);
    replay_up_to(1);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        OK(wr_read_buffer(reader, 0, RECORDS[i + 1].block, &buffers[i]));
        OK(wr_lock_buffer(reader, buffers[i], WR_LOCK_SHARED));
    }
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    FAILS(rig.backend, replay_one(), WR_ERR_TIMEOUT);
    OK(wr_unlock_buffer(reader, buffers[0]));
    OK(replay_one());
    FAILS(rig.backend, replay_one(), WR_ERR_TIMEOUT);
    OK(wr_replay_skip(script.replay));
    FAILS(rig.backend, replay_one(), WR_ERR_TIMEOUT);
    (void)end();
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        EQUAL(wr_unlock_buffer(reader, buffers[i]), i == 0 ? WR_ERR_STATE : WR_OK);
        OK(wr_unpin_buffer(reader, buffers[i]));
    }
    OK(wr_backend_detach(reader));
    rig_close_unsaved();
}

CASE(nothing_is_decoded_or_read_past_a_pause)
{
    static const test_record RECORDS[] = {{2, false}, {PAUSE_HERE, false}, {4, false}};
    RIG_OPEN(.blocks = 64, .max_backends = 1);
    BEGIN(RECORDS, 0);
    replay_up_to(1);
    EQUAL(replay_one(), WR_PAUSED);
    EQUAL(replay_one(), WR_PAUSED);
    EQUAL(script.decoded, ++script.position);
    EQUAL(census().pinned, 0);
    wr_replay_resume(script.replay);
    replay_up_to(3);
    EQUAL(replay_one(), WR_END);
    EQUAL(end().prefetched, 2);
    rig_close_unsaved();
}

SYNC_CASE(bad_settings_are_refused_by_name)
{
    static const struct {
        wr_replay_config config;
        const char *named;
    } BAD[] = {{{0}, "next_record"},
               {{.next_record = next_record, .flags = 2}, "flag"},
               {{.next_record = next_record, .max_look_ahead = 65537}, "max_look_ahead"},
               {{.next_record = next_record, .data_size = 65537}, "data_size"}};
    RIG_OPEN(.blocks = 4);
    wr_replay_config config;
    wr_error error;
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        config = BAD[i].config;
        config.size = sizeof config;
        EQUAL(wr_replay_size(&config, &error), 0);
        CHECK(strstr(error.reason, BAD[i].named) != NULL);
    }
    config.data_size = 0;
    FAILS(rig.backend, wr_replay_begin(rig.backend, &config, rig.region, 1, &script.replay),
          WR_ERR_ARGUMENT);
    rig_close_unsaved();
}
