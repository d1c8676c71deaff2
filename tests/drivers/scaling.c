/* A call costs what its own work costs, and still does all of it. Work is counted, not timed. */
#include <stdlib.h>

#include "support/device.h"
#include "support/gate.h"
#include "support/script.h"
#include "support/segment_store.h"

/* ---- Large pools ---------------------------------------------------------------------------- */

enum {
    LARGE = 16384 + 4096 + 37
};

/* Every frame is used, and those of a pattern with runs, gaps and both ends are dirty. */
SYNC_CASE(a_checkpoint_finds_every_dirty_page_of_a_large_pool)
{
    static wr_buffer buffers[LARGE];
    open_store(LARGE, (LARGE / SEGMENT) + 1);
    for (wr_block block = 0; block < LARGE; block++) {
        buffers[block] = pin(rig.backend, block);
    }
    OK(wr_release_all(rig.backend));
    uint64_t seed = 1;
    for (uint64_t round = 0, odds = 2; round < 4; round++, odds *= 16) {
        uint64_t dirtied = 0;
        const uint64_t before = stats().blocks_written;
        for (wr_block block = 0; block < LARGE; block++) {
            const wr_buffer frame = buffers[block];
            if (frame == LARGE - 1 || frame % 4096 == (4095 + round) % 4096 ||
                next_random(&seed) % (16 * odds) == 0) {
                dirty_block(rig.backend, block);
                dirtied++;
            }
        }
        checkpoint_covers_every_write(rig.backend);
        EQUAL(stats().blocks_written - before, dirtied);
    }
    close_store();
}

static bool is_present(wr_file file, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_status status = wr_pin_if_present(rig.backend, file, block, &buffer);
    CHECK(status == WR_ABSENT || wr_unpin_buffer(rig.backend, buffer) == WR_OK);
    return status == WR_OK;
}

/* Narrow files are looked up block by block, and wide ones by visiting the pool. */
SYNC_CASE(truncating_and_forgetting_in_a_large_pool_discard_all_they_must_and_no_more)
{
    const wr_block ends[] = {9, 100, 1200, 5000, FAR * SEGMENT};
    open_store(LARGE, 5);
    wr_backend *other = rig_attach();
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        dirty_block(other, 4);
        dirty_block(other, 5);
        dirty_block(other, ends[i] - 1);
        OK(wr_unpin_buffer(other, pin_valid(other, 6)));
        OK(wr_unpin_buffer(other, pin_valid(other, ends[i])));
        OK(wr_truncate_file(rig.backend, 0, 5));
        EQUAL(census().dirty, 1);
        CHECK(is_present(0, 4) && !is_present(0, 5) && !is_present(0, 6));
        CHECK(!is_present(0, ends[i] - 1) && !is_present(0, ends[i]));
        dirty_block(other, ends[i]);
        OK(wr_forget_file(rig.backend, 0));
        EQUAL(census().dirty, 0);
        CHECK(!is_present(0, 4) && !is_present(0, ends[i]));
    }
    OK(wr_backend_detach(other));
    close_store();
}

static void forget_task(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
}

static void forgetting_waits_for_the_device(void)
{
    test_task forgetter;
    EQUAL(held_device.count, 1);
    task_start_blocked(&forgetter, forget_task, 0);
    device_finish_all();
    task_join(&forgetter);
}

SYNC_CASE(truncating_and_forgetting_in_a_large_pool_wait_for_all_they_must)
{
    WRITE_DEVICE_OPEN(.blocks = LARGE);
    load(rig.backend, 30, 1);
    start_writes(rig.backend, 30, 1);
    FAILS(rig.backend, wr_truncate_file(rig.backend, 0, 30), WR_ERR_TIMEOUT);
    OK(wr_truncate_file(rig.backend, 0, 31));
    forgetting_waits_for_the_device();

    /* A read is still IO on the file when its page can no longer be looked up. */
    for (int way = 0; way < 4; way++) {
        const wr_block block = 40;
        EQUAL(wr_prefetch_blocks(rig.backend, 0, &block, 1), 1);
        OK(way == 1 ? wr_invalidate_file(rig.backend, 0) : WR_OK);
        OK(way == 2 ? wr_invalidate_range(rig.backend, 0, block, 1) : WR_OK);
        OK(way == 3 ? wr_truncate_file(rig.backend, 0, 0) : WR_OK);
        forgetting_waits_for_the_device();
    }
    rig_close();
}

/* ---- Past invalidations --------------------------------------------------------------------- */

enum {
    FEW = 8
};

SYNC_CASE(a_block_that_is_read_and_outdated_over_and_over_takes_few_frames)
{
    open_store(1024, 1);
    for (int round = 0; round < 400; round++) {
        read_segment(0);
        OK(round < 200 ? wr_invalidate_range(rig.backend, 0, 0, 1)
                       : wr_truncate_file(rig.backend, 0, 0));
    }
    EQUAL(stats().blocks_read, 400);
    AT_MOST(census().valid, FEW);
    close_store();
}

SYNC_CASE(an_outdated_page_stays_while_it_is_pinned_and_goes_afterwards)
{
    RIG_OPEN(.blocks = 256);
    for (uint64_t seed = 2; seed < 40; seed++) {
        const test_file before = rig.files[0];
        const wr_buffer old = pin_valid(rig.backend, 0);
        file_rewrite(&rig.files[0], BLOCK, seed);
        OK(wr_invalidate_range(rig.backend, 0, 0, 1));
        read_and_check(rig.backend, 0, 0);
        check_page_of(rig.backend, old, &before, 0);
        OK(wr_unpin_buffer(rig.backend, old));
    }
    AT_MOST(census().valid, FEW);
    rig_close();
}

