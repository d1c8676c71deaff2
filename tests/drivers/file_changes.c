/* Files that change, shrink or are dropped, with reads in flight. */
#include <errno.h>
#include <unistd.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

static bool is_present(wr_file file, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = wr_pin_if_present(rig.backend, file, block, &buffer);
    CHECK(status == WR_ABSENT || (status == WR_OK && !wr_unpin_buffer(rig.backend, buffer)));
    return status == WR_OK;
}

/* Small ranges are looked up block by block, and large ones by visiting the pool. */
CASE(exactly_the_range_is_invalidated)
{
    const uint64_t counts[] = {0, 1, 2, 7, 31, 32, 33, 1000, (uint64_t)1 << 62};
    RIG_OPEN(.blocks = 32);
    file_create(&rig.files[1], 12 * BLOCK, 2);
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        const wr_block first = i % 2 ? 4 : 0;
        const uint64_t count = counts[i / 2];
        for (wr_block block = 0; block < 12; block++) {
            read_and_check(rig.backend, 1, block);
        }
        for (wr_block block = 0; block < 12; block++) {
            read_and_check(rig.backend, 0, block);
        }
        OK(wr_invalidate_range(rig.backend, 0, first, count));
        for (wr_block block = 0; block < 12; block++) {
            EQUAL(is_present(0, block), block < first || block - first >= count);
            CHECK(is_present(1, block));
        }
    }
    rig_close();
}

CASE(a_range_may_reach_past_the_last_block_number)
{
    RIG_OPEN(.blocks = 8);
    read_and_check(rig.backend, 0, 0);
    read_and_check(rig.backend, 0, 5);
    OK(wr_invalidate_range(rig.backend, 0, WR_NO_BLOCK - 1, 3));
    OK(wr_invalidate_range(rig.backend, 0, 5, UINT64_MAX));
    CHECK(is_present(0, 0) && !is_present(0, 5));
    rig_close();
}

CASE(a_file_that_the_pool_has_no_number_for_is_refused)
{
    RIG_OPEN(.blocks = 1, .max_files = 2);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = WR_NO_BUFFER;
    FAILS(backend, wr_invalidate_range(backend, 2, 0, 1), WR_ERR_ARGUMENT);
    FAILS(backend, wr_truncate_file(backend, 2, 0), WR_ERR_ARGUMENT);
    FAILS(backend, wr_forget_file(backend, WR_NO_FILE), WR_ERR_ARGUMENT);
    FAILS(backend, wr_pin_if_present(backend, 2, 0, &buffer), WR_ERR_ARGUMENT);
    (void)wr_prefetch_blocks(backend, 2, (wr_block[]){0}, 1);
    CHECK(stats().ios == 0 && census().pinned == 0);
    rig_close();
}

typedef enum {
    WHOLE_FILE,
    SMALL_RANGE,
    LARGE_RANGE,
    TRUNCATION,
    WAYS_TO_OUTDATE
} way_to_outdate;

static void outdate_from_block_five(wr_backend *backend, way_to_outdate way)
{
    if (way == WHOLE_FILE) {
        OK(wr_invalidate_file(backend, 0));
    } else if (way == TRUNCATION) {
        OK(wr_truncate_file(backend, 0, 5));
    } else {
        OK(wr_invalidate_range(backend, 0, 5, way == SMALL_RANGE ? 1 : 1000));
    }
}

ASYNC_CASE(a_read_in_flight_is_outdated_and_never_joined)
{
    for (way_to_outdate way = 0; way < WAYS_TO_OUTDATE; way++) {
        RIG_OPEN(.blocks = 8);
        wr_backend *other = rig_attach();
        file_stall(&rig.files[0]);
        wr_read outdated = start_read(rig.backend, 4, 2);
        const test_file before = rig.files[0];
        file_mend(&rig.files[0]);
        file_rewrite(&rig.files[0], before.bytes, 2);
        outdate_from_block_five(other, way);
        CHECK(!is_present(0, 5) && is_present(0, 4) == (way != WHOLE_FILE));
        read_and_check(other, 0, 5);

        file_feed(&before, 4 * BLOCK, 2 * BLOCK);
        OK(wr_wait_read_buffers(rig.backend, &outdated));
        check_page_of(rig.backend, outdated.buffers[1], &before, 5);
        unpin_read(rig.backend, &outdated);
        read_and_check(rig.backend, 0, 5);
        EQUAL(stats().ios, 2);
        OK(wr_backend_detach(other));
        rig_close();
    }
}

