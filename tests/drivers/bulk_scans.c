/* Reading through a ring of buffers leaves the rest of the pool alone. */
#include <string.h>

#include "support/script.h"

enum {
    POOL = 64,
    HOT = 48,
    RING = 8
};

static _Alignas(max_align_t) char ring_memory[1 << 16];

static wr_buffer_ring *begin_ring(uint32_t frames)
{
    wr_buffer_ring *ring = NULL;
    AT_MOST(wr_buffer_ring_size(frames), sizeof ring_memory);
    memset(ring_memory, 0xA5, sizeof ring_memory);
    OK(wr_buffer_ring_begin(rig.backend, frames, 0, ring_memory, wr_buffer_ring_size(frames),
                            &ring));
    return ring;
}

/* The hot set is so many pages of file 1, each used only once. */
static void open_with_a_hot_set(uint32_t pages)
{
    RIG_OPEN(.blocks = POOL, .max_backends = 1);
    file_create(&rig.files[1], (uint64_t)POOL * BLOCK, 2);
    for (wr_block block = 0; block < pages; block++) {
        read_and_check(rig.backend, 1, block);
    }
}

static uint32_t pages_left(wr_file file, wr_block count)
{
    uint32_t found = 0;
    for (wr_block block = 0; block < count; block++) {
        wr_buffer buffer = WR_NO_BUFFER;
        if (wr_pin_if_present(rig.backend, file, block, &buffer) == WR_OK) {
            check_page(rig.backend, buffer, file, block);
            OK(wr_unpin_buffer(rig.backend, buffer));
            found++;
        }
    }
    return found;
}

static void scan_through(wr_buffer_ring *ring, uint32_t flags)
{
    test_script script = {.count = FILE_BLOCKS, .flags = flags, .ring = ring};
    script_begin(&script, rig.backend);
    while (script.position < script.count) {
        script_take(&script, 1);
        CHECK(ring == NULL || census().pinned <= POOL / 4 / 2);
    }
    script_finish(&script);
}

CASE(a_scan_pushes_pages_used_once_out_only_without_a_ring)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        open_with_a_hot_set(HOT);
        scan_through(begin_ring(RING), STREAM_MODES[mode]);
        AT_MOST(census().valid, HOT + RING);
        EQUAL(pages_left(1, HOT), HOT);
        rig_close();
        open_with_a_hot_set(HOT);
        scan_through(NULL, STREAM_MODES[mode]);
        EQUAL(pages_left(1, HOT), 0);
        rig_close();
    }
}

CASE(in_a_full_pool_a_ring_costs_its_own_size_and_at_most_a_quarter)
{
    const uint32_t sizes[] = {1, 2, RING, POOL / 4, 1000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        open_with_a_hot_set(POOL);
        scan_through(begin_ring(sizes[i]), 0);
        EQUAL(pages_left(1, POOL), POOL - (sizes[i] < POOL / 4 ? sizes[i] : POOL / 4));
        rig_close();
    }
}

CASE(single_reads_ranges_and_prefetches_use_the_backends_ring)
{
    open_with_a_hot_set(HOT);
    wr_use_buffer_ring(rig.backend, begin_ring(RING));
    for (wr_block block = 0; block < FILE_BLOCKS; block += 5) {
        read_and_check(rig.backend, 0, block);
        wr_read read = start_read(rig.backend, block + 1, 2);
        finish_read(rig.backend, &read);
        EQUAL(wr_prefetch_blocks(rig.backend, 0, (wr_block[]){block + 3, block + 4}, 2), 2);
        OK(wr_release_file(rig.backend, 0));
    }
    AT_MOST(census().valid, HOT + RING);
    EQUAL(pages_left(1, HOT), HOT);

    scan_through(NULL, 0); /* a stream names its own */
    EQUAL(census().valid, POOL);
    wr_use_buffer_ring(rig.backend, NULL);
    memset(ring_memory, 0xEE, sizeof ring_memory); /* it needs no ending */
    for (wr_block block = 0; block < POOL / 2; block++) {
        read_and_check(rig.backend, 0, block);
    }
    EQUAL(pages_left(0, POOL / 2), POOL / 2);
    rig_close();
}

CASE(hits_through_a_ring_do_not_make_a_page_hot)
{
    for (int through_ring = 0; through_ring < 2; through_ring++) {
        open_with_a_hot_set(POOL);
        wr_use_buffer_ring(rig.backend, through_ring ? begin_ring(RING) : NULL);
        for (int use = 0; use < 10; use++) {
            read_and_check(rig.backend, 1, 0);
        }
        wr_use_buffer_ring(rig.backend, NULL);
        for (wr_block block = 0; block < FILE_BLOCKS; block++) {
            read_and_check(rig.backend, 0, block);
        }
        EQUAL(pages_left(1, 1), !through_ring);
        rig_close();
    }
}

CASE(a_ring_gives_up_a_frame_that_is_pinned_or_that_others_have_come_to_use)
{
    open_with_a_hot_set(0);
    wr_buffer_ring *ring = begin_ring(2);
    wr_use_buffer_ring(rig.backend, ring);
    wr_buffer held = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 1, 0, &held));
    read_and_check(rig.backend, 1, 1);
    wr_use_buffer_ring(rig.backend, NULL);
    for (int use = 0; use < 3; use++) {
        read_and_check(rig.backend, 1, 1);
    }
    scan_through(ring, 0);
    EQUAL(pages_left(1, 2), 2);
    EQUAL(census().valid, 4);
    OK(wr_unpin_buffer(rig.backend, held));
    rig_close();
}

CASE(a_range_may_be_longer_than_the_ring_and_the_pool_smaller_than_four)
{
    for (uint32_t blocks = 1; blocks <= 9; blocks += 2) {
        RIG_OPEN(.blocks = blocks);
        wr_buffer_ring *ring = begin_ring(RING);
        scan_through(ring, 0);
        wr_use_buffer_ring(rig.backend, ring);
        wr_read read = start_read(rig.backend, 0, blocks);
        wr_buffer buffer = WR_NO_BUFFER;
        FAILS(rig.backend, wr_pin_buffer(rig.backend, 0, 100, &buffer), WR_ERR_POOL_FULL);
        finish_read(rig.backend, &read);
        read_and_check(rig.backend, 0, 100);
        rig_close();
    }
}

SYNC_CASE(a_rings_size_flags_and_memory_are_checked)
{
    RIG_OPEN(.blocks = POOL);
    wr_backend *backend = rig.backend;
    CHECK(wr_buffer_ring_size(0) == 0 && wr_buffer_ring_size(WR_MAX_RING_FRAMES + 1) == 0);
    AT_LEAST(wr_buffer_ring_size(WR_MAX_RING_FRAMES), WR_MAX_RING_FRAMES);
    const size_t size = wr_buffer_ring_size(RING);
    const struct {
        uint32_t frames, flags;
        char *memory;
        size_t size;
    } refused[] = {
        {0, 0, ring_memory, size},        {WR_MAX_RING_FRAMES + 1, 0, ring_memory, SIZE_MAX},
        {RING, 0x80, ring_memory, size},  {RING, 0, NULL, size},
        {RING, 0, ring_memory + 1, size}, {RING, 0, ring_memory, size - 1}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        wr_buffer_ring *ring = NULL;
        FAILS(backend,
              wr_buffer_ring_begin(backend, refused[i].frames, refused[i].flags, refused[i].memory,
                                   refused[i].size, &ring),
              WR_ERR_ARGUMENT);
    }
    rig_close();
}
