/* Single buffers: pins, eviction, the ends of files, and files that change or are split up. */
#include <errno.h>
#include <unistd.h>

#include "support/task.h"

CASE(a_block_is_read_once_and_then_hit_by_every_backend)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *other = rig_attach();
    wr_buffer mine = WR_NO_BUFFER;
    wr_buffer theirs = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 7, &mine));
    OK(wr_read_buffer(other, 0, 7, &theirs));
    EQUAL(mine, theirs);
    check_page(other, theirs, 0, 7);
    wr_stats totals = stats();
    CHECK(totals.reads == 1 && totals.hits == 1 && totals.joins == 0);
    CHECK(totals.blocks_read == 1 && totals.ios == 1);
    CHECK(totals.retries == 0 && totals.io_errors == 0);
    CHECK(census().valid == 1 && census().pinned == 1);
    OK(wr_unpin_buffer(rig.backend, mine));
    OK(wr_unpin_buffer(other, theirs));
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(pinning_reads_nothing_and_pins_add_up)
{
    RIG_OPEN(.blocks = 4);
    wr_buffer buffer = pin(rig.backend, 3);
    EQUAL(pin(rig.backend, 3), buffer);
    CHECK(!wr_buffer_is_valid(rig.backend, buffer));
    EQUAL(stats().ios, 0);
    OK(wr_unpin_buffer(rig.backend, buffer));
    EQUAL(census().pinned, 1);
    read_and_check(rig.backend, 0, 3);
    check_page(rig.backend, buffer, 0, 3);
    OK(wr_unpin_buffer(rig.backend, buffer));
    FAILS(rig.backend, wr_unpin_buffer(rig.backend, buffer), WR_ERR_STATE);
    rig_close();
}

CASE(a_pinned_page_outlasts_eviction)
{
    RIG_OPEN(.blocks = 3);
    wr_buffer kept = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 0, &kept));
    for (wr_block block = 1; block < 50; block++) {
        read_and_check(rig.backend, 0, block);
        check_page(rig.backend, kept, 0, 0);
    }
    OK(wr_unpin_buffer(rig.backend, kept));
    rig_close();
}

CASE(a_page_in_steady_use_outlasts_a_scan)
{
    RIG_OPEN(.blocks = 16);
    for (wr_block block = 1; block <= 100; block++) {
        read_and_check(rig.backend, 0, 0);
        read_and_check(rig.backend, 0, block);
    }
    EQUAL(stats().hits, 99);
    rig_close();
}

CASE(a_full_pool_is_an_error_until_an_unpin)
{
    RIG_OPEN(.blocks = 2);
    wr_backend *backend = rig.backend;
    wr_buffer first = pin(backend, 0);
    wr_buffer second = pin(backend, 1);
    wr_buffer buffer = WR_NO_BUFFER;
    FAILS(backend, wr_pin_buffer(backend, 0, 2, &buffer), WR_ERR_POOL_FULL);
    FAILS(backend, wr_read_buffer(backend, 0, 2, &buffer), WR_ERR_POOL_FULL);
    check_last_error(backend, 0, 2, 0);
    read_and_check(backend, 0, 1);
    OK(wr_unpin_buffer(backend, second));
    read_and_check(backend, 0, 2);
    OK(wr_unpin_buffer(backend, first));
    rig_close();
}

CASE(arguments_out_of_range_are_refused)
{
    RIG_OPEN(.blocks = 4, .max_files = 2);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_file files[] = {2, WR_NO_FILE};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        FAILS(backend, wr_pin_buffer(backend, files[i], 0, &buffer), WR_ERR_ARGUMENT);
        FAILS(backend, wr_read_buffer(backend, files[i], 0, &buffer), WR_ERR_ARGUMENT);
        FAILS(backend, wr_release_file(backend, files[i]), WR_ERR_ARGUMENT);
        FAILS(backend, wr_invalidate_file(backend, files[i]), WR_ERR_ARGUMENT);
    }
    FAILS(backend, wr_pin_buffer(backend, 0, WR_NO_BLOCK, &buffer), WR_ERR_ARGUMENT);
    FAILS(backend, wr_read_buffer(backend, 0, WR_NO_BLOCK, &buffer), WR_ERR_ARGUMENT);
    const wr_buffer buffers[] = {4, WR_NO_BUFFER};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        wr_start_result result = WR_IN_PROGRESS;
        FAILS(backend, wr_unpin_buffer(backend, buffers[i]), WR_ERR_ARGUMENT);
        FAILS(backend, wr_start_buffer_io(backend, buffers[i], 0, NULL, &result), WR_ERR_ARGUMENT);
        FAILS(backend, wr_terminate_buffer_io(backend, buffers[i], 0), WR_ERR_ARGUMENT);
    }
    rig_close();
}