CASE(a_held_page_and_a_hosts_claim_are_outdated_too)
{
    for (way_to_outdate way = 0; way < 2 * WAYS_TO_OUTDATE; way++) {
        const bool claimed = way >= WAYS_TO_OUTDATE;
        RIG_OPEN(.blocks = 2);
        wr_backend *other = rig_attach();
        wr_buffer old = claimed ? claim(rig.backend, 5) : pin(rig.backend, 5);
        CHECK(claimed || wr_wait_buffer(rig.backend, old) == WR_OK);
        const test_file before = rig.files[0];
        file_rewrite(&rig.files[0], before.bytes, 2);
        outdate_from_block_five(other, way % WAYS_TO_OUTDATE);
        if (claimed) {
            file_contents(before.seed, 5 * BLOCK, wr_buffer_page(rig.backend, old), BLOCK);
            OK(wr_terminate_buffer_io(rig.backend, old, BLOCK));
        }
        read_and_check(other, 0, 5);
        check_page_of(rig.backend, old, &before, 5);
        OK(wr_unpin_buffer(rig.backend, old));
        for (wr_block block = 5; block < 9; block++) { /* both frames come back into use */
            wr_read read = start_read(other, block, 2);
            finish_read(other, &read);
        }
        OK(wr_backend_detach(other));
        rig_close();
    }
}

CASE(a_partial_last_block_grows_once_its_range_is_invalidated)
{
    RIG_OPEN(.blocks = 4);
    for (uint64_t bytes = BLOCK + 8; bytes < 3 * BLOCK; bytes += 1000) {
        const wr_block last = rig.files[0].bytes / BLOCK;
        file_rewrite(&rig.files[0], bytes, 1);
        OK(wr_invalidate_range(rig.backend, 0, last, 1));
        read_and_check(rig.backend, 0, bytes / BLOCK);
    }
    rig_close();
}

CASE(truncation_keeps_the_pages_before_the_new_end)
{
    RIG_OPEN(.blocks = 16);
    wr_read read = start_read(rig.backend, 0, 10);
    finish_read(rig.backend, &read);
    OK(wr_truncate_file(rig.backend, 0, 4));
    EQUAL(ftruncate(rig.files[0].writable, 4 * BLOCK), 0);
    wr_buffer buffer = WR_NO_BUFFER;
    read_and_check(rig.backend, 0, 3);
    EQUAL(stats().hits, 1);
    FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 4, &buffer), WR_ERR_END_OF_FILE);
    check_last_error(rig.backend, 0, 4, 0);
    rig_close();
}

/*
 * The pool is not told. A block past the cut was either read in time or is a precise error. A read
 * that overlaps the cut itself may bring in zeros, so those are let finish first.
 */
CASE(a_file_may_be_cut_short_under_a_stream)
{
    for (size_t round = 0; round < 9; round++) {
        const wr_block cut = 20 + (30 * (round / 3));
        RIG_OPEN(.blocks = 64, .max_backends = 1, .combine = 7);
        test_script script = {.count = 120, .flags = STREAM_MODES[round % 3]};
        script_begin(&script, rig.backend);
        script_take(&script, 15);
        OK(wr_release_file(rig.backend, 0));
        EQUAL(ftruncate(rig.files[0].writable, (off_t)(cut * BLOCK)), 0);
        const size_t asked_in_time = script.asked;
        while (script.position < script.count) {
            const wr_block block = script.position;
            wr_status status = script_next(&script, NULL);
            if (status != WR_OK) {
                CHECK(status == WR_ERR_END_OF_FILE && block >= cut);
                check_last_error(rig.backend, 0, block, 0);
                script_skip(&script);
            }
            CHECK(status != WR_OK || block < cut || block < asked_in_time);
        }
        script_finish(&script);
        rig_close();
    }
}

enum {
    KEPT = 20
};
static atomic_bool truncating;

static void scan_what_there_is(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    while (truncating) {
        wr_read read = start_read(backend, KEPT - 8, 16);
        wr_status status = wr_wait_read_buffers(backend, &read);
        CHECK(status == WR_OK || (status == WR_ERR_END_OF_FILE && read.done >= 8));
        for (uint32_t i = 0; i < 8; i++) {
            check_page(backend, read.buffers[i], 0, read.first + i);
        }
        unpin_read(backend, &read);
        OK(wr_invalidate_range(backend, 0, KEPT - 4, 8));
    }
}

CASE(a_file_may_shrink_and_grow_while_others_read_across_its_end)
{
    RIG_OPEN(.blocks = 128);
    truncating = true;
    test_task readers[2];
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        task_start(&readers[i], scan_what_there_is, 0);
    }
    for (int round = 0; round < 20; round++) {
        const uint64_t ios = stats().ios;
        OK(wr_truncate_file(rig.backend, 0, KEPT));
        EQUAL(ftruncate(rig.files[0].writable, KEPT * BLOCK), 0);
        OK(wr_truncate_file(rig.backend, 0, KEPT));
        wr_buffer buffer = WR_NO_BUFFER;
        FAILS(rig.backend, wr_read_buffer(rig.backend, 0, KEPT, &buffer), WR_ERR_END_OF_FILE);
        EQUAL(ftruncate(rig.files[0].writable, 2 * KEPT * BLOCK), 0);
        NAP_UNTIL(stats().ios > ios + 2);
    }
    truncating = false;
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        task_join(&readers[i]);
    }
    rig_close();
}

