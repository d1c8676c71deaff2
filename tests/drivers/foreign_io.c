/*
 * A reader that meets IO which it did not start. That IO stalls in another thread, so that these
 * cases run under every method.
 */
#include <string.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

static void mend_once_a_read_is_stalled(void)
{
    wr_io_info io = {0};
    NAP_UNTIL(wr_pool_ios(rig.pool, &io, 1) == 1 && strcmp(io.state, "submitted") == 0);
    file_mend(&rig.files[0]);
}

static void read_blocks_five_and_six(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_read read = start_read(backend, 5, 2);
    unpin_read(backend, &read); /* so that it never retries */
}

static void begin_foreign_io(test_task *issuer)
{
    RIG_OPEN(.blocks = 256);
    file_stall(&rig.files[0]);
    task_start(issuer, read_blocks_five_and_six, 0);
    mend_once_a_read_is_stalled();
}

static test_script wanted;

static void stream_what_is_wanted(wr_backend *backend, uint64_t flags)
{
    test_script script = wanted;
    script.flags = (uint32_t)flags;
    script_begin(&script, backend);
    script_finish(&script);
}

static void read_four_to_seven(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_read read = start_read(backend, 4, 4);
    finish_read(backend, &read);
}

enum {
    READERS = 4 /* a stream in each mode, and a range */
};

/* The foreign IO brings in so many bytes, and then meets the end of its pipe. */
static wr_stats meet_foreign_io(size_t reader_kind, size_t bytes)
{
    test_task issuer;
    test_task reader;
    begin_foreign_io(&issuer);
    const bool streams = reader_kind < COUNT_OF(STREAM_MODES);
    task_start_blocked(&reader, streams ? stream_what_is_wanted : read_four_to_seven,
                       streams ? STREAM_MODES[reader_kind] : 0);
    file_feed(&rig.files[0], 5 * BLOCK, bytes);
    file_end_stall(&rig.files[0]);
    task_join(&reader);
    task_join(&issuer);
    wr_stats totals = stats();
    rig_close();
    return totals;
}

CASE(a_foreign_io_that_succeeds_is_not_repeated)
{
    wanted = (test_script){ENTRIES(5, 7, 5)};
    for (size_t kind = 0; kind < COUNT_OF(STREAM_MODES); kind++) {
        wr_stats totals = meet_foreign_io(kind, 2 * BLOCK);
        CHECK(totals.ios == 2 && totals.reads == 1 && totals.hits + totals.joins == 2);
        EQUAL(totals.retries, 0);
    }
}

CASE(a_foreign_io_may_span_two_wanted_blocks)
{
    wanted = (test_script){ENTRIES(4, 5, 6, 7)};
    for (size_t kind = 0; kind < READERS; kind++) {
        wr_stats totals = meet_foreign_io(kind, 2 * BLOCK);
        CHECK(totals.ios == 3 && totals.reads == 2 && totals.hits + totals.joins == 2);
        EQUAL(totals.blocks_read, 4);
    }
}

CASE(a_foreign_io_that_fails_is_no_error_of_the_joiners)
{
    wanted = (test_script){ENTRIES(4, 5, 6, 7)};
    for (size_t kind = 0; kind < READERS; kind++) {
        wr_stats totals = meet_foreign_io(kind, 0);
        CHECK(totals.reads == 4 && totals.blocks_read == 4 && totals.ios >= 3);
    }
}

CASE(a_foreign_io_may_bring_one_wanted_block_and_not_the_next)
{
    wanted = (test_script){ENTRIES(4, 5, 6, 7)};
    for (size_t kind = 0; kind < READERS; kind++) {
        wr_stats totals = meet_foreign_io(kind, BLOCK + 512);
        CHECK(totals.blocks_read == 4 && totals.hits + totals.joins + totals.reads == 4);
    }
}

CASE(repeated_blocks_are_read_once_and_pinned_each_time)
{
    const test_script patterns[] = {{ENTRIES(0, 0, 0, 0, 0, 0, 0, 0)},
                                    {ENTRIES(0, 2, 2, 4, 4, 1, 3, 3)},
                                    {ENTRIES(0, 1, 2, 3, 2, 1, 0, 1)}};
    const uint64_t distinct[] = {1, 5, 4};
    for (size_t i = 0; i < COUNT_OF(patterns) * COUNT_OF(STREAM_MODES); i++) {
        RIG_OPEN(.blocks = 256);
        test_script script = patterns[i / 3];
        script.flags = STREAM_MODES[i % 3];
        script_begin(&script, rig.backend);
        wr_buffer kept[8];
        for (size_t j = 0; j < COUNT_OF(kept); j++) {
            OK(script_next(&script, &kept[j]));
        }
        script_finish(&script);
        CHECK(stats().reads == distinct[i / 3] && stats().blocks_read == distinct[i / 3]);
        for (size_t j = 0; j < COUNT_OF(kept); j++) {
            OK(wr_unpin_buffer(rig.backend, kept[j]));
        }
        rig_close();
    }
}

static void finish_the_cut_read(wr_backend *backend, uint64_t unused)
{
    (void)unused;
    wr_read read = start_read(backend, 0, 3);
    finish_read(backend, &read);
}

/* The pipe gives so much, and the mended file the rest. */
CASE(a_combined_read_may_be_cut_short_at_every_sector)
{
    RIG_OPEN(.blocks = 4, .workers = 1);
    for (size_t cut = 512; cut < 3 * BLOCK; cut += 512) {
        file_stall(&rig.files[0]);
        test_task reader;
        task_start(&reader, finish_the_cut_read, 0);
        mend_once_a_read_is_stalled();
        file_feed(&rig.files[0], 0, cut);
        task_join(&reader);
        file_end_stall(&rig.files[0]);
        OK(wr_invalidate_file(rig.backend, 0));
    }
    CHECK(stats().io_errors == 0 && stats().blocks_read == stats().reads);
    rig_close();
}
