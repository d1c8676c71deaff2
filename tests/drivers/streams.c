/* Read streams: what they deliver, how far they look ahead, and how they are steered. */
#include <stdlib.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

CASE(a_scan_is_read_once_in_combined_ios)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        RIG_OPEN(.blocks = 1024, .combine = 16);
        for (int pass = 0; pass < 2; pass++) {
            test_script script = {.count = FILE_BLOCKS, .flags = STREAM_MODES[mode]};
            script_begin(&script, rig.backend);
            EQUAL(script.asked, 0);
            script_take(&script, FILE_BLOCKS);
            EQUAL(script_next(&script, NULL), WR_END);
            script_finish(&script);
            EQUAL(script.ends, 1);
        }
        CHECK(stats().reads == FILE_BLOCKS && stats().hits == FILE_BLOCKS);
        AT_LEAST(stats().ios, FILE_BLOCKS / 16);
        AT_MOST(stats().ios, FILE_BLOCKS / 8);
        rig_close();
    }
}

CASE(an_empty_stream_ends_at_once)
{
    RIG_OPEN(.blocks = 1);
    test_script script = {.count = 0};
    script_begin(&script, rig.backend);
    script_finish(&script);
    EQUAL(stats().ios, 0);
    rig_close();
}

static wr_stats stream_overlapping_runs(uint32_t flags)
{
    uint64_t entries[4 * (FILE_BLOCKS - 3)];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = (i / 4) + (i % 4);
    }
    RIG_OPEN(.blocks = 4096, .max_backends = 1);
    test_script script = {.entries = entries, .count = COUNT_OF(entries), .flags = flags};
    script_begin(&script, rig.backend);
    script_finish(&script);
    wr_stats totals = stats();
    CHECK(totals.reads == FILE_BLOCKS && totals.blocks_read == FILE_BLOCKS);
    EQUAL(totals.hits + totals.joins + totals.reads, COUNT_OF(entries));
    rig_close();
    return totals;
}

CASE(only_merging_combines_across_repeats)
{
    AT_MOST(stream_overlapping_runs(0).ios, FILE_BLOCKS / 5);
    AT_LEAST(stream_overlapping_runs(WR_STREAM_NO_MERGE).ios, FILE_BLOCKS - 3);
    AT_LEAST(stream_overlapping_runs(WR_STREAM_WAIT_ON_BUSY).ios, FILE_BLOCKS - 3);
}

CASE(user_data_follows_its_block_across_files_and_repeats)
{
    uint64_t random = 1;
    uint64_t entries[300];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = IN_FILE(next_random(&random) % 3, next_random(&random) % 20);
    }
    const uint32_t sizes[] = {1, 24, 1000};
    for (size_t i = 0; i < COUNT_OF(sizes) * COUNT_OF(STREAM_MODES); i++) {
        RIG_OPEN(.blocks = 40);
        file_create(&rig.files[1], 20 * BLOCK, 2);
        file_create(&rig.files[2], (19 * BLOCK) + 1, 3);
        test_script script = {.entries = entries,
                              .count = COUNT_OF(entries),
                              .flags = STREAM_MODES[i % 3],
                              .data_size = sizes[i / 3],
                              .max_look_ahead = 1 + (5 * i)};
        script_begin(&script, rig.backend);
        script_finish(&script);
        rig_close();
    }
}

CASE(neighbouring_numbers_in_different_files_are_not_combined)
{
    uint64_t entries[100];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = IN_FILE(i % 2, i);
    }
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        RIG_OPEN(.blocks = 1024);
        file_create(&rig.files[1], 100 * BLOCK, 2);
        test_script script = {
            .entries = entries, .count = COUNT_OF(entries), .flags = STREAM_MODES[mode]};
        script_begin(&script, rig.backend);
        script_finish(&script);
        EQUAL(stats().ios, 100);
        rig_close();
    }
}

CASE(look_ahead_stays_within_its_limit)
{
    const uint32_t limits[] = {1, 2, 7, 32};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        RIG_OPEN(.blocks = 1024, .depth = 2, .combine = 4);
        test_script script = {.count = FILE_BLOCKS, .max_look_ahead = limits[i]};
        script_begin(&script, rig.backend);
        while (script.position < script.count) {
            script_take(&script, 1);
            wr_census counts = census();
            AT_MOST(counts.pinned, limits[i]);
            AT_MOST(counts.busy_handles, 2);
        }
        script_finish(&script);
        rig_close();
    }
}

CASE(a_stream_that_stops_after_one_block_has_not_read_far)
{
    RIG_OPEN(.blocks = 1024);
    test_script script = {.count = FILE_BLOCKS};
    script_begin(&script, rig.backend);
    script_take(&script, 1);
    script_end(&script);
    OK(wr_release_file(rig.backend, 0));
    AT_MOST(stats().blocks_read, 8);
    rig_close();
}