CASE(a_partial_last_block_is_zero_filled_at_every_block_size)
{
    for (uint32_t size = setting.direct ? BLOCK : WR_MIN_BLOCK_SIZE; size <= WR_MAX_BLOCK_SIZE;
         size *= 4) {
        RIG_OPEN(.blocks = 1, .block_size = size);
        const uint32_t tails[] = {1, 511, size / 2, size - 1, size};
        for (size_t i = 0; i < COUNT_OF(tails); i++) {
            file_rewrite(&rig.files[0], size + tails[i], 2 + i);
            OK(wr_invalidate_file(rig.backend, 0));
            read_and_check(rig.backend, 0, 0); /* leaves bytes all over the one frame */
            read_and_check(rig.backend, 0, 1);
        }
        rig_close();
    }
}

CASE(a_block_past_the_end_is_an_error_until_the_file_grows)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    file_rewrite(&rig.files[0], BLOCK + 100, 1);
    file_create(&rig.files[1], 0, 2);
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_block beyond[] = {2, 3, (wr_block)1 << 31};
    for (size_t i = 0; i < COUNT_OF(beyond); i++) {
        FAILS(backend, wr_read_buffer(backend, 0, beyond[i], &buffer), WR_ERR_END_OF_FILE);
        check_last_error(backend, 0, beyond[i], 0);
    }
    FAILS(backend, wr_read_buffer(backend, 1, 0, &buffer), WR_ERR_END_OF_FILE);
    EQUAL(census().pinned, 0);
    EQUAL(stats().io_errors, 0);

    read_and_check(backend, 0, 1);
    file_rewrite(&rig.files[0], (uint64_t)3 * BLOCK, 1);
    OK(wr_invalidate_file(backend, 0));
    read_and_check(backend, 0, 1);
    read_and_check(backend, 0, 2);
    rig_close();
}

CASE(invalidation_spares_held_pins_and_other_files)
{
    RIG_OPEN(.blocks = 8);
    file_create(&rig.files[1], BLOCK, 2);
    wr_backend *other = rig_attach();
    wr_buffer held = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 5, &held));
    read_and_check(rig.backend, 1, 0);

    test_file before = rig.files[0];
    file_rewrite(&rig.files[0], before.bytes, 3);
    OK(wr_invalidate_file(other, 0));
    EQUAL(census().valid, 2);
    read_and_check(rig.backend, 0, 5);
    read_and_check(other, 0, 5);
    read_and_check(rig.backend, 1, 0);
    check_page_of(rig.backend, held, &before, 5);
    CHECK(stats().reads == 3 && stats().hits == 2);
    OK(wr_unpin_buffer(rig.backend, held));
    OK(wr_backend_detach(other));
    rig_close();
}

ASYNC_CASE(an_outdated_read_is_never_joined)
{
    RIG_OPEN(.blocks = 8);
    file_stall(&rig.files[0]);
    wr_read outdated = start_read(rig.backend, 5, 1);
    test_file before = rig.files[0];
    file_mend(&rig.files[0]);
    file_rewrite(&rig.files[0], before.bytes, 2);
    OK(wr_invalidate_file(rig.backend, 0));
    read_and_check(rig.backend, 0, 5);

    file_feed(&before, (uint64_t)5 * BLOCK, BLOCK);
    OK(wr_wait_read_buffers(rig.backend, &outdated));
    check_page_of(rig.backend, outdated.buffers[0], &before, 5);
    unpin_read(rig.backend, &outdated);
    read_and_check(rig.backend, 0, 5);
    rig_close();
}