/* ---- Slots that nobody uses ----------------------------------------------------------------- */

static void take_from_the_device(test_script *script)
{
    wr_status status = WR_OK;
    while ((status = script_next(script, NULL)) == WR_ERR_TIMEOUT) {
        device_finish(0, DEVICE_WHOLE);
    }
    OK(status);
}

static uint64_t deepest_look_ahead(void)
{
    test_script script = {.count = FILE_BLOCKS};
    uint64_t deepest = 0;
    OK(wr_invalidate_file(rig.backend, 0));
    script_begin(&script, rig.backend);
    while (script.position < script.count) {
        take_from_the_device(&script);
        deepest =
            script.asked - script.position > deepest ? script.asked - script.position : deepest;
    }
    script_end(&script);
    return deepest;
}

SYNC_CASE(look_ahead_is_as_deep_with_a_thousand_slots_as_with_eight)
{
    const uint32_t slots[] = {8, WR_MAX_BACKENDS};
    uint64_t depths[COUNT_OF(slots)];
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        DEVICE_OPEN(.blocks = 128, .max_backends = slots[i], .depth = 8, .combine = 8);
        depths[i] = deepest_look_ahead();
        AT_LEAST(depths[i], 24);
        EQUAL(depths[i], depths[0]);
        rig_close();
    }
}

SYNC_CASE(look_ahead_leaves_room_for_as_many_backends_again)
{
    const uint32_t slots[] = {2, 4, 64};
    uint64_t depths[COUNT_OF(slots)];
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        DEVICE_OPEN(.blocks = 128, .max_backends = slots[i], .depth = 16, .combine = 8);
        wr_backend *other = rig_attach();
        depths[i] = deepest_look_ahead();
        OK(wr_backend_detach(other));
        rig_close();
    }
    CHECK(depths[1] < depths[0]);
    EQUAL(depths[2], depths[1]);
}

enum {
    IDLERS = 12,
    SCAN = 100,
    SHARED_FRAMES = 96
};

/* Each comes when those before it have already taken what they could. */
SYNC_CASE(idle_streams_pin_at_most_half_of_the_pool)
{
    static uint64_t entries[IDLERS][SCAN];
    test_script scripts[IDLERS];
    DEVICE_OPEN(.blocks = SHARED_FRAMES, .block_size = SMALL_BLOCK, .max_backends = 64, .depth = 8);
    file_rewrite(&rig.files[0], (uint64_t)IDLERS * SCAN * SMALL_BLOCK, 1);
    for (size_t i = 0; i < IDLERS; i++) {
        for (size_t j = 0; j < SCAN; j++) {
            entries[i][j] = ((IDLERS - 1 - i) * SCAN) + j;
        }
        scripts[i] = (test_script){.entries = entries[i], .count = SCAN};
        script_begin(&scripts[i], rig_attach());
        wr_set_deadline(scripts[i].backend, WR_NEVER_WAIT);
        while (scripts[i].position < SCAN / 3) {
            take_from_the_device(&scripts[i]);
        }
        device_finish_all();
        AT_MOST(census().pinned, SHARED_FRAMES / 2);
    }
    for (size_t i = 0; i < IDLERS; i++) {
        script_end(&scripts[i]);
        OK(wr_backend_detach(scripts[i].backend));
    }
    rig_close();
}

SYNC_CASE(a_stream_gives_its_share_back_however_it_ends)
{
    DEVICE_OPEN(.blocks = SHARED_FRAMES, .max_backends = 2, .depth = 8);
    const uint64_t before = deepest_look_ahead();
    for (int round = 0; round < 6; round++) {
        test_script script = {.count = SCAN};
        OK(wr_invalidate_file(rig.backend, 0));
        script_begin(&script, rig_attach());
        wr_set_deadline(script.backend, WR_NEVER_WAIT);
        while (script.position < SCAN / 2) {
            take_from_the_device(&script);
        }
        device_finish_all();
        if (round % 2 == 0) {
            script_end(&script);
        } else {
            OK(wr_release_all(script.backend));
            free(script.memory);
        }
        OK(wr_backend_detach(script.backend));
    }
    EQUAL(deepest_look_ahead(), before);
    rig_close();
}

/* Early backends have large shares, which together would leave nothing for the last. */
SYNC_CASE(a_stream_that_has_run_out_gives_its_share_back_before_it_is_ended)
{
    test_script scripts[5];
    DEVICE_OPEN(.blocks = 256, .max_backends = 64, .depth = 8);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        scripts[i] = (test_script){.count = FILE_BLOCKS};
        OK(wr_invalidate_file(rig.backend, 0));
        script_begin(&scripts[i], rig.backend);
        while (scripts[i].position < scripts[i].count) {
            take_from_the_device(&scripts[i]);
        }
        EQUAL(script_next(&scripts[i], NULL), WR_END);
        rig.backend = rig_attach();
        wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    }
    const uint64_t before_they_end = deepest_look_ahead();
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        script_end(&scripts[i]);
    }
    EQUAL(deepest_look_ahead(), before_they_end);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        OK(wr_backend_detach(scripts[i].backend));
    }
    rig_close();
}

SYNC_CASE(backends_that_have_come_and_gone_take_nothing_from_look_ahead)
{
    wr_backend *visitors[IDLERS];
    DEVICE_OPEN(.blocks = SHARED_FRAMES, .max_backends = 64, .depth = 8);
    const uint64_t before = deepest_look_ahead();
    for (size_t i = 0; i < IDLERS; i++) {
        visitors[i] = rig_attach();
    }
    for (size_t i = 0; i < IDLERS; i++) {
        OK(wr_backend_detach(visitors[i]));
    }
    EQUAL(deepest_look_ahead(), before);
    rig_close();
}