CASE(a_stream_may_end_anywhere)
{
    RIG_OPEN(.blocks = 256);
    for (size_t taken = 0; taken < 60; taken += 3) {
        test_script script = {.count = FILE_BLOCKS, .flags = STREAM_MODES[taken / 3 % 3]};
        script_begin(&script, rig.backend);
        script_take(&script, taken);
        script_end(&script);
        OK(wr_invalidate_file(rig.backend, 0));
    }
    rig_close();
}

CASE(a_pause_holds_until_resumed)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        RIG_OPEN(.blocks = 64);
        test_script script = {ENTRIES(PAUSE, 0, 1, 2, 3, PAUSE, PAUSE, 4, 5),
                              .flags = STREAM_MODES[mode], .data_size = 8};
        script_begin(&script, rig.backend);
        wr_stream_resume(script.stream); /* not paused: nothing happens */
        EQUAL(script_next(&script, NULL), WR_PAUSED);
        wr_stream_resume(script.stream);
        script_take(&script, 4);
        for (size_t asked = 6; asked <= 7; asked++) {
            EQUAL(script_next(&script, NULL), WR_PAUSED);
            EQUAL(script_next(&script, NULL), WR_PAUSED);
            EQUAL(script.asked, asked);
            wr_stream_resume(script.stream);
        }
        script_take(&script, 2);
        EQUAL(script_next(&script, NULL), WR_END);
        wr_stream_resume(script.stream); /* an end is not a pause */
        script_finish(&script);
        EQUAL(script.ends, 1);
        rig_close();
    }
}

CASE(a_resumed_stream_looks_as_far_ahead_as_before)
{
    uint64_t entries[FILE_BLOCKS];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = i == 100 ? PAUSE : i;
    }
    RIG_OPEN(.blocks = 1024);
    test_script script = {.entries = entries, .count = COUNT_OF(entries)};
    script_begin(&script, rig.backend);
    script_take(&script, 100);
    EQUAL(script_next(&script, NULL), WR_PAUSED);
    wr_stream_resume(script.stream);
    script_take(&script, 1);
    AT_LEAST(script.asked - script.position, 15);
    script_finish(&script);
    rig_close();
}

CASE(a_reset_drops_the_look_ahead_and_undoes_an_end_or_a_pause)
{
    RIG_OPEN(.blocks = 1024);
    test_script scan = {.count = FILE_BLOCKS, .data_size = 2};
    script_begin(&scan, rig.backend);
    script_take(&scan, 40);
    script_reset(&scan, 190);
    OK(wr_release_file(rig.backend, 0));
    EQUAL(census().pinned, 0);
    script_take(&scan, 10);
    EQUAL(script_next(&scan, NULL), WR_END);
    script_reset(&scan, 30);
    script_finish(&scan);

    test_script pausing = {ENTRIES(PAUSE, 1, 2)};
    script_begin(&pausing, rig.backend);
    EQUAL(script_next(&pausing, NULL), WR_PAUSED);
    script_reset(&pausing, 1);
    script_finish(&pausing);
    rig_close();
}

CASE(a_reset_after_invalidation_delivers_the_new_contents)
{
    RIG_OPEN(.blocks = 1024);
    test_script script = {.count = FILE_BLOCKS};
    script_begin(&script, rig.backend);
    script_take(&script, 40);
    file_rewrite(&rig.files[0], rig.files[0].bytes, 2);
    OK(wr_invalidate_file(rig.backend, 0));
    script_reset(&script, 40);
    script_finish(&script);
    rig_close();
}

/* Streams blocks of file 0 until one of file 1, which has stalled, is being read ahead. */
static void run_up_to_a_stalled_read(test_script *script, uint64_t *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        entries[i] = i + 1 < count ? i : IN_FILE(1, 0);
    }
    file_create(&rig.files[1], BLOCK, 2);
    file_stall(&rig.files[1]);
    *script = (test_script){.entries = entries, .count = count};
    script_begin(script, rig.backend);
    script_take(script, count - 1);
    EQUAL(census().in_progress, 1);
}

ASYNC_CASE(neither_a_reset_nor_an_end_waits_for_io)
{
    for (int reset = 0; reset < 2; reset++) {
        RIG_OPEN(.blocks = 1024);
        uint64_t entries[50];
        test_script script;
        run_up_to_a_stalled_read(&script, entries, COUNT_OF(entries));
        if (reset) {
            script_reset(&script, 0);
        }
        script_end(&script);
        CHECK(census().pinned == 1 && census().busy_handles == 1);
        file_feed(&rig.files[1], 0, BLOCK);
        read_and_check(rig.backend, 1, 0);
        rig_close();
    }
}