static void forget(wr_backend *backend, uint64_t file)
{
    OK(wr_forget_file(backend, (wr_file)file));
}

ASYNC_CASE(forgetting_waits_for_an_idle_backends_reads_even_outdated_ones)
{
    for (way_to_outdate way = 0; way <= WAYS_TO_OUTDATE; way++) {
        RIG_OPEN(.blocks = 8);
        file_stall(&rig.files[0]);
        wr_read dropped = start_read(rig.backend, 5, 1);
        unpin_read(rig.backend, &dropped);
        if (way < WAYS_TO_OUTDATE) {
            outdate_from_block_five(rig.backend, way);
        }
        test_task forgetter;
        task_start_blocked(&forgetter, forget, 0);
        file_feed(&rig.files[0], 5 * BLOCK, BLOCK);
        task_join(&forgetter);
        CHECK(census().in_progress == 0 && !is_present(0, 5));
        rig_close();
    }
}

ASYNC_CASE(forgetting_does_not_wait_for_another_backends_read_of_another_file)
{
    RIG_OPEN(.blocks = 8);
    file_stall(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 1);
    process_join(process_start(forget, 1));
    file_feed(&rig.files[0], 0, BLOCK);
    finish_read(rig.backend, &read);
    rig_close();
}

/* In a batch a backend reuses the hook's last answer, which must not outlive the file. */
CASE(a_forgotten_files_number_can_be_reused_by_every_backend)
{
    RIG_OPEN(.blocks = 16);
    wr_backend *other = rig_attach();
    file_create(&rig.files[1], 8 * BLOCK, 2);
    read_and_check(other, 0, 0);
    read_and_check(other, 1, 0);
    forget(rig.backend, 1);
    test_file dropped = rig.files[1];
    file_create(&rig.files[1], 8 * BLOCK, 3);
    wr_read reads[3];
    OK(wr_begin_batch(other));
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        OK(wr_start_read_buffers(other, &reads[i], 1, 2 * i, 1));
    }
    OK(wr_end_batch(other));
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        finish_read(other, &reads[i]);
    }
    CHECK(is_present(0, 0));
    file_close(&dropped);
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(a_claimant_may_not_truncate_or_forget)
{
    RIG_OPEN(.blocks = 4);
    read_and_check(rig.backend, 0, 1);
    wr_buffer claimed = claim(rig.backend, 0);
    FAILS(rig.backend, wr_truncate_file(rig.backend, 0, 0), WR_ERR_STATE);
    FAILS(rig.backend, wr_forget_file(rig.backend, 0), WR_ERR_STATE);
    fill_claim(rig.backend, claimed, 0);
    CHECK(is_present(0, 0) && is_present(0, 1));
    rig_close();
}

SYNC_CASE(forgetting_fails_if_it_gives_up_on_a_claim)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *claimant = rig_attach();
    (void)claim(claimant, 0);
    wr_pool_poison(rig.pool);
    FAILS(rig.backend, wr_forget_file(rig.backend, 0), WR_ERR_POISONED);
    rig_close_poisoned();
}

enum {
    SEGMENT = 7
};
static int open_segment = -1;
static wr_block open_number;

/* A host with room for one descriptor, and a file whose every segment needs its own. */
static int locate_with_one_descriptor(void *context, wr_file file, wr_block block,
                                      wr_extent *extent)
{
    (void)context;
    (void)file;
    if (open_segment >= 0 && open_number != block / SEGMENT) {
        return EMFILE;
    }
    open_number = block / SEGMENT;
    open_segment = open_segment >= 0 ? open_segment : dup(rig.files[0].fd);
    *extent = (wr_extent){open_segment, block * BLOCK, SEGMENT - (block % SEGMENT)};
    return 0;
}

CASE(a_host_out_of_descriptors_releases_one_and_repeats_the_call)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        rig_hooks.locate = locate_with_one_descriptor;
        RIG_OPEN(.blocks = 256);
        test_script script = {.count = 10 * SEGMENT, .flags = STREAM_MODES[mode]};
        script_begin(&script, rig.backend);
        while (script.position < script.count) {
            wr_status status = script_next(&script, NULL);
            if (status != WR_OK) {
                EQUAL(status, WR_ERR_LOCATE);
                check_last_error(rig.backend, 0, script.position, EMFILE);
                OK(wr_release_file(rig.backend, 0));
                EQUAL(close(open_segment), 0);
                open_segment = -1;
            }
        }
        script_finish(&script);
        CHECK(stats().io_errors == 0 && stats().blocks_read == script.count);
        EQUAL(close(open_segment), 0);
        open_segment = -1;
        rig_close();
    }
}