CASE(a_released_file_can_be_closed_and_its_pages_stay)
{
    RIG_OPEN(.blocks = 8);
    OK(wr_begin_batch(rig.backend));
    wr_read read = start_read(rig.backend, 0, 4);
    unpin_read(rig.backend, &read);
    OK(wr_release_file(rig.backend, 0));
    CHECK(census().busy_handles == 0 && census().valid == 4);
    OK(wr_end_batch(rig.backend));

    test_file *file = &rig.files[0];
    int renumbered = dup(file->fd);
    EQUAL(close(file->fd), 0);
    file->fd = renumbered;
    for (wr_block block = 0; block < 6; block++) {
        read_and_check(rig.backend, 0, block);
    }
    CHECK(stats().hits == 4 && stats().io_errors == 0);
    rig_close();
}

enum {
    SEGMENT = 5
};
static const wr_block FAR_AWAY = (wr_block)SEGMENT << 40;

/* Block FAR_AWAY + n is in segment n / 5, and the segments take turns between files 1 and 2. */
static int locate_segment(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    CHECK(context == &rig && file == 0 && extent->blocks > UINT32_MAX);
    wr_block number = block - FAR_AWAY;
    *extent = (wr_extent){.fd = rig.files[1 + (number / SEGMENT % 2)].fd,
                          .offset = number * BLOCK,
                          .blocks = SEGMENT - (number % SEGMENT)};
    return 0;
}

CASE(no_io_crosses_a_segment)
{
    RIG_OPEN(.blocks = 32);
    file_create(&rig.files[1], (uint64_t)20 * BLOCK, 2);
    file_create(&rig.files[2], (uint64_t)20 * BLOCK, 3);
    wr_backend *backend = rig_attach_with(locate_segment, &rig);
    wr_read read = start_read(backend, FAR_AWAY + 3, 14);
    OK(wr_wait_read_buffers(backend, &read));
    for (wr_block number = 3; number < 17; number++) {
        check_page(backend, read.buffers[number - 3], 1 + (number / SEGMENT % 2), number);
    }
    CHECK(stats().ios == 4 && stats().retries == 0);
    unpin_read(backend, &read);
    OK(wr_backend_detach(backend));
    rig_close();
}

CASE(an_offset_may_pass_four_gibibytes)
{
    RIG_OPEN(.blocks = 2);
    test_file *file = &rig.files[0];
    wr_block far = ((wr_block)5 << 30) / BLOCK;
    uint64_t page[BLOCK / 8];
    file_contents(file->seed, far * BLOCK, page, BLOCK);
    EQUAL(pwrite(file->writable, page, BLOCK, (off_t)(far * BLOCK)), BLOCK);
    file->bytes = (far + 1) * BLOCK;
    read_and_check(rig.backend, 0, far);
    rig_close();
}

CASE(a_failed_locate_is_reported_and_not_remembered)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_read read;
    FAILS(backend, wr_read_buffer(backend, 1, 2, &buffer), WR_ERR_LOCATE);
    check_last_error(backend, 1, 2, ENOENT);
    FAILS(backend, wr_start_read_buffers(backend, &read, 1, 0, 3), WR_ERR_LOCATE);
    CHECK(census().pinned == 0 && census().in_progress == 0 && census().busy_handles == 0);

    OK(wr_pin_read_buffers(backend, &read, 1, 0, 3));
    FAILS(backend, wr_async_read_buffers(backend, &read), WR_ERR_LOCATE);
    FAILS(backend, wr_wait_read_buffers(backend, &read), WR_ERR_LOCATE);
    CHECK(census().pinned == 3 && read.done == 0);
    file_create(&rig.files[1], (uint64_t)3 * BLOCK, 2);
    finish_read(backend, &read);
    rig_close();
}

static int locate_nothing(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    int refusal = rig_locate(context, file, block, extent);
    extent->blocks = 0;
    return refusal;
}

CASE(an_extent_of_no_blocks_is_an_error)
{
    RIG_OPEN(.blocks = 2);
    wr_backend *backend = rig_attach_with(locate_nothing, NULL);
    wr_buffer buffer = WR_NO_BUFFER;
    FAILS(backend, wr_read_buffer(backend, 0, 0, &buffer), WR_ERR_LOCATE);
    OK(wr_backend_detach(backend));
    rig_close();
}