static void stream_the_file(wr_backend *backend, uint64_t flags)
{
    test_script script = {.count = FILE_BLOCKS, .flags = (uint32_t)flags};
    script_begin(&script, backend);
    script_finish(&script);
}

ASYNC_CASE(a_stream_looks_past_a_busy_buffer_unless_told_to_wait)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        RIG_OPEN(.blocks = 1024);
        file_stall(&rig.files[0]);
        wr_read stalled = start_read(rig.backend, 100, 1);
        file_mend(&rig.files[0]);
        test_task streamer;
        task_start_blocked(&streamer, stream_the_file, STREAM_MODES[mode]);
        wr_buffer beyond = pin(rig.backend, 101);
        wr_wait_ref ref = {0};
        while (STREAM_MODES[mode] != WR_STREAM_WAIT_ON_BUSY && stats().reads < 100) {
            nap();
        }
        wr_start_result result = WR_IN_PROGRESS;
        OK(wr_start_buffer_io(rig.backend, beyond, 0, &ref, &result));
        EQUAL(result == WR_READY_FOR_IO, STREAM_MODES[mode] == WR_STREAM_WAIT_ON_BUSY);
        CHECK(result != WR_READY_FOR_IO || wr_terminate_buffer_io(rig.backend, beyond, 0) == WR_OK);
        OK(wr_unpin_buffer(rig.backend, beyond));
        file_feed(&rig.files[0], 100 * BLOCK, BLOCK);
        task_join(&streamer);
        finish_read(rig.backend, &stalled);
        rig_close();
    }
}

/* As an index scan reads index pages to find the next heap block. */
static void use_the_backend(test_script *script)
{
    read_and_check(script->backend, 0, (script->asked * 7) % FILE_BLOCKS);
    OK(wr_begin_batch(script->backend));
    OK(wr_end_batch(script->backend));
}

static test_script inner;

static void use_another_stream(test_script *script)
{
    if (script->asked < inner.count) {
        script_take(&inner, 1);
    }
}

static void use_the_same_stream(test_script *script)
{
    wr_buffer buffer = WR_NO_BUFFER;
    FAILS(script->backend, wr_stream_next(script->stream, &buffer, NULL), WR_ERR_STATE);
}

CASE(the_callback_may_use_the_backend_but_not_its_own_stream)
{
    void (*const callbacks[])(test_script *) = {use_the_backend, use_another_stream,
                                                use_the_same_stream};
    for (size_t i = 0; i < COUNT_OF(callbacks) * COUNT_OF(STREAM_MODES); i++) {
        RIG_OPEN(.blocks = 128, .depth = 2);
        inner = (test_script){.count = 50};
        script_begin(&inner, rig.backend);
        test_script script = {
            .count = 80, .flags = STREAM_MODES[i % 3], .on_ask = callbacks[i / 3]};
        script_begin(&script, rig.backend);
        script_finish(&script);
        script_finish(&inner);
        rig_close();
    }
}

static wr_read staged;

static void find_nothing_staged(test_script *script)
{
    (void)script;
    wr_backend *observer = rig_attach();
    OK(wr_wait_on_ref(observer, staged.ref)); /* would hang if it were still staged */
    OK(wr_backend_detach(observer));
}

CASE(a_stream_inside_a_batch_submits_before_its_callback)
{
    RIG_OPEN(.blocks = 256);
    test_script script = {.count = 20, .on_ask = find_nothing_staged};
    script_begin(&script, rig.backend);
    OK(wr_begin_batch(rig.backend));
    staged = start_read(rig.backend, 100, 1);
    script_finish(&script);
    OK(wr_end_batch(rig.backend));
    finish_read(rig.backend, &staged);
    rig_close();
}

static wr_buffer claimed_in_callback;

static void claim_first_block(test_script *script)
{
    if (claimed_in_callback == WR_NO_BUFFER) {
        claimed_in_callback = claim(script->backend, 0);
    }
}

CASE(a_claim_kept_by_the_callback_is_an_error_and_no_hang)
{
    for (size_t i = 0; i < COUNT_OF(STREAM_MODES); i++) {
        RIG_OPEN(.blocks = 64);
        test_script script = {.count = 5, .flags = STREAM_MODES[i], .on_ask = claim_first_block};
        claimed_in_callback = WR_NO_BUFFER;
        script_begin(&script, rig.backend);
        FAILS(rig.backend, script_next(&script, NULL), WR_ERR_STATE);
        fill_claim(rig.backend, claimed_in_callback, 0);
        script_finish(&script);
        rig_close();
    }
}

