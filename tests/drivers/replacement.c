/* Which frame a block is given, and which pages give way. */
#include "support/device.h"
#include "support/script.h"

enum {
    POOL = 256,
    LARGE_FILE = 10 * POOL,
    HOT_FILE = 1
};

static void open_with_large_files(void)
{
    RIG_OPEN(.blocks = POOL, .max_files = RIG_FILES);
    file_rewrite(&rig.files[0], (uint64_t)LARGE_FILE * BLOCK, 1);
    file_create(&rig.files[HOT_FILE], (uint64_t)POOL * BLOCK, 2);
}

/* Returns how many of them had to be read. */
static uint64_t read_range(wr_file file, wr_block count)
{
    const uint64_t before = stats().blocks_read;
    for (wr_block block = 0; block < count; block++) {
        read_and_check(rig.backend, file, block);
    }
    return stats().blocks_read - before;
}

static void make_hot(wr_block count)
{
    (void)read_range(HOT_FILE, count);
    EQUAL(read_range(HOT_FILE, count), 0);
}

static void scan_by_stream(void)
{
    test_script script = {.count = LARGE_FILE, .max_look_ahead = POOL / 16};
    script_begin(&script, rig.backend);
    script_finish(&script);
}

static void scan_by_pins_and_reads(void)
{
    for (wr_block block = 0; block < LARGE_FILE; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        OK(wr_pin_buffer(rig.backend, 0, block, &buffer));
        read_and_check(rig.backend, 0, block);
        OK(wr_unpin_buffer(rig.backend, buffer));
    }
}

static void scan_backwards_past_bad_entries(void)
{
    static uint64_t entries[LARGE_FILE];
    test_script script = {.entries = entries, .count = LARGE_FILE, .max_look_ahead = POOL / 8};
    for (uint32_t i = 0; i < LARGE_FILE; i++) {
        entries[i] = i % 20 == 19 ? IN_FILE(200, 0) : LARGE_FILE - 1 - i;
    }
    script_begin(&script, rig.backend);
    while (script.position < script.count) {
        script_take(&script, 19);
        EQUAL(script_next(&script, NULL), WR_ERR_ARGUMENT);
        script_skip(&script);
    }
    script_finish(&script);
}

static void scan_by_reads(void)
{
    EQUAL(read_range(0, LARGE_FILE), LARGE_FILE);
}

static void scan_by_prefetches(void)
{
    for (wr_block block = 0; block < LARGE_FILE; block++) {
        (void)wr_prefetch_blocks(rig.backend, 0, (wr_block[]){block + 1}, block + 1 < LARGE_FILE);
        read_and_check(rig.backend, 0, block);
    }
}

CASE(one_large_scan_leaves_the_hot_pages_in_the_pool)
{
    void (*const scans[])(void) = {scan_by_stream, scan_by_pins_and_reads,
                                   scan_backwards_past_bad_entries, scan_by_reads,
                                   scan_by_prefetches};
    const wr_block sizes[] = {1, POOL / 4, 3 * POOL / 4};
    for (size_t i = 0; i < COUNT_OF(scans) * COUNT_OF(sizes); i++) {
        open_with_large_files();
        make_hot(sizes[i % COUNT_OF(sizes)]);
        scans[i / COUNT_OF(sizes)]();
        EQUAL(read_range(HOT_FILE, sizes[i % COUNT_OF(sizes)]), 0);
        rig_close();
    }
}

SYNC_CASE(peeks_make_a_page_hot_as_pins_do)
{
    const wr_block hot = POOL / 4;
    wr_peek peek;
    open_with_large_files();
    (void)read_range(HOT_FILE, hot);
    for (wr_block block = 0; block < hot; block++) {
        OK(wr_peek_buffer(rig.backend, HOT_FILE, block, &peek));
    }
    scan_by_reads();
    EQUAL(read_range(HOT_FILE, hot), 0);
    rig_close();
}

CASE(pages_that_are_read_again_and_again_take_the_place_of_those_that_were_hot)
{
    open_with_large_files();
    make_hot(3 * POOL / 4);
    for (int pass = 0; pass < 4; pass++) {
        (void)read_range(0, 3 * POOL / 4);
    }
    EQUAL(read_range(0, 3 * POOL / 4), 0);
    rig_close();
}

CASE(a_pool_of_nothing_but_hot_pages_still_makes_room)
{
    open_with_large_files();
    make_hot(POOL);
    make_hot(POOL);
    scan_by_stream();
    EQUAL(stats().evictions, LARGE_FILE);
    rig_close();
}

/* Its pages turn hot and are never used again. The pool misses a few at first, and then learns. */
CASE(a_scan_that_trails_another_finds_its_pages)
{
    for (wr_block lag = POOL / 10; lag < POOL * 2 / 5; lag += POOL / 10) {
        open_with_large_files();
        for (wr_block block = 0; block < LARGE_FILE; block++) {
            read_and_check(rig.backend, 0, block);
            read_and_check(rig.backend, 0, block < lag ? block : block - lag);
        }
        AT_MOST(stats().blocks_read, LARGE_FILE + 2 * lag);
        rig_close();
    }
}

/* If all of them stayed, each miss would have passed every one. */
CASE(backends_that_come_and_go_age_a_pool_of_hot_pages)
{
    open_with_large_files();
    make_hot(POOL - 1);
    for (wr_block block = 0; block < POOL / 4; block++) {
        wr_backend *visitor = rig_attach();
        read_and_check(visitor, 0, block);
        OK(wr_backend_detach(visitor));
    }
    AT_LEAST(read_range(HOT_FILE, POOL - 1), 4);
    rig_close();
}

static wr_buffer frame_for(wr_file file, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_pin_buffer(rig.backend, file, block, &buffer));
    OK(wr_unpin_buffer(rig.backend, buffer));
    return buffer;
}

CASE(no_page_leaves_while_a_frame_is_empty)
{
    const uint32_t sizes[] = {1, 2, 16, 100, 1500};
    for (uint64_t seed = 0; seed < 4 * COUNT_OF(sizes); seed++) {
        const uint32_t size = sizes[seed % COUNT_OF(sizes)];
        uint64_t random = seed;
        RIG_OPEN(.blocks = size);
        for (uint32_t i = 0; i < size; i++) {
            (void)frame_for(next_random(&random) % RIG_FILES, next_random(&random) >> 1);
        }
        EQUAL(stats().evictions, 0);
        rig_close();
    }
}

CASE(neighbouring_blocks_get_neighbouring_frames_in_whatever_order_they_come)
{
    for (wr_file file = 0; file < RIG_FILES; file++) {
        const wr_block first = (wr_block)file << 40;
        wr_buffer frames[POOL];
        RIG_OPEN(.blocks = POOL);
        for (uint32_t i = 0; i < POOL; i++) {
            frames[i * 77 % POOL] = frame_for(file, first + i * 77 % POOL);
        }
        for (uint32_t i = 1; i < POOL; i++) {
            EQUAL(frames[i], (frames[i - 1] + 1) % POOL);
        }
        rig_close();
    }
}

static atomic_uint_least64_t pieces_read;

static int64_t count_pieces(void *context, const wr_io *io)
{
    (void)context;
    pieces_read += io->piece_count;
    return wr_perform_io(io);
}

/* The scans lie a whole pool apart, so they compete for the same homes. */
CASE(scans_that_descend_or_take_turns_are_read_in_few_pieces_of_memory)
{
    enum {
        FRAMES = 1024,
        SCANS = 4,
        BLOCKS = SCANS * FRAMES
    };
    static uint64_t entries[BLOCKS];
    rig_hooks.perform = count_pieces;
    for (int descending = 0; descending < 2; descending++) {
        for (uint32_t i = 0; i < BLOCKS; i++) {
            entries[i] = descending ? BLOCKS - 1 - i : i % SCANS * FRAMES + i / SCANS;
        }
        test_script script = {.entries = entries, .count = BLOCKS};
        RIG_OPEN(.blocks = FRAMES, .max_backends = 1);
        file_rewrite(&rig.files[0], (uint64_t)BLOCKS * BLOCK, 1);
        pieces_read = 0;
        script_begin(&script, rig.backend);
        script_finish(&script);
        EQUAL(stats().blocks_read, BLOCKS);
        AT_MOST(pieces_read, BLOCKS / 4);
        rig_close();
    }
}

/* Other pins leave it fewer frames than its window has blocks. */
CASE(a_descending_scan_gets_through_a_crowded_pool)
{
    static uint64_t entries[LARGE_FILE];
    test_script script = {.entries = entries, .count = LARGE_FILE};
    for (uint32_t i = 0; i < LARGE_FILE; i++) {
        entries[i] = LARGE_FILE - 1 - i;
    }
    open_with_large_files();
    for (wr_block block = 0; block < POOL - 24; block++) {
        OK(wr_pin_buffer(rig.backend, HOT_FILE, block, &(wr_buffer){0}));
    }
    script_begin(&script, rig.backend);
    script_finish(&script);
    EQUAL(stats().blocks_read, LARGE_FILE);
    EQUAL(census().pinned, POOL - 24);
    OK(wr_release_all(rig.backend));
    rig_close();
}

/* Every other block is in the pool, so each read is of one block, however the window is sorted. */
SYNC_CASE(a_descending_scan_pins_no_further_ahead_than_it_can_read)
{
    static uint64_t entries[POOL];
    test_script script = {.entries = entries, .count = POOL, .max_ios = 2};
    DEVICE_OPEN(.blocks = 2 * POOL, .max_backends = 1);
    file_rewrite(&rig.files[0], (uint64_t)POOL * BLOCK, 1);
    for (wr_block block = 0; block < POOL; block++) {
        entries[block] = POOL - 1 - block;
        if (block % 2 == 0) {
            EQUAL(wr_prefetch_blocks(rig.backend, 0, &block, 1), 1);
            device_finish_all();
        }
    }
    script_begin(&script, rig.backend);
    while (script.position < script.count) {
        if (script_next(&script, NULL) != WR_OK) {
            device_finish_all();
        }
        AT_MOST(census().pinned, 12);
    }
    script_finish(&script);
    rig_close();
}