CASE(idle_streams_of_backends_that_attach_in_turn_leave_half_the_pool)
{
    test_script scripts[4];
    RIG_OPEN(.blocks = 64, .max_backends = COUNT_OF(scripts));
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        scripts[i] = (test_script){.count = FILE_BLOCKS};
        script_begin(&scripts[i], i == 0 ? rig.backend : rig_attach());
        script_reset(&scripts[i], 40 * i);
        script_take(&scripts[i], 20);
        AT_MOST(census().pinned, 32);
    }
    AT_LEAST(census().pinned, 16);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        script_end(&scripts[i]);
        if (i > 0) {
            OK(wr_backend_detach(scripts[i].backend));
        }
    }
    rig_close();
}

CASE(more_streams_than_buffers_all_finish)
{
    for (uint32_t blocks = 1; blocks <= 9; blocks += 4) {
        RIG_OPEN(.blocks = blocks);
        test_script scripts[6];
        for (size_t i = 0; i < COUNT_OF(scripts); i++) {
            scripts[i] = (test_script){.count = 30 * (i + 1), .flags = STREAM_MODES[i % 3]};
            script_begin(&scripts[i], rig.backend);
            script_reset(&scripts[i], 30 * i);
        }
        for (size_t left = 30 * COUNT_OF(scripts); left > 0;) {
            size_t before = left;
            for (size_t i = 0; i < COUNT_OF(scripts); i++) {
                wr_status status = script_next(&scripts[i], NULL);
                CHECK(status == WR_OK || status == WR_END || status == WR_ERR_POOL_FULL);
                left -= status == WR_OK ? 1 : 0;
            }
            CHECK(left < before);
        }
        for (size_t i = 0; i < COUNT_OF(scripts); i++) {
            script_finish(&scripts[i]);
        }
        rig_close();
    }
}

static wr_next only_the_preset_file(void *context, wr_file *file, wr_block *block, void *data)
{
    (void)data;
    EQUAL(*file, 1);
    *block = (*(wr_block *)context)++;
    return *block < 3 ? WR_NEXT_BLOCK : WR_NEXT_END;
}

CASE(a_streams_settings_and_memory_are_checked)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    wr_block next = 0;
    const wr_stream_config good = {
        .size = sizeof good, .next_block = only_the_preset_file, .context = &next, .file = 1};
    size_t size = wr_stream_size(&good, NULL);
    char *memory = malloc(size + 1);
    wr_stream *stream = NULL;
    wr_stream_config bad[] = {good, good, good, good, good, good};
    bad[5].max_ios = WR_MAX_DEPTH + 1;
    bad[0].size = 0;
    bad[1].flags = 0x80;
    bad[2].next_block = NULL;
    bad[3].data_size = WR_MAX_DATA_SIZE + 1;
    bad[4].max_look_ahead = WR_MAX_LOOK_AHEAD + 1;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        wr_error error = {0};
        EQUAL(wr_stream_size(&bad[i], &error), 0);
        CHECK(error.status == WR_ERR_ARGUMENT && is_explained(&error));
        FAILS(backend, wr_stream_begin(backend, &bad[i], memory, size, &stream), WR_ERR_ARGUMENT);
    }
    FAILS(backend, wr_stream_begin(backend, &good, memory, size - 1, &stream), WR_ERR_ARGUMENT);
    FAILS(backend, wr_stream_begin(backend, &good, memory + 1, size, &stream), WR_ERR_ARGUMENT);
    FAILS(backend, wr_stream_begin(backend, &good, NULL, size, &stream), WR_ERR_ARGUMENT);

    wr_stream_config other = good;
    other.max_ios = 129; /* only the backend knows that this is too many */
    FAILS(backend, wr_stream_begin(backend, &other, memory, size, &stream), WR_ERR_ARGUMENT);
    other.max_look_ahead = 1024;
    EQUAL(wr_stream_size(&other, NULL), size);
    other.max_look_ahead = WR_MAX_LOOK_AHEAD;
    other.data_size = WR_MAX_DATA_SIZE;
    CHECK(is_enough_or_refused(wr_stream_size(&other, NULL),
                               (uint64_t)WR_MAX_LOOK_AHEAD * WR_MAX_DATA_SIZE));
    other.size = offsetof(wr_stream_config, data_size);
    EQUAL(wr_stream_size(&other, NULL), 0);
    file_create(&rig.files[1], 3 * BLOCK, 2);
    OK(wr_stream_begin(backend, &good, memory, size, &stream));
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_stream_next(stream, &buffer, NULL));
    wr_stream_end(stream);
    free(memory);
    check_page(backend, buffer, 1, 0); /* the pin is the caller's, and outlives the stream */
    OK(wr_unpin_buffer(backend, buffer));
    rig_close();
}
